package fit

import (
	"math"
	"slices"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/uncertainty"
)

// Bootstrap is the spread of the model's quantities over refits to data that was drawn from it: a parametric bootstrap.
type Bootstrap struct {
	Replicates int `cbor:"Replicates"`
	// The replicates that the figures leave out.
	Failed    int `cbor:"Failed"`    // their refit broke down, or a state collapsed in it
	Unvisited int `cbor:"Unvisited"` // they have no row of some state

	Confidence float64             `cbor:"Confidence"`
	Arrays     []uncertainty.Array `cbor:"Arrays"` // the layout of the three below, which have NaN for what is unknown
	Errors     []float64           `cbor:"Errors"`
	Lower      []float64           `cbor:"Lower"`
	Upper      []float64           `cbor:"Upper"`
}

// bootstrap refits replicates of a search's data.
func (g *generator) bootstrap(w *pool.Worker, progress *Progress, delegate Delegate) (*Bootstrap, []fault.Warning, error) {
	estimates, err := uncertainty.Quote(w, g.model)
	if err != nil {
		return nil, nil, err
	}
	b := &Bootstrap{Replicates: g.request.BootstrapReplicates, Confidence: g.request.Confidence, Arrays: estimates.Arrays}
	outcomes, err := g.run(w, Bootstrapping, b.Replicates, progress, delegate)
	if err != nil {
		return nil, nil, err
	}
	var refits [][]float64
	for _, o := range outcomes {
		switch {
		case o.Unvisited:
			b.Unvisited++
		case o.Values == nil:
			b.Failed++
		default:
			refits = append(refits, o.Values)
		}
	}
	values := make([]float64, len(refits))
	for i, estimate := range estimates.Values {
		w.Poll()
		for j, refit := range refits {
			values[j] = refit[i]
		}
		standardError, lower, upper := estimates.Scales[i].Percentiles(estimate, values, b.Confidence)
		b.Errors, b.Lower, b.Upper = append(b.Errors, standardError), append(b.Lower, lower), append(b.Upper, upper)
	}
	g.dropFalseCertainty(b)
	return b, b.warnings(), nil
}

// dropFalseCertainty marks as unknown what the replicates agree on only because the model sits on a bound: the start of a
// lone sequence, a move that none of them makes, the stay in a state that none of them leaves, and then the long-run shares.
func (g *generator) dropFalseCertainty(b *Bootstrap) {
	unseen := 0.5 / float64(g.data.Responses.Len()) // a move that was made once has twice this probability, or more
	first, neverLeft := 0, false
	for _, array := range b.Arrays {
		for i := first; i < first+array.Len(); i++ {
			unknown := false
			switch array.Name {
			case "start":
				unknown = len(g.data.Responses.Ends) == 1 && !g.model.StationaryStart
			case "transition":
				unknown = b.Upper[i] < unseen || b.Lower[i] > 1-unseen
			case "dwell.means", "mean_stays":
				unknown = b.Lower[i] > 1/unseen || b.Upper[i] < 1+unseen
				neverLeft = neverLeft || b.Lower[i] > 1/unseen
			case "long_run":
				unknown = neverLeft
			}
			if unknown {
				b.drop(i)
			}
		}
		first += array.Len()
	}
}

// dropSeparated marks as unknown the coefficients of each regression or move that has no finite best estimate.
// Their spread would show only where the refits stopped.
func (s *search) dropSeparated(b *Bootstrap) {
	for _, move := range s.separated.moves {
		b.dropCoefficients(covariate.OfTransitions, move.From, move.To)
	}
	for _, place := range s.separated.emissions {
		b.dropCoefficients(covariate.OfEmissions, place.State, slices.Index(s.model.Emission.Regressed(), place.Column))
	}
}

// dropCoefficients drops the intercept and the slopes of a state's column, or of its move to a state.
func (b *Bootstrap) dropCoefficients(field string, state, target int) {
	first := 0
	for _, array := range b.Arrays {
		if array.Name == field+".slopes" || array.Name == field+".intercepts" {
			count := array.Len() / (array.Shape[0] * array.Shape[1])
			for i := range count {
				b.drop(first + (state*array.Shape[1]+target)*count + i)
			}
		}
		first += array.Len()
	}
}

