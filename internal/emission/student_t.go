package emission

import (
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/simplex"
)

// StudentT is Student's t distribution, of one column or several.
const StudentT Type = "student_t"

var studentFamily = Family{
	Type:        StudentT,
	Title:       "Student-t",
	Suits:       "heavy tails",
	Support:     reals,
	Parameters:  []*Parameter{&gaussianMeans, &studentScales, &studentDegrees},
	Covariances: []Covariance{Full, Diagonal},
	InMixed:     true,
	linear:      true,
	build: func(_ *Family, s *Spec) distribution {
		if s.Covariance == Diagonal {
			return student{full{1}}
		}
		return student{full{s.Columns}}
	},
}

var (
	studentScales  = Parameter{Name: "scales", Extent: AsCovariance, Domain: positiveDefinite, Role: Spread}
	studentDegrees = Parameter{
		Name: "degrees_of_freedom", Extent: PerPart, Domain: Domain{Positive, 0.01, 1e6, "is not between 0.01 and 1e6"},
		least: minDegrees, greatest: maxDegrees,
	}
)

// student is Student's t with ν degrees of freedom: a Gaussian whose covariance, the scale, is
// divided at each row by a Gamma(ν/2, ν/2) weight. Over p observed cells at squared distance δ,
//
//	log p(x) = the Gaussian's constant + log Γ((ν+p)/2) − log Γ(ν/2) − (p/2)·log(ν/2) − (ν+p)/2 · log(1 + δ/ν)
//
// Its parameters are ν and then the Gaussian's. The updates are the EM and ECME algorithms of Liu and Rubin,
// "ML estimation of the t distribution using EM and its extensions, ECM and ECME" (1995).
type student struct{ full }

// The range of a fitted ν. At the top the distribution is Gaussian for any practical purpose.
const minDegrees, maxDegrees = 1, 200

func (f student) shape() shape {
	s := f.full.shape()
	s.fields = []field{{&studentDegrees, 1, false}, {&gaussianMeans, s.columns, false}, {&studentScales, s.columns * s.columns, false}}
	s.derived += s.columns + 1
	return s
}

func (student) inner(s state) state { return state{s.params[1:], s.derived, s.worker} }

func (student) innerConstraints(c constraints) constraints {
	c.fixed = c.fixed[1:]
	return c
}

// constants gives, for each number of observed cells, the terms of the log-density that depend on nothing else.
func (f student) constants(s state) []float64 { return s.derived[f.columns*f.columns+1:] }

// studentConstant is that term for some degrees of freedom and a number of cells.
func studentConstant(degrees, cells float64) float64 {
	return numeric.LogFactorial((degrees+cells)/2-1) - numeric.LogFactorial(degrees/2-1) - cells/2*math.Log(degrees/2)
}

func (f student) precompute(s state) error {
	if err := studentDegrees.check(s.params[:1]); err != nil {
		return err
	}
	for cells := range f.constants(s) {
		f.constants(s)[cells] = studentConstant(s.params[0], float64(cells))
	}
	if cause, failed := errors.AsType[paramError](f.full.precompute(f.inner(s))); failed {
		return paramError{&studentScales, cause.problem}
	}
	return nil
}

// measure gives 1 + δ/ν and its log for some rows, which are whole or wholly missing.
func (f student) measure(s state, columns [][]float64, from, count int, centres []float64, work *scratch) (spread, logs []float64) {
	work.plain.Resize(3, count)
	spread, logs = work.plain.Plane(0), work.plain.Plane(1)
	clear(logs)
	addWhitened(s.worker, logs, columns, from, s.derived, centres, 0) // −δ/2
	fill(spread, 1)
	work.add(spread, multiple{-2 / s.params[0], logs})
	copy(logs, spread)
	kernel.Log(logs)
	return spread, logs
}

func (f student) addLogDensity(s state, x *input, from int, out []float64) {
	n, degrees, constants := f.columns, s.params[0], f.constants(s)
	work := borrow(n)
	defer work.release()
	p := work.partial.gather(f.inner(s), x, from, out)
	_, logs := f.measure(s, x.columns, from, len(out), s.params[1:], work)
	kernel.AddNormal(out, x.columns[0][from:], 0, 0, s.derived[n*n]+constants[n]) // a constant, unless the row is missing
	work.add(out, multiple{-(degrees + float64(n)) / 2, logs})
	if len(p.values) == 0 {
		return
	}
	p.complete(f.full, f.inner(s), func(c *conditional, first, end int) {
		floats.AddConst(c.logNormaliser()+constants[c.gap.observed], p.values[first:end])
	})
	_, logs = f.measure(s, p.columns, 0, len(p.values), work.origin(n), work)
	for _, r := range p.runs {
		floats.AddScaled(p.values[r.first:r.end], -(degrees+float64(r.gap.observed))/2, logs[r.first:r.end])
	}
	p.scatter(out)
}

