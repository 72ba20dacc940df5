package service

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/transition"
)

// ImportModel validates a model and stores it.
func (c *Call) ImportModel(request *api.Model) (*api.StoredModel, error) {
	lifetime, err := parseLifetime(request.LifetimeSeconds)
	naming, namingErr := parseNaming(request.Name, request.Tags, job.Naming{})
	startType := fit.StartType(valueOf(request.StartType))
	if err := cmp.Or(
		err,
		namingErr,
		fit.CheckStartType(startType),
		checkEmissionType(request.EmissionType),
		require("start", request.Start != nil || startType == fit.StationaryStart),
		require("transition", request.Transition != nil),
		require("emission", request.Emission.Fields != nil || request.Emission.Columns != nil),
		checkLimit("the number of states in start", len(request.Start), c.Limits.States),
		checkLimit("the number of states in transition", len(request.Transition), c.Limits.States),
	); err != nil {
		return nil, err
	}
	recipe, err := importRecipe(request.Input, isSymbolic(emission.Type(request.EmissionType)))
	if err != nil {
		return nil, err
	}
	params := model.Params{
		Start:      request.Start,
		Transition: request.Transition,
		Emission:   parseEmission(request.EmissionType, request.Emission),
		StateNames: request.StateNames,
		Recipe:     recipe,
		Dwell:      (*transition.DwellTimes)(request.Dwell),
		Evidence:   (*model.Evidence)(request.Evidence),

		StationaryStart: startType == fit.StationaryStart,
	}
	params.Logit, err = parseLogit(request.TransitionCovariates, false)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(addEmissionCovariates(&params.Emission, request.EmissionCovariates), c.Limits.checkParams(params, c.Limits.States)); err != nil {
		return nil, err
	}
	if err := c.memory.Grow(params.BuildingBytes()); err != nil {
		return nil, err
	}
	var m *model.Model
	var warnings []fault.Warning
	err = c.computeAtCost(params.BuildingCost(), func(w *pool.Worker) (err error) {
		m, warnings, err = model.NewOn(w, params)
		if err != nil {
			return err
		}
		return checkDerivedLogit(request.TransitionCovariates, m)
	})
	if err != nil {
		return nil, err
	}
	if err := checkEmissionCovariates(&m.Emission, request.EmissionCovariates); err != nil {
		return nil, err
	}
	if named := len(recipe.Columns); named > 0 && named != m.Emission.Columns {
		return nil, fault.Errorf(fault.InvalidModel, "input.columns has %s, not one for each of %s", fault.Count(named, "entry"), fault.Count(m.Emission.Columns, "column"))
	}
	if err := cmp.Or(checkLimit("the number of columns", m.Emission.Columns, c.Limits.Columns), c.memory.Grow(encodingBytes(m))); err != nil {
		return nil, err
	}
	return c.store(job.Model{HMM: m, Warnings: warnings, Naming: naming}, lifetime)
}

func (c *Call) store(m job.Model, lifetime time.Duration) (*api.StoredModel, error) {
	err := c.withinTime(func(ctx context.Context) (err error) {
		m, err = c.Backend.AddModel(ctx, m, lifetime)
		return err
	})
	if err != nil {
		return nil, err
	}
	return wireStoredModel(m), nil
}

// Model finds a stored model by its id, or the newest of a name. Finding it first spares reading a body in vain.
// If there is none, the error is job.ErrNoModel or job.ErrNoName.
// The call reserves its memory, since it keeps the model alive even if that is deleted or leaves the cache.
func (c *Call) Model(reference string) (job.Model, error) {
	var m job.Model
	err := c.withinTime(func(ctx context.Context) (err error) { // it may have to be read back and built
		if id, isID := job.ParseID(reference); isID {
			m, err = c.Backend.Model(ctx, id)
		} else {
			m, err = job.NamedModel(ctx, c.Backend, reference)
		}
		return withName(err, reference)
	})
	if err != nil {
		return m, err
	}
	return m, c.memory.Share(m.HMM, m.Bytes)
}

// ExportModel returns a model's parameters, and the report of its fit if it has one.
func (c *Call) ExportModel(stored job.Model) (*api.StoredModel, error) {
	if err := c.memory.Grow(encodingBytes(stored.HMM) + resultBytes(stored.Result, false)); err != nil {
		return nil, err
	}
	return wireStoredModel(stored), nil
}

// DeleteModel removes one model for good.
func (c *Call) DeleteModel(reference string) error {
	return c.withID(reference, func(id uuid.UUID) error { return c.Backend.DeleteModel(c.ctx, id) })
}

// ListModels returns a page of models, without their parameters. In a name's list, the cursor is a version.
func (c *Call) ListModels(page job.Page) (*api.ModelList, error) {
	models, next, err := listPage(c.ctx, page, c.Backend.Models, func(m job.ModelSummary) string {
		if page.Name != "" {
			return strconv.Itoa(m.Version)
		}
		return m.ID.String()
	})
	if err != nil {
		return nil, err
	}
	return &api.ModelList{Models: convertAll(models, wireModelSummary), NextCursor: next}, nil
}

// parseLifetime returns 0, which keeps a model until it is deleted, only if no lifetime was asked for.
func parseLifetime(seconds *float64) (time.Duration, error) {
	const maxSeconds = 3e9
	switch {
	case seconds == nil:
		return 0, nil
	case *seconds > 0 && *seconds <= maxSeconds:
		return max(time.Duration(*seconds*float64(time.Second)), 1), nil
	default:
		return 0, fault.Errorf(fault.InvalidField, "lifetime_seconds must be above 0 and at most 3e9; leave it out to keep the model")
	}
}

// checkEmissionType comes before the observations are read, since the type says how to read them.
func checkEmissionType(t api.EmissionType) error {
	if t != "" && !t.Valid() {
		return fault.Errorf(fault.InvalidField, "emission_type %.80q is unknown; /openapi.yaml lists the families", t)
	}
	return require("emission_type", t != "")
}
