package server

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/input"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/service"
)

// noContent is the result of a use case that has nothing to say.
type noContent struct{}

// reply sends a handler's result. A POST that leaves a model or an unfinished job behind says where that is.
func reply(w http.ResponseWriter, r *http.Request, result any) error {
	status := http.StatusOK
	switch result := result.(type) {
	case nil:
		return nil
	case noContent:
		w.WriteHeader(http.StatusNoContent)
		return nil
	case *service.Reply:
		stream(w, result)
		return nil
	case *api.StoredModel:
		if r.Method == http.MethodPost {
			status = http.StatusCreated
			w.Header().Set("Location", "/models/"+result.ID.String())
		}
	case *service.Job:
		if result.WithPath != nil {
			stream(w, result.WithPath)
			return nil
		}
		addStatus(result.Error)
		for _, group := range result.Groups {
			addStatus(group.Error)
		}
		if r.Method == http.MethodPost && result.Status != api.JobStatusSucceeded {
			status = http.StatusAccepted
			w.Header().Set("Location", "/jobs/"+result.ID.String())
		}
		return send(w, status, mediaJSON, result.Job)
	case *api.JobList:
		for _, j := range result.Jobs {
			addStatus(j.Error)
		}
	}
	return send(w, status, mediaJSON, result)
}

// send writes a value that is small enough to encode in memory.
func send(w http.ResponseWriter, status int, contentType string, value any) error {
	body, err := service.Marshal(value)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)+1)) // or a long reply would be chunked
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // a caller that has left cannot be told
	return nil
}

var contentTypes = map[api.Format]string{
	api.FormatJSON: mediaJSON,
	api.FormatCsv:  mediaCSV + "; charset=utf-8",
	api.FormatNpy:  mediaNPY,
	api.FormatBed:  "text/plain; charset=utf-8",
}

// stream sends a reply of any size, with status 200. What its format cannot hold goes in headers.
func stream(w http.ResponseWriter, result *service.Reply) {
	for _, warning := range result.Warnings {
		w.Header().Add("X-Warning", warning.Code)
	}
	if result.Accuracy != nil {
		w.Header().Set("X-Accuracy", strconv.FormatFloat(*result.Accuracy, 'g', -1, 64))
	}
	if result.LogProbability != nil {
		w.Header().Set("X-Log-Probability", strconv.FormatFloat(*result.LogProbability, 'g', -1, 64))
	}
	w.Header().Set("Content-Type", contentTypes[result.Format])
	if result.Size > 0 {
		w.Header().Set("Content-Length", strconv.Itoa(result.Size)) // so that the caller can read it in one piece
	}
	_ = result.Write(w) // a caller that has left cannot be told
}

// followJob sends a job's progress as server-sent events, until it ends.
// Each event holds the job's full state, so a caller that reconnects has missed nothing.
func followJob(r *request) (any, error) {
	w, begun := r.writer, false
	last, err := r.call.FollowJob(r.pathID(), r.config.Stopping, func(j api.Job) error {
		if r.Method == http.MethodHead {
			return http.ErrBodyNotAllowed // or the job would hold the connection, with nothing to send
		}
		begun = true
		return sendEvent(w, "progress", j)
	})
	// A failure to send the last event is dropped, since a caller that has left cannot be told.
	switch {
	case err == nil:
		addStatus(last.Error)
		_ = sendEvent(w, "end", last)
	case errors.Is(err, http.ErrBodyNotAllowed):
		setEventHeaders(w)
	case begun:
		_ = sendEvent(w, "problem", addStatus(service.Problem(err)))
	default:
		return nil, err
	}
	return nil, nil
}

func setEventHeaders(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx would hold the events back
}

func sendEvent(w http.ResponseWriter, name string, value any) error {
	data, err := service.Marshal(value)
	if err != nil {
		return err
	}
	setEventHeaders(w) // only the first event sends them
	if _, err := fmt.Fprintf(w, "event: %s\ndata: %s\n\n", name, data); err != nil {
		return err
	}
	control := http.NewResponseController(w)
	// The write's deadline must not run between events: HTTP/2 would reset the stream when it passed.
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
	return control.Flush()
}

// Stable codes of the problems that arise in this package.
const (
	codeUnauthorized     = "unauthorized"
	codeCrossOrigin      = "cross_origin"
	codeHost             = "host_not_allowed"
	codeSlowClient       = "slow_client"
	codeMethodNotAllowed = "method_not_allowed"
	codeBodyTooLarge     = "body_too_large"
	codeMediaType        = "unsupported_media_type"
)

// statuses holds every code whose status is not 422.
var statuses = map[string]int{
	input.Malformed:         http.StatusBadRequest,
	codeUnauthorized:        http.StatusUnauthorized,
	codeCrossOrigin:         http.StatusForbidden,
	codeHost:                http.StatusForbidden,
	codeSlowClient:          http.StatusRequestTimeout,
	budget.Busy:             http.StatusTooManyRequests,
	service.CodeNotFound:    http.StatusNotFound,
	codeMethodNotAllowed:    http.StatusMethodNotAllowed,
	service.CodeCancelled:   http.StatusConflict,
	codeBodyTooLarge:        http.StatusRequestEntityTooLarge,
	codeMediaType:           http.StatusUnsupportedMediaType,
	service.CodeQueueFull:   http.StatusTooManyRequests,
	service.CodeModelsFull:  http.StatusConflict,
	service.CodeSuperseded:  http.StatusConflict,
	service.CodeStorage:     http.StatusInsufficientStorage,
	job.Crashed:             http.StatusInternalServerError,
	service.CodeCallerLeft:  499, // nginx's convention; only the log and the metrics see it
	service.CodeInternal:    http.StatusInternalServerError,
	service.CodeUnavailable: http.StatusServiceUnavailable,
}

// addStatus completes a problem, if there is one, with the HTTP status of its code.
func addStatus(problem *api.Problem) *api.Problem {
	if problem != nil {
		problem.Status = cmp.Or(statuses[problem.Code], http.StatusUnprocessableEntity)
		problem.Title = http.StatusText(problem.Status)
	}
	return problem
}

func (s *server) refuse(w http.ResponseWriter, r *http.Request, err error) {
	problem := addStatus(service.Problem(err))
	switch problem.Code {
	case service.CodeInternal:
		s.Log.ErrorContext(r.Context(), "request failed", "request_id", w.Header().Get(requestIDHeader), "error", err)
	case budget.Busy, service.CodeQueueFull, service.CodeUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	_ = send(w, problem.Status, "application/problem+json", problem) // a Problem always encodes
}
