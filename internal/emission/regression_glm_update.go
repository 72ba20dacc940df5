package emission

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/simplex"
)

// The statistics are the glmSums, and then a full Gaussian's of the working residuals and the features, under the working weights.
const (
	glmMass = iota
	glmInflated
	glmShapeScore
	glmShapeWeight
	glmSums
)

func (f *glm) joint() full { return full{1 + f.design.Len()} }

func (f *glm) statsSize() int { return glmSums + f.joint().statsSize() }

func (f *glm) mass(stats []float64) float64 { return stats[glmMass] + stats[glmInflated] }

// maxStep is the most by which one row asks its predictor to change, and maxShapeStep that for the log of a shape in an update.
// A longer step converges sooner, but overshoots more often.
const maxStep, maxShapeStep = 2, 1

// accumulate gathers one step of iteratively reweighted least squares. A row that lies far from its predictor gets
// more weight than Newton's method gives it, which shortens the step and leaves the gradient as it is.
func (f *glm) accumulate(s state, x *input, from int, weights, stats []float64) {
	const minWeight = 1e-200
	work := borrow(f.joint().columns)
	defer work.release()
	shape, r := f.predict(s, x, from, len(weights), work)
	if inflation := f.inflationOf(s); inflation > 0 {
		var inflated float64
		weights, inflated = f.withoutInflation(inflation, shape, r, weights)
		stats[glmInflated] += inflated
	}
	f.derivatives(shape, r)
	mass, masked, residuals, working := 0.0, r.spare[0], r.scores, r.weights
	for i, weight := range weights {
		if math.IsNaN(r.values[i]) || weight == 0 {
			masked[i], residuals[i], working[i], r.shapeScores[i], r.shapeWeights[i] = 0, 0, 0, 0, 0
			continue
		}
		own := working[i]
		if least := math.Abs(residuals[i])/maxStep + minWeight; !(own > least) {
			own = least
		}
		masked[i], residuals[i], working[i] = weight, residuals[i]/own, weight*own
		mass += weight
	}
	stats[glmMass] += mass
	if f.shapeAt >= 0 {
		stats[glmShapeScore] += floats.Dot(masked, r.shapeScores)
		stats[glmShapeWeight] += floats.Dot(masked, r.shapeWeights)
	}
	work.columns = append(work.columns[:0], residuals)
	for _, feature := range x.features {
		work.columns = append(work.columns, feature[from:])
	}
	f.joint().addMoments(s.worker, work.columns, 0, work.origin(f.joint().columns), working, stats[glmSums:])
}

// update takes one Newton step in the predictor's coefficients, and one in the shape. Each points uphill, so their sum does.
func (f *glm) update(s state, _ *input, stats []float64, c constraints) {
	if !(stats[glmMass] > simplex.Negligible) {
		return
	}
	inner, held := f.inner(s), f.innerConstraints(c)
	if f.inflation >= 0 {
		held.set(inner.params, f.inflation, stats[glmInflated]/f.mass(stats))
	}
	work := borrow(len(s.params))
	defer work.release()
	if !math.IsInf(f.atTypical(s, 0), 0) { // a rate of 0 has no slopes to speak of
		f.stepPredictor(s, stats, c, work.cells[:f.design.Len()])
	}
	if f.shapeAt < 0 || held.fixed[f.shapeAt] {
		return
	}
	if score := stats[glmShapeScore]; score != 0 && !math.IsNaN(score) {
		inner.params[f.shapeAt] *= math.Exp(score / max(stats[glmShapeWeight], math.Abs(score)/maxShapeStep))
	}
	// A round trip through its coordinate holds the shape within its range, and a spread above its floor.
	for i := range held.fixed {
		work.marks = append(work.marks[:i], i != f.shapeAt)
	}
	held.fixed = work.marks
	f.base().encode(inner, work.cells, held)
	f.base().decode(inner, work.cells, held)
}

// stepPredictor moves the location, and then gives the slopes their best step for the move that it could make: it may be
// held, reach the end of its range, or be rounded, as a probability near 1 is. It overwrites the statistics and the changes.
func (f *glm) stepPredictor(s state, stats []float64, c constraints, changes []float64) {
	const ridge = 1e-8 // in rows; it slows slopes that run off to infinity, once they have next to nothing left to gain
	mass := stats[glmSums] + ridge
	firsts, seconds := f.joint().split(stats[glmSums+1:])
	for i := 1; i < seconds.Size; i++ {
		seconds.Row(i)[i] += ridge
	}
	held := func(feature int) bool { return c.fixed[feature] }
	if !f.innerConstraints(c).fixed[f.location] {
		numeric.Regress(s.worker, changes, mass, firsts, seconds, 1, held)
		before := f.atTypical(s, 0)
		target := before + (firsts[0]-numeric.Dot(changes, firsts[1:]))/mass
		f.inner(s).params[f.location] = f.link.inverse(max(min(before, f.link.least), min(target, max(before, f.link.greatest))))
		moved := f.atTypical(s, 0) - before
		for i := 1; i < seconds.Size; i++ {
			seconds.Row(i)[0] -= moved * firsts[i]
		}
	}
	numeric.Regress(s.worker, changes, math.Inf(1), firsts, seconds, 1, held)
	for i, change := range changes {
		s.params[i] += change / f.design.Units[i]
	}
}
