package uncertainty

import (
	"math"
	"testing"
)

func TestPercentilesScaleWithTheUnit(t *testing.T) {
	for _, unit := range []float64{1e-250, 1, 1e250} {
		standardError, lower, upper := Log.Percentiles(2*unit, []float64{4 * unit, unit, 7 * unit}, 0.95)
		if !(math.Abs(standardError/unit-3) < 1e-12) || lower != unit || upper != 7*unit {
			t.Errorf("1, 4 and 7 times %g have the error %g, and the interval from %g to %g", unit, standardError, lower, upper)
		}
	}
}
