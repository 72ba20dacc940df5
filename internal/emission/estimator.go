package emission

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/simplex"
)

// Estimator updates emissions from weighted statistics of one data set.
type Estimator struct {
	*Layout
	// Pooled is the fit of one state to all the data.
	Pooled Emission

	columns               []columnScale
	scales                []float64 // the unit of each column
	floor                 float64   // on variances, measured in floorUnits
	floorUnits, fineUnits []float64 // for each column; the second are those before Rounded
	collinear             []int
	pseudocount           float64
	pooledNarrow          int       // variances that the data itself puts on the floor
	priorWeights          []float64 // of an online update: the earlier rows of each state
	trials                float64
	contextShares         []float64 // of a symbol chain
}

// NewEstimator measures the data, or says why it cannot be fitted. Its pooled state is only a guess, until FitPooled.
func NewEstimator(w *pool.Worker, data *series.Data, rows *Rows, regularization, pseudocount float64) (*Estimator, error) {
	const (
		rounding        = 1e-24 // the floor when none is asked for
		binaryDeviation = 0.501 // in steps of rounding; a column of two values has at most a half
	)
	l := rows.layout
	t := &Estimator{Layout: l, scales: make([]float64, l.Columns), floor: max(regularization, rounding), pseudocount: pseudocount, trials: rows.meanTrials()}
	t.contextShares = rows.contextShares()
	t.Pooled = l.Over(make([]float64, l.size))
	for i := range l.parts {
		p := &l.parts[i]
		for d := p.column; d < p.column+p.columns; d++ {
			w.Poll()
			scale, err := measure(data, d, p.support())
			if err != nil {
				return nil, err
			}
			// A lone column of two values, or nearly, has nothing else to explain, and its rounding would blur them into one.
			if l.Columns == 1 && scale.column != nil {
				limit := binaryDeviation * scale.resolution
				if deviation := standardDeviation(scale.column, limit); deviation < limit {
					scale.resolution = deviation
				}
			}
			t.columns, t.scales[d] = append(t.columns, scale), scale.unit
		}
	}
	if err := rows.checkRank(w, data); err != nil {
		return nil, err
	}
	t.floorUnits, t.fineUnits = t.scales, t.scales
	t.Pooled.On(w).guess(0, rows)
	if err := t.Pooled.On(w).Precompute(); err != nil {
		return nil, tooDegenerate(err)
	}
	return t, nil
}

func tooDegenerate(cause error) error {
	return fault.Errorf(fault.Unfittable, "observations: the data is too degenerate for even one state: %v", cause)
}

// FitPooled fits the pooled state to the rows that were measured, and finds the columns that are collinear.
func (t *Estimator) FitPooled(w *pool.Worker, rows *Rows) error {
	pooled, free := t.Pooled.On(w), make([]bool, t.size)
	if t.Design != nil {
		if err := t.measureResiduals(pooled, rows); err != nil {
			return err
		}
	}
	if err := t.converge(pooled, rows, free); err != nil {
		return err
	}
	t.pooledNarrow, _ = t.narrow(pooled, 0, free)
	t.findCollinear(pooled)
	if t.collinear != nil {
		return t.converge(pooled, rows, free) // above the new floor
	}
	return nil
}

// converge runs the update twice, since the first takes its moments about a rough centre, or more often if cells are imputed
// or the update is a Newton step.
func (t *Estimator) converge(pooled *Emission, rows *Rows, free []bool) error {
	const maxNewtonPasses, settled = 40, 1e-4 // the pooled fit is only a start, which a run of EM finishes
	var weights kernel.Planes
	strip := rows.strip()
	weights.Resize(1, min(strip, rows.length))
	for i := range weights.Len() {
		weights.Plane(0)[i] = 1
	}
	stats, passes := make([]float64, rows.stats), 2
	if rows.hasGaps {
		passes = 8
	}
	if t.hasGLM() {
		passes = maxNewtonPasses
	}
	before, after := make([]float64, t.size), make([]float64, t.size)
	for range passes {
		clear(stats)
		for from := 0; from < rows.length; from += strip {
			pooled.AddStatistics(rows, from, weights.Slice(0, min(strip, rows.length-from)), stats)
		}
		pooled.FinishStatistics(rows, stats)
		t.Update(pooled, rows, stats, free)
		if err := pooled.Precompute(); err != nil {
			return tooDegenerate(err)
		}
		if t.hasGLM() {
			before, after = after, before
			t.Encode(pooled, after, free)
			if floats.EqualApprox(before, after, settled) {
				break
			}
		}
	}
	return nil
}

