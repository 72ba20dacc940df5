package command

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/service"
)

// address is a path through a tree of JSON: a string for each member, and an int for each entry of a list.
type address []any

func (a address) with(steps ...any) address { return slices.Concat(a, steps) }

// in gives the number at the address, or nil.
func (a address) in(tree any) *float64 {
	for _, step := range a {
		switch node := tree.(type) {
		case map[string]any:
			tree = node[fmt.Sprint(step)]
		case []any:
			tree = node[step.(int)]
		default:
			return nil
		}
	}
	if x, isNumber := tree.(float64); isNumber {
		return &x
	}
	return nil
}

func asTree(value any) (tree map[string]any, err error) {
	text, err := service.Marshal(value)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(text, &tree)
	return tree, err
}

func (r *report) readParameters() error {
	estimates, err := asTree(r.Model)
	if err != nil {
		return err
	}
	var stays []any
	for state := 0; r.Diagnostics != nil && state < r.NHiddenStates; state++ {
		stays = append(stays, nil)
		if stay := r.Diagnostics.States[state].ExpectedDwell; stay != nil {
			stays[state] = *stay
		}
	}
	if stays != nil {
		estimates["mean_stays"] = stays
	}
	r.estimates = estimates
	if r.Bootstrap != nil {
		r.errors, err = asTree(r.Bootstrap.StandardErrors)
	} else if r.Uncertainty != nil {
		r.errors, err = asTree(r.Uncertainty.StandardErrors)
	}
	return err
}

// cell shows a parameter, with its standard error if it has one.
func (r *report) cell(at address, format func(float64) string) string {
	return withError(at.in(r.estimates), at.in(r.errors), format)
}

func withError(estimate, standardError *float64, format func(float64) string) string {
	if estimate == nil || standardError == nil {
		return optional(estimate, format)
	}
	return format(*estimate) + " ± " + significant(*standardError, 2)
}

// rootCell shows the square root of a variance, whose error follows by the delta method.
func (r *report) rootCell(at address) string {
	root, standardError := math.Sqrt(*at.in(r.estimates)), at.in(r.errors)
	if standardError != nil {
		*standardError /= 2 * root
	}
	return withError(&root, standardError, number)
}

// maxParameterRows bounds the rows that one of a model's fields takes.
const maxParameterRows = 24

// stateRows is a table with a column for each state.
type stateRows struct {
	*report
	rows    [][]string
	omitted int
}

func (t *stateRows) add(label string, cell func(state int) string) {
	row := []string{label}
	for state := range t.states {
		row = append(row, cell(state))
	}
	t.rows = append(t.rows, row)
}

func (r *report) stateTable() {
	t := stateRows{report: r, rows: [][]string{slices.Concat([]string{""}, r.states)}}
	if r.Diagnostics != nil {
		t.add("share of rows", func(state int) string { return optional(r.Diagnostics.States[state].Occupancy, probability) })
		t.add("mean stay, in rows", func(state int) string { return r.cell(address{"mean_stays", state}, number) })
	}
	if r.Alignment != nil {
		t.add("similarity to its previous self", func(state int) string {
			if similarity := r.Alignment.States[state].Similarity; similarity != nil {
				return fmt.Sprintf("%.3f", *similarity)
			}
			return "new"
		})
	}
	if r.Model.Dwell != nil {
		t.add("regularity of stays (size)", func(state int) string { return strconv.Itoa(r.Model.Dwell.Sizes[state]) })
	}
	t.addEmission(address{"emission"}, r.Model.Emission, r.columns)
	for i, column := range r.Model.Emission.Columns {
		t.addEmission(address{"emission", "columns", i}, api.Emission{Symbols: column.Symbols, Fields: column.Fields}, r.columns[i:i+1])
	}
	title := "States"
	if regression := r.Model.EmissionCovariates; regression != nil {
		title += ", at typical covariates"
		t.addRegression(regression)
	}
	if r.errors != nil {
		title += " (± one standard error)"
	}
	r.heading(title)
	r.table(1, t.rows)
	if t.omitted > 0 {
		r.sentence("  ", "and %s, which --save and --json have", counted(t.omitted, "more row"))
	}
}

