package service

import (
	"math"
	"regexp"
	"slices"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/input"
	"github.com/hmmd/hmmd/internal/input/sheet"
	"github.com/hmmd/hmmd/internal/series"
)

// suggest gives the fields of a fit that suit a survey's chosen columns. If the request named those, all of them are kept.
func suggest(found *input.Found, named bool) *api.Suggestion {
	if found.Residues != "" {
		return &api.Suggestion{EmissionType: api.EmissionTypeDiscrete}
	}
	columns := convertAll(found.Chosen, func(position int) input.ColumnSummary { return found.Columns[position] })
	if len(columns) == 0 {
		return nil
	}
	suggested, transform := &api.Suggestion{Index: unlessZero(found.UsualIndex)}, found.Recipe.Transform
	if isTable := columns[0].Name != ""; isTable {
		if kept := slices.DeleteFunc(slices.Clone(columns), isUninformative); !named && len(kept) > 0 && !transform.IsMovement() {
			columns = kept
		}
		suggested.Columns = convertAll(columns, func(c input.ColumnSummary) string { return c.Name })
		suggested.Group, suggested.Positions = suggestGroup(found), suggestPositions(found)
		if transform == "" {
			suggested.ExcludedTypes = excludedTypes(columns)
		}
	}
	types := convertAll(columns, func(c input.ColumnSummary) api.EmissionType { return suggestFamily(c, transform) })
	if transform.IsMovement() {
		types = []api.EmissionType{api.EmissionTypeGamma, api.EmissionTypeVonMises} // steps and turns
	}
	switch families := slices.Compact(slices.Sorted(slices.Values(types))); {
	case len(families) == 1 && (len(types) == 1 || families[0] != api.EmissionTypeDiscrete):
		suggested.EmissionType = families[0]
	case slices.Equal(families, []api.EmissionType{api.EmissionTypeNegativeBinomial, api.EmissionTypePoisson}):
		suggested.EmissionType = api.EmissionTypeNegativeBinomial
	default:
		suggested.EmissionType, suggested.ColumnTypes = api.EmissionTypeMixed, types
	}
	return suggested
}

// suggestGroup gives a column that says whose each row is. In a table with times, those show whether the rows are one series.
func suggestGroup(found *input.Found) string {
	const minBlockRows = 10 // on average; shorter blocks are more likely batches than subjects
	if len(found.TimeColumns) > 0 || len(found.Responses.Ends) > 1 {
		return ""
	}
	for position, c := range found.Columns {
		inBlocks := c.Blocks > 1 && c.Blocks*minBlockRows <= found.Responses.FileLen()
		if inBlocks && c.Missing == 0 && !slices.Contains(found.Chosen, position) {
			return c.Name
		}
	}
	return ""
}

// suggestPositions gives the columns that a movement transform would find by their headers.
func suggestPositions(found *input.Found) []string {
	named := func(pattern *regexp.Regexp) (names []string) {
		for _, c := range found.Columns {
			if pattern.MatchString(c.Name) {
				names = append(names, c.Name)
			}
		}
		return names
	}
	for _, coordinates := range []series.Coordinates{series.Degrees, series.Planar} {
		if east, north := named(coordinates.East), named(coordinates.North); len(east) == 1 && len(north) == 1 && east[0] != north[0] {
			return []string{east[0], north[0]}
		}
	}
	return nil
}

func excludedTypes(columns []input.ColumnSummary) map[string][]api.EmissionType {
	excluded := map[string][]api.EmissionType{}
	for _, c := range columns {
		for _, family := range emission.Families() {
			if cannotTake(family, c) {
				excluded[c.Name] = append(excluded[c.Name], api.EmissionType(family.Type))
			}
		}
	}
	return excluded
}

// cannotTake overlooks a lone stray value. It may be a typo or a fill value, and a fit's refusal then says where it is.
func cannotTake(family *emission.Family, c input.ColumnSummary) bool {
	support := &family.Support
	switch {
	case support.Symbolic:
		return false
	case c.Numbers == 0:
		return c.Kind == sheet.Symbol && c.HoldsWords() && !support.Binary // which takes true and false
	}
	least := support.Min
	if family.TakesZeros {
		least = 0
	}
	return c.NextMin < least || c.NextMax > support.Max || c.Fractional && !support.Continuous
}

// isUninformative matches a constant, and integers that only rise past 1, as the numbers of blocks or subjects do.
func isUninformative(c input.ColumnSummary) bool {
	const minRows = 20 // fewer may rise by chance
	return c.Unreadable == 0 && (!c.Varies || c.Numbers >= minRows && c.NotCounts == 0 && c.Falls == 0 && c.Max > 1)
}

// Integers are taken for counts only if they come near 0 and are not huge. Beyond these bounds a Gaussian suits true counts
// too, while a count family would not suit a measurement that was rounded.
const (
	maxLeastCount = 20
	maxMeanCount  = 1000
)

func suggestFamily(c input.ColumnSummary, transform series.Transform) api.EmissionType {
	switch {
	case c.Numbers == 0 && c.Kind != sheet.Empty && (c.HoldsWords() || c.HoldsDates()):
		return api.EmissionTypeDiscrete
	case transform != "" || c.Numbers == 0 || c.NotCounts > 0 || c.Min > maxLeastCount || c.Sum > maxMeanCount*float64(c.Numbers):
		return api.EmissionTypeGaussian
	case c.Max <= 1:
		return api.EmissionTypeBernoulli
	}
	return suggestCountFamily(c.Variogram[0], c.Variogram[1])
}

// suggestCountFamily goes by the ratio of variance to mean within a state. Large changes of state are trimmed from the
// variogram. Small ones add about twice as much at lag 2 as at lag 1, so extending it back to lag 0 leaves them out.
func suggestCountFamily(lag1, lag2 input.TrimmedMean) api.EmissionType {
	const (
		// Below this dispersion the values are too steady for counts, as rounded temperatures or prices are.
		minDispersion = 0.4
		// Poisson fits answer more than this with surplus states, even where it is plain only in long data.
		maxDispersion = 1.1
		// About two standard errors of the dispersion, for one pair. Less would take more Poisson counts for overdispersed.
		noise = 6
	)
	dispersion, margin := 2*lag1.Value()-lag2.Value(), noise/math.Sqrt(float64(lag1.Count))
	switch {
	case 2*lag1.Jumps > lag1.Count: // too many to be changes of state
		return api.EmissionTypeNegativeBinomial
	case min(dispersion+margin, lag1.Value()+margin/4) < minDispersion:
		return api.EmissionTypeGaussian
	case dispersion > max(maxDispersion, 1+margin):
		return api.EmissionTypeNegativeBinomial
	}
	return api.EmissionTypePoisson
}
