package service

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/input"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/series"
)

// readTrainingLabels gives a fit's labels, if it has any, and takes from them whatever the specification leaves out
// of the number of states and their names.
func (c *Call) readTrainingLabels(data *series.Data, spec *fit.Spec) ([]int32, error) {
	labels, err := c.body.ReadLabels(data, c.Limits.Limits)
	if err != nil || labels == nil {
		return nil, err
	}
	spec.States = cmp.Or(spec.States, len(spec.Initial.Start), len(spec.Initial.Transition))
	previous := valueOf(spec.AlignTo).Params
	takeAsNumbers(labels, cmp.Or(spec.States, previous.States()), slices.Concat(spec.StateNames, previous.StateNames))
	highest := int(slices.Max(labels.Rows))
	if spec.StateNames == nil && labels.Names != nil && highest < 0 {
		if err := nameStates(spec, labels.Names, previous.StateNames); err != nil {
			return nil, err
		}
	}
	spec.States = cmp.Or(spec.States, max(highest+1, previous.States()))
	if spec.States == 0 {
		return nil, fault.Errorf(fault.InvalidField, "labels: no row has one, so n_hidden_states is required")
	}
	if err := checkLimit("the number of states in labels", spec.States, c.Limits.States); err != nil {
		return nil, err
	}
	return labels.Rows, matchNames(labels, data, spec.StateNames)
}

// takeAsNumbers reads a column's labels as the numbers of states, if they all can be and none is a state's name.
// The default name of a state counts as its number.
func takeAsNumbers(labels *input.Labels, states int, names []string) {
	var numbers []int32
	for _, name := range labels.Names {
		state, err := strconv.Atoi(strings.TrimPrefix(name, "state_"))
		if !labels.InColumn || err != nil || state < 0 || state >= states || slices.Contains(names, name) {
			return
		}
		numbers = append(numbers, int32(state))
	}
	translate(labels.Rows, numbers)
	labels.Names = nil
}

// translate replaces each label that is a name with the entry for that name.
func translate(rows, byName []int32) {
	for row, label := range rows {
		if label < series.Unlabelled {
			rows[row] = byName[series.NameLabel(label)]
		}
	}
}

// nameStates makes a state of each label, in sorted order. Any further states come after those.
// The states of a previous model come first, if there is room for them all.
func nameStates(spec *fit.Spec, labels, previous []string) error {
	labels = series.SortSymbols(labels)
	added := slices.DeleteFunc(slices.Clone(labels), func(label string) bool { return slices.Contains(previous, label) })
	if spec.States == 0 || spec.States >= len(previous)+len(added) {
		labels = slices.Concat(previous, added)
	}
	spec.States, spec.StateNames = cmp.Or(spec.States, len(labels)), labels
	if spec.States < len(labels) {
		return fault.Errorf(fault.InvalidField, "labels has %d different values, beginning %s, but the model has only %s; leave n_hidden_states out",
			len(labels), fault.Names(spec.StateNames[:min(len(labels), maxQuoted)]), fault.Count(spec.States, "state"))
	}
	for state := len(labels); state < spec.States; state++ {
		spec.StateNames = append(spec.StateNames, model.DefaultName(state))
	}
	if err := model.CheckNames(spec.StateNames, spec.States); err != nil {
		return fault.Errorf(fault.InvalidField, "labels name the states, and %v", err)
	}
	return nil
}

// maxQuoted is how many items of a list a message shows.
const maxQuoted = 10

// matchNames turns each label that is a name into its state, or into the label of all the states that share it.
func matchNames(labels *input.Labels, data *series.Data, names []string) error {
	namesakes, groupOf := model.Namesakes(names)
	states := make([]int32, len(labels.Names))
	for place, name := range labels.Names {
		first := slices.Index(names, name)
		if first < 0 {
			row := slices.Index(labels.Rows, series.NameLabel(int32(place)))
			return fault.Errorf(fault.InvalidField, "labels: %s: %.40q is not in state_names", data.Row(row), name)
		}
		states[place] = int32(first)
		if len(namesakes[groupOf[first]]) > 1 {
			states[place] = series.NameLabel(int32(first))
		}
	}
	translate(labels.Rows, states)
	return nil
}

// evaluation compares a path with labels, by name.
type evaluation struct {
	labels  []string // the model's different names, and then the labels that it does not know
	known   int      // how many are the model's
	groupOf []int    // the place of each state's name in labels
	rows    []int32  // the place of each row's label, or series.Unlabelled

	confusion         [][]int // labels × known
	labelled, correct int
}

// newEvaluation matches a request's labels to the model's names. It returns nil if there are none.
func (c *Call) newEvaluation(r *modelRequest) (*evaluation, error) {
	if r.labels == nil {
		return nil, nil
	}
	names := r.model.StateNames()
	takeAsNumbers(r.labels, len(names), names)
	namesakes, groupOf := model.Namesakes(names)
	e := &evaluation{known: len(namesakes), groupOf: groupOf, rows: r.labels.Rows}
	e.labels = convertAll(namesakes, func(states []int) string { return names[states[0]] })
	for row, state := range e.rows {
		if int(state) >= len(names) {
			return nil, fault.Errorf(fault.InvalidField, "labels: %s is %d, which is not one of %s; send a name as a string", r.Responses.Row(row), state, fault.Count(len(names), "state"))
		}
		if state >= 0 {
			e.rows[row] = int32(groupOf[state])
		}
	}
	places := make([]int32, len(r.labels.Names))
	for i, name := range r.labels.Names {
		places[i] = int32(slices.Index(e.labels[:e.known], name))
		if places[i] < 0 {
			places[i], e.labels = int32(len(e.labels)), append(e.labels, name)
		}
	}
	translate(e.rows, places)
	if unknown := e.labels[e.known:]; len(unknown) > 0 {
		r.Warnings = append(r.Warnings, fault.Warnf("unknown_labels", "labels that name no state count as errors: %d, beginning %s",
			len(unknown), unknown[:min(len(unknown), maxQuoted)]))
	}
	return e, c.memory.Grow(evaluationBytes(e.labels, e.known))
}

func (e *evaluation) count(path []uint16) {
	for range e.labels {
		e.confusion = append(e.confusion, make([]int, e.known))
	}
	for row, label := range e.rows {
		if label != series.Unlabelled {
			e.confusion[label][e.groupOf[path[row]]]++
			e.labelled++
		}
	}
	for place := range e.known {
		e.correct += e.confusion[place][place]
	}
}

// accuracy is nil if no row is labelled.
func (e *evaluation) accuracy() *float64 { return finite(float64(e.correct) / float64(e.labelled)) }

func (e *evaluation) wire() api.Evaluation {
	return api.Evaluation{
		NLabelled: e.labelled, NCorrect: e.correct, Accuracy: e.accuracy(),
		Labels: e.labels, Names: e.labels[:e.known], Confusion: e.confusion,
	}
}
