package service

import (
	"cmp"
	"errors"
	"reflect"
	"slices"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/series"
)

// references is what a fit takes from other models, through align_to and initial_params.
type references struct {
	previous job.Model      // to align to; without an HMM if there is none
	recipe   *series.Recipe // that supplies the file options which the request left out, or nil
	asked    []byte         // see fit.Request
}

// followReferences returns the request with the parameters that initial_params refers to. What the request leaves out of
// the specification comes from a whole model in initial_params or else, if it names no family, from the model of align_to.
func (c *Call) followReferences(asked *api.FitRequest) (_ *api.FitRequest, r references, err error) {
	request := *asked
	r.asked, err = wordsOf(request)
	if err != nil {
		return nil, r, err
	}
	var template *api.InitialParams
	if reference := request.AlignTo; reference != nil && !valueOf(request.PerGroup) { // each group finds its own
		r.previous, err = c.findPrevious(*reference, *reference == valueOf(request.Name))
		if err != nil {
			return nil, r, err
		}
	}
	if r.previous.HMM != nil && request.EmissionType == "" {
		template = asInitialParams(r.previous.HMM)
	}
	request.InitialParams, err = c.fetchInitialParams(request.InitialParams)
	if err != nil {
		return nil, r, err
	}
	if initial := request.InitialParams; initial != nil && initial.EmissionType != nil {
		template = initial
		if err := startFromModel(&request); err != nil {
			return nil, r, err
		}
	}
	if template == nil {
		return &request, r, nil
	}
	specifyLike(&request, template)
	recipe, err := importRecipe(template.Input, isSymbolic(emission.Type(request.EmissionType)))
	if err != nil {
		return nil, r, err
	}
	recipe.Labels = "" // they were of the model's own data
	r.recipe = &recipe
	if recipe.UnknownAsMissing {
		request.UnknownSymbols = cmp.Or(request.UnknownSymbols, new(api.UnknownSymbolsMissing))
	}
	transform, err := c.transformFor(recipe.Transform, isSymbolic(emission.Type(request.EmissionType)), request.Transform)
	request.Transform = unlessZero(api.Transform(transform))
	return &request, r, err
}

func refersToStored(request *api.FitRequest) bool {
	return request.AlignTo != nil || valueOf(request.InitialParams).Reference != nil
}

// withEarlierJob adds to a refusal the job that the request's key has made, if a stored model may have gone or changed since.
// It cannot reply with that job: the model says how to read the data, so without it the two requests cannot be compared.
func (c *Call) withEarlierJob(err error, request *api.FitRequest, key string) error {
	refusal, refused := errors.AsType[*fault.Error](err)
	if !refused || key == "" || !refersToStored(request) || refusal.Code == budget.Busy {
		return err
	}
	id, lookupErr := c.Backend.KeyedJob(c.ctx, key)
	if lookupErr == nil {
		_, lookupErr = c.Backend.Job(c.ctx, id, 0)
	}
	switch {
	case errors.Is(lookupErr, job.ErrNoJob):
		return err
	case lookupErr != nil:
		return lookupErr
	}
	return jobError{fault.Errorf(refusal.Code, "%s; this Idempotency-Key has made a job already, which GET /jobs/%s gives", refusal.Detail, id), id}
}

// wordsOf gives the request as it was asked, or nil if it refers to no stored model.
func wordsOf(request api.FitRequest) ([]byte, error) {
	if !refersToStored(&request) {
		return nil, nil
	}
	// A retry may ask for the model to be shown.
	request.Include = slices.DeleteFunc(slices.Clone(request.Include), func(part api.FitInclude) bool { return part == api.FitIncludeModel })
	return Marshal(request)
}

// findPrevious finds the model that a fit is to be aligned to. If the reference is the name that the fit's
// own model will have, there may be none yet, and the result is then empty.
func (c *Call) findPrevious(reference string, isOwnName bool) (job.Model, error) {
	stored, err := c.Model(reference)
	switch {
	case isOwnName && errors.Is(err, job.ErrNoName):
		return job.Model{}, nil
	case err != nil:
		return job.Model{}, inField("align_to", err)
	}
	return stored, c.memory.Grow(encodingBytes(stored.HMM))
}

