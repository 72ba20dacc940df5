package emission

import (
	"math"
	"slices"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/simplex"
)

// FixZeros marks the given probabilities and rates that are zero as fixed, and the copies of what is fixed.
func (e *Emission) FixZeros(given, fixed []bool) {
	for i := e.size; e.tied() && i < len(fixed); i++ { // to hold a whole state is to hold what it shares
		if at := i % e.size; at >= e.Columns && fixed[i] {
			fixed[at] = true
		}
	}
	defer Mirror(e.Layout, fixed)
	e.eachField(func(f field, position int) {
		for k := 0; (f.kind == rate || f.kind == probabilities) && k < e.States(); k++ {
			for i := k*e.size + position; i < k*e.size+position+f.size; i++ {
				fixed[i] = fixed[i] || (given[i] && e.Values[i] == 0)
			}
		}
	})
}

// FreeParameters counts what is left to estimate, or says why the marks cannot be honoured.
func (l *Layout) FreeParameters(fixed []bool) (count int, err error) {
	l.eachField(func(f field, position int) {
		for k := range len(fixed) / l.size {
			marks := fixed[k*l.size+position:][:f.size]
			switch {
			case !slices.Contains(marks, false), f.kind == repeated, k > 0 && l.tied() && position > 0:
			case f.kind == probabilities:
				count += simplex.Free(marks)
			case f.kind == number || f.kind == rate:
				count += simplex.Free(marks) + 1
			case slices.Contains(marks, true):
				err = fault.Errorf(fault.InvalidField,
					"fixed: a state's matrix is held whole, as in emission.%s[%d], not entry by entry", f.name, k)
			case f.kind == covariance:
				count += (f.size + int(math.Sqrt(float64(f.size)))) / 2
			case slices.ContainsFunc(l.Fields[0].Positions, func(at int) bool { return fixed[k*l.size+at] }):
				err = fault.Errorf(fault.InvalidField, "fixed: emission.intercepts[%d] can be held only with its coefficients", k)
			default:
				count += f.size
			}
		}
	})
	return count, err
}

// TakesPseudocounts reports whether any parameter is a probability.
func (l *Layout) TakesPseudocounts() (found bool) {
	l.eachField(func(f field, _ int) { found = found || f.kind == probabilities })
	return found
}

// Renormalise makes the free probabilities of each state fill what its fixed ones leave.
func (e *Emission) Renormalise(fixed []bool) {
	e.eachField(func(f field, position int) {
		for k := 0; f.kind == probabilities && k < e.States(); k++ {
			row := e.Block(k)[position:][:f.size]
			simplex.Estimate(row, row, fixed[k*e.size+position:], 0, 0)
		}
	})
}
