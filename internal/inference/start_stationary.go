package inference

import (
	"slices"

	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/transition"
)

// stationaryStart is the start of a model whose stationary distribution depends on covariates, and the memory for it.
type stationaryStart struct {
	transition.StationaryStarts
	start Start
	logs  []float64
}

// FollowsCovariates reports whether a start is the model's own, and that is stationary under each first row's covariates.
func (s *Start) FollowsCovariates(m *model.Model) bool {
	return m.StationaryStart && m.Logit.Design != nil && (s.Kind == "" || s.Kind == Fitted)
}

// over gives the start for first rows with some features. It names its probabilities only if there is one sequence.
func (s *stationaryStart) over(w *pool.Worker, m *model.Model, features [][]float64) Start {
	s.Set(w, m.Logit, m.Transition, features)
	s.logs = numeric.Logs(s.logs, s.Probabilities)
	s.start = Start{
		Kind:          Fitted,
		probabilities: slices.AppendSeq(s.start.probabilities[:0], slices.Chunk(s.Probabilities, m.States())),
		logs:          slices.AppendSeq(s.start.logs[:0], slices.Chunk(s.logs, m.States())),
	}
	if len(s.start.probabilities) == 1 {
		s.start.Probabilities = s.Probabilities
	}
	return s.start
}

// firstFeatures gives the features of the transitions at the first row of each sequence.
func (c *Chunks) firstFeatures(w *pool.Worker) [][]float64 {
	return c.featuresAtStarts.Get(w, func() [][]float64 { return atFirstRows(c.Data, c.Features) })
}

func atFirstRows(data *series.Data, features [][]float64) [][]float64 {
	columns := make([][]float64, len(features))
	for f, feature := range features {
		columns[f] = make([]float64, len(data.Ends))
		for sequence, span := range data.Spans() {
			columns[f][sequence] = feature[span.From]
		}
	}
	return columns
}
