package transition

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/simplex"
)

// StationaryStarts is the stationary distribution of a logit's matrix at the first row of each sequence. It reuses its memory.
type StationaryStarts struct {
	// Both have a row of the states for each sequence. A pass fills in the posteriors of the first rows.
	Probabilities, Posteriors []float64

	logit          Logit
	typical        Matrix
	features       [][]float64 // of the first rows
	chain, private Chain

	scratch, moves, weights, potential []float64
	whitening                          whitening
}

func resized(old []float64, size int) []float64 { return slices.Grow(old[:0], size)[:size] }

// Set finds the distributions for some features, which have an entry for each sequence.
func (s *StationaryStarts) Set(w *pool.Worker, l Logit, a Matrix, features [][]float64) {
	s.logit, s.typical, s.features = l, a, features
	s.chain = l.Chain(a, Features{Rows: features}, s.chain)
	s.private = s.chain.Private(s.private)
	s.Probabilities, s.Posteriors = resized(s.Probabilities, s.sequences()*l.States), resized(s.Posteriors, s.sequences()*l.States)
	s.scratch, s.moves = resized(s.scratch, len(a.Values)), resized(s.moves, len(a.Values))
	s.weights, s.potential = resized(s.weights, l.States), resized(s.potential, l.States)
	for sequence := range s.sequences() {
		w.Poll()
		s.private.Into(sequence).IrreducibleStationary(s.Of(sequence), s.scratch)
	}
}

func (s *StationaryStarts) sequences() int { return len(s.features[0]) }

// Of gives the distribution of one sequence's first state.
func (s *StationaryStarts) Of(sequence int) []float64 {
	return s.Probabilities[sequence*s.logit.States:][:s.logit.States]
}

// AddGradient adds that of the first states' expected log-likelihood to the statistics of the moves.
func (s *StationaryStarts) AddGradient(w *pool.Worker, statistics LogitStatistics) {
	for sequence := range s.sequences() {
		w.Poll()
		a := s.pseudoMoves(sequence, s.Posteriors[sequence*s.logit.States:][:s.logit.States])
		statistics.AddMoves(s.moves, a, s.features, sequence)
	}
}

// pseudoMoves sets s.moves to the gradient of Σ weights(k)·log π(k) in the log-odds of each move, at a sequence's first row,
// whose matrix it returns. That is π(i)·A(i,j)·(v(j) − (A·v)(i)), where (I − A)·v = weights/π − Σ weights.
// It has the form of counts of moves, which sum to zero out of each state.
func (s *StationaryStarts) pseudoMoves(sequence int, weights []float64) Matrix {
	a, stationary, total := s.private.Into(sequence).Matrix, s.Of(sequence), floats.Sum(weights)
	for k, share := range stationary {
		s.potential[k] = weights[k]/max(share, simplex.Floor) - total
	}
	a.solvePoisson(s.potential, floats.MaxIdx(stationary), s.scratch)
	clear(s.moves)
	for from, share := range stationary {
		addCentred(s.moves[from*a.States:], share, a.Row(from), s.potential)
	}
	return a
}

// solvePoisson overwrites v with the solution of (I − A)·x = v that is 0 at a root, by state reduction.
// A root that is often visited keeps the solution small, and so its differences precise.
func (a Matrix) solvePoisson(v []float64, root int, scratch []float64) {
	reduced := Matrix{scratch, a.States}
	copy(scratch, a.Values)
	for k := a.States - 1; k >= 0; k-- {
		if k == root {
			continue
		}
		onward := reduced.Row(k)
		onward[k] = 0
		exit := max(floats.Sum(onward), simplex.Floor)
		floats.Scale(1/exit, onward)
		v[k] /= exit
		for from := range k {
			row := reduced.Row(from)
			v[from] += row[k] * v[k]
			floats.AddScaled(row, row[k], onward)
			row[k] = 0
		}
	}
	v[root] = 0
	for k := range v {
		if k != root {
			v[k] += floats.Dot(reduced.Row(k)[:k], v[:k])
		}
	}
}

// maxScores bounds the score vectors, one for each state of a sequence, that stand for the information in all the first states.
// More sequences are sampled, which can make a step less apt but does not move the optimum.
const maxScores = 256

// whitening holds vectors over the free coefficients, in coordinates in which the information of the moves is the identity.
type whitening struct {
	newton
	size                               int
	gradient, scores                   []float64 // the scores are vectors end to end
	step, residual, direction, product []float64
}

