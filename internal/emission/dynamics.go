package emission

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Pull is what the rows before, the latest first, add to the mean of a column in a state of an autoregression.
func (e *Emission) Pull(k, column int, past []float64) float64 {
	return dot(past, e.Block(k)[column*len(past):])
}

// Companion writes a state of an autoregression as past ← transform·past + shift + noise.
func (e *Emission) Companion(k int) (transform *mat.Dense, shift *mat.VecDense, noise *mat.Dense) {
	f := e.parts[0].family.(autoregression)
	n, d := f.regressors(), e.Columns
	coefficients, gaussian := f.split(e.state(k, &e.parts[0]))
	transform, shift, noise = mat.NewDense(n, n, nil), mat.NewVecDense(n, nil), mat.NewDense(n, n, nil)
	copy(transform.RawMatrix().Data, coefficients)
	for i := d; i < n; i++ {
		transform.Set(i, i-d, 1)
	}
	for i := range d {
		intercept, variance := gaussian.mixture(i).states[0].moments()
		shift.SetVec(i, intercept)
		if noise.Set(i, i, variance); e.Covariance == Full {
			copy(noise.RawRowView(i), gaussian.Values[d+i*d:][:d])
		}
	}
	return transform, shift, noise
}

// restingRow is where a state of an autoregression would stay without noise, or 0 if there is no such place.
func (e *Emission) restingRow(k int) []float64 {
	d := e.Columns
	coefficients, noise := e.parts[0].family.(autoregression).split(e.state(k, &e.parts[0]))
	system, intercepts, row := mat.NewDense(d, d, nil), make([]float64, d), make([]float64, d)
	for i, position := range noise.Fields[0].Positions {
		intercepts[i] = noise.Values[position]
		system.Set(i, i, 1)
		for lag := range e.Order {
			floats.Sub(system.RawRowView(i), coefficients[(i*e.Order+lag)*d:][:d])
		}
	}
	// Columns in far different units pass for ill-conditioned, and are solved all the same.
	_ = mat.NewVecDense(d, row).SolveVec(system, mat.NewVecDense(d, intercepts))
	if sum := floats.Sum(row); math.IsNaN(sum - sum) {
		clear(row)
	}
	return row
}
