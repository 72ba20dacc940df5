package inference

import (
	"math"
	"slices"
	"sync"
	"unsafe"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/transition"
)

// Path is a state for each row of the data.
type Path struct {
	States           []uint16
	LogProbabilities []float64 // for each sequence, of its path and rows together; −Inf if the path is infeasible
}

// maxViterbiGroups is how many tasks the sequences are divided among, or chunks a long one is cut into if memory allows.
const maxViterbiGroups = 16

// Viterbi gives the likeliest path through each sequence (Viterbi, 1967). The lowest state wins a tie.
func (in *Inference) Viterbi(w *pool.Worker) (Path, error) {
	sequences, shared := len(in.Data.Ends), in.newDensities(w, &in.Model.Emission)
	path := Path{in.statePerRow(), make([]float64, sequences)}
	groups := min(sequences, in.tiles, maxViterbiGroups)
	err := w.Each(groups, func(w *pool.Worker, group int) (err error) {
		v := newViterbi(in.Model, in.markov().Chain, shared)
		defer v.returnPointers()
		for sequence := group * sequences / groups; sequence < (group+1)*sequences/groups && err == nil; sequence++ {
			from, to := in.Data.Bounds(sequence)
			path.LogProbabilities[sequence], err = v.decode(w, from, path.States[from:to], viterbiSpan(to-from-1, in.Model.States()), &in.Start, sequence)
		}
		return err
	})
	if err == nil && slices.Contains(path.LogProbabilities, math.Inf(-1)) {
		var row int
		_, row, err = in.pass(w, outputs{})
		if err == nil {
			err = in.impossible(max(row, 0))
		}
	}
	return path, err
}

// statePerRow is perRow for a path.
func (in *Inference) statePerRow() []uint16 {
	const statesPerNumber = 4
	if in.Allocate == nil {
		return make([]uint16, in.Data.Len())
	}
	numbers := in.Allocate(ceilDiv(in.Data.Len(), statesPerNumber))
	return unsafe.Slice((*uint16)(unsafe.Pointer(&numbers[0])), in.Data.Len())
}

// viterbi is the memory in which one worker decodes.
type viterbi struct {
	*kernel.Trellis
	model     *model.Model
	chain     transition.Chain
	densities *densities
	before    []float64     // the scores before a block
	flat      kernel.Planes // one row of log-densities that are all 0
	back      []uint16      // the best predecessor of each state, at each row of a chunk
}

func newViterbi(m *model.Model, chain transition.Chain, shared *densities) *viterbi {
	v := &viterbi{Trellis: chain.NewTrellis(), model: m, chain: chain.Private(nil), densities: shared.fork()}
	v.flat.Resize(m.States(), 1)
	return v
}

// Faulting in fresh pages for the back-pointers can take as long as finding them, so their memory is reused.
var pointerBuffers = sync.Pool{New: func() any { return new([]uint16) }}

// reservePointers makes room for a number of them, and keeps any that are there.
func (v *viterbi) reservePointers(count int) {
	if v.back == nil {
		v.back = *pointerBuffers.Get().(*[]uint16)
	}
	v.back = resize(v.back, count)
}

func (v *viterbi) returnPointers() {
	if v.back != nil {
		pointerBuffers.Put(new(v.back))
		v.back = nil
	}
}

// decode fills in the path of the sequence that begins at a row, and returns its log-probability.
// It holds back-pointers for about a span of rows at a time.
func (v *viterbi) decode(w *pool.Worker, from int, path []uint16, span int, start *Start, sequence int) (float64, error) {
	if v.model.Markov().Owners != nil {
		return v.decodeSemiMarkov(w, from, path, start, sequence)
	}
	to := from + len(path)
	first, err := v.densities.from(w, from, to)
	if err != nil {
		return 0, err
	}
	copy(v.Scores, start.logsOf(v.model.Markov(), sequence))
	firstRow := addDensities(v.Scores, first, 0) + v.rebase()
	if len(path)-1 > span {
		rest, err := v.decodeInParallel(w, from, path, span)
		return firstRow + rest, err
	}
	gain, err := v.advance(w, from+1, to, 0)
	if err != nil {
		return 0, err
	}
	last := floats.MaxIdx(v.Scores)
	path[0] = uint16(v.backtrack(path[1:], 0, last))
	return firstRow + gain + v.Scores[last], nil
}

// advance runs the rows [from, to), and keeps their pointers behind those of some earlier rows.
// It returns what it took out of the scores, which end with their largest at 0.
func (v *viterbi) advance(w *pool.Worker, from, to, earlier int) (gain float64, err error) {
	states := len(v.Scores)
	v.reservePointers((earlier + to - from) * states)
	for row := from; row < to; {
		block, err := v.densities.from(w, row, to)
		if err != nil {
			return 0, err
		}
		gain += v.advanceBlock(row, block, v.back[(earlier+row-from)*states:][:block.Len()*states])
		row += block.Len()
	}
	return gain, nil
}

// steepestFall is how far the best score may fall within a block while rounding stays near 1e-9.
// A lower limit would send more data of many columns, or of poor fit, the slow way.
const steepestFall = 1e7

// advanceBlock is advance for one block. The kernel adds up log-densities as they are, so an outlier
// rounds away every later difference. Such a block is taken again, and rebased at every row.
func (v *viterbi) advanceBlock(row int, block kernel.Planes, back []uint16) (gain float64) {
	v.before = append(v.before[:0], v.Scores...)
	v.chain.Viterbi(v.Trellis, block, row, back)
	gain = v.rebase()
	if gain > -steepestFall {
		return gain
	}
	copy(v.Scores, v.before)
	gain = 0
	for t := range block.Len() {
		v.chain.Viterbi(v.Trellis, v.flat, row+t, back[t*len(v.Scores):][:len(v.Scores)])
		gain += addDensities(v.Scores, block, t) + v.rebase()
	}
	return gain
}

// rebase takes the largest score out of all, and returns it; or 0 if no path is possible.
func (v *viterbi) rebase() float64 {
	peak := slices.Max(v.Scores)
	if math.IsInf(peak, -1) {
		return 0
	}
	floats.AddConst(-peak, v.Scores)
	return peak
}

// backtrack follows pointers back from the last state of a path, and returns the state before its first.
func (v *viterbi) backtrack(path []uint16, earlier, state int) int {
	states := len(v.Scores)
	back := v.back[earlier*states:]
	for t := len(path) - 1; t >= 0; t-- {
		path[t] = uint16(state)
		// Staying is the common case, and a branch lets the processor run ahead of the loads.
		for before := back[t*states+state]; int(before) != state; {
			state = int(before)
		}
	}
	return state
}
