package numeric_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/hmmd/hmmd/internal/numeric"
)

func TestExtendedAgreesWithLogs(t *testing.T) {
	logs := []float64{math.Inf(-1), -1e300, -1e18, -1e6 - 3, -1e6, -745, -709, -36, -1, -1e-9, 0, 0.3, 800}
	for _, a := range logs {
		for _, b := range logs {
			x, y := numeric.ExtendedExp(a), numeric.ExtendedExp(b)
			for name, c := range map[string][2]float64{
				"product": {x.Times(y).Rescaled().Log(), a + b},
				"sum":     {x.Plus(y).Log(), numeric.LogAdd(a, b)},
			} {
				if !scalar.EqualWithinAbsOrRel(c[0], c[1], 1e-14, 1e-14) {
					t.Errorf("the %s of exp(%v) and exp(%v) has the log %v, not %v", name, a, b, c[0], c[1])
				}
			}
		}
	}
}

func TestExtendedHoldsPlainNumbersExactly(t *testing.T) {
	for _, x := range []float64{0, 1e-300, 0.1, 0.75} {
		if got := numeric.Extend(x).Rescaled().Over(0); got != x {
			t.Errorf("%v came back as %v", x, got)
		}
	}
	if got := numeric.Extend(math.SmallestNonzeroFloat64).Over(-1073); got != 0.5 {
		t.Errorf("the smallest number over twice itself is %v", got)
	}
}
