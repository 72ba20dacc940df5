package service

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/job"
)

// parseNaming applies a request's name and tags to those that its model would otherwise have.
func parseNaming(name *string, tags []string, otherwise job.Naming) (job.Naming, error) {
	change := job.Renaming{Name: name, Tags: tags}
	if err := change.Check(); err != nil {
		return job.Naming{}, err
	}
	return change.Apply(otherwise), nil
}

func wireNaming(n job.Naming, version int) (name *string, _ *int, tags []string) {
	return unlessZero(n.Name), unlessZero(version), n.Tags
}

// unknownName is job.ErrNoName, with the name.
type unknownName string

func (n unknownName) Error() string { return fmt.Sprintf("no model has the name %.200q", string(n)) }
func (unknownName) Unwrap() error   { return job.ErrNoName }

// withName says in an error which name was not found.
func withName(err error, name string) error {
	if errors.Is(err, job.ErrNoName) {
		return unknownName(name)
	}
	return err
}

// withID calls use on the id of the model that a reference means, without reading the model.
func (c *Call) withID(reference string, use func(uuid.UUID) error) error {
	if id, isID := job.ParseID(reference); isID {
		return use(id)
	}
	return withName(job.WithNewest(c.ctx, c.Backend, reference, func(m job.ModelSummary) error { return use(m.ID) }), reference)
}

// RenameModel changes the name or the tags of one model, and returns it as a list shows it.
func (c *Call) RenameModel(reference string, request *api.RenameRequest) (*api.StoredModel, error) {
	change := job.Renaming{Name: request.Name, Tags: request.Tags}
	if err := change.Check(); err != nil {
		return nil, err
	}
	var renamed job.ModelSummary
	err := c.withID(reference, func(id uuid.UUID) (err error) {
		renamed, err = c.Backend.RenameModel(c.ctx, id, change)
		return err
	})
	if err != nil {
		return nil, err
	}
	return new(wireModelSummary(renamed)), nil
}

// DeleteVersions removes all the models of a name for good. An id stands for its model's name.
func (c *Call) DeleteVersions(reference string) error {
	name := reference
	if _, isID := job.ParseID(reference); isID {
		m, err := c.Model(reference)
		if err != nil {
			return err
		}
		if m.Name == "" {
			return c.DeleteModel(reference)
		}
		name = m.Name
	}
	if job.CheckName(name) != nil {
		return unknownName(name)
	}
	return withName(c.Backend.DeleteVersions(c.ctx, name), name)
}

func wireDescription(d *job.Description) *api.ModelDescription {
	if d == nil {
		return nil
	}
	return &api.ModelDescription{
		NColumns: d.Columns, Columns: d.ColumnNames, Transform: cmp.Or(api.Transform(d.Transform), api.TransformNone),
		AROrder: d.Order, NComponents: max(d.Components, 1), HasDwell: d.Dwell,
		HasTransitionCovariates: d.TransitionCovariates, HasEmissionCovariates: d.EmissionCovariates,
	}
}
