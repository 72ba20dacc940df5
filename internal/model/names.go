package model

import (
	"strconv"

	"github.com/hmmd/hmmd/internal/fault"
)

// CheckNames accepts no names, or one for each state. States may share a name.
func CheckNames(names []string, states int) error {
	const longest = 200
	if names != nil && len(names) != states {
		return fault.Errorf(fault.InvalidModel, "state_names has %s, not one for each of %s", fault.Count(len(names), "entry"), fault.Count(states, "state"))
	}
	for k, name := range names {
		if name == "" || len(name) > longest {
			return fault.Errorf(fault.InvalidModel, "state_names[%d] must have from 1 to %d bytes", k, longest)
		}
	}
	return nil
}

// DefaultName is what a state is called if it was given no name.
func DefaultName(state int) string { return "state_" + strconv.Itoa(state) }

// StateNames gives the name of each state, or its default name.
func (m *Model) StateNames() []string {
	names := m.Names
	for state := len(names); state < m.States(); state++ {
		names = append(names, DefaultName(state))
	}
	return names
}

// Namesakes lists the states that have each name, in the order of the first of them. It also gives each state's place in that list.
func Namesakes(names []string) (groups [][]int, groupOf []int) {
	places := map[string]int{}
	for state, name := range names {
		place, seen := places[name]
		if !seen {
			place, groups = len(groups), append(groups, nil)
			places[name] = place
		}
		groups[place], groupOf = append(groups[place], state), append(groupOf, place)
	}
	return groups, groupOf
}
