package fit

import (
	"cmp"
	"slices"

	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/uncertainty"
)

// Memory estimates, from above, the bytes that planning and running a fit take beyond its data.
// With a Delegate all its counts search at once, and its runs are also held as tasks and outputs.
func (r *Resolved) Memory(workers int, delegated bool) int {
	f := inference.NewFootprint(r.layout, r.maxCount(), r.request.Responses, workers).WithLogit(r.logit.Len())
	sampleRows, features := min(f.Rows, initSampleRows(f.States)+128), countFeatures(r.layout)
	// The initialisation sample has its features, its cells as they are and as they are linked, and those bound.
	sample := 8*sampleRows*(features+2*f.Columns+4) + min(f.Emission.Bound, f.Emission.Bound/max(f.Rows, 1)*sampleRows+80*f.Emission.Levels+1024*f.Columns)
	problem := f.Emission.Estimator + sample
	bytes := f.Chunks() + problem
	if r.request.Refit {
		bytes += problem
	}
	if r.request.Labels != nil {
		bytes += f.Chunks() + 4*f.Rows // the model is judged without them
	}
	if r.request.KeepsPath() {
		bytes += f.Chunks() + r.pathMemory()
	}
	if r.request.KeepUncertainty {
		bytes += uncertainty.ReportBytes(f.WithPhases(r.maxPhases(f.States)), f.Values())
	}
	if r.request.AlignTo != nil {
		bytes += r.alignmentMemory(f)
	}
	if r.request.validates() {
		bytes += r.validationMemory(f)
	}

	if r.request.Dwell == NegativeBinomial { // the passes and the decoding of its phases
		phases := f.WithPhases(r.maxPhases(f.States))
		bytes += workers*(phases.Expect()+phases.Sweep()+phases.Model()) + phases.Diagnose(false) - phases.Chunks()
	}

	// Every count keeps its runs to the end, and as many counts as there are workers search at once.
	searching := 0
	for rank, states := range r.possibleCounts() {
		f.States = states
		runs, work := r.searchMemory(f, sampleRows, features)
		if r.restarts != 1 && f.Rows >= subsampleWorthwhile*minSubsampleRows {
			work += sample // that of the subsample
		}
		if delegated {
			runs *= 3
		}
		bytes += runs
		if rank == 0 {
			searching = max(work, f.Diagnose(false)-f.Chunks(), inference.BytesToEncode*f.Values())
		} else if rank < workers || delegated {
			searching += work / 2
		}
	}
	return bytes + max(searching, r.replicateMemory(workers, delegated))
}

// Values bounds the numbers that the fitted model and the history of its fit are written with.
func (r *Resolved) Values() int { return r.largestModel().Values() + r.request.MaxIterations }

func (r *Resolved) largestModel() inference.Footprint {
	return inference.NewFootprint(r.layout, r.possibleCounts()[0], r.request.Responses, 1).WithLogit(r.logit.Len())
}

// ResultMemory estimates, from above, what a result without a path takes from the end of its fit until it is stored.
func (r *Resolved) ResultMemory() int {
	const copies = 5 // as it was fitted, encoded and read back, and in a backend's buffers
	f := r.largestModel()
	bytes := 4096 + f.Model() + 512*f.States + 8*r.request.MaxIterations + 256*cmp.Or(r.restarts, defaultRestarts) + 8*r.request.TestReplicates
	if r.request.KeepUncertainty || r.request.BootstrapReplicates > 0 {
		bytes += 8 * f.Model()
	}
	return copies * bytes
}

// replicateMemory covers a replicate and its fit on each worker, and the outcomes of all of them.
func (r *Resolved) replicateMemory(workers int, delegated bool) int {
	refits, tests, states := r.request.BootstrapReplicates, r.request.TestReplicates, r.possibleCounts()[0]
	if refits == 0 && tests == 0 {
		return 0
	}
	fits := r.forRefits(states)
	fits.restarts = 1
	if tests > 0 {
		fits = r.forTest(states)
	}
	f := inference.NewFootprint(r.layout, states, r.request.Responses, 1).WithLogit(r.logit.Len())
	rows := f.Rows
	if r.request.HeldOut != nil && r.request.Refit {
		rows += r.request.HeldOut.Responses.Len()
	}
	each := (fits.Memory(1, false) + f.Rows*(8*f.Columns+8)) * ((rows + f.Rows - 1) / f.Rows)
	// There are under twice as many quantities as parameters, beside two for each state, and append leaves spare room.
	outcomes := (refits+4)*(64+2*8*2*(f.Values()+states)) + 64*tests
	if delegated {
		outcomes *= 2
	}
	return min(workers, max(refits, 1+tests))*each + outcomes
}

