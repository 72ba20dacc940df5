package fit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/series"
)

// choosesOrder reports whether the caller has said what to sort the states by.
func (s *Spec) choosesOrder() bool { return s.OrderBy != "" || s.OrderColumn != "" }

// resolveOrder finds what the caller chose to sort the states by, if anything, and refuses what they cannot be sorted by.
func (r *Request) resolveOrder(layout *emission.Layout) (key emission.SortKey, err error) {
	if !r.choosesOrder() {
		return key, nil
	}
	column, err := findColumn("order_by_column is", cmp.Or(r.OrderColumn, "0"), &r.Dataset)
	if err != nil {
		return key, err
	}
	key = emission.SortKey{Statistic: cmp.Or(r.OrderBy, emission.Mean), Column: column}
	return key, layout.CheckSortKey(key, r.Recipe.Name(column))
}

// findColumn finds a fitted column by its position or its name. An error begins with the subject.
func findColumn(subject, name string, data *series.Dataset) (int, error) {
	names, columns := data.Recipe.Responses(), len(data.Responses.Columns)
	column, err := strconv.Atoi(name)
	if err != nil || column < 0 || column >= columns {
		column = slices.Index(names, name)
	}
	if column < 0 {
		column = slices.IndexFunc(names, func(own string) bool { return strings.EqualFold(own, name) })
	}
	if column >= 0 && column < columns {
		return column, nil
	}
	choices := fmt.Sprintf("a position from 0 to %d", columns-1)
	if names != nil {
		choices += " or one of " + fault.Names(names)
	}
	return 0, fault.Errorf(fault.InvalidField, "%s %.40q, which is not a fitted column; it must be %s", subject, name, choices)
}

// unanchoredGroups lists the groups of two or more states that nothing the caller sent tells apart.
func (p *problem) unanchoredGroups(space *model.Space) [][]int {
	return p.groupStates(space.States(), space.Interchangeable)
}

// groupStates lists the groups of two or more states that are alike, and that no labels tell apart.
func (p *problem) groupStates(states int, alike func(a, b int) bool) (groups [][]int) {
	anchors := p.anchors(states)
	for k := range states {
		i := slices.IndexFunc(groups, func(group []int) bool { return anchors[group[0]] == anchors[k] && alike(group[0], k) })
		if i < 0 {
			groups = append(groups, []int{k})
		} else {
			groups[i] = append(groups[i], k)
		}
	}
	return slices.DeleteFunc(groups, func(group []int) bool { return len(group) == 1 })
}

// order keeps the numbers that the caller gave the states, and sorts those that are not anchored.
func (s *search) order(m *model.Model) []int {
	canonical, order := m.Emission.CanonicalOrder(), numeric.Indices(m.States())
	// A run from any start but the caller's numbers its states by chance. Unless labels or constraints
	// fix the numbers, match its states to the caller's by rank.
	if s.ended[0].start != "initial_params" && s.data.Labels == nil && s.space.Complete() && !s.space.Constrained() {
		for rank, k := range s.space.New().Emission.CanonicalOrder() {
			order[k] = canonical[rank]
		}
	}
	sorted := canonical
	if s.request.choosesOrder() {
		sorted = m.Emission.OrderBy(s.sortKey)
	}
	for _, group := range s.unanchoredGroups(s.space) {
		members := make([]bool, len(order))
		for _, k := range group {
			members[order[k]] = true
		}
		for i, source := range slices.DeleteFunc(slices.Clone(sorted), func(k int) bool { return !members[k] }) {
			order[group[i]] = source
		}
	}
	return order
}

// checkNames refuses state names that only the canonical order assigns, where that order is
// arbitrary: chance could have swapped two neighbours, or they differ slightly in the mean and
// more in something that ranks them the other way, as calm and turbulent markets do. It takes the rows in each state.
func (s *search) checkNames(rows []float64) error {
	r, e := &s.request, &s.model.Emission
	if r.StateNames == nil || r.choosesOrder() || r.AlignTo != nil {
		return nil
	}
	contrast, keys := e.Contrasts(s.chunks.Rows, rows), e.SortKeys()
	for _, group := range s.unanchoredGroups(s.space) {
		for i, b := range group[1:] {
			a := group[i]
			if r.StateNames[a] == r.StateNames[b] || r.StateNames[a] == model.DefaultName(a) && r.StateNames[b] == model.DefaultName(b) {
				continue // such names would mean the same if they were swapped
			}
			own := contrast(e.CanonicalKey(), a, b)
			overrules := func(key emission.SortKey) bool {
				slight := 0.5        // an effect size under which the means hardly differ
				if key.Column == 0 { // whose own spread is then the likelier meaning of the names
					slight = 1
				}
				other := contrast(key, a, b)
				return own.Effect < slight && other.Significant && other.Reversed && other.Distance > own.Distance
			}
			if !own.Significant || slices.ContainsFunc(keys, overrules) {
				return fault.Errorf(fault.InvalidField,
					"state_names would be assigned by chance: they follow %s, in which %q and %q hardly differ; %s",
					describeCanonicalKey(e.Layout, r.Recipe.Name(0)), r.StateNames[a], r.StateNames[b], s.suggestOrder(contrast))
			}
		}
	}
	return nil
}

func describeCanonicalKey(layout *emission.Layout, column string) string {
	if symbols := layout.SymbolsOf(0); symbols != nil {
		return fmt.Sprintf("the probability of the symbol %.40q", symbols[0])
	}
	if layout.Family(0).Support.Circular {
		return "the concentration of column " + column
	}
	return "the mean of column " + column
}

// suggestOrder names the key that keeps all the states furthest apart, if one separates them.
func (s *search) suggestOrder(contrast func(emission.SortKey, int, int) emission.Contrast) string {
	const clearlyBetter = 2 // so that an earlier column wins over a later one that is much the same
	e := &s.model.Emission
	best, bestDistance := emission.SortKey{}, 0.0
	for _, key := range e.SortKeys() {
		order, least := e.OrderBy(key), math.Inf(1)
		for i := 1; i < len(order) && least > 0; i++ {
			c := contrast(key, order[i-1], order[i])
			least = min(least, c.Distance)
			if !c.Significant {
				least = 0
			}
		}
		if least > clearlyBetter*bestDistance {
			best, bestDistance = key, least
		}
	}
	switch {
	case len(e.SortKeys()) == 0:
		return "order_by is not for symbols, so anchor the names with labels or initial_params, or list first in symbols one that tells the states apart"
	case bestDistance == 0 || best == e.CanonicalKey():
		return "no order_by separates all the states clearly, so anchor the names with labels or initial_params, or send order_by to accept an order as it is"
	case best.Column == 0:
		return fmt.Sprintf("send order_by=%s, which does separate the states, with the names in ascending order of it", best.Statistic)
	}
	return fmt.Sprintf("send order_by=%s and order_by_column=%d, which do separate the states, with the names in ascending order of the %[1]s of column %[3]s",
		best.Statistic, best.Column, s.request.Recipe.Name(best.Column))
}
