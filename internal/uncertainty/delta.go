package uncertainty

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
)

// Intervals has three numbers for each entry of some arrays, which are NaN where it has no standard error.
type Intervals struct {
	Confidence     float64   `cbor:"Confidence"`
	Arrays         []Array   `cbor:"Arrays"`
	StandardErrors []float64 `cbor:"StandardErrors"`
	Lower          []float64 `cbor:"Lower"`
	Upper          []float64 `cbor:"Upper"`
}

// normal is the approximate distribution of a model's parameters.
type normal struct {
	chart      *model.Chart
	root, null [][]float64  // as in Estimate
	bounds     *model.Chart // of the parameters that lie on a bound
}

// quoter lists some quantities of a model.
type quoter func(*pool.Worker, *model.Model) (*Quantities, error)

// spread is how far one quantity may be off.
type spread struct {
	standardError float64
	status        Status
}

// boundReach is how far a coordinate on a bound is supposed to be off, in judging what rests on it. The data says next to nothing of
// its log, so this is the error at which any other log counts as not identified.
const boundReach = 10

// propagate applies the delta method to q, which quote gives at the model. A quantity has no error if the flat directions, or the
// parameters on a bound, move it further than the rest do. Record, unless it is nil, sees the change along each principal direction.
func (n *normal) propagate(w *pool.Worker, q *Quantities, quote quoter, record func(identified bool, changes []float64)) ([]spread, error) {
	var inward [][]float64
	for i := range n.bounds.Len() {
		inward = append(inward, make([]float64, n.bounds.Len()))
		inward[i][i] = boundReach
	}
	reach := map[Status][]float64{}
	for _, part := range []struct {
		status     Status
		chart      *model.Chart
		directions [][]float64
	}{{Free, n.chart, n.root}, {NotIdentified, n.chart, n.null}, {OnBound, n.bounds, inward}} {
		lengths := make([]float64, len(q.Values))
		for _, direction := range part.directions {
			changes, err := derivative(w, part.chart, direction, q, quote)
			if err != nil {
				return nil, err
			}
			for i, change := range changes {
				lengths[i] = math.Hypot(lengths[i], change)
			}
			if record != nil && part.status != OnBound {
				record(part.status == Free, changes)
			}
		}
		reach[part.status] = lengths
	}
	spreads := make([]spread, len(q.Values))
	for i, standardError := range reach[Free] {
		spreads[i].standardError = standardError
		switch {
		case reach[OnBound][i] > standardError:
			spreads[i].status = OnBound
		case reach[NotIdentified][i] > standardError:
			spreads[i].status = NotIdentified
		case standardError == 0:
			spreads[i].status = Fixed
		}
	}
	return spreads, nil
}

// derivative gives that of each quantity along a direction in a chart, by a central difference. At the edge of a parameter's
// domain, the difference is one-sided.
func derivative(w *pool.Worker, chart *model.Chart, direction []float64, origin *Quantities, quote quoter) ([]float64, error) {
	const (
		length   = 1.0 / (1 << 10) // of the step, which trades its square as an error against rounding
		rounding = 1e-15           // a smaller relative change is none
	)
	step, span, sides := length/floats.Norm(direction, math.Inf(1)), 0.0, [2]*Quantities{origin, origin}
	for side, sign := range [2]float64{-1, 1} {
		if err := w.Yield(); err != nil {
			return nil, err
		}
		moved, err := chart.At(w, floats.ScaleTo(make([]float64, len(direction)), sign*step, direction))
		if err != nil {
			continue
		}
		sides[side], err = quote(w, moved)
		if err != nil {
			return nil, err
		}
		span += step
	}
	changes := make([]float64, len(origin.Values))
	for i, x := range origin.Values {
		if change := origin.Scales[i].Difference(sides[1].Values[i], sides[0].Values[i]); math.Abs(change) > rounding*math.Abs(x) {
			changes[i] = change / span
		}
	}
	return changes, nil
}

func newIntervals(q *Quantities, spreads []spread, confidence float64) *Intervals {
	z, out := -distuv.UnitNormal.Quantile((1-confidence)/2), &Intervals{Confidence: confidence, Arrays: q.Arrays}
	for i, s := range spreads {
		if s.status != Free {
			s.standardError = math.NaN()
		}
		lower, upper := q.Scales[i].interval(q.Values[i], z*s.standardError)
		out.StandardErrors, out.Lower, out.Upper = append(out.StandardErrors, s.standardError), append(out.Lower, lower), append(out.Upper, upper)
	}
	return out
}
