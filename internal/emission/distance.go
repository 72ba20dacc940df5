package emission

import "math"

// comparer is a family whose states can differ in more than their columns' means and variances.
type comparer interface {
	// distance is Bhattacharyya's, −log ∫ √(p·q), for one trial.
	distance(a, b state) float64
}

// Distances returns a function that measures how far apart two states are on a typical row:
// Bhattacharyya's distance, which has no unit. Means d standard deviations apart give d²/8.
// Counts are compared as if they were Gaussian.
func (e *Emission) Distances(rows *Rows) func(a, b int) float64 {
	mixtures, trials := e.Mixtures(), rows.meanTrials()
	return func(a, b int) (sum float64) {
		for i := range e.parts {
			p := &e.parts[i]
			if f, ok := p.family.(comparer); ok {
				sum += trials * f.distance(e.state(a, p), e.state(b, p))
				continue
			}
			for _, m := range mixtures[p.column:][:p.columns] {
				sum += normalDistance(m.states[a], m.states[b])
			}
		}
		return sum
	}
}

func normalDistance(a, b law) float64 {
	meanA, varianceA := a.moments()
	meanB, varianceB := b.moments()
	pooled := (varianceA + varianceB) / 2
	if pooled == 0 { // counts that are always zero
		return 0
	}
	return (meanA-meanB)*(meanA-meanB)/(8*pooled) - math.Log(varianceA/pooled*(varianceB/pooled))/4
}

// meanTrials averages over rows that are spread through the data.
func (r *Rows) meanTrials() float64 {
	const enough = 64
	cells, sum, count := make([]float64, r.layout.Columns), 0.0, 0.0
	for row := 0; row < r.length; row += 1 + r.length/enough {
		r.read(row, cells)
		if trials := r.layout.trials(cells); trials > 0 {
			sum, count = sum+trials, count+1
		}
	}
	return max(sum, 1) / max(count, 1)
}
