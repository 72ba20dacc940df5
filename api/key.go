package api

import (
	"context"
	"net/http"
)

// WithKey makes a client send the secret of an API key with every request.
func WithKey(secret string) ClientOption {
	return WithRequestEditorFn(func(_ context.Context, request *http.Request) error {
		request.Header.Set("Authorization", "Bearer "+secret)
		return nil
	})
}
