package emission

import (
	"math"
	"slices"

	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
)

// Degeneracy is how much a model owes to states that have shrunk onto few values. The likelihood of such a state
// is set by the variance floor and not by the data, so it cannot be compared with others as it stands.
type Degeneracy struct {
	// Excess is the log-likelihood that would be lost if each narrow state were as wide as the data warrants.
	Excess float64
	// OnFloor reports that some variance lies on the floor.
	OnFloor bool
	// Collapsed reports that a state rests on too few rows to estimate its variance.
	Collapsed bool
}

// Spiked reports whether a state has shrunk onto one value or a few rows. Collinear columns alone do not count.
func (d Degeneracy) Spiked() bool { return d.Collapsed || d.OnFloor && d.Excess > 0 }

// A variance under onFloor times the floor lies on it. One under nearFloor times the floor means that about half
// the state's rows, or more, are on one value.
const onFloor, nearFloor = 1.01, 4

// Degeneracy examines one state, from the statistics that e accumulated over rows.
func (t *Estimator) Degeneracy(e *Emission, k int, rows *Rows, stats []float64, fixed []bool) (found Degeneracy) {
	const minRows = 5
	e.worker.Poll()
	occupancy, needed, forSlopes := 0.0, 0.0, 0.0
	for i := range t.parts {
		p := &t.parts[i]
		c := t.constraints(k, p, fixed)
		if !p.isFree(Spread, c.fixed) {
			continue
		}
		own := rows.statsOf(stats, k, i)
		occupancy, needed = max(occupancy, p.mass(own)-float64(t.regressors(p))), minRows
		if t.Covariance == Full {
			needed = max(needed, float64(2*p.columns+2))
		}
		if p.regression != nil && t.Design != nil && t.mayFitByChance(e, k, i, rows, stats) {
			forSlopes = float64(minRows + (minRows-1)*t.Design.Len())
		}
		if count, least := p.narrow(e.state(k, p), c, nearFloor*t.floor); count > 0 {
			found.OnFloor = found.OnFloor || least < onFloor*t.floor
			for _, g := range p.pieces(e.state(k, p), own) {
				found.Excess += t.excess(g, p.column+g.column)
			}
		}
	}
	found.Collapsed = occupancy < max(needed, forSlopes)-1e-6 && !t.tied() && (e.States() > 1 || t.Latent())
	return found
}

// mayFitByChance reports whether, in part i, a minor state's regression leaves far less noise than the pooled one. Among many rows, a few
// lie that close to some plane by chance, so such a state needs as many rows for each slope as for its intercept.
func (t *Estimator) mayFitByChance(e *Emission, k, i int, rows *Rows, stats []float64) bool {
	// A ratio of variances, and a share of the rows. Higher values stop more chance states, and more real ones that are small.
	const tight, minor = 0.01, 1.0 / 3
	p, own, total := &t.parts[i], rows.statsOf(stats, k, i), 0.0
	for other := range e.States() {
		total += p.mass(rows.statsOf(stats, other, i))
	}
	if p.mass(own) > minor*total {
		return false
	}
	for _, g := range p.pieces(e.state(k, p), own) {
		for d, scale := range t.scales[p.column+g.column:][:g.shape().columns] {
			if _, variance := g.marginal(g.state, d).moments(); variance < tight*scale*scale {
				return true
			}
		}
	}
	return false
}

// regressors counts a part's lags and features. They can fit as many rows exactly, which then say nothing of its spread.
func (l *Layout) regressors(p *part) int {
	if p.regression == nil {
		return l.Order * l.Columns
	}
	return l.Order*l.Columns + l.Design.Len()
}

// gaussianPiece is a Gaussian within a state: the state itself, a component, or the noise of an autoregression.
type gaussianPiece struct {
	distribution
	state
	column int     // the first, within the part
	mass   float64 // of its rows
	noise  bool    // its means are not values of the columns
}

// pieces lists those of a state of an inner emission, whose rows have some mass.
func (e *Emission) pieces(k int, mass float64, noise bool) (pieces []gaussianPiece) {
	for i := range e.parts {
		p := &e.parts[i]
		for _, g := range p.pieces(e.state(k, p), make([]float64, p.statsSize())) {
			pieces = append(pieces, gaussianPiece{g.distribution, g.state, p.column + g.column, mass, noise})
		}
	}
	return pieces
}

