// Package record is the stored form of jobs, models and inputs, for any backend.
//
// A record is CBOR: maps with sorted keys, and every float as its 64 bits. Each stored field gives its key
// in a cbor tag, so its Go name is free to change. A field that is added is zero when an older record is read.
// testdata/fields.txt lists the keys, and a test holds the types to it.
package record

import (
	"errors"
	"math"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
)

// Format is the version of the encoding. It rises when a field is renamed, removed or given a new meaning.
const Format = 1

var (
	encoding = must(cbor.EncOptions{
		Sort: cbor.SortBytewiseLexical, Time: cbor.TimeRFC3339NanoUTC,
		NaNConvert: cbor.NaNConvertNone, InfConvert: cbor.InfConvertNone,
	}.EncMode())
	// An unknown field is an error, since to ignore it would serve another model than the one stored.
	decoding = decodingWith(cbor.ExtraDecErrorUnknownField)
	// A summary means the same whatever else the record holds.
	summaryDecoding = decodingWith(cbor.ExtraDecErrorNone)
)

func decodingWith(extra cbor.ExtraDecErrorCond) cbor.DecMode {
	return must(cbor.DecOptions{
		ExtraReturnErrors: extra, FieldNameMatching: cbor.FieldNameMatchingCaseSensitive,
		UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: math.MaxInt32,
	}.DecMode())
}

func must[T any](mode T, err error) T {
	if err != nil {
		panic(err)
	}
	return mode
}

// Job is a job with what a backend must remember in order to resume it, or to recognise a repeat of its request.
type Job struct {
	job.Job
	IdempotencyKey string        `cbor:"IdempotencyKey"`
	Digest         []byte        `cbor:"Digest"`   // of the request, if there is a key
	Lifetime       time.Duration `cbor:"Lifetime"` // of its model
	SizeClass      int           `cbor:"SizeClass"`
	Tries          int           `cbor:"Tries"` // runs since it was first stored that began and never ended
}

// Each stored type embeds a live one, and shadows the fields that are not plain data.
type (
	storedJob struct {
		Job
		Result *storedResult `cbor:"Result"`
		Err    *fault.Error  `cbor:"Err"` // with no code if the service was to blame
	}
	storedResult struct {
		fit.Result
		Model model.Params `cbor:"Model"`
	}
	storedModel struct {
		job.Model
		HMM    model.Params `cbor:"HMM"`
		Result *fit.Result  `cbor:"Result"` // without its model, which is HMM
	}
)

func EncodeJob(j Job) ([]byte, error) {
	stored := storedJob{Job: j}
	if j.Result != nil {
		stored.Result = &storedResult{*j.Result, j.Result.Model.Params()}
	}
	if j.Err != nil && !errors.As(j.Err, &stored.Err) {
		stored.Err = &fault.Error{Detail: j.Err.Error()}
	}
	return encoding.Marshal(stored)
}

// EncodeModel returns the stored form of a model. It refuses one that DecodeModel would refuse.
func EncodeModel(m job.Model) ([]byte, error) {
	_, encoded, err := encodeModel(BuildHere, m)
	return encoded, err
}

// encodeModel also returns the model as it will be read back, so that no reply depends on whether it has been.
func encodeModel(build Build, m job.Model) (job.Model, []byte, error) {
	stored := storedModel{Model: m, HMM: m.HMM.Params()}
	if m.Result != nil {
		stored.Result = new(*m.Result)
		stored.Result.Model = nil
	}
	encoded, err := encoding.Marshal(stored)
	if err != nil {
		return m, nil, err
	}
	m, err = stored.build(build)
	return m, encoded, err
}

func (s *storedModel) build(build Build) (m job.Model, err error) {
	m = s.Model
	m.HMM, err = build(s.HMM)
	m.Result = s.Result
	if m.Result != nil {
		m.Result.Model = m.HMM
	}
	m.Bytes = budget.SizeOf(m)
	return m, err
}

// EncodeModelSummary returns a record that has only what DecodeModelSummary reads.
func EncodeModelSummary(s job.ModelSummary) ([]byte, error) {
	stored := storedModel{Model: job.Model{ID: s.ID, JobID: s.JobID, ParentID: s.ParentID, Owner: s.Owner, Created: s.Created, Expires: s.Expires, Description: s.Description}}
	stored.HMM.Start, stored.HMM.Emission.Type = make([]float64, s.States), s.Type
	return encoding.Marshal(stored)
}

// storedNaming is what a backend without columns keeps beside a model's record.
type storedNaming struct {
	job.Naming
	Version int `cbor:"Version,omitzero"`
}

// EncodeNaming returns the stored form of a model's name, tags and version.
func EncodeNaming(naming job.Naming, version int) ([]byte, error) {
	return encoding.Marshal(storedNaming{naming, version})
}

// NewJob returns the first state of the job that a request asks for.
func NewJob(w *pool.Worker, owner string, request job.Request) (j Job, err error) {
	fits := request.Fits()
	j = Job{
		Job:            job.Job{ID: job.NewID(), Owner: owner, Status: job.Queued, Created: time.Now(), Naming: request.Naming, ShowsModel: request.ShowsModel},
		IdempotencyKey: request.IdempotencyKey,
		Lifetime:       request.Lifetime,
		SizeClass:      fits.SizeClass(),
	}
	j.GroupCount = fits.Groups()
	if request.IdempotencyKey != "" {
		j.Digest, err = digestFits(w, request)
	}
	return j, err
}

// NewModel gives a model its id, times and description, and returns it with its stored form.
func NewModel(build Build, m job.Model, lifetime time.Duration) (job.Model, []byte, error) {
	m.ID, m.Created, m.Description = job.NewID(), time.Now(), job.Describe(m.HMM)
	if lifetime > 0 {
		m.Expires = m.Created.Add(lifetime)
	}
	return encodeModel(build, m)
}
