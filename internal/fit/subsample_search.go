package fit

import (
	"math/rand/v2"

	"github.com/hmmd/hmmd/internal/pool"
)

const (
	minSubsampleRows, subsampleRowsPerParameter = 1 << 15, 100 // a larger subsample misleads less often, and saves less
	subsampleWorthwhile                         = 4            // the data must be so many times longer, to repay two searches
)

// searchSubsample searches a subsample of long data, and finishes the best runs on all of it. It reports
// whether the subsample was a fair guide; if not, the search must go on with all the data.
func (s *search) searchSubsample(w *pool.Worker) (bool, error) {
	const tolerated = 3 // times the shortfall that chance explains
	data, rows := s.chunks.Data, max(minSubsampleRows, subsampleRowsPerParameter*s.space.Free)
	if data.Len() < subsampleWorthwhile*rows || s.request.ordered() {
		return false, nil
	}
	sample, err := s.subsample(w, rows)
	if err != nil {
		return false, err
	}
	pilot := &search{problem: sample, progress: s.progress, delegate: s.delegate, space: s.space, restarts: s.restarts, hint: s.hint}
	if err := pilot.explore(w); err != nil {
		return false, err
	}
	s.enter(Searching)
	err = s.successiveHalving(w, len(pilot.ended), s.restarts, func(w *pool.Worker, number int, _ *rand.Rand) *run {
		return s.resume(w, pilot.ended[number].start, pilot.ended[number].current)
	})
	s.drawn = pilot.drawn
	if err != nil || s.hurried() || !s.settled() {
		return s.hurried(), err
	}
	// By chance, a fit to a fraction of the rows falls short by half a nat a parameter, divided by that fraction.
	// Much more means that the sample missed something, such as a rare regime.
	best, byChance := s.ended[0], float64(s.space.Free)/2*float64(data.Len())/float64(rows)
	return best.objective()-best.history[0] < tolerated*byChance, nil
}

// subsample is the problem cut down to about so many rows, in evenly spaced stretches.
func (p *problem) subsample(w *pool.Worker, rows int) (_ *problem, err error) {
	const stretches = 64 // more of them miss fewer regimes, but cut more stays short
	cut, data := *p, p.chunks.Data
	cut.subsampleRows = rows
	cut.data = p.data.Select(data.Cut(spread(data.Len(), rows, rows/stretches)))
	cut.observations = cut.data.Responses.Observed()
	cut.chunks, err = p.newChunks(w, cut.data.Responses, nil)
	cut.lazy = new(lazyParts)
	return &cut, err
}
