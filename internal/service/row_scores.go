package service

import (
	"slices"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// rowScores is the result of /score or /filter, with the numbers that the request includes for each row.
type rowScores struct {
	inference.Filtered
	tails []float64

	withProbabilities, withDensities, withTails bool
	mustBePossible                              bool // since the states' probabilities are undefined in a sequence of probability zero
}

func parseRowScores(include []api.ScoreInclude) (*rowScores, error) {
	return &rowScores{
		withDensities: slices.Contains(include, api.ScoreIncludeLogDensities),
		withTails:     slices.Contains(include, api.ScoreIncludeTailProbabilities),
	}, checkInclude(include, api.ScoreIncludeLogDensities, api.ScoreIncludeTailProbabilities)
}

// rowScore is a number for each row, with its names in JSON and in a table.
type rowScore struct {
	member  api.ScoreInclude
	heading string
	values  []float64
}

func (s *rowScores) included() (scores []rowScore) {
	if s.withDensities {
		scores = append(scores, rowScore{api.ScoreIncludeLogDensities, "log_density", s.LogDensities})
	}
	if s.withTails {
		scores = append(scores, rowScore{api.ScoreIncludeTailProbabilities, "tail_probability", s.tails})
	}
	return scores
}

func (s *rowScores) count() int { return len(s.included()) }

// maxTailCost bounds the multiply-adds of a call's tail probabilities, at some minutes of one core.
const maxTailCost = 1e12

// scoreRows fills in the scores.
func (c *Call) scoreRows(r *modelRequest, scores *rowScores, printed int) error {
	layout, withProbabilities := r.model.Emission.Layout, scores.withProbabilities
	work := computation{printed: printed, bytes: func(f inference.Footprint) int { return f.Filter(withProbabilities) }}
	if scores.withTails {
		cost := layout.TailCost(r.model.States())
		if err := checkLimit("the count of rows, for the tail probabilities of this model,", r.Responses.Len(), int(maxTailCost/cost)); err != nil {
			return err
		}
		work.heavy = !pool.Inline(cost * float64(r.Responses.Len()))
		work.bytes = func(f inference.Footprint) int { return f.Filter(withProbabilities) + f.TailProbabilities(layout) }
	}
	work.run = func(bound *inference.Inference, worker *pool.Worker) (err error) {
		scores.Filtered, err = bound.Filter(worker, withProbabilities)
		if err == nil && scores.mustBePossible {
			err = bound.Impossible(scores.Filtered)
		}
		if err == nil && scores.withTails {
			scores.tails, err = bound.TailProbabilities(worker, scores.LogDensities)
		}
		return err
	}
	if err := c.infer(r, work); err != nil {
		return err
	}
	// The filter goes on as if an unknown symbol were missing, but no row is more surprising.
	for row, unknown := range r.unknown {
		if unknown && scores.withTails {
			scores.tails[row] = 0
		}
	}
	return nil
}

func (s *rowScores) addColumns(t *table[series.FileRow]) {
	for _, score := range s.included() {
		t.addNumber(score.heading, func(at series.FileRow) float64 { return score.values[at.Row] })
	}
}

// writeMembers goes on with the object of a sequence.
func (s *rowScores) writeMembers(out *stream, data *series.Data, sequence int) {
	for _, score := range s.included() {
		out.text(`,"` + string(score.member) + `":`)
		out.numberRows(data.FileRows(sequence), 1, func(out *stream, row int) { out.number(score.values[row]) })
	}
}

// arrayReply has any probabilities of the states, and then a column for each score. A lone score has no second axis.
func (s *rowScores) arrayReply(r *modelRequest) *Reply {
	var matrices [][]float64
	if s.Probabilities != nil {
		matrices = append(matrices, s.Probabilities)
	}
	for _, score := range s.included() {
		matrices = append(matrices, score.values)
	}
	switch {
	case len(matrices) > 1:
		return joinedArrayReply(r, matrices)
	case s.Probabilities != nil:
		return arrayReply(r, s.Probabilities, r.model.States())
	}
	return arrayReply(r, matrices[0])
}
