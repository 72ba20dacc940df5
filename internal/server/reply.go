package server

import (
	"math"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// reply sends a value that is small enough to encode whole.
func reply(w http.ResponseWriter, status int, value any) error {
	return send(w, status, "application/json", value)
}

func send(w http.ResponseWriter, status int, contentType string, value any) error {
	body, err := json.Marshal(value, lenientText)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)+1)) // which spares a long reply its chunks
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // a caller that has left cannot be told
	return nil
}

// lenientText lets a problem quote bytes that are not UTF-8.
var lenientText = jsontext.AllowInvalidUTF8(true)

// finite returns nil, which is sent as null, for what JSON cannot hold.
func finite(x float64) *float64 {
	if !isFinite(x) {
		return nil
	}
	return &x
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
