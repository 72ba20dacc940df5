package inference

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/transition"
)

// Pass is one forward-backward pass of a model over some data, and the memory for it.
type Pass struct {
	// LogLikelihood is −Inf if any sequence is impossible.
	LogLikelihood float64
	// InLogSpace reports that the scaled pass could not bound its error, and was done again in log space.
	InLogSpace bool

	chunks      *Chunks
	model       *model.Model
	markov      *model.Markov
	ownMarkov   model.Markov // the memory of the above, for a model that is being fitted
	start       Start
	stationary  stationaryStart // the memory of a start that follows covariates
	outputs     outputs
	evaluator   emission.Evaluator
	folded      []float64 // the statistics of a semi-Markov model's own states
	boundaries  boundaries
	burnInSteps int
	// leastPredicted is 0 unless the pass does without backward sweeps. No state then has a smaller probability given
	// the rows before: either no transition is smaller, or each sweep checks it.
	leastPredicted float64
	checkPredicted bool
	shards         []shard
	tails          []float64 // for each chunk, the log-likelihood after the last sequence that ends in it

	// The task of the current Each, and method values made once: a pass allocates nothing.
	tileTask                   tileTask
	runTiles, runLogSpaceShard func(*pool.Worker, int) error
}

// outputs is what a pass yields beside the log-likelihood.
type outputs struct {
	statistics  bool
	contrasts   *emission.Contrasts // with statistics; their sums follow those of the emission
	bySequence  []float64
	firstRows   []float64                              // with statistics, receives the posterior at the first row of each sequence, by phases
	posteriorOf func(row int, probabilities []float64) // may be called again for a row, and concurrently
	path        []uint16                               // receives the likeliest state of each row; not with statistics
	occupancy   []float64                              // with path, receives the sum of the posteriors
	posteriors  []float64                              // receives them all, as rows × states
	filtered    *Filtered                              // see filterInLanes; with no other output
}

func (o *outputs) smoothing() bool {
	return o.statistics || o.path != nil || o.posteriorOf != nil || o.posteriors != nil
}

// shard is a fixed range of the work with its own sums, so that they add up in a fixed order.
type shard struct {
	statistics                []float64 // start counts, transition counts, emission statistics; or the occupancy
	logit                     []float64 // the values of transition.LogitStatistics, or none
	logLikelihood, errorBound float64
	impossibleAt              int      // the first row that cannot be reached, or −1
	_                         [56]byte // keeps workers off each other's cache lines
}

var passes = sync.Pool{New: func() any {
	p := new(Pass)
	p.runTiles, p.runLogSpaceShard = p.tilesOf, p.logSpaceShard
	return p
}}

// NewPass borrows the memory for passes, which Release gives back.
func NewPass() *Pass { return passes.Get().(*Pass) }

// Release ends the use of p and of its statistics.
func (p *Pass) Release() {
	p.chunks, p.model, p.markov, p.start, p.outputs = nil, nil, nil, Start{}, outputs{}
	passes.Put(p)
}

// Expect is the E-step of Baum-Welch. BurnIn holds what
// earlier passes of the same run learned about the chain.
func (p *Pass) Expect(w *pool.Worker, m *model.Model, s *Chunks, burnIn *BurnIn) error {
	return p.expect(w, m, s, burnIn, nil)
}

func (p *Pass) expect(w *pool.Worker, m *model.Model, s *Chunks, burnIn *BurnIn, contrasts *emission.Contrasts) error {
	start, wanted := p.ownStart(w, m, s), outputs{statistics: true, contrasts: contrasts}
	if start.FollowsCovariates(m) {
		wanted.firstRows = p.stationary.Posteriors
	}
	return p.run(w, m, s, start, burnIn, wanted)
}

// Smooth hands each row's posterior probabilities to visit: concurrently, in any order, and
// perhaps more than once, in which case the last call is right.
func (p *Pass) Smooth(w *pool.Worker, m *model.Model, s *Chunks, visit func(row int, probabilities []float64)) error {
	return p.run(w, m, s, p.ownStart(w, m, s), new(BurnIn), outputs{posteriorOf: visit})
}

// ownStart is a model's own start on some data, in the memory of p.
func (p *Pass) ownStart(w *pool.Worker, m *model.Model, s *Chunks) (start Start) {
	if start.FollowsCovariates(m) {
		return p.stationary.over(w, m, s.firstFeatures(w))
	}
	return start
}

func (p *Pass) prepare(w *pool.Worker, m *model.Model, s *Chunks, start Start, wanted outputs) {
	p.chunks, p.model, p.markov, p.start, p.outputs = s, m, m.ExpandOver(&p.ownMarkov, s.features(w)), start, wanted
	p.evaluator.Reset(w, &m.Emission, s.Rows)
	p.makeShards()
}

