package inference_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/series"
)

func tailsOf(t testing.TB, in *inference.Inference) []float64 {
	t.Helper()
	filtered, err := in.Filter(nil, false)
	hmmtest.OK(t, err)
	tails, err := in.TailProbabilities(nil, filtered.LogDensities)
	hmmtest.OK(t, err)
	for row, tail := range tails {
		if math.IsNaN(tail) != math.IsNaN(filtered.LogDensities[row]) || tail < 0 || tail > 1 {
			t.Fatalf("row %d has the log-density %v and the tail probability %v", row, filtered.LogDensities[row], tail)
		}
	}
	return tails
}

// calibrationRows is few, to keep the test quick. BenchmarkTailProbabilities reports the rates on many more.
const calibrationRows = 2000

var tailLevels = []float64{0.5, 0.05, 0.01, 0.001}

// countsBelow gives how many rows have a tail probability, and how many of those are at or under each level.
func countsBelow(tails []float64) (rows float64, below []float64) {
	for _, level := range tailLevels {
		below = append(below, float64(floats.Count(func(tail float64) bool { return tail <= level }, tails)))
	}
	return float64(len(tails) - floats.Count(math.IsNaN, tails)), below
}

func expectCalibrated(t *testing.T, family hmmtest.Family, tails []float64) {
	t.Helper()
	const chance = 1e-5
	uniform := family.Type.Family().Support.Continuous && !family.Zeros
	rows, below := countsBelow(tails)
	for i, level := range tailLevels {
		count := distuv.Binomial{N: rows, P: level}
		if count.Survival(below[i]-1) < chance || uniform && count.CDF(below[i]) < chance {
			t.Errorf("%v: %v of %v rows are below %v", family, below[i], rows, level)
		}
	}
}

func TestTailProbabilitiesAreCalibrated(t *testing.T) {
	for seed, family := range slices.Concat(hmmtest.Variants(), []hmmtest.Family{hmmtest.Scalar.SemiMarkov()}) {
		random := hmmtest.Seeded(seed)
		p := random.Model(family, 3, 0)
		expectCalibrated(t, family, tailsOf(t, bind(t, p, random.Patchy(p, calibrationRows/2, calibrationRows/2))))
	}
}

func TestTailProbabilitiesAreCalibratedUnderCovariates(t *testing.T) {
	for seed, family := range hmmtest.Regressions() {
		random := hmmtest.Seeded(seed)
		p := random.Model(family, 2, 0)
		random.AddSlopes(&p.Emission)
		data := random.Regression(p, calibrationRows/2)
		random.Puncture(data, 0.05)
		expectCalibrated(t, family, tailsOf(t, bind(t, p, data)))
	}
}

func TestTailProbabilitiesAreCalibratedWhenCovariatesDriveTheSwitching(t *testing.T) {
	random := hmmtest.Seeded(1)
	p := random.WithLogit(random.Model(hmmtest.Full, 3, 0), "x", "z")
	expectCalibrated(t, hmmtest.Full, tailsOf(t, bind(t, p, random.Sample(p, calibrationRows, calibrationRows))))
}

// tailGrid gives values that cover a support, and the length that each stands for. They are evenly spaced on the scale on which densities are ranked.
func tailGrid(support emission.Support) (values, lengths []float64) {
	const points = 40000
	for i := range points {
		even := (float64(i)+0.5)/points*2 - 1
		x, slope := 0.0, 1.0
		switch {
		case !support.Continuous && (i > 1000 || float64(i) > support.Max):
			return values, lengths
		case !support.Continuous:
			x = float64(i)
		case support.Circular:
			x = math.Pi * even
		case support.IsReal():
			x = 60 * even
		case support.Max <= 1:
			x = 1 / (1 + math.Exp(-25*even))
			slope = x * (1 - x)
		default:
			x = math.Exp(25 * even)
			slope = x
		}
		values, lengths = append(values, x), append(lengths, slope)
	}
	return values, lengths
}

