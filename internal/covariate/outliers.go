package covariate

import (
	"math"
	"slices"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/series"
)

// bulk is where nearly all of a variable's values lie, by a sample of them. Its numbers are NaN if the values are too few.
type bulk struct{ low, median, high float64 }

func bulkOf(values []float64) bulk {
	const (
		sampled = 1000
		tail    = 0.01 // of the values, on each side
	)
	var sample []float64
	for row := 0; row < len(values); row += 1 + len(values)/sampled {
		if !math.IsNaN(values[row]) {
			sample = append(sample, values[row])
		}
	}
	slices.Sort(sample)
	outer := int(math.Ceil(tail * float64(len(sample))))
	if len(sample) <= 2*outer {
		return bulk{math.NaN(), math.NaN(), math.NaN()}
	}
	return bulk{sample[outer], sample[len(sample)/2], sample[len(sample)-1-outer]}
}

// typical returns the mean, or else the median if outliers have dragged the mean out of the bulk.
// A model's parameters at such a mean would describe no row, and could be too extreme to hold.
func (b bulk) typical(mean float64) float64 {
	if mean < b.low || mean > b.high {
		return b.median
	}
	return mean
}

// WarnOfOutliers names each covariate's first value that is so far out that its row alone can decide a slope.
func WarnOfOutliers(data *series.Data) (warnings []fault.Warning) {
	const far = 50 // widths of the bulk; skewed data such as rainfall reaches about ten
	for _, c := range data.Covariates {
		b := bulkOf(c.Values)
		margin := far * (b.high - b.low)
		if c.Symbols != nil || !(margin > 0) {
			continue
		}
		if row := slices.IndexFunc(c.Values, func(x float64) bool { return x < b.low-margin || x > b.high+margin }); row >= 0 {
			warnings = append(warnings, fault.Warnf("covariate_outlier", "the covariate %.40q is %v at %s, far outside its usual %.3g to %.3g, "+
				"so that row can decide its slopes; if it is a fill value or an error, mend it", c.Name, c.Values[row], data.Row(row), b.low, b.high))
		}
	}
	return warnings
}
