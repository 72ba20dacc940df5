package diagnose

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// Residuals sums up the one-step-ahead pseudo-residuals of a column. Under the true model they
// are independent and standard normal.
type Residuals struct {
	Count                                    int
	Mean, Variance, Skewness, ExcessKurtosis float64
	Autocorrelation                          float64 // at lag 1
	PValue                                   float64 // of the four moments being those of a standard normal
}

func (e *examination) takeResiduals(w *pool.Worker) error {
	const (
		budget    = 150_000 // nanoseconds, for a brief report
		leastRows = 128
		leadIn    = 16
	)
	states, cells := e.Model.States(), make([]float64, e.Model.Emission.Columns)
	residuals, rows := e.Model.Emission.NewResiduals(e.Rows, e.Seed), e.Data.Len()
	if filtering := states * (50 + states); e.Brief {
		rows = min(rows, max(leastRows, budget/(filtering+residuals.Cost())))
	}
	for d := 0; e.KeepResiduals && d < len(cells); d++ {
		e.PseudoResiduals = append(e.PseudoResiduals, slices.Repeat([]float64{math.NaN()}, e.Data.Len()))
	}
	spans, tallies := sample(e.Data, rows), make([]moments, len(cells))
	next := 0 // span
	err := e.Predict(w, spans, leadIn, func(row int, shares []float64) {
		adjoins := next == len(spans) || row != spans[next].From
		if !adjoins {
			next++
		}
		residuals.At(row, shares, cells)
		for d, z := range cells {
			if tallies[d].add(z, adjoins); e.KeepResiduals {
				e.PseudoResiduals[d][row] = z
			}
		}
	})
	for _, tally := range tallies {
		e.Residuals = append(e.Residuals, tally.summary())
	}
	e.tallies = tallies
	return err
}

// sample spreads some rows over the data in a few runs, and cuts those at the ends of sequences.
func sample(data *series.Data, rows int) (spans []series.Span) {
	runs := 4
	if rows == data.Len() {
		runs = 1
	}
	for run := range runs {
		from := run * data.Len() / runs
		spans = append(spans, series.Span{From: from, To: from + rows/runs})
	}
	return data.Cut(spans)
}

// moments holds sums of powers of residuals, less the first so that equal ones cancel exactly.
type moments struct {
	origin, previous      float64
	powers                [5]float64
	pairs, ends, products float64 // of neighbours
}

func (m *moments) add(z float64, adjoins bool) {
	if m.powers[0] == 0 {
		m.origin = z
	}
	z -= m.origin
	if product := z * m.previous; adjoins && !math.IsNaN(product) {
		m.pairs, m.ends, m.products = m.pairs+1, m.ends+z+m.previous, m.products+product
	}
	if m.previous = z; !math.IsNaN(z) {
		for i, power := 0, 1.0; i < len(m.powers); i, power = i+1, power*z {
			m.powers[i] += power
		}
	}
}

// about gives the means of the second to fourth powers, measured from a centre.
func (m *moments) about(centre float64) (second, third, fourth float64) {
	n, c := m.powers[0], m.origin-centre
	m1, m2, m3, m4 := m.powers[1]/n, m.powers[2]/n, m.powers[3]/n, m.powers[4]/n
	return m2 + c*(2*m1+c), m3 + c*(3*m2+c*(3*m1+c)), m4 + c*(4*m3+c*(6*m2+c*(4*m1+c)))
}

func (m *moments) summary() Residuals {
	const leastToTest = 20
	n := m.powers[0]
	shift := m.powers[1] / n
	r := Residuals{Count: int(n), Mean: m.origin + shift, PValue: math.NaN()}
	second, third, fourth := m.about(r.Mean)
	r.Variance, r.Skewness, r.ExcessKurtosis = second, third/(second*math.Sqrt(second)), fourth/(second*second)-3
	r.Autocorrelation = max(-1, min(1, ((m.products-shift*m.ends)/m.pairs+shift*shift)/second))
	if n >= leastToTest {
		// A smooth test: the means of the first four Hermite polynomials are uncorrelated, with variances 1!, …, 4! over n.
		second, third, fourth = m.about(0)
		h1, h2, h3, h4 := r.Mean, second-1, third-3*r.Mean, fourth-6*second+3
		r.PValue = distuv.ChiSquared{K: 4}.Survival(n * (h1*h1 + h2*h2/2 + h3*h3/6 + h4*h4/24))
	}
	return r
}