func TestTailProbabilityOfOneColumnIsTheSumOverAGrid(t *testing.T) {
	for seed, family := range hmmtest.Variants() {
		support := family.Type.Family().Support
		if family.Width > 1 || family.Order > 0 || family.Zeros || family.Type == emission.StudentT { // whose tails no grid holds
			continue
		}
		p := hmmtest.Seeded(seed).Model(family, 4, 0)
		values, lengths := tailGrid(support)
		masses := make([]float64, len(values))
		for k, weight := range p.Start {
			for i, log := range hmmtest.LogDensities(p.Emission, k, hmmtest.Table(values)) {
				masses[i] += weight * math.Exp(log) * lengths[i]
			}
		}
		floats.Scale(1/floats.Sum(masses), masses)
		var want, tolerances []float64
		data := hmmtest.Table(nil)
		data.Ends = nil
		for i := 0; i < len(values); i += 1 + len(values)/400 {
			if masses[i] < 1e-9 {
				continue
			}
			sum := 0.0
			for _, mass := range masses {
				if mass <= masses[i] {
					sum += mass
				}
			}
			tolerance := 1e-9 * sum
			if support.Continuous {
				tolerance = 0.01*sum + 4*masses[i] // the grid places each crossing only to within a step
			}
			want, tolerances = append(want, sum), append(tolerances, tolerance)
			data.Columns[0].Values, data.Ends = append(data.Columns[0].Values, values[i]), append(data.Ends, len(want))
		}
		for i, got := range tailsOf(t, bind(t, p, data)) {
			if math.Abs(got-want[i]) > tolerances[i] {
				t.Errorf("%v at %v: %v, not %v", family, data.Columns[0].Values[i], got, want[i])
			}
		}
	}
}

func TestTailProbabilitiesHaveTheirClosedForms(t *testing.T) {
	oneState := func(family emission.Type, columns int, fields map[string]emission.Tensor) model.Params {
		spec := emission.Spec{Type: family, Covariance: emission.Full, Columns: columns}
		return model.Params{Start: []float64{1}, Transition: [][]float64{{1}}, Emission: emission.Params{Spec: spec, Fields: fields}}
	}
	tensor := func(shape []int, values ...float64) emission.Tensor {
		return emission.Tensor{Shape: shape, Values: values}
	}
	correlated := oneState(emission.Gaussian, 2, map[string]emission.Tensor{
		"means": tensor([]int{1, 2}, 0, 0), "covariances": tensor([]int{1, 2, 2}, 1, 0.99, 0.99, 1),
	})
	cauchy := oneState(emission.StudentT, 1, map[string]emission.Tensor{
		"means": tensor([]int{1, 1}, 0), "scales": tensor([]int{1, 1, 1}, 1), "degrees_of_freedom": tensor([]int{1}, 1),
	})
	halves := [][]float64{{0.5, 0.5}, {0.5, 0.5}}
	for name, c := range map[string]struct {
		model model.Params
		row   []float64
		want  float64
	}{
		"far out":              {scalar([]float64{1}, [][]float64{{1}}, 1e9), []float64{1e9 + 30}, math.Erfc(30 / math.Sqrt2)},
		"at the mode":          {scalar([]float64{1}, [][]float64{{1}}, 0), []float64{0}, 1},
		"between two states":   {scalar(halves[0], halves, -20, 20), []float64{-10}, math.Erfc(10 / math.Sqrt2)},
		"against correlation":  {correlated, []float64{1, -1}, math.Exp(-200.0 / 2)}, // χ² with two degrees of freedom
		"with a missing cell":  {correlated, []float64{math.NaN(), 3}, math.Erfc(3 / math.Sqrt2)},
		"in a very heavy tail": {cauchy, []float64{1e20}, 2 / math.Pi / 1e20},
	} {
		data := &series.Data{Ends: []int{1}}
		for _, x := range c.row {
			data.Columns = append(data.Columns, series.Column{Values: []float64{x}})
		}
		if got := tailsOf(t, bind(t, c.model, data))[0]; !(math.Abs(got/c.want-1) < 1e-6) {
			t.Errorf("%s: %v, not %v", name, got, c.want)
		}
	}
}

// BenchmarkTailProbabilities also reports the fraction of rows below each level, as a multiple of the level.
func BenchmarkTailProbabilities(b *testing.B) {
	const rows = 100_000
	for seed, family := range slices.Concat(hmmtest.Variants(), []hmmtest.Family{hmmtest.Mixed}) {
		b.Run(family.String(), func(b *testing.B) {
			random := hmmtest.Seeded(seed)
			p := random.Model(family, 3, 0)
			in := bind(b, p, random.Sample(p, rows))
			var tails []float64
			for b.Loop() {
				tails = tailsOf(b, in)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
			count, below := countsBelow(tails)
			for i, unit := range []string{"at-0.05", "at-0.01", "at-0.001"} {
				b.ReportMetric(below[1+i]/count/tailLevels[1+i], unit)
			}
		})
	}
}
