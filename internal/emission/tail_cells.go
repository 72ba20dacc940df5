package emission

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/numeric"
)

// This file has the distribution of one cell of numbers in one state, or in one component of a state's mixture, given the cells
// before it in the row that a TailProbabilities is at. Each is a component whose peak method also moves it to that row.

// onTailScale places a value on the scale of its column's components. On it the density of every continuous family has one
// mode and falls to 0 on both sides, so that a positive value or a share can also be too near 0.
func onTailScale(support *Support, x float64) float64 {
	switch {
	case !support.Continuous:
		return x
	case support.Circular:
		return -math.Pi
	case support.IsReal():
		return 0 // its components are measured from the value, so that a large offset costs no digits
	case support.Max <= 1:
		return math.Log(x) - math.Log1p(-x)
	}
	return math.Log(x)
}

// realCell is Gaussian, or Student's t.
type realCell struct {
	of            *TailProbabilities
	state, column int
	own           studentMarginal // given no other cell; a Gaussian has 0 degrees
	joint         *whitening      // nil if the columns are independent

	centre, deviation, degrees, logPeak float64
}

// whitening turns the observed cells of a row into independent innovations, one by one. The cells of one covariance share it.
type whitening struct {
	covariance, lower numeric.Matrix
	pattern           int // of missing cells, for which lower is the Cholesky factor
	innovations       []float64
}

func (c *realCell) peak() (float64, float64) {
	t := c.of
	c.centre = c.own.mean + t.emission.regressedMeanAt(t.rows, c.state, c.column, t.row) - t.cells[c.column]
	c.deviation, c.degrees = math.Sqrt(c.own.scale), c.own.degrees
	if c.joint != nil {
		c.condition(t.earlier)
	}
	c.logPeak = -numeric.LogTwoPi/2 - math.Log(c.deviation)
	if c.degrees > 0 {
		c.logPeak += studentConstant(c.degrees, 1)
	}
	return c.centre, c.logPeak
}

// condition takes in so many earlier cells. Each gives Student's t a degree of freedom, and far ones widen it.
func (c *realCell) condition(earlier int) {
	w := c.joint
	if w.pattern != c.of.pattern {
		w.factorise(c.of.observed)
		w.pattern = c.of.pattern
		c.of.emission.worker.Poll()
	}
	before, row := w.innovations[:earlier], w.lower.Row(earlier)
	c.centre += numeric.Dot(before, row)
	c.deviation = row[earlier]
	w.innovations[earlier] = -c.centre / c.deviation
	if c.degrees > 0 {
		c.degrees += float64(earlier)
		c.deviation *= math.Sqrt((c.own.degrees + numeric.Dot(before, before)) / c.degrees)
	}
}

func (w *whitening) factorise(observed []int) {
	w.lower.Size = len(observed)
	for i, d := range observed {
		for j, e := range observed[:i+1] {
			w.lower.Row(i)[j] = w.covariance.Row(d)[e]
		}
	}
	w.lower.Cholesky()
}

func (c *realCell) logDensity(y float64) float64 {
	z := (y - c.centre) / c.deviation
	if c.degrees > 0 {
		return c.logPeak - (c.degrees+1)/2*math.Log1p(z*z/c.degrees)
	}
	return c.logPeak - z*z/2
}

func (c *realCell) tails(y float64) (float64, float64) {
	z := (y - c.centre) / c.deviation
	if c.degrees > 0 {
		return studentMarginal{0, 1, c.degrees}.tails(z, 0)
	}
	return numeric.NormalTails(z)
}

// scalarCell is a count, a positive value or a share.
type scalarCell struct {
	scalarMarginal
	regressed     bool // its parameters change from row to row
	located       bool
	mode, logPeak float64

	columns [][]float64 // one cell each, of the value and its terms
	out     [1]float64
}

func newScalarCell(m scalarMarginal, regressed bool) *scalarCell {
	c := &scalarCell{scalarMarginal: m, regressed: regressed}
	for range 1 + len(m.of.terms) {
		c.columns = append(c.columns, []float64{0})
	}
	return c
}

func (c *scalarCell) peak() (float64, float64) {
	if c.located && !c.regressed {
		return c.mode, c.logPeak
	}
	c.located = true
	if support := &c.of.family.Support; support.Continuous {
		for i, p := range c.of.family.Parameters {
			if p.Role == Location && p.linked {
				c.mode = c.params[i]
			} else if p.Role == Location {
				c.mode = onTailScale(support, c.params[i])
			}
		}
		c.logPeak = c.logDensity(c.mode)
	} else {
		c.mode = c.positiveMode()
		c.logPeak = max(c.logDensity(0), c.logDensity(c.mode))
	}
	return c.mode, c.logPeak
}

// positiveMode finds the likeliest count above 0.
func (c *scalarCell) positiveMode() float64 {
	low, high := 0.0, 1.0
	for c.logDensity(2*high) > c.logDensity(high) {
		low, high = high, 2*high
	}
	for high *= 2; high-low > 1 && high <= counts.Max; {
		if middle := math.Floor((low + high) / 2); c.logDensity(middle+1) > c.logDensity(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}

// value inverts onTailScale, and gives the log of its slope.
func (c *scalarCell) value(y float64) (x, logSlope float64) {
	switch support := &c.of.family.Support; {
	case !support.Continuous:
		return y, 0
	case support.Max <= 1:
		x = 1 / (1 + math.Exp(-y))
		return x, math.Log(x * (1 - x))
	}
	return math.Exp(y), y
}

func (c *scalarCell) logDensity(y float64) float64 {
	x, logSlope := c.value(y)
	if support := &c.of.family.Support; x < support.Min*(1-tie) || x > support.Max*(1+tie) || math.IsInf(logSlope, -1) {
		return math.Inf(-1)
	}
	return c.logDensityOf(x) + logSlope
}

func (c *scalarCell) logDensityOf(x float64) float64 {
	c.columns[0][0], c.out[0] = x, 0
	for i, term := range c.of.terms {
		c.columns[1+i][0] = term(x)
	}
	c.of.scalar.addLogDensity(c.params, c.columns, 0, c.out[:])
	return c.out[0]
}

func (c *scalarCell) tails(y float64) (float64, float64) {
	x, _ := c.value(y)
	return c.scalarMarginal.tails(x, 0)
}

// angleCell measures an angle from the point opposite the one that was observed.
type angleCell struct {
	scalar   *scalarCell
	marginal *circularMarginal
	observed *float64
}

func (c angleCell) centre() float64 { return *c.observed + math.Pi }

func (c angleCell) peak() (float64, float64) {
	return wrap(c.marginal.mean - c.centre()), c.scalar.logDensityOf(c.marginal.mean)
}

func (c angleCell) logDensity(y float64) float64 { return c.scalar.logDensityOf(wrap(c.centre() + y)) }

func (c angleCell) tails(y float64) (float64, float64) { return c.marginal.tailsAbout(c.centre(), y) }

// categoryCell is the count of a multinomial's category, among the trials that the earlier categories leave.
type categoryCell struct {
	probability binomial
	rest        []float64 // the row's cells, from its own on
	trials      float64
}

func (c *categoryCell) peak() (float64, float64) {
	c.trials = floats.Sum(c.rest)
	mode := min(math.Floor((c.trials+1)*float64(c.probability)), c.trials)
	return mode, c.logDensity(mode)
}

func (c *categoryCell) logDensity(y float64) float64 {
	if y < 0 {
		return math.Inf(-1)
	}
	return numeric.Log(c.probability.density(y, c.trials))
}

func (c *categoryCell) tails(y float64) (float64, float64) { return c.probability.tails(y, c.trials) }
