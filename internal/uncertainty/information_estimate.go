package uncertainty

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
)

// Status says whether a parameter has a standard error, or why not.
type Status uint8

const (
	Free          Status = iota
	Fixed                // by the request, as a structural zero, or by what else is fixed
	OnBound              // the likelihood is greatest at an end of its range
	NotIdentified        // the likelihood is flat, or not at a maximum, in some direction that changes it
)

// Estimate is the normal approximation to the sampling distribution of a model's parameters, in the coordinates of a chart.
type Estimate struct {
	// Chart has a coordinate for each parameter that is neither fixed nor on a bound.
	Chart *model.Chart
	// Covariance is the inverse of the information in the directions that are identified, and 0 in the others.
	Covariance numeric.Matrix
	// Status is laid out like the model's values.
	Status []Status
	// Gain is what a Newton step would add to the log-likelihood. It is near 0 at a maximum, and the errors hold only there.
	Gain float64

	// Principal directions. Each of root is one standard error long, and each of null as long as the least information allows.
	root, null     [][]float64
	illConditioned bool
}

// newEstimate leaves out the coordinates that press on a bound, and inverts the information of the rest.
func newEstimate(chart *model.Chart, scores []model.Score, information numeric.Matrix) *Estimate {
	const (
		rounding = 1e-7 // of the information, relative to its diagonal
		// An error of informationStep is harmless in a direction that keeps this much of the information of its coordinates.
		wellConditioned = 0.01
	)
	diagonal := make([]float64, chart.Len())
	for i := range diagonal {
		diagonal[i] = information.Row(i)[i]
	}
	chart, kept := chart.Without(chart.Pressing(scores, diagonal))
	size := len(kept)
	e := &Estimate{Chart: chart, Covariance: numeric.NewMatrix(make([]float64, size*size), size)}
	if size == 0 {
		return e
	}
	// In these units, an eigenvalue below 1 says nothing.
	units, gradient, scaled := make([]float64, size), make([]float64, size), mat.NewSymDense(size, nil)
	for i, place := range kept {
		units[i] = 1 / math.Sqrt(chart.MinInformation(i)+rounding*math.Abs(diagonal[place]))
		gradient[i] = scores[place].Gradient
		for j, other := range kept[:i+1] {
			scaled.SetSym(i, j, information.Row(place)[other]*units[i]*units[j])
		}
	}
	var (
		eigen   mat.EigenSym
		vectors mat.Dense
	)
	values := make([]float64, size)
	if sum := mat.Sum(scaled); !math.IsNaN(sum-sum) && eigen.Factorize(scaled, true) {
		eigen.Values(values)
		eigen.VectorsTo(&vectors)
	} else { // nothing is identified
		vectors.CloneFrom(mat.NewDiagDense(size, slices.Repeat([]float64{1}, size)))
	}
	for k, value := range values {
		direction := mat.Col(nil, k, &vectors)
		floats.Mul(direction, units)
		if value < 1 {
			e.null, e.illConditioned = append(e.null, direction), true
			continue
		}
		floats.Scale(1/math.Sqrt(value), direction)
		e.root = append(e.root, direction)
		separately := 0.0
		for i, x := range direction {
			separately += x * x * diagonal[kept[i]]
			floats.AddScaled(e.Covariance.Row(i), x, direction)
		}
		e.illConditioned = e.illConditioned || separately > 1/wellConditioned
		slope := floats.Dot(gradient, direction)
		e.Gain += slope * slope / 2
	}
	return e
}

func squaredProjections(directions [][]float64, gradient []float64) (sum float64) {
	for _, direction := range directions {
		projection := floats.Dot(direction, gradient)
		sum += projection * projection
	}
	return sum
}

// Variance is that of a quantity with some gradient in the chart, by the delta method.
func (e *Estimate) Variance(gradient []float64) float64 { return squaredProjections(e.root, gradient) }

// Identified reports whether the data determines a quantity with some gradient in the chart: whether going far
// along the flat directions would change it by less than its standard error.
func (e *Estimate) Identified(gradient []float64) bool {
	return squaredProjections(e.null, gradient) <= e.Variance(gradient)
}

// mark sets the status of each value. Whole is the chart before any bound was taken out.
func (e *Estimate) mark(w *pool.Worker, whole *model.Chart) error {
	free, interior := whole.Covered(), e.Chart.Covered()
	e.Status = make([]Status, len(free))
	for i := range e.Status {
		if !free[i] {
			e.Status[i] = Fixed
		} else if !interior[i] {
			e.Status[i] = OnBound
		}
	}
	if e.null == nil {
		return nil
	}
	// The derivatives of the free values, end to end.
	size, places := e.Chart.Len(), slices.DeleteFunc(numeric.Indices(len(free)), func(i int) bool { return !interior[i] })
	jacobian, at := make([]float64, len(places)*size), make([]float64, size)
	origin, moved := e.Chart.Scratch(), e.Chart.Scratch()
	for j := range at {
		clear(at)
		at[j] = informationStep
		if err := e.Chart.Move(w, moved, at); err != nil {
			return err
		}
		for i, place := range places {
			jacobian[i*size+j] = moved.Values()[place] - origin.Values()[place]
		}
	}
	for i, place := range places {
		w.Poll()
		gradient := jacobian[i*size:][:size]
		if length := floats.Norm(gradient, math.Inf(1)); length > 0 { // so that no square overflows
			floats.Scale(1/length, gradient)
		}
		if !e.Identified(gradient) {
			e.Status[place] = NotIdentified
		}
	}
	return nil
}
