package server

import (
	"context"
	"net/http"
	"slices"
	"strconv"

	"github.com/hmmd/hmmd/api"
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
}

func (s *server) readQuestion(w http.ResponseWriter, r *http.Request, request any) (question, error) {
	stored, err := s.Backend.Model(r.Context(), pathID(r))
	if err != nil {
		return question{}, err
	}
	observations, err := s.readRequest(w, r, request)
	if err != nil {
		return question{}, err
	}
	data, err := observations.Read(isSymbolic(stored.HMM.Emission.Type), s.Limits.Limits)
	return question{stored.HMM, data}, err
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
	if q.data.Len()*states*(states+columns*columns) <= inlineWork {
		return run(nil)
	}
	return s.Pool.Run(ctx, run)
}

func (s *server) score(w http.ResponseWriter, r *http.Request) error {
	q, err := s.readQuestion(w, r, new(api.ScoreRequest))
	if err != nil {
		return err
	}
	var scores []float64
	err = s.infer(r.Context(), q, func(inference *hmm.Inference, worker *pool.Worker) (err error) {
		scores, err = inference.Score(worker)
		return err
	})
	if err != nil {
		return err
	}
	replyStream(w, func(out *stream) { writeScores(out, scores) })
	return nil
}

// writeScores writes an api.Scores.
func writeScores(out *stream, scores []float64) {
	begin := func(score float64) {
		out.text(`{"log_likelihood":`)
		out.number(score)
		out.text(`,"impossible":`)
		out.text(strconv.FormatBool(!isFinite(score)))
	}
	total := 0.0
	for _, score := range scores {
		total += score
	}
	begin(total)
	out.text(`,"sequences":`)
	out.list(0, len(scores), func(i int) {
		begin(scores[i])
		out.text("}")
	})
	out.text("}")
}

func (s *server) decode(w http.ResponseWriter, r *http.Request) error {
	var request api.DecodeRequest
	q, err := s.readQuestion(w, r, &request)
	if err != nil {
		return err
	}
	algorithm := api.AlgorithmViterbi
	override(&algorithm, request.Algorithm)
	if !algorithm.Valid() {
		return fault.Errorf(fault.InvalidField, "algorithm is %.80q, and must be viterbi or posterior", algorithm)
	}
	for _, part := range request.Include {
		if !part.Valid() {
			return fault.Errorf(fault.InvalidField, "include has %.80q, and may only have probabilities", part)
		}
	}
	probabilities := slices.Contains(request.Include, api.IncludeProbabilities)
	if probabilities {
		if err := checkLimit("include: the number of probabilities", q.data.Len()*q.model.States(), s.Limits.Cells); err != nil {
			return err
		}
	}
	var decoding hmm.Posterior
	err = s.infer(r.Context(), q, func(inference *hmm.Inference, worker *pool.Worker) (err error) {
		decoding, err = decodeWith(inference, worker, algorithm, probabilities)
		return err
	})
	if err != nil {
		return err
	}
	replyStream(w, func(out *stream) { writeDecoding(out, q, &decoding) })
	return nil
}

// decodeWith runs only the passes that the reply needs. The path is that of the chosen algorithm.
func decodeWith(inference *hmm.Inference, w *pool.Worker, algorithm api.Algorithm, probabilities bool) (d hmm.Posterior, err error) {
	if probabilities || algorithm == api.AlgorithmPosterior {
		d, err = inference.Posterior(w, probabilities)
	} else {
		d.LogLikelihoods, err = inference.Score(w)
	}
	if err == nil && algorithm == api.AlgorithmViterbi {
		d.Path, err = inference.Viterbi(w)
	}
	return d, err
}

// writeDecoding writes an api.Decoding.
func writeDecoding(out *stream, q question, d *hmm.Posterior) {
	states := q.model.States()
	out.text(`{"sequences":`)
	out.list(0, len(q.data.Ends), func(sequence int) {
		from, to := q.data.Bounds(sequence)
		out.text(`{"log_probability":`)
		out.number(d.LogProbabilities[sequence])
		out.text(`,"log_likelihood":`)
		out.number(d.LogLikelihoods[sequence])
		out.text(`,"states":`)
		out.list(from, to, func(row int) { out.state(d.States[row]) })
		if d.Probabilities != nil {
			out.text(`,"probabilities":`)
			out.list(from, to, func(row int) {
				out.list(row*states, (row+1)*states, func(i int) { out.number(d.Probabilities[i]) })
			})
		}
		out.text("}")
	})
	out.text("}")
}
