package transition

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/kernel"
)

// Features is the standardised features of some data, a column for each.
type Features struct {
	Rows  [][]float64 // in the order of the data
	Cells [][]float64 // in that of kernel.Interleave; only the sweeps need them
	Reach float64     // the largest magnitude among them, or 0 if that is not known
}

// Sizes of the blocks in which matrices are built.
const (
	maxBlockEntries = 1 << 18 // a sweep whose matrices have more builds them again for each direction; more would leave the cache
	stripCells      = 512     // are taken through all the steps of a computation together
	blockRows       = 128     // for the recursions that go row by row
)

var ones = func() []float64 {
	strip := kernel.Aligned(nil, stripCells)
	copy(strip, slices.Repeat([]float64{1}, stripCells))
	return strip
}()

// varying is the chain of a logit over some data. It holds no matrices but those of one block.
type varying struct {
	states, width int       // width is one more than the features
	coefficients  []float64 // for each move, its log-odds at the typical covariates and then its standardised slopes
	possible      []bool
	mild          bool // no predictor is so large that the largest must be taken out before the exponentials
	features      Features
	buffers       *buffers // nil unless the chain is private
}

type buffers struct {
	inLanes, inRows block
	logs            kernel.Planes // of inRows
	step            Step
	columns         [][]float64
	scratch         kernel.Planes
	best, counts    []float64
}

// block is the matrices of some rows or cells, with a plane for each move.
type block struct {
	kernel.Planes
	first int // −1 if it holds none
}

// Chain returns the chain over some features. It reuses the memory of an earlier result, which may be nil.
func (l Logit) Chain(a Matrix, features Features, old Chain) Chain {
	const impossible = -math.MaxFloat64 / 4 // below any predictor, yet safe to subtract from
	const maxMild = 150                     // a predictor whose exponential, either way, is far from kernel.Epsilon
	v, ok := old.(*varying)
	if !ok {
		v = new(varying)
	}
	*v = varying{states: l.States, width: 1 + l.Design.Len(), coefficients: v.coefficients[:0], possible: v.possible[:0], features: features}
	v.mild = features.Reach > 0
	for move, probability := range a.Values {
		from, to := move/l.States, move%l.States
		v.possible = append(v.possible, probability > 0)
		v.coefficients = append(v.coefficients, max(a.logOdds(from, to), impossible))
		for f, slope := range l.Of(from, to) {
			v.coefficients = append(v.coefficients, slope*l.Design.Units[f])
		}
		own := v.coefficients[move*v.width:]
		v.mild = v.mild && (probability == 0 || math.Abs(own[0])+features.Reach*floats.Norm(own[1:], 1) < maxMild)
	}
	return v
}

func (v *varying) States() int { return v.states }

func (v *varying) Private(old Chain) Chain {
	private, ok := old.(*varying)
	if !ok || private.buffers == nil {
		private = &varying{buffers: new(buffers)}
	}
	own := private.buffers
	own.inLanes.first, own.inRows.first = -1, -1
	*private = *v
	private.buffers = own
	return private
}

func (v *varying) LeastProbability() float64 {
	if slices.Contains(v.possible, false) {
		return 0
	}
	return MinProbability
}

// columnsAt gives a constant and the features, from a first row or cell on.
func (v *varying) columnsAt(features [][]float64, first int) [][]float64 {
	columns := append(v.buffers.columns[:0], ones)
	for _, feature := range features {
		columns = append(columns, feature[first:])
	}
	v.buffers.columns = columns
	return columns
}

// build fills a block with the matrices of some rows or cells, and reports whether it held others.
func (v *varying) build(b *block, features [][]float64, first, length int) bool {
	if b.first == first && b.Len() == length {
		return false
	}
	b.first = first
	b.Resize(v.states*v.states, length)
	for done := 0; done < length; done += stripCells {
		columns, strip := v.columnsAt(features, first+done), b.Slice(done, min(done+stripCells, length))
		for from := range v.states {
			v.softmax(strip.Range(from*v.states, v.states), from, columns)
		}
	}
	return true
}

