package record

import (
	"context"
	"errors"
	"time"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/job"
)

// Made is a model on its way into a store.
type Made struct {
	job.Model
	Encoded []byte
}

// End gives a job its last state, from the outcomes of its fits or else an error. It returns the models that
// must be stored with that state, and none unless the job has succeeded.
func (j *Job) End(build Build, outcomes []job.Outcome, err error) (made []*Made) {
	for i := 0; i < len(outcomes) && err == nil; i++ {
		if outcomes[i].Result != nil {
			var m *Made
			m, err = j.newModel(build, outcomes[i])
			made = append(made, m)
		}
	}
	j.Finished = time.Now()
	switch {
	case errors.Is(err, context.Canceled):
		j.Status = job.Cancelled
	case err != nil:
		j.Status, j.Err = job.Failed, err
	case j.GroupCount > 0:
		j.endGroups(outcomes, made)
		return made
	default:
		m := made[0]
		j.Status, j.Result, j.ModelID, j.ModelExpires = job.Succeeded, new(*m.Result), m.ID, m.Expires
		j.Result.Path, j.ShowsPath = nil, m.Result.Path != nil
		return made
	}
	return nil
}

func (j *Job) newModel(build Build, outcome job.Outcome) (m *Made, err error) {
	r := outcome.Result
	m = &Made{Model: job.Model{Owner: j.Owner, JobID: j.ID, HMM: r.Model, Warnings: r.Warnings, Result: r, Naming: j.Naming}}
	if outcome.Group != nil {
		m.Name = outcome.Group.Name
	}
	m.Model, m.Encoded, err = NewModel(build, m.Model, j.Lifetime)
	return m, err
}

// endGroups takes a model for each group that has no error.
func (j *Job) endGroups(outcomes []job.Outcome, made []*Made) {
	j.Status = job.Succeeded
	if len(made) == 0 {
		first := outcomes[0].Group
		j.Status, j.Err = job.Failed, fault.Errorf(job.GroupsFailed, "no group could be fitted; the first of %d, %.40q, gave: %v", len(outcomes), first.Value, first.Err)
	}
	for _, outcome := range outcomes {
		group := job.GroupResult{Group: *outcome.Group}
		if r := outcome.Result; r != nil {
			group.ModelID, made = made[0].ID, made[1:]
			group.Criteria, group.Observations, group.Converged, group.Warnings = r.Criteria, r.Observations, r.Converged, r.Warnings
			if r.Alignment != nil {
				group.AlignedTo = r.Alignment.PreviousID
			}
		}
		j.Groups = append(j.Groups, group)
	}
}

// TakeVersions notes the versions that a store has given to the models from End.
func (j *Job) TakeVersions(made []*Made) {
	if j.Result != nil {
		j.ModelVersion = made[0].Version
	}
	for i := range j.Groups {
		if j.Groups[i].Err == nil {
			j.Groups[i].ModelVersion, made = made[0].Version, made[1:]
		}
	}
}
