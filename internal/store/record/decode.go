package record

import (
	"context"
	"errors"
	"fmt"

	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/job"
)

// Every function here refuses a record that it cannot read with job.ErrUnreadable. None keeps the encoded bytes.

// decodedBytesEach is what a byte of a record takes once it is plain data. Numbers take less, and only the shortest texts more.
const decodedBytesEach = 4

func unreadable(cause error) error {
	if cause == nil || errors.Is(cause, context.Canceled) || errors.Is(cause, context.DeadlineExceeded) {
		return cause
	}
	return fmt.Errorf("%w: %s", job.ErrUnreadable, cause.Error()) // not wrapped, since a *fault.Error would blame the caller
}

func decode(encoded []byte, stored any, memory *budget.Reservation) error {
	if err := memory.Grow(decodedBytesEach * len(encoded)); err != nil {
		return err
	}
	return unreadable(decoding.Unmarshal(encoded, stored))
}

// DecodeJob is DecodeJobWithin no limit.
func DecodeJob(encoded []byte) (Job, error) { return builtHere(DecodeJobWithin(encoded, nil)) }

// DecodeJobWithin reads a job and its result. It grows a reservation before it allocates, and passes on a refusal.
func DecodeJobWithin(encoded []byte, memory *budget.Reservation) (Unbuilt[Job], error) {
	var stored storedJob
	err := decode(encoded, &stored, memory)
	if err == nil && stored.Result != nil {
		err = memory.Grow(stored.Result.Model.Bytes())
	}
	return func(build Build) (_ Job, err error) {
		j := stored.withError(stored.Err)
		if stored.Result != nil {
			j.Result = new(stored.Result.Result)
			j.Result.Model, err = build(stored.Result.Model)
		}
		return j, unreadable(err)
	}, err
}

func (j Job) withError(stored *fault.Error) Job {
	if stored != nil && stored.Code == "" {
		j.Err = errors.New(stored.Detail)
	} else if stored != nil {
		j.Err = stored
	}
	return j
}

// DecodeModel is DecodeModelWithin no limit.
func DecodeModel(encoded []byte) (job.Model, error) {
	return builtHere(DecodeModelWithin(encoded, nil))
}

// DecodeModelWithin reads a model, and reserves as DecodeJobWithin does.
func DecodeModelWithin(encoded []byte, memory *budget.Reservation) (Unbuilt[job.Model], error) {
	var stored storedModel
	err := decode(encoded, &stored, memory)
	if err == nil {
		err = memory.Grow(stored.HMM.Bytes())
	}
	return func(build Build) (job.Model, error) {
		m, err := stored.build(build)
		return m, unreadable(err)
	}, err
}

// skipped stands in for a field that is not wanted.
type skipped struct{}

func (*skipped) UnmarshalCBOR([]byte) error { return nil }

// DecodeJobSummary reads a job without its results, in little memory. It passes over fields that it does not know,
// so what it returns must not be written back.
func DecodeJobSummary(encoded []byte) (Job, error) {
	var stored struct {
		Job
		Result skipped      `cbor:"Result"`
		Groups skipped      `cbor:"Groups"`
		Err    *fault.Error `cbor:"Err"`
	}
	err := summaryDecoding.Unmarshal(encoded, &stored)
	return stored.withError(stored.Err), unreadable(err)
}

// DecodeModelSummary does the same for a model.
func DecodeModelSummary(encoded []byte) (job.ModelSummary, error) {
	var stored struct {
		job.Model
		Result   skipped `cbor:"Result"`
		Warnings skipped `cbor:"Warnings"`
		HMM      struct {
			Start    []skipped `cbor:"Start"`
			Emission struct {
				Type emission.Type `cbor:"Type"`
			} `cbor:"Emission"`
		} `cbor:"HMM"`
	}
	err := summaryDecoding.Unmarshal(encoded, &stored)
	return job.ModelSummary{
		ID: stored.ID, JobID: stored.JobID, ParentID: stored.ParentID, Owner: stored.Owner, Created: stored.Created, Expires: stored.Expires,
		Type: stored.HMM.Emission.Type, States: len(stored.HMM.Start), Description: stored.Description,
	}, unreadable(err)
}

// DecodeNaming undoes EncodeNaming.
func DecodeNaming(encoded []byte) (_ job.Naming, version int, _ error) {
	var stored storedNaming
	err := summaryDecoding.Unmarshal(encoded, &stored)
	return stored.Naming, stored.Version, unreadable(err)
}
