package numeric

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mathext"
)

// A Poisson rate that is a whole number puts some count exactly on the border between the two continued fractions.
func TestBetaTailsHoldBetweenTheirTwoFractions(t *testing.T) {
	const size = 1e140
	for count := 0.0; count < 30; count++ {
		for _, rate := range []float64{count + 1, math.Nextafter(count+2, 0), count + 2, math.Nextafter(count+2, size)} {
			got, _ := BetaTails(size, count+1, 1, rate/size, rate-(count+1))
			if want := mathext.GammaIncRegComp(count+1, rate); !(math.Abs(got-want) < 1e-12) {
				t.Errorf("P(X ≤ %v) at the rate %v is %v, want %v", count, rate, got, want)
			}
		}
	}
}
