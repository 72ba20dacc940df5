package command

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/service"
)

// report is the readable form of a fit's result.
type report struct {
	page
	*api.FitResult
	states  []string // their names
	columns []string

	// The model, and any standard errors, as trees of JSON with the same paths.
	estimates, errors any
}

// reportFit takes the result of a fit that included its model and its segments.
func reportFit(result *api.FitResult, stored job.Model) (string, error) {
	r := report{FitResult: result, states: result.Model.StateNames, columns: stored.HMM.Recipe.Responses()}
	for state := len(r.states); state < result.NHiddenStates; state++ {
		r.states = append(r.states, "state "+strconv.Itoa(state))
	}
	for column := len(r.columns); column < stored.HMM.Emission.Columns; column++ {
		r.columns = append(r.columns, "column "+strconv.Itoa(column))
	}
	if err := r.readParameters(); err != nil {
		return "", err
	}
	r.summary()
	r.candidates()
	r.stateTable()
	r.transitions()
	r.segments(stored)
	r.warnings(result.Warnings)
	return r.String(), nil
}

func familyTitle(family api.EmissionType) string {
	for _, f := range service.Families().Families {
		if f.EmissionType == family {
			return f.Title
		}
	}
	return "Mixed"
}

func (r *report) summary() {
	r.sentence("", "%s model with %s, fitted to %s", familyTitle(r.Model.EmissionType), counted(r.NHiddenStates, "state"), counted(r.NObservations, "row"))
	r.sentence("", "Log-likelihood %.2f, AIC %.2f, BIC %.2f, %s", r.LogLikelihood, r.AIC, r.BIC, counted(r.NParameters, "parameter"))
	if held := r.Validation; held != nil {
		r.sentence("", "Log-likelihood per row: %s in training, and %s on the %s held out", number(held.TrainingLogLikelihoodPerObservation),
			optional(held.HeldOutLogLikelihoodPerObservation, number), counted(held.NHeldOutObservations, "row"))
	}
	if test := r.LikelihoodRatioTest; test != nil {
		r.sentence("", "Test of %s against %d: p = %s, from %s", counted(test.NullStates, "state"), test.AlternativeStates,
			probability(test.PValue), counted(test.NReplicates, "replicate"))
	}
}

var criterionTitles = map[api.Criterion]string{"bic": "BIC", "aic": "AIC", "aicc": "AICc", "held_out": "held-out likelihood"}

func (r *report) candidates() {
	if len(r.Selection.Candidates) < 2 {
		return
	}
	r.heading("Numbers of states, compared by " + criterionTitles[r.Selection.Criterion])
	rows := [][]string{{"states", "log-likelihood", "parameters", "AIC", "BIC", "AICc", "held out, per row", ""}}
	for _, c := range r.Selection.Candidates {
		var remarks []string
		for remark, applies := range map[string]bool{"chosen": c.NHiddenStates == r.NHiddenStates, "collapsed": c.Collapsed, "cut short": c.CutShort} {
			if applies {
				remarks = append(remarks, remark)
			}
		}
		slices.Sort(remarks)
		rows = append(rows, []string{
			strconv.Itoa(c.NHiddenStates), twoDecimals(c.LogLikelihood), strconv.Itoa(c.NParameters), twoDecimals(c.AIC), twoDecimals(c.BIC),
			optional(c.AICc, twoDecimals), optional(c.HeldOutLogLikelihoodPerObservation, number), strings.Join(remarks, ", "),
		})
	}
	if r.Selection.Criterion != "aicc" {
		dropColumn(rows, "AICc")
	}
	if r.Validation == nil {
		dropColumn(rows, "held out, per row")
	}
	r.table(0, rows)
}

func dropColumn(rows [][]string, heading string) {
	at := slices.Index(rows[0], heading)
	for i := range rows {
		rows[i] = slices.Delete(rows[i], at, at+1)
	}
}

// maxSegments keeps the list to part of a screen. Its first and its last are shown.
const maxSegments = 16

func (r *report) segments(stored job.Model) {
	path := stored.Result.Path
	total := path.SegmentEnds[len(path.SegmentEnds)-1]
	rows, seen := [][]string{{"sequence", "state", "from", "to", "rows"}}, 0
	title := "Segments, by row from 0"
	for sequence := range path.Ends {
		name := strconv.Itoa(sequence)
		if path.Names != nil {
			name = path.Names[sequence]
		}
		for s := range path.Segments(sequence) {
			seen++
			if seen > maxSegments/2 && seen <= total-maxSegments/2 {
				if seen == maxSegments/2+1 {
					rows = append(rows, []string{"…", "…", "", "", ""})
				}
				continue
			}
			from, to := strconv.Itoa(s.From), strconv.Itoa(s.To-1)
			if s.Coordinates != nil {
				from, to, title = strconv.Itoa(s.Coordinates[0]), strconv.Itoa(s.Coordinates[1]), "Segments"
			} else if s.Labels != nil {
				from, to, title = s.Labels[0], s.Labels[1], "Segments"
			}
			rows = append(rows, []string{name, r.states[s.State], from, to, strconv.Itoa(s.To - s.From)})
		}
	}
	if slices.ContainsFunc(r.Warnings, func(w api.Warning) bool { return w.Code == "rows_reordered" }) {
		title += ", as the rows lie in the file and not in time order"
	}
	if total > maxSegments {
		title += fmt.Sprintf(" (%d of %s; --save-states has every row)", maxSegments, counted(total, "segment"))
	}
	if len(path.Ends) == 1 {
		dropColumn(rows, "sequence")
	}
	r.heading(title)
	r.table(len(rows[0])-3, rows)
}

func (p *page) warnings(warnings []api.Warning) {
	if len(warnings) > 0 {
		p.heading("Warnings")
	}
	for _, warning := range warnings {
		p.sentence("  - ", "%s", inFlags(warning.Message))
	}
}
