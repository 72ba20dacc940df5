package service

import (
	"bytes"
	"errors"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/job"
)

// Job is a job with any result. The result's sequences grow with the data, so only WithPath has them.
type Job struct {
	api.Job
	WithPath *Reply // the whole job; nil unless it has succeeded, and its request included states or segments

	ResultWithPath *Reply // likewise, but only its result
}

func (c *Call) wireJob(j job.Job) (*Job, error) {
	reply := &Job{Job: wireJobSummary(j)}
	reply.Groups = wireGroups(j.Groups)
	if j.Result == nil {
		return reply, nil
	}
	reply.Result = wireResult(j.Result, j.ModelID, j.ModelExpires, j.ShowsModel)
	reply.Result.Name, reply.Result.Version, reply.Result.Tags = wireNaming(j.Naming, j.ModelVersion)
	if !j.ShowsPath {
		return reply, nil
	}
	stored, err := c.Model(j.ModelID.String())
	switch {
	case errors.Is(err, job.ErrNoModel):
		reply.Result.Warnings = append(reply.Result.Warnings, wireWarning(fault.Warnf("model_gone", "the states and segments were deleted with the model")))
	case err != nil:
		return nil, jobError{err, j.ID}
	default:
		reply.WithPath, reply.ResultWithPath = pathReplies(reply.Job, stored.Result.Path, stored.HMM.Names)
	}
	return reply, nil
}

// pathReplies writes the job, and then its result, each left open for one more member.
func pathReplies(j api.Job, path *fit.Path, stateNames []string) (wholeJob, onlyResult *Reply) {
	result := j.Result
	j.Result = nil
	writeResult := func(out *stream) {
		out.value(result)
		out.buffer = append(bytes.TrimSuffix(out.buffer, []byte("}")), ',')
		out.names = path.Names
		out.sequences(len(path.Ends), func(sequence int) {
			separator := ""
			if path.States != nil {
				out.text(`"states":`)
				out.states(path.StatesOf(sequence))
				separator = ","
			}
			if path.SegmentEnds != nil {
				out.text(separator + `"segments":`)
				writeSegments(out, path.Segments(sequence), stateNames)
			}
		})
	}
	wholeJob = &Reply{Format: api.FormatJSON, write: func(out *stream) {
		out.value(j)
		out.buffer = append(bytes.TrimSuffix(out.buffer, []byte("}")), `,"result":`...)
		writeResult(out)
		out.text("}}\n")
	}}
	return wholeJob, &Reply{Format: api.FormatJSON, write: func(out *stream) {
		writeResult(out)
		out.text("}\n")
	}}
}
