package job

import "context"

type ownerKey struct{}

// WithOwner scopes every call of a Backend that is made with the returned context to one owner.
func WithOwner(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, ownerKey{}, name)
}

// Owner is the name that WithOwner gave, or "" where callers are not told apart.
func Owner(ctx context.Context) string {
	name, _ := ctx.Value(ownerKey{}).(string)
	return name
}
