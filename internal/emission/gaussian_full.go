package emission

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/simplex"
)

// full is a Gaussian with a full covariance Σ = L·Lᵀ:
//
//	log p(x) = −½ |L⁻¹(x − mean)|² − Σ log L(d,d) − ½·D·log 2π
//
// Its parameters are the means and then Σ. It derives L⁻¹/√2 and the constant.
type full struct{ columns int }

func (f full) shape() shape {
	d := f.columns
	return shape{columns: d, fields: []field{{&gaussianMeans, d, false}, {&gaussianCovariances, d * d, false}}, derived: d*d + 1}
}

func (f full) split(params []float64) (means []float64, sigma numeric.Matrix) {
	return params[:f.columns], numeric.NewMatrix(params[f.columns:], f.columns)
}

func (f full) precompute(s state) error {
	_, sigma := f.split(s.params)
	if !sigma.Symmetrise() {
		return paramError{&gaussianCovariances, "is not symmetric"}
	}
	d := f.columns
	whitening := numeric.NewMatrix(s.derived[:d*d], d)
	copy(whitening.Cells, sigma.Cells)
	if !whitening.Cholesky() {
		return paramError{&gaussianCovariances, "is not positive definite"}
	}
	s.derived[d*d] = whitening.LogNormaliser(d)
	s.worker.Poll()
	whitening.InvertLower()
	for i := range d {
		clear(whitening.Row(i)[i+1:])
	}
	floats.Scale(math.Sqrt2/2, whitening.Cells)
	return nil
}

func (f full) addLogDensity(s state, x *input, from int, out []float64) {
	n := f.columns
	if x.gaps == nil {
		addWhitened(s.worker, out, x.columns, from, s.derived, s.params, s.derived[n*n])
		return
	}
	work := borrow(n)
	defer work.release()
	p := work.partial.gather(s, x, from, out)
	addWhitened(s.worker, out, x.columns, from, s.derived, s.params, s.derived[n*n])
	// A row at its conditional mean is as far from the state as its observed cells are. Only the constant differs.
	p.complete(f, s, func(c *conditional, first, end int) {
		floats.AddConst(c.logNormaliser(), p.values[first:end])
	})
	addWhitened(s.worker, p.values, p.columns, 0, s.derived, work.origin(n), 0)
	p.scatter(out)
}

// addWhitened is kernel.AddWhitened, a piece of the rows at a time.
func addWhitened(w *pool.Worker, out []float64, columns [][]float64, from int, lower, centres []float64, offset float64) {
	for first, piece := 0, pieceOf(len(columns), len(out)); first < len(out); first += piece {
		w.Poll()
		kernel.AddWhitened(out[first:min(first+piece, len(out))], columns, from+first, lower, centres, offset)
	}
}

// pieceOf is how many of some rows to take between polls, if each costs a product for every pair of columns.
// It is a multiple of the kernels' own strips, so that sums keep their order.
func pieceOf(columns, rows int) int {
	const wide, piece = 128, 768
	if columns < wide {
		return rows
	}
	return piece
}

// guess takes each column on its own. Missing cells are imputed from it, so it must be in their units.
func (f full) guess(s state, x *input) {
	const enough = 256 // cells
	means, sigma := f.split(s.params)
	for d, column := range x.columns {
		var count, mean, squares float64
		for _, value := range column {
			if deviation := value - mean; !math.IsNaN(value) {
				count++
				mean += deviation / count
				squares += deviation * (value - mean)
			}
			if count > enough && squares > 0 {
				break
			}
		}
		means[d], sigma.Row(d)[d] = mean, squares/count
	}
}

// The statistics are the mass, then the first and second moments about the current mean, laid
// out like the parameters; of the second only the lower triangle counts.
func (f full) statsSize() int { return 1 + f.columns + f.columns*f.columns }

func (full) mass(stats []float64) float64 { return stats[0] }

func (f full) accumulate(s state, x *input, from int, weights, stats []float64) {
	if x.gaps == nil {
		f.addMoments(s.worker, x.columns, from, s.params, weights, stats)
		return
	}
	work := borrow(f.columns)
	defer work.release()
	p := work.partial.gather(s, x, from, weights)
	f.addMoments(s.worker, x.columns, from, s.params, p.ofWholeRows(weights), stats)
	p.complete(f, s, func(c *conditional, first, end int) {
		f.addUnseenSpread(c, floats.Sum(p.values[first:end]), stats)
	})
	p.addMoments(f, s.worker, stats)
}

