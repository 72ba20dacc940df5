package emission

import (
	"errors"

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
	k, p, err := e.factor()
	cause, failed := errors.AsType[paramError](err)
	switch {
	case !failed:
		return nil
	case len(e.parts) > 1 && p.prefix == "":
		return fault.Errorf(fault.InvalidModel, "emission.%s[%d][%d] %s", cause.field, k, p.column, cause.problem)
	case e.tied():
		return fault.Errorf(fault.InvalidModel, "emission.%s", cause)
	}
	return fault.Errorf(fault.InvalidModel, "emission.%s%s[%d] %s", p.prefix, cause.field, k, cause.problem)
}

// factor returns the first state and part that is not valid.
func (e *Emission) factor() (int, *part, error) {
	Mirror(e.Layout, e.Values)
	for k := range e.States() {
		for i := range e.parts {
			p := &e.parts[i]
			if err := p.factor(e.state(k, p)); err != nil {
				return k, p, err
			}
		}
	}
	return 0, nil, nil
}

func (e *Emission) guess(k int, rows *Rows) {
	for i := range e.parts {
		e.parts[i].guess(e.state(k, &e.parts[i]), &input{columns: rows.parts[i].raw})
	}
}

// Latent reports whether states have hidden structure, so that even one needs a search.
func (l *Layout) Latent() bool {
	_, found := l.parts[0].family.(latent)
	return found
}

// CopyState gives state k the parameters of a state of another emission of the layout, factored.
func (e *Emission) CopyState(k int, source *Emission, from int) {
	copy(e.Block(k), source.Block(from))
	copy(e.factored[k*e.derived:][:e.derived], source.factored[from*e.derived:])
}

// CopyFrom copies an emission of the same layout and size, with no need to factor it again.
func (e *Emission) CopyFrom(source *Emission) {
	copy(e.Values, source.Values)
	copy(e.factored, source.factored)
}
