package hmm

import "github.com/hmmd/hmmd/internal/kernel"

// ViterbiWithin decodes a lone sequence while holding only so many back-pointers.
func (in *Inference) ViterbiWithin(pointers int) (path []uint16, logProbability float64, err error) {
	densities := in.newDensities()
	v := viterbi{Trellis: kernel.NewTrellis(&in.Model.chain.logs), start: in.Model.Start, densities: &densities}
	path = make([]uint16, in.Data.Len())
	logProbability, err = v.decode(nil, 0, path, pointers)
	return path, logProbability, err
}
