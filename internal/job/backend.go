package job

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/pool"
)

// Errors that every backend reports in the same way.
var (
	ErrNoJob        = errors.New("no job has this id")
	ErrNoModel      = errors.New("no model has this id")
	ErrNoName       = errors.New("no model has this name")
	ErrSuperseded   = errors.New("the model is no longer the newest of its name")
	ErrQueueFull    = errors.New("the job queue is full")
	ErrUnavailable  = errors.New("the service is not taking jobs")
	ErrModelsFull   = errors.New("there is no room for another model; delete some")
	ErrKeyReused    = errors.New("this Idempotency-Key was sent before with another request")
	ErrDatabaseAway = errors.New("the service cannot reach its database; try again shortly")
	ErrStorage      = errors.New("the service cannot write to its storage, whose disk may be full")
	ErrUnreadable   = errors.New("the stored record cannot be read, and may have been written by a newer version")
)

// Backend keeps jobs and models, and runs the jobs. It is safe for concurrent use.
//
// Every call is scoped to the Owner of its context: another owner's records do not exist for it.
// What any call but Submit has returned, or reported done, survives a crash.
// Package jobtest holds an implementation to this contract.
type Backend interface {
	// Submit plans a fit and makes a job of it, which outlives ctx. A refusal makes no job.
	// So that a short job's data is never written, the job may be lost until Job has returned it:
	// do not give its id out before then.
	Submit(ctx context.Context, request Request) (Job, error)
	// Job returns a job once it has ended, or as it stands after wait. When a job is seen
	// to have succeeded, its models are already stored.
	Job(ctx context.Context, id uuid.UUID, wait time.Duration) (Job, error)
	// KeyedJob returns the id of the job that an idempotency key made, or ErrNoJob. As with Submit, Job must return it before it is given out.
	KeyedJob(ctx context.Context, key string) (uuid.UUID, error)
	// Jobs leaves out the results and the groups. Like Models, it lists a record that Job refuses with ErrUnreadable, if it can tell enough of it.
	Jobs(ctx context.Context, page Page) ([]Job, error)
	// Cancel returns a job once it has stopped. A job that had ended is unchanged.
	Cancel(ctx context.Context, id uuid.UUID) (Job, error)

	// AddModel keeps a model for a lifetime, or until it is deleted if that is 0. It sets the id, owner, times and version.
	// Here and at the end of a job, a named model becomes the newest version and deletes those beyond the cap, in one step.
	AddModel(ctx context.Context, model Model, lifetime time.Duration) (Model, error)
	Model(ctx context.Context, id uuid.UUID) (Model, error)
	// Models is never stale, on any replica, and reads no models but those of a page's name or tag. Names resolve through it.
	Models(ctx context.Context, page Page) ([]ModelSummary, error)
	// RenameModel changes a model's name or tags. With another name, it becomes the newest version of that.
	RenameModel(ctx context.Context, id uuid.UUID, change Renaming) (ModelSummary, error)
	DeleteModel(ctx context.Context, id uuid.UUID) error
	// DeleteVersions deletes all the models of a name in one step, or fails with ErrNoName.
	DeleteVersions(ctx context.Context, name string) error

	// Ready returns ErrUnavailable or ErrDatabaseAway while Submit would.
	Ready(ctx context.Context) error
	// Counts is cheap, and may be a moment old.
	Counts() Counts
}

// Request asks for a fit, or for one to each of some groups.
type Request struct {
	Fit    *fit.Resolved // or else
	Groups Fits          // whose models take their groups' names, and are all stored at once
	// IdempotencyKey, unless it is empty, makes the same request return the same job for as long as that is kept.
	IdempotencyKey string
	Lifetime       time.Duration // of the model, from when it is made; 0 keeps it until it is deleted
	Naming         Naming        // of the model
	ShowsModel     bool          // see Job; it does not make the request another one
	// Release, unless it is nil, is called exactly once, when the backend no longer holds the data:
	// as the job ends, or before Submit returns if it makes no job.
	Release func()
}

