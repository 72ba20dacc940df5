package server

import (
	"context"
	"net/http"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/hmm"
	"github.com/hmmd/hmmd/internal/pool"
)

func (s *server) filter(w http.ResponseWriter, r *http.Request, memory *budget.Reservation) error {
	var request api.FilterRequest
	q, err := s.readQuestion(w, r, memory, &request)
	if err != nil {
		return err
	}
	defer q.body.Recycle()
	if err := s.Limits.checkReplySize("observations", q.data.Len(), q.model.States()); err != nil {
		return err
	}
	resume, err := readContinuations(q.model, request.Continuation, request.Continuations)
	if err != nil {
		return err
	}
	filtered, err := s.runFilter(r.Context(), q, resume, true)
	if err != nil {
		return err
	}
	replyStream(w, func(out *stream) { writeFiltering(out, q, &filtered) })
	return nil
}

// runFilter refuses a sequence of probability zero, after which there is no state to speak of.
func (s *server) runFilter(ctx context.Context, q question, resume [][]float64, keepProbabilities bool) (filtered hmm.Filtered, err error) {
	need := func(f hmm.Footprint) int {
		if keepProbabilities {
			return f.Filter() + f.Probabilities()
		}
		return f.Filter()
	}
	err = s.infer(ctx, q, need, func(inference *hmm.Inference, worker *pool.Worker) (err error) {
		if filtered, err = inference.Filter(worker, resume, keepProbabilities); err != nil {
			return err
		}
		return inference.Impossible(filtered)
	})
	return filtered, err
}

// writeFiltering writes an api.Filtering.
func writeFiltering(out *stream, q question, filtered *hmm.Filtered) {
	fingerprint := q.model.Fingerprint()
	out.sequences(len(q.data.Ends), func(sequence int) {
		from, to := q.data.Bounds(sequence)
		out.text(`"log_likelihood":`)
		out.number(filtered.LogLikelihoods[sequence])
		out.text(`,"continuation":"`)
		out.buffer = appendContinuation(out.buffer, fingerprint, filtered.Ends[sequence])
		out.text(`","probabilities":`)
		out.rows(filtered.Probabilities, q.model.States(), from, to)
	})
}
