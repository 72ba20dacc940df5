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
	const often, hardlyEver = 7, 1e-6                     // expected entries; chance misses 7 about once in a thousand times
	if e.Model.Logit.Design != nil && !e.options.Fitted { // these covariates may never lead to it
		return false
	}
	entries := float64(len(e.Data.Ends)) * e.Model.Start[k]
	for from, rows := range e.posterior.Occupancy {
		entries += rows * e.Model.Transition.Row(from)[k]
	}
	return e.posterior.Occupancy[k] < 0.5 && (e.options.Fitted || entries > often || entries < hardlyEver)
}

// handful is the number of rows from which a state that sits on one value is a real one.
const handful = 5

// restsOn is the number of rows that a peak rests on, here or in the data that it was fitted to.
func (e *examination) restsOn(p emission.Peak) float64 {
	if evidence := e.Model.Evidence; evidence != nil && !e.options.Fitted {
		return max(float64(p.Rows), math.Round(p.Weight*evidence.Rows[p.State]))
	}
	return float64(p.Rows)
}

// collapsed reports whether a state is far narrower than another in some column, and rests on a
// handful of rows there. Narrowness alone is no fault: real clusters can be tight.
func (e *examination) collapsed(k int) bool {
	return slices.ContainsFunc(e.peaks, func(peaks []emission.Peak) bool {
		return slices.ContainsFunc(peaks, func(p emission.Peak) bool {
			return p.State == k && p.Vanishing && p.Rows > 0 && e.restsOn(p) < handful
		})
	})
}

// adjoiningRows counts, up to a limit, the modelled rows that directly follow another.
func (e *examination) adjoiningRows(limit int) (pairs int) {
	// An autoregression models a row only after as many complete rows as its order.
	order := e.Model.Emission.Order
	for sequence := range e.Data.Ends {
		from, to := e.Data.Bounds(sequence)
		for row, run := from, 0; row < to && pairs < limit; row++ {
			run++
			if e.Data.Missing(row) {
				run = 0
			}
			if run > order+1 {
				pairs++
			}
		}
	}
	return pairs
}

// findTwins finds the pairs of states whose emissions are too alike to be told apart, even over a whole stay.
// The regions of a genome, for example, differ little in one base, but last long enough to be distinct.
func (e *examination) findTwins(w *pool.Worker) error {
	const inARow, inAStay = 0.01, 0.25 // distances between emissions; larger ones would flag states that the data can separate
	m := e.Model
	distance := m.Emission.Distances(e.Rows)
	for a := range m.States() {
		if err := w.Yield(); err != nil {
			return err
		}
		for b := a + 1; b < m.States(); b++ {
			if apart := distance(a, b); apart < inARow && apart < inAStay*max(m.Transition.Leaving(a), m.Transition.Leaving(b), 1/float64(e.Data.Len())) {
				e.twins = append(e.twins, [2]int{a, b})
			}
		}
	}
	return nil
}

// notGeometric reports whether a state's stays are far from geometric. Decoding loses short stays even
// under the true model, so the threshold rises by the fraction of the expected moves that the path lacks.
func (e *examination) notGeometric(k int) bool {
	const large = 0.15 // a gap in the fraction of stays; long data makes smaller, harmless ones significant
	s := e.report.States[k]
	lost := math.Abs(1 - s.ExpectedDwell*s.Dwell.hazard())
	return e.Model.Process.Sizes() == nil && s.Dwell.PValue < significance/float64(len(e.report.States)) && s.Dwell.departure() > large+lost
}
