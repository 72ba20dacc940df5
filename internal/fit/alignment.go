package fit

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/transition"
)

// Previous is the model that a fit is aligned to. It is a copy, so the fit does not need the stored model again.
type Previous struct {
	ID     string       `cbor:"ID"`
	Params model.Params `cbor:"Params"`
}

// Alignment says how the states of a result match those of the previous model.
type Alignment struct {
	PreviousID string  `cbor:"PreviousID"`
	Matches    []Match `cbor:"Matches"` // for each state
	Dropped    []int   `cbor:"Dropped"` // the previous states that none stands for
}

// Match pairs a state with a previous one. Both measures run from 0 to 1, which they reach between equal models.
type Match struct {
	Previous int     `cbor:"Previous"` // or Unmatched
	Overlap  float64 `cbor:"Overlap"`  // of the rows that each model gives its state
	Affinity float64 `cbor:"Affinity"` // of their emissions
}

// Unmatched is the previous state of a new one, of which there are some if the number of states has grown.
const Unmatched = -1

// Similarity is high only if two states take the same rows and describe them alike.
func (m Match) Similarity() float64 { return m.Overlap * m.Affinity }

// buildPrevious returns the model to align to, or nil. It refuses one that describes other quantities than the fit does.
func (r *Resolved) buildPrevious(w *pool.Worker) (*model.Model, error) {
	if r.request.AlignTo == nil {
		return nil, nil
	}
	previous, _, err := model.NewOn(w, r.request.AlignTo.Params)
	if err != nil {
		return nil, err
	}
	refuse := func(format string, args ...any) (*model.Model, error) {
		return nil, fault.Errorf(fault.InvalidField, "align_to: "+format, args...)
	}
	theirs, ours := previous.Recipe, r.request.Recipe
	switch {
	case theirs.Transform != ours.Transform:
		return refuse("the model has the transform %s, and this fit has %s", cmp.Or(theirs.Transform, "none"), cmp.Or(ours.Transform, "none"))
	case hasHeaders(theirs) && hasHeaders(ours) && !slices.EqualFunc(theirs.Columns, ours.Columns, strings.EqualFold):
		return refuse("the model has the columns %s, and this fit has %s", fault.Names(theirs.Columns), fault.Names(ours.Columns))
	case previous.Emission.Columns != r.layout.Columns:
		return refuse("the model has %s, and this fit has %d", fault.Count(previous.Emission.Columns, "column"), r.layout.Columns)
	}
	for d := range r.layout.Columns {
		old, own := previous.Emission.Family(d), r.layout.Family(d)
		if old.Support.Name != own.Support.Name && (!old.Support.IsReal() || own.Support.Symbolic) {
			return refuse("column %s is %s in the model, which cannot describe the values of %s", ours.Name(d), old.Type, own.Type)
		}
	}
	return previous, nil
}

// hasHeaders reports whether a recipe knows its columns by name, and not by position alone.
func hasHeaders(r series.Recipe) bool {
	return slices.ContainsFunc(r.Columns, func(name string) bool { return strings.Trim(name, "0123456789") != "" })
}

// previousStarts is the runs that begin from the previous model.
const previousStarts = 3

// tryPrevious adds to a search that has ended the best run from the previous model. Coming last, it leaves
// the search's own course as it would be without it, so the result can only improve.
func (s *search) tryPrevious(w *pool.Worker) error {
	if s.previous == nil || s.previous.States() != s.space.States() {
		return nil
	}
	warm := *s
	warm.ended, warm.firstRound = nil, longestFirstRound
	starts, err := warm.startsFromPrevious(w)
	if err != nil {
		return err
	}
	first := warm.drawn
	err = warm.successiveHalving(w, len(starts), len(starts), func(_ *pool.Worker, number int, _ *rand.Rand) *run { return starts[number-first] })
	if err == nil {
		err = warm.refine(w)
	}
	if err != nil || len(warm.ended) == 0 || len(warm.ended[0].history) == 0 {
		return err
	}
	best := warm.ended[0]
	switch {
	case len(s.ended) == 0 || best.beats(s.ended[0]):
		s.agreeing, s.repeated, s.explored = 1, false, best
	case !s.ended[0].beats(best):
		s.agreeing, s.repeated = min(s.agreeing+1, s.restarts), true
	}
	place := slices.IndexFunc(s.ended, func(r *run) bool { return best.beats(r) || !r.beats(best) && best.objective() > r.objective() })
	if place < 0 {
		place = len(s.ended)
	}
	s.ended = slices.Insert(s.ended, place, best)
	return nil
}

// startsFromPrevious gives the previous model as it is, then loosened in case it rules out some of the data, and then
// estimated anew from the rows that it gives each state, which also serves if the symbols or the family have changed.
func (s *search) startsFromPrevious(w *pool.Worker) ([]*run, error) {
	const name = "align_to"
	adopted, err := s.space.Adopt(w, s.previous)
	if err != nil {
		return nil, err
	}
	sizes := s.previous.Process.Sizes()
	sizesAreFree := adopted.Process.Sizes() != nil && s.request.Initial.Dwell == nil
	if sizesAreFree && sizes != nil && transition.Phases(sizes) <= MaxFittedPhases(len(sizes)) {
		adopted.Process = s.previous.Process
	}
	sample := s.initSample(w)
	decoded, err := decodeLeniently(w, s.previous, legibleTo(s.previous, s.data.Select(sample.spans).Responses))
	if err != nil {
		return nil, err
	}
	var weights kernel.Planes
	weights.Resize(adopted.States(), sample.len())
	for i, probability := range decoded.posteriors {
		weights.Plane(i % adopted.States())[i/adopted.States()] = probability
	}
	estimated := s.space.Copy(adopted)
	s.fitToSample(w, estimated, weights, s.stream(s.drawn))
	return []*run{s.admit(w, name, s.space.Copy(adopted), false), s.resume(w, name, adopted), s.resume(w, name, estimated)}, nil
}