func (f student) guess(s state, x *input) {
	const moderate = 10
	s.params[0] = moderate
	f.full.guess(f.inner(s), x)
}

// The statistics are the mass, the Gaussian's under the rows' expected weights, and a radialSums for each number of observed cells.
func (f student) statsSize() int { return 1 + f.full.statsSize() + f.columns*len(radialSums{}) }

func (f student) radialSums(stats []float64, cells int) *radialSums {
	return (*radialSums)(stats[1+f.full.statsSize()+(cells-1)*len(radialSums{}):])
}

func (f student) accumulate(s state, x *input, from int, weights, stats []float64) {
	work := borrow(f.columns)
	defer work.release()
	p := work.partial.gather(f.inner(s), x, from, weights)
	f.accumulateWhole(s, x, from, p.ofWholeRows(weights), stats, work)
	if len(p.values) == 0 {
		return
	}
	p.complete(f.full, f.inner(s), func(c *conditional, first, end int) {
		mass := floats.Sum(p.values[first:end])
		stats[0] += mass
		f.addUnseenSpread(c, mass, stats[1:])
	})
	spread, logs := f.measure(s, p.columns, 0, len(p.values), work.origin(f.columns), work)
	for _, r := range p.runs {
		sums, factor := f.radialSums(stats, r.gap.observed), 1+float64(r.gap.observed)/s.params[0]
		for i := r.first; i < r.end; i++ {
			reciprocal := 1 / spread[i]
			sums.add(p.values[i], logs[i], 1-reciprocal)
			p.values[i] *= factor * reciprocal
		}
	}
	p.addMoments(f.full, s.worker, stats[1:])
}

// accumulateWhole uses that a row's expected weight is factor·(1 − b), so that its moments about the factor give those of b.
func (f student) accumulateWhole(s state, x *input, from int, weights, stats []float64, work *scratch) {
	spread, logs := f.measure(s, x.columns, from, len(weights), s.params[1:], work)
	mass, _, _ := kernel.Moments(weights, x.columns[0][from:], 0)
	_, logSum, _ := kernel.Moments(weights, logs, 0)
	factor, expected, weighted := 1+float64(f.columns)/s.params[0], logs, work.plain.Plane(2)
	fill(expected, factor)
	kernel.Divide(expected, expected, spread)
	_, first, second := kernel.Deviate(spread, weighted, weights, expected, factor)
	_, _, third := kernel.Moments(weighted, expected, factor)
	sums := f.radialSums(stats, f.columns)
	for i, sum := range (radialSums{mass, logSum, -first / factor, second / (factor * factor), -third / (factor * factor * factor)}) {
		sums[i] += sum
	}
	stats[0] += mass
	kernel.Deviate(expected, weighted, weights, expected, 0)
	f.addMoments(s.worker, x.columns, from, s.params[1:], weighted, stats[1:])
}

// update makes a step of EM or, where that crawls, one in ν and the size of the scale alone. Each raises
// the likelihood, but both together might not.
func (f student) update(s state, _ *input, stats []float64, c constraints) { f.step(s, stats, c, 0) }

// step is update, where a row has some further gain from the step of EM. It reports whether it took that step.
func (f student) step(s state, stats []float64, c constraints, furtherGain float64) (byEM bool) {
	const (
		crawl     = 1e-3  // in nats a row; while EM gains more, the means and the scale have further to go than ν
		advantage = 4     // the other step must gain this many times as much, since it disturbs extrapolation
		rounding  = 1e-11 // of that gain, in nats a row
	)
	if c.fixed[0] || c.priorWeight > 0 || !(stats[0] > simplex.Negligible) {
		f.updateByEM(s, stats, c)
		return true
	}
	work := borrow(len(s.params))
	defer work.release()
	old := state{work.cells, s.derived, s.worker}
	copy(old.params, s.params)
	f.updateByEM(s, stats, c)
	gain := f.divergence(f.inner(old), f.inner(s)) + furtherGain
	if !(gain < crawl) {
		return true
	}
	if step := f.stepDegrees(old, stats, c, work); step.gain > advantage*gain+rounding {
		copy(s.params, old.params)
		s.params[0] = step.degrees
		_, scale := f.split(s.params[1:])
		floats.Scale(step.stretch, scale.Cells)
		return false
	}
	return true
}

