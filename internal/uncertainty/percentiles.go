package uncertainty

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Percentiles gives the standard deviation and the central interval of a quantity's bootstrap values, which it overwrites.
// Angles are taken the shorter way round from the estimate. All three are NaN if the values do not vary, as when the quantity is fixed.
func (s Scale) Percentiles(estimate float64, values []float64, confidence float64) (standardError, lower, upper float64) {
	values = slices.DeleteFunc(values, math.IsNaN)
	if len(values) < 2 {
		return math.NaN(), math.NaN(), math.NaN()
	}
	for i := 0; s == Angle && i < len(values); i++ {
		values[i] = estimate + s.Difference(values[i], estimate)
	}
	slices.Sort(values)
	last := len(values) - 1
	const rounding = 1e-9
	if values[0] == values[last] || s != Identity && values[last]-values[0] < rounding*math.Abs(values[0]) {
		return math.NaN(), math.NaN(), math.NaN()
	}
	// The value of rank r lies at the probability r/(n + 1). Rounding the rank down errs towards a wider interval.
	beyond := max(int(float64(len(values)+1)*(1-confidence)/2+rounding)-1, 0)
	lower, upper = values[beyond], values[last-beyond]
	unit := max(-values[0], values[last]) // without which the squares of variances could overflow or vanish
	for i := range values {
		values[i] /= unit
	}
	return unit * stat.StdDev(values, nil), lower, upper
}
