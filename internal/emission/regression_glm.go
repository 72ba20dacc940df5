package emission

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// maxPredictor bounds a predictor, so that its exponential stays finite and above 0 far beyond the training data.
// One that is infinite at the typical covariates, as that of a rate of 0 is, stays so.
const maxPredictor = 700

// glm is a generalised linear model of one column. Its parameters are the slopes, and
// then those of the plain distribution. Its input is the values, the family's terms and the features.
type glm struct {
	*glmFamily
	plain  *Layout
	design *covariate.Design
	// Places among the plain parameters. Those of the shape and the inflation of zeros are −1 if there is none.
	location, shapeAt, inflation int
}

func newGLM(plain *Layout, design *covariate.Design) *glm {
	f := &glm{glmFamily: plain.Family(0).glm, plain: plain, design: design, location: plain.positions(Location)[0], shapeAt: -1}
	f.inflation = slices.IndexFunc(plain.placed, func(own placedField) bool { return own.Role == ZeroMass })
	if shape := plain.Field(f.glmFamily.shape); shape != nil {
		f.shapeAt = shape.Positions[0]
	}
	return f
}

// glm gives the part's distribution if it is one, and otherwise nil.
func (p *part) glm() *glm {
	f, _ := p.regression.(*glm)
	return f
}

// hasGLM reports whether some column is regressed through a link.
func (s *Spec) hasGLM() bool {
	for d := 0; s.Covariates != nil && d < s.Columns; d++ {
		if s.Family(d).glm != nil && (s.CovariateColumns == nil || slices.Contains(s.CovariateColumns, d)) {
			return true
		}
	}
	return false
}

// UpdatesToFit is how many updates from the same weights make a rough fit to them.
func (s *Spec) UpdatesToFit() int {
	const newtonSteps = 3 // more make a start truer to its weights, at a pass over them each
	if s.hasGLM() {
		return newtonSteps
	}
	return 1
}

func (f *glm) base() *part { return &f.plain.parts[0] }

func (f *glm) slopes(s state) []float64 { return s.params[:f.design.Len()] }

func (f *glm) inner(s state) state { return state{s.params[f.design.Len():], s.derived, s.worker} }

func (f *glm) innerConstraints(c constraints) constraints {
	c.fixed = c.fixed[f.design.Len():]
	return c
}

func (f *glm) atTypical(s state, _ int) float64 { return f.link.of(f.inner(s).params[f.location]) }

func (f *glm) at(out, s state, features []float64) {
	copy(out.params, f.inner(s).params)
	shift, domain := shiftOf(f.design, f.slopes(s), features), &f.base().placed[f.location].Domain
	if atTypical := f.atTypical(s, 0); shift != 0 && !math.IsInf(atTypical, 0) {
		location := f.link.inverse(max(-maxPredictor, min(atTypical+shift, maxPredictor)))
		out.params[f.location] = max(domain.Min, min(location, domain.Max))
	}
	_ = f.base().precompute(out) // the location is within its domain
}

func (f *glm) shape() shape {
	fields := append([]field{{&covariateSlopes, f.design.Len(), false}}, f.base().fields...)
	return shape{columns: 1, fields: fields, derived: f.plain.derived}
}

// glmPlanes is how many planes a strip needs.
const glmPlanes = 8

func (f *glm) footprint(_ []series.Column, rows int) (int, int) {
	return 8 * (rows + kernel.Lanes) * len(f.terms), stripBytes(f.joint().columns, glmPlanes, rows)
}

func (f *glm) prepare(w *pool.Worker, x *input) {
	(&univariate{terms: f.terms}).prepare(w, x)
}

func (f *glm) precompute(s state) error {
	if err := checkSlopes(f.design, f.slopes(s)); err != nil {
		return err
	}
	return f.base().precompute(f.inner(s))
}

// predict readies a strip of rows, in memory that belongs to work.
func (f *glm) predict(s state, x *input, from, count int, work *scratch) (shape float64, r *glmRows) {
	work.plain.Resize(glmPlanes, count)
	plane := work.plain.Plane
	work.columns = work.columns[:0]
	for _, column := range x.columns[1:] {
		work.columns = append(work.columns, column[from:][:count])
	}
	r = &work.glmRows
	*r = glmRows{x.columns[0][from:][:count], work.columns, plane(0), plane(1), plane(2), plane(3), plane(4), plane(5), [2][]float64{plane(6), plane(7)}}
	atTypical := f.atTypical(s, 0)
	fill(r.predictors, atTypical)
	kernel.AddLinear(r.predictors, x.features, from, floats.MulTo(work.cells[:f.design.Len()], f.slopes(s), f.design.Units))
	if !math.IsInf(atTypical, 0) {
		kernel.Clamp(r.predictors, -maxPredictor, maxPredictor)
	}
	if f.shapeAt >= 0 {
		shape = f.inner(s).params[f.shapeAt]
	}
	return shape, r
}

