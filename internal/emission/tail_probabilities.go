package emission

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"

	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
)

// TailProbabilities measures how surprising rows are under a mixture of the states. It serves one goroutine at a time.
//
// Each cell gets the probability of a value at most as likely, given the cells before it in its row. Under the model those
// are independent and uniform or, where values have probabilities of their own, no smaller than that. So they combine
// into a probability for the row that is calibrated too: see combinedTails.
type TailProbabilities struct {
	emission *Emission
	rows     *Rows
	columns  [][]component // of each state, or of each component of each; nil for symbols

	// The row at hand.
	row      int
	cells    []float64
	observed []int     // its columns
	pattern  int       // changes whenever those do
	earlier  int       // how many of them come before the cell at hand
	weights  []float64 // of the components, given those
	atRow    Emission  // without covariates
	features []float64

	levelSet levelSet
	mixed    []float64 // the probability of each symbol
}

// NewTailProbabilities prepares for some rows.
func (e *Emission) NewTailProbabilities(rows *Rows) *TailProbabilities {
	t := &TailProbabilities{emission: e.On(e.worker), rows: rows, columns: make([][]component, e.Columns), cells: make([]float64, e.Columns)}
	if e.hasGLM() {
		e.At(&t.atRow, make([]float64, e.Design.Len()))
	}
	for d := range t.columns {
		e.worker.Poll()
		for i := 0; e.SymbolsOf(d) == nil && i < e.States()*e.componentsPerState(); i++ {
			t.columns[d] = append(t.columns[d], t.newComponent(d, i))
		}
	}
	return t
}

func (s *Spec) componentsPerState() int { return max(1, s.Components) }

// TailCost is about the multiply-adds that the tail probability of a row takes, with so many states.
func (l *Layout) TailCost(states int) (cost float64) {
	const perPair, perComponent = 200, 2000 // each component is evaluated near every mode, and has its tails at each crossing
	components := float64(states * l.componentsPerState())
	for d := range l.Columns {
		if symbols := l.SymbolsOf(d); symbols != nil {
			cost += float64((states + 4) * len(symbols))
		} else {
			cost += components * (perComponent + perPair*components + float64(l.Columns*(1+l.Order)))
		}
	}
	return cost
}

// TailBytes bounds the memory of one TailProbabilities.
func (l *Layout) TailBytes(states int) int {
	const perCell, perComponent = 320, 4096 // the second is mostly the stack of a search
	perState := l.componentsPerState()*(perComponent+perCell*l.Columns) + 16*(l.size+l.derived)
	return states*perState + 1024
}

// newComponent gives the distribution of a column in one of all the states' components.
func (t *TailProbabilities) newComponent(d, i int) component {
	e, k := t.emission, i/t.emission.componentsPerState()
	regressed := e.partOf(d).glm() != nil
	if regressed {
		e = &t.atRow
	}
	p, s, column := e.innermost(k, i%e.componentsPerState(), d)
	own, _ := splitZeros(p.marginal(s, column))
	switch m := own.(type) {
	case normal:
		c := &realCell{of: t, state: k, column: d, own: studentMarginal{m.mean, m.variance, 0}}
		if f, correlated := p.distribution.(full); correlated {
			c.joint = t.whiteningOf(f, s, d, i)
		}
		return c
	case studentMarginal:
		f := p.distribution.(student)
		return &realCell{of: t, state: k, column: d, own: m, joint: t.whiteningOf(f.full, f.inner(s), d, i)}
	case *circularMarginal:
		return angleCell{newScalarCell(m.scalarMarginal, false), m, &t.cells[d]}
	case binomial:
		rest := max(floats.Sum(s.params[d:]), math.SmallestNonzeroFloat64)
		return &categoryCell{probability: binomial(min(s.params[d]/rest, 1)), rest: t.cells[d:]}
	}
	return newScalarCell(own.(scalarMarginal), regressed)
}

// innermost looks through a mixture, to one of its components, and through a linear regression, to its noise.
// It gives the part that has a column, the part's state, and the column's place in it.
func (e *Emission) innermost(k, component, column int) (*part, state, int) {
	p := e.partOf(column)
	s := e.state(k, p)
	switch f := p.distribution.(type) {
	case *finiteMixture:
		components := f.componentsOf(s)
		return components.innermost(component, 0, column-p.column)
	case linearRegression:
		_, noise := f.split(s)
		return noise.innermost(0, 0, column-p.column)
	}
	return p, s, column - p.column
}

// whiteningOf gives the one that all the columns of a component share, or nil if each is a part by itself.
func (t *TailProbabilities) whiteningOf(f full, s state, d, i int) *whitening {
	switch {
	case f.columns == 1:
		return nil
	case d > 0:
		return t.columns[0][i].(*realCell).joint
	}
	_, covariance := f.split(s.params)
	lower := numeric.NewMatrix(make([]float64, len(covariance.Cells)), f.columns)
	return &whitening{covariance: covariance, lower: lower, innovations: make([]float64, f.columns)}
}

