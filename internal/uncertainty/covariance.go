package uncertainty

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
)

// Covariance is that of named parameters in their own units, so that it depends on no chart. Parameters that it does not name are fixed.
type Covariance struct {
	Names []string `cbor:"Names"`
	// Each row is a direction, with a change for each name. The covariance is Rootᵀ·Root, and the likelihood is flat along Null.
	Root    [][]float64 `cbor:"Root"`
	Null    [][]float64 `cbor:"Null"`
	OnBound []string    `cbor:"OnBound"`
}

// recorder names the parameters, and returns the function that adds a direction from its changes in all the quantities.
func (c *Covariance) recorder(q *Quantities, names []string, status []Status) func(identified bool, changes []float64) {
	var places []int
	for i, source := range q.Sources {
		switch {
		case source == Derived || status[source] == Fixed:
		case status[source] == OnBound:
			c.OnBound = append(c.OnBound, names[i])
		default:
			places = append(places, i)
		}
	}
	c.Names = pick(names, places)
	return func(identified bool, changes []float64) {
		if identified {
			c.Root = append(c.Root, pick(changes, places))
		} else {
			c.Null = append(c.Null, pick(changes, places))
		}
	}
}

// restore puts the covariance of a model into a chart.
func (c *Covariance) restore(w *pool.Worker, m *model.Model) (*normal, error) {
	q, err := Quote(w, m)
	if err != nil {
		return nil, err
	}
	placeOf := map[string]int{}
	for i, name := range q.Names() {
		placeOf[name] = i
	}
	size := len(m.Values())
	fixed, interior, onBound := slices.Repeat([]bool{true}, size), make([]bool, size), make([]bool, size)
	var places []int
	for i, name := range slices.Concat(c.Names, c.OnBound) {
		place, known := placeOf[name]
		if !known || q.Sources[place] == Derived {
			return nil, fmt.Errorf("the stored covariance has %q, which is no parameter of its model", name)
		}
		source := q.Sources[place]
		fixed[source], interior[source], onBound[source] = false, i < len(c.Names), i >= len(c.Names)
		places = append(places, place)
	}
	whole := model.NewChart(w, m, nil, fixed)
	n := &normal{chart: whole.Keeping(interior), bounds: whole.Keeping(onBound)}
	if n.chart.Len() == 0 {
		return n, nil
	}
	directions, err := inChart(w, n.chart, q, places[:len(c.Names)], slices.Concat(c.Root, c.Null))
	if err != nil {
		return nil, err
	}
	n.root, n.null = directions[:len(c.Root)], directions[len(c.Root):]
	return n, nil
}

// inChart finds the directions in a chart that make given changes in the quantities at some places.
func inChart(w *pool.Worker, chart *model.Chart, q *Quantities, places []int, changes [][]float64) (directions [][]float64, err error) {
	jacobian, targets := mat.NewDense(len(places), chart.Len(), nil), mat.NewDense(len(places), len(changes), nil)
	for j := range chart.Len() {
		axis := make([]float64, chart.Len())
		axis[j] = 1
		column, err := derivative(w, chart, axis, q, Quote)
		if err != nil {
			return nil, err
		}
		jacobian.SetCol(j, pick(column, places))
	}
	for j, column := range changes {
		targets.SetCol(j, column)
	}
	for i := range places { // so that every parameter counts alike, whatever its unit
		if length := floats.Norm(jacobian.RawRowView(i), math.Inf(1)); length > 0 {
			floats.Scale(1/length, jacobian.RawRowView(i))
			floats.Scale(1/length, targets.RawRowView(i))
		}
	}
	var solution mat.Dense
	if err := solution.Solve(jacobian, targets); err != nil {
		return nil, fault.Errorf(fault.InvalidModel, "uncertainty: the model is too close to the edge of its range to vary its parameters")
	}
	for j := range changes {
		directions = append(directions, mat.Col(nil, j, &solution))
	}
	return directions, nil
}

// Draw gives models from the normal approximation around the report's own. What has no standard error stays as it is.
// The draws come in opposite pairs, which cancels the noise in whatever is linear in the parameters.
func (r *Report) Draw(w *pool.Worker, m *model.Model, count int, seed int64) (models []*model.Model, err error) {
	const maxTries = 20 // for each draw, since one may lie beyond the domain of a parameter
	n, err := r.Covariance.restore(w, m)
	if err != nil {
		return nil, err
	}
	random, at := rand.New(rand.NewPCG(uint64(seed), 0)), make([]float64, n.chart.Len())
	for try := 0; len(models) < count; try++ {
		if try == maxTries*count {
			return nil, fault.Errorf(fault.InvalidModel, "uncertainty: the parameters are too uncertain to draw; try fewer states or terms")
		}
		if try%2 == 0 {
			clear(at)
			for _, direction := range n.root {
				floats.AddScaled(at, random.NormFloat64(), direction)
			}
		}
		floats.Scale(-1, at)
		if drawn, err := n.chart.At(w, n.chart.RootScaled(at)); err == nil {
			models = append(models, drawn)
		}
		if err := w.Yield(); err != nil {
			return nil, err
		}
	}
	return models, nil
}
