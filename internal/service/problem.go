package service

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/job"
)

// Stable codes of the problems that arise in this package. Packages fault, input, budget and job have others.
const (
	CodeUnknownField = "unknown_field"
	CodeContinuation = "invalid_continuation"
	CodeIncomparable = "incomparable_models"
	CodeNotFound     = "not_found"
	CodeCancelled    = "job_cancelled"
	CodeQueueFull    = "queue_full"
	CodeModelsFull   = "models_full"
	CodeSuperseded   = "model_superseded"
	CodeKeyReused    = "idempotency_key_reused"
	CodeStorage      = "storage_failed"
	CodeCallerLeft   = "caller_left"
	CodeInternal     = "internal_error"
	CodeUnavailable  = "unavailable"
)

// sentinels are the errors of other packages whose text may be shown to a caller.
var sentinels = map[error]string{
	job.ErrNoJob:        CodeNotFound,
	job.ErrNoModel:      CodeNotFound,
	job.ErrNoName:       CodeNotFound,
	job.ErrQueueFull:    CodeQueueFull,
	job.ErrUnavailable:  CodeUnavailable,
	job.ErrDatabaseAway: CodeUnavailable,
	job.ErrModelsFull:   CodeModelsFull,
	job.ErrKeyReused:    CodeKeyReused,
	job.ErrStorage:      CodeStorage,
	job.ErrUnreadable:   CodeInternal,
	context.Canceled:    CodeCallerLeft,
}

// jobError is the failure or cancellation of a job that a request was waiting for.
type jobError struct {
	error
	id uuid.UUID
}

func (e jobError) Unwrap() error { return e.error }

// Problem describes any error to a caller. It hides the text of an unexpected one, which belongs in a log.
// It leaves out the status and the title, which are HTTP's.
func Problem(err error) *api.Problem {
	problem := &api.Problem{Code: CodeInternal, Detail: "the service failed; its log has the cause"}
	if cause, ok := errors.AsType[*fault.Error](err); ok {
		problem.Code, problem.Detail = cause.Code, cause.Detail
	}
	for sentinel, code := range sentinels {
		if errors.Is(err, sentinel) {
			problem.Code, problem.Detail = code, sentinel.Error()
		}
	}
	if name, ok := errors.AsType[unknownName](err); ok {
		problem.Detail = name.Error()
	}
	if cause, ok := errors.AsType[jobError](err); ok {
		problem.JobID = &cause.id
	}
	problem.Mentions = wireMentions(problem.Detail)
	return problem
}
