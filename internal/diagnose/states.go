package diagnose

import (
	"math"
	"slices"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/pool"
)

// empty reports whether no row belongs to a state. New data may just be too short to show it, so
// there it counts only if the model should have entered it often, or practically never does.
func (e *examination) empty(k int) bool {
	const often, hardlyEver = 7, 1e-6
	entries := float64(len(e.Data.Ends)) * e.Model.Start[k]
	for from, rows := range e.posterior.Occupancy {
		entries += rows * e.Model.Row(from)[k]
	}
	return e.posterior.Occupancy[k] < 0.5 && (e.Fitted || entries > often || entries < hardlyEver)
}

// collapsed returns a test of whether a state is far narrower than another in some column, and
// has next to no distinct values there. Narrowness alone is no fault: real clusters can be tight.
func (e *examination) collapsed() func(k int) bool {
	const vanishing, handful = 1e-4, 5
	found := make([]bool, len(e.States))
	var mixtures []emission.Mixture
	if e.Model.Emission.Type == emission.Gaussian && e.Model.Emission.Order == 0 && len(e.Data.Columns) > 0 {
		mixtures = e.Model.Emission.Mixtures()
	}
	for d, mixture := range mixtures {
		widest := 0.0
		for k := range found {
			widest = max(widest, mixture.Variance(k))
		}
		for k := range found {
			if !found[k] && mixture.Variance(k) < vanishing*widest {
				distinct := e.distinctValues(d, k, handful)
				found[k] = distinct > 0 && distinct < handful
			}
		}
	}
	return func(k int) bool { return found[k] }
}

// distinctValues counts those that a state takes in a column, up to a limit.
func (e *examination) distinctValues(d, k, limit int) int {
	var seen []float64
	values := e.Data.Columns[d].Values
	for row := 0; row < len(values) && len(seen) < limit; row++ {
		if x := values[row]; int(e.posterior.States[row]) == k && !math.IsNaN(x) && !slices.Contains(seen, x) {
			seen = append(seen, x)
		}
	}
	return len(seen)
}

// findTwins finds the states that neither a row nor a whole stay tells apart. The regions of a
// genome differ little in one base, but last long enough to be distinct.
func (e *examination) findTwins(w *pool.Worker) error {
	const inARow, inAStay = 0.01, 0.25
	m := e.Model
	distance := m.Emission.Distances(e.Rows)
	for a := range m.States() {
		if err := w.Yield(); err != nil {
			return err
		}
		for b := a + 1; b < m.States(); b++ {
			if apart := distance(a, b); apart < inARow && apart < inAStay*max(m.Leaving(a), m.Leaving(b), 1/float64(e.Data.Len())) {
				e.twins = append(e.twins, [2]int{a, b})
			}
		}
	}
	return nil
}

// notGeometric allows for decoding, which loses short stays even under the true model and joins
// their neighbours. The share of the expected moves that the path lacks measures how much.
func (e *examination) notGeometric(k int) bool {
	const large = 0.15
	s := e.States[k]
	lost := math.Abs(1 - s.ExpectedDwell*s.Dwell.hazard())
	return e.Model.Sizes == nil && s.Dwell.PValue < significance/float64(len(e.States)) && s.Dwell.departure() > large+lost
}