// excess is the log-likelihood that a narrow piece would lose if it were widened: in a column where it sits on one
// value, to the width of that value, and in any other direction on the floor, to the units of the columns.
func (t *Estimator) excess(g gaussianPiece, column int) (sum float64) {
	columns := g.shape().columns
	floorUnits, fineUnits := t.floorUnits[column:][:columns], t.fineUnits[column:][:columns]
	oblique, _ := g.narrow(g.state, constraints{floorUnits: fineUnits}, onFloor*t.floor)
	for d, scale := range t.columns[column:][:columns] {
		mean, variance := g.marginal(g.state, d).moments()
		if !g.noise && floorUnits[d] > fineUnits[d] {
			sum += scale.latticeExcess(mean, variance)
		}
		if variance >= nearFloor*t.floor*floorUnits[d]*floorUnits[d] {
			continue
		}
		width := scale.maxWidth()
		if !g.noise {
			width = scale.width(mean)
		}
		sum += max(0, math.Log(width/(sqrtTwoPi*math.Sqrt(variance))))
		if variance < onFloor*t.floor*fineUnits[d]*fineUnits[d] {
			oblique--
		}
	}
	return g.mass * (sum + float64(max(0, oblique-t.pooledNarrow))*max(0, -math.Log(t.floor)/2))
}

// Rounded returns an estimator that keeps each state as wide as the rounding of each column, so that no value has
// a probability above 1. Otherwise a state that never saw a rare flag outbids the others on every row.
// It returns t itself if the floor is that high already.
func (t *Estimator) Rounded(w *pool.Worker) *Estimator {
	rounded := *t
	rounded.floorUnits = slices.Clone(t.floorUnits)
	for d, scale := range t.columns {
		if scale.values != nil {
			rounded.floorUnits[d] = max(t.floorUnits[d], scale.resolution/(sqrtTwoPi*math.Sqrt(t.floor)))
		}
	}
	if slices.Equal(rounded.floorUnits, t.floorUnits) {
		return t
	}
	// The pooled state begins every run, and from below the floor the first update would lower the likelihood.
	rounded.Pooled = t.Over(slices.Clone(t.Pooled.Values))
	rounded.applyFloor(rounded.Pooled.On(w), 0)
	if rounded.Pooled.On(w).Precompute() != nil {
		return t
	}
	return &rounded
}

// findCollinear records the columns that the pooled fit shows to determine each other. It raises their floor until
// their covariance is well enough conditioned for the likelihood to keep its digits.
func (t *Estimator) findCollinear(pooled *Emission) {
	const (
		minLoading = 1e-3 // of a column on a direction with no variance
		minSpread  = 1e-4 // of the interquartile range, as a standard deviation
	)
	for i := 0; t.pooledNarrow > 0 && i < len(t.parts); i++ {
		p := &t.parts[i]
		if p.columns == 1 {
			continue
		}
		g := p.pieces(pooled.state(0, p), make([]float64, p.statsSize()))[0] // pooled components are all alike
		f, isFull := g.distribution.(full)
		if !isFull {
			continue
		}
		_, sigma := f.split(g.params)
		scales := t.scales[p.column:][:p.columns]
		narrow, _ := f.narrow(g.state, constraints{floorUnits: scales}, onFloor*t.floor)
		sigma.IfNarrow(pooled.worker, scales, onFloor*t.floor, func(_ []float64, vectors numeric.Matrix) {
			for d := range f.columns {
				if loadings := vectors.Row(d)[:narrow]; numeric.Dot(loadings, loadings) > minLoading*minLoading {
					t.collinear = append(t.collinear, p.column+d)
				}
			}
		})
	}
	t.fineUnits = slices.Clone(t.scales)
	for _, d := range t.collinear {
		t.fineUnits[d] = max(t.scales[d], minSpread*t.columns[d].interquartileRange()/math.Sqrt(t.floor))
	}
	t.floorUnits = t.fineUnits
}

// Collinear lists the columns that are determined by each other, or nearly.
func (t *Estimator) Collinear() []int { return t.collinear }