// Fits lists those of either kind of request.
func (r Request) Fits() Fits {
	if r.Groups != nil {
		return r.Groups
	}
	return Fits{{Resolved: r.Fit}}
}

// Names lists those of the models that the request makes.
func (r Request) Names() (names []string) {
	for _, f := range r.Fits() {
		name := r.Naming.Name
		if f.Group != nil {
			name = f.Group.Name
		}
		if name != "" && f.Resolved != nil {
			names = append(names, name)
		}
	}
	return names
}

// Page selects part of a list, which runs from the newest record to the oldest.
type Page struct {
	Before uuid.UUID // only older records; uuid.Nil starts at the newest
	Limit  int

	// The rest select among models, unless they are zero. A name's list runs from the highest version down.
	Name, Tag     string
	BeforeVersion int // with a name, in place of Before
}

type Counts struct {
	Queued, Running, Models int
	ModelBytes              int // as stored
	Tasks                   int // parts of running jobs that wait for a replica, or are with one
}

type ownerKey struct{}

// WithOwner scopes every call of a Backend that is made with the returned context to one owner.
func WithOwner(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, ownerKey{}, name)
}

// Owner is the name that WithOwner gave, or "" where callers are not told apart.
func Owner(ctx context.Context) string {
	name, _ := ctx.Value(ownerKey{}).(string)
	return name
}

// Config sizes a Backend. The hooks may be nil.
type Config struct {
	Pool    *pool.Pool
	Started int // jobs of one size class that a process may be running at once
	Waiting int // jobs that may be queued
	Owners  int // each has an equal share of Waiting, Models, ModelBytes and Kept

	// For each of these, 0 is no limit.
	Models, ModelBytes int           // at either, new models are refused
	Versions           int           // of one name; a further one deletes the oldest
	Kept               int           // ended jobs that are remembered; the oldest is forgotten first, but not its model
	KeptFor            time.Duration // how long an ended job is remembered
	RunTime            time.Duration // after which a running job fails

	OnFinish       func(Job)   // called by the process that ends a job, before any of its waiters wakes
	OnStorageError func(error) // is told the cause, where a caller gets ErrStorage
}

// A try is a run that ended in a crash. After TriesBeforeIsolation of them a job runs alone, so that it is
// not blamed for other jobs' crashes. After MaxTries it fails.
const (
	TriesBeforeIsolation = 2
	MaxTries             = 4
)

// Share is one owner's part of a limit.
func (c *Config) Share(limit int) int { return min(limit, max(limit/max(c.Owners, 1), 1)) }

// Within reports whether a use keeps to a limit, which is none if it is 0.
func Within(use, limit int) bool { return limit == 0 || use <= limit }

// Usage is what counts against the caps. An unfinished job counts as the models that it may make, of no size,
// so that a job that was accepted always has room for them.
type Usage struct{ Models, Bytes int }

// HasRoom reports whether an owner's usage may grow by so much. Models that take the places of others add no models, and
// only a difference in bytes. The total includes the models of owners whose keys are gone.
func (c *Config) HasRoom(own, total, more Usage) bool {
	return (more.Models <= 0 || Within(own.Models+more.Models, c.Share(c.Models)) && Within(total.Models+more.Models, c.Models)) &&
		Within(own.Bytes+more.Bytes, c.Share(c.ModelBytes)) && Within(total.Bytes+more.Bytes, c.ModelBytes)
}

// Run computes a job on the pool, within the limit on its time. If it is stopped, the error is the cause.
func (c *Config) Run(ctx context.Context, compute func(context.Context, *pool.Worker) error) error {
	if c.RunTime > 0 {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeoutCause(ctx, c.RunTime, fault.Errorf(TimedOut, "the job ran for longer than the limit of %v", c.RunTime))
		defer stop()
	}
	err := c.Pool.Run(ctx, func(w *pool.Worker) error { return compute(ctx, w) })
	if err != nil && errors.Is(err, ctx.Err()) {
		return context.Cause(ctx)
	}
	return err
}
