package fit

import (
	"math"

	"github.com/hmmd/hmmd/internal/inference"
)

// Cost is about the multiply-adds that the counts which were asked for would take, if no restart converged, with any replicates.
func (r *Resolved) Cost() float64 {
	pass := 0.0
	for _, states := range r.counts {
		pass += inference.DataCost(r.layout, r.request.Responses, r.maxPhases(states)) + inference.LogitCost(r.request.Responses.Len(), states, r.logit.Len(), true)
	}
	passes := float64(max(r.restarts, defaultRestarts)) * float64(max(r.request.MaxIterations, 1))
	if r.request.AlignTo != nil {
		passes += previousStarts * float64(r.request.MaxIterations)
	}
	for stage, count := range r.request.replicateCounts() {
		passes += float64(count * replicatePasses(stage, r.restarts))
	}
	return pass * passes
}

// PlanningCost is about the multiply-adds of fitting one state to all the data, and of setting up the first model and any logit's features.
func (r *Resolved) PlanningCost() float64 {
	const passes = 4 // as the update is repeated, and more often with gaps
	cost := float64(r.counts[0]*(r.counts[0]+r.layout.Size())) + r.logit.Cost(r.request.Responses.Len())
	if r.request.AlignTo != nil {
		cost += r.request.AlignTo.Params.BuildingCost()
	}
	for _, part := range r.request.Parts() {
		// Each update also factors any covariance matrix.
		cost += passes * (inference.DataCost(r.layout, part.Responses, 1) + float64(r.layout.Columns*inference.DensityCost(r.layout)))
	}
	return cost
}

// poolingIsSlow reports whether fitting one state takes long, and longer than it takes to read the data.
func (r *Resolved) poolingIsSlow() bool {
	const maxCost = 1 << 26 // some tens of milliseconds; with more, fewer refusals are left to the job, and its id comes later
	return inference.DensityCost(r.layout) > r.layout.Columns && r.PlanningCost() > maxCost
}

// maxPhases is the most states of the plain chain that a pass may run over.
func (r *Resolved) maxPhases(states int) int {
	if r.request.Dwell == NegativeBinomial {
		return MaxFittedPhases(states)
	}
	return states
}

func (p *problem) passCost(states int) float64 {
	rows := p.chunks.Data.Len()
	return inference.PassCost(rows, states, inference.DensityCost(p.layout)) + inference.LogitCost(rows, states, p.logit.Len(), true)
}

// smallRows is the length of data up to which no search is cut short. A higher limit finds a few more optima, in far more time.
const smallRows = 5000

// effort is the fraction of a full search that the size of a problem allows. Long data has few optima that
// matter, and tells them apart early. A richer family has more, so every family is charged as the plainest is.
func effort(rows, states, columns int) float64 {
	const affordable = 4e5 // the cost of a pass, up to which a search gets full effort
	return min(1, math.Sqrt(affordable/inference.PassCost(rows, states, columns)))
}

func (s *search) effort() float64 {
	return effort(s.chunks.Data.Len(), s.space.States(), s.layout.Columns)
}

// fullStarts is the starts of an attempt, at full effort and with the default restarts.
func fullStarts(states int) int {
	const startsPerState, maxStarts = 14, 112 // more starts find more optima, at a first round each
	return min(startsPerState*states, maxStarts)
}

// scale sizes a number of starts to the restarts that were asked for, and to an effort.
func scale(starts, restarts int, effort float64) int {
	return int(float64(starts*restarts) / defaultRestarts * effort)
}

func (s *search) scaled(starts int) int { return scale(starts, s.restarts, s.effort()) }
