package server

import (
	"net/http"
	"slices"

	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmm"
)

// buffersBytes is what even the smallest call with a body may take, to unpack it and to stream its reply.
const buffersBytes = 3 * streamChunk

// costlyEndpoint is one that must reserve whatever it allocates in proportion to its input.
type costlyEndpoint func(http.ResponseWriter, *http.Request, *budget.Reservation) error

// reserving gives an endpoint a reservation that lasts until it returns.
func (s *server) reserving(serve costlyEndpoint) endpoint {
	return func(w http.ResponseWriter, r *http.Request) error {
		memory := s.Memory.Open()
		defer memory.Release()
		return serve(w, r, memory)
	}
}

// encodingBytes estimates what it takes to reply with a model and any result.
func encodingBytes(model *hmm.Model, result *fit.Result) int {
	bytes := hmm.BytesToEncode * (len(model.Start) + len(model.Transition) + len(model.Emission.Values))
	for _, text := range slices.Concat(model.Emission.Symbols, model.Recipe.Columns, model.Recipe.Missing) {
		bytes += 8 * (8 + len(text))
	}
	if result != nil {
		bytes += 80*len(result.History) + 1024*len(result.Restarts) + 8192*model.States()
	}
	return bytes
}
