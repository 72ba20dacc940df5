package inference

import "github.com/hmmd/hmmd/internal/pool"

// Most chains mix: they forget where they began. A short burn-in before a chunk boundary, from any vector, then
// gives the vector at the boundary. The full sweeps prove it, by arriving at the same one.
const (
	minBurnIn         = 32
	boundaryTolerance = 1e-12 // on each entry, in relative terms
	// boundaryFloor covers entries that consist of the sweeps' own floors, which no two runs share.
	boundaryFloor = 1e-70
)

// BurnIn is how many steps a chain has been seen to need in order to mix. The zero value knows nothing yet.
// It changes the cost of a pass, and its result only by rounding.
type BurnIn struct {
	Steps     int
	Successes int // since Steps last changed
	Setbacks  int
}

// relax shortens the burn-in now and then, since EM changes the chain; less often once that has failed.
func (b *BurnIn) relax() {
	b.Successes++
	if b.Successes > 4<<min(b.Setbacks, 6) {
		b.Steps, b.Successes = b.Steps*2/3, 0
	}
}

// lengthen records that a burn-in of some steps was too short.
func (b *BurnIn) lengthen(steps int) {
	if b.Steps <= steps {
		b.Steps, b.Successes = 2*steps, 0
		b.Setbacks++
	}
}

// burnInPays compares the cost of a burn-in with that of the other ways to the boundaries.
func (p *Pass) burnInPays(burnIn int) bool {
	const stepCost = 7 // of a step of burn-in, in steps of a transfer matrix's sweep
	states, steps := p.markov.States(), p.chunks.steps
	if states > maxStatesToTransfer {
		return burnIn <= 2*lanes*max(steps, minBurnIn)
	}
	if p.chunks.tiles == 1 {
		return stepCost*burnIn < steps*states
	}
	return stepCost*burnIn < steps*(states+2)
}

// joinByBurnIn runs the pass, and reports whether the result is accurate. It gives way to joinByTransfer if the
// boundaries cannot be had cheaply, or if the audit fails, since that puts lower floors on them.
func (p *Pass) joinByBurnIn(w *pool.Worker, burnIn *BurnIn) (bool, error) {
	burnIn.relax()
	burnIn.Steps = max(burnIn.Steps, minBurnIn)
	if !p.burnInPays(burnIn.Steps) {
		return p.joinByTransfer(w)
	}
	p.boundaries.floor = boundaryFloor
	for covered := 0; covered < burnIn.Steps; covered += p.chunks.steps {
		p.burnInSteps = min(burnIn.Steps, p.chunks.steps)
		if err := p.eachTile(w, (*Pass).burnInTile); err != nil {
			return false, err
		}
		p.boundaries.adopt()
	}
	for covered := burnIn.Steps; ; {
		accurate, err := p.smooth(w, (*Pass).smoothTile)
		switch met := p.boundaries.meet(); {
		case err != nil, accurate && met:
			return accurate, err
		case !accurate && p.checkPredicted: // a state is out of reach, which no boundaries mend
			return false, nil
		case met:
			return p.joinByTransfer(w)
		}
		burnIn.lengthen(covered)
		// The failed attempt has been a further burn-in, a whole chunk long.
		covered += p.chunks.steps
		if !p.burnInPays(burnIn.Steps) {
			return p.joinByTransfer(w)
		}
		p.boundaries.adopt()
	}
}

// burnInTile finds backward vectors from the head of each chunk, and forward vectors from its tail.
func (p *Pass) burnInTile(work *workspace, _ *shard, tile int) {
	steps := p.chunks.steps
	if p.leastPredicted == 0 {
		p.load(work, tile, 0, p.burnInSteps)
		_, masses := p.boundaries.forward(work, tile)
		p.boundaries.backward(work, tile, &masses)
		if p.burnInSteps == steps {
			return
		}
	}
	p.load(work, tile, steps-p.burnInSteps, steps)
	p.boundaries.forward(work, tile)
}

// adopt makes the vectors that were found the ones to start from.
func (s *boundaries) adopt() {
	for i := range s.found.alpha {
		s.given.alpha[i], s.given.beta[i] = s.found.alpha[i]+boundaryFloor, s.found.beta[i]+boundaryFloor
	}
}

// meet reports whether the sweeps arrived at the vectors that their neighbours started from.
func (s *boundaries) meet() bool {
	for i := s.states; i < len(s.found.alpha)-s.states; i++ {
		if !covers(s.given.alpha[i], s.found.alpha[i]) || !covers(s.given.beta[i], s.found.beta[i]) {
			return false
		}
	}
	return true
}

func covers(given, found float64) bool {
	return given >= found*(1-boundaryTolerance) && given <= found*(1+boundaryTolerance)+2*boundaryFloor
}