// entry is one number of a field for each state, or for all of them.
type entry struct {
	label string
	at    address // after the state
}

// cross extends each entry by each position along an axis. A label has %s where the position's name goes.
func cross(entries []entry, label string, names []string) (crossed []entry) {
	for _, e := range entries {
		for i, name := range names {
			crossed = append(crossed, entry{e.label + fmt.Sprintf(label, name), e.at.with(i)})
		}
	}
	return crossed
}

func ordinals(from, count int) (names []string) {
	for i := range count {
		names = append(names, strconv.Itoa(from+i))
	}
	return names
}

// parameterTitles has the fields whose titles are not just their names in the singular.
var parameterTitles = map[string]string{"covariances": "standard deviation", "degrees_of_freedom": "degrees of freedom"}

// leadingFields say where a state lies, and so come first.
var leadingFields = []string{"weights", "means", "log_means", "rates", "intercepts", "coefficients"}

func (t *stateRows) addEmission(root address, e api.Emission, columns []string) {
	rank := func(field string) uint { return uint(slices.Index(leadingFields, field)) } // −1 is last
	fields := slices.SortedFunc(maps.Keys(e.Fields), func(a, b string) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b)) })
	for _, field := range fields {
		_, isStudent := e.Fields["degrees_of_freedom"]
		squared := field == "covariances" || field == "scales" && isStudent
		shared := squared && e.CovarianceType == api.CovarianceTypeTied && e.NComponents <= 1
		of := func(state int, at address) address {
			if shared {
				return root.with(field).with(at...)
			}
			return root.with(field, state).with(at...)
		}
		entries, format := t.entries(e, field, columns, squared), number
		if field == "weights" || strings.HasSuffix(field, "probabilities") || field == "zero_inflations" {
			format = probability
		}
		if field == "probabilities" && len(entries) > maxParameterRows {
			entries = likeliestFirst(entries, e.Fields[field])
		}
		for _, entry := range t.firstOf(entries) {
			t.add(entry.label, func(state int) string {
				if squared {
					return t.rootCell(of(state, entry.at))
				}
				return t.cell(of(state, entry.at), format)
			})
		}
		if squared && e.NComponents <= 1 && len(entries[0].at) == 2 {
			t.addCorrelations(columns, of)
		}
	}
}

// entries lists a field's numbers. Of a matrix in squared units, those are the diagonal.
func (t *stateRows) entries(e api.Emission, field string, columns []string, squared bool) []entry {
	title := cmp.Or(parameterTitles[field], strings.TrimSuffix(strings.Replace(field, "ities", "ity", 1), "s"))
	entries, axes := []entry{{label: strings.ReplaceAll(title, "_", " ")}}, len(e.Fields[field].Shape)-1
	tied := squared && e.CovarianceType == api.CovarianceTypeTied
	if tied {
		axes = 2
	} else if e.NComponents > 1 {
		entries, axes = cross(entries, " in component %s", ordinals(0, e.NComponents)), axes-1
	}
	switch {
	case e.Symbols != nil:
		if e.AROrder > 0 {
			contexts := []entry{{}}
			for range e.AROrder {
				contexts = cross(contexts, " %s", e.Symbols)
			}
			entries = cross(entries, " after%s", labelsOf(contexts))
		}
		if len(t.columns) > 1 {
			return cross(entries, " of "+strings.ReplaceAll(columns[0], "%", "%%")+" = %s", e.Symbols)
		}
		return cross(entries, " of %s", e.Symbols)
	case axes == 0:
		return entries
	}
	entries = cross(entries, " of %s", columns)
	if field == "coefficients" {
		return cross(cross(entries, " on lag %s", ordinals(1, e.AROrder)), " of %s", columns)
	}
	for i := 0; squared && axes == 2 && i < len(entries); i++ {
		entries[i].at = entries[i].at.with(i % len(columns))
	}
	return entries
}

