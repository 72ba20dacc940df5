package server

import (
	"cmp"
	"net/http"
	"time"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/hmm"
	"github.com/hmmd/hmmd/internal/job"
)

func (s *server) importModel(w http.ResponseWriter, r *http.Request, memory *budget.Reservation) error {
	var request api.Model
	if _, err := s.readRequest(w, r, memory, &request); err != nil {
		return err
	}
	lifetime, err := lifetimeOf(request.LifetimeSeconds)
	if err := cmp.Or(
		err,
		checkEmissionType(request.EmissionType),
		require("start", request.Start != nil),
		require("transition", request.Transition != nil),
		require("emission", request.Emission.Fields != nil || request.Emission.Columns != nil),
		checkLimit("the number of states in start", len(request.Start), s.Limits.States),
	); err != nil {
		return err
	}
	recipe, err := importRecipe(request.Input, isSymbolic(emission.Type(request.EmissionType)))
	if err != nil {
		return err
	}
	params := hmm.Params{
		Start:      request.Start,
		Transition: request.Transition,
		Emission:   emissionParams(request.EmissionType, request.Emission),
		StateNames: request.StateNames,
		Recipe:     recipe,
		Dwell:      (*hmm.Dwell)(request.Dwell),
		Evidence:   (*hmm.Evidence)(request.Evidence),
	}
	if err := s.Limits.checkParams(params, s.Limits.States); err != nil {
		return err
	}
	if err := memory.Grow(buildingBytes(params)); err != nil {
		return err
	}
	model, warnings, err := hmm.New(params)
	if err != nil {
		return err
	}
	if named := len(recipe.Columns); named > 0 && named != model.Emission.Columns {
		return fault.Errorf(fault.InvalidModel, "input.columns has %d entries, not one for each of %d columns", named, model.Emission.Columns)
	}
	if err := cmp.Or(checkLimit("the number of columns", model.Emission.Columns, s.Limits.Columns), memory.Grow(encodingBytes(model, nil))); err != nil {
		return err
	}
	stored, err := s.Backend.AddModel(r.Context(), job.Model{HMM: model, Warnings: warnings}, lifetime)
	if err != nil {
		return err
	}
	return replyCreated(w, wireStoredModel(stored))
}

func replyCreated(w http.ResponseWriter, stored api.StoredModel) error {
	w.Header().Set("Location", "/models/"+stored.ID.String())
	return reply(w, http.StatusCreated, stored)
}

// lifetimeOf gives 0, which is for ever, only if no lifetime was asked for.
func lifetimeOf(seconds *float64) (time.Duration, error) {
	const most = 3e9
	switch {
	case seconds == nil:
		return 0, nil
	case *seconds > 0 && *seconds <= most:
		return max(time.Duration(*seconds*float64(time.Second)), 1), nil
	default:
		return 0, fault.Errorf(fault.InvalidField, "lifetime_seconds must be above 0 and at most 3e9; leave it out to keep the model")
	}
}

func require(field string, given bool) error {
	if !given {
		return fault.Errorf(fault.InvalidField, "%s is required", field)
	}
	return nil
}

// checkEmissionType comes before the observations are read, since the type says how to read them.
func checkEmissionType(t api.EmissionType) error {
	if t != "" && !t.Valid() {
		return fault.Errorf(fault.InvalidField, "emission_type %.80q is unknown; /openapi.yaml lists the families", t)
	}
	return require("emission_type", t != "")
}

func (s *server) getModel(w http.ResponseWriter, r *http.Request, memory *budget.Reservation) error {
	stored, err := s.Backend.Model(r.Context(), pathID(r))
	if err != nil {
		return err
	}
	if err := memory.Grow(encodingBytes(stored.HMM, stored.Result)); err != nil {
		return err
	}
	return reply(w, http.StatusOK, wireStoredModel(stored))
}

func (s *server) deleteModel(w http.ResponseWriter, r *http.Request) error {
	if err := s.Backend.DeleteModel(r.Context(), pathID(r)); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (s *server) listModels(w http.ResponseWriter, r *http.Request) error {
	models, next, err := listPage(r, s.Backend.Models, func(m job.Model) string { return m.ID.String() })
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, api.ModelList{Models: convertAll(models, wireModelSummary), NextCursor: next})
}
