package job

import (
	"slices"

	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/series"
)

// maxDescribedColumns keeps the summary of a wide model small, since a backend may hold every summary in memory.
const maxDescribedColumns = 8

// Description tells a model apart from others of its family in a list.
type Description struct {
	Columns              int              `cbor:"Columns"`
	ColumnNames          []string         `cbor:"ColumnNames,omitzero"` // the first few, if it was fitted to a file
	Transform            series.Transform `cbor:"Transform,omitzero"`
	Order                int              `cbor:"Order,omitzero"`
	Components           int              `cbor:"Components,omitzero"`
	Dwell                bool             `cbor:"Dwell,omitzero"`
	TransitionCovariates bool             `cbor:"TransitionCovariates,omitzero"`
	EmissionCovariates   bool             `cbor:"EmissionCovariates,omitzero"`
}

// Describe returns the Description of a model, which shares no list with it.
func Describe(m *model.Model) *Description {
	names := m.Recipe.Columns
	return &Description{
		Columns: m.Emission.Columns, ColumnNames: slices.Clone(names[:min(len(names), maxDescribedColumns)]),
		Transform: m.Recipe.Transform, Order: m.Emission.Order, Components: m.Emission.Components, Dwell: m.Process.Sizes() != nil,
		TransitionCovariates: m.Logit.Design != nil, EmissionCovariates: m.Emission.Design != nil,
	}
}
