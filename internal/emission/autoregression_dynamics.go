package emission

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// autoregression gives the distribution of a layout whose Order is above 0. It regresses whole rows on
// whole rows, so it is the layout's only part.
func (l *Layout) autoregression() linearRegression { return l.parts[0].distribution.(linearRegression) }

// lagged sets each row beside those before it, and blanks it unless all of them are complete. Pasts
// is nil, or gives for each sequence nil or the rows before it, the latest first.
func (f linearRegression) lagged(w *pool.Worker, columns [][]float64, data *series.Data, pasts [][]float64) [][]float64 {
	d := len(columns)
	out, window := make([][]float64, d+f.lags()), make([]float64, d+f.lags())
	for i := range out {
		w.Poll()
		out[i] = slices.Repeat([]float64{math.NaN()}, data.Len())
	}
	for sequence, span := range data.Spans() {
		floats.AddConst(math.NaN(), window)
		if pasts != nil {
			copy(window, pasts[sequence])
		}
		for row := span.From; row < span.To; row++ {
			w.PollAt(row)
			copy(window[d:], window)
			for i, column := range columns {
				window[i] = column[row]
			}
			for i, complete := 0, !floats.HasNaN(window); complete && i < len(window); i++ {
				out[i][row] = window[i]
			}
		}
	}
	return out
}

// autoregressiveMean is what the rows before, the latest first, add to the mean of a column in a state of an autoregression.
func (e *Emission) autoregressiveMean(k, column int, past []float64) float64 {
	return numeric.Dot(past, e.Block(k)[column*len(past):])
}

// Companion writes a state of an autoregression as past ← transform·past + shift + noise.
func (e *Emission) Companion(k int) (transform *mat.Dense, shift *mat.VecDense, noise *mat.Dense) {
	return e.autoregression().companion(e.state(k, &e.parts[0]))
}

func (f linearRegression) companion(s state) (transform *mat.Dense, shift *mat.VecDense, noise *mat.Dense) {
	n, d := f.lags(), f.noise.Columns
	coefficients, gaussian := f.split(s)
	transform, shift, noise = mat.NewDense(n, n, nil), mat.NewVecDense(n, nil), mat.NewDense(n, n, nil)
	copy(transform.RawMatrix().Data, coefficients)
	for i := d; i < n; i++ {
		transform.Set(i, i-d, 1)
	}
	for i := range d {
		intercept, variance := gaussian.marginal(i).states[0].moments()
		shift.SetVec(i, intercept)
		noise.Set(i, i, variance)
		if f.noise.Covariance == Full || f.noise.Covariance == Tied {
			copy(noise.RawRowView(i), gaussian.Values[d+i*d:][:d])
		}
	}
	return transform, shift, noise
}

// RestingPast is the rows that come before a sequence that begins in a state: nil, unless it is an autoregression.
func (e *Emission) RestingPast(k int) []float64 {
	if e.Order == 0 || e.IsSymbolChain() {
		return nil
	}
	e.worker.Poll()
	return e.autoregression().restingPast(e.state(k, &e.parts[0]))
}

// restingPast repeats, for each lag, the row at which a state would stay without noise, or 0 if there is no such row.
func (f linearRegression) restingPast(s state) []float64 {
	d := f.noise.Columns
	coefficients, noise := f.split(s)
	system, constants, row := mat.NewDense(d, d, nil), make([]float64, d), make([]float64, d)
	for i, position := range noise.positions(Location) {
		constants[i] = noise.Values[position]
		system.Set(i, i, 1)
		for lag := range f.order {
			floats.Sub(system.RawRowView(i), coefficients[(i*f.order+lag)*d:][:d])
		}
	}
	// Columns in far different units pass for ill-conditioned, and are solved all the same.
	_ = mat.NewVecDense(d, row).SolveVec(system, mat.NewVecDense(d, constants))
	if sum := floats.Sum(row); math.IsNaN(sum - sum) {
		clear(row)
	}
	return slices.Repeat(row, f.order)
}

// addPriorMoments adds the moments that some earlier rows would have had in the state's long run, about
// the centres of the regressors. It widens them by the offset from there to the centres, so that
// new rows far from the resting row, as in a random walk, do not outweigh them by leverage.
func (f linearRegression) addPriorMoments(s state, centres []float64, rows float64, firsts []float64, seconds numeric.Matrix) {
	d := f.noise.Columns
	transform, _, noise := f.companion(s)
	spread, offsets := longRunSpread(s.worker, transform, noise), f.restingPast(s)
	floats.Sub(offsets, centres)
	floats.AddScaled(firsts[d:], rows, offsets)
	for i := range d {
		floats.AddScaled(seconds.Row(i)[:d], rows, noise.RawRowView(i)[:d])
	}
	for i, offset := range offsets {
		floats.AddScaled(seconds.Row(d + i)[d:], rows, spread.RawRowView(i))
		floats.AddScaled(seconds.Row(d + i)[d:], 2*rows*offset, offsets)
	}
}

