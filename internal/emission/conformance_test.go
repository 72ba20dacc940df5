package emission_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/series"
)

// The conformance suite: every test here runs for each registered family, with each option that it takes.

func init() {
	hmmtest.Scalars[emission.Laplace] = hmmtest.ScalarReference{
		Fields:     []hmmtest.Rising{{Name: "medians", Low: -1, High: 0, Step: 3}, {Name: "widths", Low: 0.5, High: 1.5}},
		LogDensity: func(p []float64) func(float64) float64 { return distuv.Laplace{Mu: p[0], Scale: p[1]}.LogProb },
		Draw: func(p []float64, s hmmtest.Source) float64 {
			return distuv.Laplace{Mu: p[0], Scale: p[1], Src: s}.Rand()
		},
	}
}

func conform(t *testing.T, check func(t *testing.T, variant hmmtest.Family, random hmmtest.Source)) {
	for _, variant := range hmmtest.Variants() {
		t.Run(variant.String(), func(t *testing.T) { check(t, variant, hmmtest.Seeded(1)) })
	}
}

// trials is the total of a row, where a family has one.
const trials = 12

// draws gives rows from state 0. Unless they follow each other, each begins a sequence.
func draws(e *emission.Emission, random hmmtest.Source, count int, follow bool) *series.Data {
	data := &series.Data{Ends: []int{count}, Columns: make([]series.Column, e.Columns)}
	draw, row := e.Sampler(random.Rand, trials), make([]float64, e.Columns)
	var past []float64
	for i := range count {
		if i == 0 || !follow {
			past = e.RestingPast(0)
		}
		draw(0, row)
		e.Continue(0, row, past)
		for d, x := range row {
			data.Columns[d] = series.Column{Values: append(data.Columns[d].Values, x), Symbols: e.SymbolsOf(d)}
		}
	}
	return data
}

// The reference leaves missing cells out, so this also shows that they drop out.
func TestDensitiesMatchTheirFormulas(t *testing.T) {
	const from = 37 // off the grid of lanes, and of the windows in which gaps are grouped
	check := func(t *testing.T, variant hmmtest.Family, random hmmtest.Source) {
		p := random.Model(variant, 2, 0)
		data := random.Patchy(p, 2300)
		want := [][]float64{hmmtest.LogDensities(p.Emission, 0, data), hmmtest.LogDensities(p.Emission, 1, data)}
		hmmtest.EachKernel(t, func() {
			got := logDensities(t, p.Emission, data, from)
			for k := range want {
				hmmtest.Near(t, "log-density", got.Plane(k), want[k][from:], 1e-12)
			}
		})
		hmmtest.Near(t, "rows of unknown width", logDensities(t, p.Emission, &series.Data{Ends: []int{9}}, 0).Plane(0), make([]float64, 9), 0)
	}
	conform(t, check)
	check(t, hmmtest.Family{Type: emission.Gaussian, Covariance: emission.Full, Width: 9}, hmmtest.Seeded(1))
}

func TestDensitiesAddUpToTheDistributionFunctionAndToOne(t *testing.T) {
	levels := []float64{1e-9, 1e-6, 1e-3, 0.1, 0.5, 0.9, 1 - 1e-3, 1 - 1e-6, 1 - 1e-9}
	conform(t, func(t *testing.T, variant hmmtest.Family, random hmmtest.Source) {
		e := load(t, random.Emission(variant, 2))
		for d := range e.Columns {
			curve := e.Curve(1, d, trials)
			levels := slices.Clone(levels)
			if variant.Zeros { // the density covers what lies above the point mass
				zero := hmmtest.Block(e.Params(), "zero_probabilities", 1)[d]
				floats.Scale(1-zero, levels)
				floats.AddConst(zero, levels)
			}
			sum, from := levels[0], curve.Quantile(levels[0])
			for _, level := range levels[1:] {
				to := curve.Quantile(level)
				if curve.Support.Continuous {
					sum, from = sum+quad.Fixed(curve.Density, from, to, 400, nil, 0), to
					hmmtest.Near(t, fmt.Sprint("the integral up to the quantile at ", level), []float64{sum}, []float64{level}, 1e-7)
					continue
				}
				for ; from <= to; from++ {
					sum += curve.Density(from)
				}
				if before := sum - curve.Density(to); !(before < level+2e-9 && level <= sum && sum < 1+2e-9) {
					t.Fatalf("column %d: the quantile at %v covers (%v, %v]", d, level, before, sum)
				}
			}
			if low, high := curve.Range(); !(low < high) || curve.Density(curve.Support.Min*2-1) != 0 && !curve.Support.Circular {
				t.Errorf("column %d has the range %v to %v, or a density below its support", d, low, high)
			}
		}
	})
}

