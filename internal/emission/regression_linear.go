package emission

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/simplex"
)

// linearRegression makes x(t) − Σ coefficients(j)·x(t−j) − Σ slopes(f)·feature(f) a Gaussian or Student's t, the noise.
// Lags and features are one design, and are called regressors. Its parameters are, for each column, the coefficients of
// every column at lag 1, at lag 2 and so on; then each column's slopes; and then the noise's.
// Its input is the row, the rows before it, and the features.
type linearRegression struct {
	noise  *Layout
	order  int
	design *covariate.Design // or nil
}

func (f linearRegression) lags() int { return f.order * f.noise.Columns }

func (f linearRegression) regressors() int { return f.lags() + f.design.Len() }

var (
	intercepts      = Parameter{Name: "intercepts", Extent: PerColumn, Domain: anyReal, Role: Location}
	lagCoefficients = Parameter{Name: "coefficients", Extent: PerLag, Domain: Domain{Real, -1e100, 1e100, "is beyond ±1e100"}, Role: Slope}
)

func (f linearRegression) fields(s *Spec) []Field {
	if f.order == 0 {
		return s.fields(s.Type.Family().Parameters...)
	}
	return s.fields(&intercepts, &lagCoefficients, &gaussianCovariances)
}

func (f linearRegression) shape() shape {
	var fields []field
	if f.order > 0 {
		fields = append(fields, field{&lagCoefficients, f.noise.Columns * f.lags(), false})
	}
	if f.design != nil {
		fields = append(fields, field{&covariateSlopes, f.noise.Columns * f.design.Len(), false})
	}
	for _, own := range f.noise.placed {
		if own.Role == Location && f.order > 0 {
			own.Parameter = &intercepts
		}
		fields = append(fields, own.field)
	}
	return shape{columns: f.noise.Columns, fields: fields, derived: f.noise.derived}
}

func (f linearRegression) footprint(columns []series.Column, rows int) (prepared, scratch int) {
	if f.order > 0 {
		prepared = 8 * rows * (f.noise.Columns + f.lags())
	} else {
		prepared, scratch = f.noise.parts[0].footprint(columns, rows)
	}
	return prepared, scratch + stripBytes(f.joint().columns, 0, rows)
}

// prepare finds the partly missing rows, of which an autoregression has none.
// The lags depend on the order of the rows, so Bind adds them.
func (f linearRegression) prepare(w *pool.Worker, x *input) {
	if f.order == 0 {
		responses := input{columns: x.columns, window: x.window}
		f.noise.parts[0].prepare(w, &responses)
		x.gaps, x.window = responses.gaps, responses.window
	}
	x.columns = slices.Concat(x.columns, x.features)
}

// split gives the coefficients of the lags, and the noise.
func (f linearRegression) split(s state) (coefficients []float64, noise Emission) {
	return s.params[:f.noise.Columns*f.lags()], Emission{f.noise, s.params[f.noise.Columns*f.regressors():], s.derived, s.worker}
}

func (f linearRegression) slopes(s state) []float64 {
	return s.params[f.noise.Columns*f.lags() : f.noise.Columns*f.regressors()]
}

// place finds a column's coefficient of a regressor among the parameters. Times the unit, it applies to the regressor's cells.
func (f linearRegression) place(column, regressor int) (position int, unit float64) {
	if feature := regressor - f.lags(); feature >= 0 {
		return f.noise.Columns*f.lags() + column*f.design.Len() + feature, f.design.Units[feature]
	}
	return column*f.lags() + regressor, 1
}

func (f linearRegression) atTypical(s state, column int) float64 {
	_, noise := f.split(s)
	return noise.Values[f.noise.positions(Location)[column]]
}

func (f linearRegression) at(out, s state, features []float64) {
	coefficients, noise := f.split(s)
	moved := out.params[copy(out.params, coefficients):]
	copy(moved, noise.Values)
	for d, position := range f.noise.positions(Location) {
		moved[position] += shiftOf(f.design, f.slopes(s)[d*len(features):], features)
	}
}

func (f linearRegression) precompute(s state) error {
	coefficients, noise := f.split(s)
	if err := cmp.Or(lagCoefficients.check(coefficients), checkSlopes(f.design, f.slopes(s))); err != nil {
		return err
	}
	_, _, err := noise.precompute()
	return err
}

