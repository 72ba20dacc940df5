package emission

import (
	"math"
	"math/rand/v2"
)

// far is the distance beyond which states are plainly different, so that no more work goes into it.
const far = 0.05

// Distances returns a function that measures how far apart two states are on a typical row:
// −log ∫ √(p·q), from Bhattacharyya, "On a measure of divergence between two statistical populations defined by
// their probability distributions" (1943). It has no unit, and means d standard deviations apart give d²/8.
// Beyond 0.05 the answer may be too small, and without a closed form it is good to about a tenth.
func (e *Emission) Distances(rows *Rows) func(a, b int) float64 {
	if e.Design != nil {
		return e.regressionDistances(rows)
	}
	return e.distances(rows.meanTrials(), rows.typicalPasts())
}

func (e *Emission) distances(trials float64, pasts [][]float64) func(a, b int) float64 {
	marginals := e.Marginals()
	return func(a, b int) (sum float64) {
		for i := range e.parts {
			e.worker.Poll()
			p := &e.parts[i]
			if distance, known := p.distance(e.state(a, p), e.state(b, p), pasts); known {
				sum += trials * distance
				continue
			}
			distance := 0.0
			for _, m := range marginals[p.column:][:p.columns] {
				distance = max(distance, leastDistance(m.states[a], m.states[b]))
			}
			if sum+distance < far {
				distance = sampledDistance(p, e.state(a, p), e.state(b, p))
			}
			sum += distance
		}
		return sum
	}
}

// leastDistance is the least distance that any distributions with these means and variances have. For
// Student's t it takes the scales, and may be over by a factor of two.
func leastDistance(a, b marginal) float64 {
	meanA, varianceA := locationScale(a)
	meanB, varianceB := locationScale(b)
	if meanA == meanB {
		return 0
	}
	gap := (meanA - meanB) / (math.Sqrt(varianceA) + math.Sqrt(varianceB))
	return math.Log1p(gap*gap) / 2
}

// sampledDistance estimates the distance from draws of both states in turn, with a fixed seed.
// Over those, ∫ √(p·q) is the mean of 1/cosh(½·log(p/q)). That is bounded, and flat where p is
// near q, so the relative error stays small however alike the states are.
func sampledDistance(p *part, a, b state) (distance float64) {
	const batch, maxBatches = 128, 8
	random := rand.New(rand.NewPCG(1, 1))
	samplers := [2]func([]float64){p.sampler(a, random, 0), p.sampler(b, random, 0)}
	columns, cells := make([][]float64, p.columns), make([]float64, p.columns)
	for d := range columns {
		columns[d] = make([]float64, batch)
	}
	ofA, ofB := make([]float64, batch), make([]float64, batch)
	overlap, count := 0.0, 0.0
	for done := 0; done < maxBatches && distance < far; done++ {
		a.worker.Poll()
		for i := range batch {
			samplers[i%2](cells)
			for d, x := range cells {
				columns[d][i] = x
			}
		}
		x := input{columns: columns}
		p.prepare(a.worker, &x)
		clear(ofA)
		clear(ofB)
		p.addLogDensity(a, &x, 0, ofA)
		p.addLogDensity(b, &x, 0, ofB)
		for i := range batch {
			if logRatio := ofA[i] - ofB[i]; !math.IsNaN(logRatio) { // as it is for a draw that overflows
				overlap, count = overlap+1/math.Cosh(logRatio/2), count+1
			}
		}
		distance = -math.Log(overlap / count)
	}
	return distance
}

// typicalRows is how many rows, spread through the data, stand for all of it.
const typicalRows = 64

func (r *Rows) meanTrials() float64 {
	cells, sum, count := make([]float64, r.layout.Columns), 0.0, 0.0
	for row := 0; row < r.length; row += 1 + r.length/typicalRows {
		r.read(row, cells)
		if trials := r.layout.trials(cells); trials > 0 {
			sum, count = sum+trials, count+1
		}
	}
	return max(sum, 1) / max(count, 1)
}

// regressionDistances is Distances averaged over the features of some typical rows.
func (e *Emission) regressionDistances(rows *Rows) func(a, b int) float64 {
	var typical [][]float64
	for row := 0; row < rows.length; row += 1 + rows.length/typicalRows {
		typical = append(typical, rows.appendFeatures(nil, row))
	}
	trials, pasts := rows.meanTrials(), rows.typicalPasts()
	return func(a, b int) (mean float64) {
		var plain Emission
		pair := e.Over(make([]float64, 2*e.size))
		pair.CopyState(0, e, a)
		pair.CopyState(1, e, b)
		for i := 0; i < len(typical) && mean < far; i++ {
			pair.On(e.worker).At(&plain, typical[i])
			mean += plain.distances(trials, pasts)(0, 1) / float64(len(typical))
		}
		return mean
	}
}
