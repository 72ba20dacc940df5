package model

import (
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
)

// Adopt returns a model of the space's shape with what it can take from a finished model of another fit, which has as many
// states. If the two have one specification, that is the same model, even if their typical covariates differ. Parameters
// that the source lacks, or has in another shape, are those of New. The result has yet to be admitted.
func (s *Space) Adopt(w *pool.Worker, source *Model) (*Model, error) {
	m := s.New()
	copy(m.Start, source.Start)
	copy(m.Transition.Values, source.Transition.Values)
	if shift := originShift(source.Logit.Design, m.Logit.Design); shift != nil {
		copy(m.Logit.Slopes, source.Logit.Slopes)
		for from := range m.States() {
			row := m.Transition.Row(from)
			logs := numeric.Logs(nil, row)
			for to := range logs {
				logs[to] += floats.Dot(m.Logit.Of(from, to), shift)
			}
			copy(row, numeric.Softmax(logs))
		}
	}
	fields := source.Emission.Params().Fields
	if shift := originShift(source.Emission.Design, m.Emission.Design); shift != nil {
		var typical emission.Emission
		floats.Div(shift, source.Emission.Design.Units)
		source.Emission.On(w).At(&typical, shift)
		maps.Copy(fields, typical.Params().Fields)
	} else {
		delete(fields, emission.Slopes)
	}
	maps.DeleteFunc(fields, func(name string, field emission.Tensor) bool {
		return m.Emission.CheckShapes(map[string]emission.Tensor{name: field}, m.States()) != nil
	})
	_, err := m.Emission.Load(fields, make([]bool, len(m.Emission.Values)))
	return m, err
}

// originShift gives how far each feature's origin moves from one design to another, or nil unless they have the same features.
func originShift(from, to *covariate.Design) []float64 {
	if from == nil || to == nil || !slices.Equal(from.Names, to.Names) {
		return nil
	}
	return floats.SubTo(make([]float64, to.Len()), to.Origins, from.Origins)
}
