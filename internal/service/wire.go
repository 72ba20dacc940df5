package service

import (
	"cmp"
	"math"
	"time"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/model"
)

func wireModelSummary(m job.ModelSummary) api.StoredModel {
	summary := api.StoredModel{
		ID:            m.ID,
		CreatedAt:     m.Created.UTC(),
		ExpiresAt:     wireTime(m.Expires),
		EmissionType:  api.EmissionType(m.Type),
		NHiddenStates: m.States,
		JobID:         unlessZero(m.JobID),
		ParentID:      unlessZero(m.ParentID),
		Description:   wireDescription(m.Description),
	}
	summary.Name, summary.Version, summary.Tags = wireNaming(m.Naming, m.Version)
	return summary
}

func wireStoredModel(m job.Model) *api.StoredModel {
	stored := wireModelSummary(m.Summary())
	stored.Model, stored.Warnings = new(wireModel(m.HMM)), convertAll(m.Warnings, wireWarning)
	if m.Result != nil {
		stored.Result = wireResult(m.Result, m.ID, m.Expires, false)
		stored.Result.Name, stored.Result.Version, stored.Result.Tags = stored.Name, stored.Version, stored.Tags
	}
	return &stored
}

func wireJobSummary(j job.Job) api.Job {
	summary := api.Job{
		ID:         j.ID,
		Status:     api.JobStatus(j.Status),
		CreatedAt:  j.Created.UTC(),
		StartedAt:  wireTime(j.Started),
		FinishedAt: wireTime(j.Finished),
		Progress:   wireProgress(j),
	}
	if j.Err != nil {
		summary.Error = Problem(j.Err)
	}
	return summary
}

func wireProgress(j job.Job) api.Progress {
	p := api.Progress{
		Stage:             cmp.Or(api.Stage(j.Progress.Stage), api.StageWaiting),
		NHiddenStates:     j.Progress.Counts,
		ShareDone:         j.Progress.ShareDone,
		Iterations:        j.Progress.Iterations,
		RestartsDone:      j.Progress.RestartsDone,
		RestartsTotal:     j.Progress.RestartsTotal,
		ReplicatesDone:    j.Progress.ReplicatesDone,
		ReplicatesTotal:   j.Progress.ReplicatesTotal,
		BestLogLikelihood: finite(j.Progress.BestLogLikelihood),
	}
	if j.GroupCount > 0 {
		p.GroupsDone, p.GroupsTotal = &j.Progress.GroupsDone, &j.GroupCount
	}
	if !j.Started.IsZero() {
		p.ElapsedSeconds = max(0, cmp.Or(j.Finished, time.Now()).Sub(j.Started).Seconds())
	}
	switch {
	case j.Status == job.Queued:
		p.Stage, p.NHiddenStates = api.StageWaiting, nil
	case j.Ended():
		p.Stage, p.NHiddenStates = api.StageEnded, nil
	}
	if j.Status == job.Succeeded {
		p.ShareDone = 1
	}
	return p
}

func wireWarning(w fault.Warning) api.Warning {
	return api.Warning{Code: w.Code, Message: w.Message, Mentions: wireMentions(w.Message)}
}

