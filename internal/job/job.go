// Package job defines the records that the service keeps, and the contract of whatever keeps and runs them.
package job

import (
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/model"
)

// Status is where a job stands. It only moves forward, except that a crash or a restart queues a running job again.
type Status string

// A job is queued, then running, and ends in one of the other three.
const (
	Queued    Status = "queued"
	Running   Status = "running"
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// Job is a snapshot of one fit, or of the fits to some groups.
type Job struct {
	ID       uuid.UUID    `cbor:"ID"`
	Owner    string       `cbor:"Owner"`
	Status   Status       `cbor:"Status"`
	Created  time.Time    `cbor:"Created"`
	Started  time.Time    `cbor:"Started"`
	Finished time.Time    `cbor:"Finished"` // zero until they happen
	Progress fit.Snapshot `cbor:"Progress"`

	Result       *fit.Result `cbor:"Result"`       // if it succeeded
	ModelID      uuid.UUID   `cbor:"ModelID"`      // if it succeeded
	ModelExpires time.Time   `cbor:"ModelExpires"` // if its model has a lifetime
	Err          error       `cbor:"Err"`          // if it failed; a *fault.Error where the input is to blame

	Naming       Naming `cbor:"Naming,omitzero"`       // that its model is stored with
	ModelVersion int    `cbor:"ModelVersion,omitzero"` // if it succeeded, and has a name

	// A job of groups has these in place of a result and a model.
	GroupCount int           `cbor:"GroupCount,omitzero"`
	Groups     []GroupResult `cbor:"Groups,omitzero"` // if it succeeded, or failed with GroupsFailed

	// What the caller asked to see. The result's path is kept only with the model, since the caps on storage count that.
	ShowsPath  bool `cbor:"ShowsPath,omitzero"`
	ShowsModel bool `cbor:"ShowsModel,omitzero"` // however large
}

// Ended reports whether the job has its last status.
func (j *Job) Ended() bool { return j.Status != Queued && j.Status != Running }

// Models is the most that the job makes.
func (j *Job) Models() int { return max(j.GroupCount, 1) }

// HasResults reports whether the whole job has a Result or Groups, which a summary leaves out.
func (j *Job) HasResults() bool {
	refusal, refused := errors.AsType[*fault.Error](j.Err)
	return j.Status == Succeeded || refused && refusal.Code == GroupsFailed
}

// DropResults makes the job a summary.
func (j *Job) DropResults() { j.Result, j.Groups = nil, nil }

// Codes of the *fault.Error with which a backend fails a job.
const (
	TimedOut     = "job_timed_out"
	GroupsFailed = "groups_failed" // all of them
	Crashed      = "job_crashed"   // the process died each time that it ran the job, or a task of it kept failing
)

type Model struct {
	ID       uuid.UUID       `cbor:"ID"`
	Owner    string          `cbor:"Owner"`
	Created  time.Time       `cbor:"Created"`
	Expires  time.Time       `cbor:"Expires"`  // zero if it is kept until it is deleted
	JobID    uuid.UUID       `cbor:"JobID"`    // uuid.Nil unless it was fitted
	ParentID uuid.UUID       `cbor:"ParentID"` // uuid.Nil unless it is an update of another
	HMM      *model.Model    `cbor:"HMM"`
	Warnings []fault.Warning `cbor:"Warnings"`
	Result   *fit.Result     `cbor:"Result"` // the report of its fit, which outlives the job; nil unless it was fitted

	Description *Description `cbor:"Description,omitzero"` // nil in a record that is older than this field

	// These can change, so a backend keeps them beside the record.
	Naming  `cbor:"-"`
	Version int `cbor:"-"` // among the models of its name, from 1; 0 if it has none

	// Supersedes, unless it is uuid.Nil, has AddModel fail with ErrSuperseded unless that is the newest version of the name.
	Supersedes uuid.UUID `cbor:"-"`

	// Bytes is the memory that all of this takes, by budget.SizeOf. It is set in a model that a backend returns.
	Bytes int `cbor:"-"`
}

// ModelSummary is what a list shows of a model.
type ModelSummary struct {
	ID, JobID, ParentID uuid.UUID
	Owner               string
	Created, Expires    time.Time
	Type                emission.Type
	States              int
	Description         *Description // as in Model
	Naming
	Version int
}

func (m *Model) Summary() ModelSummary {
	return ModelSummary{
		ID: m.ID, JobID: m.JobID, ParentID: m.ParentID, Owner: m.Owner, Created: m.Created, Expires: m.Expires,
		Type: m.HMM.Emission.Type, States: m.HMM.States(), Description: m.Description, Naming: m.Naming, Version: m.Version,
	}
}

func (m *ModelSummary) Expired(now time.Time) bool {
	return !m.Expires.IsZero() && !now.Before(m.Expires)
}

// VisibleTo reports whether the model exists for an owner.
func (m *ModelSummary) VisibleTo(owner string) bool {
	return m.Owner == owner && !m.Expired(time.Now())
}

// VisibleTo is that of the model's summary.
func (m *Model) VisibleTo(owner string) bool { return new(m.Summary()).VisibleTo(owner) }

// NewID returns a UUID that sorts after earlier ones, so that an id can serve as a cursor.
func NewID() uuid.UUID { return uuid.Must(uuid.NewV7()) }
