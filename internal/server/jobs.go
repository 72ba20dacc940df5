package server

import (
	"net/http"
	"time"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/fault"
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
	observations, err := s.readRequest(w, r, &request, "wait")
	if err != nil {
		return job.Job{}, err
	}
	options, err := s.fitOptions(&request)
	if err != nil {
		return job.Job{}, err
	}
	symbolic := isSymbolic(options.Emission)
	data, err := observations.Read(symbolic, s.Limits.Limits)
	if err != nil {
		return job.Job{}, err
	}
	if options.Validation, err = observations.ReadValidation(symbolic, s.Limits.Limits); err != nil {
		return job.Job{}, err
	}
	if options.Labels, err = observations.ReadLabels(data, options.StateNames); err != nil {
		return job.Job{}, err
	}
	observations.Release()
	return s.Backend.Submit(r.Context(), job.Request{Data: data, Options: options})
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
