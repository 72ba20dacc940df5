package fit

import (
	"math/rand/v2"
	"slices"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/kernel"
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
