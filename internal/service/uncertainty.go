package service

import (
	"slices"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/uncertainty"
)

// Uncertainty gives standard errors and intervals for a stored model, from the data that it was fitted to.
func (c *Call) Uncertainty(stored job.Model, request *api.UncertaintyRequest) (*api.Uncertainty, error) {
	m, conditions := stored.HMM, conditionsOf(stored)
	conditions.Fixed = slices.Concat(conditions.Fixed, request.Fixed)
	confidence, err := parseConfidence(request.Confidence)
	if err != nil {
		return nil, err
	}
	r, err := c.readFor(m, dataFields{transform: request.Transform, unknownSymbols: request.UnknownSymbols}, needs{labels: true})
	if err != nil {
		return nil, err
	}
	labels, err := stateLabels(r, conditions.Labelled)
	if err != nil {
		return nil, err
	}
	report, err := c.observe(r, conditions, labels, confidence)
	if err != nil {
		return nil, err
	}
	if e := m.Evidence; e != nil && e.Checksum != "" && !r.Responses.Matches(e.Checksum) {
		r.Warnings = append(r.Warnings, fault.Warnf("other_data", "these are not the observations that the model was fitted to, so these are not the errors of its fit"))
	}
	report.Warnings = slices.Concat(r.Warnings, report.Warnings)
	return wireUncertainty(report), nil
}

// conditionsOf gives what is known of how a model was fitted.
func conditionsOf(stored job.Model) fit.Conditions {
	if stored.Result != nil && stored.Result.Conditions != nil {
		return *stored.Result.Conditions
	}
	if m := stored.HMM; m.Evidence != nil && m.Evidence.FixedStart {
		return fit.Conditions{Fixed: []string{"start"}}
	}
	return fit.Conditions{}
}

// stateLabels gives a request's labels as a fit takes them, or nil.
func stateLabels(r *modelRequest, needed bool) ([]int32, error) {
	if r.labels == nil && needed {
		return nil, fault.Errorf(fault.InvalidField, "labels is required, since the model was fitted with them")
	}
	if r.labels == nil {
		return nil, nil
	}
	takeAsNumbers(r.labels, r.model.States(), r.model.Names)
	return r.labels.Rows, matchNames(r.labels, r.Responses, r.model.StateNames())
}

// observe works out the observed information of a request's model on its data.
func (c *Call) observe(r *modelRequest, conditions fit.Conditions, labels []int32, confidence float64) (report *uncertainty.Report, err error) {
	footprint := inference.FootprintOf(r.model, r.Responses, c.Pool.Size())
	if err := c.memory.Grow(footprint.Chunks() + uncertainty.ReportBytes(footprint, r.model.FreeParameters()) + 3*encodingBytes(r.model)); err != nil {
		return nil, err
	}
	err = c.Compute(func(w *pool.Worker) (err error) {
		report, err = conditions.Uncertainty(w, r.model, r.Responses, labels, confidence)
		return err
	})
	return report, err
}

// storedUncertainty is that which the model's fit included, or nil.
func storedUncertainty(stored job.Model) *uncertainty.Report {
	if stored.Result == nil {
		return nil
	}
	return stored.Result.Uncertainty
}

// includesUncertainty validates an include that can have nothing else.
func includesUncertainty(include []api.UncertaintyInclude) (bool, error) {
	return len(include) > 0, checkInclude(include, api.UncertaintyIncludeUncertainty)
}

// parseConfidenceIf gives 0 unless intervals were asked for.
func parseConfidenceIf(included bool, asked *float64) (float64, error) {
	switch {
	case included:
		return parseConfidence(asked)
	case asked != nil:
		return 0, fault.Errorf(fault.InvalidField, "confidence is for intervals, which come with include=uncertainty or a fit's n_bootstrap")
	}
	return 0, nil
}

func wireUncertainty(r *uncertainty.Report) *api.Uncertainty {
	if r == nil {
		return nil
	}
	wire := wireIntervals(&r.Intervals)
	return &api.Uncertainty{
		Confidence: wire.Confidence, StandardErrors: wire.StandardErrors, Lower: wire.Lower, Upper: wire.Upper,
		Marked:   convertAll(r.Marks, wireMark),
		Warnings: convertAll(r.Warnings, wireWarning),
	}
}

func wireMark(m uncertainty.Mark) api.MarkedParameter {
	return api.MarkedParameter{Name: m.Name, Status: api.ParameterStatus(m.Status)}
}

func wireIntervals(i *uncertainty.Intervals) *api.EffectsUncertainty {
	return &api.EffectsUncertainty{
		Confidence:     i.Confidence,
		StandardErrors: wireQuantities(i.Arrays, i.StandardErrors),
		Lower:          wireQuantities(i.Arrays, i.Lower),
		Upper:          wireQuantities(i.Arrays, i.Upper),
	}
}
