package hmm

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/pool"
)

// Viterbi gives the likeliest path through each sequence. The lowest state wins a tie.
func (in *Inference) Viterbi(w *pool.Worker) (Path, error) {
	const mostGroups, leastSpan, mostPointers = 16, 4096, 1 << 20
	span := max(min(in.Data.Len()/mostGroups, mostPointers/in.Model.States()), leastSpan)
	sequences, shared := len(in.Data.Ends), in.newDensities(in.Model)
	path := Path{make([]uint16, in.Data.Len()), make([]float64, sequences)}
	groups := min(sequences, in.tiles, mostGroups)
	err := w.Each(groups, func(w *pool.Worker, group int) (err error) {
		v := newViterbi(in.Model, &shared)
		for sequence := group * sequences / groups; sequence < (group+1)*sequences/groups && err == nil; sequence++ {
			from, to := in.Data.Bounds(sequence)
			path.LogProbabilities[sequence], err = v.decode(w, from, path.States[from:to], span)
		}
		return err
	})
	if err == nil && slices.Contains(path.LogProbabilities, math.Inf(-1)) {
		var row int
		if _, row, err = in.pass(w, wants{}); err == nil {
			err = in.impossible(max(row, 0))
		}
	}
	return path, err
}

// viterbi is the memory in which one worker decodes.
type viterbi struct {
	*kernel.Trellis
	model     *Model
	densities *densities
	back      []uint16 // the best predecessor of each state, at each row of a stretch
}

func newViterbi(m *Model, shared *densities) *viterbi {
	return &viterbi{Trellis: kernel.NewTrellis(&m.chain.logs), model: m, densities: shared.fork()}
}

// decode fills in the path of the sequence that begins at a row, and returns its log-probability.
// It holds back-pointers for about a span of rows at a time.
func (v *viterbi) decode(w *pool.Worker, from int, path []uint16, span int) (float64, error) {
	if v.model.phases != nil {
		return v.decodeStays(w, from, path)
	}
	to := from + len(path)
	first, err := v.densities.from(w, from, to)
	if err != nil {
		return 0, err
	}
	for k, share := range v.model.Start {
		v.Scores[k] = math.Log(share) + first.Plane(k)[0]
	}
	if len(path)-1 > span {
		return v.decodeInStretches(w, from, path, span)
	}
	gain, err := v.advance(w, from+1, to, 0)
	if err != nil {
		return 0, err
	}
	last := floats.MaxIdx(v.Scores)
	path[0] = uint16(v.trace(path[1:], 0, last))
	return gain + v.Scores[last], nil
}

// advance runs the rows [from, to), and keeps their pointers behind those of some earlier rows.
// It returns what it took out of the scores, which end with their largest at 0.
func (v *viterbi) advance(w *pool.Worker, from, to, earlier int) (gain float64, err error) {
	states := len(v.Scores)
	v.back = resize(v.back, (earlier+to-from)*states)
	for row := from; row < to; {
		block, err := v.densities.from(w, row, to)
		if err != nil {
			return 0, err
		}
		v.Advance(block, v.back[(earlier+row-from)*states:][:block.Len()*states])
		if peak := slices.Max(v.Scores); !math.IsInf(peak, -1) {
			gain += peak
			floats.AddConst(-peak, v.Scores)
		}
		row += block.Len()
	}
	return gain, nil
}

// trace follows pointers back from the last state of a path, and returns the state before its first.
func (v *viterbi) trace(path []uint16, earlier, state int) int {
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
