package server

import (
	"cmp"
	"net/http"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/hmm"
	"github.com/hmmd/hmmd/internal/job"
)

func (s *server) importModel(w http.ResponseWriter, r *http.Request) error {
	var request api.Model
	if _, err := s.readRequest(w, r, &request); err != nil {
		return err
	}
	if err := cmp.Or(
		checkEmissionType(request.EmissionType),
		require("start", request.Start != nil),
		require("transition", request.Transition != nil),
		require("emission", request.Emission.Fields != nil),
		checkLimit("the number of states in start", len(request.Start), s.Limits.States),
		checkLimit("the number of symbols", len(request.Emission.Symbols), s.Limits.Symbols),
	); err != nil {
		return err
	}
	model, warnings, err := hmm.New(hmm.Params{
		Start:      request.Start,
		Transition: request.Transition,
		Emission:   emissionParams(request.EmissionType, request.Emission),
		StateNames: request.StateNames,
	})
	if err != nil {
		return err
	}
	stored, err := s.Backend.AddModel(r.Context(), model, warnings, 0)
	if err != nil {
		return err
	}
	w.Header().Set("Location", "/models/"+stored.ID.String())
	return reply(w, http.StatusCreated, wireStoredModel(stored))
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

func (s *server) getModel(w http.ResponseWriter, r *http.Request) error {
	stored, err := s.Backend.Model(r.Context(), pathID(r))
	if err != nil {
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
