package emission

import (
	"math"
	"slices"

	"github.com/hmmd/hmmd/internal/fault"
)

// measure checks that a column can be fitted and, if asked, gives its own unit: the smaller of
// the lower quartiles of its non-zero differences at lags 1 and 2. Unlike the variance, that
// does not grow as clusters move apart.
func measure(column []float64, d int, needsScale bool) (float64, error) {
	if !slices.ContainsFunc(column, func(x float64) bool { return !math.IsNaN(x) }) {
		return 0, fault.Errorf(fault.Unfittable, "observations: column %d is missing in every row", d)
	}
	if !needsScale {
		return 1, nil
	}
	scale := min(lowerQuartile(differences(column, 1)), lowerQuartile(differences(column, 2)))
	switch {
	case math.IsInf(scale, 1):
		return 0, fault.Errorf(fault.Unfittable, "observations: column %d is constant, so it has no variance to fit", d)
	case scale < 1e-140:
		return 0, fault.Errorf(fault.Unfittable, "observations: column %d varies by less than 1e-140; rescale it", d)
	}
	return scale, nil
}

// differences gives the non-zero distances between numbers that are a lag apart, missing cells
// aside. Of a long column it takes the first in each of many equal stretches: a floor needs no more.
func differences(column []float64, lag int) []float64 {
	const most = 1024
	found, stride := make([]float64, 0, min(len(column), most+1)), 1+len(column)/(most+1)
	recent := [2]float64{math.NaN(), math.NaN()}
	for i := 0; i < len(column); i++ {
		if math.IsNaN(column[i]) {
			continue
		}
		difference := math.Abs(column[i] - recent[lag-1])
		if recent = [2]float64{column[i], recent[0]}; !(difference > 0) {
			continue
		}
		found = append(found, difference)
		if next := (i/stride+1)*stride - lag; next > i+1 {
			i, recent = next-1, [2]float64{math.NaN(), math.NaN()}
		}
	}
	return found
}

func lowerQuartile(values []float64) float64 {
	if len(values) == 0 {
		return math.Inf(1)
	}
	slices.Sort(values)
	return values[(len(values)-1)/4]
}
