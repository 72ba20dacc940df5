package kernel_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/kernel"
)

func TestExpKeepsItsDigitsWithinItsBounds(t *testing.T) {
	hmmtest.EachKernel(t, func() {
		x := floats.Span(make([]float64, 1203), -800, 800)
		x[0], x[1] = math.Inf(-1), math.Inf(1)
		got := append([]float64(nil), x...)
		kernel.Exp(got)
		for i, exponent := range x {
			hmmtest.Near(t, "the ratio", []float64{got[i] / max(kernel.Epsilon, math.Exp(min(exponent, 600)))}, []float64{1}, 1e-12)
		}
	})
}

func TestClampFindsAnOutlierAnywhere(t *testing.T) {
	hmmtest.EachKernel(t, func() {
		for place := range 70 {
			for outlier, bound := range map[float64]float64{math.Inf(-1): -2, -2.5: -2, 3.5: 3, math.Inf(1): 3} {
				got, want := floats.Span(make([]float64, 70), -1, 2), floats.Span(make([]float64, 70), -1, 2)
				got[place], want[place] = outlier, bound
				kernel.Clamp(got, -2, 3)
				hmmtest.Near(t, "the clamped numbers", got, want, 0)
			}
		}
	})
}