func (f student) updateByEM(s state, stats []float64, c constraints) {
	degrees, gaussian := s.params[0], stats[1:][:f.full.statsSize()]
	mass := stats[0] + c.priorWeight
	if !(mass > simplex.Negligible && gaussian[0]+c.priorWeight > simplex.Negligible) {
		return
	}
	rest, _ := numeric.DigammaRemainder(degrees / 2)
	shape := c.priorWeight * rest // the sum of E[log weight − weight + 1]
	for cells := 1; cells <= f.columns; cells++ {
		shape += f.radialSums(stats, cells).expectedShape(degrees, float64(cells))
	}
	// The Gaussian's update divides by the sum of the weights, where the scale wants the mass.
	meanWeight, inner := (gaussian[0]+c.priorWeight)/mass, f.innerConstraints(c)
	inner.floor /= meanWeight
	f.full.update(f.inner(s), nil, gaussian, inner)
	if _, scale := f.split(s.params[1:]); !inner.fixed[f.columns] {
		floats.Scale(meanWeight, scale.Cells)
	}
	// ψ(ν/2) − log(ν/2) is nearly −1/ν, so Newton's method runs on the reciprocal.
	target, half := min(shape/mass, -1e-12), degrees/2
	for range 6 {
		rest, slope := numeric.DigammaRemainder(half)
		half = 1 / max(1/half+(rest-target)/(slope*half*half), 1e-7)
	}
	c.set(s.params, 0, boundDegrees(2*half, degrees))
}

// boundDegrees keeps new degrees of freedom in their range, or between it and the old ones.
func boundDegrees(degrees, old float64) float64 {
	return max(min(minDegrees, old), min(degrees, max(maxDegrees, old)))
}

func (f student) encode(s state, coordinates []float64, c constraints) {
	coordinates[0] = math.Log(s.params[0])
	f.full.encode(f.inner(s), coordinates[1:], c)
}

func (f student) decode(s state, coordinates []float64, c constraints) {
	c.set(s.params, 0, max(minDegrees, min(math.Exp(coordinates[0]), maxDegrees)))
	f.full.decode(f.inner(s), coordinates[1:], f.innerConstraints(c))
}

func (f student) narrow(s state, c constraints, limit float64) (int, float64) {
	return f.full.narrow(f.inner(s), c, limit)
}

func (f student) pieces(s state, stats []float64) []gaussianPiece {
	return []gaussianPiece{{distribution: f.full, state: f.inner(s), mass: f.mass(stats)}}
}

func (student) distance(_, _ state, _ [][]float64) (float64, bool) { return 0, false }

func (f student) marginal(s state, d int) marginal {
	mean, scale := f.full.marginal(f.inner(s), d).moments()
	return studentMarginal{mean, scale, s.params[0]}
}

type studentMarginal struct{ mean, scale, degrees float64 }

func (t studentMarginal) moments() (float64, float64) {
	return t.mean, t.scale * t.degrees / max(t.degrees-2, 0)
}

func (t studentMarginal) tails(x, _ float64) (float64, float64) {
	small := mathext.RegIncBeta(t.degrees/2, 0.5, t.degrees/(t.degrees+(x-t.mean)*(x-t.mean)/t.scale)) / 2
	if x < t.mean {
		return small, 1 - small
	}
	return 1 - small, small
}

func (t studentMarginal) density(x, _ float64) float64 {
	return distuv.StudentsT{Mu: t.mean, Sigma: math.Sqrt(t.scale), Nu: t.degrees}.Prob(x)
}

func (f student) sampler(s state, random *rand.Rand, _ int) func([]float64) {
	gaussian := f.full.sampler(f.inner(s), random, 0)
	return func(cells []float64) {
		gaussian(cells)
		stretch := 1 / math.Sqrt(distuv.Gamma{Alpha: s.params[0] / 2, Beta: s.params[0] / 2, Src: random}.Rand())
		for d, mean := range s.params[1:][:len(cells)] {
			cells[d] = mean + (cells[d]-mean)*stretch
		}
	}
}
