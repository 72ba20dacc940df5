package emission

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/simplex"
)

// MaxSymbolTable bounds the probabilities of one state of a symbol chain: the size of the alphabet to the power of the order plus 1.
const MaxSymbolTable = 1 << 16

// symbolChain is a Markov chain of symbols: each is categorical given its context, the symbols before it.
// A context is numbered as a word in the alphabet, the earliest symbol first, and has a row of the parameters.
// The levels are a context and a symbol, so one table serves as it does for plain symbols.
type symbolChain struct {
	categorical
	order, contexts int
}

func newSymbolChain(s *Spec) symbolChain {
	return symbolChain{categorical{len(s.Symbols)}, s.Order, s.contexts()}
}

// IsSymbolChain reports whether each symbol depends on those before it.
func (s *Spec) IsSymbolChain() bool { return s.Order > 0 && s.Type == Discrete }

// contexts counts those of a symbol chain, or gives some number above MaxSymbolTable.
func (s *Spec) contexts() int {
	count := 1
	for lag := 0; lag < s.Order && count <= MaxSymbolTable; lag++ {
		count *= len(s.Symbols)
	}
	return count
}

func (l *Layout) symbolChain() symbolChain { return l.parts[0].distribution.(symbolChain) }

func (f symbolChain) levels() int { return f.contexts * f.symbols }

func (f symbolChain) shape() shape {
	rows := slices.Repeat([]field{{&symbolProbabilities, f.symbols, false}}, f.contexts)
	return shape{columns: 1, fields: rows, derived: f.levels(), tabulated: true}
}

// row gives a context's part of anything that has an entry for each level.
func (f symbolChain) row(table []float64, context int) []float64 {
	return table[context*f.symbols:][:f.symbols]
}

// context numbers the latest symbols of a past, which has the latest first, as far back as they are known.
func (f symbolChain) context(past []float64) (context, known int) {
	for place := 1; known < len(past) && past[known] >= 0 && past[known] < float64(f.symbols); place *= f.symbols {
		context += place * int(past[known])
		known++
	}
	return context, known
}

// update is the categorical one for each context. One without data backs off to shorter contexts, which leaves the likelihood as it is.
func (f symbolChain) update(s state, _ *input, counts []float64, c constraints) {
	const unseen = 1e-12 // of a row, which is too little for an update to lose anything by it
	if c.priorWeight > 0 {
		for context, share := range f.longRun(s) {
			floats.AddScaled(f.row(counts, context), c.priorWeight*share, f.row(s.params, context))
		}
	}
	var shorter []float64
	for context := range f.contexts {
		row := f.row(counts, context)
		if c.priorWeight+c.pseudocount == 0 && floats.Sum(row) < unseen {
			if shorter == nil {
				shorter = f.backOff(counts[:f.levels()])
			}
			row = f.row(shorter, context%(f.contexts/f.symbols))
		}
		simplex.Estimate(f.row(s.params, context), row, c.fixed[context*f.symbols:], c.pseudocount, 0)
	}
}

// backOff estimates the table for contexts that are one symbol shorter than those of some counts.
// Each row gets one more count, shared as the next shorter context has it, so that no probability is zero.
func (f symbolChain) backOff(counts []float64) []float64 {
	table := make([]float64, len(counts)/f.symbols)
	for earliest := range slices.Chunk(counts, len(table)) {
		floats.Add(table, earliest)
	}
	prior := slices.Repeat([]float64{1 / float64(f.symbols)}, f.symbols)
	if len(table) > f.symbols {
		prior = f.backOff(table)
	}
	for earliest := range slices.Chunk(table, len(prior)) {
		floats.Add(earliest, prior)
	}
	for row := range slices.Chunk(table, f.symbols) {
		numeric.Normalise(row, 0)
	}
	return table
}

func (f symbolChain) decode(s state, coordinates []float64, c constraints) {
	for context := range f.contexts {
		simplex.Decode(f.row(s.params, context), f.row(coordinates, context), c.fixed[context*f.symbols:], 0)
	}
}

// advance takes weights on the contexts one symbol on, and adds them to next.
func (f symbolChain) advance(s state, next, weights []float64) {
	for context, weight := range weights {
		floats.AddScaled(next[context*f.symbols%f.contexts:][:f.symbols], weight, f.row(s.params, context))
	}
}

