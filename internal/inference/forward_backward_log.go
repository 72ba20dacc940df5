package inference

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
)

// blockRows is how many rows of densities and forward vectors are held at a time. Going backward,
// each block is filtered again from a checkpoint.
const blockRows = 1024

// logSmoother is the memory in which one worker takes sequences through log space.
type logSmoother struct {
	*Pass
	forward
	densities, posteriors kernel.Planes
	checkpoints, alphas   []float64 // the logs before each block, and before each row of one
	posterior             []float64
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
	s.reset(s.markov.Chain, s.start.logsOf(s.markov, sequence))
	s.checkpoints = s.checkpoints[:0]
	for first := from; first < to; first += blockRows {
		if err := w.Yield(); err != nil {
			return 0, err
		}
		s.checkpoints = append(s.checkpoints, s.logs...)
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
	s.posterior = append(s.posterior[:0], s.probabilities...)
	for block := (to - from - 1) / blockRows; block >= 0; block-- {
		if err := w.Yield(); err != nil {
			return 0, err
		}
		first := from + block*blockRows
		if first+blockRows < to {
			s.resume(s.checkpoints[block*len(s.logs):][:len(s.logs)])
			s.started = block > 0
			s.filterBlock(w, first, first+blockRows)
		}
		s.smoothBlock(w, first, block == 0, sums.statistics)
	}
	if s.outputs.firstRows != nil {
		copy(s.outputs.firstRows[sequence*len(s.posterior):], s.posterior)
	}
	return total, nil
}

func (s *logSmoother) filterBlock(w *pool.Worker, from, to int) (total float64, impossibleAt int) {
	s.densities.Resize(len(s.logs), to-from)
	s.evaluator.LogDensities(w, s.chunks.Rows, from, s.densities)
	s.alphas = s.alphas[:0]
	for t := range to - from {
		w.PollAt(t)
		s.alphas = append(s.alphas, s.logs...)
		total += s.step(from+t, s.densities, t)
		if math.IsInf(total, -1) {
			return total, from + t
		}
	}
	return total, -1
}

func (s *logSmoother) smoothBlock(w *pool.Worker, from int, beginsSequence bool, statistics []float64) {
	states := len(s.logs)
	var starts, transitions, emissions []float64
	if s.outputs.statistics {
		starts, transitions, emissions = model.Split(statistics, states)
	}
	s.posteriors.Resize(states, s.densities.Len())
	for t := s.densities.Len() - 1; t >= 0; t-- {
		w.PollAt(t)
		for k, probability := range s.posterior {
			s.posteriors.Plane(k)[t] = probability
		}
		s.visit(from+t, s.posterior, s.next)
		if s.outputs.path != nil {
			floats.Add(statistics, s.posterior)
		}
		if t > 0 || !beginsSequence {
			s.resume(s.alphas[t*states:][:states])
			backward(&s.forward, from+t, s.posterior, transitions)
		} else if s.outputs.statistics {
			floats.Add(starts, s.posterior)
		}
	}
	if s.outputs.statistics {
		s.markov.Emission.On(w).AddStatistics(s.chunks.Rows, from, s.posteriors, emissions)
	}
}