// addUnseenSpread adds the conditional covariance of the missing cells in some mass of rows, which completed rows lack.
func (f full) addUnseenSpread(c *conditional, mass float64, stats []float64) {
	_, seconds := f.split(stats[1:])
	missing := c.gap.missing()
	for a, d := range missing {
		row := seconds.Row(d)
		for b, entry := range c.covariance.Row(a)[:a+1] {
			row[missing[b]] += mass * entry
		}
	}
}

func (f full) addMoments(w *pool.Worker, columns [][]float64, from int, centres, weights, stats []float64) {
	if f.columns == 1 {
		mass, first, second := kernel.Moments(weights, columns[0][from:], centres[0])
		stats[0], stats[1], stats[2] = stats[0]+mass, stats[1]+first, stats[2]+second
		return
	}
	work := borrow(0)
	defer work.release()
	for first := 0; first < len(weights); first += cachedStrip {
		strip := weights[first:min(first+cachedStrip, len(weights))]
		work.plain.Resize(f.columns, kernel.Padded(len(strip)))
		f.addStripMoments(w, work.plain, columns, from+first, centres, strip, stats)
	}
}

// addStripMoments writes the deviations from the centres to planes of whole rows of lanes.
// Without centres, the cells are deviations already, and may be those of the planes.
func (f full) addStripMoments(w *pool.Worker, deviations kernel.Planes, columns [][]float64, from int, centres, weights, stats []float64) {
	firsts, seconds := f.split(stats[1:])
	work := borrow(len(seconds.Cells))
	defer work.release()
	clear(work.cells)
	work.weighted.Resize(f.columns, deviations.Len())
	for d, column := range columns {
		plain, weighted, centre := deviations.Plane(d), work.weighted.Plane(d), 0.0
		if centres != nil {
			centre = centres[d]
		}
		mass, first, _ := kernel.Deviate(plain, weighted, weights, column[from:], centre)
		firsts[d] += first
		if d == 0 {
			stats[0] += mass
		}
		clear(plain[len(weights):])
		clear(weighted[len(weights):])
		for j := range d + 1 {
			work.cells[d*f.columns+j] = 1 // marks the products to compute
		}
	}
	rows := deviations.Len()
	for first, piece := 0, pieceOf(f.columns, rows); first < rows; first += piece {
		w.Poll()
		end := min(first+piece, rows)
		kernel.AddProducts(seconds.Cells, work.weighted.Slice(first, end), deviations.Slice(first, end), work.cells)
	}
}

func (f full) update(s state, _ *input, stats []float64, c constraints) {
	mass := stats[0] + c.priorWeight
	if !(mass > simplex.Negligible) {
		return
	}
	means, sigma := f.split(s.params)
	firsts, seconds := f.split(stats[1:])
	floats.AddScaled(seconds.Cells, c.priorWeight, sigma.Cells)
	work := borrow(f.columns)
	defer work.release()
	shifts := work.cells
	for d := range shifts {
		shifts[d] = firsts[d] / mass
	}
	holdMeans(s.worker, shifts, sigma, c.fixed)
	for d := range means {
		moved := means[d] + shifts[d]
		shifts[d], means[d] = moved-means[d], moved // as rounded, which matters far from the origin
	}
	if c.fixed[f.columns] {
		return
	}
	for i := range means {
		for j := range i + 1 {
			sigma.Set(i, j, (seconds.Row(i)[j]-shifts[i]*firsts[j]-shifts[j]*firsts[i])/mass+shifts[i]*shifts[j])
		}
		sigma.Row(i)[i] += cancellation * shifts[i] * shifts[i]
	}
	sigma.FloorEigenvalues(s.worker, c.floorUnits, c.floor)
}

