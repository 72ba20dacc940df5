package hmm

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// Filtered is what can be said of each row from it and the rows before.
type Filtered struct {
	Probabilities  []float64   // rows × states, if they were asked for; zero from an impossible row on
	LogDensities   []float64   // of each row given those before; 0 if it is missing, −Inf from an impossible row on
	LogLikelihoods []float64   // for each sequence
	Ends           [][]float64 // for each sequence, what carries it on from its last row (see CarrySize); nil if it is impossible
}

// Filter runs the forward recursion alone. Resume is nil, or holds for each sequence nil or the
// end of an earlier chunk to continue from. An impossible sequence is not an error: see Impossible.
func (in *Inference) Filter(w *pool.Worker, resume [][]float64, keepProbabilities bool) (Filtered, error) {
	const mostGroups = 16
	sequences := len(in.Data.Ends)
	if err := in.checkResume(resume); err != nil {
		return Filtered{}, err
	}
	out := Filtered{nil, make([]float64, in.Data.Len()), make([]float64, sequences), make([][]float64, sequences)}
	if keepProbabilities {
		out.Probabilities = make([]float64, in.Data.Len()*in.Model.States())
	}
	chain, pasts := in.Model.markov(), make([][]float64, sequences)
	in, err := in.after(resume, pasts)
	if err != nil {
		return Filtered{}, err
	}
	groups, shared := min(sequences, ceilDiv(in.Data.Len(), blockRows), mostGroups), in.newDensities(chain)
	err = w.Each(groups, func(w *pool.Worker, group int) (err error) {
		r := reader{model: chain, densities: shared.fork()}
		for sequence := group * sequences / groups; sequence < (group+1)*sequences/groups && err == nil; sequence++ {
			if r.begin(); resume != nil && resume[sequence] != nil {
				r.resume(resume[sequence][:chain.States()])
			}
			if err = out.record(w, &r, in.Data, sequence); out.Ends[sequence] != nil {
				out.Ends[sequence] = append(out.Ends[sequence], in.pastAt(sequence, pasts[sequence])...)
			}
		}
		return err
	})
	return out, err
}

// CarrySize is the length of what carries a filter from one chunk to the next: the logs of the
// shares of the states, or of their phases; and then the rows that an autoregression looks back on.
func (m *Model) CarrySize() int { return m.markov().States() + m.Emission.Order*m.Emission.Columns }

// after fills in the rows before each sequence, and returns an inference that knows them.
func (in *Inference) after(resume, pasts [][]float64) (*Inference, error) {
	if resume == nil || in.Model.Emission.Order == 0 {
		return in, nil
	}
	for sequence, carry := range resume {
		pasts[sequence] = carry[min(len(carry), in.Model.markov().States()):]
	}
	rows, err := in.Model.Emission.BindAfter(in.Data, pasts)
	return &Inference{Model: in.Model, Stream: &Stream{Data: in.Data, Rows: rows}}, err
}

func (f *Filtered) record(w *pool.Worker, r *reader, data *series.Data, sequence int) error {
	from, to := data.Bounds(sequence)
	reached, err := r.read(w, from, to, func(row int, logDensity float64) {
		if !data.Missing(row) {
			f.LogDensities[row] = logDensity
		}
		if f.Probabilities != nil {
			r.model.fold(f.Probabilities[row*(len(f.Probabilities)/data.Len()):], r.shares)
		}
	})
	for row := reached; row < to; row++ {
		f.LogDensities[row] = math.Inf(-1)
	}
	if f.LogLikelihoods[sequence] = floats.Sum(f.LogDensities[from:to]); reached == to {
		f.Ends[sequence] = slices.Clone(r.logs)
	}
	return err
}

// Impossible returns the fault that names the first impossible row, or nil.
func (in *Inference) Impossible(f Filtered) error {
	if row := slices.Index(f.LogDensities, math.Inf(-1)); row >= 0 {
		return in.impossible(row)
	}
	return nil
}

func (in *Inference) checkResume(resume [][]float64) error {
	if resume != nil && len(resume) != len(in.Data.Ends) {
		return fault.Errorf(fault.InvalidField, "continuation: there are %d for %d sequences", len(resume), len(in.Data.Ends))
	}
	for _, logs := range resume {
		if logs == nil {
			continue
		}
		if err := in.Model.checkLogShares(logs); err != nil {
			return err
		}
	}
	return nil
}

func (m *Model) checkLogShares(logs []float64) error {
	if len(logs) != m.CarrySize() {
		return fault.Errorf(fault.InvalidField, "continuation has %d states, but the model has %d", len(logs), m.CarrySize())
	}
	if logs = logs[:m.markov().States()]; floats.HasNaN(logs) || !(math.Abs(floats.LogSumExp(logs)) < 1e-9) {
		return fault.Errorf(fault.InvalidField, "continuation holds shares of the states that do not sum to 1")
	}
	return nil
}

// Predict visits the rows of some spans in order, with the distribution of the state given the
// rows before. Each span lies within a sequence, and is cut short at an impossible row. One that
// begins in the middle knows only the rows of a lead-in, before which all states are equally likely.
func (in *Inference) Predict(w *pool.Worker, spans []series.Span, leadIn int, visit func(row int, shares []float64)) error {
	m := in.Model.markov()
	densities := in.newDensities(m)
	r, ahead := reader{model: m, densities: &densities}, make([]float64, m.States())
	uniform := slices.Repeat([]float64{1 / float64(m.States())}, m.States())
	for _, span := range spans {
		first, _ := in.Data.Bounds(in.sequenceOf(span.From))
		from := max(first, span.From-leadIn)
		if r.begin(); from > first {
			r.start = uniform
		}
		copy(ahead, r.start)
		_, err := r.read(w, from, span.To, func(row int, _ float64) {
			if row >= span.From {
				visit(row, m.fold(ahead, ahead))
			}
			m.advance(ahead, r.shares)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
