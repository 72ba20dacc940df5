package emission

import (
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/pool"
)

// Emission is the parameters of every state, with what is derived from them.
type Emission struct {
	*Layout
	Values []float64 // a block for each state; call Precompute after changing them

	precomputed []float64
	worker      *pool.Worker
}

// Over returns an emission that keeps its parameters in values.
func (l *Layout) Over(values []float64) Emission {
	return Emission{l, values, make([]float64, len(values)/l.size*l.derived), nil}
}

// On returns a view of e, which shares its parameters, for one goroutine. Whatever takes long with that view polls w.
func (e *Emission) On(w *pool.Worker) *Emission {
	view := *e
	view.worker = w
	return &view
}

func (e *Emission) States() int { return len(e.Values) / e.size }

// Block gives the parameters of one state.
func (e *Emission) Block(k int) []float64 { return e.Values[k*e.size:][:e.size] }

func (e *Emission) state(k int, p *part) state {
	return state{e.Values[k*e.size+p.params:][:p.size], e.precomputed[k*e.derived+p.derivedAt:][:p.derived], e.worker}
}

// Precompute validates the parameters and derives what the densities need.
func (e *Emission) Precompute() error {
	k, p, err := e.precompute()
	cause, failed := errors.AsType[paramError](err)
	switch {
	case !failed:
		return nil
	case cause.parameter == &covariateSlopes:
		return fault.Errorf(fault.InvalidModel, "%s[%d] %s", Slopes, k, cause.problem)
	case len(e.parts) > 1 && p.prefix == "":
		return fault.Errorf(fault.InvalidModel, "emission.%s[%d][%d] %s", cause.parameter.Name, k, p.column, cause.problem)
	case e.tied():
		return fault.Errorf(fault.InvalidModel, "emission.%s", cause)
	}
	return fault.Errorf(fault.InvalidModel, "emission.%s%s[%d] %s", p.prefix, cause.parameter.Name, k, cause.problem)
}

// precompute returns the first state and part that is not valid.
func (e *Emission) precompute() (int, *part, error) {
	Mirror(e.Layout, e.Values)
	for k := range e.States() {
		e.worker.Poll()
		for i := range e.parts {
			p := &e.parts[i]
			if err := p.precompute(e.state(k, p)); err != nil {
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
	return slices.ContainsFunc(l.parts, func(p part) bool { return p.mixture != nil })
}

// CopyState gives state k the parameters of a state of another emission of the same layout, and what is derived from them.
func (e *Emission) CopyState(k int, source *Emission, from int) {
	copy(e.Block(k), source.Block(from))
	copy(e.precomputed[k*e.derived:][:e.derived], source.precomputed[from*e.derived:])
}

// CopyFrom copies an emission of the same layout and size, with no need to call Precompute.
func (e *Emission) CopyFrom(source *Emission) {
	copy(e.Values, source.Values)
	copy(e.precomputed, source.precomputed)
}

// Sampler returns a function that draws a row from a state. A symbol is its place in the alphabet.
// Of an autoregression it draws the noise, which Continue turns into a row.
func (e *Emission) Sampler(random *rand.Rand, trials int) func(k int, row []float64) {
	draws := make([][]func([]float64), e.States())
	return func(k int, row []float64) {
		for i := range e.parts {
			p := &e.parts[i]
			if len(draws[k]) == i {
				e.worker.Poll()
				draws[k] = append(draws[k], p.sampler(e.state(k, p), random, trials))
			}
			draws[k][i](row[p.column:][:p.columns])
		}
	}
}
