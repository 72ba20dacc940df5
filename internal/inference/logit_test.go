package inference_test

import (
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/series"
)

func TestLogitsAgreeWithEveryPathEnumerated(t *testing.T) {
	for seed := range 36 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := hmmtest.Seeded(seed)
			p := random.WithLogit(random.Model(hmmtest.Poisson, 1+seed%4, 0.3*float64(seed%3)), []string{"x", "y", "z"}[:1+seed/12]...)
			agree(t, p, random.Patchy(p, 1+random.IntN(5), 5, 1+random.IntN(5)), (*hmmtest.Reference).Enumerate)
		})
	}
}

// Nine states take several blocks of matrices to cover a tile.
func TestLogitsAgreeWithTheRecursionsOnLongData(t *testing.T) {
	for _, states := range []int{2, 5, 9} {
		random := hmmtest.Seeded(states)
		p := random.WithLogit(spaced(banded(states, min(states-1, 3)), 2), "x", "y")
		if fallbacks := agree(t, p, random.Patchy(p, 3500, 1, 400), (*hmmtest.Reference).Recurse); fallbacks > 0 {
			t.Errorf("%d states fell back to log space %d times", states, fallbacks)
		}
	}
}

// backsliding is a left-to-right logit with data that goes back to earlier states, which only log space can follow.
func backsliding(random hmmtest.Source) (model.Params, *series.Data) {
	source := hmmtest.Seeded(1).WithLogit(spaced(banded(3, 2), 8), "x", "y")
	return hmmtest.Seeded(1).WithLogit(spaced(leftToRight(3, 100), 8), "x", "y"), random.Sample(source, 400, 300)
}

func TestTheLogitsGradientIsThatOfTheLikelihood(t *testing.T) {
	const step = 1e-5
	random := hmmtest.Seeded(2)
	dense := random.WithLogit(spaced(banded(3, 2), 2), "x", "y")
	forwardOnly, wandering := backsliding(random)
	for i, p := range []model.Params{dense, forwardOnly} {
		data := []*series.Data{random.Patchy(dense, 700, 30), wandering}[i]
		in, pass := bind(t, p, data), inference.NewPass()
		hmmtest.OK(t, pass.Expect(nil, in.Model, in.Chunks, new(inference.BurnIn)))
		if pass.InLogSpace != (i == 1) {
			t.Fatalf("model %d: in log space is %v", i, pass.InLogSpace)
		}
		for f, unit := range in.Model.Logit.Design.Units {
			slope, scores := &p.Logit.Slopes[0][1][f], []float64{}
			for _, change := range []float64{step, -2 * step, step} {
				*slope += change / unit
				scores = append(scores, floats.Sum(hmmtest.NewReference(p, data).Recurse().Scores))
			}
			hmmtest.Near(t, "gradient", []float64{pass.Expectation().Logit.Gradient(0, 1, 1+f)}, []float64{(scores[0] - scores[1]) / (2 * step)}, 1e-5)
		}
		pass.Release()
	}
}

// With every state known, the information is that of a plain multinomial regression.
func TestTheLogitsInformationIsThatOfItsMoves(t *testing.T) {
	random := hmmtest.Seeded(3)
	p := random.WithLogit(spaced(banded(3, 2), 100), "x", "y")
	data := random.Sample(p, 900)
	in, pass := bind(t, p, data), inference.NewPass()
	defer pass.Release()
	hmmtest.OK(t, pass.Expect(nil, in.Model, in.Chunks, new(inference.BurnIn)))
	path, err := in.Viterbi(nil)
	hmmtest.OK(t, err)
	inLanes := pass.Expectation().Logit
	byRows, want := in.Model.Logit.Statistics(make([]float64, len(inLanes.Values))), make([]float64, 2)
	features, err := in.Model.Logit.Design.Features(nil, &series.Data{Ends: data.Ends, Covariates: data.Covariates}, nil)
	hmmtest.OK(t, err)
	markov := in.Model.OverFeatures(features)
	for row := 1; row < data.Len(); row++ {
		counts := make([]float64, 9)
		counts[3*path.States[row-1]+path.States[row]] = 1
		byRows.AddMoves(counts, markov.Chain.Into(row).Matrix, in.Features, row)
		if moves, x, y := hmmtest.MovesInto(p, data, 0, row), in.Features[0][row], in.Features[1][row]; path.States[row-1] == 0 {
			floats.Add(want, []float64{moves[1] * (1 - moves[1]) * y * y, -moves[1] * moves[2] * x * y})
		}
	}
	hmmtest.Near(t, "information", []float64{inLanes.Information(0, 1, 2, 1, 2), inLanes.Information(0, 1, 2, 2, 1)}, want, 1e-9)
	hmmtest.Near(t, "statistics", byRows.Values, inLanes.Values, 1e-9)
}

func TestChunksOfALogitAreFilteredAsTheWhole(t *testing.T) {
	random := hmmtest.Seeded(4)
	p := random.WithLogit(spaced(banded(3, 2), 1), "x")
	data := random.Patchy(p, 1500)
	in := bind(t, p, data)
	whole, err := in.Filter(nil, true)
	hmmtest.OK(t, err)
	hmmtest.Near(t, "score", whole.LogLikelihoods, hmmtest.NewReference(p, data).Recurse().Scores, 1e-11)
	start, probabilities := in.Start, []float64{}
	for _, span := range []series.Span{{To: 1}, {From: 1, To: 2}, {From: 2, To: 200}, {From: 200, To: 1500}} {
		chunk, err := inference.Bind(nil, in.Model, data.Select([]series.Span{span}), start)
		hmmtest.OK(t, err)
		part, err := chunk.Filter(nil, true)
		hmmtest.OK(t, err)
		probabilities = append(probabilities, part.Probabilities...)
		start, err = inference.ContinuedStart(nil, in.Model, part.Ends)
		hmmtest.OK(t, err)
	}
	hmmtest.Near(t, "probabilities", probabilities, whole.Probabilities, 1e-10)
}

func TestAFarCovariateRulesNoMoveOut(t *testing.T) {
	random := hmmtest.Seeded(5)
	p := random.WithLogit(spaced(banded(2, 1), 10), "x")
	p.Logit.Slopes[0][1][0] = -1
	data := hmmtest.Table([]float64{0, 0, 10, 10})
	data.Covariates = []series.Covariate{{Name: "x", Column: series.Column{Values: []float64{0, 0, 1e90, 0}}}}
	in := bind(t, p, data)
	path, err := in.Viterbi(nil)
	if err != nil || !slices.Equal(path.States, []uint16{0, 0, 1, 1}) {
		t.Fatalf("got %v and %v", path, err)
	}
	scores, err := in.Score(nil)
	hmmtest.OK(t, err)
	want := hmmtest.NewReference(p, data).Enumerate()
	hmmtest.Near(t, "score and best path", slices.Concat(scores, path.LogProbabilities), slices.Concat(want.Scores, want.Best), 1e-11)
	_, _, err = in.Update(nil, 0)
	hmmtest.Refused(t, err, fault.InvalidModel, "transition_covariates")
}