// holdMeans turns the best shifts of the means into the best ones that leave the fixed means
// where they are, by conditioning on each of those in turn.
func holdMeans(w *pool.Worker, shifts []float64, sigma numeric.Matrix, fixed []bool) {
	var left numeric.Matrix
	for held := range shifts {
		if !fixed[held] {
			continue
		}
		if left.Cells == nil {
			left = numeric.NewMatrix(slices.Clone(sigma.Cells), sigma.Size)
		}
		w.Poll()
		pivot := left.Row(held)
		for i := range shifts {
			if slope := left.Row(i)[held] / pivot[held]; i != held {
				shifts[i] -= slope * shifts[held]
				floats.AddScaled(left.Row(i), -slope, pivot)
			}
		}
		shifts[held] = 0
		clear(pivot)
	}
}

func (f full) encode(s state, coordinates []float64, c constraints) {
	copy(coordinates, s.params)
	means, lower := f.split(coordinates[:len(s.params)])
	lower.Cholesky()
	for i, scale := range c.scales {
		means[i] /= scale
		for j := range lower.Row(i) {
			lower.Row(i)[j] /= scale
		}
		clear(lower.Row(i)[i+1:])
	}
}

func (f full) decode(s state, coordinates []float64, c constraints) {
	means, lower := f.split(coordinates)
	for d, scale := range c.scales {
		c.set(s.params, d, means[d]*scale)
	}
	if c.fixed[f.columns] {
		return
	}
	_, sigma := f.split(s.params)
	for i := range means {
		for j := range i + 1 {
			sigma.Set(i, j, numeric.Dot(lower.Row(i)[:j+1], lower.Row(j))*c.scales[i]*c.scales[j])
		}
	}
	sigma.FloorEigenvalues(s.worker, c.floorUnits, c.floor)
}

func (f full) narrow(s state, c constraints, limit float64) (count int, least float64) {
	_, sigma := f.split(s.params)
	least = limit
	sigma.IfNarrow(s.worker, c.floorUnits, limit, func(values []float64, _ numeric.Matrix) {
		least = values[0]
		for _, value := range values {
			if value < limit+2*numeric.MinEigenvalueRatio*values[len(values)-1] {
				count++
			}
		}
	})
	return count, least
}

func (f full) pieces(s state, stats []float64) []gaussianPiece {
	return []gaussianPiece{{distribution: f, state: s, mass: f.mass(stats)}}
}

func (f full) marginal(s state, d int) marginal {
	means, sigma := f.split(s.params)
	return normal{means[d], sigma.Row(d)[d]}
}

func (f full) sampler(s state, random *rand.Rand, _ int) func([]float64) {
	means, lower := f.split(slices.Clone(s.params))
	lower.Cholesky()
	return func(cells []float64) {
		for d := range cells {
			cells[d] = random.NormFloat64()
		}
		for d := len(cells) - 1; d >= 0; d-- {
			cells[d] = means[d] + numeric.Dot(cells[:d+1], lower.Row(d))
		}
	}
}

func (f full) distance(a, b state, _ [][]float64) (float64, bool) {
	constant := f.columns * f.columns
	return f.bhattacharyya(a, b, (a.derived[constant]+b.derived[constant])/2), true
}

// bhattacharyya is ⅛·|L⁻¹(a's mean − b's)|² + ½·log(|Σ| / √(|Σa|·|Σb|)), where Σ = L·Lᵀ = (Σa + Σb)/2.
// It is given the mean of the states' log normalisers.
func (f full) bhattacharyya(a, b state, logNormaliser float64) float64 {
	work := borrow(len(a.params))
	defer work.release()
	floats.Scale(0.5, floats.AddTo(work.cells, a.params, b.params))
	gaps, lower := f.split(work.cells)
	lower.Cholesky()
	for d := range gaps {
		gaps[d] = (a.params[d] - b.params[d] - numeric.Dot(gaps[:d], lower.Row(d))) / lower.Row(d)[d]
	}
	return numeric.Dot(gaps, gaps)/8 + logNormaliser - lower.LogNormaliser(f.columns)
}

// divergence is the Kullback-Leibler divergence between two close states, to second order. That is about what a
// row gains from an update that leads from a to b. Only a needs to be precomputed.
func (f full) divergence(a, b state) float64 {
	work := borrow(len(b.params))
	defer work.release()
	copy(work.cells, b.params)
	_, lower := f.split(work.cells)
	if !lower.Cholesky() {
		return math.Inf(1)
	}
	a.worker.Poll()
	return 4 * f.bhattacharyya(a, b, (a.derived[f.columns*f.columns]+lower.LogNormaliser(f.columns))/2)
}
