package uncertainty

import (
	"slices"
	"strconv"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
)

// Array names a run of quantities by its path in an exported model, such as "emission.means".
type Array struct {
	Name  string `cbor:"Name"`
	Shape []int  `cbor:"Shape"`
}

// Len is the number of entries.
func (a Array) Len() int {
	size := 1
	for _, length := range a.Shape {
		size *= length
	}
	return size
}

// Quantities is a flat list of numbers that follow from a model. Models of one shape give lists of one layout.
type Quantities struct {
	Arrays  []Array // whose entries lie end to end, each in row-major order
	Values  []float64
	Scales  []Scale
	Sources []int // for a parameter, its place among the model's Values; otherwise Derived
}

// Derived is the source of a quantity that is no parameter.
const Derived = -1

// longRun names the long-run shares, wherever they are quoted.
const longRun = "long_run"

// Quote lists all that is quoted of a finished model: its parameters as they are exported, the intercepts of its
// regressions, and each state's mean stay and long-run share. With covariates, those two are at the typical ones.
func Quote(w *pool.Worker, m *model.Model) (*Quantities, error) {
	q, states := new(Quantities), m.States()
	start, moves, rest := model.Split(numeric.Indices(len(m.Values())), states)
	if m.StationaryStart {
		start = nil
	}
	q.add(Array{"start", []int{states}}, m.Start, Logit, start)
	rows, dwell := m.Process.Export(m.Transition)
	q.add(Array{"transition", []int{states, states}}, slices.Concat(rows...), Logit, moves)
	if dwell != nil {
		stays := make([]int, states)
		for k := range stays {
			stays[k] = moves[k*states+k]
			q.Sources[len(m.Start)+k*states+k] = Derived // exported as 0
		}
		q.add(Array{"dwell.means", []int{states}}, dwell.Means, LogExcess, stays)
	}
	q.addEmission(&m.Emission, rest)
	if m.Logit.Design != nil {
		q.addLogit(m, rest[len(m.Emission.Values):])
	}
	stays := make([]float64, states)
	for k := range stays {
		stays[k] = 1 / m.Transition.Leaving(k)
	}
	q.add(Array{"mean_stays", []int{states}}, stays, LogExcess, nil)
	shares, err := m.Stationary(w)
	q.add(Array{longRun, []int{states}}, shares, Logit, nil)
	return q, err
}

// add takes no sources for derived quantities.
func (q *Quantities) add(array Array, values []float64, scale Scale, sources []int) {
	if sources == nil {
		sources = slices.Repeat([]int{Derived}, len(values))
	}
	q.Arrays, q.Values, q.Sources = append(q.Arrays, array), append(q.Values, values...), append(q.Sources, sources...)
	q.Scales = append(q.Scales, slices.Repeat([]Scale{scale}, len(values))...)
}

// addEmission takes the places of the emission's values among the model's.
func (q *Quantities) addEmission(e *emission.Emission, places []int) {
	tensors := e.Params().Fields
	for _, field := range e.Fields {
		tensor, first := tensors[field.Name], len(q.Values)
		sources := make([]int, len(tensor.Values))
		for i := range sources {
			sources[i] = places[i/len(field.Positions)*e.Size()+field.Positions[i%len(field.Positions)]]
		}
		name := field.Name
		if name != emission.Slopes {
			name = "emission." + name
		}
		q.add(Array{name, tensor.Shape}, tensor.Values, scaleOf(field.Parameter), sources)
		if field.Parameter.Domain.Kind != emission.PositiveDefinite || e.Covariance != emission.Full && e.Covariance != emission.Tied {
			continue
		}
		for i := range sources {
			if i/e.Columns%e.Columns != i%e.Columns { // off the diagonal
				q.Scales[first+i] = Identity
			}
		}
	}
	if e.Design != nil {
		intercepts := e.Intercepts()
		q.add(Array{covariate.OfEmissions + ".intercepts", []int{e.States(), len(intercepts[0])}}, slices.Concat(intercepts...), Identity, nil)
	}
}

func (q *Quantities) addLogit(m *model.Model, places []int) {
	states := m.States()
	q.add(Array{covariate.OfTransitions + ".slopes", []int{states, states, m.Logit.Design.Len()}}, m.Logit.Slopes, Identity, places)
	intercepts := make([]float64, states*states)
	for move := range intercepts {
		intercepts[move] = m.Logit.Intercept(m.Transition, move/states, move%states)
	}
	q.add(Array{covariate.OfTransitions + ".intercepts", []int{states, states}}, intercepts, Identity, nil)
}

// Names gives that of each quantity, such as "emission.means[1][0]". A parameter's is the name by which a fit holds it fixed.
func (q *Quantities) Names() (names []string) {
	for _, array := range q.Arrays {
		for entry := range array.Len() {
			indices := ""
			for _, length := range slices.Backward(array.Shape) {
				indices = "[" + strconv.Itoa(entry%length) + "]" + indices
				entry /= length
			}
			names = append(names, array.Name+indices)
		}
	}
	return names
}
