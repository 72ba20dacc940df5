package fit

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/series"
)

// layout settles the emission's layout from the options, the initial parameters and the data.
func (o *Options) layout(data *series.Data) (*emission.Layout, error) {
	initial := o.Initial.Emission
	spec := emission.Spec{Type: o.Emission, Covariance: cmp.Or(o.Covariance, initial.Covariance), Columns: len(data.Columns), Symbols: o.Symbols}
	if initial.Covariance != "" && initial.Covariance != spec.Covariance {
		return nil, fault.Errorf(fault.InvalidField,
			"covariance_type is %q, but in initial_params it is %q", spec.Covariance, initial.Covariance)
	}
	if initial.Symbols != nil {
		if o.Symbols != nil && !slices.Equal(o.Symbols, initial.Symbols) {
			return nil, fault.Errorf(fault.InvalidField, "symbols differs from the symbols of initial_params")
		}
		spec.Symbols = initial.Symbols
	}
	if spec.Type == emission.Discrete && spec.Symbols == nil {
		seen := map[string]bool{}
		for _, set := range []*series.Data{data, cmp.Or(o.Validation, data)} {
			for _, column := range set.Columns {
				for _, symbol := range column.Symbols {
					seen[symbol] = true
				}
			}
		}
		spec.Symbols = emission.SortSymbols(slices.Collect(maps.Keys(seen)))
	}
	return emission.NewLayout(spec)
}
