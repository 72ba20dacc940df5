package uncertainty

import (
	"math"

	"github.com/hmmd/hmmd/internal/emission"
)

// Scale maps the range of a quantity to the whole real line, where an interval can be symmetric.
type Scale uint8

// The scales.
const (
	Identity  Scale = iota
	Log             // of what is positive
	LogExcess       // log(x − 1), of a mean stay
	Logit           // of what lies between 0 and 1
	Angle           // its interval surrounds the estimate, and so may pass ±π
)

func scaleOf(p *emission.Parameter) Scale {
	switch {
	case p.IsAngle():
		return Angle
	case p.Domain.Kind == emission.Real:
		return Identity
	case p.Domain.Max <= 1:
		return Logit
	}
	return Log
}

// scaleOfMean is that of the mean of a column.
func scaleOfMean(s *emission.Support) Scale {
	switch {
	case s.Circular:
		return Angle
	case s.Min < 0:
		return Identity
	case s.Max <= 1:
		return Logit
	}
	return Log
}

// Difference is x − from, and for angles the shorter way round.
func (s Scale) Difference(x, from float64) float64 {
	if s == Angle {
		return math.Remainder(x-from, 2*math.Pi)
	}
	return x - from
}

// interval is symmetric on the scale, where it is the first-order image of x ± margin.
func (s Scale) interval(x, margin float64) (lower, upper float64) {
	switch s {
	case Log:
		ratio := math.Exp(margin / x)
		return x / ratio, x * ratio
	case LogExcess:
		lower, upper = Log.interval(x-1, margin)
		return 1 + lower, 1 + upper
	case Logit:
		lower, upper = Log.interval(x/(1-x), margin/((1-x)*(1-x)))
		return 1 / (1 + 1/lower), 1 / (1 + 1/upper)
	case Angle:
		margin = min(margin, math.Pi)
	case Identity:
	}
	return x - margin, x + margin
}
