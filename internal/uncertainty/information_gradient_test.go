package uncertainty_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/series"
)

// labelled binds data as a fit does. Labels may be nil.
func labelled(t testing.TB, p model.Params, data *series.Data, labels []int32) *inference.Inference {
	t.Helper()
	m, _, err := model.New(p)
	hmmtest.OK(t, err)
	chunks, err := inference.NewChunks(nil, m.Emission.Layout, data, labels)
	hmmtest.OK(t, err)
	hmmtest.OK(t, chunks.BindTransitions(nil, m.Logit.Design))
	return inference.Over(nil, m, chunks, inference.Start{})
}

// likelihoodAt is the log-likelihood at a point of a chart, by the forward recursion alone.
func likelihoodAt(t *testing.T, bound *inference.Inference, chart *model.Chart, at []float64) float64 {
	t.Helper()
	m, err := chart.At(nil, at)
	hmmtest.OK(t, err)
	scores, err := inference.Over(nil, m, bound.Chunks, inference.Start{}).Score(nil)
	hmmtest.OK(t, err)
	return floats.Sum(scores)
}

// checkGradient compares at a point beside the origin, where no coordinate is 0.
func checkGradient(t *testing.T, bound *inference.Inference) {
	t.Helper()
	const step = 1e-5
	chart := model.NewChart(nil, bound.Model, bound.Rows, nil)
	if want := bound.Model.FreeParameters() - len(bound.Model.Process.Sizes()); chart.Len() != want {
		t.Fatalf("%d coordinates for %d free parameters", chart.Len(), want)
	}
	at, random := make([]float64, chart.Len()), hmmtest.Seeded(2)
	for i := range at {
		at[i] = random.Between(-0.02, 0.02)
	}
	g, pass := model.NewGradient(nil), inference.NewPass()
	defer pass.Release()
	hmmtest.OK(t, g.Prepare(nil, chart, at, len(at)))
	scores, err := pass.Scores(nil, g, bound.Chunks, new(inference.BurnIn))
	hmmtest.OK(t, err)
	for i, score := range scores {
		above, below := slices.Clone(at), slices.Clone(at)
		above[i] += step
		below[i] -= step
		want := (likelihoodAt(t, bound, chart, above) - likelihoodAt(t, bound, chart, below)) / (2 * step)
		if !(math.Abs(score.Gradient-want) < 1e-5*(1+math.Abs(want)+score.Information)) {
			t.Errorf("coordinate %d has the gradient %v, and the difference %v", i, score.Gradient, want)
		}
	}
}

func TestGradientsAgreeWithDifferencesOfTheLikelihood(t *testing.T) {
	for seed, family := range slices.Concat(hmmtest.All, hmmtest.Variants()) {
		for _, chain := range []string{"plain", "zeros", "labels", "stationary", "logit", "stationary logit"} {
			if family.Dwell && chain != "plain" && chain != "labels" {
				continue
			}
			t.Run(fmt.Sprint(family, " ", chain), func(t *testing.T) {
				random := hmmtest.Seeded(seed)
				p := random.Model(family, 3, map[string]float64{"zeros": 0.3}[chain])
				if chain == "logit" || chain == "stationary logit" {
					p = random.WithLogit(p, "u", "v")
				}
				data := random.Patchy(p, 50, 4, 30)
				if chain == "stationary" || chain == "stationary logit" {
					p.Start, p.StationaryStart = nil, true
				}
				var labels []int32
				if chain == "labels" {
					labels = slices.Repeat([]int32{series.Unlabelled}, data.Len())
					labels[7], labels[30], labels[60] = 0, 2, 1
				}
				checkGradient(t, labelled(t, p, data, labels))
			})
		}
	}
}

func TestGradientsOfRegressions(t *testing.T) {
	for seed, family := range hmmtest.Regressions() {
		t.Run(family.String(), func(t *testing.T) {
			random := hmmtest.Seeded(seed)
			p := random.Model(family, 2, 0)
			random.AddSlopes(&p.Emission)
			data := random.Regression(p, 120)
			random.Puncture(data, 0.03)
			checkGradient(t, labelled(t, p, data, nil))
		})
	}
}

func TestGradientOfASymbolChain(t *testing.T) {
	random := hmmtest.Seeded(1)
	p := random.Model(hmmtest.Discrete, 2, 0)
	data := random.Patchy(p, 200, 100)
	table := emission.Tensor{Shape: []int{2, 4, 4}}
	for range 8 {
		table.Values = append(table.Values, random.Simplex(4, 0)...)
	}
	p.Emission.Order, p.Emission.Fields["probabilities"] = 1, table
	checkGradient(t, labelled(t, p, data, nil))
}

// Long data is split among shards, and rows that repeat are tabulated whole.
func TestGradientsOnLongData(t *testing.T) {
	for _, family := range []hmmtest.Family{hmmtest.Diagonal, hmmtest.NegativeBinomial, hmmtest.Scalar.SemiMarkov()} {
		for _, rounded := range []bool{false, true} {
			random := hmmtest.Seeded(1)
			p := random.Regimes(family, 2)
			data := random.Patchy(p, 9000, 11000)
			for _, column := range data.Columns {
				for row := 0; rounded && row < data.Len(); row++ {
					column.Values[row] = math.Round(column.Values[row])
				}
			}
			checkGradient(t, labelled(t, p, data, nil))
		}
	}
}
