package inference_test

import (
	"math"
	"testing"
	"time"

	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
)

// BenchmarkExpectWithLogit times an E-step of three states with two transition covariates, in turn with a plain one.
func BenchmarkExpectWithLogit(b *testing.B) {
	random, plain := hmmtest.Seeded(1), spaced(banded(3, 2), 3)
	driven := random.WithLogit(plain, "x", "y")
	data, fastest := random.Sample(driven, 100_000), []float64{math.Inf(1), math.Inf(1)}
	var bound []*inference.Inference
	for _, p := range []model.Params{plain, driven} {
		bound = append(bound, bind(b, p, data))
	}
	passes, burnIns := []*inference.Pass{inference.NewPass(), inference.NewPass()}, make([]inference.BurnIn, 2)
	for b.Loop() {
		for range 4 { // a workspace keeps the buffers of one kind of chain
			for i, in := range bound {
				for range 3 {
					began := time.Now()
					hmmtest.OK(b, passes[i].Expect(nil, in.Model, in.Chunks, &burnIns[i]))
					fastest[i] = min(fastest[i], float64(time.Since(began)))
				}
			}
		}
	}
	b.ReportMetric(fastest[1]/float64(data.Len()), "ns/row")
	b.ReportMetric(fastest[1]/fastest[0], "plain-steps")
}
