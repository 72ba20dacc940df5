package inference

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
)

// blockRows is how many rows of densities and forward vectors are held at a time. Going backward,
// each block is filtered again from a checkpoint.
const blockRows = 1024

// logSmoother is the memory in which one worker takes sequences through log space.
type logSmoother struct {
	*Pass
	forward
	block               kernel.Planes      // the log-densities of its rows, and then their posteriors
	checkpoints, alphas []numeric.Extended // α before each block, and before each row of one
	posterior, scratch  []float64
	moves               []float64 // the expected ones into one row
}

var logSmoothers = sync.Pool{New: func() any { return new(logSmoother) }}

func (p *Pass) logSpace(w *pool.Worker) error {
	if p.markov == &p.ownMarkov {
		p.markov.PrepareLogs()
	}
	return w.Each(len(p.shards), p.runLogSpaceShard)
}

// logSpaceShard takes the sequences that begin in a shard's rows.
func (p *Pass) logSpaceShard(w *pool.Worker, shard int) error {
	s, sums, data := logSmoothers.Get().(*logSmoother), &p.shards[shard], p.chunks.Data
	defer logSmoothers.Put(s)
	s.Pass = p
	sums.reset()
	first, end := p.span(shard, data.Len())
	for sequence := p.chunks.sequenceOf(first); sequence < len(data.Ends); sequence++ {
		from, _ := data.Bounds(sequence)
		if from < first {
			continue
		}
		if from >= end {
			break
		}
		total, err := s.smooth(w, sequence, sums)
		if err != nil {
			return err
		}
		sums.logLikelihood += total
		if p.outputs.bySequence != nil {
			p.outputs.bySequence[sequence] = total
		}
	}
	return nil
}

// smooth returns the log-likelihood of a sequence.
func (s *logSmoother) smooth(w *pool.Worker, sequence int, sums *shard) (total float64, err error) {
	from, to := s.chunks.Data.Bounds(sequence)
	s.reset(s.markov.Chain, s.markov.Owners, s.start.logsOf(s.markov, sequence))
	s.checkpoints = s.checkpoints[:0]
	for first := from; first < to; first += blockRows {
		if err := w.Yield(); err != nil {
			return 0, err
		}
		s.checkpoints = append(s.checkpoints, s.alpha...)
		block, impossibleAt := s.filterBlock(w, first, min(first+blockRows, to))
		total += block
		if impossibleAt >= 0 {
			if sums.impossibleAt < 0 {
				sums.impossibleAt = impossibleAt
			}
			return total, nil
		}
	}
	if !s.outputs.smoothing() {
		return total, nil
	}
	s.posterior, s.scratch = append(s.posterior[:0], s.probabilities...), resize(s.scratch, len(s.alpha))
	for block := (to - from - 1) / blockRows; block >= 0; block-- {
		if err := w.Yield(); err != nil {
			return 0, err
		}
		first := from + block*blockRows
		if first+blockRows < to {
			s.resume(s.checkpoints[block*len(s.alpha):])
			s.started = block > 0
			s.filterBlock(w, first, first+blockRows)
		}
		s.smoothBlock(w, first, block == 0, sums)
	}
	if s.outputs.firstRows != nil {
		copy(s.outputs.firstRows[sequence*len(s.posterior):], s.posterior)
	}
	return total, nil
}

func (s *logSmoother) filterBlock(w *pool.Worker, from, to int) (total float64, impossibleAt int) {
	s.block.Resize(s.model.States(), to-from)
	s.evaluator.LogDensities(w, s.chunks.Rows, from, s.block)
	s.forward.load(s.block)
	s.alphas = s.alphas[:0]
	for t := range to - from {
		w.PollAt(t)
		s.alphas = append(s.alphas, s.alpha...)
		total += s.step(from+t, t)
		if math.IsInf(total, -1) {
			return total, from + t
		}
	}
	return total + s.normalise(), -1
}

func (s *logSmoother) smoothBlock(w *pool.Worker, from int, beginsSequence bool, sums *shard) {
	states, statistics := len(s.alpha), sums.statistics
	var starts, transitions, emissions []float64
	if s.outputs.statistics {
		starts, transitions, emissions = model.Split(statistics, states)
	}
	if len(sums.logit) > 0 {
		s.moves = resize(s.moves, states*states)
		transitions = s.moves
		clear(transitions)
	}
	for t := s.block.Len() - 1; t >= 0; t-- {
		w.PollAt(t)
		byState := s.owners.Fold(s.scratch, s.posterior)
		for k := 0; s.outputs.statistics && k < len(byState); k++ {
			s.block.Plane(k)[t] = byState[k]
		}
		if s.outputs.path != nil {
			floats.Add(statistics, byState)
		}
		s.visit(from+t, byState)
		if t > 0 || !beginsSequence {
			into := s.chain.Into(from + t)
			backward(s.scratch, s.posterior, s.alphas[t*states:][:states], into, transitions)
			if len(sums.logit) > 0 {
				s.model.Logit.Statistics(sums.logit).AddMoves(transitions, into.Matrix, s.chunks.Features, from+t)
				clear(transitions)
			}
			s.posterior, s.scratch = s.scratch, s.posterior
		} else if s.outputs.statistics {
			floats.Add(starts, s.posterior)
		}
	}
	if s.outputs.statistics {
		s.model.Emission.On(w).AddContrasts(s.outputs.contrasts, s.chunks.Rows, from, s.block, emissions)
	}
}