func (f *glm) addLogDensity(s state, x *input, from int, out []float64) {
	work := borrow(f.design.Len())
	defer work.release()
	shape, r := f.predict(s, x, from, len(out), work)
	f.logDensities(shape, r)
	if inflation := f.inflationOf(s); inflation > 0 {
		floats.AddConst(math.Log1p(-inflation), r.logs)
		logInflation := numeric.Log(inflation)
		for i, value := range r.values {
			if value == 0 {
				r.logs[i] = numeric.LogAdd(r.logs[i], logInflation)
			}
		}
	}
	work.add(out, multiple{1, r.logs}, multiple{0, r.values}) // the values carry the NaN of missing cells
}

func (f *glm) inflationOf(s state) float64 {
	if f.inflation < 0 {
		return 0
	}
	return f.inner(s).params[f.inflation]
}

// withoutInflation gives the weight that each row has in the counts, which a zero shares with the inflation, and the sum of the rest.
func (f *glm) withoutInflation(inflation, shape float64, r *glmRows, weights []float64) (own []float64, inflated float64) {
	f.logDensities(shape, r)
	kernel.Exp(r.logs)
	for i, weight := range weights {
		density := (1 - inflation) * r.logs[i]
		r.logs[i] = weight
		if r.values[i] == 0 {
			r.logs[i] *= density / (inflation + density)
			inflated += weight * inflation / (inflation + density)
		}
	}
	return r.logs, inflated
}

// initialInflation is above 0, which EM could never leave.
const initialInflation = 0.1

// guess begins at the mean of the values, from where Newton's steps are short.
func (f *glm) guess(s state, x *input) {
	inner := f.inner(s)
	f.base().guess(inner, x)
	if f.inflation >= 0 {
		inner.params[f.inflation] = initialInflation
	}
	count, sum := 1.0, 0.5 // half a count keeps a discrete location off the edge of its domain
	if f.base().family.Support.Continuous {
		count, sum = 0, 0
	}
	for _, value := range x.columns[0] {
		if !math.IsNaN(value) {
			count, sum = count+1, sum+value
		}
	}
	inner.params[f.location] = f.link.inverse(max(f.link.least, min(f.link.ofValue(sum/count), f.link.greatest)))
}

// The coordinates of the slopes and the location are those of the linear predictor, so that half a step is still along the step.
func (f *glm) encode(s state, coordinates []float64, c constraints) {
	slopes, rest := coordinates[:f.design.Len()], coordinates[f.design.Len():]
	floats.MulTo(slopes, f.slopes(s), f.design.Units)
	f.base().encode(f.inner(s), rest, f.innerConstraints(c))
	rest[f.location] = max(f.link.least, min(f.atTypical(s, 0), f.link.greatest))
}

func (f *glm) decode(s state, coordinates []float64, c constraints) {
	for i, unit := range f.design.Units {
		c.set(s.params, i, coordinates[i]/unit)
	}
	rest, held := coordinates[f.design.Len():], f.innerConstraints(c)
	location := f.link.inverse(max(f.link.least, min(rest[f.location], f.link.greatest)))
	f.base().decode(f.inner(s), rest, held)
	held.set(f.inner(s).params, f.location, location)
}

func (f *glm) narrow(s state, c constraints, limit float64) (int, float64) {
	return f.base().narrow(f.inner(s), f.innerConstraints(c), limit)
}

func (f *glm) pieces(s state, stats []float64) []gaussianPiece {
	plain := Emission{f.plain, f.inner(s).params, s.derived, s.worker}
	return plain.pieces(0, stats[glmMass], true)
}

// marginal, sampler and distance are those at the typical covariates. Emission.At gives them elsewhere.
func (f *glm) marginal(s state, _ int) marginal { return f.base().marginal(f.inner(s), 0) }

func (f *glm) sampler(s state, random *rand.Rand, trials int) func([]float64) {
	return f.base().sampler(f.inner(s), random, trials)
}

func (f *glm) distance(a, b state, _ [][]float64) (float64, bool) {
	return f.base().distance(f.inner(a), f.inner(b), nil)
}