// NewUpdater makes an estimator that does one step of online EM: it weighs new rows against
// the number of earlier rows in each state, from which e was estimated. It takes its floors from e, since the new rows may be few.
func NewUpdater(e *Emission, rows *Rows, priorWeights []float64) *Estimator {
	const floor = 1e-6
	t := &Estimator{Layout: e.Layout, floor: floor, priorWeights: priorWeights, trials: rows.meanTrials()}
	for d, m := range e.Marginals() {
		least, support := math.Inf(1), &e.Family(d).Support
		m = m.withoutZeros()
		for k := 0; support.Continuous && k < e.States(); k++ {
			e.worker.Poll()
			only := make([]float64, e.States())
			only[k] = 1
			least = min(least, support.linked(m.Quantile(only, 0.75))-support.linked(m.Quantile(only, 0.5)))
		}
		t.scales = append(t.scales, max(least, 1e-140))
	}
	t.floorUnits, t.contextShares = t.scales, rows.contextShares()
	return t.Admitting(e, make([]bool, len(e.Values)))
}

func (t *Estimator) constraints(k int, p *part, fixed []bool) constraints {
	c := constraints{fixed[k*t.size+p.params:][:p.size], t.scales[p.column:][:p.columns], t.floorUnits[p.column:][:p.columns], t.floor, t.pseudocount, 0, t.trials}
	if t.priorWeights != nil {
		c.priorWeight = t.priorWeights[k]
	}
	return c
}

// Update maximises the expected log-likelihood, from statistics that e accumulated over rows, which it uses up.
// Here and below, fixed marks entries of e.Values, and e needs Precompute afterwards.
func (t *Estimator) Update(e *Emission, rows *Rows, stats []float64, fixed []bool) {
	if !t.tied() || fixed[t.shared.from] {
		t.update(e, rows, stats, fixed)
		return
	}
	// The floor is for the shared covariance, not for each state's part in it.
	unfloored := *t
	unfloored.floor = 0
	unfloored.update(e, rows, stats, fixed)
	from, to := t.shared.from, t.shared.to
	work := borrow(to - from)
	defer work.release()
	clear(work.cells)
	total, p := 0.0, &t.parts[0] // a tied covariance spans the row, so there is one part
	for k := range e.States() {
		mass := p.mass(rows.statsOf(stats, k, 0)) + t.constraints(k, p, fixed).priorWeight
		total += mass
		floats.AddScaled(work.cells, mass, e.Block(k)[from:to])
	}
	if total > simplex.Negligible {
		floats.ScaleTo(e.Block(0)[from:to], 1/total, work.cells)
	}
	numeric.NewMatrix(e.Block(0)[from:to], t.Columns).FloorEigenvalues(e.worker, t.floorUnits, t.floor)
	Mirror(t.Layout, e.Values)
}

// update takes each state on its own. Rows may be nil for a Gaussian.
func (t *Estimator) update(e *Emission, rows *Rows, stats []float64, fixed []bool) {
	for k := range e.States() {
		e.worker.Poll()
		for i := range t.parts {
			p := &t.parts[i]
			if rows == nil {
				p.update(e.state(k, p), nil, stats[(k*len(t.parts)+i)*p.statsSize():], t.constraints(k, p, fixed))
			} else {
				p.update(e.state(k, p), &rows.parts[i].input, rows.statsOf(stats, k, i), t.constraints(k, p, fixed))
			}
		}
	}
}