// softmax writes the probabilities of the moves out of a state.
func (v *varying) softmax(moves kernel.Planes, from int, columns [][]float64) {
	for to := range v.states {
		plane, coefficients := moves.Plane(to), v.coefficients[(from*v.states+to)*v.width:]
		switch {
		case !v.mild:
			clear(plane)
			kernel.AddLinear(plane, columns, 0, coefficients)
		case to == from && v.possible[from*v.states+to]:
			copy(plane, ones)
		default:
			kernel.ExpLinear(plane, columns, coefficients)
		}
	}
	if !v.mild {
		v.buffers.scratch.Resize(1, moves.Len())
		kernel.Exponentiate(moves, v.buffers.scratch.Plane(0))
	}
	kernel.Normalise(moves, MinProbability)
	for to, possible := range v.possible[from*v.states:][:v.states] {
		if !possible {
			clear(moves.Plane(to))
		}
	}
}

// blockSteps is how many steps of a sweep have their matrices at a time.
func (v *varying) blockSteps() int { return max(1, maxBlockEntries/(kernel.Lanes*v.states*v.states)) }

// matricesAt gives those of the block that begins at a step of a sweep.
func (v *varying) matricesAt(sweep *kernel.Sweep, cell, step int) kernel.Planes {
	v.build(&v.buffers.inLanes, v.features.Cells, cell+step*kernel.Lanes, min(v.blockSteps(), len(sweep.Resets)-step)*kernel.Lanes)
	return v.buffers.inLanes.Planes
}

func (v *varying) Forward(sweep *kernel.Sweep, cell int) (exponents [kernel.Lanes]int64) {
	for step := 0; step < len(sweep.Resets); step += v.blockSteps() {
		for l, exponent := range sweep.ForwardThrough(v.matricesAt(sweep, cell, step), step) {
			exponents[l] += exponent
		}
	}
	return exponents
}

func (v *varying) Backward(sweep *kernel.Sweep, cell int) (exposure kernel.Row) {
	for step := (len(sweep.Resets) - 1) / v.blockSteps() * v.blockSteps(); step >= 0; step -= v.blockSteps() {
		for l, part := range sweep.BackwardThrough(v.matricesAt(sweep, cell, step), step) {
			exposure[l] += part
		}
	}
	return exposure
}

func (v *varying) AddCounts(statistics []float64, sweep *kernel.Sweep, cell int) {
	for step := 0; step < len(sweep.Resets); step += v.blockSteps() {
		matrices := v.matricesAt(sweep, cell, step)
		strip := max(kernel.Lanes, min(stripCells, maxBlockEntries/v.scratchPlanes()/kernel.Lanes*kernel.Lanes))
		for done := 0; done < matrices.Len(); done += strip {
			length, first := min(strip, matrices.Len()-done), step*kernel.Lanes+done
			v.addStrip(LogitStatistics{statistics, v.states, v.width}, v.columnsAt(v.features.Cells, cell+first),
				matrices.Slice(done, done+length), sweep.Alpha.Slice(first, first+length), sweep.Emission.Slice(first, first+length))
		}
	}
}

func (v *varying) scratchPlanes() int { return pairs(v.width) + 2*v.states + pairs(v.states) }

