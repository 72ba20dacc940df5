package inference

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// Filtered is what can be said of each row from it and the rows before.
type Filtered struct {
	Probabilities  []float64   // rows × states, if they were asked for; zero from an impossible row on
	LogDensities   []float64   // of each row given those before; NaN if it is not observed, −Inf from an impossible row on
	LogLikelihoods []float64   // for each sequence
	Ends           [][]float64 // for each sequence, the filter's state at its last row (see FilterStateSize); nil if it is impossible
}

func (in *Inference) newFiltered(keepProbabilities bool) *Filtered {
	sequences, size := len(in.Data.Ends), FilterStateSize(in.Model)
	out := &Filtered{nil, in.perRow(1), make([]float64, sequences), make([][]float64, sequences)}
	ends := make([]float64, sequences*size)
	for sequence := range out.Ends {
		out.Ends[sequence] = ends[sequence*size:][:size:size]
	}
	if keepProbabilities {
		out.Probabilities = in.perRow(in.Model.States())
	}
	return out
}

// Filter runs the forward recursion alone. An impossible sequence is not an error: see Impossible.
func (in *Inference) Filter(w *pool.Worker, keepProbabilities bool) (Filtered, error) {
	const maxGroups = 16
	sequences, out := len(in.Data.Ends), in.newFiltered(keepProbabilities)
	inLanes, err := in.filterInLanes(w, out)
	if err != nil {
		return *out, err
	}
	complete := out.record
	if inLanes {
		complete = out.finishSequence
	}
	markov := in.markov()
	groups, shared := min(sequences, ceilDiv(in.Data.Len(), blockRows), maxGroups), in.newDensities(w, &in.Model.Emission)
	err = w.Each(groups, func(w *pool.Worker, group int) (err error) {
		filter := rowFilter{densities: shared.fork()}
		for sequence := group * sequences / groups; sequence < (group+1)*sequences/groups && err == nil; sequence++ {
			filter.reset(markov.Chain, markov.Owners, in.Start.logsOf(markov, sequence))
			err = complete(w, &filter, in, sequence)
		}
		return err
	})
	return *out, err
}

// ScoreRows is Score for some of the observed rows, each given all the rows before it. An impossible sequence is −Inf
// whichever row makes it so.
func (in *Inference) ScoreRows(w *pool.Worker, counted []bool) ([]float64, error) {
	filtered, err := in.Filter(w, false)
	if err != nil {
		return nil, err
	}
	for sequence, span := range in.Data.Spans() {
		if math.IsInf(filtered.LogLikelihoods[sequence], -1) {
			continue
		}
		sum := 0.0
		for row := span.From; row < span.To; row++ {
			if counted[row] {
				sum += filtered.LogDensities[row]
			}
		}
		filtered.LogLikelihoods[sequence] = sum
	}
	return filtered.LogLikelihoods, nil
}

// FilterStateSize is the length of what a filter needs in order to go on with later rows: the
// log-probabilities of the states, or of their phases, and then the rows that an autoregression looks back on.
func FilterStateSize(m *model.Model) int {
	return m.Markov().States() + m.Emission.Order*m.Emission.Columns
}

// record filters a sequence row by row, which is accurate for any chain and any data.
func (f *Filtered) record(w *pool.Worker, filter *rowFilter, in *Inference, sequence int) error {
	from, to := in.Data.Bounds(sequence)
	total := 0.0
	reached, err := filter.read(w, from, to, func(row int, logDensity float64) {
		if in.Rows.IsObserved(in.Data, row) {
			total += logDensity
		} else {
			logDensity = math.NaN()
		}
		f.LogDensities[row] = logDensity
		if f.Probabilities != nil {
			in.Model.Markov().Owners.Fold(f.Probabilities[row*in.Model.States():], filter.probabilities)
		}
	})
	for row := reached; row < to; row++ {
		f.LogDensities[row], total = math.Inf(-1), math.Inf(-1)
	}
	f.LogLikelihoods[sequence] = total
	if reached == to {
		filter.writeEnd(f.Ends[sequence], in, sequence)
		return err
	}
	f.Ends[sequence] = nil
	if f.Probabilities != nil {
		clear(f.Probabilities[reached*in.Model.States() : to*in.Model.States()])
	}
	return err
}

// Impossible returns the fault that names the first impossible row, or nil.
func (in *Inference) Impossible(f Filtered) error {
	if !slices.Contains(f.LogLikelihoods, math.Inf(-1)) {
		return nil
	}
	if row := slices.Index(f.LogDensities, math.Inf(-1)); row >= 0 {
		return in.impossible(row)
	}
	return nil
}

func checkFilterState(m *model.Model, logs []float64) error {
	if len(logs) != FilterStateSize(m) {
		return fault.Errorf(fault.InvalidField, "continuation has %s, but the model has %d", fault.Count(len(logs), "state"), FilterStateSize(m))
	}
	logs = logs[:m.Markov().States()]
	if floats.HasNaN(logs) || !(math.Abs(floats.LogSumExp(logs)) < 1e-9) {
		return fault.Errorf(fault.InvalidField, "continuation holds shares of the states that do not sum to 1")
	}
	return nil
}

// Predict visits the rows of some spans in order, with the distribution of the state given the
// rows before. Each span lies within a sequence, and is cut short at an impossible row. One that
// begins in the middle knows only the rows of a burn-in, before which all states are equally likely.
func (in *Inference) Predict(w *pool.Worker, spans []series.Span, burnIn int, visit func(row int, probabilities []float64)) error {
	m := in.markov()
	filter, ahead := rowFilter{densities: in.newDensities(w, &in.Model.Emission)}, make([]float64, m.States())
	uniform := slices.Repeat([]float64{1 / float64(m.States())}, m.States())
	logUniform := numeric.Logs(nil, uniform)
	for _, span := range spans {
		sequence := in.sequenceOf(span.From)
		first, _ := in.Data.Bounds(sequence)
		from := max(first, span.From-burnIn)
		probabilities, logs := uniform, logUniform
		if from == first {
			probabilities, logs = in.Start.probabilitiesOf(m, sequence), in.Start.logsOf(m, sequence)
		}
		filter.reset(m.Chain, m.Owners, logs)
		copy(ahead, probabilities)
		_, err := filter.read(w, from, span.To, func(row int, _ float64) {
			if row >= span.From {
				visit(row, m.Owners.Fold(ahead, ahead))
			}
			filter.chain.Into(row+1).Advance(ahead, filter.probabilities)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// rowFilter runs the forward recursion over rows of the data.
type rowFilter struct {
	forward
	densities *densities
}

// read takes in the rows [from, to) and visits each. It returns to, or the row that is impossible.
func (f *rowFilter) read(w *pool.Worker, from, to int, visit func(row int, logDensity float64)) (int, error) {
	for row := from; row < to; {
		block, err := f.densities.from(w, row, to)
		if err != nil {
			return row, err
		}
		f.load(block)
		for t := range block.Len() {
			factor := f.step(row, t)
			if math.IsInf(factor, -1) {
				return row, nil
			}
			visit(row, factor+f.normalise())
			row++
		}
	}
	return to, nil
}

// writeEnd writes the state of a filter that has read a sequence to its end.
func (f *rowFilter) writeEnd(end []float64, in *Inference, sequence int) {
	writeLogs(end, f.alpha)
	copy(end[len(f.alpha):], in.pastAt(sequence))
}