// Encode writes e in unit-free coordinates, one for each value, along which EM can be extrapolated.
func (t *Estimator) Encode(e *Emission, coordinates []float64, fixed []bool) {
	t.convert(distribution.encode, e, coordinates, fixed)
}

// Decode undoes Encode from any point, and overwrites the coordinates.
func (t *Estimator) Decode(e *Emission, coordinates []float64, fixed []bool) {
	t.convert(distribution.decode, e, coordinates, fixed)
}

func (t *Estimator) convert(with func(distribution, state, []float64, constraints), e *Emission, coordinates []float64, fixed []bool) {
	for k := range e.States() {
		e.worker.Poll()
		for i := range t.parts {
			p := &t.parts[i]
			with(p.distribution, e.state(k, p), coordinates[k*t.size+p.params:][:p.size], t.constraints(k, p, fixed))
		}
	}
}

// LogPrior is what the pseudocount adds to the objective.
func (t *Estimator) LogPrior(e *Emission, fixed []bool) (sum float64) {
	if t.pseudocount == 0 {
		return 0
	}
	for _, f := range t.placed {
		for k := 0; f.Domain.Kind == Probabilities && k < e.States(); k++ {
			sum += simplex.LogPrior(e.Block(k)[f.position:][:f.size], fixed[k*t.size+f.position:], t.pseudocount)
		}
	}
	return sum
}

// narrow counts the free variances of a state that lie on the floor, and gives the least.
func (t *Estimator) narrow(e *Emission, k int, fixed []bool) (count int, least float64) {
	e.worker.Poll()
	least = math.Inf(1)
	for i := range t.parts {
		p := &t.parts[i]
		if c := t.constraints(k, p, fixed); p.isFree(Spread, c.fixed) {
			found, smallest := p.narrow(e.state(k, p), c, onFloor*t.floor)
			count, least = count+found, min(least, smallest)
		}
	}
	return count, least
}

// Admitting returns an estimator whose floor is no higher than any variance of e, so that
// updates that begin at e cannot lower the likelihood.
func (t *Estimator) Admitting(e *Emission, fixed []bool) *Estimator {
	lowered := *t
	for k := range e.States() {
		if _, least := t.narrow(e, k, fixed); least > 0 {
			lowered.floor = min(lowered.floor, least)
		}
	}
	return &lowered
}

// WithPseudocount returns an estimator that adds another pseudocount to the counts of each category.
func (t *Estimator) WithPseudocount(pseudocount float64) *Estimator {
	changed := *t
	changed.pseudocount = pseudocount
	return &changed
}

// Scatter draws the components of a state's mixtures anew, around where the state lies. Call Precompute afterwards.
func (t *Estimator) Scatter(e *Emission, k int, random *rand.Rand) {
	for i := range t.parts {
		if p := &t.parts[i]; p.mixture != nil {
			p.mixture.scatter(e.state(k, p), random)
			t.applyFloor(e, k) // from below the floor, the first update could lower the likelihood
		}
	}
}

// applyFloor raises the variances of a state to the floor, by a round trip through its coordinates. Call Precompute afterwards.
func (t *Estimator) applyFloor(e *Emission, k int) {
	free := make([]bool, t.size)
	for i := range t.parts {
		p := &t.parts[i]
		if c := t.constraints(0, p, free); p.isFree(Spread, c.fixed) {
			s, coordinates := e.state(k, p), make([]float64, p.size)
			p.encode(s, coordinates, c)
			p.decode(s, coordinates, c)
		}
	}
}

// Soften moves probabilities and rates a fraction of the way to the pooled ones, so that none is zero by chance.
func (t *Estimator) Soften(e *Emission, fraction float64) {
	for _, f := range t.placed {
		for k := 0; f.Domain.keepsZeros() && !f.regressed && k < e.States(); k++ {
			for i := f.position; i < f.position+f.size; i++ {
				e.Block(k)[i] += fraction * (t.Pooled.Values[i] - e.Block(k)[i])
			}
		}
	}
}
