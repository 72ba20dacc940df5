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
