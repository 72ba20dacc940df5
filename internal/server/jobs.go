package server

import (
	"cmp"
	"net/http"
	"time"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/job"
)

const defaultFitWait = 30 * time.Second

func (s *server) fit(w http.ResponseWriter, r *http.Request) error {
	wait, err := queryWait(r, defaultFitWait)
	if err != nil {
		return err
	}
	made, err := s.submit(w, r)
	if err != nil {
		return err
	}
	j, err := s.Backend.Job(r.Context(), made.ID, wait)
	if err != nil {
		return err
	}
	switch j.Status {
	case job.Succeeded:
		return reply(w, http.StatusOK, wireJob(j))
	case job.Failed:
		return jobError{j.Err, j.ID}
	case job.Cancelled:
		return jobError{fault.Errorf(codeCancelled, "the job was cancelled"), j.ID}
	default:
		w.Header().Set("Location", "/jobs/"+j.ID.String())
		return reply(w, http.StatusAccepted, wireJob(j))
	}
}

func (s *server) submit(w http.ResponseWriter, r *http.Request) (job.Job, error) {
	var request api.FitRequest
	observations, err := s.readRequest(w, r, &request)
	if err != nil {
		return job.Job{}, err
	}
	options, err := s.fitOptions(&request)
	if err != nil {
		return job.Job{}, err
	}
	data, err := observations.Read(isSymbolic(options.Emission), s.Limits.Limits)
	if err != nil {
		return job.Job{}, err
	}
	return s.Backend.Submit(r.Context(), data, options)
}

func (s *server) fitOptions(request *api.FitRequest) (fit.Options, error) {
	o := fit.Defaults()
	o.Emission, o.States = emission.Type(request.EmissionType), request.NHiddenStates
	o.Symbols, o.Fixed = request.Symbols, request.Fixed
	override(&o.Covariance, (*emission.Covariance)(request.CovarianceType))
	override(&o.Restarts, request.NRestarts)
	override(&o.MaxIterations, request.MaxIterations)
	override(&o.Tolerance, request.ConvergenceTol)
	override(&o.Regularization, request.Regularization)
	override(&o.Accelerate, request.Accelerate)
	override(&o.Seed, request.Seed)
	if initial := request.InitialParams; initial != nil {
		o.Initial.Start, o.Initial.Transition = initial.Start, initial.Transition
		if initial.Emission != nil {
			o.Initial.Emission = emissionParams(request.EmissionType, *initial.Emission)
		}
	}

	var restarts error
	if request.NRestarts != nil {
		restarts = checkCount("n_restarts", o.Restarts, s.Limits.Restarts)
	}
	if o.States == 0 {
		return o, fault.Errorf(fault.InvalidField, "n_hidden_states is required, and must be at least 1")
	}
	return o, cmp.Or(
		checkEmissionType(request.EmissionType),
		checkCount("n_hidden_states", o.States, s.Limits.States),
		restarts,
		checkLimit("max_iterations", o.MaxIterations, s.Limits.Iterations),
		checkLimit("the number of symbols", max(len(o.Symbols), len(o.Initial.Emission.Symbols)), s.Limits.Symbols),
	)
}

func override[T any](option, given *T) {
	if given != nil {
		*option = *given
	}
}

func (s *server) getJob(w http.ResponseWriter, r *http.Request) error {
	wait, err := queryWait(r, 0)
	if err != nil {
		return err
	}
	j, err := s.Backend.Job(r.Context(), pathID(r), wait)
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, wireJob(j))
}

func (s *server) cancelJob(w http.ResponseWriter, r *http.Request) error {
	j, err := s.Backend.Cancel(r.Context(), pathID(r))
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, wireJob(j))
}

func (s *server) listJobs(w http.ResponseWriter, r *http.Request) error {
	jobs, next, err := listPage(r, s.Backend.Jobs, func(j job.Job) string { return j.ID.String() })
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, api.JobList{Jobs: convertAll(jobs, wireJobSummary), NextCursor: next})
}
