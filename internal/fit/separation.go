package fit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/transition"
)

// separations is where a covariate decides an outcome, so that the slopes would be infinite at the maximum.
type separations struct {
	moves     []transition.Separation
	emissions []emission.Separation
}

// findSeparations examines the search's model, with one E-step if there is anything to examine.
func (s *search) findSeparations(w *pool.Worker) (found separations, err error) {
	e := s.model.Emission.On(w)
	suspects := e.NearlyCertain(s.chunks.Rows)
	if s.logit == nil && suspects == nil {
		return found, nil
	}
	pass := inference.NewPass()
	defer pass.Release()
	if err := pass.Expect(w, s.model, s.chunks, new(inference.BurnIn)); err != nil {
		return found, err
	}
	expectation := pass.Expectation()
	if s.logit != nil {
		found.moves = s.space.Separations(w, expectation)
	}
	_, _, stats := model.Split(expectation.Statistics, s.model.States())
	found.emissions = slices.DeleteFunc(suspects, func(suspect emission.Separation) bool {
		w.Poll()
		return !e.IsSeparated(suspect, expectation.Rows, stats, s.space.FixedEmission())
	})
	return found, nil
}

func (s *search) warnOfSeparatedMoves() []fault.Warning {
	const maxNamed = 6
	found := s.separated.moves
	if len(found) == 0 {
		return nil
	}
	var named []string
	for _, move := range found[:min(len(found), maxNamed)] {
		named = append(named, fmt.Sprintf("%.80q decides the move from state %d to state %d", s.logit.Names[move.Feature], move.From, move.To))
	}
	if len(found) > maxNamed {
		named = append(named, fmt.Sprintf("and likewise for %d more", len(found)-maxNamed))
	}
	return []fault.Warning{fault.Warnf("perfect_separation", "%s: %s; at some of its values the move always or never happens, so the slope has no finite "+
		"best estimate: trust its sign and not its size, or use fewer terms or states", covariate.OfTransitions, strings.Join(named, ", "))}
}

func (s *search) warnOfSeparatedEmissions() []fault.Warning {
	const maxNamed = 8
	found := s.separated.emissions
	if len(found) == 0 {
		return nil
	}
	var named []string
	for _, place := range found[:min(len(found), maxNamed)] {
		named = append(named, fmt.Sprintf("column %s in state %d", s.request.Recipe.Name(place.Column), place.State))
	}
	return []fault.Warning{fault.Warnf("perfect_separation", "emission_covariates picks out rows that are all 0, or all 1, for %s; "+
		"some slopes there would be infinite, so trust their signs but not their sizes, or merge the values or drop the term at fault",
		strings.Join(named, ", "))}
}
