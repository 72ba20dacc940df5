package numeric

import "math"

// BesselI gives exp(−x)·I₀(x) and 1 − I₁(x)/I₀(x), for x ≥ 0. Both keep their digits where I₀ itself would overflow.
func BesselI(x float64) (scaled, shortfall float64) {
	const (
		large     = 20 // from here the asymptotic series reaches the tolerance before it diverges
		tolerance = 1e-16
	)
	if x < large {
		zeroth, first := 1.0, 1.0
		for k, term := 1.0, 1.0; term > tolerance*zeroth; k++ {
			term *= x * x / (4 * k * k)
			zeroth += term
			first += term / (k + 1)
		}
		return zeroth * math.Exp(-x), 1 - x/2*first/zeroth
	}
	zeroth, difference := 1.0, 0.0
	for k, ofZeroth, ofFirst := 1.0, 1.0, 1.0; ofZeroth > tolerance*difference && k < 2*large; k++ {
		odd := (2*k - 1) * (2*k - 1)
		ofZeroth *= odd / (8 * k * x)
		ofFirst *= (odd - 4) / (8 * k * x)
		zeroth += ofZeroth
		difference += ofZeroth - ofFirst
	}
	return zeroth / math.Sqrt(2*math.Pi*x), difference / zeroth
}