// alignToPrevious numbers and names the states of the search's model after those of the previous one.
func (s *search) alignToPrevious(w *pool.Worker) (*Alignment, []fault.Warning, error) {
	if s.previous == nil {
		return nil, nil, nil
	}
	comparison, err := compareStates(w, s.previous, s.model, s.data.Responses)
	if err != nil {
		return nil, nil, err
	}
	matches := comparison.bestMatches()
	order := s.orderLike(matches)
	s.model, err = s.model.Reordered(w, order)
	if err != nil {
		return nil, nil, err
	}
	a := &Alignment{PreviousID: s.request.AlignTo.ID, Dropped: numeric.Indices(s.previous.States())}
	for _, source := range order {
		a.Matches = append(a.Matches, matches[source])
		a.Dropped = slices.DeleteFunc(a.Dropped, func(k int) bool { return k == matches[source].Previous })
	}
	s.model.Names, s.model.Recipe = s.request.StateNames, s.request.Recipe
	if s.model.Names == nil {
		s.model.Names = a.inheritNames(s.previous.Names)
	}
	return a, a.warnings(s.model.StateNames()), nil
}

// orderLike puts the states in the order of their matches, with new ones last, as far as labels and constraints let them trade places.
func (s *search) orderLike(matches []Match) []int {
	order := numeric.Indices(len(matches))
	for _, group := range s.groupStates(len(matches), s.space.EquallyConstrained) {
		sorted := slices.SortedStableFunc(slices.Values(group), func(a, b int) int { return cmp.Compare(matches[a].rank(), matches[b].rank()) })
		for i, k := range group {
			order[k] = sorted[i]
		}
	}
	return order
}

func (m Match) rank() int {
	if m.Previous == Unmatched {
		return model.MaxStates
	}
	return m.Previous
}

// inheritNames gives each state the name of its match. A default name follows the state's own number.
func (a *Alignment) inheritNames(previous []string) (names []string) {
	for k := 0; previous != nil && k < len(a.Matches); k++ {
		name := model.DefaultName(k)
		if old := a.Matches[k].Previous; old != Unmatched && previous[old] != model.DefaultName(old) {
			name = previous[old]
		}
		names = append(names, name)
	}
	return names
}

func (a *Alignment) warnings(names []string) (warnings []fault.Warning) {
	const (
		minSimilarity = 0.5 // about that of a state which moved by over two standard deviations, or kept half its rows
		maxListed     = 8
	)
	var changed, renumbered []string
	for k, m := range a.Matches {
		if m.Previous != Unmatched && m.Similarity() < minSimilarity {
			changed = append(changed, fmt.Sprintf("%.40q (%.2f)", names[k], m.Similarity()))
		}
		if m.Previous != Unmatched && m.Previous != k {
			renumbered = append(renumbered, fmt.Sprintf("%d is now %d", m.Previous, k))
		}
	}
	list := func(items []string) string {
		return fault.List(items, maxListed, func(item string) string { return item })
	}
	if changed != nil {
		warnings = append(warnings, fault.Warnf("state_changed",
			"some states no longer mean what they did in the model of align_to, since their similarity to it is under %v: %s", minSimilarity, list(changed)))
	}
	if renumbered != nil {
		cause := "labels, a topology or fixed values decide the numbers of the states"
		if len(a.Dropped) > 0 {
			cause = "there are fewer states than in the model of align_to"
		}
		warnings = append(warnings, fault.Warnf("states_renumbered", "%s, so some could not keep their numbers: %s", cause, list(renumbered)))
	}
	return warnings
}

// alignmentMemory covers the previous model, the runs from it, and the comparison of one piece of the data.
func (r *Resolved) alignmentMemory(f inference.Footprint) int {
	const modelsPerRun = 6 // with its extrapolation
	previous := &r.request.AlignTo.Params
	f.States = max(r.possibleCounts()[0], previous.States())
	f.Rows = min(f.Rows, max(comparedRows, initSampleRows(f.States)+128))
	phases := max(r.maxPhases(f.States), previous.Phases())
	decoding := f.WithPhases(phases).Score() + 8*f.Rows*(phases+2*f.States) // with the posteriors and the densities
	legible := 8 * f.Rows * (f.Columns + 2*r.request.AlignTo.covariates())
	pairs := 5 * 8 * f.States * f.States
	return 2*previous.BuildingBytes() + (2+previousStarts*modelsPerRun)*f.Model() + 2*decoding + legible + pairs
}

// covariates counts the variables that the model needs.
func (p *Previous) covariates() int {
	var ofTransitions *covariate.Formula
	if p.Params.Logit != nil {
		ofTransitions = p.Params.Logit.Formula
	}
	return len(covariate.Variables(ofTransitions, p.Params.Emission.Covariates))
}
