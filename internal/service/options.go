package service

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/transition"
)

// parseFit gives a fit's specification and options, within the limits. Whether they make sense is for fit.Resolve to say.
func (l Limits) parseFit(request *api.FitRequest) (r fit.Request, err error) {
	r = fit.Defaults()
	fillSpec(&r.Spec, request)
	fillOptions(&r.Options, request)
	r.MaxStates = l.States
	r.StateRange, err = expandRange(request.StateRange, l.States)
	if fraction := request.ValidationFraction; fraction != nil && *fraction == 0 {
		return r, fault.Errorf(fault.InvalidField, "validation_fraction must be above 0; leave it out to hold nothing out")
	}
	// The types are checked before the observations are read, since they say how to read them.
	types, initialTypes := typesOf(r.Emission.ColumnTypes), typesOf(r.Initial.Emission.ColumnTypes)
	typesErr := emission.CheckColumnTypes(r.Emission.Type, types)
	if types != nil && initialTypes != nil && !slices.Equal(types, initialTypes) {
		typesErr = fault.Errorf(fault.InvalidField, "column_types differs from the types of initial_params.emission.columns")
	}
	var columnErr, logitErr, regressedErr, slopesErr, confidenceErr error
	r.Confidence, confidenceErr = parseConfidenceIf(r.KeepUncertainty || request.NBootstrap != nil, request.Confidence)
	r.CovariateColumns, regressedErr = parseCovariateColumns(request.EmissionCovariateColumns)
	if initial := request.InitialParams; initial != nil {
		slopesErr = addEmissionCovariates(&r.Initial.Emission, initial.EmissionCovariates)
		r.Initial.Logit, logitErr = parseLogit(initial.TransitionCovariates, true)
	}
	r.OrderColumn, columnErr = orderColumn(request.OrderByColumn)
	return r, cmp.Or(
		checkEmissionType(request.EmissionType),
		checkInclude(request.Include, api.FitIncludeStates, api.FitIncludeSegments, api.FitIncludeModel, api.FitIncludeUncertainty),
		confidenceErr,
		checkOptionalCount("n_hidden_states", request.NHiddenStates, l.States),
		checkLimit("the length of state_names", len(r.StateNames), l.States),
		err,
		columnErr,
		logitErr,
		regressedErr,
		slopesErr,
		checkOptionalCount("n_restarts", request.NRestarts, l.Restarts),
		checkOptionalCount("n_bootstrap", request.NBootstrap, fit.MaxReplicates),
		checkOptionalCount("n_test_samples", request.NTestSamples, fit.MaxReplicates),
		checkLimit("max_iterations", r.MaxIterations, l.Iterations),
		checkLimit("the number of symbols", len(r.Emission.Symbols), l.Symbols),
		checkLimit("the length of column_types", len(r.Emission.ColumnTypes), l.Columns),
		checkOptionalCount("n_components", request.NComponents, math.MaxInt),
		typesErr,
		l.checkParams(r.Initial, r.States),
	)
}

// orderColumn gives a column's position or name as text.
func orderColumn(given any) (string, error) {
	if list, ok := given.([]any); ok && len(list) == 1 { // a query string gives a field without a fixed type as a list
		given = list[0]
	}
	column, ok := positionOrName(given)
	if !ok && given != nil {
		return "", fault.Errorf(fault.InvalidField, "order_by_column must be the position or the name of one column")
	}
	return column, nil
}

func positionOrName(given any) (name string, ok bool) {
	if position, isNumber := given.(float64); isNumber {
		return strconv.FormatFloat(position, 'f', -1, 64), true
	}
	name, ok = given.(string)
	return name, ok
}

func fillSpec(s *fit.Spec, request *api.FitRequest) {
	s.Emission = emission.Spec{Type: emission.Type(request.EmissionType), Symbols: request.Symbols, ColumnTypes: parseColumnTypes(request.ColumnTypes)}
	s.Fixed, s.StateNames = request.Fixed, request.StateNames
	override(&s.Emission.Covariance, (*emission.Covariance)(request.CovarianceType))
	override(&s.Emission.Components, request.NComponents)
	override(&s.Emission.Order, request.AROrder)
	s.States = len(s.StateNames)
	override(&s.States, request.NHiddenStates)
	override(&s.Dwell, (*fit.DwellFamily)(request.Dwell))
	override(&s.Topology, (*fit.Topology)(request.Topology))
	override(&s.StartType, (*fit.StartType)(request.StartType))
	override(&s.Stickiness, request.Stickiness)
	override(&s.Regularization, request.Regularization)
	override(&s.OrderBy, (*emission.Statistic)(request.OrderBy))
	if priors := request.Pseudocounts; priors != nil {
		override(&s.Pseudocounts.Start, priors.Start)
		override(&s.Pseudocounts.Transition, priors.Transition)
		override(&s.Pseudocounts.Emission, priors.Emission)
	}
	if initial := request.InitialParams; initial != nil {
		s.Initial.Start, s.Initial.Transition, s.Initial.Dwell = initial.Start, initial.Transition, (*transition.DwellTimes)(initial.Dwell)
		if initial.Emission != nil {
			s.Initial.Emission = parseEmission(request.EmissionType, *initial.Emission)
		}
	}
}

func fillOptions(o *fit.Options, request *api.FitRequest) {
	override(&o.Criterion, (*fit.Criterion)(request.Criterion))
	override(&o.ExtendRange, request.ExtendRange)
	override(&o.Restarts, request.NRestarts)
	override(&o.MaxIterations, request.MaxIterations)
	override(&o.Tolerance, request.ConvergenceTol)
	override(&o.Accelerate, request.Accelerate)
	override(&o.Seed, request.Seed)
	override(&o.ValidationFraction, request.ValidationFraction)
	override(&o.Refit, request.Refit)
	override(&o.BootstrapReplicates, request.NBootstrap)
	override(&o.TestReplicates, request.NTestSamples)
	o.KeepUncertainty = slices.Contains(request.Include, api.FitIncludeUncertainty)
	o.KeepStates = slices.Contains(request.Include, api.FitIncludeStates)
	o.KeepSegments = slices.Contains(request.Include, api.FitIncludeSegments)
}

// override replaces a default with an optional field's value, if it has one.
func override[T any](option, given *T) {
	if given != nil {
		*option = *given
	}
}

// valueOf gives an optional field's value, or else zero.
func valueOf[T any](given *T) (value T) {
	override(&value, given)
	return value
}

// expandRange lists the counts of a range, if there is one, once it is known to lie within the limit.
func expandRange(r *api.StateRange, limit int) (counts []int, err error) {
	if r == nil {
		return nil, nil
	}
	if r.Counts != nil {
		err = checkCount("the length of state_range", len(r.Counts), limit)
		for i := 0; i < len(r.Counts) && err == nil; i++ {
			err = checkCount(fmt.Sprintf("state_range[%d]", i), r.Counts[i], limit)
		}
		return r.Counts, err
	}
	if err := cmp.Or(checkCount("state_range.min", r.Min, limit), checkCount("state_range.max", r.Max, limit)); err != nil {
		return nil, err
	}
	if r.Min > r.Max {
		return nil, fault.Errorf(fault.InvalidField, "state_range.min is %d, above state_range.max", r.Min)
	}
	for count := r.Min; count <= r.Max; count++ {
		counts = append(counts, count)
	}
	return counts, nil
}