// unlessZero returns nil, which leaves a field out, for a zero value.
func unlessZero[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

func convertAll[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// finite returns nil, which is sent as null, for what JSON cannot hold.
func finite(x float64) *float64 {
	if !isFinite(x) {
		return nil
	}
	return &x
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// maxShownValues is the most parameters that a fit's result holds unless the model is asked for: about 2 MB of JSON.
const maxShownValues = 100_000

func isLarge(m *model.Model) bool { return len(m.Values()) > maxShownValues }

func wireResult(r *fit.Result, modelID uuid.UUID, expires time.Time, showsModel bool) *api.FitResult {
	result := &api.FitResult{
		ModelID:              modelID,
		ExpiresAt:            wireTime(expires),
		NHiddenStates:        r.States,
		LogLikelihood:        r.LogLikelihood,
		NParameters:          r.Parameters,
		NObservations:        r.Observations,
		AIC:                  r.AIC,
		BIC:                  r.BIC,
		AICc:                 finite(r.AICc),
		Iterations:           r.Iterations,
		Converged:            r.Converged,
		StopReason:           api.StopReason(r.StopReason),
		LogLikelihoodHistory: convertAll(r.History, finite),
		Objective:            finite(r.History[len(r.History)-1]),
		Restarts:             convertAll(r.Restarts, wireRestart),
		NAgreeingRestarts:    r.Agreeing,
		Diagnostics:          wireDiagnostics(r.Diagnostics),
		Selection:            wireSelection(r.Selection),
		Bootstrap:            wireBootstrap(r.Bootstrap),
		LikelihoodRatioTest:  wireTest(r.Test, r.States),
		Alignment:            wireAlignment(r.Alignment),
		Uncertainty:          wireUncertainty(r.Uncertainty),
		FittedTo:             api.FittedToAll,
		Warnings:             convertAll(r.Warnings, wireWarning),
	}
	if showsModel || !isLarge(r.Model) {
		result.Model = wireModel(r.Model)
	} else {
		result.Warnings = append(result.Warnings, wireWarning(fault.Warnf("model_left_out",
			"the result leaves out a model of more than %d parameters; it is `model` in GET /models/%v, and a fit with include=model keeps it",
			maxShownValues, modelID)))
	}
	if r.Validation != nil {
		result.Validation = wireValidation(r.Validation)
		if !r.Validation.Refitted {
			result.FittedTo = api.FittedToTraining
		}
	}
	return result
}

func wireAlignment(a *fit.Alignment) *api.Alignment {
	if a == nil {
		return nil
	}
	return &api.Alignment{PreviousID: a.PreviousID, DroppedStates: a.Dropped, States: convertAll(a.Matches, func(m fit.Match) api.StateMatch {
		if m.Previous == fit.Unmatched {
			return api.StateMatch{}
		}
		return api.StateMatch{PreviousState: &m.Previous, Similarity: new(m.Similarity()), Overlap: &m.Overlap, Affinity: &m.Affinity}
	})}
}

func wireRestart(r fit.Restart) api.Restart {
	return api.Restart{
		Start:         r.Start,
		LogLikelihood: finite(r.LogLikelihood),
		Objective:     finite(r.Objective),
		Iterations:    r.Iterations,
		StopReason:    api.StopReason(r.StopReason),
		Collapsed:     r.Collapsed,
	}
}

func wireSelection(s *fit.Selection) api.Selection {
	return api.Selection{
		Criterion:  api.Criterion(s.Criterion),
		BestByBIC:  s.BestByBIC,
		BestByAIC:  s.BestByAIC,
		Margin:     finite(s.Margin),
		ExtendedBy: s.Added,
		Candidates: convertAll(s.Candidates, wireCandidate),
	}
}

func wireCandidate(c fit.Candidate) api.Candidate {
	return api.Candidate{
		NHiddenStates: c.States,
		LogLikelihood: c.LogLikelihood,
		NParameters:   c.Parameters,
		AIC:           c.AIC,
		BIC:           c.BIC,
		AICc:          finite(c.AICc),
		Converged:     c.Converged,
		CutShort:      c.CutShort,
		Collapsed:     c.Collapsed,
		Penalty:       c.Penalty,

		TrainingLogLikelihoodPerObservation: c.Training,
		HeldOutLogLikelihoodPerObservation:  finite(c.HeldOut),
	}
}

func wireValidation(v *fit.Validation) *api.Validation {
	return &api.Validation{
		NTrainingObservations:               v.TrainingObservations,
		NHeldOutObservations:                v.HeldOutObservations,
		TrainingLogLikelihoodPerObservation: v.Training,
		HeldOutLogLikelihoodPerObservation:  finite(v.HeldOut),
		BestByHeldOut:                       v.BestByHeldOut,
		HeldOutSequences:                    v.Sequences,
		HeldOutFromRow:                      unlessZero(v.TailFrom),
	}
}

func wireTime(t time.Time) *time.Time { return unlessZero(t.UTC()) }
