package emission

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	fullTurn = 2 * math.Pi
	// angleSlack admits π and 2π when they are rounded, as to 3.142 or 6.3.
	angleSlack = 0.02
	// sameAngle is the distance within which two angles are one value. Turns between positions on a grid repeat only up to rounding.
	sameAngle = 1e-7
)

var angles = Support{
	Name: "angle", Min: -math.Pi - angleSlack, Max: fullTurn + angleSlack, Continuous: true, Circular: true,
	problem: "is not an angle in radians (from -π to π, or from 0 to 2π)", advise: adviseOnAngles,
}

func adviseOnAngles(_ float64, column []float64) string {
	beyond := func(limit float64) bool {
		return slices.ContainsFunc(column, func(x float64) bool { return math.Abs(x) > limit })
	}
	if beyond(fullTurn+angleSlack) && !beyond(360) {
		return "the column looks like degrees, so multiply it by π/180"
	}
	return ""
}

var meanDirections = Parameter{
	Name: "means", Extent: PerColumn, Role: Location,
	Domain: Domain{Real, angles.Min, angles.Max, angles.problem},
}

// IsAngle reports whether the parameter is a direction, in radians.
func (p *Parameter) IsAngle() bool { return p == &meanDirections }

// wrap gives the same angle in (−π, π].
func wrap(angle float64) float64 {
	if math.Abs(angle) > math.Pi {
		angle = math.Remainder(angle, fullTurn)
	}
	if angle == -math.Pi {
		return math.Pi
	}
	return angle
}

// squaredChord is 2 − 2·cos(angle), without cancellation.
func squaredChord(angle float64) float64 {
	chord := 2 * math.Sin(angle/2)
	return chord * chord
}

// circular makes a distribution of a scalar on the circle, which is symmetric about its mean direction. The scalar's
// parameters are that direction and a concentration, whose coordinate falls from 1, where it is uniform, towards 0.
// Its terms are the cosine and the sine, its variance is the mean squared chord to the mean direction, and its tails
// end opposite that direction.
type circular struct{ *univariate }

func newCircular(family *Family, s scalar, bhattacharyya func(a, b []float64) float64) circular {
	return circular{&univariate{scalar: s, terms: []term{math.Cos, math.Sin}, bhattacharyya: bhattacharyya, family: family}}
}

func (f circular) width() coordinate { return f.family.Parameters[1].coordinate }

// encode gives a point of the plane, in the mean direction and further out for a narrower state. So a path of states
// is smooth across ±π, and through the uniform state at the origin.
func (f circular) encode(s state, coordinates []float64, _ constraints) {
	radius := -math.Log(f.width().encode(s.params[1]))
	sin, cos := math.Sincos(s.params[0])
	coordinates[0], coordinates[1] = radius*cos, radius*sin
}

func (f circular) decode(s state, coordinates []float64, c constraints) {
	c.set(s.params, 0, wrap(math.Atan2(coordinates[1], coordinates[0])))
	sin, cos := math.Sincos(s.params[0])
	c.set(s.params, 1, f.width().decode(math.Exp(-max(0, coordinates[0]*cos+coordinates[1]*sin))))
	f.applyFloor(s, c)
}

// fitDirection sets the mean direction from a sample and c's earlier rows, whose mean versine about the old direction
// is given. It returns the mean versine of all about the new one. The versine is 1 − cos, which keeps the digits of a narrow state.
func fitDirection(params []float64, oldVersine float64, x sample, c constraints) (versine float64) {
	old, cos, sin := params[0], x.means[1], x.means[2]
	oldSin, oldCos := math.Sincos(old)
	c.set(params, 0, wrap(math.Atan2(c.blend((1-oldVersine)*oldSin, sin, x.mass), c.blend((1-oldVersine)*oldCos, cos, x.mass))))
	length := math.Hypot(cos, sin)
	own := (x.variances[1] + x.variances[2]) / (1 + length) // the variances add up to 1 − length²
	return c.blend(oldVersine+(1-oldVersine)*squaredChord(old-params[0])/2, own+length*squaredChord(math.Atan2(sin, cos)-params[0])/2, x.mass)
}

