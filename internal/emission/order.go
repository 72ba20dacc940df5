package emission

import (
	"cmp"
	"math"
	"slices"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/numeric"
)

// CanonicalOrder lists the states by their first parameter, ascending, and ties by the next. A mixture, or a state
// with a point mass at zero, goes first by its mean, and an autoregression by its resting level, which unlike an intercept moves with the data.
// Mean directions come last, since their order depends on where the circle is cut.
func (e *Emission) CanonicalOrder() []int {
	order, keys := numeric.Indices(e.States()), make([][]float64, e.States())
	for k := range order {
		keys[k] = e.RestingPast(k)
		if e.IsSymbolChain() {
			keys[k] = e.CategoryProbabilities(k, 0)
		}
		if p := e.partOf(0); p.mixture != nil || p.fields[len(p.fields)-1].Role == ZeroMass {
			mean, _ := p.marginal(e.state(k, p), 0).moments()
			keys[k] = []float64{mean}
		}
		for _, directions := range []bool{false, true} {
			for _, f := range e.Fields {
				for i := 0; i < len(f.Positions) && directions == (f.Parameter == &meanDirections); i++ {
					keys[k] = append(keys[k], e.Block(k)[f.Positions[i]])
				}
			}
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return slices.Compare(keys[a], keys[b]) })
	return order
}

// SortComponents puts the components of each mixture in canonical order. Call Precompute afterwards.
func (e *Emission) SortComponents() {
	for i := range e.parts {
		for k, p := 0, &e.parts[i]; p.mixture != nil && k < e.States(); k++ {
			p.mixture.sort(e.state(k, p))
		}
	}
}

// Statistic is what states can be sorted by.
type Statistic string

// The statistics. An autoregression has its resting level for a mean and its noise for a variance,
// Student's t its scale for a variance, and a multinomial a category's probability for a mean.
const (
	Mean     Statistic = "mean"
	Variance Statistic = "variance"
)

// SortKey is a statistic of one column.
type SortKey struct {
	Statistic Statistic
	Column    int
}

// CheckSortKey refuses a key that the states do not have, or cannot differ in. It takes the name of its column.
func (l *Layout) CheckSortKey(key SortKey, column string) error {
	switch {
	case l.Type.Family().Support.Symbolic:
		return fault.Errorf(fault.InvalidField,
			"order_by and order_by_column are not for symbols, which have no mean or variance; the states go by the probability of the first in symbols")
	case l.Family(key.Column).Support.Symbolic:
		return fault.Errorf(fault.InvalidField,
			"order_by is not for column %s, whose symbols have no mean or variance; choose another with order_by_column", column)
	case key.Statistic == Variance && l.Family(key.Column).Support.Categorical:
		return fault.Errorf(fault.InvalidField, "order_by variance is not for emission_type %s; choose a category with order_by_column", l.Type)
	case key.Statistic == Variance && l.tied():
		return fault.Errorf(fault.InvalidField, "order_by variance cannot go with covariance_type tied, which gives all states the same")
	}
	return nil
}

// CanonicalKey is the statistic that the canonical order follows, or for angles reverses.
func (l *Layout) CanonicalKey() SortKey {
	if l.Family(0).Support.Circular {
		return SortKey{Statistic: Variance}
	}
	return SortKey{Statistic: Mean}
}

// SortKeys lists the keys that CheckSortKey accepts, but for mean directions, which have no order of their own.
func (l *Layout) SortKeys() (keys []SortKey) {
	for column := range l.Columns {
		keys = append(keys, SortKey{Mean, column}, SortKey{Variance, column})
	}
	return slices.DeleteFunc(keys, func(key SortKey) bool {
		return l.CheckSortKey(key, "") != nil || key.Statistic == Mean && l.Family(key.Column).Support.Circular
	})
}

// OrderBy lists the states by a key, ascending, and ties in canonical order.
func (e *Emission) OrderBy(key SortKey) []int {
	order, values := e.CanonicalOrder(), make([]float64, e.States())
	for k := range values {
		s := e.summarise(k, key.Column)
		values[k] = s.mean
		if key.Statistic == Variance {
			values[k] = s.variance
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	return order
}

// summary is the statistics of one column in one state.
type summary struct {
	mean, variance float64
	gain           float64 // by which an autoregression magnifies an error in its intercept
}

// summarise treats a column of symbols as the indicator of the first symbol, as the canonical order does.
func (e *Emission) summarise(k, column int) summary {
	p := e.partOf(column)
	marginal := p.marginal(e.state(k, p), column-p.column)
	if p.alphabet != nil {
		marginal = binomial(e.CategoryProbabilities(k, column)[0])
	}
	s := summary{gain: 1}
	s.mean, s.variance = locationScale(marginal)
	if e.Order > 0 && p.alphabet == nil {
		own := make([]float64, e.Columns)
		own[column] = 1
		s.mean, s.gain = e.RestingPast(k)[column], 1/(1-e.autoregressiveMean(k, column, slices.Repeat(own, e.Order)))
	}
	return s
}

// Contrast is how two states differ in a key.
type Contrast struct {
	Distance    float64 // the part of Bhattacharyya's distance that the key accounts for
	Significant bool    // the difference is over two standard errors
	Reversed    bool    // the first state has the larger value
	// Effect is the gap between the means, in standard deviations of the wider state. It is +Inf for
	// probabilities, since a small difference in composition is what such states are made of.
	Effect float64
}

// Contrasts returns a function that compares states which were each fitted to some number of rows.
func (e *Emission) Contrasts(rows *Rows, occupancy []float64) func(key SortKey, a, b int) Contrast {
	const standardErrors = 2
	trials := rows.meanTrials()
	return func(key SortKey, a, b int) Contrast {
		x, y := e.summarise(a, key.Column), e.summarise(b, key.Column)
		m, n := occupancy[a]*trials, occupancy[b]*trials
		if key.Statistic == Variance {
			return Contrast{
				Distance:    normalDistance(normal{0, x.variance}, normal{0, y.variance}),
				Significant: math.Abs(math.Log(x.variance/y.variance)) > standardErrors*math.Sqrt(2/m+2/n),
				Reversed:    x.variance > y.variance,
			}
		}
		gap := math.Abs(x.mean - y.mean)
		effect := gap / math.Sqrt(max(x.variance, y.variance))
		if e.Family(key.Column).Support.Categorical {
			effect = math.Inf(1)
		}
		return Contrast{
			Distance:    gap * gap / (4 * (x.variance + y.variance)),
			Significant: gap > standardErrors*math.Sqrt(x.variance*x.gain*x.gain/m+y.variance*y.gain*y.gain/n),
			Reversed:    x.mean > y.mean,
			Effect:      effect,
		}
	}
}
