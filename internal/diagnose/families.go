package diagnose

import (
	"math"
	"slices"
	"strings"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
)

// warnOfFamily covers families that are plainly wrong for the data, though no other warning has said so. Residuals can
// look normal where one state is skewed up and another down, or where a state has been spent on the misfit.
func (e *examination) warnOfFamily() {
	const largeGain = 0.05 // in the log-likelihood of a row
	if remedy := e.movementFamilies(); remedy != "" {
		e.add("unsuitable_family", "steps cannot be negative and turns are angles, and the model does not allow for both%s", try(remedy))
		return
	}
	if !e.options.Fitted || which(len(e.Data.Columns), e.strainsFamily) == nil {
		return
	}
	change := e.families()
	told := slices.ContainsFunc(e.report.Warnings, func(w fault.Warning) bool { return strings.Contains(w.Message, change.remedy) })
	if change.gain > largeGain && !told {
		e.add("unsuitable_family", "another family fits the rows of these states much better%s", try(change.remedy))
	}
}

// strainsFamily is a quick test of whether a trial is worth its time: a state of a real column spills out of
// a range that the data keeps to, or counts have more zeros than the states expect.
func (e *examination) strainsFamily(d int) bool {
	const reach, standardErrors = 2.5, 3 // the first in standard deviations
	m, column := &e.Model.Emission, e.Data.Columns[d]
	support := &m.Family(d).Support
	if !e.takesTrial() || column.Symbols != nil || support.Binary || support.Continuous && !support.IsReal() {
		return false
	}
	values := spaced(column.Values)
	low, high := bounds(values)
	expectedZeros := 0.0
	for k, state := range e.report.States {
		curve := m.Curve(k, d, 0)
		if !support.Continuous {
			expectedZeros += state.Occupancy * float64(len(values)) * curve.Density(0)
			continue
		}
		mean, variance := curve.Moments()
		if spread := reach * math.Sqrt(variance); low >= 0 && (mean-spread < 0 || high <= 1 && mean+spread > 1) {
			return true
		}
	}
	if support.Continuous {
		return fillsCircle(values)
	}
	return high == 1 || float64(countZeros(values)) > expectedZeros+standardErrors*math.Sqrt(expectedZeros+1)
}

func (e *examination) movementFamilies() string {
	m := &e.Model.Emission
	if !e.Model.Recipe.Transform.IsMovement() || m.Columns != 2 {
		return ""
	}
	types := e.types()
	if !m.Family(0).TakesZeros {
		types[0] = emission.Gamma
	}
	if !m.Family(1).Support.Circular {
		types[1] = emission.VonMises
	}
	return e.changeFamilies(types)
}

func (e *examination) types() []emission.Type {
	types := make([]emission.Type, e.Model.Emission.Columns)
	for d := range types {
		types[d] = e.Model.Emission.Family(d).Type
	}
	return types
}

// withFamilies is the model's Spec with a family for each column, and without the options that only Gaussians have.
func (e *examination) withFamilies(types []emission.Type) emission.Spec {
	spec := e.Model.Emission.Spec
	spec.Type, spec.ColumnTypes, spec.Covariance, spec.Components, spec.Order, spec.Zeros = types[0], nil, "", 0, 0, nil
	if e.Model.Emission.Type == emission.Mixed || slices.ContainsFunc(types, func(t emission.Type) bool { return t != types[0] }) {
		spec.Type = emission.Mixed
		for d, t := range types {
			spec.ColumnTypes = append(spec.ColumnTypes, emission.ColumnType{Type: t, Symbols: e.Model.Emission.SymbolsOf(d)})
		}
	}
	return spec
}

// changeFamilies is the remedy that gives each column a family, with the options that must go. It is empty if a fit would refuse it.
func (e *examination) changeFamilies(types []emission.Type) string {
	m, spec := &e.Model.Emission, e.withFamilies(types)
	if slices.Equal(types, e.types()) || !spec.Valid() {
		return ""
	}
	remedy := "emission_type=" + string(spec.Type)
	if spec.Type == emission.Mixed {
		remedy += " with column_types=" + columnTypes(spec)
	}
	dropped := slices.DeleteFunc([]string{
		when(e.options.Search.GivenCovariance || m.Covariance != "" && m.Covariance != emission.Full, "covariance_type"),
		when(m.Components > 0, "n_components"), when(m.Order > 0, "ar_order"), when(e.options.Search.GivenEmission, "the emission of initial_params"),
	}, func(option string) bool { return option == "" })
	return remedy + when(len(dropped) > 0, " (without "+strings.Join(dropped, " and ")+")")
}

// columnTypes lists the families of mixed columns as a query does.
func columnTypes(spec emission.Spec) string {
	names := make([]string, len(spec.ColumnTypes))
	for d, column := range spec.ColumnTypes {
		names[d] = string(column.Type)
	}
	return strings.Join(names, ",")
}