// longRunSpread sums transformʲ·noise·transformʲᵀ by doubling, to 256 terms or until it explodes.
func longRunSpread(w *pool.Worker, transform, noise *mat.Dense) *mat.Dense {
	const doublings, exploded = 8, 1e4
	spread, power := mat.DenseCopyOf(noise), mat.DenseCopyOf(transform)
	for i := 0; i < doublings && spread.Trace() < exploded*noise.Trace(); i++ {
		w.Poll()
		var later mat.Dense
		later.Product(power, spread, power.T())
		spread.Add(spread, &later)
		w.Poll()
		power.Mul(power, power)
	}
	return spread
}

// appendPast appends the rows before one of an autoregression, the latest first.
func (r *Rows) appendPast(past []float64, row int) []float64 {
	if r.layout.IsSymbolChain() {
		f := r.layout.symbolChain()
		level, _ := r.Level(row)
		return f.appendPast(past, level/f.symbols)
	}
	for _, column := range r.parts[0].raw[r.layout.Columns:] {
		past = append(past, column[row])
	}
	return past
}

// regressedMeanAt is what lags and features add to the mean at a row of the data, and 0 in any other part than a linearRegression.
func (e *Emission) regressedMeanAt(rows *Rows, k, column, row int) (sum float64) {
	if _, linear := e.partOf(column).distribution.(linearRegression); !linear {
		return 0
	}
	sum = e.shiftAt(rows, k, column, row)
	if e.Order == 0 {
		return sum
	}
	lags := rows.parts[0].raw[e.Columns:]
	for i, coefficient := range e.Block(k)[column*len(lags):][:len(lags)] {
		sum += coefficient * lags[i][row]
	}
	return sum
}

// typicalPasts gives, for an autoregression, what comes before each of some rows that it models.
func (r *Rows) typicalPasts() (pasts [][]float64) {
	for row := 0; r.layout.Order > 0 && row < r.length; row++ {
		if r.IsObserved(nil, row) {
			pasts = append(pasts, r.appendPast(nil, row))
			row += r.length / typicalRows
		}
	}
	return pasts
}

// distance is the mean distance between the states' predictions after some pasts. It stops adding once the mean is beyond far.
func (f linearRegression) distance(a, b state, pasts [][]float64) (mean float64, known bool) {
	ofA, noiseA := f.split(a)
	ofB, noiseB := f.split(b)
	if len(pasts) == 0 { // nothing shows how much a difference in the coefficients matters
		if !slices.Equal(ofA, ofB) {
			return math.Inf(1), true
		}
		pasts = [][]float64{make([]float64, f.lags())}
	}
	moved := Emission{f.noise, slices.Clone(noiseA.Values), noiseA.precomputed, a.worker}
	difference := floats.SubTo(make([]float64, len(ofA)), ofA, ofB)
	for i := 0; i < len(pasts) && mean < far; i++ {
		a.worker.Poll()
		for d, position := range f.noise.positions(Location) {
			moved.Values[position] = noiseA.Values[position] + numeric.Dot(pasts[i], difference[d*f.lags():])
		}
		for j := range f.noise.parts {
			p := &f.noise.parts[j]
			distance, _ := p.distance(moved.state(0, p), noiseB.state(0, p), nil)
			mean += distance / float64(len(pasts))
		}
	}
	return mean, true
}

// Continue turns the noise of an autoregression into the row that follows a past, and adds that to the past.
func (e *Emission) Continue(k int, row, past []float64) {
	if len(past) == 0 {
		return
	}
	if e.IsSymbolChain() {
		row[0] = float64(e.symbolChain().draw(e.state(k, &e.parts[0]), row[0], past))
	} else {
		for d := range row {
			row[d] += e.autoregressiveMean(k, d, past)
		}
	}
	copy(past[len(row):], past)
	copy(past, row)
}

// Shift moves the marginals of each column of an autoregression by what the rows before predict.
func (e *Emission) Shift(marginals []Marginal, past []float64) {
	for d, m := range marginals {
		for k := range m.shifts {
			m.shifts[k] = e.autoregressiveMean(k, d, past)
		}
	}
}