// Anticipate changes the gradient in some statistics to the one that the first states will have after the step, to first order.
// Logit.Improve takes each state alone and knows only the information H of the moves. This makes its step the one for H + JᵀJ,
// where the rows of J are the scores of the first states. Without it, the step overshoots wherever sequences outnumber switches.
func (s *StationaryStarts) Anticipate(w *pool.Worker, statistics LogitStatistics, fixed Fixed) {
	states := s.logit.States
	sampled := min(s.sequences(), max(1, maxScores/states))
	sequenceOf := func(i int) int { return i * s.sequences() / sampled }
	weightOf := func(i, k int) float64 {
		return math.Sqrt(s.Of(sequenceOf(i))[k] * float64(s.sequences()) / float64(sampled))
	}
	x := &s.whitening
	x.reset(s.logit, s.typical, statistics, sampled*states)
	width := 1 + len(s.features)
	for score := range sampled * states {
		w.Poll()
		i, k := score/states, score%states
		clear(s.weights)
		s.weights[k] = weightOf(i, k)
		a := s.pseudoMoves(sequenceOf(i), s.weights)
		for move, count := range s.moves {
			own := x.score(score)[move*width:]
			if a.Values[move] <= MinProbability {
				continue
			}
			own[0] = count
			for f, feature := range s.features {
				own[1+f] = count * feature[sequenceOf(i)]
			}
		}
	}
	x.whiten(w, fixed)
	x.findStep(w)
	for i := range sampled {
		for k := range states {
			s.weights[k] = -weightOf(i, k) * floats.Dot(x.score(i*states+k), x.step)
		}
		a := s.pseudoMoves(sequenceOf(i), s.weights)
		statistics.AddMoves(s.moves, a, s.features, sequenceOf(i))
	}
}

// reset makes room for some scores, which are then written with an entry for each coefficient of each move.
func (x *whitening) reset(l Logit, a Matrix, statistics LogitStatistics, scores int) {
	x.Logit, x.a, x.statistics = l, a, statistics
	x.size = len(a.Values) * statistics.width
	x.gradient, x.scores = resized(x.gradient, x.size), resized(x.scores, scores*x.size)
	clear(x.gradient)
	clear(x.scores)
}

func (x *whitening) score(i int) []float64 { return x.scores[i*x.size:][:x.size] }

// whiten takes the gradient and the scores through the inverse of each state's Cholesky factor.
func (x *whitening) whiten(w *pool.Worker, fixed Fixed) {
	width := x.statistics.width
	for from := range x.States {
		x.choose(from, fixed)
		x.free = slices.DeleteFunc(x.free, func(c coefficient) bool { return x.isSettled(c.to) })
		if !x.factorise() {
			x.free = x.free[:0]
		}
		first, size := from*x.States*width, x.States*width
		for _, c := range x.free {
			x.gradient[first+c.to*width+c.f] = x.statistics.Gradient(from, c.to, c.f)
		}
		x.substitute(x.gradient[first:][:size])
		for score := range slices.Chunk(x.scores, x.size) {
			w.Poll()
			x.substitute(score[first:][:size])
		}
	}
}

// substitute replaces a state's part of a vector with the forward substitution of its free entries, and then zeros.
func (x *whitening) substitute(part []float64) {
	for i, c := range x.free { // which ascend, so that no entry is overwritten before it is read
		row := x.factor.Row(i)
		part[i] = (part[c.to*x.statistics.width+c.f] - numeric.Dot(part[:i], row)) / row[i]
	}
	clear(part[len(x.free):])
}

// findStep solves (I + JᵀJ)·step = gradient by conjugate gradients.
func (x *whitening) findStep(w *pool.Worker) {
	const maxIterations, reduction = 50, 1e-10 // of the squared residual
	x.step, x.product = resized(x.step, x.size), resized(x.product, x.size)
	x.residual, x.direction = append(x.residual[:0], x.gradient...), append(x.direction[:0], x.gradient...)
	clear(x.step)
	left := floats.Dot(x.residual, x.residual)
	for i, enough := 0, reduction*left; i < maxIterations && left > enough; i++ {
		w.Poll()
		copy(x.product, x.direction)
		for score := range slices.Chunk(x.scores, x.size) {
			floats.AddScaled(x.product, floats.Dot(score, x.direction), score)
		}
		length, before := left/floats.Dot(x.direction, x.product), left
		floats.AddScaled(x.step, length, x.direction)
		floats.AddScaled(x.residual, -length, x.product)
		left = floats.Dot(x.residual, x.residual)
		floats.AddScaledTo(x.direction, x.residual, left/before, x.direction)
	}
}

// StationaryStartsBytes bounds the memory of StationaryStarts.
func StationaryStartsBytes(states, features, sequences int) int {
	scores := min(sequences*states, max(states, maxScores))
	return LogitBytes(states, features, sequences) + 16*sequences*states + 8*states*states*(1+features)*(scores+6+1+features)
}
