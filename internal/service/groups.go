package service

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/input"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/pool"
)

// checkPerGroup refuses the fields that have no meaning in a fit to each group, if the request is for one.
func checkPerGroup(asked *api.FitRequest) error {
	shown := slices.IndexFunc(asked.Include, func(part api.FitInclude) bool { return part != api.FitIncludeUncertainty })
	switch {
	case !valueOf(asked.PerGroup):
	case shown >= 0:
		return fault.Errorf(fault.InvalidField, "per_group cannot go with include=%.40s; GET /models/{name} gives a group's model, and its /decode the states", asked.Include[shown])
	case asked.AlignTo != nil && asked.EmissionType == "" && asked.InitialParams == nil:
		return fault.Errorf(fault.InvalidField, "per_group needs emission_type even with align_to, since a new group has no model to take it from")
	}
	return nil
}

// groupName names the model of a group, after a prefix that may be empty.
func groupName(prefix, value string) string {
	if prefix == "" {
		return value
	}
	return prefix + "." + value
}

// resolveGroups reads each group of the body as the body of a plain fit.
func (c *Call) resolveGroups(asked *api.FitRequest, form fitForm) (fits job.Fits, _ error) {
	s, err := form.schema()
	if err != nil {
		return nil, err
	}
	c.expect(s)
	groups, err := c.body.Groups(job.MaxGroups, isSymbolic(s.Type), c.Limits.Limits)
	if err != nil {
		return nil, err
	}
	err = c.Compute(func(w *pool.Worker) error {
		cells, values := 0, 0
		for _, group := range groups {
			f, err := c.resolveGroup(w, group, asked, form)
			if f.Resolved != nil {
				data := f.Resolved.Request().Responses
				cells += data.Len() * len(data.AllColumns())
			}
			values += job.Fits{f}.Values()
			err = cmp.Or(err, checkLimit("the count of cells in all groups", cells, c.Limits.Cells),
				checkLimit("the sum over all groups of the count of parameters and max_iterations", values, job.MaxGroupValues), w.Yield())
			if err != nil {
				return err
			}
			fits = append(fits, f)
		}
		return nil
	})
	c.body.Release()
	if err != nil {
		return nil, err
	}
	return fits, checkSomeAligned(asked, fits)
}

// checkSomeAligned refuses an align_to that is probably mistyped. The request's own name may have no models yet.
func checkSomeAligned(asked *api.FitRequest, fits job.Fits) error {
	read := slices.ContainsFunc(fits, func(f job.Fit) bool { return f.Resolved != nil })
	aligned := slices.ContainsFunc(fits, func(f job.Fit) bool { return f.Resolved != nil && f.Resolved.Request().AlignTo != nil })
	if asked.AlignTo == nil || *asked.AlignTo == valueOf(asked.Name) || aligned || !read {
		return nil
	}
	return fault.Errorf(CodeNotFound, "align_to is %.80q, and no group has a model with a name such as %.80q", *asked.AlignTo, groupName(*asked.AlignTo, fits[0].Group.Value))
}

// alignGroup aligns a group's fit to its own model under a prefix, if there is one.
func (c *Call) alignGroup(request *fit.Request, prefix *string, value string) (err error) {
	name := groupName(valueOf(prefix), value)
	if prefix == nil || job.CheckName(name) != nil {
		return nil
	}
	var previous job.Model
	c.worker.Idle(func() { previous, err = c.findPrevious(name, true) })
	c.alignTo(request, previous)
	return err
}

// resolveGroup returns only the errors that are not the group's own.
func (c *Call) resolveGroup(w *pool.Worker, group input.Group, asked *api.FitRequest, form fitForm) (job.Fit, error) {
	own := &Call{Service: c.Service, ctx: c.ctx, memory: c.memory, body: group.Body, worker: w}
	own.body.Each = own.each
	name := groupName(valueOf(asked.Name), group.Value)
	nameErr := job.CheckName(name)
	if nameErr != nil {
		nameErr = fault.Errorf(fault.InvalidData, "the group cannot name a model: %v", nameErr)
	}
	if err := own.alignGroup(&form.request, asked.AlignTo, group.Value); err != nil {
		return job.Fit{}, err
	}
	resolved, err := own.resolveFit(form)
	refusal, refused := errors.AsType[*fault.Error](cmp.Or(err, nameErr))
	switch {
	case err == nil && !refused:
		return job.Fit{Group: &job.Group{Value: group.Value, Name: name}, Resolved: resolved}, nil
	case refused && refusal.Code != budget.Exceeded && refusal.Code != budget.Busy:
		shown := strings.ToValidUTF8(group.Value[:min(len(group.Value), 2*job.MaxNameBytes)], "") // a cell may be far longer
		return job.Fit{Group: &job.Group{Value: shown, Err: refusal}}, nil
	}
	return job.Fit{}, err
}

func wireGroups(groups []job.GroupResult) []api.GroupResult {
	if groups == nil {
		return nil
	}
	return convertAll(groups, func(g job.GroupResult) api.GroupResult {
		if g.Err != nil {
			return api.GroupResult{Group: g.Value, Error: Problem(g.Err)}
		}
		return api.GroupResult{
			Group: g.Value, ModelID: &g.ModelID, Name: &g.Name, Version: &g.ModelVersion,
			Result: &api.ShortResult{
				NHiddenStates: g.States, LogLikelihood: g.LogLikelihood, NParameters: g.Parameters, NObservations: g.Observations,
				AIC: g.AIC, BIC: g.BIC, Converged: g.Converged, AlignedTo: unlessZero(g.AlignedTo), Warnings: convertAll(g.Warnings, wireWarning),
			},
		}
	})
}

// groupsBytes estimates what it takes to reply with a job's groups: their copies, and their text in a buffer that grows.
func groupsBytes(groups []job.GroupResult) int { return 8 * budget.SizeOf(groups) }
