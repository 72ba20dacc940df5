package fit

import (
	"cmp"
	"fmt"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
)

// penalty is taken from a log-likelihood before it is compared with others, since a state that shrinks
// onto one value can gain without bound. It is that gain, the excess, plus a margin. A real state on one
// value, such as a machine that is off, wins even so, and a spurious one loses.
func (s *search) penalty(w *pool.Worker, logLikelihood float64, d emission.Degeneracy) float64 {
	const (
		marginPerParameter = 5   // nats, which a chance cluster of a few rows does not gain
		marginPerRow       = 0.1 // an outlier earns a state only if it distorts the whole fit
	)
	if !d.Spiked() {
		return d.Excess
	}
	margin := marginPerParameter * float64(s.estimator.Size())
	if d.Collapsed {
		margin += marginPerRow * float64(s.observations)
	}
	// Half the gain over a single state is always kept, so that copies of one state never win.
	gain := logLikelihood - d.Excess - s.pooledLogLikelihood(w)
	return d.Excess + min(margin, max(0, gain/2))
}

// refineVariances continues the best run with a lower floor on variances. The search keeps them above the
// rounding of each column, which is too wide for a state on one exact value. The result is dropped if rows change state.
func (s *search) refineVariances(w *pool.Worker) error {
	const maxMoved = 0.01 // the fraction of the rows that may change state
	if len(s.ended) == 0 || s.searchEstimator == s.estimator {
		return nil
	}
	best := s.ended[0]
	if !best.degeneracy.OnFloor || best.iterations() >= s.request.MaxIterations {
		return nil
	}
	sharp := *s
	var err error
	sharp.space, _, err = s.spaceOf(w, s.estimator, s.space.States())
	if err != nil {
		return err
	}
	r := sharp.newRun(w, best.start, sharp.space.Copy(best.current))
	r.history = append(r.history, best.history[:best.iterations()]...) // its first pass repeats the last
	r.resumed = true
	for r.stop == "" && err == nil {
		var passes, fallbacks int
		passes, fallbacks, err = r.advance(w, s.firstRound)
		s.progress.addPasses(passes, fallbacks, r)
		if s.cutShort && r.stop == "" {
			r.stop = Outpaced
		}
	}
	if err != nil || r.objective() < best.objective() {
		return err
	}
	before, err := s.posterior(w, best.current)
	if err != nil {
		return err
	}
	after, err := s.posterior(w, r.current)
	if err == nil && floats.Distance(before.Occupancy, after.Occupancy, 1)/2 <= maxMoved*float64(s.observations) {
		r.penalty = r.objective() - best.merit() // so that its merit is unchanged
		s.ended[0] = r
	}
	return err
}

// posterior decodes the data with its labels.
func (s *search) posterior(w *pool.Worker, m *model.Model) (inference.Posterior, error) {
	return inference.Over(w, m, s.chunks, inference.Start{}).Marginals(w, false)
}

// describeDegeneracy names the rows of each state that is collapsed or, if there is none, that sits on one value.
func (s *search) describeDegeneracy(w *pool.Worker) (string, error) {
	const maxNamed = 8
	m, pass := s.model, inference.NewPass()
	defer pass.Release()
	if err := pass.Expect(w, m, s.chunks, new(inference.BurnIn)); err != nil {
		return "", err
	}
	decoded, err := s.posterior(w, m)
	if err != nil {
		return "", err
	}
	var clauses []string
	for k := range m.States() {
		d := s.space.StateDegeneracy(w, pass.Expectation(), k)
		if !d.Collapsed && (s.ended[0].degeneracy.Collapsed || d.Excess == 0) {
			continue
		}
		var rows []string
		count := 0
		for row, state := range decoded.States {
			if int(state) != k || s.chunks.Data.Missing(row) {
				continue
			}
			count++
			if count <= maxNamed {
				rows = append(rows, s.nameRow(row))
			}
		}
		clause := fmt.Sprintf("state %d rests on %s", k, cmp.Or(strings.Join(rows, "; "), "no row"))
		switch {
		case d.Collapsed && s.estimator.Latent() && count > maxNamed: // the state's rows are mostly those of its other components
			clause = fmt.Sprintf("a component of state %d rests on a handful of rows, perhaps outliers", k)
		case count > maxNamed:
			clause += fmt.Sprintf(" and %d more", count-maxNamed)
		}
		clauses = append(clauses, clause)
	}
	return strings.Join(clauses, ". "), nil
}

// roundingError bounds how far a log-likelihood can seem to fall where variances on the floor leave a covariance ill-conditioned.
func (r *run) roundingError() float64 {
	const perRow = 1e-4
	if !r.degeneracy.OnFloor {
		return 0
	}
	return perRow * float64(r.search.chunks.Data.Len())
}
