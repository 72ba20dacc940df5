package emission

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/pool"
)

// Curve is the marginal distribution of one column in one state, for plots. A symbol is its place in the alphabet.
type Curve struct {
	Support *Support

	marginal Marginal // of the one state
}

// Curve gives the distribution of a column in state k. Trials is the total of a row, where the support has
// Trials. An autoregression gives the distribution of the row that follows rows at its resting level.
func (e *Emission) Curve(k, column, trials int) Curve {
	p, shift := e.partOf(column), e.autoregressiveMean(k, column, e.RestingPast(k))
	support, states := &p.family.Support, []marginal{p.marginal(e.state(k, p), column-p.column)}
	return Curve{support, Marginal{states: states, discrete: !support.Continuous, circular: support.Circular, trials: float64(trials), shifts: []float64{shift}}}
}

// Density gives the density at x or, if the support is not continuous, the probability of x. That of an angle is periodic.
func (c Curve) Density(x float64) float64 {
	if c.Support.excludes(x) && !c.Support.Circular {
		return 0
	}
	return c.marginal.density([]float64{1}, x)
}

// Moments gives the mean and the variance, which may be infinite or NaN.
func (c Curve) Moments() (mean, variance float64) {
	mean, variance = c.marginal.states[0].moments()
	return mean + c.marginal.shifts[0], variance
}

// Quantile is the least x with P(X ≤ x) ≥ level.
func (c Curve) Quantile(level float64) float64 { return c.marginal.Quantile([]float64{1}, level) }

// Range is the interval worth plotting: it leaves out half a per cent of the probability on each side.
func (c Curve) Range() (low, high float64) {
	const tail = 0.005 // less would let a heavy tail flatten the rest of the plot
	return c.Quantile(tail), c.Quantile(1 - tail)
}

// CategoryProbabilities gives those of a state, for a column whose support is Categorical. It may share e's values.
// A symbol chain's are those of its long run.
func (e *Emission) CategoryProbabilities(k, column int) []float64 {
	if e.IsSymbolChain() {
		return e.symbolChain().composition(e.state(k, &e.parts[0]))
	}
	for _, f := range e.partOf(column).placed {
		if f.Role == Location {
			return e.Block(k)[f.position:][:f.size]
		}
	}
	return nil
}

// A plot has an even grid, and more points within each state, so that a narrow one is not stepped over.
const gridPoints = 161

// pointsInState keeps the total near a thousand, however many states there are.
func pointsInState(states int) int { return min(max(1024/states, 3), 33) | 1 }

// PlotPoints is the most points that Plot gives.
func PlotPoints(states int) int { return gridPoints + states*pointsInState(states) }

// Plot gives ascending values of a column of numbers, and each state's density at them.
// A bound that is nil is taken from the states' ranges, or is ±π for angles.
func (e *Emission) Plot(w *pool.Worker, column int, from, to *float64) (x []float64, densities [][]float64, err error) {
	const reach = 4 // standard deviations on each side, if the state is Gaussian
	low, high := math.Inf(1), math.Inf(-1)
	for k := range e.States() {
		if err := w.Yield(); err != nil {
			return nil, nil, err
		}
		curve := e.Curve(k, column, 0)
		curve.marginal = curve.marginal.withoutZeros() // a point mass has no density to plot
		for _, z := range floats.Span(make([]float64, pointsInState(e.States())), -reach, reach) {
			x = append(x, curve.Quantile(distuv.UnitNormal.CDF(z)))
		}
		first, last := curve.Range()
		low, high = min(low, first), max(high, last)
	}
	if e.Family(column).Support.Circular {
		low, high = -math.Pi, math.Pi
		centre := (*cmp.Or(from, &low) + *cmp.Or(to, &high)) / 2
		for i := range x {
			x[i] = centre + wrap(x[i]-centre)
		}
	}
	low, high = *cmp.Or(from, &low), *cmp.Or(to, &high)
	if !(low <= high && high-low < math.Inf(1)) {
		return nil, nil, fault.Errorf(fault.InvalidField, "from and to must be finite, and from, which is %g, must not be above to, which is %g", low, high)
	}
	for _, point := range floats.Span(make([]float64, gridPoints), low, high) {
		if !e.Family(column).Support.Continuous {
			point = math.Round(point)
		}
		x = append(x, point)
	}
	slices.Sort(x)
	x = slices.DeleteFunc(slices.Compact(x), func(point float64) bool { return !(low <= point && point <= high) })
	for k := range e.States() {
		if err := w.Yield(); err != nil {
			return nil, nil, err
		}
		curve, own := e.Curve(k, column, 0), make([]float64, len(x))
		for i, point := range x {
			own[i] = min(curve.Density(point), math.MaxFloat64) // a density may be infinite at the edge of its support
		}
		densities = append(densities, own)
	}
	return x, densities, nil
}
