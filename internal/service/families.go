package service

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/pool"
)

// Families describes the registry of emission families.
func Families() *api.FamilyList {
	return &api.FamilyList{
		Families:  convertAll(emission.Families(), wireFamily),
		Conflicts: [][]string{{"n_components", "ar_order"}, {"n_components", "emission_covariates"}, {"dwell", "transition_covariates"}},
		MinStates: map[string]int{"dwell": 2},
	}
}

func wireFamily(f *emission.Family) api.Family {
	support := &f.Support
	tracks := support.TakesSteps() && support.TakesTurns()
	family := api.Family{
		EmissionType: api.EmissionType(f.Type), Title: f.Title, Suits: f.Suits,
		Support: f.Support.Name, Continuous: f.Support.Continuous, Categorical: f.Support.Categorical,
		Options: trueKeys(map[string]bool{
			"covariance_type": f.Covariances != nil, "n_components": f.TakesComponents, "ar_order": f.TakesOrder,
			"emission_covariates": f.TakesCovariates(), "column_types": f.InMixed,
		}),
		Transforms: trueKeys(map[api.Transform]bool{
			api.TransformNone: true, api.TransformDiff: !support.Symbolic, api.TransformLog: support.Continuous, api.TransformLogReturn: support.Continuous,
			api.TransformMovement: tracks, api.TransformMovementLonLat: tracks,
		}),
		Movement:        trueKeys(map[string]bool{"step": support.TakesSteps(), "turn": support.TakesTurns()}),
		MinColumns:      1,
		CovarianceTypes: convertAll(f.Covariances, func(c emission.Covariance) api.CovarianceType { return api.CovarianceType(c) }),
		Parameters: convertAll(f.Parameters, func(p *emission.Parameter) api.FamilyParameter {
			return api.FamilyParameter{Name: p.Name, Domain: string(p.Domain.Kind)}
		}),
	}
	if support.Trials {
		family.MinColumns = 2
	}
	if support.Symbolic {
		family.MaxColumns = new(1)
	}
	return family
}

// trueKeys lists them in order, and is never nil.
func trueKeys[K cmp.Ordered](flags map[K]bool) []K {
	keys := slices.AppendSeq([]K{}, maps.Keys(flags))
	slices.Sort(keys)
	return slices.DeleteFunc(keys, func(key K) bool { return !flags[key] })
}

// Marginals gives each state's long-run probability, and its mean and standard deviation in each column.
func (c *Call) Marginals(stored job.Model) (*api.Marginals, error) {
	e, result := &stored.HMM.Emission, new(api.Marginals)
	if err := c.memory.Grow(2*inference.BytesToEncode*e.States()*e.Columns + inference.Footprint{States: e.States()}.LongRun()); err != nil {
		return nil, err
	}
	return result, c.Compute(func(w *pool.Worker) (err error) {
		result.LongRun, err = stored.HMM.Stationary(w)
		if err != nil {
			return err
		}
		for d := range e.Columns {
			if err := w.Yield(); err != nil {
				return err
			}
			column := api.Marginal{Means: make([]*float64, e.States()), StandardDeviations: make([]*float64, e.States())}
			for k := 0; k < e.States() && !e.Family(d).Support.Categorical; k++ {
				mean, variance := e.Curve(k, d, 0).Moments()
				column.Means[k], column.StandardDeviations[k] = finite(mean), finite(math.Sqrt(variance))
			}
			result.Columns = append(result.Columns, column)
		}
		return nil
	})
}

// Densities gives each state's density curve in one column.
func (c *Call) Densities(stored job.Model, request api.GetDensitiesParams) (*api.Densities, error) {
	e, column := &stored.HMM.Emission, valueOf(request.Column)
	switch {
	case column < 0 || column >= e.Columns:
		return nil, fault.Errorf(fault.InvalidField, "column must be from 0 to %d", e.Columns-1)
	case e.Family(column).Support.Categorical:
		return nil, fault.Errorf(fault.InvalidField, "column %d is %s, which has no curve; the model has its probabilities", column, e.Family(column).Type)
	}
	if err := c.memory.Grow(inference.BytesToEncode * e.States() * emission.PlotPoints(e.States())); err != nil {
		return nil, err
	}
	result := new(api.Densities)
	return result, c.Compute(func(w *pool.Worker) (err error) {
		result.X, result.Densities, err = e.Plot(w, column, request.From, request.To)
		return err
	})
}
