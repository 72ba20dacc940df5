package emission_test

import (
	"math"
	"runtime"
	"testing"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/series"
)

// repeated makes one sequence of a length from copies of some data.
func repeated(data *series.Data, length int) *series.Data {
	out := &series.Data{Ends: []int{length}}
	for _, column := range data.Columns {
		values := make([]float64, length)
		for row := range values {
			values[row] = column.Values[row%data.Len()]
		}
		out.Columns = append(out.Columns, series.Column{Values: values, Symbols: column.Symbols})
	}
	return out
}

// tabulate reports whether that made a table of distinct rows.
func tabulate(rows *emission.Rows, data *series.Data) bool {
	before := rows.StatsSize()
	rows.Tabulate(nil, data)
	return rows.StatsSize() > before
}

func TestTabulatedDensitiesMatchTheirFormulas(t *testing.T) {
	const states, from = 5, 37
	conform(t, func(t *testing.T, variant hmmtest.Family, random hmmtest.Source) {
		p := random.Model(variant, states, 0)
		e, data := load(t, p.Emission), repeated(random.Patchy(p, 101), 4200)
		labels := make([]int32, data.Len())
		for row := range labels {
			labels[row] = series.Unlabelled
		}
		labels[from+2] = 1
		rows, err := e.Bind(nil, data, labels)
		hmmtest.OK(t, err)
		if !tabulate(rows, data) && e.Columns > 1 {
			t.Fatal("the rows were not tabulated")
		}
		var (
			evaluator emission.Evaluator
			got       kernel.Planes
		)
		evaluator.Reset(nil, e, rows)
		got.Resize(states, data.Len()-from)
		evaluator.LogDensities(nil, rows, from, got)
		for k := range states {
			want := hmmtest.LogDensities(p.Emission, k, data)[from:]
			if k != 1 {
				want[2] = math.Inf(-1)
			}
			hmmtest.Near(t, "log-density", got.Plane(k), want, 1e-12)
		}
	})
}

func TestTabulationChangesNoExpectation(t *testing.T) {
	const states = 3
	conform(t, func(t *testing.T, variant hmmtest.Family, random hmmtest.Source) {
		p := random.Model(variant, states, 0)
		data := repeated(random.Patchy(p, 101), 4211)
		m, _, err := model.New(p)
		hmmtest.OK(t, err)
		plain, err := inference.Bind(nil, m, data, inference.FittedStart(m))
		hmmtest.OK(t, err)
		tabulated, err := inference.NewChunks(nil, m.Emission.Layout, data, nil)
		hmmtest.OK(t, err)
		expect := func(chunks *inference.Chunks) []float64 {
			pass := inference.NewPass()
			defer pass.Release()
			hmmtest.OK(t, pass.Expect(nil, m, chunks, new(inference.BurnIn)))
			starts, moves, emissions := model.Split(pass.Expectation().Statistics, states)
			results := append(append([]float64{pass.LogLikelihood}, starts...), moves...)
			for k := range states {
				results = append(results, emissions[k*chunks.Rows.StatsSize():][:plain.Rows.StatsSize()]...)
			}
			return results
		}
		hmmtest.EachKernel(t, func() { hmmtest.Near(t, "expectation", expect(tabulated), expect(plain.Chunks), 1e-9) })
	})
}

func TestRowsThatSeldomRepeatAreNotTabulated(t *testing.T) {
	random := hmmtest.Seeded(1)
	p := random.Model(hmmtest.Diagonal, 2, 0)
	e := load(t, p.Emission)
	for _, distinct := range []int{5000, 400} { // the sample shows the first, and only the search the second
		data := repeated(random.Sample(p, distinct), 5000)
		rows, err := e.Bind(nil, data, nil)
		hmmtest.OK(t, err)
		if tabulate(rows, data) {
			t.Errorf("%d distinct rows among 5000 were tabulated", distinct)
		}
		if levels := e.Footprint(data).Levels; (levels == 0) != (distinct == 5000) {
			t.Errorf("%d distinct rows have room for %d levels", distinct, levels)
		}
	}
}

func TestTheFootprintCoversTabulation(t *testing.T) {
	conform(t, func(t *testing.T, variant hmmtest.Family, random hmmtest.Source) {
		p := random.Model(variant, 2, 0)
		e, data := load(t, p.Emission), repeated(random.Patchy(p, 300), 5000)
		var before, after runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the pools
		runtime.ReadMemStats(&before)
		rows, err := e.Bind(nil, data, nil)
		hmmtest.OK(t, err)
		if !tabulate(rows, data) {
			t.Skip("the family is tabulated already, or has too many distinct lags")
		}
		runtime.GC()
		runtime.ReadMemStats(&after)
		f := e.Footprint(data)
		if held := int(after.HeapAlloc) - int(before.HeapAlloc); held > f.Bound || rows.StatsSize() > f.Stats {
			t.Errorf("%d bytes and %d statistics exceed %+v", held, rows.StatsSize(), f)
		}
	})
}
