package server

import (
	"context"
	"net/http"
	"slices"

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
func (s *server) readModelRequest(w http.ResponseWriter, r *http.Request, request any) (*hmm.Model, *dataset.Body, error) {
	stored, err := s.Backend.Model(r.Context(), pathID(r))
	if err != nil {
		return nil, nil, err
	}
	observations, err := s.readRequest(w, r, request)
	return stored.HMM, observations, err
}

func (s *server) readQuestion(w http.ResponseWriter, r *http.Request, request any) (question, error) {
	model, observations, err := s.readModelRequest(w, r, request)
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

// infer runs compute here if the question is small, and otherwise on the pool until the caller leaves.
func (s *server) infer(ctx context.Context, q question, compute func(*hmm.Inference, *pool.Worker) error) error {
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
	if !q.heavy && q.data.Len()*states*(states+columns*columns) <= inlineWork {
		return run(nil)
	}
	return s.Pool.Run(ctx, run)
}

// each calls do for 0 to count−1 on the pool.
func (s *server) each(ctx context.Context, count int, do func(i int)) error {
	return s.Pool.Run(ctx, func(w *pool.Worker) error {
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
