package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"strconv"

	"github.com/hmmd/hmmd/internal/fault"
)

// significance is the level of each test, divided among the columns or states that it looks at (the Bonferroni correction).
// It is low so that true models hardly ever draw a warning.
const significance = 1e-4

func (e *examination) warn() {
	const minAgreement = 0.9 // under it, a single path misleads
	states, columns := len(e.report.States), len(e.report.Residuals)
	if e.options.Fitted {
		e.warnOfLittleData()
		e.warnOfFewTransitions()
	} else if found := which(states, e.collapsed); found != nil {
		e.add("collapsed_state", "a vanishing variance rests on a handful of rows in %s; look for outliers%s",
			nameStates(found), try(e.fewerStates(), "a larger regularization"))
	}
	e.warnOfRepeatedValues()
	if found := which(states, e.empty); found != nil {
		e.add("empty_state", "no row belongs to %s%s", nameStates(found), e.adviseOnRedundantStates())
	}
	if e.twins != nil {
		pairs := list(e.twins, func(pair [2]int) string { return fmt.Sprintf("%d and %d", pair[0], pair[1]) })
		e.add("indistinguishable_states", "the emissions are nearly the same in states %s%s", pairs, e.adviseOnRedundantStates())
	}
	if agreement := e.report.Comparison.Agreement; agreement < minAgreement {
		e.add("low_agreement", "Viterbi and posterior decoding agree on only %.1f%% of the rows; use the states' probabilities rather than one path%s",
			math.Floor(1000*agreement)/10, try(e.fewerStates()))
	}
	if found := which(columns, e.notNormal); found != nil {
		e.add("residuals_not_normal", "the pseudo-residuals of %s are far from standard normal, so the model misses the spread or shape of the data%s",
			e.nameColumns(found...), cmp.Or(e.adviseOnWandering(found), e.adviseOnShape(found)))
	}
	if found := which(columns, e.correlated); found != nil {
		e.add("residuals_correlated", "the pseudo-residuals of %s are correlated from row to row, so the model misses some of the dynamics%s",
			e.nameColumns(found...), cmp.Or(e.adviseOnWandering(found), e.adviseOnDynamics()))
	}
	if found := which(states, e.notGeometric); found != nil {
		e.add("dwell_not_geometric", "the stays in %s are far from the geometric lengths that a Markov chain gives; do not rely on forecasts of when they end%s",
			nameStates(found), e.adviseOnDwell(found))
	}
	e.warnOfFamily()
}

func (e *examination) add(code, format string, args ...any) {
	e.report.Warnings = append(e.report.Warnings, fault.Warnf(code, format, args...))
}

// which lists the numbers below count that are at fault.
func which(count int, atFault func(int) bool) (found []int) {
	for i := range count {
		if atFault(i) {
			found = append(found, i)
		}
	}
	return found
}

func (e *examination) warnOfLittleData() {
	const valuesEach = 10 // for each parameter, by the usual rule of thumb
	parameters, values := e.options.Parameters, 0
	if parameters == 0 {
		parameters = e.Model.FreeParameters()
	}
	for _, column := range e.Data.Columns {
		for row := 0; row < len(column.Values) && values < valuesEach*parameters; row++ {
			if !math.IsNaN(column.Values[row]) {
				values++
			}
		}
	}
	if values < valuesEach*parameters {
		e.add("too_little_data", "%d observed values are fewer than %d for each of %d free parameters, so the estimates are rough%s",
			values, valuesEach, parameters, e.adviseOnSize())
	}
}

// warnOfFewTransitions covers data in which hardly any row shows a step of the chain, however many rows there are.
func (e *examination) warnOfFewTransitions() {
	const pairsEach, rowsEach = 10, 10 // it warns of fewer pairs for each state, if there are also more rows for each pair
	enough := pairsEach * len(e.report.States)
	if len(e.report.States) == 1 || e.options.Search.FixedTransitions {
		return
	}
	pairs := e.adjoiningRows(enough)
	if pairs == enough {
		return
	}
	observed := e.Rows.Observed(e.Data)
	if pairs*rowsEach >= observed {
		return
	}
	finding := "no two observed rows adjoin in a sequence"
	if pairs > 0 {
		finding = fmt.Sprintf("only %d of %d observed rows directly follow another in their sequence", pairs, observed)
	}
	if observed > 2*len(e.Data.Ends) {
		e.add("transitions_unobserved", "%s, so the transitions are inferred across gaps and may be arbitrary; "+
			"if the readings are evenly spaced, leave out the empty rows between them", finding)
		return
	}
	e.add("transitions_unobserved", "%s, so the transitions are arbitrary, and so are dwell times and forecasts; "+
		"if the rows follow each other in time, send them as one sequence", finding)
}

// maxNamed keeps the messages about a large model short.
const maxNamed = 8

func list[T any](items []T, name func(T) string) string { return fault.List(items, maxNamed, name) }

func nameStates(states []int) string {
	return fault.Noun(len(states), "state") + " " + list(states, strconv.Itoa)
}

// nameColumns names them as the data's file does, which may not be the file that the model was fitted to.
func (e *examination) nameColumns(columns ...int) string {
	name := e.Model.Recipe.Name
	if e.options.Recipe.Responses() != nil {
		name = e.options.Recipe.Name
	}
	return fault.Noun(len(columns), "column") + " " + list(columns, name)
}