// possibleCounts lists the numbers of states that may be tried, from the largest.
func (r *Resolved) possibleCounts() []int {
	counts := slices.Clone(r.counts)
	if fewest, largest := counts[0], counts[len(counts)-1]; r.request.StateRange != nil && r.request.ExtendRange {
		for states := 1; states <= r.extensionCap(); states++ {
			if states < fewest || states > largest {
				counts = append(counts, states)
			}
		}
	}
	slices.SortFunc(counts, func(a, b int) int { return b - a })
	return counts
}

// searchMemory gives what one count's runs hold, and what its passes and starts need for a while.
func (r *Resolved) searchMemory(f inference.Footprint, sampleRows, features int) (runs, work int) {
	restarts := cmp.Or(r.restarts, defaultRestarts)
	if isFullyLabelled(r.request.Labels) && !r.layout.Latent() && r.request.HeldOut == nil {
		restarts = 1 // as in newSearch
	}
	alive, side := 1, 1 // runs, and those of them that advance side by side
	if restarts > 1 {
		screened := scale(fullStarts(f.States), restarts, effort(f.Rows, f.States, f.Columns)) // starts, and as many moves after them
		alive, side = 2*restarts+max(restarts, min(f.States, 24), 2*screened), f.Workers
	}
	if r.request.Dwell == NegativeBinomial {
		alive, side = max(alive, restarts+4*f.States+4), f.Workers // see neighbours
	}
	run := 2*f.Model() + 4096
	if r.request.Accelerate {
		run += f.Model() + 3*8*f.Values()
	}
	runs = alive*run + 3*f.Model() + 12*restarts*r.request.MaxIterations

	posterior := 8 * sampleRows * f.States
	work = side*(f.Expect()+posterior+8*sampleRows*6) + max(side*f.Sweep(), f.Sweeps())
	work += min(side, 1+alive/len(partitions)) * 8 * sampleRows * features // one kind of start smooths them all
	if restarts > 1 {
		work += 3*posterior + min(f.Chunks()/2, 16*f.Columns*(2*minSubsampleRows+subsampleRowsPerParameter*f.Values())) // the leaders, and the subsample
	}
	if restarts > 1 && (f.States >= minGuidedStates || r.largestAlphabet() >= minSparseSymbols) {
		work += r.climbingMemory(f, features)
	}
	return runs, work
}

// climbingMemory covers the climbs of a guided search: each one's path and estimated moves, and each worker's excerpt with its runs.
func (r *Resolved) climbingMemory(f inference.Footprint, features int) int {
	const (
		modelsPerClimb   = 4  // the states of all its splits, merges and new divisions
		modelsPerExcerpt = 40 // of two states: six runs with their extrapolations, and their statistics
	)
	rows, pair := min(f.Rows, 2*maxExcerptRows)*(1+r.layout.Order), f
	pair.States = 2
	excerpt := modelsPerExcerpt*pair.Model() + 8*rows*(2*features+4*f.Columns+16) + f.Chunks()/max(f.Rows, 1)*rows
	return min(finalists, f.Workers)*(2*f.Rows+modelsPerClimb*f.Model()) + f.Workers*excerpt
}

// validationMemory covers the two parts, the scoring of each row of both, and any refit.
func (r *Resolved) validationMemory(all inference.Footprint) int {
	held := all
	if r.request.HeldOut != nil {
		held = inference.NewFootprint(r.layout, all.States, r.request.HeldOut.Responses, all.Workers).WithLogit(r.logit.Len())
	}
	bytes := held.Chunks() + max(all.Filter(false)+16*all.Rows, held.Filter(false)+16*held.Rows) + 64*all.Sequences
	if all.Sequences > 1 || r.request.HeldOut != nil && r.request.Refit {
		bytes += 8 * all.Columns * (all.Rows + held.Rows) // the rows are copied
	}
	if r.request.Refit {
		bytes += all.Chunks() + held.Chunks()
	}
	return bytes
}
