package transition

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/numeric"
)

// Constant is the process of a plain hidden Markov model: the matrix governs every move.
type Constant struct{}

func (Constant) Sizes() []int { return nil }

func (Constant) Chain(a Matrix, old Chain, _ Owners) (Chain, Owners) {
	s := reuseStep(old)
	s.set(a)
	return s, nil
}

func (Constant) FoldCounts(_ Matrix, _ Owners, counts, chainCounts, _ []float64) {
	copy(counts, chainCounts)
}

func (c Constant) Permuted([]int) Process { return c }

func (Constant) Export(a Matrix) ([][]float64, *DwellTimes) { return a.rows(), nil }

// Step is one matrix in the forms that the recursions want. As a Chain, it is the same at every row.
type Step struct {
	Matrix
	// Set by PrepareLogs.
	Predecessors Predecessors
	Logs         Matrix

	forward, backward, packedLogs kernel.Matrix
	own                           []float64 // the matrix's values, if they are not a model's
}

// NewStep returns a step whose logs are prepared.
func NewStep(a Matrix) *Step {
	s := &Step{Matrix: a}
	s.PrepareLogs()
	return s
}

func reuseStep(old Chain) *Step {
	if s, ok := old.(*Step); ok {
		return s
	}
	return new(Step)
}

func (s *Step) set(a Matrix) {
	s.Matrix = a
	s.forward.Pack(a.Values, a.States, a.States, 1, 0)
	s.backward.Pack(a.Values, a.States, 1, a.States, 0)
}

func (s *Step) States() int { return s.Matrix.States }

func (s *Step) Private(Chain) Chain { return s }

func (s *Step) LeastProbability() float64 { return slices.Min(s.Values) }

func (s *Step) Forward(sweep *kernel.Sweep, _ int) [kernel.Lanes]int64 {
	sweep.Transition = &s.forward
	return sweep.Forward()
}

func (s *Step) Backward(sweep *kernel.Sweep, _ int) kernel.Row {
	sweep.Transposed = &s.backward
	return sweep.Backward()
}

// AddCounts leaves out the factor A(i,j), which is the same at every row.
func (s *Step) AddCounts(counts []float64, sweep *kernel.Sweep, _ int) {
	kernel.AddProducts(counts, sweep.Alpha.Slice(0, len(sweep.Resets)*kernel.Lanes), sweep.Emission, s.Values)
}

func (s *Step) FinishCounts(counts []float64) { floats.Mul(counts, s.Values) }

func (s *Step) PrepareLogs() {
	s.Logs = Matrix{numeric.Logs(s.Logs.Values, s.Values), s.States()}
	s.Predecessors.set(s.Matrix, s.Logs)
	s.packedLogs.Pack(s.Logs.Values, s.States(), s.States(), 1, math.Inf(-1))
}

func (s *Step) Into(int) *Step { return s }

func (s *Step) NewTrellis() *kernel.Trellis { return kernel.NewTrellis(&s.packedLogs) }

func (s *Step) NewLaneTrellis() *kernel.LaneTrellis {
	return kernel.NewLaneTrellis(s.Logs.Values, s.States())
}

func (s *Step) Viterbi(trellis *kernel.Trellis, logDensities kernel.Planes, _ int, back []uint16) {
	trellis.Advance(logDensities, back)
}

// Predecessors is a sparse form of a matrix, by columns.
type Predecessors struct {
	// Of lists, for each state, the moves into it whose probability is not zero.
	Of  [][]Move
	all []Move
}

// Move is a transition into some state.
type Move struct {
	From             int
	Probability, Log float64
	Extended         numeric.Extended // the probability again
}

func (p *Predecessors) set(a, logs Matrix) {
	moves := floats.Count(func(probability float64) bool { return probability > 0 }, a.Values) // or Of would keep each outgrown list
	p.Of, p.all = slices.Grow(p.Of[:0], a.States)[:a.States], slices.Grow(p.all[:0], moves)
	for to := range p.Of {
		first := len(p.all)
		for from := range p.Of {
			if probability := a.Row(from)[to]; probability > 0 {
				p.all = append(p.all, Move{from, probability, logs.Row(from)[to], numeric.Extend(probability)})
			}
		}
		p.Of[to] = p.all[first:]
	}
}

// Inflow gives Σ probabilities(i)·A(i,j) over the moves into a state j. Its exponent is the largest among the terms.
func Inflow(moves []Move, probabilities []numeric.Extended) numeric.Extended {
	if len(moves) == 0 {
		return numeric.Extend(0)
	}
	sum := probabilities[moves[0].From].Times(moves[0].Extended)
	for i := 1; i < len(moves); i++ {
		sum = sum.Plus(probabilities[moves[i].From].Times(moves[i].Extended))
	}
	return sum
}
