package inference

import (
	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/numeric"
)

// boundaries holds the forward and backward vectors at the cuts between chunks. Boundary c lies just
// before chunk c. Each vector sums to 1.
type boundaries struct {
	states int
	given  vectors // what the sweeps start from
	found  vectors // what they arrive at
	floor  float64 // what was added to the given vectors to keep them upper bounds

	transfers []float64 // for each chunk and state, the forward vector that follows from that state alone
	exponents []int     // and the power of two taken out of it
	weights   []float64
}

const floorsPerStep = 4 // one on α and one on the emission, each under a scale of up to 2

type vectors struct{ alpha, beta []float64 }

func (s *boundaries) resize(chunks, states int) {
	s.states = states
	for _, v := range []*[]float64{&s.given.alpha, &s.given.beta, &s.found.alpha, &s.found.beta} {
		*v = resize(*v, (chunks+1)*states)
		for i := range *v {
			(*v)[i] = 1 / float64(states)
		}
	}
}

func (s *boundaries) at(vectors []float64, boundary int) []float64 {
	return vectors[boundary*s.states:][:s.states]
}

// forward sweeps from the given forward vectors, and records those at the end of the sweep.
// It returns what scaling took out of each lane, and the mass that is left.
func (s *boundaries) forward(work *workspace, tile int) (exponents [lanes]int64, masses kernel.Row) {
	for l := range lanes {
		for k, probability := range s.at(s.given.alpha, tile*lanes+l) {
			work.Alpha.Row(k, 0)[l] = probability
		}
	}
	exponents = work.chain.Forward(&work.Sweep, work.cell)
	for l := range lanes {
		found := s.at(s.found.alpha, tile*lanes+l+1)
		for k := range found {
			found[k] = work.Alpha.Row(k, len(work.Resets))[l]
		}
		masses[l] = numeric.Normalise(found, 0)
	}
	return exponents, masses
}

// backward sweeps from the given backward vectors, after forward, and records those at the
// start. It returns a bound on the relative error that floors have put into the
// likelihood. A floor adds at most its own size to a state, and β is what that is then worth.
func (s *boundaries) backward(work *workspace, tile int, masses *kernel.Row) (errorBound float64) {
	for l := range lanes {
		beta, overlap := s.at(s.given.beta, tile*lanes+l+1), 0.0
		for k, probability := range beta {
			overlap += probability * work.Alpha.Row(k, len(work.Resets))[l]
		}
		for k, probability := range beta {
			work.Beta[k][l] = probability / overlap
		}
		errorBound += 2 * s.floor * masses[l] / overlap
	}
	for l, exposure := range work.chain.Backward(&work.Sweep, work.cell) {
		found := s.at(s.found.beta, tile*lanes+l)
		for k := range found {
			found[k] = work.Beta[k][l]
		}
		errorBound += floorsPerStep*kernel.Epsilon*exposure + 2*s.floor*numeric.Normalise(found, 0)
	}
	return errorBound
}

// forwardErrorBound needs no backward sweep. The floors of one step add a share of at most their own size over
// leastPredicted to any state at the next, and later steps cannot raise a relative error that all states are within.
func (s *boundaries) forwardErrorBound(work *workspace, masses *kernel.Row, leastPredicted float64) float64 {
	inverseMasses := floats.Sum(work.Scales)
	for _, mass := range masses {
		inverseMasses += 1 / mass
	}
	return (floorsPerStep*kernel.Epsilon*inverseMasses + 4*s.floor*lanes) * float64(s.states) / leastPredicted
}