// innovations gives each column less what the regressors predict of it, as the noise's input from its first cell on.
func (f linearRegression) innovations(s state, x *input, from, count int, work *scratch) *input {
	work.completed.Resize(f.noise.Columns, count)
	work.columns = work.columns[:0]
	for d := range f.noise.Columns {
		plane, negated := work.completed.Plane(d), work.cells[:f.regressors()]
		copy(plane, x.columns[d][from:])
		for j := range negated {
			position, unit := f.place(d, j)
			negated[j] = -s.params[position] * unit
		}
		kernel.AddLinear(plane, x.columns[f.noise.Columns:], from, negated)
		work.columns = append(work.columns, plane)
	}
	work.input = input{columns: work.columns, gaps: x.gaps, window: x.window, shifted: true, first: from}
	return &work.input
}

func (f linearRegression) addLogDensity(s state, x *input, from int, out []float64) {
	work := borrow(f.regressors())
	defer work.release()
	_, noise := f.split(s)
	innovations := f.innovations(s, x, from, len(out), work)
	s.worker.Poll()
	for i := range f.noise.parts {
		p := &f.noise.parts[i]
		innovations.columns = work.columns[p.column:][:p.columns]
		p.addLogDensity(noise.state(0, p), innovations, 0, out)
	}
}

func (f linearRegression) guess(s state, x *input) {
	_, noise := f.split(s)
	noise.guess(0, f.noise.over(x.columns[:f.noise.Columns]))
}

// The statistics are a full Gaussian's, of the innovations and the regressors together. Student's t weighs
// each row there by its expected weight, and adds its own statistics.
func (f linearRegression) joint() full { return full{f.noise.Columns + f.regressors()} }

func (f linearRegression) student() (student, bool) {
	t, heavyTailed := f.noise.parts[0].distribution.(student)
	return t, heavyTailed
}

func (f linearRegression) statsSize() int {
	if t, heavyTailed := f.student(); heavyTailed {
		return f.joint().statsSize() + t.statsSize()
	}
	return f.joint().statsSize()
}

func (f linearRegression) mass(stats []float64) float64 {
	if _, heavyTailed := f.student(); heavyTailed {
		return stats[f.joint().statsSize()]
	}
	return stats[0]
}

func (f linearRegression) accumulate(s state, x *input, from int, weights, stats []float64) {
	work := borrow(f.joint().columns)
	defer work.release()
	innovations := f.innovations(s, x, from, len(weights), work)
	_, noise := f.split(s)
	if f.design != nil {
		weights = f.weigh(noise.state(0, &f.noise.parts[0]), innovations, weights, stats, work)
	}
	clear(work.cells)
	for d, position := range f.noise.positions(Location) {
		work.cells[d] = noise.Values[position]
	}
	copy(work.cells[f.noise.Columns:], f.lagCentres(x))
	for _, column := range x.columns[f.noise.Columns:] {
		work.columns = append(work.columns, column[from:])
	}
	f.joint().addMoments(s.worker, work.columns, 0, work.cells, weights, stats)
}

// lagCentres are the points about which the moments of the lags are taken. Features are centred already.
func (f linearRegression) lagCentres(x *input) []float64 {
	if f.order == 0 {
		return nil
	}
	return x.centres[f.noise.Columns:]
}

