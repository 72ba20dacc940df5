package inference

import (
	"math"
	"math/bits"
	"sync"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/transition"
)

// maxError is the relative error of the likelihood that the floors may cause.
const maxError = 1e-12

// minTransitionToSkipBackward keeps forwardErrorBound, which divides by the least transition, far below maxError.
const minTransitionToSkipBackward = 1e-30

// workspace is the memory in which one worker sweeps one tile.
type workspace struct {
	kernel.Sweep
	worker  *pool.Worker
	chain   transition.Chain
	owners  transition.Owners
	cell    int       // the first that is loaded
	peaks   []float64 // what was taken out of each cell's log-densities
	peakSum float64
	winners []uint16
	planes  [][]float64 // that were last added up
	totals  []float64   // over the states, in each cell
	vector  []float64   // one number a state
	ones    []float64
}

type tileTask func(p *Pass, work *workspace, sums *shard, tile int)

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func (work *workspace) release() {
	work.worker = nil                     // which would keep its caller's context alive
	clear(work.planes[:cap(work.planes)]) // which would keep planes that it outgrows
	workspaces.Put(work)
}

// scaled runs the pass in lanes, and reports whether its error is within maxError.
func (p *Pass) scaled(w *pool.Worker, burnIn *BurnIn) (bool, error) {
	p.boundaries.resize(p.chunks.count(), p.markov.States())
	// A score needs no backward sweep if every state can follow every other.
	p.leastPredicted, p.checkPredicted = 0, false
	if !p.outputs.smoothing() && p.markov.Chain.LeastProbability() > minTransitionToSkipBackward {
		p.leastPredicted = p.markov.Chain.LeastProbability()
	} else if p.outputs.filtered != nil {
		p.leastPredicted, p.checkPredicted = minPredictedInLanes, true
	}
	p.tails = resize(p.tails, p.chunks.count())
	return p.joinByBurnIn(w, burnIn)
}

// smooth runs a task that sweeps every tile, and reports whether the error is within maxError.
func (p *Pass) smooth(w *pool.Worker, task tileTask) (bool, error) {
	for i := range p.shards {
		p.shards[i].reset()
	}
	if err := p.eachTile(w, task); err != nil {
		return false, err
	}
	p.shards[0].logLikelihood += p.evaluator.CommonPeaks(p.chunks.Rows)
	errorBound := 0.0
	for i := range p.shards {
		errorBound += p.shards[i].errorBound + 0*p.shards[i].logLikelihood // NaN unless both are finite
	}
	if p.outputs.bySequence != nil {
		for chunk, tail := range p.tails {
			if from, to := p.chunks.rowsOf(chunk); from < to {
				p.outputs.bySequence[p.chunks.sequenceOf(to-1)] += tail
			}
		}
	}
	return errorBound <= maxError, nil
}

func (p *Pass) eachTile(w *pool.Worker, task tileTask) error {
	p.tileTask = task
	return w.Each(len(p.shards), p.runTiles)
}

func (p *Pass) tilesOf(w *pool.Worker, shard int) error {
	work := workspaces.Get().(*workspace)
	defer work.release()
	work.worker, work.chain, work.Start = w, p.markov.Chain.Private(work.chain), p.start.probabilitiesOf(p.markov, 0)
	work.owners, work.vector = p.markov.Owners, resize(work.vector, p.markov.States())
	work.ones = resize(work.ones, p.markov.States())
	for k := range work.ones {
		work.ones[k] = 1
	}
	if len(p.start.probabilities) > 1 { // see applyStarts
		work.Start = work.ones
	}
	for tile, end := p.span(shard, p.chunks.tiles); tile < end; tile++ {
		if err := w.Yield(); err != nil {
			return err
		}
		p.tileTask(p, work, &p.shards[shard], tile)
	}
	return nil
}

// load readies a workspace for the steps [from, to) of a tile.
func (p *Pass) load(work *workspace, tile, from, to int) {
	first := tile*p.chunks.steps + from
	work.cell = first * lanes
	work.Resize(p.markov.States(), to-from)
	work.Resets, work.peaks = p.chunks.resets[first:][:to-from], kernel.Aligned(work.peaks, (to-from)*lanes)
	work.peakSum = p.evaluator.Ratios(work.worker, p.chunks.interleaved(work.worker), work.cell, work.Emission.First(p.model.States()), work.peaks)
	work.spread(work.Emission)
	if len(p.start.probabilities) > 1 {
		p.applyStarts(work, tile, from)
	}
}