// addLatest adds the weights of contexts to those of their latest symbols.
func (f symbolChain) addLatest(symbols, weights []float64) {
	for row := range slices.Chunk(weights, f.symbols) {
		floats.Add(symbols, row)
	}
}

// longRun is the distribution of the context late in a long stay. Half of it moves at each step, so that a periodic chain settles too.
func (f symbolChain) longRun(s state) []float64 {
	const maxSteps, settled = 500, 1e-12 // a chain that mixes more slowly keeps some of its even start
	shares, next := slices.Repeat([]float64{1 / float64(f.contexts)}, f.contexts), make([]float64, f.contexts)
	for step := 0; step < maxSteps && floats.Distance(shares, next, 1) > settled; step++ {
		s.worker.Poll()
		copy(next, shares)
		f.advance(s, next, shares)
		numeric.Normalise(next, 0)
		shares, next = next, shares
	}
	return shares
}

// composition is the probability of each symbol late in a long stay.
func (f symbolChain) composition(s state) []float64 {
	symbols := make([]float64, f.symbols)
	f.addLatest(symbols, f.longRun(s))
	return symbols
}

func (f symbolChain) marginal(s state, column int) marginal {
	return f.categorical.marginal(state{params: f.composition(s)}, column)
}

// sampler gives a uniform number, which Emission.Continue turns into a symbol.
func (symbolChain) sampler(_ state, random *rand.Rand, _ int) func([]float64) {
	return func(cells []float64) { cells[0] = random.Float64() }
}

// draw is the symbol that a uniform number stands for after a past. It is never one of probability zero.
func (f symbolChain) draw(s state, uniform float64, past []float64) (symbol int) {
	context, _ := f.context(past)
	for candidate, probability := range f.row(s.params, context) {
		if probability > 0 && uniform >= 0 {
			symbol = candidate
			uniform -= probability
		}
	}
	return symbol
}

// distance is the mean over some pasts or, without any, over the first state's long run.
func (f symbolChain) distance(a, b state, pasts [][]float64) (mean float64, known bool) {
	after := func(context int) float64 {
		distance, _ := f.categorical.distance(state{params: f.row(a.params, context)}, state{params: f.row(b.params, context)}, nil)
		return min(distance, math.MaxFloat32)
	}
	for _, past := range pasts {
		context, _ := f.context(past)
		mean += after(context) / float64(len(pasts))
	}
	if len(pasts) == 0 {
		for context, share := range f.longRun(a) {
			mean += share * after(context)
		}
	}
	return mean, true
}

// PastSampler returns a function that gives the rows before a sequence that begins in a state.
// A symbol chain draws them from the state's long run, and any other emission has its RestingPast.
func (e *Emission) PastSampler(random *rand.Rand) func(k int) []float64 {
	if !e.IsSymbolChain() {
		return e.RestingPast
	}
	f, contexts := e.symbolChain(), make([]simplex.Sampler, e.States())
	return func(k int) []float64 {
		if contexts[k] == nil {
			contexts[k] = simplex.NewSampler(f.longRun(e.state(k, &e.parts[0])))
		}
		return f.appendPast(nil, contexts[k].Draw(random))
	}
}

// appendPast undoes context.
func (f symbolChain) appendPast(past []float64, context int) []float64 {
	for range f.order {
		past = append(past, float64(context%f.symbols))
		context /= f.symbols
	}
	return past
}

// Contexts gives weights on the contexts of a symbol chain that are certain of a past, or nil if some of it is missing.
func (e *Emission) Contexts(past []float64) []float64 {
	f := e.symbolChain()
	context, known := f.context(past)
	if known < f.order {
		return nil
	}
	weights := make([]float64, f.contexts)
	weights[context] = 1
	return weights
}

// AdvanceContexts sets next to some weights on the contexts after a state has emitted a symbol, and adds the symbols' to symbols.
func (e *Emission) AdvanceContexts(k int, next, symbols, weights []float64) {
	f := e.symbolChain()
	clear(next)
	f.advance(e.state(k, &e.parts[0]), next, weights)
	f.addLatest(symbols, next)
}
