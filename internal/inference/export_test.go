package inference

// ViterbiInSpans decodes a lone sequence in chunks of so many rows.
func (in *Inference) ViterbiInSpans(span int) (path []uint16, logProbability float64, err error) {
	densities := in.newDensities(nil, &in.Model.Emission)
	path = make([]uint16, in.Data.Len())
	logProbability, err = newViterbi(in.Model, in.markov().Chain, densities).decode(nil, 0, path, span, &in.Start, 0)
	return path, logProbability, err
}

// FiltersInLanes reports whether the scaled pass vouches for every row of the filter.
func (in *Inference) FiltersInLanes() bool {
	accurate, _ := in.filterInLanes(nil, in.newFiltered(false))
	return accurate
}

const MinRowsToFilterInLanes = minRowsToFilterInLanes
