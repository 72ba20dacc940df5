package fit

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// resolveCovariates finds the columns that are regressed. If the initial parameters say at which typical covariates they
// hold, the fit keeps those.
func (s *Spec) resolveCovariates(spec *emission.Spec, data *series.Dataset) error {
	for _, name := range s.CovariateColumns {
		column, err := findColumn("emission_covariate_columns has", name, data)
		if err != nil {
			return err
		}
		spec.CovariateColumns = append(spec.CovariateColumns, column)
	}
	slices.Sort(spec.CovariateColumns)
	spec.CovariateColumns = slices.Compact(spec.CovariateColumns)
	initial := s.Initial.Emission
	switch {
	case initial.Covariates == nil:
		return nil
	case spec.Covariates == nil || initial.Covariates.Terms != nil && !slices.Equal(spec.Covariates.Terms, initial.Covariates.Terms):
		return fault.Errorf(fault.InvalidField, "initial_params has emission_covariates, so the fit must ask for the same terms in emission_covariates")
	case initial.CovariateColumns != nil && !slices.Equal(spec.CovariateColumns, initial.CovariateColumns):
		return fault.Errorf(fault.InvalidField, "emission_covariate_columns differs from the columns of initial_params.emission_covariates")
	}
	if initial.Covariates.Variables != nil {
		spec.Covariates = &covariate.Formula{Terms: spec.Covariates.Terms, Variables: initial.Covariates.Variables}
	}
	return nil
}

// One start of a regression in so many is from elemental sets. More vary the slopes further, and leave fewer starts from clusters.
const elementalEvery = 2

// drawElementalSets gives each state a few random rows, two to four for each of its parameters. Any large share of the rows has
// much the same regression as all of them, so only small ones lead to unusual slopes.
func drawElementalSets(weights kernel.Planes, features int, random *rand.Rand) {
	for k := range weights.Count() {
		plane := weights.Plane(k)
		clear(plane)
		for range (2 + random.IntN(3)) * (features + 2) {
			plane[random.IntN(len(plane))] = 1
		}
	}
}

// separatedEmissions lists the states and columns whose slopes would be infinite at the maximum.
func (s *search) separatedEmissions(w *pool.Worker) ([]emission.Separation, error) {
	e := s.model.Emission.On(w)
	suspects := e.NearlyCertain(s.chunks.Rows)
	if suspects == nil {
		return nil, nil
	}
	pass := inference.NewPass()
	defer pass.Release()
	if err := pass.Expect(w, s.model, s.chunks, new(inference.BurnIn)); err != nil {
		return nil, err
	}
	expectation := pass.Expectation()
	_, _, stats := model.Split(expectation.Statistics, s.model.States())
	return slices.DeleteFunc(suspects, func(suspect emission.Separation) bool {
		w.Poll()
		return !e.IsSeparated(suspect, expectation.Rows, stats, s.space.FixedEmission())
	}), nil
}

func (s *search) warnOfSeparatedEmissions(w *pool.Worker) ([]fault.Warning, error) {
	const maxNamed = 8
	found, err := s.separatedEmissions(w)
	if len(found) == 0 {
		return nil, err
	}
	var named []string
	for _, place := range found[:min(len(found), maxNamed)] {
		named = append(named, fmt.Sprintf("column %s in state %d", s.request.Recipe.Name(place.Column), place.State))
	}
	return []fault.Warning{fault.Warnf("perfect_separation", "emission_covariates picks out rows that are all 0, or all 1, for %s; "+
		"some slopes there would be infinite, so trust their signs but not their sizes, or merge the values or drop the term at fault",
		strings.Join(named, ", "))}, nil
}