func (b *Bootstrap) drop(i int) {
	b.Errors[i], b.Lower[i], b.Upper[i] = math.NaN(), math.NaN(), math.NaN()
}

func (b *Bootstrap) warnings() (warnings []fault.Warning) {
	if lost := b.Failed + b.Unvisited; float64(lost) > maxLostShare*float64(b.Replicates) {
		warnings = append(warnings, fault.Warnf("replicates_left_out",
			"of %d bootstrap replicates, %d never visited some state and %d could not be refitted, so the intervals may be too narrow; "+
				"that happens where a state has very few rows or stays", b.Replicates, b.Unvisited, b.Failed))
	}
	// The least and the greatest of n values bound a further one with probability (n − 1)/(n + 1).
	if refits, needed := b.Replicates-b.Failed-b.Unvisited, math.Round(2/(1-b.Confidence))-1; float64(refits) < needed {
		warnings = append(warnings, fault.Warnf("too_few_replicates",
			"intervals with confidence %v need at least %.0f refits, and rest on %d; raise n_bootstrap", b.Confidence, needed, refits))
	}
	return warnings
}

// maxLostShare is the share of replicates that may be left out without a warning.
const maxLostShare = 0.1

// refitReplicate fits a replicate by one run from the model that it was drawn from, and quotes the result. It takes the true state of each row.
func (g *generator) refitReplicate(w *pool.Worker, data *series.Dataset, states []uint16) (o outcome, err error) {
	p, err := g.refitPlan.newProblem(w, data)
	if err != nil {
		return o, err
	}
	visited := make([]bool, g.model.States())
	for row, state := range states {
		visited[state] = visited[state] || p.chunks.Rows.IsObserved(data.Responses, row)
	}
	for k, rows := range g.source.Rows {
		const leastRows = 0.5 // with fewer, the real data did not visit the state either
		if !visited[k] && rows >= leastRows {
			return outcome{Unvisited: true}, nil
		}
	}
	s, err := p.newSearch(w, g.model.States(), new(Progress), nil)
	if err != nil {
		return o, err
	}
	if err := s.findFrom(w, g.model); err != nil || len(s.ended) == 0 {
		return o, err
	}
	best := s.ended[0]
	if best.stop == Failed || best.degeneracy.Collapsed && !g.source.Collapsed {
		return o, nil
	}
	order, err := s.match(w, best, states)
	if err != nil {
		return o, err
	}
	matched, err := best.current.Reordered(w, order)
	if err != nil {
		return o, err
	}
	quantities, err := uncertainty.Quote(w, matched)
	if err != nil {
		return o, err
	}
	return outcome{Values: quantities.Values}, nil
}

// match gives, for each true state, the state of a run that stands for it. Among those that the constraints let
// trade places, it takes the assignment under which the fewest rows are decoded wrongly. That compares states
// in all that they do, whatever their family and covariates, and even if they differ only in their moves.
func (s *search) match(w *pool.Worker, r *run, truth []uint16) ([]int, error) {
	decoded, err := s.posterior(w, r.current)
	if err != nil {
		return nil, err
	}
	states := s.space.States()
	shared := slices.Collect(slices.Chunk(make([]float64, states*states), states))
	for k := range states {
		shared[k][k] = 0.5 / float64(states) // under one row in all, so that only a tie keeps the numbers as they are
	}
	for row, state := range decoded.States {
		shared[truth[row]][state]++
	}
	order := numeric.Indices(states)
	for _, group := range s.groupStates(states, s.space.EquallyConstrained) {
		costs := make([][]float64, len(group))
		for i, a := range group {
			for _, b := range group {
				costs[i] = append(costs[i], -shared[a][b])
			}
		}
		for i, j := range numeric.Assign(costs) {
			order[group[i]] = group[j]
		}
	}
	return order, nil
}
