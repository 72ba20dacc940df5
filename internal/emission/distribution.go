package emission

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// distribution is a family over a group of columns. It holds no parameters.
// A family of one column implements scalar instead, and univariate supplies the rest.
type distribution interface {
	// shape says how much room one state needs.
	shape() shape
	// footprint bounds the bytes that prepare allocates, and those that one worker needs to evaluate the columns.
	footprint(columns []series.Column, rows int) (prepared, scratch int)
	// prepare derives from the data, once, what every iteration needs.
	prepare(w *pool.Worker, x *input)

	// precompute validates a state's parameters and fills in what is derived from them.
	precompute(s state) error
	// addLogDensity adds the log-density of the cells from onward to out; nothing for missing cells.
	addLogDensity(s state, x *input, from int, out []float64)
	// marginal is the distribution of one of its columns, for forecasts and residuals.
	marginal(s state, column int) marginal
	// sampler returns a function that draws its cells. Only a support with Trials heeds the trials.
	sampler(s state, random *rand.Rand, trials int) func(cells []float64)
	// distance is the Bhattacharyya distance between two states for one trial, if it has a closed form.
	// Only a regression heeds the pasts, over which it averages.
	distance(a, b state, pasts [][]float64) (distance float64, known bool)

	// guess sets parameters that lie among the data, as a centre for the first update.
	guess(s state, x *input)
	// statsSize and accumulate give the E-step's statistics. They are not used if the shape is tabulated.
	statsSize() int
	accumulate(s state, x *input, from int, weights, stats []float64)
	// update is the M-step: it maximises the expected log-likelihood, and may overwrite the statistics.
	update(s state, x *input, stats []float64, c constraints)
	// encode and decode map parameters to and from unit-free coordinates in which any point is valid.
	encode(s state, coordinates []float64, c constraints)
	decode(s state, coordinates []float64, c constraints)

	// The rest find degenerate states. They are used only if a parameter has the role Spread.

	// mass is the weight of the rows that the spread rests on.
	mass(stats []float64) float64
	// narrow counts a state's principal variances that are under limit, in units of the
	// columns' scales, and gives the least if it is.
	narrow(s state, c constraints, limit float64) (count int, least float64)
	// pieces lists the Gaussians that a state is made of, or tends to as it narrows.
	pieces(s state, stats []float64) []gaussianPiece
}

type shape struct {
	columns int
	fields  []field // in the order in which they lie in a state's parameters
	derived int
	// A tabulated distribution takes one column. It is evaluated once for each distinct value, or level, and its
	// statistics are the weight of each level and then that of the missing rows. So it needs no sufficient statistics.
	tabulated bool
}

// field is a run of one parameter's entries.
type field struct {
	*Parameter
	size     int
	repeated bool // it has the same values as the parameter's first field
}

// state is the parameters of one part in one state, with what is derived from them.
type state struct {
	params, derived []float64
	worker          *pool.Worker // to poll during long work on it; see Emission.On
}

// constraints bound the update of one part in one state.
type constraints struct {
	fixed       []bool    // for each parameter
	scales      []float64 // for each column, its own unit
	floorUnits  []float64 // for each column
	floor       float64   // on variances, in floorUnits
	pseudocount float64
	// priorWeight is the number of earlier rows in an online update. Their statistics are taken to be those that
	// the parameters imply.
	priorWeight float64
	trials      float64 // in each of those rows
}

// set changes a parameter unless it is fixed.
func (c constraints) set(params []float64, i int, value float64) {
	if !c.fixed[i] {
		params[i] = value
	}
}

// leastSpread is the floor on a standard deviation, in a part of one column.
func (c constraints) leastSpread() float64 { return math.Sqrt(c.floor) * c.floorUnits[0] }

// inner applies the constraints to the emission that a distribution wraps, whose states' parameters come after its own.
func (c constraints) inner(l *Layout, states int) (t Estimator, fixed []bool) {
	return Estimator{Layout: l, scales: c.scales, floorUnits: c.floorUnits, floor: c.floor}, c.fixed[len(c.fixed)-states*l.size:]
}

// blend averages a statistic of the earlier rows with that of some mass of new ones.
func (c constraints) blend(old, fresh, mass float64) float64 {
	return fresh + (old-fresh)*(c.priorWeight/(c.priorWeight+mass))
}

// input is a part's cells or, if it is tabulated, their levels.
type input struct {
	columns  [][]float64 // prepare may have added some
	gaps     []gapWindow // nil unless some rows are partly missing
	window   int         // the cells in each of those; prepare is given the number that will be evaluated at a time, or 0
	inner    *Rows       // the same cells, for a distribution that is made of another
	positive *input      // the same cells with the zeros missing, for a hurdle
	centres  []float64   // a number from each column, the same in any order of the cells

	features [][]float64 // of the covariates, standardised
	// A regression gives its noise shifted columns, which hold one strip, from the first cell on. The gaps are still those of all the cells.
	shifted bool
	first   int
}

// scratch is borrowed memory, so that an iteration allocates nothing.
type scratch struct {
	cells, factors             []float64
	plain, weighted, completed kernel.Planes
	input                      input
	columns, addends           [][]float64
	partial                    partialRows
	radii                      []radii
	glmRows                    glmRows
	marks                      []bool
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func borrow(size int) *scratch {
	s := scratches.Get().(*scratch)
	s.cells = slices.Grow(s.cells[:0], size)[:size]
	return s
}

// origin reuses the cells as centres for columns that are centred already.
func (s *scratch) origin(columns int) []float64 {
	clear(s.cells[:columns])
	return s.cells[:columns]
}

func (s *scratch) release() {
	s.partial.forget()
	s.input, s.glmRows = input{}, glmRows{}
	clear(s.columns)
	scratches.Put(s)
}

// multiple is some cells times a factor.
type multiple struct {
	factor float64
	cells  []float64
}

// add adds the sum of some multiples to out, and nothing where that is NaN.
func (s *scratch) add(out []float64, multiples ...multiple) {
	s.addends, s.factors = s.addends[:0], s.factors[:0]
	for _, m := range multiples {
		s.addends, s.factors = append(s.addends, m.cells), append(s.factors, m.factor)
	}
	kernel.AddLinear(out, s.addends, 0, s.factors)
	clear(s.addends) // so that the pool keeps no data alive
}

// fill sets every cell to a value, at the speed of copy.
func fill(cells []float64, value float64) {
	for done := copy(cells, []float64{value}); done < len(cells); done *= 2 {
		copy(cells[done:], cells[:done])
	}
}
