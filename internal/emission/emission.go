package emission

import (
	"cmp"
	"errors"
	"slices"

	"github.com/hmmd/hmmd/internal/fault"
)

// Emission is the parameters of every state, with what is derived from them.
type Emission struct {
	*Layout
	Values []float64 // a block for each state; call Factor after changing them

	factored []float64
}

// Over returns an emission that keeps its parameters in values.
func (l *Layout) Over(values []float64) Emission {
	return Emission{l, values, make([]float64, len(values)/l.size*l.derived)}
}

// States is the number of states.
func (e *Emission) States() int { return len(e.Values) / e.size }

// Block gives the parameters of one state.
func (e *Emission) Block(k int) []float64 { return e.Values[k*e.size:][:e.size] }

func (e *Emission) state(k int, p *part) state {
	return state{e.Values[k*e.size+p.params:][:p.size], e.factored[k*e.derived+p.rest:][:p.derived]}
}

// Factor validates the parameters and derives what the densities need.
func (e *Emission) Factor() error {
	for k := range e.States() {
		for i := range e.parts {
			p := &e.parts[i]
			if err := p.factor(e.state(k, p)); err != nil {
				cause, _ := errors.AsType[paramError](err)
				if len(e.parts) > 1 {
					return fault.Errorf(fault.InvalidModel, "emission.%s[%d][%d] %s", cause.field, k, p.column, cause.problem)
				}
				return fault.Errorf(fault.InvalidModel, "emission.%s[%d] %s", cause.field, k, cause.problem)
			}
		}
	}
	return nil
}

// CopyFrom copies an emission of the same layout and size, with no need to factor it again.
func (e *Emission) CopyFrom(source *Emission) {
	copy(e.Values, source.Values)
	copy(e.factored, source.factored)
}

// CanonicalOrder lists the states by their first parameter, ascending, and ties by the next.
func (e *Emission) CanonicalOrder() []int {
	order := make([]int, e.States())
	for k := range order {
		order[k] = k
	}
	slices.SortStableFunc(order, func(a, b int) int {
		for _, f := range e.Fields {
			for _, position := range f.Positions {
				if c := cmp.Compare(e.Block(a)[position], e.Block(b)[position]); c != 0 {
					return c
				}
			}
		}
		return 0
	})
	return order
}
