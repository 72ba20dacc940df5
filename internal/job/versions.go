package job

import (
	"context"
	"errors"

	"github.com/google/uuid"
)

// WithNewest calls use on the newest version of a name. If use fails with ErrNoModel, that version has just been
// replaced or deleted, and the name is looked up again. So a name never seems to vanish between two versions.
func WithNewest(ctx context.Context, backend Backend, name string, use func(ModelSummary) error) error {
	if CheckName(name) != nil {
		return ErrNoName
	}
	for gone := uuid.Nil; ; {
		newest, err := backend.Models(ctx, Page{Name: name, Limit: 1})
		if err != nil {
			return err
		}
		if len(newest) == 0 || newest[0].ID == gone {
			return ErrNoName
		}
		if err := use(newest[0]); !errors.Is(err, ErrNoModel) {
			return err
		}
		gone = newest[0].ID
	}
}

// NamedModel returns the newest version of a name.
func NamedModel(ctx context.Context, backend Backend, name string) (m Model, err error) {
	err = WithNewest(ctx, backend, name, func(newest ModelSummary) (err error) {
		m, err = backend.Model(ctx, newest.ID)
		m.Naming, m.Version = newest.Naming, newest.Version // a cache may not have heard of a renaming yet
		return err
	})
	return m, err
}