// alignTo gives a request a copy of what findPrevious found, and by default its number of states. Labels may yet set that.
func (c *Call) alignTo(request *fit.Request, previous job.Model) {
	if previous.HMM == nil {
		return
	}
	request.AlignTo = &fit.Previous{ID: previous.ID.String(), Params: previous.HMM.Params()}
	if request.States == 0 && request.StateRange == nil && !c.body.HasLabels() {
		request.States = previous.HMM.States()
	}
}

// inField says which field refers to a model that does not exist.
func inField(field string, err error) error {
	if errors.Is(err, job.ErrNoModel) || errors.Is(err, job.ErrNoName) {
		return fault.Errorf(CodeNotFound, "%s: %v", field, err)
	}
	return err
}

// fetchInitialParams replaces a reference with its model.
func (c *Call) fetchInitialParams(asked *api.InitialParams) (*api.InitialParams, error) {
	if asked == nil || asked.Reference == nil {
		return asked, nil
	}
	if !reflect.DeepEqual(asked, &api.InitialParams{Reference: asked.Reference}) {
		return nil, fault.Errorf(fault.InvalidField, "initial_params.reference stands for a whole model, so it cannot go with other fields")
	}
	stored, err := c.Model(*asked.Reference)
	if err != nil {
		return nil, inField("initial_params", err)
	}
	if err := c.memory.Grow(encodingBytes(stored.HMM)); err != nil {
		return nil, err
	}
	return asInitialParams(stored.HMM), nil
}

func asInitialParams(stored *model.Model) *api.InitialParams {
	m := wireModel(stored)
	return &api.InitialParams{
		EmissionType: &m.EmissionType, Start: m.Start, StartType: m.StartType, Transition: m.Transition, Emission: &m.Emission, Dwell: m.Dwell,
		TransitionCovariates: m.TransitionCovariates, EmissionCovariates: m.EmissionCovariates, StateNames: m.StateNames, Input: m.Input,
	}
}

// startFromModel takes the states from a whole model in initial_params, and leaves out a start that is no parameter of the fit.
func startFromModel(request *api.FitRequest) error {
	initial := *request.InitialParams
	if request.EmissionType != "" && request.EmissionType != *initial.EmissionType {
		return fault.Errorf(fault.InvalidField, "emission_type is %.40q, but in initial_params it is %.40q", request.EmissionType, *initial.EmissionType)
	}
	request.NHiddenStates = cmp.Or(request.NHiddenStates, unlessZero(len(initial.Transition)))
	if request.StateNames == nil && valueOf(request.NHiddenStates) == len(initial.StateNames) {
		request.StateNames = initial.StateNames
	}
	if valueOf(cmp.Or(request.StartType, initial.StartType)) == api.StartType(fit.StationaryStart) {
		initial.Start = nil
	}
	request.InitialParams = &initial
	return nil
}

// specifyLike fills in what a request leaves out of the specification from a model.
func specifyLike(request *api.FitRequest, m *api.InitialParams) {
	e := valueOf(m.Emission)
	request.EmissionType, request.StartType = *m.EmissionType, cmp.Or(request.StartType, m.StartType)
	request.CovarianceType = cmp.Or(request.CovarianceType, unlessZero(e.CovarianceType))
	request.NComponents = cmp.Or(request.NComponents, unlessZero(e.NComponents))
	request.AROrder = cmp.Or(request.AROrder, unlessZero(e.AROrder))
	if request.ColumnTypes == nil && e.Columns != nil {
		request.ColumnTypes = convertAll(e.Columns, func(column api.Column) api.EmissionType { return column.EmissionType })
	}
	if request.Dwell == nil && m.Dwell != nil {
		request.Dwell = new(api.DwellLaw(fit.NegativeBinomial))
	}
	if request.TransitionCovariates == nil {
		request.TransitionCovariates = valueOf(m.TransitionCovariates).Terms
	}
	if regression := m.EmissionCovariates; request.EmissionCovariates == nil && regression != nil {
		request.EmissionCovariates = regression.Terms
		if request.EmissionCovariateColumns == nil && regression.Columns != nil {
			request.EmissionCovariateColumns = convertAll(regression.Columns, func(column int) any { return float64(column) })
		}
	}
}
