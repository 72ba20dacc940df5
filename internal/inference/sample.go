package inference

import (
	"math"
	"math/rand/v2"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/simplex"
)

// Sample draws sequences of some lengths, under the covariates of their rows, and returns the state of each
// row too. Trials is the total of a row where the support has Trials, and otherwise 0.
func Sample(w *pool.Worker, m *model.Model, from Start, lengths []int, covariates []series.Covariate, trials int, seed int64) (*series.Data, []uint16, error) {
	const stream = 0x73616d706c65
	if err := m.Emission.CheckTrials(trials); err != nil {
		return nil, nil, err
	}
	data, err := emptyData(m, lengths)
	if err != nil {
		return nil, nil, err
	}
	data.Covariates = covariates
	states, err := draw(w, m, from, data, &template{trials: trials}, rand.New(rand.NewPCG(uint64(seed), stream)))
	return data, states, err
}

// draw fills in the responses of some data, and returns the state of each row.
func draw(w *pool.Worker, m *model.Model, from Start, data *series.Data, given *template, random *rand.Rand) ([]uint16, error) {
	chain, err := newCourse(w, m, data)
	if err != nil {
		return nil, err
	}
	if from.FollowsCovariates(m) {
		from = new(stationaryStart).over(w, m, atFirstRows(data, chain.transitionFeatures))
	}
	var at emission.Emission
	e, trials := m.Emission.On(w), given.trials
	emit, pastOf, cells := e.Sampler(random, trials), e.PastSampler(random), make([]float64, len(data.Columns))
	moves := make([]simplex.Sampler, chain.States())
	states, between := make([]uint16, data.Len()), ceilDiv(blockRows, len(cells))
	var start simplex.Sampler
	for sequence, span := range data.Spans() {
		if sequence == 0 || len(from.probabilities) > 1 { // otherwise the sequences share one start
			start = simplex.NewSampler(from.probabilitiesOf(chain.Markov, sequence))
		}
		var past []float64
		for row, next := span.From, start; row < span.To; row++ {
			if row%between == 0 {
				if err := w.Yield(); err != nil {
					return nil, err
				}
			}
			k := next.Draw(random)
			if moves[k] == nil || chain.movesVary() {
				moves[k] = simplex.NewSampler(chain.Chain.Into(row + 1).Row(k))
			}
			next = moves[k]
			if total := given.trialsAt(m, row); total != trials {
				emit, trials = e.Sampler(random, total), total
			}
			if chain.emissionsVary() {
				e = chain.emissionAt(w, &m.Emission, &at, row)
				emit, pastOf = e.Sampler(random, trials), e.RestingPast
			}
			if chain.Owners != nil {
				k = chain.Owners[k]
			}
			states[row] = uint16(k)
			if row == span.From {
				past = pastOf(k)
			}
			emit(k, cells)
			e.Continue(k, cells, past)
			given.keepLag(m, span.From, row, cells, past)
			for d, x := range cells {
				data.Columns[d].Values[row] = x
				if math.IsNaN(x - x) {
					return nil, fault.Errorf(fault.InvalidField, "lengths: the model's values overflow at %s", data.Row(row))
				}
			}
		}
	}
	return states, nil
}

func emptyData(m *model.Model, lengths []int) (*series.Data, error) {
	if len(lengths) == 0 {
		return nil, fault.Errorf(fault.InvalidField, "lengths must list at least one sequence")
	}
	data, rows := &series.Data{Columns: make([]series.Column, m.Emission.Columns)}, 0
	for i, length := range lengths {
		if length < 1 || length > math.MaxInt32-rows {
			return nil, fault.Errorf(fault.InvalidField, "lengths[%d] is %d, which is not from 1 to %d", i, length, math.MaxInt32-rows)
		}
		rows += length
		data.Ends = append(data.Ends, rows)
	}
	for d := range data.Columns {
		data.Columns[d] = series.Column{Values: make([]float64, rows), Symbols: m.Emission.SymbolsOf(d)}
	}
	return data, nil
}
