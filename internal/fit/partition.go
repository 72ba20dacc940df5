package fit

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hmmd/hmmd/internal/kernel"
)

// partition assigns each row of a sketch to a state. Dwell is the length of stay that it
// suggests, in rows of the sketch, or 0 if it looks at rows one by one.
type partition func(s *sketch, states int, random *rand.Rand) (labels []int, dwell float64)

// kinds are taken in turn. Each finds regimes that differ in a way the others overlook.
var kinds = []struct {
	name string
	partition
}{
	{"kmeans", func(s *sketch, states int, random *rand.Rand) ([]int, float64) {
		return kMeans(s.features, states, lloydSteps, random), 0
	}},
	{"time_blocks", timeBlocks},
	{"random_points", func(s *sketch, states int, random *rand.Rand) ([]int, float64) {
		return kMeans(s.features, states, 0, random), 0
	}},
	{"local_variance", func(s *sketch, states int, random *rand.Rand) ([]int, float64) {
		window := s.window(states, random) / 2
		return quantiles(smoothed(s.energy, window), states, random), float64(window)
	}},
	{"quantiles", func(s *sketch, states int, random *rand.Rand) ([]int, float64) {
		return quantiles(s.direction(random), states, random), 0
	}},
	{"smoothed_kmeans", func(s *sketch, states int, random *rand.Rand) ([]int, float64) {
		window, features := s.window(states, random), make([][]float64, len(s.features))
		for f, feature := range s.features {
			features[f] = smoothed(feature, window)
		}
		return kMeans(features, states, random.IntN(lloydSteps), random), float64(window)
	}},
	{"random", randomResponsibilities},
}

const lloydSteps = 6

// kMeans clusters rows. With no steps the centres are random rows; otherwise they begin far apart.
func kMeans(features [][]float64, states, steps int, random *rand.Rand) []int {
	rows := len(features[0])
	labels, nearest, closeness := make([]int, rows), make([]float64, rows), make([]float64, rows)
	centres := make([]float64, states*len(features))
	attract := func(k int) {
		clear(closeness)
		for f := range features {
			kernel.AddNormal(closeness, features[f], 1, centres[k*len(features)+f], 0)
		}
		for i, value := range closeness {
			if k == 0 || value > nearest[i] {
				labels[i], nearest[i] = k, value
			}
		}
	}
	for k := range states {
		row := random.IntN(rows)
		for try := 0; steps > 0 && k > 0 && try < 3; try++ {
			if other := random.IntN(rows); nearest[other] < nearest[row] {
				row = other
			}
		}
		for f, feature := range features {
			centres[k*len(features)+f] = feature[row]
		}
		attract(k)
	}
	sizes := make([]float64, states)
	for range steps {
		clear(sizes)
		clear(centres)
		for i := 0; i < rows; i += 1 + rows/(64*states) {
			sizes[labels[i]]++
			for f, feature := range features {
				centres[labels[i]*len(features)+f] += feature[i]
			}
		}
		for k, size := range sizes {
			for f := range features {
				centres[k*len(features)+f] /= max(size, 1)
			}
			attract(k)
		}
	}
	return labels
}

// cuts draws ascending points in (0, 1) that leave pieces of random, but not tiny, sizes.
func cuts(pieces int, random *rand.Rand) []float64 {
	points, total := make([]float64, pieces), 0.0
	for i := range points {
		total += 0.2 + random.ExpFloat64()
		points[i] = total
	}
	for i := range points {
		points[i] /= total
	}
	return points[:pieces-1]
}

func classify(values, bounds []float64) []int {
	labels := make([]int, len(values))
	for i, value := range values {
		labels[i], _ = slices.BinarySearch(bounds, value)
	}
	return labels
}

func quantiles(values []float64, states int, random *rand.Rand) []int {
	sample := make([]float64, 16*states)
	for i := range sample {
		sample[i] = values[random.IntN(len(values))]
	}
	slices.Sort(sample)
	bounds := cuts(states, random)
	for i, share := range bounds {
		bounds[i] = sample[int(share*float64(len(sample)))]
	}
	return classify(values, bounds)
}

// timeBlocks cuts each sequence into stretches. The first few take the states in order.
func timeBlocks(s *sketch, states int, random *rand.Rand) ([]int, float64) {
	blocks := states * (1 + random.IntN(3))
	owners := make([]int, blocks)
	for i := range owners {
		if owners[i] = i; i >= states {
			owners[i] = random.IntN(states)
		}
	}
	labels := classify(s.progress, cuts(blocks, random))
	changes := 1.0
	for i, block := range labels {
		if labels[i] = owners[block]; i > 0 && labels[i] != labels[i-1] {
			changes++
		}
	}
	return labels, float64(s.len()) / changes
}

// randomResponsibilities gives each state a random taste in rows, and lets noise blur the result.
func randomResponsibilities(s *sketch, states int, random *rand.Rand) ([]int, float64) {
	labels, best := make([]int, s.len()), slices.Repeat([]float64{math.Inf(-1)}, s.len())
	noise := 1 + 5*random.Float64()
	for k := range states {
		taste, sign := s.direction(random), random.NormFloat64()
		for i, liking := range taste {
			if liking = sign*liking + noise*random.Float64(); liking > best[i] {
				labels[i], best[i] = k, liking
			}
		}
	}
	return labels, 0
}
