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
	var differences [2][]float64
	for lag := range differences {
		differences[lag] = make([]float64, 0, min(len(column), mostDifferences))
	}
	var found [2]int
	previous, stride := [2]float64{math.NaN(), math.NaN()}, 1+len(column)/mostDifferences
	for _, x := range column {
		if math.IsNaN(x) {
			continue
		}
		for lag, earlier := range previous {
			if difference := math.Abs(x - earlier); difference > 0 {
				if found[lag]--; found[lag] < 0 {
					differences[lag], found[lag] = append(differences[lag], difference), stride-1
				}
			}
		}
		previous = [2]float64{x, previous[0]}
	}
	scale := min(lowerQuartile(differences[0]), lowerQuartile(differences[1]))
	switch {
	case math.IsInf(scale, 1):
		return 0, fault.Errorf(fault.Unfittable, "observations: column %d is constant, so it has no variance to fit", d)
	case scale < 1e-140:
		return 0, fault.Errorf(fault.Unfittable, "observations: column %d varies by less than 1e-140; rescale it", d)
	}
	return scale, nil
}

// mostDifferences bounds the sample of a long column; a floor needs no more precision.
const mostDifferences = 2048

func lowerQuartile(values []float64) float64 {
	if len(values) == 0 {
		return math.Inf(1)
	}
	slices.Sort(values)
	return values[(len(values)-1)/4]
}