func TestDrawsAgreeWithQuantilesAndMoments(t *testing.T) {
	const count, standardErrors = 10000, 5
	conform(t, func(t *testing.T, variant hmmtest.Family, random hmmtest.Source) {
		e := load(t, random.Emission(variant, 1))
		for d, column := range draws(e, random, count, false).Columns {
			values, curve := column.Values, e.Curve(0, d, trials)
			if centre, _ := curve.Moments(); curve.Support.Circular {
				hmmtest.Unwrap(values, centre)
			}
			slices.Sort(values)
			for _, level := range []float64{0.05, 0.5, 0.9} {
				x := curve.Quantile(level)
				if stat.CDF(x, stat.Empirical, values, nil) < level-0.02 || stat.CDF(x-1e-9, stat.Empirical, values, nil) > level+0.02 {
					t.Errorf("column %d: the draws disagree with the quantile %v at %v", d, x, level)
				}
			}
			if curve.Support.Categorical || e.Order > 0 { // whose moments are not those of a row
				continue
			}
			mean, variance := e.Marginals()[d].Moments([]float64{1})
			if curve.Support.Circular {
				hmmtest.ToChords(values, mean)
			}
			for _, want := range []float64{mean, variance} {
				if got, deviation := stat.MeanStdDev(values, nil); !(math.Abs(got-want) < standardErrors*deviation/math.Sqrt(count)) {
					t.Errorf("column %d: the draws have the moment %v, want %v", d, got, want)
				}
				floats.AddConst(-mean, values)
				floats.Mul(values, values)
			}
		}
	})
}

func TestUpdatesNeverLowerTheWeightedLikelihood(t *testing.T) {
	conform(t, func(t *testing.T, variant hmmtest.Family, random hmmtest.Source) {
		w := newWeighted(t, random.Emission(variant, 1), random.Patchy(random.Model(variant, 2, 0), 200))
		first := w.objective(w.Params())
		for i, before := 0, first; i < 8; i++ {
			w.update(t)
			after := w.objective(w.Params())
			if !(after > before-1e-10 && after > first) {
				t.Fatalf("update %d went from %v to %v", i, before, after)
			}
			before = after
		}
	})
}

func TestUpdatesRecoverTheirOwnSamples(t *testing.T) {
	const count = 4000
	conform(t, func(t *testing.T, variant hmmtest.Family, random hmmtest.Source) {
		p := random.Emission(variant, 1)
		truth := load(t, p)
		w := newWeighted(t, p, draws(truth, random, count, true))
		if !w.Latent() { // a mixture needs a search, which package fit tests
			w.CopyFrom(&w.estimator.Pooled)
		}
		for range 60 {
			w.update(t)
		}
		hmmtest.Near(t, "fit", w.Values, truth.Values, 0.25)

		// The same rows, as a batch beside a hundred times as many earlier ones, hardly move the truth.
		w.CopyFrom(truth)
		w.estimator = emission.NewUpdater(truth, w.rows, []float64{100 * count})
		w.update(t)
		hmmtest.Near(t, "online update", w.Values, truth.Values, 0.003)
		if slices.Equal(w.Values, truth.Values) {
			t.Error("the online update changed nothing")
		}
	})
}

func TestCoordinatesDecodeToWhatWasEncodedAndAnyPointIsValid(t *testing.T) {
	conform(t, func(t *testing.T, variant hmmtest.Family, random hmmtest.Source) {
		p := random.Model(variant, 1, 0)
		w := newWeighted(t, p.Emission, random.Sample(p, 50))
		coordinates, decoded := make([]float64, w.Size()), load(t, random.Emission(variant, 1))
		w.estimator.Encode(w.Emission, coordinates, w.fixed)
		w.estimator.Decode(decoded, coordinates, w.fixed)
		hmmtest.Near(t, "decoded", decoded.Values, w.Values, 1e-13)
		for range 20 {
			for i := range coordinates {
				coordinates[i] = 10 * random.NormFloat64()
			}
			w.estimator.Decode(decoded, coordinates, w.fixed)
			hmmtest.OK(t, decoded.Precompute())
		}
	})
}

func TestFixedFieldsHoldAndAreNotCounted(t *testing.T) {
	conform(t, func(t *testing.T, variant hmmtest.Family, random hmmtest.Source) {
		p, data := random.Emission(variant, 1), random.Patchy(random.Model(variant, 2, 0), 200)
		w := newWeighted(t, p, data)
		free, err := w.FreeParameters(w.fixed)
		hmmtest.OK(t, err)
		// One field after another is held, from the last, since intercepts can be held only with their coefficients.
		for _, field := range slices.Backward(w.Fields) {
			for _, position := range field.Positions {
				w.fixed[position] = true
			}
			emission.Mirror(w.Layout, w.fixed)
			left, err := w.FreeParameters(w.fixed)
			if err != nil || left >= free {
				t.Fatalf("holding %s took the count from %d to %d: %v", field.Name, free, left, err)
			}
			free = left
			w.CopyFrom(load(t, p))
			before, objective := slices.Clone(w.Values), w.objective(p)
			w.update(t)
			if gain := w.objective(w.Params()) - objective; !(gain > 0) && free > 0 {
				t.Errorf("with %s held, the update gained %v", field.Name, gain)
			}
			w.estimator.Decode(w.Emission, slices.Repeat([]float64{0.3}, w.Size()), w.fixed)
			for i, held := range w.fixed {
				if held && w.Values[i] != before[i] {
					t.Fatalf("with %s held, entry %d went from %v to %v", field.Name, i, before[i], w.Values[i])
				}
			}
		}
		if free != 0 {
			t.Errorf("%d parameters are free when all are held", free)
		}
	})
}

