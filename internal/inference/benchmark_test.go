package inference_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
)

// spaced is a model that starts in its first state, and whose means are a gap apart.
func spaced(transition [][]float64, gap float64) model.Params {
	start, means := make([]float64, len(transition)), make([]float64, len(transition))
	start[0] = 1
	for k := range means {
		means[k] = gap * float64(k)
	}
	return scalar(start, transition, means...)
}

// banded leads from each state to so many of the following ones, and round to the first.
func banded(states, reach int) [][]float64 {
	return hmmtest.Chain(states, func(from, to int) float64 {
		switch ahead := (to - from + states) % states; {
		case ahead == 0:
			return 20 * float64(reach)
		case ahead <= reach:
			return 1
		}
		return 0
	})
}

// leftToRight takes about so many rows to cross.
func leftToRight(states, rows int) [][]float64 {
	return hmmtest.Chain(states, func(from, to int) float64 {
		return map[int]float64{0: 1, 1: float64(states) / float64(rows)}[to-from]
	})
}

// BenchmarkExpect times an E-step on one worker, by the shape of the chain. Its ns/row is of the fastest, which noise affects least.
func BenchmarkExpect(b *testing.B) {
	const longRows = 20_000
	random, utterances := hmmtest.Seeded(1), make([]int, 200)
	for i := range utterances {
		utterances[i] = 100 + random.IntN(901)
	}
	runOn := func(name string, p, source model.Params, lengths ...int) {
		b.Run(fmt.Sprintf("%s/%d", name, len(p.Start)), func(b *testing.B) {
			in, pass, burnIn := bind(b, p, hmmtest.Seeded(1).Sample(source, lengths...)), inference.NewPass(), new(inference.BurnIn)
			defer pass.Release()
			inLogSpace, fastest := 0, time.Hour
			for b.Loop() {
				began := time.Now()
				hmmtest.OK(b, pass.Expect(nil, in.Model, in.Chunks, burnIn))
				fastest = min(fastest, time.Since(began))
				if pass.InLogSpace {
					inLogSpace++
				}
			}
			b.ReportMetric(float64(fastest)/float64(in.Data.Len()), "ns/row")
			b.ReportMetric(float64(inLogSpace)/float64(b.N), "fallbacks/op")
			b.ReportMetric(float64(burnIn.Steps), "burn-in")
		})
	}
	run := func(name string, p model.Params, lengths ...int) { runOn(name, p, p, lengths...) }
	for _, states := range []int{5, 16, 64} {
		run("dense", spaced(banded(states, states-1), 5), longRows)
		run("banded", spaced(banded(states, 2), 5), longRows)
		for _, gap := range []float64{1, 5} {
			run(fmt.Sprint("left_to_right_", gap), spaced(leftToRight(states, longRows), gap), longRows)
			run(fmt.Sprint("utterances_", gap), spaced(leftToRight(states, 400), gap), utterances...)
		}
		// Data that goes back to earlier states, which the model forbids, fails the audit.
		source := spaced(banded(states, 2), 5)
		runOn("misfit", spaced(leftToRight(states, longRows), 5), source, longRows)
		runOn("misfit_utterances", spaced(leftToRight(states, 400), 5), source, utterances...)
	}
	dwell := spaced(banded(4, 3), 5)
	hmmtest.WithDwell(&dwell, slices.Repeat([]int{4}, 4))
	run("dwell", dwell, 200_000)
}
