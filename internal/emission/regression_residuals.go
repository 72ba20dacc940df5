package emission

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/kernel"
)

// Detrended gives a regressed column on the scale of its link, less what the features add to that in the first state.
// A discrete column has the signed roots of its deviations from that state's mean instead, since its link may be infinite.
func (e *Emission) Detrended(rows *Rows, column int) []float64 {
	p, out := e.partOf(column), slices.Clone(rows.numbers(column))
	if f, linked := p.regression.(*glm); linked {
		f.detrend(e.state(0, p), rows.features, out)
		return out
	}
	negated := floats.MulTo(make([]float64, e.Design.Len()), e.slopesOf(0, column), e.Design.Units)
	floats.Scale(-1, negated)
	kernel.AddLinear(out, rows.features, 0, negated)
	return out
}

// detrend overwrites the values of some rows; see Emission.Detrended.
func (f *glm) detrend(s state, features [][]float64, values []float64) {
	shifts := make([]float64, len(values))
	kernel.AddLinear(shifts, features, 0, floats.MulTo(slices.Clone(f.slopes(s)), f.slopes(s), f.design.Units))
	atTypical, continuous := f.atTypical(s, 0), f.base().family.Support.Continuous
	for i, x := range values {
		s.worker.PollAt(i)
		switch {
		case !continuous:
			values[i] = math.Sqrt(x) - math.Sqrt(f.link.inverse(atTypical+shifts[i]))
		case x == 0:
			values[i] = math.NaN()
		default:
			values[i] = f.link.ofValue(x) - shifts[i]
		}
	}
}

// glmOutliers is Outliers where each row has a distribution of its own. Only a cell that is far from its mean needs a distribution function.
func (e *Emission) glmOutliers(rows *Rows, column int, path []uint16, limit int) (outliers []Outlier, complete bool) {
	const ordinary, minFraction = 3, 0.01 // standard deviations; and of the mean, since a skewed lower tail is short
	p := e.partOf(column)
	f := p.glm()
	plain := f.plain.Over(make([]float64, f.plain.size))
	m := plain.marginal(0) // which shares the parameters
	var features []float64
	for row, x := range rows.numbers(column)[:len(path)] {
		e.worker.PollAt(row)
		features = rows.appendFeatures(features[:0], row)
		f.at(plain.state(0, f.base()), e.state(int(path[row]), p), features)
		mean, variance := m.states[0].moments()
		if math.IsNaN(x) || (x-mean)*(x-mean) < ordinary*ordinary*variance && (m.discrete || x > minFraction*mean) {
			continue
		}
		switch score := m.score(0, x, 1); {
		case score < outlying:
		case len(outliers) == limit:
			return nil, false
		default:
			outliers = append(outliers, Outlier{row, score})
		}
	}
	return outliers, true
}

// measureResiduals lowers the unit of each regressed column to that of what the pooled regression leaves of it.
// Otherwise a covariate that explains nearly everything would put the noise under the floor on variances.
func (t *Estimator) measureResiduals(pooled *Emission, rows *Rows) error {
	const minFraction = 1e-5 // of the column's own unit; an exact fit leaves only rounding, which is no scale
	unfloored := *t
	unfloored.floor *= minFraction * minFraction
	if err := unfloored.converge(pooled, rows, make([]bool, t.size)); err != nil {
		return err
	}
	for _, d := range t.Regressed() {
		if !t.Family(d).Support.Continuous {
			continue
		}
		pooled.worker.Poll()
		scale := &t.columns[d]
		left := lowerQuartile(differences(pooled.Detrended(rows, d), &reals, 1, func(_, _ float64) {}))
		unit := max(minFraction*scale.unit, min(left, scale.maxWidth()))
		t.scales[d], scale.unit, scale.resolution = unit, unit, min(scale.resolution, unit)
		scale.maxWidth = func() float64 { return unit }
	}
	return nil
}