func TestParametersSurviveExportAndImport(t *testing.T) {
	conform(t, func(t *testing.T, variant hmmtest.Family, random hmmtest.Source) {
		p := random.Emission(variant, 3)
		exported := load(t, p).Params()
		for name, want := range p.Fields {
			if got := exported.Fields[name]; !slices.Equal(got.Shape, want.Shape) || !slices.Equal(got.Values, want.Values) {
				t.Errorf("%s is %v, want %v", name, got, want)
			}
		}
		hmmtest.Near(t, "values", load(t, exported).Values, load(t, p).Values, 0)
	})
}

func TestValuesOutsideTheSupportOrTheDomainAreRefused(t *testing.T) {
	conform(t, func(t *testing.T, variant hmmtest.Family, random hmmtest.Source) {
		p := random.Emission(variant, 1)
		e := load(t, p)
		for d := range e.Columns {
			if support := e.Family(d).Support; !support.Symbolic {
				for _, x := range []float64{math.Nextafter(support.Min, math.Inf(-1)), 2 * support.Max} {
					data := draws(e, random, 5, true)
					data.Columns[d].Values[3] = x
					_, err := e.Bind(nil, data, nil)
					hmmtest.Refused(t, err, fault.InvalidData, fmt.Sprint("row 3, column ", d))
				}
			}
		}
		for _, field := range e.Fields {
			if kind := field.Parameter.Domain.Kind; kind != emission.Real && kind != emission.Probabilities { // which Load checks
				e := load(t, p)
				e.Values[field.Positions[0]] = -4
				hmmtest.Refused(t, e.Precompute(), fault.InvalidModel, field.Parameter.Name)
			}
		}
	})
}

func TestAStateOnOneValueStopsAtTheFloor(t *testing.T) {
	const count, repeats = 200, 50
	conform(t, func(t *testing.T, variant hmmtest.Family, random hmmtest.Source) {
		p := random.Emission(variant, 1)
		data := draws(load(t, p), random, count, true)
		for _, column := range data.Columns {
			first := slices.IndexFunc(column.Values, func(x float64) bool { return x != 0 || !variant.Zeros })
			copy(column.Values, slices.Repeat(column.Values[first:][:1], repeats))
		}
		w := newWeighted(t, p, data)
		clear(w.weights.Plane(0)[repeats:])
		for range 30 {
			w.update(t)
		}
		found := w.estimator.Degeneracy(w.Emission, 0, w.rows, w.statistics(), w.fixed)
		if continuous := w.Family(0).Support.Continuous; found.OnFloor != continuous || (found.Excess > 0) != continuous {
			t.Errorf("got %+v", found)
		}
		if sum := floats.Sum(w.LogDensities(w.rows)[:repeats]); math.IsNaN(sum - sum) {
			t.Errorf("the log-likelihood is %v", sum)
		}
		if room := w.Footprint(data).Stats; room < w.rows.StatsSize() {
			t.Errorf("the footprint has %d statistics, but there are %d", room, w.rows.StatsSize())
		}
	})
}

func TestAMixtureWorksBehindAnotherPart(t *testing.T) {
	random, variant := hmmtest.Seeded(1), hmmtest.Full.Mixture(2)
	p := random.Model(variant, 1, 0)
	data := random.Patchy(p, 300)
	alone := newWeighted(t, p.Emission, data)

	layout, err := emission.Beside(hmmtest.Poisson.Spec(), variant.Spec())
	hmmtest.OK(t, err)
	e := layout.Over(slices.Concat([]float64{2}, alone.Values))
	hmmtest.OK(t, e.Precompute())
	counts := random.Sample(random.Model(hmmtest.Poisson, 1, 0), 300).Columns
	behind := weigh(t, &e, &series.Data{Ends: data.Ends, Columns: slices.Concat(counts, data.Columns)})

	for _, w := range []*weighted{alone, behind} {
		w.estimator.Scatter(w.Emission, 0, hmmtest.Seeded(3).Rand)
		hmmtest.OK(t, w.Precompute())
		w.update(t)
		w.SortComponents()
	}
	hmmtest.Near(t, "values", behind.Values[1:], alone.Values, 0)
	hmmtest.Near(t, "median", []float64{behind.Curve(0, 3, 0).Quantile(0.5)}, []float64{alone.Curve(0, 2, 0).Quantile(0.5)}, 0)
	if !behind.Latent() {
		t.Error("the mixture was not seen")
	}
}
