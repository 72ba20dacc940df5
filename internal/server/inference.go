package server

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/dataset"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/hmm"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// inlineWork is the most multiply-adds, roughly, that a call does without a worker:
// so little that waiting for one would cost more than the call.
const inlineWork = 1 << 18

// question is a stored model and the data that a request brought to it.
type question struct {
	model *hmm.Model
	data  *series.Data
	body  *dataset.Body // recycled, with the data, once the reply is written
	heavy bool          // the work is not bounded by the size of the data, so it always takes a worker
}

// readModelRequest is readRequest for a call on a stored model.
func (s *server) readModelRequest(w http.ResponseWriter, r *http.Request, memory *budget.Reservation, request any) (*hmm.Model, *dataset.Body, error) {
	stored, err := s.Backend.Model(r.Context(), pathID(r))
	if err != nil {
		return nil, nil, err
	}
	observations, err := s.readRequest(w, r, memory, request)
	return stored.HMM, observations, err
}

func (s *server) readQuestion(w http.ResponseWriter, r *http.Request, memory *budget.Reservation, request any) (question, error) {
	model, observations, err := s.readModelRequest(w, r, memory, request)
	if err != nil {
		return question{}, err
	}
	return s.ask(model, observations)
}

func (s *server) ask(model *hmm.Model, observations *dataset.Body) (question, error) {
	data, err := observations.Read(isSymbolic(model.Emission.Type), s.Limits.Limits)
	observations.Release()
	return question{model: model, data: data, body: observations}, err
}

// infer reserves the bytes that compute needs, and runs it: here if the question is small, and otherwise on the pool.
func (s *server) infer(ctx context.Context, q question, need func(hmm.Footprint) int, compute func(*hmm.Inference, *pool.Worker) error) error {
	if err := q.body.Memory.Grow(need(hmm.NewFootprint(q.model.Emission.Layout, q.model.States(), q.data, s.Pool.Size()))); err != nil {
		return err
	}
	run := func(w *pool.Worker) error {
		inference, err := q.model.Bind(q.data)
		if err != nil {
			return err
		}
		err = compute(inference, w)
		s.Metrics.ObserveFallbacks(inference.LogSpaceFallbacks())
		return err
	}
	states, columns := q.model.States(), len(q.data.Columns)
	if !q.heavy && (q.data.Len()*(states+columns*columns)+len(q.model.Emission.Symbols))*states <= inlineWork {
		return run(nil)
	}
	return s.compute(ctx, run)
}

// compute runs work on the pool, until the caller leaves or its time is up.
func (s *server) compute(ctx context.Context, work func(*pool.Worker) error) error {
	ctx, cancel := context.WithTimeout(ctx, s.Limits.CallTime)
	defer cancel()
	err := s.Pool.Run(ctx, work)
	if errors.Is(err, context.DeadlineExceeded) {
		return fault.Errorf(dataset.LimitExceeded, "the call took longer than the limit of %v", s.Limits.CallTime)
	}
	return err
}

// each calls do for 0 to count−1 on the pool.
func (s *server) each(ctx context.Context, count int, do func(i int)) error {
	return s.compute(ctx, func(w *pool.Worker) error {
		return w.Each(count, func(_ *pool.Worker, i int) error {
			do(i)
			return nil
		})
	})
}

// checkInclude refuses a part of a reply that is not among those known.
func checkInclude[Part ~string](include []Part, known ...Part) error {
	for _, part := range include {
		if !slices.Contains(known, part) {
			return fault.Errorf(fault.InvalidField, "include has %.80q, and may only have %q", part, known)
		}
	}
	return nil
}
