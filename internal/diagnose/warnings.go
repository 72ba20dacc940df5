package diagnose

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hmmd/hmmd/internal/fault"
)

// significance is shared among the columns or states that a warning looks at.
const significance = 1e-4

func (e *examination) warn() {
	const leastAgreement = 0.9
	states, columns := len(e.States), len(e.Residuals)
	if e.Fitted {
		e.warnOfLittleData()
	} else {
		e.warnOf("collapsed_state", which("state", states, e.collapsed()),
			"a vanishing variance rests on a handful of rows or on tied values in %s; "+
				"look for outliers or a stuck reading, and refit with fewer states or a larger regularization")
	}
	e.warnOf("empty_state", which("state", states, e.empty), "no row belongs to %s; try fitting fewer states to this data")
	e.warnOf("indistinguishable_states", list("state", len(e.twins), func(i int) string {
		return fmt.Sprintf("%d and %d", e.twins[i][0], e.twins[i][1])
	}), "the emissions are nearly the same in %s; try fewer states")
	if agreement := e.Comparison.Agreement; agreement < leastAgreement {
		e.warnOf("low_agreement", fmt.Sprintf("%.1f%%", math.Floor(1000*agreement)/10),
			"Viterbi and posterior decoding agree on only %s of the rows; use the states' probabilities rather than one path, or try fewer states")
	}
	e.warnOf("residuals_not_normal", which("column", columns, e.notNormal),
		"the pseudo-residuals of %s are far from standard normal, so the model misses the spread or shape of the data; "+
			"look for outliers, and try more states, emission_type student_t, n_components or a transform")
	e.warnOf("residuals_correlated", which("column", columns, e.correlated),
		"the pseudo-residuals of %s are correlated from row to row, so the model misses some of the dynamics; "+
			"try ar_order or more states, or remove trends and seasons first")
	e.warnOf("dwell_not_geometric", which("state", states, e.notGeometric),
		"the stays in %s are far from the geometric lengths that a Markov chain gives; "+
			"do not rely on forecasts of when they end, and try dwell negative_binomial")
}

// warnOf adds a warning, unless it has no subject.
func (e *examination) warnOf(code, subject, format string) {
	if subject != "" {
		e.Warnings = append(e.Warnings, fault.Warnf(code, format, subject))
	}
}

// which names the numbers below count that are at fault.
func which(noun string, count int, atFault func(int) bool) string {
	var found []int
	for i := range count {
		if atFault(i) {
			found = append(found, i)
		}
	}
	return list(noun, len(found), func(i int) string { return strconv.Itoa(found[i]) })
}

func list(noun string, count int, name func(int) string) string {
	const mostNamed = 8
	var names []string
	for i := range min(count, mostNamed) {
		names = append(names, name(i))
	}
	text := strings.Join(names, ", ")
	if count > mostNamed {
		text += fmt.Sprintf(" and %d more", count-mostNamed)
	}
	switch {
	case count == 0:
		return ""
	case strings.Contains(text, " "):
		return noun + "s " + text
	}
	return noun + " " + text
}

func (e *examination) warnOfLittleData() {
	const valuesEach = 10
	parameters, values := e.Parameters, 0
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
		e.Warnings = append(e.Warnings, fault.Warnf("too_little_data",
			"%d observed values are fewer than %d for each of %d free parameters, so the estimates are rough; try fewer states or more data",
			values, valuesEach, parameters))
	}
}

func (e *examination) notNormal(d int) bool {
	r := e.Residuals[d]
	large := math.Abs(r.Mean) > 0.25 || r.Variance < 2.0/3 || r.Variance > 1.5 || math.Abs(r.Skewness) > 0.5 || math.Abs(r.ExcessKurtosis) > 1
	return large && r.PValue < significance/float64(len(e.Residuals))
}

func (e *examination) correlated(d int) bool {
	const large = 0.2
	size := math.Abs(e.Residuals[d].Autocorrelation)
	return size > large && 2*distuv.UnitNormal.Survival(size*math.Sqrt(e.tallies[d].pairs)) < significance/float64(len(e.Residuals))
}