// At gives the tail probability of an observed row, from the probabilities of the states before it was seen.
func (t *TailProbabilities) At(w *pool.Worker, row int, probabilities []float64) float64 {
	t.emission.worker = w
	t.moveTo(row, probabilities)
	var combined combinedTails
	for i, d := range t.observed {
		support := &t.emission.Family(d).Support
		if support.Trials && i == len(t.observed)-1 { // the last category has whatever is left
			break
		}
		w.Poll()
		t.earlier = i
		var tail float64
		switch {
		case support.Symbolic:
			tail = t.ofSymbol(d)
		case t.emission.hasZeros(d):
			tail = t.withZeros(support, d)
		default:
			tail = t.levelSet.tail(support, t.columns[d], t.weights, onTailScale(support, t.cells[d]))
		}
		if tail == 0 {
			return 0
		}
		combined.add(tail, support.Continuous)
	}
	return combined.probability()
}

func (t *TailProbabilities) moveTo(row int, probabilities []float64) {
	e := t.emission
	t.row = row
	t.rows.read(row, t.cells)
	before, changed := t.observed, false
	t.observed = t.observed[:0]
	for d, x := range t.cells {
		if i := len(t.observed); !math.IsNaN(x) {
			changed = changed || i >= len(before) || before[i] != d
			t.observed = append(t.observed, d)
		}
	}
	if changed { // fewer cells at the end need only the first rows of the same factor
		t.pattern++
	}
	if t.atRow.Layout != nil {
		t.features = t.rows.appendFeatures(t.features[:0], row)
		e.At(&t.atRow, t.features)
	}
	t.weights = append(t.weights[:0], probabilities...)
	if e.Components > 0 {
		t.weights = t.weights[:0]
		for k, probability := range probabilities {
			for _, weight := range e.Block(k)[:e.Components] {
				t.weights = append(t.weights, probability*weight)
			}
		}
	}
}

// ofSymbol sums the probabilities of the symbols that are at most as likely as a cell's, and updates the weights.
func (t *TailProbabilities) ofSymbol(d int) (tail float64) {
	e, symbol, size, context := t.emission, int(t.cells[d]), len(t.emission.SymbolsOf(d)), 0
	if e.IsSymbolChain() {
		level, _ := t.rows.Level(t.row)
		context = level / size
	}
	t.mixed = slices.Grow(t.mixed[:0], size)[:size]
	clear(t.mixed)
	for k, weight := range t.weights {
		own := e.state(k, e.partOf(d)).params[context*size:][:size]
		floats.AddScaled(t.mixed, weight, own)
		t.weights[k] *= own[symbol]
	}
	if !(t.mixed[symbol] > minDensity) {
		return 0
	}
	floats.Scale(1/t.mixed[symbol], t.weights)
	for _, probability := range t.mixed {
		if probability <= t.mixed[symbol]*(1+tie) {
			tail += probability
		}
	}
	return min(tail, 1)
}

// withZeros gives the tail probability of a cell that is either an exact zero or has a density, and updates the weights.
// A probability does not compare with a density, so a zero is ranked by its probability, and a positive value by the
// probability of one that is positive and at most as likely.
func (t *TailProbabilities) withZeros(support *Support, d int) float64 {
	x, zero, positive := t.cells[d], 0.0, 0.0
	for k, weight := range t.weights {
		_, own := positivePart(t.emission.state(k, t.emission.partOf(d)))
		zero, positive = zero+weight*own, positive+weight*(1-own)
		if x != 0 {
			own = 1 - own
		}
		t.weights[k] *= own
	}
	sum := floats.Sum(t.weights)
	if !(sum > minDensity) {
		return 0
	}
	floats.Scale(1/sum, t.weights)
	if x == 0 {
		return min(1, zero+min(zero, positive))
	}
	tail := positive * t.levelSet.tail(support, t.columns[d], t.weights, onTailScale(support, x))
	if zero <= tail {
		tail += zero
	}
	return min(tail, 1)
}

// combinedTails joins the tail probabilities of a row's cells.
//
// For continuous cells, the squares of their normal scores add up to a χ² variable, which under one Gaussian is the squared
// Mahalanobis distance. A discrete cell often has a tail probability of 1, and many such would hide a rare one in that sum.
// So discrete cells are tested apart, by their sum and by their least, and Bonferroni's correction joins the tests.
type combinedTails struct{ continuous, discrete sumOfSquares }

type sumOfSquares struct {
	count      int
	sum, least float64
}

func (c *combinedTails) add(tail float64, continuous bool) {
	s := &c.discrete
	if continuous {
		s = &c.continuous
	}
	if s.count == 0 || tail < s.least {
		s.least = tail
	}
	score := numeric.NormalScore(tail/2, 1)
	s.count, s.sum = s.count+1, s.sum+score*score
}

func (s *sumOfSquares) tail() float64 {
	if s.count == 1 {
		return s.least
	}
	return mathext.GammaIncRegComp(float64(s.count)/2, s.sum/2)
}

func (c *combinedTails) probability() float64 {
	tests, least := 0.0, 1.0
	if c.continuous.count > 0 {
		tests, least = tests+1, c.continuous.tail()
	}
	if c.discrete.count > 0 {
		tests, least = tests+1, min(least, float64(c.discrete.count)*c.discrete.least)
	}
	if c.discrete.count > 1 {
		tests, least = tests+1, min(least, c.discrete.tail())
	}
	return min(1, max(1, tests)*least)
}
