package hmm

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/pool"
)

// mostPointers bounds the back-pointers that a worker holds. A longer sequence is cut into
// segments, and each is run again from a checkpoint when the trace reaches it.
const mostPointers = 1 << 24

// Viterbi gives the likeliest path through each sequence. The lowest state wins a tie.
func (in *Inference) Viterbi(w *pool.Worker) (Path, error) {
	const mostGroups = 16
	sequences, shared := len(in.Data.Ends), in.newDensities()
	path := Path{make([]uint16, in.Data.Len()), make([]float64, sequences)}
	groups := min(sequences, in.tiles, mostGroups)
	err := w.Each(groups, func(w *pool.Worker, group int) (err error) {
		v := viterbi{Trellis: kernel.NewTrellis(&in.Model.chain.logs), start: in.Model.Start, densities: shared.fork()}
		for sequence := group * sequences / groups; sequence < (group+1)*sequences/groups && err == nil; sequence++ {
			from, to := in.Data.Bounds(sequence)
			path.LogProbabilities[sequence], err = v.decode(w, from, path.States[from:to], mostPointers)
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

type viterbi struct {
	*kernel.Trellis
	start       []float64
	densities   *densities
	back        []uint16
	checkpoints []float64
}

// decode fills in the path of the sequence that begins at a row, and returns its log-probability.
func (v *viterbi) decode(w *pool.Worker, from int, path []uint16, pointers int) (float64, error) {
	states, to := len(v.start), from+len(path)
	first, err := v.densities.from(w, from, to)
	if err != nil {
		return 0, err
	}
	for k, share := range v.start {
		v.Scores[k] = math.Log(share) + first.Plane(k)[0]
	}
	total, span := 0.0, max(pointers/states, 1)
	v.back, v.checkpoints = resize(v.back, min(span, len(path))*states), v.checkpoints[:0]
	for row := from + 1; row < to; row += span {
		v.checkpoints = append(v.checkpoints, v.Scores...)
		gain, err := v.advance(w, row, min(row+span, to))
		if err != nil {
			return 0, err
		}
		total += gain
	}
	state := floats.MaxIdx(v.Scores)
	total += v.Scores[state]
	for segment := len(v.checkpoints)/states - 1; segment >= 0; segment-- {
		row := from + 1 + segment*span
		if row+span < to {
			copy(v.Scores, v.checkpoints[segment*states:])
			if _, err := v.advance(w, row, row+span); err != nil {
				return 0, err
			}
		}
		for t := min(span, to-row) - 1; t >= 0; t-- {
			path[row-from+t] = uint16(state)
			state = int(v.back[t*states+state])
		}
	}
	path[0] = uint16(state)
	return total, nil
}

// advance runs the rows [from, to), and returns what it took out of the scores to keep them precise.
func (v *viterbi) advance(w *pool.Worker, from, to int) (gain float64, err error) {
	states := len(v.start)
	for row := from; row < to; {
		block, err := v.densities.from(w, row, to)
		if err != nil {
			return 0, err
		}
		v.Advance(block, v.back[(row-from)*states:][:block.Len()*states])
		if peak := slices.Max(v.Scores); !math.IsInf(peak, -1) {
			gain += peak
			floats.AddConst(-peak, v.Scores)
		}
		row += block.Len()
	}
	return gain, nil
}
