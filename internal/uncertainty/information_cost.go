package uncertainty

import "github.com/hmmd/hmmd/internal/inference"

// ObserveBytes bounds what Observe allocates for so many free parameters, beside the bound data.
func ObserveBytes(f inference.Footprint, parameters int) int {
	const matrices, perValue = 10, 256 // of the information's size; the bytes that describe one value to a chart
	parameters = min(parameters, MaxParameters)
	// A worker has a pass, the forms of the chain and the models on either side of a point, and two states for each coordinate.
	// A shared parameter needs that for every state, and a list that grows may hold twice its length.
	states := 4 * 8 * parameters * f.States * (f.Emission.Parameters + f.Emission.Derived + 16)
	worker := f.Expect() + f.Sweep() + 3*f.Model() + 96*f.States*f.States + states
	jacobian := 8 * parameters * (2*parameters + f.States*(1+f.Emission.Parameters))
	return min(f.Workers, parameters+1)*worker + f.Sweeps() + 8*matrices*parameters*parameters + jacobian + perValue*f.Values()
}