// addStrip is LogitStatistics.AddMoves for many cells, in which the expected count of i → j is alpha(i)·A(i,j)·factors(j).
func (v *varying) addStrip(statistics LogitStatistics, columns [][]float64, matrices, alpha, factors kernel.Planes) {
	states, scratch, product := v.states, &v.buffers.scratch, 0
	scratch.Resize(v.scratchPlanes(), matrices.Len())
	for f := 1; f < v.width; f++ { // the columns are their own products with the constant
		for g := f; g < v.width; g++ {
			kernel.MultiplyCells(scratch.Plane(product), columns[f], columns[g])
			columns = append(columns, scratch.Plane(product))
			product++
		}
	}
	byLane := kernel.Aligned(v.buffers.counts, states*kernel.Lanes)
	v.buffers.columns, v.buffers.counts = columns, byLane
	weights := scratch.Range(product, scratch.Count()-product)
	for from := range states {
		clear(byLane)
		kernel.WeighMoves(weights, matrices.Range(from*states, states), factors, alpha.Plane(from), byLane, MinProbability)
		counts, first, second := statistics.of(from)
		for to := range counts {
			counts[to] += floats.Sum(byLane[to*kernel.Lanes:][:kernel.Lanes])
		}
		kernel.AddAllProducts(first, weights.Range(states, states), columns[:v.width])
		if states > 1 {
			kernel.AddAllProducts(second, weights.Range(2*states, pairs(states)), columns)
		}
	}
}

func (*varying) FinishCounts([]float64) {}

func (*varying) PrepareLogs() {}

// rowsAround builds the block of so many rows that has a given one, with its logs, and returns that row's place in it.
func (v *varying) rowsAround(row, rows int) int {
	b, first := v.buffers, row/rows*rows
	if !v.build(&b.inRows, v.features.Rows, first, min(rows, len(v.features.Rows[0])-first)) {
		return row - first
	}
	b.logs.Resize(len(v.possible), b.inRows.Len())
	for move, possible := range v.possible {
		logs := b.logs.Plane(move)
		if possible {
			copy(logs, b.inRows.Plane(move))
			kernel.Log(logs)
			continue
		}
		for t := range logs {
			logs[t] = logZero
		}
	}
	return row - first
}

// Into gives the last row's matrix for any row after it.
func (v *varying) Into(row int) *Step {
	rows := blockRows
	if v.buffers == nil {
		v, rows = v.Private(nil).(*varying), 1
	}
	b, t := v.buffers, v.rowsAround(min(row, len(v.features.Rows[0])-1), rows)
	s := &b.step
	s.Matrix, s.Logs = Matrix{s.Values[:0], v.states}, Matrix{s.Logs.Values[:0], v.states}
	for move := range v.possible {
		s.Values, s.Logs.Values = append(s.Values, b.inRows.At(move, t)), append(s.Logs.Values, b.logs.At(move, t))
	}
	s.Predecessors.set(s.Matrix, s.Logs)
	return s
}

func (v *varying) NewTrellis() *kernel.Trellis {
	return &kernel.Trellis{Scores: make([]float64, v.states)}
}

func (*varying) NewLaneTrellis() *kernel.LaneTrellis { return nil }

func (v *varying) Viterbi(trellis *kernel.Trellis, logDensities kernel.Planes, row int, back []uint16) {
	b, scores := v.buffers, trellis.Scores
	b.best = slices.Grow(b.best[:0], v.states)[:v.states]
	for t := range logDensities.Len() {
		place := v.rowsAround(row+t, blockRows)
		for to := range scores {
			best, predecessor := logZero, 0
			for from, score := range scores {
				if reached := score + b.logs.At(from*v.states+to, place); reached > best {
					best, predecessor = reached, from
				}
			}
			b.best[to], back[t*v.states+to] = best+logDensities.At(to, t), uint16(predecessor)
		}
		copy(scores, b.best)
	}
}

// LogitBytes bounds the buffers of a private chain over so many rows.
func LogitBytes(states, features, rows int) int {
	v := varying{states: states, width: 1 + features}
	cells, moves := rows+4*kernel.Lanes, states*states
	block := func(planes, length int) int { return min(planes*length, maxBlockEntries) + 3*kernel.Lanes*planes }
	return 8*(block(moves, cells)+2*block(v.scratchPlanes(), min(cells, stripCells))+2*moves*min(cells, blockRows+2*kernel.Lanes)) + 96*moves + 48*pairs(v.width+1)
}
