package emission

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/series"
)

// Residuals turns cells into pseudo-residuals: the normal quantiles of their distribution function under a mixture.
// An integer, an exact zero or a value that a state repeats, takes a random place within its own probability, so that the true
// mixture gives a standard normal: Dunn and Smyth, "Randomized Quantile Residuals" (1996).
type Residuals struct {
	emission  *Emission
	rows      *Rows
	marginals []Marginal
	peaks     [][]Peak
	random    *rand.Rand
	places    map[level]int // in steps
	steps     []step        // for each level that has been seen, one a state

	features []float64
	atRow    Emission // without covariates, at the latest row
}

type level struct {
	column        int
	value, trials float64
}

// step is the lower and upper tails on either side of an integer.
type step struct{ before, after [2]float64 }

// NewResiduals prepares the residuals of some rows, given the peaks that were found on them.
func (e *Emission) NewResiduals(rows *Rows, peaks [][]Peak, seed int64) *Residuals {
	const stream = 0x7265736964 // unlike that of samples, so that one seed can serve both
	return &Residuals{
		emission: e, rows: rows, marginals: e.Marginals(), peaks: peaks,
		random: rand.New(rand.NewPCG(uint64(seed), stream)), places: map[level]int{},
	}
}

// At writes the residual of each column of a row, or NaN for a missing cell and in the columns to skip.
func (r *Residuals) At(row int, probabilities []float64, skip []bool, out []float64) {
	r.emission.worker.Poll()
	if r.emission.IsSymbolChain() {
		out[0] = math.NaN()
		if !skip[0] {
			out[0] = r.ofSymbolChain(row, probabilities)
		}
		return
	}
	r.rows.read(row, out)
	trials := r.rows.layout.trials(out)
	if r.emission.Order > 0 || r.emission.Design != nil {
		r.moveTo(row)
	}
	for d, x := range out {
		var lower, upper float64
		switch {
		case skip[d] || math.IsNaN(x):
			out[d] = math.NaN()
			continue
		case r.marginals[d].isPointMass(x):
			lower, upper = r.randomTails(level{d, x, trials}, probabilities)
		default:
			lower, upper = r.continuousTails(d, probabilities, x)
		}
		out[d] = numeric.NormalScore(lower, upper)
	}
}

// moveTo gives the marginals the regressors of a row.
func (r *Residuals) moveTo(row int) {
	e := r.emission
	if e.hasGLM() {
		r.features = r.rows.appendFeatures(r.features[:0], row)
		first := r.atRow.Layout == nil
		e.At(&r.atRow, r.features)
		for d := 0; first && d < e.Columns; d++ {
			if e.partOf(d).glm() != nil {
				r.marginals[d] = r.atRow.marginal(d) // a scalar's marginal shares its parameters, so it follows atRow
			}
		}
	}
	for d, m := range r.marginals {
		for k := range m.shifts {
			m.shifts[k] = e.regressedMeanAt(r.rows, k, d, row)
		}
	}
}

// continuousTails uses the table of normal tails, unless the result is too small for its precision.
func (r *Residuals) continuousTails(column int, probabilities []float64, x float64) (lower, upper float64) {
	const minTabulated = 1e-5
	lower, upper = r.sumTails(column, probabilities, x, true)
	if min(lower, upper) < minTabulated {
		return r.sumTails(column, probabilities, x, false)
	}
	return lower, upper
}

func (r *Residuals) sumTails(column int, probabilities []float64, x float64, tabulated bool) (lower, upper float64) {
	shifts, place := r.marginals[column].shifts, -1.0
	var centre float64 // of a mixture of angles, opposite which the circle is cut
	if r.marginals[column].circular {
		centre = r.marginals[column].meanDirection(probabilities)
	}
	for i := range r.peaks[column] {
		p := &r.peaks[column][i]
		weight, own := probabilities[p.State]*p.Weight, x-shifts[p.State]
		var below, above float64
		switch _, gaussian := p.marginal.(normal); {
		case weight == 0:
		case p.Repeats && p.holds(own):
			if place < 0 {
				place = r.random.Float64()
			}
			below, above = tailsWithZeros(p.zero, place, 1-place)
		case p.support.Circular:
			below, above = p.marginal.(*circularMarginal).tailsAbout(centre, wrap(x-centre))
		case r.emission.partOf(column).glm() != nil:
			below, above = r.marginals[column].states[p.State].tails(x, 0)
		case gaussian && tabulated:
			below, above = numeric.TabulatedNormalTails((own - p.centre) / p.deviation)
		default:
			below, above = p.tails(own, 0)
		}
		lower, upper = lower+weight*below, upper+weight*above
	}
	return lower, upper
}