// applyStarts gives each sequence a start of its own, though the sweeps know only one: they begin from
// ones, and the start is a factor of the first row's densities. The floor keeps those upper bounds.
func (p *Pass) applyStarts(work *workspace, tile, from int) {
	for t, resets := range work.Resets {
		for ; resets != 0; resets &= resets - 1 {
			l := bits.TrailingZeros8(resets)
			row := (tile*lanes+l)*p.chunks.steps + from + t
			for k, probability := range p.start.probabilitiesOf(p.markov, p.chunks.sequenceOf(row)) { // padding takes the last
				ratio := &work.Emission.Row(k, t)[l]
				*ratio = max(*ratio*probability, kernel.Epsilon)
			}
		}
	}
}

// smoothTile is the forward-backward algorithm on the chunks of one tile.
func (p *Pass) smoothTile(work *workspace, sums *shard, tile int) {
	p.load(work, tile, 0, p.chunks.steps)
	p.smoothLoaded(work, sums, tile)
}

func (p *Pass) smoothLoaded(work *workspace, sums *shard, tile int) {
	exponents, masses := p.boundaries.forward(work, tile)
	product, exponent := 1.0, 0
	for l, mass := range masses {
		fraction, power := math.Frexp(mass)
		product, exponent = product*fraction, exponent+power+int(exponents[l])
	}
	sums.logLikelihood += work.peakSum + float64(exponent)*math.Ln2 + math.Log(product)
	if p.outputs.bySequence != nil {
		p.splitBySequence(work, tile)
	}
	if p.checkPredicted && !work.predictsAtLeast(p.leastPredicted) {
		sums.errorBound = math.Inf(1)
		return
	}
	if p.outputs.filtered != nil {
		p.filterTile(work, tile)
	}
	if p.leastPredicted > 0 {
		sums.errorBound += p.boundaries.forwardErrorBound(work, &masses, p.leastPredicted)
		return
	}
	work.worker.Poll()
	errorBound := p.boundaries.backward(work, tile, &masses)
	sums.errorBound += errorBound
	if p.outputs.statistics {
		p.accumulate(work, tile, sums)
		return
	}
	if !p.outputs.smoothing() {
		return
	}
	posterior := work.fold(work.Posterior)
	if p.outputs.path != nil {
		p.decodeTile(work, posterior, tile, sums.statistics)
	}
	if p.outputs.posteriorOf != nil {
		p.visitPosteriors(work, posterior, tile, errorBound)
	}
	if p.outputs.posteriors != nil {
		work.sumOverStates(posterior)
		p.writeRows(work, p.outputs.posteriors, tile, 0, errorBound)
	}
}

// accumulate adds a tile's expected statistics. The transition counts still need Chain.FinishCounts.
func (p *Pass) accumulate(work *workspace, tile int, sums *shard) {
	s := p.chunks
	starts, transitions, emissions := model.Split(sums.statistics, p.markov.States())
	if len(sums.logit) > 0 {
		transitions = sums.logit
	}
	for t, resets := range work.Resets {
		for ; resets != 0; resets &= resets - 1 {
			l := bits.TrailingZeros8(resets)
			row := (tile*lanes+l)*s.steps + t
			if row >= s.Data.Len() {
				continue
			}
			for k := range starts {
				starts[k] += work.Posterior.Row(k, t)[l]
			}
			for k := 0; p.outputs.firstRows != nil && k < len(starts); k++ {
				p.outputs.firstRows[s.sequenceOf(row)*len(starts)+k] = work.Posterior.Row(k, t)[l]
			}
		}
	}
	work.worker.Poll()
	work.chain.AddCounts(transitions, &work.Sweep, work.cell)
	p.model.Emission.On(work.worker).AddContrasts(p.outputs.contrasts, s.interleaved(work.worker), work.cell, work.fold(work.Posterior), emissions)
}