// update is least squares: it regresses the innovations on the regressors, and corrects the coefficients by that.
func (f linearRegression) update(s state, x *input, stats []float64, c constraints) {
	if !(stats[0] > simplex.Negligible) {
		return
	}
	mass, d, n := stats[0]+c.priorWeight, f.noise.Columns, f.regressors()
	_, noise := f.split(s)
	firsts, seconds := f.joint().split(stats[1:f.joint().statsSize()])
	if c.priorWeight > 0 {
		f.addPriorMoments(s, f.lagCentres(x), c.priorWeight, firsts, seconds)
	}
	work := borrow(d*n + f.noise.statsSize())
	defer work.release()
	changes, noiseStats := work.cells[:d*n], work.cells[d*n:]
	estimator, fixed := c.inner(f.noise, 1)
	means := f.noise.positions(Location)
	// If a mean is held, the slopes are fitted given all the means, and then the free means given the slopes.
	centring := mass
	if slices.ContainsFunc(means, func(position int) bool { return fixed[position] }) {
		centring = math.Inf(1)
	}
	numeric.Regress(s.worker, changes, centring, firsts, seconds, d, func(regressor int) bool {
		position, _ := f.place(0, regressor)
		return c.fixed[position]
	})
	gain := 0.0 // about what a row gains by the changes
	for i, position := range means {
		s.worker.Poll()
		change, before := changes[i*n:][:n], seconds.Row(i)[i]
		noise.Values[position] -= numeric.Dot(change[:f.lags()], f.lagCentres(x))
		numeric.SubtractRegressors(firsts, seconds, i, d, change)
		gain += math.Abs(before-seconds.Row(i)[i]) / (2 * before)
	}
	if t, heavyTailed := f.student(); heavyTailed {
		own := stats[f.joint().statsSize():]
		t.restate(own[1:], mass, firsts, seconds)
		if !t.step(noise.state(0, &f.noise.parts[0]), own, estimator.constraints(0, &f.noise.parts[0], fixed), gain) {
			return
		}
	} else {
		f.noise.restate(noiseStats, mass, firsts, seconds)
		estimator.update(&noise, nil, noiseStats, fixed)
	}
	for i, change := range changes {
		position, unit := f.place(i/n, i%n)
		s.params[position] += change / unit
	}
}

// coordinates are the coefficients in the columns' units, and the noise's.
func (f linearRegression) encode(s state, coordinates []float64, c constraints) {
	_, noise := f.split(s)
	n := f.noise.Columns * f.regressors()
	for i, coefficient := range s.params[:n] {
		coordinates[i] = coefficient * f.unit(i, c)
	}
	estimator, fixed := c.inner(f.noise, 1)
	estimator.Encode(&noise, coordinates[n:], fixed)
}

func (f linearRegression) decode(s state, coordinates []float64, c constraints) {
	_, noise := f.split(s)
	n := f.noise.Columns * f.regressors()
	for i := range n {
		c.set(s.params, i, coordinates[i]/f.unit(i, c))
	}
	estimator, fixed := c.inner(f.noise, 1)
	estimator.Decode(&noise, coordinates[n:], fixed)
}

// unit makes a coefficient or a slope free of units.
func (f linearRegression) unit(position int, c constraints) float64 {
	if i := position - f.noise.Columns*f.lags(); i >= 0 {
		return f.design.Units[i%f.design.Len()] / c.scales[i/f.design.Len()]
	}
	return c.scales[position%f.noise.Columns] / c.scales[position/f.lags()]
}

func (f linearRegression) narrow(s state, c constraints, _ float64) (int, float64) {
	_, noise := f.split(s)
	estimator, fixed := c.inner(f.noise, 1)
	return estimator.narrow(&noise, 0, fixed)
}

func (f linearRegression) pieces(s state, stats []float64) []gaussianPiece {
	_, noise := f.split(s)
	return noise.pieces(0, f.mass(stats), true)
}

// marginal and sampler give the noise, to which Emission.Shift and Emission.Continue add what the rows before predict.
func (f linearRegression) marginal(s state, d int) marginal {
	_, noise := f.split(s)
	return noise.marginal(d).states[0]
}

func (f linearRegression) sampler(s state, random *rand.Rand, _ int) func([]float64) {
	_, noise := f.split(s)
	draw := noise.Sampler(random, 0)
	return func(cells []float64) { draw(0, cells) }
}

// restate writes the moments of the first columns as the statistics of a Gaussian layout.
func (l *Layout) restate(stats []float64, mass float64, firsts []float64, seconds numeric.Matrix) {
	if f, isFull := l.parts[0].distribution.(full); isFull {
		f.restate(stats, mass, firsts, seconds)
		return
	}
	for d := range l.Columns {
		stats[3*d], stats[3*d+1], stats[3*d+2] = mass, firsts[d], seconds.Row(d)[d]
	}
}

func (f full) restate(stats []float64, mass float64, firsts []float64, seconds numeric.Matrix) {
	ownFirsts, ownSeconds := f.split(stats[1:])
	stats[0] = mass
	copy(ownFirsts, firsts)
	for d := range f.columns {
		copy(ownSeconds.Row(d), seconds.Row(d))
	}
}
