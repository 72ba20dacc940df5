package emission

import (
	"math"
	"slices"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/simplex"
)

// FixZeros marks the given probabilities and rates that rule out an outcome as fixed, and the copies of what is fixed.
func (e *Emission) FixZeros(given, fixed []bool) {
	for i := e.size; e.tied() && i < len(fixed); i++ { // to hold a whole state is to hold what it shares
		if at := i % e.size; e.isShared(at) && fixed[i] {
			fixed[at] = true
		}
	}
	for _, f := range e.placed {
		for k := 0; f.Domain.keepsZeros() && k < e.States(); k++ {
			for i := k*e.size + f.position; i < k*e.size+f.position+f.size; i++ {
				fixed[i] = fixed[i] || given[i] && (e.Values[i] == 0 || f.Domain.Kind == Probability && e.Values[i] == 1)
			}
		}
	}
	Mirror(e.Layout, fixed)
}

// FreeParameters counts what is left to estimate, or says why the marks cannot be honoured.
func (l *Layout) FreeParameters(fixed []bool) (count int, err error) {
	for _, f := range l.placed {
		for k := range len(fixed) / l.size {
			block := fixed[k*l.size:][:l.size]
			marks := block[f.position:][:f.size]
			switch {
			case !slices.Contains(marks, false), f.repeated, f.unused, k > 0 && l.isShared(f.position):
			case f.Domain.Kind == Probabilities:
				count += simplex.Free(marks)
			case f.Domain.Kind != PositiveDefinite && f.Role != Slope:
				count += simplex.Free(marks) + 1
			case f.Parameter == &covariateSlopes:
				count += simplex.Free(marks) + 1
				if features := l.Design.Len(); !slices.Equal(marks[features:], marks[:f.size-features]) {
					err = fault.Errorf(fault.InvalidField,
						"fixed: in %s[%d], a feature's slopes are held for all the columns or none, unless the columns are independent and have no lags", Slopes, k)
				}
			case slices.Contains(marks, true):
				err = fault.Errorf(fault.InvalidField,
					"fixed: a state's matrix is held whole, as in emission.%s%s[%d], not entry by entry", f.prefix, f.Name, k)
			case f.Domain.Kind == PositiveDefinite:
				count += (f.size + int(math.Sqrt(float64(f.size)))) / 2
			case slices.ContainsFunc(l.positions(Location), func(at int) bool { return block[at] }):
				err = fault.Errorf(fault.InvalidField, "fixed: emission.intercepts[%d] can be held only with its coefficients", k)
			default:
				count += f.size
			}
		}
	}
	return count, err
}

// CheckPseudocount refuses one unless some parameter is a probability.
func (l *Layout) CheckPseudocount(pseudocount float64) error {
	if pseudocount == 0 || slices.ContainsFunc(l.placed, func(f placedField) bool { return f.Domain.Kind == Probabilities }) {
		return nil
	}
	categorical := Types(func(f *Family) bool { return f.Support.Categorical })
	return fault.Errorf(fault.InvalidField, "pseudocounts.emission is only for %s emissions", list(categorical, "and"))
}

// Renormalise makes the free probabilities of each state fill what its fixed ones leave.
func (e *Emission) Renormalise(fixed []bool) {
	for _, f := range e.placed {
		for k := 0; f.Domain.Kind == Probabilities && k < e.States(); k++ {
			row := e.Block(k)[f.position:][:f.size]
			simplex.Estimate(row, row, fixed[k*e.size+f.position:], 0, 0)
		}
	}
}

// RaiseUnseen holds a state's probabilities and rates to a floor, at which all of them together would be seen once in so
// many rows. No entry is made to rise above its old value. Call Precompute afterwards.
// A context of a symbol chain has only its share of the rows, so the floor of a rare one is higher.
func (t *Estimator) RaiseUnseen(block, old []float64, fixed []bool, rows float64) {
	const maxUnseen = 1e-3 // of a context's probability
	floor := 1 / (rows * t.trials * float64(t.size))
	for i, f := range t.placed {
		if t.contextShares != nil {
			floor = min(maxUnseen, 1/(rows*t.contextShares[i])) / float64(f.size)
		}
		twoSided := f.Parameter == zeroProbabilities || f.Domain.Kind == Probability && f.Role == Location && !f.regressed
		if at := f.position; twoSided && !f.unused && !fixed[at] { // neither outcome is ruled out
			block[at] = min(max(block[at], min(floor, old[at])), 1-min(floor, 1-old[at]))
		}
		if f.Role != Location || !f.Domain.keepsZeros() || f.regressed {
			continue
		}
		values, bounds, held := block[f.position:][:f.size], old[f.position:], fixed[f.position:]
		if f.Domain.Kind == Probabilities {
			simplex.Raise(values, bounds, held, floor)
		} else if !held[0] {
			values[0] = max(values[0], min(floor, bounds[0]))
		}
	}
}
