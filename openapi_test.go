package hmmd_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/hmmd/hmmd"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/hmmtest"
)

func TestTheDocumentListsWhatTheRegistryHolds(t *testing.T) {
	document, err := openapi3.NewLoader().LoadFromData(hmmd.OpenAPI)
	hmmtest.OK(t, err)
	want := map[string][]string{
		"EmissionType": {string(emission.Mixed)},
		"Emission":     {"covariance_type", "symbols", "n_components", "ar_order", "columns"},
		"Column":       {"emission_type", "symbols"},
	}
	for _, family := range emission.Families() {
		want["EmissionType"] = append(want["EmissionType"], string(family.Type))
		for _, form := range family.Covariances {
			want["CovarianceType"] = append(want["CovarianceType"], string(form))
		}
		for i := 0; family.InMixed && i < len(family.Parameters); i++ {
			want["Column"] = append(want["Column"], family.Parameters[i].Name)
		}
		if family.InMixed && family.TakesZeros {
			want["Column"] = append(want["Column"], "zero_probabilities")
		}
	}
	for _, variant := range hmmtest.Variants() {
		layout, err := emission.NewLayout(variant.Spec())
		hmmtest.OK(t, err)
		for _, field := range layout.Fields {
			want["Emission"] = append(want["Emission"], field.Parameter.Name)
		}
	}
	for name, names := range want {
		schema := document.Components.Schemas[name].Value
		got := slices.Collect(maps.Keys(schema.Properties))
		for _, value := range schema.Enum {
			got = append(got, value.(string))
		}
		slices.Sort(got)
		slices.Sort(names)
		if names = slices.Compact(names); !slices.Equal(got, names) {
			t.Errorf("%s has %q, but the registry has %q", name, got, names)
		}
	}
}
