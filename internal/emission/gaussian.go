package emission

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/simplex"
)

// Gaussian is the normal distribution, of one column or several.
const Gaussian Type = "gaussian"

var gaussianFamily = Family{
	Type:            Gaussian,
	Title:           "Gaussian",
	Suits:           "measurements",
	Support:         reals,
	Parameters:      []*Parameter{&gaussianMeans, &gaussianCovariances},
	Covariances:     covariances,
	TakesComponents: true,
	TakesOrder:      true,
	InMixed:         true,
	linear:          true,
	Wider:           StudentT,
	build: func(_ *Family, s *Spec) distribution {
		switch {
		case s.Covariance == Diagonal || s.Columns == 1:
			return spherical{1}
		case s.Covariance == Spherical:
			return spherical{s.Columns}
		}
		return full{s.Columns}
	},
}

var (
	gaussianMeans       = Parameter{Name: "means", Extent: PerColumn, Domain: anyReal, Role: Location}
	gaussianCovariances = Parameter{Name: "covariances", Extent: AsCovariance, Domain: positiveDefinite, Role: Spread}
)

// normal is the marginal of a Gaussian.
type normal struct{ mean, variance float64 }

func (n normal) moments() (float64, float64) { return n.mean, n.variance }

func (n normal) tails(x, _ float64) (float64, float64) {
	return numeric.NormalTails((x - n.mean) / math.Sqrt(n.variance))
}

func (n normal) density(x, _ float64) float64 {
	return distuv.Normal{Mu: n.mean, Sigma: math.Sqrt(n.variance)}.Prob(x)
}

func normalDistance(a, b normal) float64 {
	pooled := (a.variance + b.variance) / 2
	return (a.mean-b.mean)*(a.mean-b.mean)/(8*pooled) - math.Log(a.variance/pooled*(b.variance/pooled))/4
}

// spherical is a Gaussian with one variance for all its columns:
//
//	log p(x) = −½ Σ ((x(d) − mean(d))² / variance + log(2π·variance))
//
// Its parameters are the means and then the variance.
type spherical struct{ columns int }

func (f spherical) shape() shape {
	return shape{columns: f.columns, fields: []field{{&gaussianMeans, f.columns, false}, {&gaussianCovariances, 1, false}}, derived: 2}
}

func (spherical) footprint([]series.Column, int) (int, int) { return 0, 0 }

func (spherical) prepare(*pool.Worker, *input) {}

func (f spherical) precompute(s state) error {
	variance := s.params[f.columns]
	if !(variance > 0) {
		return paramError{&gaussianCovariances, "is not a positive variance"}
	}
	s.derived[0], s.derived[1] = math.Sqrt(0.5)/math.Sqrt(variance), -0.5*(numeric.Log(variance)+numeric.LogTwoPi)
	return nil
}

func (f spherical) addLogDensity(s state, x *input, from int, out []float64) {
	for d := range f.columns {
		kernel.AddNormal(out, x.columns[d][from:], s.derived[0], s.params[d], s.derived[1])
	}
}

func (f spherical) guess(s state, x *input) {
	for d, column := range x.columns {
		s.params[d] = firstNumber(column)
	}
	s.params[f.columns] = 1
}

func firstNumber(column []float64) float64 {
	if i := slices.IndexFunc(column, func(x float64) bool { return !math.IsNaN(x) }); i >= 0 {
		return column[i]
	}
	return 0
}

// The statistics are, for each column, the mass and two moments about the current mean.
func (f spherical) statsSize() int { return 3 * f.columns }

func (f spherical) accumulate(s state, x *input, from int, weights, stats []float64) {
	for d, column := range x.columns {
		mass, first, second := kernel.Moments(weights, column[from:], s.params[d])
		stats[3*d] += mass
		stats[3*d+1] += first
		stats[3*d+2] += second
	}
}

func (f spherical) mass(stats []float64) (largest float64) {
	for d := range f.columns {
		largest = max(largest, stats[3*d])
	}
	return largest
}

// cancellation is the fraction of a mean's squared shift that rounding can leave in, or take from, a
// variance. Allowing for it keeps a start far from the data from passing for a narrow state.
const cancellation = 1e-13

func (f spherical) update(s state, _ *input, stats []float64, c constraints) {
	cells, squares := 0.0, 0.0
	for d := range f.columns {
		mass, first, second := stats[3*d]+c.priorWeight, stats[3*d+1], stats[3*d+2]+c.priorWeight*s.params[f.columns]
		if mass > simplex.Negligible && !c.fixed[d] {
			moved := s.params[d] + first/mass
			shift := moved - s.params[d] // as rounded, which matters far from the origin
			second = max(second-shift*(2*first-shift*mass), cancellation*shift*shift*mass)
			s.params[d] = moved
		}
		cells, squares = cells+mass, squares+second
	}
	if cells > simplex.Negligible {
		f.setVariance(s, squares/cells, c)
	}
}

func (f spherical) setVariance(s state, variance float64, c constraints) {
	if scale := slices.Min(c.floorUnits); !c.fixed[f.columns] {
		s.params[f.columns] = max(variance, c.floor*scale*scale)
	}
}

func (f spherical) encode(s state, coordinates []float64, c constraints) {
	scale := slices.Min(c.scales)
	for d, mean := range s.params[:f.columns] {
		coordinates[d] = mean / scale
	}
	coordinates[f.columns] = math.Sqrt(s.params[f.columns]) / scale
}

func (f spherical) decode(s state, coordinates []float64, c constraints) {
	scale := slices.Min(c.scales)
	for d := range f.columns {
		c.set(s.params, d, coordinates[d]*scale)
	}
	deviation := coordinates[f.columns] * scale
	f.setVariance(s, deviation*deviation, c)
}

func (f spherical) narrow(s state, c constraints, limit float64) (count int, least float64) {
	scale := slices.Min(c.floorUnits)
	least = s.params[f.columns] / (scale * scale)
	if least < limit {
		count = 1
	}
	return count, least
}

func (f spherical) marginal(s state, d int) marginal { return normal{s.params[d], s.params[f.columns]} }

func (f spherical) sampler(s state, random *rand.Rand, _ int) func([]float64) {
	deviation := math.Sqrt(s.params[f.columns])
	return func(cells []float64) {
		for d := range cells {
			cells[d] = s.params[d] + deviation*random.NormFloat64()
		}
	}
}

func (f spherical) pieces(s state, stats []float64) []gaussianPiece {
	return []gaussianPiece{{distribution: f, state: s, mass: f.mass(stats)}}
}

func (f spherical) distance(a, b state, _ [][]float64) (sum float64, known bool) {
	for d := range f.columns {
		sum += normalDistance(normal{a.params[d], a.params[f.columns]}, normal{b.params[d], b.params[f.columns]})
	}
	return sum, true
}
