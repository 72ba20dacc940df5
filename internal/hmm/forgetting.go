package hmm

import "github.com/hmmd/hmmd/internal/pool"

// Most chains forget where they began. A short run up to a seam, from any vector, then gives
// the vector at the seam; and the full sweeps prove it, by arriving at the same one.
const (
	shortestRunUp = 32
	seamTolerance = 1e-12 // on each entry, in relative terms
	// seamFloor covers entries that consist of the sweeps' own floors, which no two runs share.
	seamFloor = 1e-70
)

// Memory is how long a chain has been seen to remember. The zero value knows nothing yet.
// It changes the cost of a pass, and its result only by rounding.
type Memory struct {
	RunUp     int // steps
	Successes int // since RunUp last changed
	Setbacks  int
}

// relax shortens the run-up now and then, since EM changes the chain; less often once that has failed.
func (m *Memory) relax() {
	if m.Successes++; m.Successes > 4<<min(m.Setbacks, 6) {
		m.RunUp, m.Successes = m.RunUp*2/3, 0
	}
}

// outlast records that a run-up of some steps was too short.
func (m *Memory) outlast(steps int) {
	if m.RunUp <= steps {
		m.RunUp, m.Successes = 2*steps, 0
		m.Setbacks++
	}
}

// worthRunningUp compares the cost of a run-up with that of the other ways to the seams.
func (p *Pass) worthRunningUp(runUp int) bool {
	states, steps := p.model.States(), p.stream.steps
	if states > mostStatesToTransfer {
		return runUp <= 2*lanes*max(steps, shortestRunUp)
	}
	if p.stream.tiles == 1 {
		return 7*runUp < steps*states
	}
	return 7*runUp < steps*(states+2)
}

// joinByForgetting runs the pass if the seams can be had cheaply, and reports whether that gave a sound result.
func (p *Pass) joinByForgetting(w *pool.Worker, memory *Memory) (bool, error) {
	memory.relax()
	memory.RunUp = max(memory.RunUp, shortestRunUp)
	if !p.worthRunningUp(memory.RunUp) {
		return false, nil
	}
	p.seams.floor = seamFloor
	for covered := 0; covered < memory.RunUp; covered += p.stream.steps {
		p.runUp = min(memory.RunUp, p.stream.steps)
		if err := p.eachTile(w, (*Pass).runUpTile); err != nil {
			return false, err
		}
		p.seams.adopt()
	}
	for covered := memory.RunUp; ; {
		sound, err := p.smooth(w, (*Pass).smoothTile)
		if err != nil || p.seams.meet() {
			return sound, err
		}
		memory.outlast(covered)
		// The failed attempt has been a further run-up, a whole chunk long.
		if covered += p.stream.steps; !p.worthRunningUp(memory.RunUp) {
			return false, nil
		}
		p.seams.adopt()
	}
}

// runUpTile finds backward vectors from the head of each chunk, and forward vectors from its tail.
func (p *Pass) runUpTile(work *workspace, _ *shard, tile int) {
	steps := p.stream.steps
	if p.leastTransition == 0 {
		p.load(work, tile, 0, p.runUp)
		_, masses := p.seams.forward(work, tile)
		if p.seams.backward(work, tile, &masses); p.runUp == steps {
			return
		}
	}
	p.load(work, tile, steps-p.runUp, steps)
	p.seams.forward(work, tile)
}

// adopt makes the vectors that were found the ones to start from.
func (s *seams) adopt() {
	for i := range s.found.alpha {
		s.given.alpha[i], s.given.beta[i] = s.found.alpha[i]+seamFloor, s.found.beta[i]+seamFloor
	}
}

// meet reports whether the sweeps arrived at the vectors that their neighbours started from.
func (s *seams) meet() bool {
	for i := s.states; i < len(s.found.alpha)-s.states; i++ {
		if !covers(s.given.alpha[i], s.found.alpha[i]) || !covers(s.given.beta[i], s.found.beta[i]) {
			return false
		}
	}
	return true
}

func covers(given, found float64) bool {
	return given >= found*(1-seamTolerance) && given <= found*(1+seamTolerance)+2*seamFloor
}