func (p *Pass) run(w *pool.Worker, m *model.Model, s *Chunks, start Start, burnIn *BurnIn, wanted outputs) error {
	p.prepare(w, m, s, start, wanted)
	accurate, err := p.scaled(w, burnIn)
	p.InLogSpace = !accurate
	if err == nil && p.InLogSpace {
		err = p.logSpace(w)
	}
	if err != nil {
		return err
	}
	p.LogLikelihood = p.shards[0].logLikelihood
	for i := 1; i < len(p.shards); i++ {
		p.LogLikelihood += p.shards[i].logLikelihood
		floats.Add(p.shards[0].statistics, p.shards[i].statistics)
		floats.Add(p.shards[0].logit, p.shards[i].logit)
	}
	if wanted.path != nil {
		copy(wanted.occupancy, p.sums())
	}
	if wanted.statistics {
		_, _, emissions := model.Split(p.sums(), p.markov.States())
		m.Emission.On(w).FinishContrasts(wanted.contrasts, s.Rows, emissions)
	}
	if wanted.statistics && accurate {
		_, counts, _ := model.Split(p.sums(), p.markov.States())
		p.markov.Chain.FinishCounts(counts)
	}
	if len(p.shards[0].logit) > 0 {
		_, counts, _ := model.Split(p.sums(), m.States())
		m.Logit.Statistics(p.shards[0].logit).Counts(counts)
	}
	if wanted.firstRows != nil && start.Kind == Continued && p.Possible() {
		p.countContinuedMoves(w)
	}
	if wanted.statistics && p.markov.Owners != nil {
		p.folded = kernel.Aligned(p.folded, m.States()*(1+m.States()+s.Rows.StatsSize())+wanted.contrasts.Size())
		m.FoldStatistics(p.folded, p.markov, p.sums(), start.midStay)
		p.shards[0].statistics, p.folded = p.folded, p.sums()
	}
	return nil
}

// countContinuedMoves counts the first row of a continued sequence as a move from the row before it, and not as a start.
func (p *Pass) countContinuedMoves(w *pool.Worker) {
	states := p.markov.States()
	starts, counts, _ := model.Split(p.sums(), states)
	clear(starts)
	var f forward
	for sequence, state := range p.start.filterStates {
		w.Poll()
		f.reset(p.markov.Chain, nil, state[:states])
		first, _ := p.chunks.Data.Bounds(sequence)
		backward(f.probabilities, p.outputs.firstRows[sequence*states:][:states], f.alpha, f.chain.Into(first), counts)
	}
}

func (p *Pass) makeShards() {
	// Clearing and adding up the shards must cost little beside the pass.
	const maxShards, maxCells = 32, 1 << 22
	states, size, logitSize := p.markov.States(), 0, 0
	if p.outputs.path != nil {
		size = p.model.States()
	}
	if p.outputs.statistics {
		size = states*(1+states) + p.model.States()*p.chunks.Rows.StatsSize() + p.outputs.contrasts.Size()
		logitSize = transition.LogitStatisticsSize(states, p.model.Logit.Design.Len())
	}
	p.shards = resize(p.shards, min(p.chunks.tiles, maxShards, max(2, min(maxCells, p.chunks.Data.Len()*states/4)/(size+logitSize+1))))
	for i := range p.shards {
		p.shards[i].statistics = kernel.Aligned(p.shards[i].statistics, size)
		p.shards[i].logit = kernel.Aligned(p.shards[i].logit, logitSize)
	}
}

func (s *shard) reset() {
	clear(s.statistics)
	clear(s.logit)
	s.logLikelihood, s.errorBound, s.impossibleAt = 0, 0, -1
}

// span gives a shard's part of a number of items.
func (p *Pass) span(shard, items int) (from, to int) {
	return shard * items / len(p.shards), (shard + 1) * items / len(p.shards)
}

// visit reports a row's posterior, by states and not phases.
func (p *Pass) visit(row int, posterior []float64) {
	if p.outputs.path != nil {
		p.outputs.path[row] = uint16(likeliest(posterior))
	}
	if p.outputs.posteriors != nil {
		copy(p.outputs.posteriors[row*len(posterior):], posterior)
	}
	if p.outputs.posteriorOf != nil {
		p.outputs.posteriorOf(row, posterior)
	}
}

// sums is what the shards added up to.
func (p *Pass) sums() []float64 { return p.shards[0].statistics }

// Expectation is the result of the last Expect. It lies in the memory of p.
func (p *Pass) Expectation() model.Expectation {
	return model.Expectation{
		Model: p.model, Rows: p.chunks.Rows, Statistics: p.sums(), Logit: p.model.Logit.Statistics(p.shards[0].logit),
		Starts: &p.stationary.StationaryStarts,
	}
}

// Possible reports whether the data has a probability above zero.
func (p *Pass) Possible() bool { return !math.IsInf(p.LogLikelihood, -1) }

// ImpossibleAt is the first row that the model cannot reach, or −1.
func (p *Pass) ImpossibleAt() int {
	for i := range p.shards {
		if row := p.shards[i].impossibleAt; row >= 0 {
			return row
		}
	}
	return -1
}

// resize keeps the elements beyond the length too, with whatever memory they own.
func resize[T any](s []T, length int) []T {
	if length <= cap(s) {
		return s[:length]
	}
	return append(s[:cap(s)], make([]T, length-cap(s))...)
}
