package job

import (
	"math"
	"slices"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
)

// Limits on a job of groups. All its models are stored in one transaction, which these keep short.
const (
	MaxGroups      = 2000
	MaxGroupValues = 3_000_000 // the numbers that all its models and their histories are written with
)

// Group is a part of a job's data that gets a model of its own.
type Group struct {
	Value string       `cbor:"Value"`        // that its rows have in the column of groups, or its sequence's number
	Name  string       `cbor:"Name"`         // of its model
	Err   *fault.Error `cbor:"Err,omitzero"` // why it has no model
}

// GroupResult is what an ended job keeps of a group. The whole result is kept with the model.
type GroupResult struct {
	Group

	// The rest is zero if it has an error.
	ModelID      uuid.UUID `cbor:"ModelID"`
	ModelVersion int       `cbor:"ModelVersion"`
	fit.Criteria
	Observations int             `cbor:"Observations"`
	Converged    bool            `cbor:"Converged"`
	AlignedTo    string          `cbor:"AlignedTo,omitzero"` // the id of a model
	Warnings     []fault.Warning `cbor:"Warnings"`
}

// Fit is one of a job's fits.
type Fit struct {
	Group    *Group        // nil if the fit is to all the data
	Resolved *fit.Resolved // nil if the group has an error
}

// Fits is what a job computes: one fit to all the data, or one for each group.
type Fits []Fit

// Groups counts the groups, and is 0 for a fit to all the data.
func (fits Fits) Groups() int {
	if fits[0].Group == nil {
		return 0
	}
	return len(fits)
}

// sum adds up a measure of the fits that can be run.
func sum[N int | float64](fits Fits, measure func(*fit.Resolved) N) (total N) {
	for _, f := range fits {
		if f.Resolved != nil {
			total += measure(f.Resolved)
		}
	}
	return total
}

// SizeClass is the same for jobs whose worst-case costs are within a factor of 32.
func (fits Fits) SizeClass() int { return int(math.Log2(max(sum(fits, (*fit.Resolved).Cost), 1)) / 5) }

// PlanningCost bounds the multiply-adds of NewPlan.
func (fits Fits) PlanningCost() float64 { return sum(fits, (*fit.Resolved).PlanningCost) }

// Values bounds the numbers that the models and their histories are written with.
func (fits Fits) Values() int { return sum(fits, (*fit.Resolved).Values) }

// Needs is the room that the caps must have before the job is accepted. The size of a model is known only once it is
// fitted, so one model may overstep the cap on bytes. Many must have room for the least that they take.
func (fits Fits) Needs() Usage {
	if fits.Groups() == 0 {
		return Usage{Models: 1, Bytes: 1}
	}
	const minBytes = 1024 // of any fitted model's record
	models := sum(fits, func(*fit.Resolved) int { return 1 })
	return Usage{Models: models, Bytes: models * minBytes}
}

// DataBytes is the memory that the data takes.
func (fits Fits) DataBytes() int {
	return sum(fits, func(r *fit.Resolved) int { return new(r.Request()).Bytes() })
}

// Memory estimates, from above, the bytes that the job takes beyond its data. See fit.Resolved.Memory.
func (fits Fits) Memory(workers int, delegated bool) int {
	if fits.Groups() == 0 {
		return fits[0].Resolved.Memory(workers, delegated)
	}
	// As many groups as there are workers are fitted at once, and any one of them may get all the workers.
	var alone []int
	bytes := 0
	for _, f := range fits {
		if f.Resolved != nil {
			alone = append(alone, f.Resolved.Memory(1, false))
			bytes = max(bytes, f.Resolved.Memory(workers, false)-alone[len(alone)-1])
		}
	}
	slices.Sort(alone)
	for _, each := range alone[max(len(alone)-workers, 0):] {
		bytes += each
	}
	return bytes + sum(fits, (*fit.Resolved).ResultMemory)
}