func (r *Residuals) randomTails(at level, probabilities []float64) (lower, upper float64) {
	place := r.random.Float64()
	for k, s := range r.stepsAt(at) {
		lower += probabilities[k] * ((1-place)*s.before[0] + place*s.after[0])
		upper += probabilities[k] * ((1-place)*s.before[1] + place*s.after[1])
	}
	return lower, upper
}

// stepsAt works out each distinct value once, as far as a bounded table allows.
func (r *Residuals) stepsAt(at level) []step {
	const maxSteps = 1 << 17
	states := r.marginals[at.column].states
	place, seen := r.places[at]
	if !seen || r.emission.partOf(at.column).glm() != nil { // whose steps differ from row to row
		if len(r.steps) > maxSteps {
			clear(r.places)
			r.steps = r.steps[:0]
		}
		place, r.places[at] = len(r.steps), len(r.steps)
		for _, m := range states {
			var s step
			s.before[0], s.before[1] = m.tails(at.value-1, at.trials)
			s.after[0], s.after[1] = m.tails(at.value, at.trials)
			r.steps = append(r.steps, s)
		}
	}
	return r.steps[place:][:len(states)]
}

// Outlier is a cell that lies far out in the distribution of its row's state.
type Outlier struct {
	Row   int
	Score float64 // how far, as a quantile of the standard normal
}

// outlying is the least score of an outlier.
const outlying = 4

// Outliers lists the cells of a column whose score, in the states of a path, is beyond ±4. It gives
// up, and reports false, if there are more than a limit.
//
// It costs two comparisons for nearly every cell: only one outside the range that has been found
// ordinary in its state needs a distribution function.
func (e *Emission) Outliers(data *series.Data, rows *Rows, column int, path []uint16, limit int) (outliers []Outlier, complete bool) {
	const block = 1024
	if e.SymbolsOf(column) != nil { // which have no tails to speak of
		return nil, true
	}
	if e.partOf(column).glm() != nil {
		return e.glmOutliers(rows, column, path, limit)
	}
	m, cells := e.marginal(column), make([]float64, e.Columns)
	ordinary := slices.Repeat([][2]float64{{math.Inf(1), math.Inf(-1)}}, e.States())
	buffer := make([]float64, block)
	for from := 0; from < len(path); from += block {
		e.worker.Poll()
		states := path[from:min(from+block, len(path))]
		for i, x := range e.comparable(buffer, data, rows, column, from, states) {
			bounds := &ordinary[states[i]]
			if !(x < bounds[0] || x > bounds[1]) {
				continue
			}
			rows.read(from+i, cells)
			k := int(states[i])
			score := m.score(k, cells[column]-e.regressedMeanAt(rows, k, column, from+i), e.trials(cells))
			switch {
			case score < outlying:
				*bounds = [2]float64{min(bounds[0], x), max(bounds[1], x)}
			case len(outliers) == limit:
				return nil, false
			default:
				outliers = append(outliers, Outlier{from + i, score})
			}
		}
	}
	return outliers, true
}

// comparable gives some cells of a column on a scale that is the same for all rows of a state: a
// regression's less what its regressors predict, angles less their mean direction, and a multinomial's deviations over the root of their total.
func (e *Emission) comparable(buffer []float64, data *series.Data, rows *Rows, column, from int, states []uint16) []float64 {
	values, out := data.Columns[column].Values[from:][:len(states)], buffer[:len(states)]
	switch {
	case e.Order > 0 || e.partOf(column).regression != nil:
		for i, k := range states {
			out[i] = values[i] - e.regressedMeanAt(rows, int(k), column, from+i)
		}
	case e.Family(column).Support.Circular:
		direction := e.partOf(column).params
		for i, k := range states {
			out[i] = wrap(values[i] - e.Block(int(k))[direction])
		}
	case e.Family(column).Support.Trials:
		clear(out)
		for _, category := range data.Columns {
			floats.Add(out, category.Values[from:][:len(out)])
		}
		probability := e.positions(Location)[column]
		for i, k := range states {
			out[i] = (values[i] - out[i]*e.Values[int(k)*e.size+probability]) / math.Sqrt(out[i])
		}
	default:
		return values
	}
	return out
}

// score is how far out a value lies in one state. An integer, or an exact zero, counts in both its tails.
func (m Marginal) score(k int, x, trials float64) float64 {
	lower, upper := m.states[k].tails(x, trials)
	if m.isPointMass(x) {
		_, upper = m.states[k].tails(x-1, trials)
	}
	return -numeric.NormalScore(min(lower, upper, 0.5), 1)
}
