// Package fit finds the best model of a dataset.
//
// A [Request] is a dataset, the [Spec] of a model and the [Options] of a search. [Resolve] validates it
// once, and settles what it leaves open; the result can say what the fit will take (cost.go, memory.go).
// [NewPlan] sets aside any held-out rows (holdout.go) and prepares the rest as a problem. [Plan.Run]
// then makes one search (search.go) for each number of states:
//
//  1. On long data, it searches a subsample first (subsample_search.go).
//  2. It draws many starts (initialisation.go).
//  3. Each start begins a run of EM (baum_welch.go), which SQUAREM accelerates (squarem.go).
//  4. It drops the worse half of the runs after each round (successive_halving.go).
//  5. It tries to escape from the best optima (local_search.go, split_merge.go), and goes back to
//     step 2 until enough runs agree.
//  6. For a semi-Markov model, it searches the sizes of the dwell times (dwell_sizes.go).
//  7. It runs EM from any previous model that the fit is aligned to (alignment.go).
//
// A criterion chooses among the searches (selection.go). The winner is checked on the held-out rows
// (validation.go), refitted to all the data if that was asked for, matched to any previous
// model (alignment_matching.go), and diagnosed (result.go).
//
// The result depends on the request alone, and not on the number of workers
// or on whether rounds were delegated to other replicas (task.go).
package fit
