package hmmtest

import "math"

// Unwrap moves angles by whole turns to within π of a centre.
func Unwrap(angles []float64, centre float64) {
	for i, x := range angles {
		angles[i] = centre + math.Remainder(x-centre, 2*math.Pi)
	}
}

// ToChords moves angles along the line, to as far from a centre as their chords to it are long. Their plain variance is then the circular one.
func ToChords(angles []float64, centre float64) {
	for i, x := range angles {
		angles[i] = centre + 2*math.Sin(math.Remainder(x-centre, 2*math.Pi)/2)
	}
}

// angularShape describes a state of a family of angles.
type angularShape struct {
	log           func(deviation float64) float64 // of a density that is scaled to 1 at the mean direction
	total, cosine float64                         // the integral of that density, and the mean cosine
}

// vonMisesShape integrates by the trapezoid rule, which converges geometrically on a circle and on a Gaussian.
func vonMisesShape(kappa float64) angularShape {
	const points, reach = 100, 15 // the second in standard deviations
	s := angularShape{log: func(deviation float64) float64 { return -2 * kappa * math.Pow(math.Sin(deviation/2), 2) }}
	end := min(math.Pi, reach/math.Sqrt(kappa))
	for i := range points {
		deviation := end * (2*float64(i)/points - 1)
		area := math.Exp(s.log(deviation)) * 2 * end / points
		s.total, s.cosine = s.total+area, s.cosine+area*math.Cos(deviation)
	}
	s.cosine /= s.total
	return s
}

func wrappedCauchyShape(rho float64) angularShape {
	log := func(deviation float64) float64 {
		return -math.Log1p(4 * rho * math.Pow(math.Sin(deviation/2)/(1-rho), 2))
	}
	return angularShape{log, 2 * math.Pi * (1 - rho) / (1 + rho), rho}
}

// angular makes the reference of a family of angles.
func angular(concentrations Rising, bound func(string, float64) float64, shapeOf func(concentration float64) angularShape) ScalarReference {
	return ScalarReference{
		Fields: []Rising{{"means", 0.5, 1, 1.9}, concentrations},
		Bound: func(field string, x float64) float64 {
			if field == "means" {
				return math.Remainder(x, 2*math.Pi)
			}
			return bound(field, x)
		},
		LogDensity: func(p []float64) func(float64) float64 {
			shape := shapeOf(p[1])
			return func(x float64) float64 { return shape.log(x-p[0]) - math.Log(shape.total) }
		},
		Draw: func(p []float64, s Source) float64 {
			for shape := shapeOf(p[1]); ; {
				if x := s.Between(-math.Pi, math.Pi); -s.ExpFloat64() < shape.log(x-p[0]) {
					return x
				}
			}
		},
		Moments: func(p []float64) (float64, float64) { return p[0], 2 * (1 - shapeOf(p[1]).cosine) },
	}
}