// symmetricTails gives both tails at a deviation from the mean direction, from the probability beyond its size on one side.
func symmetricTails(deviation, beyond float64) (lower, upper float64) {
	if deviation < 0 {
		return beyond, 1 - beyond
	}
	return 1 - beyond, beyond
}

func (f circular) marginal(s state, _ int) marginal {
	m := &circularMarginal{scalarMarginal: scalarMarginal{f.univariate, s.params}, width: f.width().encode(s.params[1])}
	m.mean, m.variance = f.moments(s.params)
	m.sin, m.cos = math.Sincos(m.mean)
	m.centred = []float64{0, s.params[1]}
	return m
}

type circularMarginal struct {
	scalarMarginal
	mean, variance, sin, cos, width float64
	centred                         []float64 // the parameters, turned to a mean direction of 0
}

func (m *circularMarginal) moments() (float64, float64) { return wrap(m.mean), m.variance }

func (m *circularMarginal) tails(x, _ float64) (float64, float64) {
	return m.of.tails(m.centred, wrap(x-m.mean))
}

// tailsAbout gives the tails at an offset of at most ±π from a centre, if the circle is cut opposite that centre.
func (m *circularMarginal) tailsAbout(centre, offset float64) (lower, upper float64) {
	cut := wrap(centre - m.mean - math.Pi)
	end := cut + (math.Pi + offset)
	if end <= math.Pi {
		return m.arc(cut, end)
	}
	upper, lower = m.arc(end-fullTurn, cut)
	return lower, upper
}

// arc gives the probabilities inside and outside two ascending deviations from the mean direction.
func (m *circularMarginal) arc(from, to float64) (inside, outside float64) {
	belowFrom, aboveFrom := m.of.tails(m.centred, from)
	belowTo, aboveTo := m.of.tails(m.centred, to)
	if from > 0 {
		return max(0, aboveFrom-aboveTo), belowFrom + aboveTo
	}
	return max(0, belowTo-belowFrom), belowFrom + aboveTo
}

// meanDirection is that of a mixture of angles.
func (m Marginal) meanDirection(probabilities []float64) float64 {
	var sin, cos float64
	for k, weight := range probabilities {
		own := m.states[k].(*circularMarginal)
		length := weight * (1 - own.variance/2)
		sin, cos = sin+length*own.sin, cos+length*own.cos
	}
	if sin == 0 && cos == 0 { // a uniform mixture has none of its own
		return wrap(m.states[floats.MaxIdx(probabilities)].(*circularMarginal).mean)
	}
	return wrap(math.Atan2(sin, cos))
}

// circularMoments gives the mean direction, and the mean squared chord to it: 2·(1 − R), for a mean resultant length R.
func (m Marginal) circularMoments(probabilities []float64) (mean, variance float64) {
	mean = m.meanDirection(probabilities)
	for k, weight := range probabilities {
		own, spread := m.states[k].moments()
		variance += weight * (spread + (1-spread/2)*squaredChord(own-mean))
	}
	return mean, variance
}

// circularTails lays the circle out on the line, within π of the mean direction.
func (m Marginal) circularTails(probabilities []float64, x float64) (lower, upper float64) {
	centre := m.meanDirection(probabilities)
	if offset := x - centre; math.Abs(offset) >= math.Pi {
		return symmetricTails(offset, 0)
	}
	for k, weight := range probabilities {
		if weight > 0 {
			below, above := m.states[k].(*circularMarginal).tailsAbout(centre, x-centre)
			lower, upper = lower+weight*below, upper+weight*above
		}
	}
	return lower, upper
}

// unroll gives the distinct angles in ascending order over three turns, so that each has its neighbours on both sides.
func unroll(values []float64) []float64 {
	for i, x := range values {
		values[i] = wrap(x)
	}
	slices.Sort(values)
	unrolled := make([]float64, 0, 3*len(values))
	for _, turn := range []float64{-fullTurn, 0, fullTurn} {
		for _, x := range values {
			unrolled = append(unrolled, x+turn)
		}
	}
	return slices.CompactFunc(unrolled, func(a, b float64) bool { return math.Abs(a-b) < sameAngle })
}