func labelsOf(entries []entry) (labels []string) {
	for _, e := range entries {
		labels = append(labels, e.label)
	}
	return labels
}

// likeliestFirst orders the entries of a tensor of probabilities by their sums over the states.
func likeliestFirst(entries []entry, probabilities api.Tensor) (sorted []entry) {
	sums, order := make([]float64, len(entries)), make([]int, len(entries))
	for i, p := range probabilities.Values {
		sums[i%len(sums)] += p
		order[i%len(sums)] = i % len(sums)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(sums[b], sums[a]) })
	for _, i := range order {
		sorted = append(sorted, entries[i])
	}
	return sorted
}

func (t *stateRows) firstOf(entries []entry) []entry {
	shown := min(len(entries), maxParameterRows)
	t.omitted += len(entries) - shown
	return entries[:shown]
}

// addCorrelations leaves them all out if they are too many to read.
func (t *stateRows) addCorrelations(columns []string, of func(state int, at address) address) {
	const maxColumns = 4
	if len(columns) > maxColumns {
		t.omitted += len(columns) * (len(columns) - 1) / 2
		return
	}
	for i, one := range columns {
		for j := i + 1; j < len(columns); j++ {
			t.add("correlation of "+one+" and "+columns[j], func(state int) string {
				at := func(row, column int) float64 { return *of(state, address{row, column}).in(t.estimates) }
				return fmt.Sprintf("%.3f", at(i, j)/math.Sqrt(at(i, i))/math.Sqrt(at(j, j)))
			})
		}
	}
}

func (t *stateRows) addRegression(regression *api.EmissionCovariates) {
	regressed := t.columns
	if regression.Columns != nil {
		regressed = nil
		for _, position := range regression.Columns {
			regressed = append(regressed, t.columns[position])
		}
	}
	addAll := func(field string, entries []entry) {
		for _, entry := range t.firstOf(entries) {
			t.add(entry.label, func(state int) string {
				return t.cell(address{"emission_covariates", field, state}.with(entry.at...), number)
			})
		}
	}
	addAll("intercepts", cross([]entry{{}}, "intercept of %s at covariates of 0", regressed))
	addAll("slopes", cross(cross([]entry{{}}, "slope of %s", regressed), " on %s", regression.Features))
}

func (r *report) transitions() {
	if r.NHiddenStates == 1 {
		return
	}
	title, logit := "Transitions", r.Model.TransitionCovariates
	if r.Model.Dwell != nil {
		title += ", at the end of a stay"
	} else if logit != nil {
		title += ", at typical covariates"
	}
	r.heading(title)
	rows, format := [][]string{{""}}, probabilities(slices.Concat(r.Model.Transition...))
	for from, name := range r.states {
		rows[0] = append(rows[0], "to "+name)
		row := []string{"from " + name}
		for to := range r.states {
			row = append(row, r.cell(address{"transition", from, to}, format))
		}
		rows = append(rows, row)
	}
	r.table(1, rows)
	if logit != nil {
		r.logitTable(logit)
	}
}

func (r *report) logitTable(logit *api.TransitionCovariates) {
	r.heading("Log-odds of each move against staying")
	rows := [][]string{slices.Concat([]string{"", "intercept"}, logit.Features)}
	for from := range r.states {
		for to := range r.states {
			intercept := address{"transition_covariates", "intercepts", from, to}
			if from == to || intercept.in(r.estimates) == nil {
				continue
			}
			row := []string{r.states[from] + " to " + r.states[to], r.cell(intercept, number)}
			for feature := range logit.Features {
				row = append(row, r.cell(address{"transition_covariates", "slopes", from, to, feature}, number))
			}
			rows = append(rows, row)
		}
	}
	r.table(1, rows)
}
