package inference

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/simplex"
	"github.com/hmmd/hmmd/internal/transition"
)

// simulatedPaths is how many futures stand behind the quantiles of an autoregression beyond one step.
const simulatedPaths = 4096

// simulation says how to draw those futures.
type simulation struct {
	paths  int
	stream uint64 // of random numbers
	keep   bool   // the values stay in each Prediction
}

// forecastAutoregression fills in the numbers of steps that have their state probabilities. A row
// ahead depends on the whole path to it: means and variances still have an exact recursion, but
// quantiles are exact for the first step only, and after it come from seeded simulation.
func forecastAutoregression(w *pool.Worker, m *course, steps []Prediction, probabilities, past, levels []float64, sim simulation) error {
	if floats.HasNaN(past) {
		return fault.Errorf(fault.InvalidData, "observations: a forecast needs the last %s to be whole, for ar_order", fault.Count(m.Emission.Order, "row"))
	}
	moments, futures := newPastMoments(m.Chain, probabilities, past), newFutures(m.Emission.Columns, probabilities, past, sim)
	var at emission.Emission
	for i := range steps {
		if err := w.Yield(); err != nil {
			return err
		}
		if i == 0 || m.emissionsVary() {
			e := m.emissionAt(w, m.Emission, &at, i)
			moments.setEmission(w, e)
			futures.setEmission(e)
		}
		if i == 0 || m.movesVary() {
			futures.setMoves(m.Chain.Into(i).Matrix)
		}
		step := &steps[i]
		step.Means, step.Variances = moments.advance(w, i)
		for _, sorted := range futures.advance(w) {
			var quantiles []float64
			for _, level := range levels {
				quantiles = append(quantiles, sorted[int(level*float64(sim.paths))])
			}
			step.Quantiles = append(step.Quantiles, quantiles)
			if sim.keep {
				step.simulated = append(step.simulated, slices.Clone(sorted))
			}
		}
	}
	first := m.emissionAt(w, m.Emission, &at, 0)
	marginals := first.Marginals()
	first.Shift(marginals, past)
	for d, marginal := range marginals {
		for i, level := range levels {
			w.Poll()
			steps[0].Quantiles[d][i] = marginal.Quantile(steps[0].StateProbabilities, level)
		}
	}
	return nil
}

// pastMoments is E[z·zᵀ; the state is k] for each state, where z is 1 and the latest rows, measured from those at the outset.
type pastMoments struct {
	chain              transition.Chain
	columns            int
	origin             []float64
	byState            []*mat.Dense
	transforms, noises []*mat.Dense
}

func newPastMoments(chain transition.Chain, probabilities, past []float64) *pastMoments {
	p, n := &pastMoments{chain: chain, origin: past}, len(past)+1
	for _, probability := range probabilities {
		second := mat.NewDense(n, n, nil)
		second.Set(0, 0, probability)
		p.byState = append(p.byState, second)
	}
	return p
}

// setEmission gives the emission of the next steps.
func (p *pastMoments) setEmission(w *pool.Worker, e *emission.Emission) {
	past, n := p.origin, len(p.origin)+1
	p.columns, p.transforms, p.noises = e.Columns, nil, nil
	for k := range p.byState {
		w.Poll()
		own, shift, spread := e.Companion(k)
		transform, noise := mat.NewDense(n, n, nil), mat.NewDense(n, n, nil)
		transform.Set(0, 0, 1)
		for i, origin := range past {
			transform.Set(i+1, 0, shift.AtVec(i)+floats.Dot(own.RawRowView(i), past)-origin)
			copy(transform.RawRowView(i + 1)[1:], own.RawRowView(i))
			copy(noise.RawRowView(i + 1)[1:], spread.RawRowView(i))
		}
		p.transforms, p.noises = append(p.transforms, transform), append(p.noises, noise)
	}
}

func (p *pastMoments) advance(w *pool.Worker, step int) (means, variances []float64) {
	n := len(p.origin) + 1
	next, total := make([]*mat.Dense, len(p.byState)), mat.NewDense(n, n, nil)
	for k := range next {
		w.Poll()
		arriving := mat.NewDense(n, n, nil)
		for _, move := range p.chain.Into(step).Predecessors.Of[k] {
			floats.AddScaled(arriving.RawMatrix().Data, move.Probability, p.byState[move.From].RawMatrix().Data)
		}
		next[k] = new(mat.Dense)
		next[k].Product(p.transforms[k], arriving, p.transforms[k].T())
		floats.AddScaled(next[k].RawMatrix().Data, arriving.At(0, 0), p.noises[k].RawMatrix().Data)
		total.Add(total, next[k])
	}
	p.byState = next
	for d := range p.columns {
		shift := total.At(0, d+1)
		means, variances = append(means, p.origin[d]+shift), append(variances, total.At(d+1, d+1)-shift*shift)
	}
	return means, variances
}

// futures is simulated continuations of an autoregression.
type futures struct {
	emission *emission.Emission
	random   *rand.Rand
	moves    []simplex.Sampler
	noise    func(k int, row []float64)
	states   []int
	pasts    [][]float64
	columns  [][]float64
}

func newFutures(columns int, probabilities, past []float64, sim simulation) *futures {
	f := &futures{random: rand.New(rand.NewPCG(0, sim.stream))}
	for now := simplex.NewSampler(probabilities); len(f.states) < sim.paths; {
		f.states, f.pasts = append(f.states, now.Draw(f.random)), append(f.pasts, slices.Clone(past))
	}
	for range columns {
		f.columns = append(f.columns, make([]float64, sim.paths))
	}
	return f
}

// setEmission and setMoves give those of the next steps.
func (f *futures) setEmission(e *emission.Emission) { f.emission, f.noise = e, e.Sampler(f.random, 0) }

func (f *futures) setMoves(a transition.Matrix) {
	f.moves = f.moves[:0]
	for k := range a.States {
		f.moves = append(f.moves, simplex.NewSampler(a.Row(k)))
	}
}

// advance returns each column's values at the next row, sorted.
func (f *futures) advance(w *pool.Worker) [][]float64 {
	row := make([]float64, len(f.columns))
	for i, past := range f.pasts {
		w.PollAt(i)
		f.states[i] = f.moves[f.states[i]].Draw(f.random)
		f.noise(f.states[i], row)
		f.emission.Continue(f.states[i], row, past)
		for d, x := range row {
			f.columns[d][i] = x
		}
	}
	for _, column := range f.columns {
		slices.Sort(column)
	}
	return f.columns
}

// cell is a value of the data, or NaN. A symbol is its place in the model's alphabet.
func (in *Inference) cell(row, d int) float64 {
	if d >= len(in.Data.Columns) {
		return math.NaN()
	}
	column := &in.Data.Columns[d]
	x := column.Values[row]
	if column.Symbols == nil || math.IsNaN(x) {
		return x
	}
	return float64(in.Model.Emission.Code(d, column.Symbols[int(x)]))
}

// pastAt gives the last rows of a sequence, the latest first, going on into those that it continues if it is short.
func (in *Inference) pastAt(sequence int) (past []float64) {
	from, to := in.Data.Bounds(sequence)
	e := &in.Model.Emission
	for row := to - 1; row >= max(from, to-e.Order); row-- {
		for d := range e.Columns {
			past = append(past, in.cell(row, d))
		}
	}
	var earlier []float64
	if in.Start.filterStates != nil {
		earlier = in.Start.filterStates[sequence][in.Model.Markov().States():]
	}
	size := e.Order * e.Columns
	return slices.Concat(past, earlier, slices.Repeat([]float64{math.NaN()}, size))[:size]
}
