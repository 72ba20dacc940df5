package service

import (
	"cmp"
	"errors"
	"reflect"
	"time"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
)

// Update stores a new model, which is the parent after learning from further observations. The parent is what reference found.
//
// A new version of a name must come of its newest, or else it would drop what the versions between had learnt.
// If another is stored first, an update by name starts again from that, and one by id is refused.
func (c *Call) Update(reference string, parent job.Model, request *api.UpdateRequest) (*api.StoredModel, error) {
	lifetime, err := parseLifetime(request.LifetimeSeconds)
	change := job.Renaming{Name: request.Name, Tags: request.Tags}
	if err := cmp.Or(err, change.Check(), c.memory.Grow(encodingBytes(parent.HMM))); err != nil {
		return nil, err
	}
	r, err := c.readFor(parent.HMM, dataFields{request.Transform, request.Start, request.Continuation, request.Continuations, request.UnknownSymbols}, needs{})
	if err != nil {
		return nil, err
	}
	if r.Recipe.Labels != "" {
		r.Warnings = append(r.Warnings, fault.Warnf("labels_unused", "an update does not use the labels in %.40q; to learn from them, fit again", r.Recipe.Labels))
	}
	deadline := time.Now().Add(c.Limits.CallTime)
	for bytes := inference.Footprint.Update; ; bytes = reservedAlready {
		var logLikelihood float64
		child := job.Model{ParentID: parent.ID, Warnings: r.Warnings, Naming: change.Apply(parent.Naming)}
		if child.Name != "" && child.Name == parent.Name {
			child.Supersedes = parent.ID
		}
		err = c.infer(r, computation{
			bytes: bytes,
			heavy: true,
			run: func(bound *inference.Inference, worker *pool.Worker) (err error) {
				child.HMM, logLikelihood, err = bound.Update(worker, valueOf(request.Forgetting))
				return err
			},
		})
		if err != nil {
			return nil, err
		}
		child.HMM.Recipe = parent.HMM.Recipe
		stored, err := c.store(child, lifetime)
		if err == nil {
			stored.ParentLogLikelihood, stored.Start = &logLikelihood, new(wireStart(r.used))
		}
		if !errors.Is(err, job.ErrSuperseded) {
			return stored, err
		}
		if reference != parent.Name {
			return nil, fault.Errorf(CodeSuperseded, "this model is not the newest of the name %q, and its update would replace what later versions have learnt; "+
				"update by the name, or send another name, or an empty one", parent.Name)
		}
		parent, err = c.Model(reference)
		if err != nil {
			return nil, err
		}
		if !r.suits(parent.HMM) || time.Now().After(deadline) {
			return nil, fault.Errorf(CodeSuperseded, "the name %q gained another version during the update, and nothing was stored; send it again", reference)
		}
		r.model = parent.HMM
	}
}

func reservedAlready(inference.Footprint) int { return 0 }

// suits reports whether another model would have read the request in the same way, and needs the same memory.
// A continuation belongs to one model.
func (r *modelRequest) suits(other *model.Model) bool {
	return r.start.kind != inference.Continued && r.model.States() == other.States() && r.model.Phases() == other.Phases() &&
		reflect.DeepEqual(r.model.Emission.Spec, other.Emission.Spec) && reflect.DeepEqual(r.model.Recipe, other.Recipe)
}
