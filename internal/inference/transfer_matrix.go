package inference

import (
	"math"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
)

// A chunk acts on the forward vector as one K×K matrix. These matrices give exact boundaries for any
// chain, at the price of K more forward sweeps. Past this many states, log space is cheaper.
const maxStatesToTransfer = 40

// joinByTransfer runs the pass from exact boundaries, and reports whether the result is accurate.
func (p *Pass) joinByTransfer(w *pool.Worker) (bool, error) {
	s := &p.boundaries
	if s.states > maxStatesToTransfer {
		return false, nil
	}
	s.floor = kernel.Epsilon
	s.exponents = resize(s.exponents, p.chunks.count()*s.states)
	s.transfers, s.weights = resize(s.transfers, len(s.exponents)*s.states), resize(s.weights, len(s.exponents))
	if p.chunks.tiles == 1 {
		return p.smooth(w, (*Pass).transferAndSmooth)
	}
	if err := p.eachTile(w, (*Pass).transferTile); err != nil {
		return false, err
	}
	s.propagate()
	return p.smooth(w, (*Pass).smoothTile)
}

// transferAndSmooth spares a lone tile the second evaluation of its densities.
func (p *Pass) transferAndSmooth(work *workspace, sums *shard, tile int) {
	p.transferTile(work, sums, tile)
	p.boundaries.propagate()
	p.smoothLoaded(work, sums, tile)
}

// transferTile sweeps forward from each state alone.
func (p *Pass) transferTile(work *workspace, _ *shard, tile int) {
	s, steps := &p.boundaries, p.chunks.steps
	p.load(work, tile, 0, steps)
	for origin := range s.states {
		for k := range s.states {
			*work.Alpha.Row(k, 0) = kernel.Row{}
		}
		*work.Alpha.Row(origin, 0) = kernel.Row{1, 1, 1, 1, 1, 1, 1, 1}
		for l, exponent := range work.chain.Forward(&work.Sweep, work.cell) {
			s.exponents[(tile*lanes+l)*s.states+origin] = int(exponent)
		}
		for k := range s.states {
			for l, x := range work.Alpha.Row(k, steps) {
				s.transfers[((tile*lanes+l)*s.states+origin)*s.states+k] = x
			}
		}
	}
}

// propagate multiplies the vectors through the transfer matrices, forward and then backward.
func (s *boundaries) propagate() {
	chunks := len(s.exponents) / s.states
	for chunk := range chunks {
		weights, next := s.weigh(chunk), s.at(s.given.alpha, chunk+1)
		clear(next)
		for origin, probability := range s.at(s.given.alpha, chunk) {
			probability *= weights[origin]
			for k, x := range s.at(s.transfers, chunk*s.states+origin) {
				next[k] += probability * x
			}
		}
		numeric.Normalise(next, kernel.Epsilon)
	}
	for chunk := chunks - 1; chunk > 0; chunk-- {
		beta, next := s.at(s.given.beta, chunk), s.at(s.given.beta, chunk+1)
		for origin, weight := range s.at(s.weights, chunk) {
			beta[origin] = weight * numeric.Dot(s.at(s.transfers, chunk*s.states+origin), next)
		}
		numeric.Normalise(beta, kernel.Epsilon)
	}
}

// weigh normalises the rows of a chunk's matrix, and returns their true sizes relative to the largest.
func (s *boundaries) weigh(chunk int) []float64 {
	weights, exponents := s.at(s.weights, chunk), s.exponents[chunk*s.states:][:s.states]
	largest := math.MinInt
	for origin := range weights {
		fraction, power := math.Frexp(numeric.Normalise(s.at(s.transfers, chunk*s.states+origin), 0))
		weights[origin], exponents[origin] = fraction, exponents[origin]+power
		largest = max(largest, exponents[origin])
	}
	for origin, exponent := range exponents {
		const bias = 1023
		weights[origin] *= math.Float64frombits(uint64(max(0, bias+exponent-largest)) << 52)
	}
	return weights
}
