package inference

import (
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
)

// Scores makes the E-step of a prepared gradient, and finishes it. Expectation holds afterwards, as it does after Expect.
func (p *Pass) Scores(w *pool.Worker, g *model.Gradient, s *Chunks, burnIn *BurnIn) ([]model.Score, error) {
	if err := p.expect(w, g.Model, s, burnIn, &g.Contrasts); err != nil {
		return nil, err
	}
	if !p.Possible() {
		return nil, impossible(s.Data, p.ImpossibleAt())
	}
	phaseCounts := p.sums()
	if p.markov.Owners != nil {
		phaseCounts = p.folded // run has swapped the two
	}
	return g.Finish(w, p.Expectation(), phaseCounts), nil
}
