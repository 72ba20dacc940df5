package fit

import (
	"slices"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/series"
)

// resolveLabels refuses a label that allows no state. It gives each state the label that allows all the states with its name.
func (r *Request) resolveLabels() (nameLabels []int32, err error) {
	if r.Labels == nil {
		return nil, nil
	}
	namesakes, groupOf := model.Namesakes(r.StateNames)
	for _, group := range groupOf {
		nameLabels = append(nameLabels, series.NameLabel(int32(namesakes[group][0])))
	}
	for row, label := range r.Labels {
		if int(label) >= r.States || label < series.Unlabelled && !slices.Contains(nameLabels, label) {
			return nil, fault.Errorf(fault.InvalidField, "labels: %s is %d, which is not one of %s", r.Responses.Row(row), label, fault.Count(r.States, "state"))
		}
	}
	return nameLabels, nil
}

// isFullyLabelled reports whether there are labels, and each allows only one state.
func isFullyLabelled(labels []int32) bool { return len(labels) > 0 && slices.Min(labels) >= 0 }

func (p *problem) fullyLabelled() bool { return isFullyLabelled(p.data.Labels) }

// nearlyCounted reports whether the labels leave so little open that one run from them is enough. That holds for symbols,
// where an unlabelled row cannot drag a state far, and where a large alphabet makes every further run costly.
func (r *Resolved) nearlyCounted() bool {
	const maxOpen = 0.1 // of the rows; more would spare more searches, and miss more optima
	if r.request.Labels == nil || r.request.Restarts != 0 || r.layout.Symbols == nil || r.request.HeldOut != nil {
		return false
	}
	open, labelled := 0, make([]bool, r.request.States)
	for _, label := range r.request.Labels {
		if label < 0 {
			open++
		} else {
			labelled[label] = true
		}
	}
	return float64(open) <= maxOpen*float64(len(r.request.Labels)) && !slices.Contains(labelled, false)
}

// anchors gives each state the narrowest label that allows it and that some row has, or else series.Unlabelled.
// The labels tell two states apart unless their anchors are equal.
func (p *problem) anchors(states int) []int32 {
	anchors, nameUsed := slices.Repeat([]int32{series.Unlabelled}, states), make([]bool, states)
	for _, label := range p.data.Labels {
		if label >= 0 {
			anchors[label] = label
		} else if label != series.Unlabelled {
			nameUsed[series.NameLabel(label)] = true
		}
	}
	for k, label := range p.nameLabels {
		if anchors[k] == series.Unlabelled && nameUsed[series.NameLabel(label)] {
			anchors[k] = label
		}
	}
	return anchors
}
