package emission

import (
	"math"
	"slices"
	"sync"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/series"
)

// columnScale describes the spacing of the values of a continuous column, on the scale of its support's link.
type columnScale struct {
	// unit is the smaller of the lower quartiles of the non-zero differences at lags 1 and 2.
	// Unlike the variance, it does not grow as clusters move apart.
	unit float64
	// values holds the distinct ones, ascending; of a long column, those of a sample.
	values []float64
	// resolution is the least distance between two of them: the step to which the column is rounded, if it is.
	resolution float64
	// column has the cells, unless they are angles or there is a link.
	column []float64
	// maxWidth is the unit, or the standard deviation if that is less, as it is where nearly all rows repeat the one before.
	// Only a state on the floor needs it.
	maxWidth func() float64
	// roundings is nil without a link. With one, it has the length of the interval that rounds to each value.
	roundings []float64
}

const maxPairs = 1024 // of neighbouring values, from which a column's scale is measured

// scaleBytes bounds a columnScale, whose lists may have grown to twice their length.
func scaleBytes(support *Support, rows int) int {
	lists := 0
	if support.Continuous {
		lists++
	}
	if support.link != nil || support.Circular {
		lists++
	}
	return 256 + lists*16*min(rows+1, 2*maxPairs+4)
}

// measure checks that a column can be fitted and, if it is continuous, gives its scale.
func measure(data *series.Data, d int, support *Support) (columnScale, error) {
	column, advice := data.Columns[d].Values, ""
	if data.Origin != nil && len(data.Columns) > 1 {
		advice = "; name the others in columns"
	}
	if !slices.ContainsFunc(column, func(x float64) bool { return !math.IsNaN(x) }) {
		return columnScale{}, fault.Errorf(fault.Unfittable, "observations: %s is missing in every row%s", data.Title(d), advice)
	}
	if !support.Continuous {
		return columnScale{unit: 1}, nil
	}
	if support.zero {
		column = positiveCells(column)
	}
	var c columnScale
	keep := func(earlier, later float64) {
		if len(c.values) == 0 || c.values[len(c.values)-1] != earlier {
			c.values = append(c.values, earlier)
		}
		c.values = append(c.values, later)
	}
	c.unit = min(lowerQuartile(differences(column, support, 1, keep)), lowerQuartile(differences(column, support, 2, func(_, _ float64) {})))
	switch {
	case support.link != nil || support.Circular: // even a constant column has a unit
		c.unit, c.values = min(c.unit, linkUnit), append(c.values, firstNumber(column))
	case math.IsInf(c.unit, 1):
		return c, fault.Errorf(fault.Unfittable, "observations: %s is constant, so it has no variance to fit%s", data.Title(d), advice)
	case c.unit < 1e-140:
		return c, fault.Errorf(fault.Unfittable, "observations: %s varies by less than 1e-140; rescale it", data.Title(d))
	}
	slices.Sort(c.values)
	c.values = slices.Compact(c.values)
	switch {
	case support.Circular:
		c.values = unroll(c.values)
	case support.link != nil:
		c.applyLink(support)
	}
	unit := c.unit
	c.resolution = min(unit, leastGap(c.values))
	c.maxWidth = func() float64 { return unit }
	if support.link == nil && !support.Circular {
		c.column = column
		c.maxWidth = sync.OnceValue(func() float64 { return standardDeviation(column, unit) })
	}
	return c, nil
}

// standardDeviation leaves out missing cells. It gives the limit, as soon as the rows so far show that it is no less.
func standardDeviation(column []float64, limit float64) float64 {
	var count, sum, squares, spread float64
	origin := firstNumber(column) // keeps an offset from cancelling
	for block := range slices.Chunk(column, cachedStrip) {
		for _, x := range block {
			if !math.IsNaN(x) {
				count, sum, squares = count+1, sum+(x-origin), squares+(x-origin)*(x-origin)
			}
		}
		spread = squares - sum*(sum/count) // which later rows can only raise
		if spread >= limit*limit*float64(len(column)) {
			return limit
		}
	}
	return min(limit, math.Sqrt(max(0, spread)/count))
}

func leastGap(sorted []float64) float64 {
	least := math.Inf(1)
	for i := 1; i < len(sorted); i++ {
		least = min(least, sorted[i]-sorted[i-1])
	}
	return least
}

// applyLink moves the values to the link's scale, on which a rounding step is wider in some places than in others.
func (c *columnScale) applyLink(support *Support) {
	step := leastGap(c.values)
	for i, x := range c.values {
		c.roundings = append(c.roundings, min(support.linkedWidth(max(x-step/2, support.Min), step), linkUnit))
		c.values[i] = support.link(x)
	}
}

// differences gives the non-zero distances between numbers that are a lag apart, missing cells aside, and
// visits each such pair. Of a long column it takes the first in each of many equal stretches: a floor needs no more.
func differences(column []float64, support *Support, lag int, visit func(earlier, later float64)) []float64 {
	found, stride := make([]float64, 0, min(len(column), maxPairs+1)), 1+len(column)/(maxPairs+1)
	recent := [2]float64{math.NaN(), math.NaN()}
	for i := 0; i < len(column); i++ {
		if math.IsNaN(column[i]) {
			continue
		}
		earlier, later := recent[lag-1], column[i]
		recent = [2]float64{later, recent[0]}
		if math.IsNaN(earlier) || support.same(earlier, later) {
			continue
		}
		distance := math.Abs(support.offset(support.linked(later), support.linked(earlier)))
		if distance == 0 { // the link rounds them to one number
			continue
		}
		visit(earlier, later)
		found = append(found, distance)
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

// nearest is the place of the value that is nearest to x.
func (c columnScale) nearest(x float64) int {
	at, _ := slices.BinarySearch(c.values, x)
	if at == len(c.values) || at > 0 && x-c.values[at-1] < c.values[at]-x {
		at--
	}
	return at
}

// latticeExcess is the log of the total probability that a Gaussian gives to the multiples of the resolution, if it is
// above 1, as it is for one that is narrow and centred on a multiple. It takes the first term of Poisson's summation formula.
func (c columnScale) latticeExcess(mean, variance float64) float64 {
	frequency := 2 * math.Pi / c.resolution
	ripple := 2 * math.Exp(-frequency*frequency*variance/2) * math.Cos(frequency*(mean-c.values[c.nearest(mean)]))
	return math.Log1p(max(0, ripple))
}

// interquartileRange is that of the distinct values.
func (c columnScale) interquartileRange() float64 {
	return c.values[3*len(c.values)/4] - c.values[len(c.values)/4]
}

// width is the length of the interval that a repeated value stands for, so that a state on that value deserves a
// density of 1/width. A value at an edge of the column, or apart from the others, stands only for itself. One in
// the thick of them, such as a round number that observers favour, stands for its whole neighbourhood. Neither is
// wider than the column as a whole, or copies of one state would explain the value better than a state of its own.
func (c columnScale) width(value float64) float64 {
	const crowd, reach = 3, 2 // so many values on each side, within so many units
	at := c.nearest(value)
	distance := func(steps int) float64 {
		if at+steps < 0 || at+steps >= len(c.values) {
			return math.Inf(1)
		}
		return math.Abs(c.values[at+steps] - c.values[at])
	}
	width := min(distance(-1), distance(1), c.maxWidth())
	if max(distance(-crowd), distance(crowd)) <= reach*c.unit {
		width = sqrtTwoPi * c.unit
	}
	if c.roundings != nil {
		return max(width, c.roundings[at])
	}
	return width
}

var sqrtTwoPi = math.Sqrt(2 * math.Pi)
