package numeric

import "math"

// BetaTails gives the regularised incomplete beta function I(x; a, b) and its complement, from
// which the tails of every count follow. The caller supplies y = 1 − x and excess = a·y − b·x
// without cancellation. Gonum's version, which has x alone, fails at large counts and sizes.
func BetaTails(a, b, x, y, excess float64) (lower, upper float64) {
	const nearlyNormal = 1e6
	if x == 0 || y == 0 {
		return x, y
	}
	n := a + b
	distance := Deviance(a, n*x, -excess) + Deviance(b, n*y, excess)
	if min(a, b) > nearlyNormal {
		// The signed root of the deviance, corrected for skewness, is normal to O(1/min(a, b)).
		root := math.Copysign(math.Sqrt(2*max(distance, 0)), -excess)
		return NormalTails(root + (b-a)/n/(3*math.Sqrt(a*(b/n))))
	}
	// x^a·y^b / B(a, b)
	front := math.Exp(StirlingRemainder(n)-StirlingRemainder(a)-StirlingRemainder(b)-distance) * min(a, b) * (max(a, b) / n)
	if excess > x-y || excess == 1 { // x − y may round to 1, and the other fraction would begin at 0
		lower = betaFraction(front, a, b, x, y, excess)
		return lower, 1 - lower
	}
	upper = betaFraction(front, b, a, y, x, -excess)
	return 1 - upper, upper
}

// betaFraction divides front by the continued fraction of DiDonato and Morris, "Algorithm 708: Significant Digit
// Computation of the Incomplete Beta Function Ratios" (1992), evaluated by Lentz's method.
// It converges fast where x is below (a+1)/(a+b+2).
func betaFraction(front, a, b, x, y, excess float64) float64 {
	const maxTerms, tolerance = 10000, 1e-15
	if !(front > 0) {
		return 0
	}
	value := a / (a + 1) * (excess + 1)
	c, d := value, 0.0
	for m := 1.0; m < maxTerms; m++ {
		over := 1 / (a + (2*m - 1))
		shared := m * ((b - m) * x) * over
		numerator := (a + (m - 1)) * over * ((a + b + (m - 1)) * x) * shared
		denominator := m + shared + (a+m)/(a+2*m+1)*(excess+1+m*(1+y))
		c, d = denominator+numerator/c, 1/(denominator+numerator*d)
		value *= c * d
		if !(math.Abs(c*d-1) > tolerance) {
			break
		}
	}
	return min(front/value, 1)
}
