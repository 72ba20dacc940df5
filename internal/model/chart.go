package model

import (
	"math"
	"slices"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
)

// Chart gives the models around one model minimal, unconstrained and unit-free coordinates, which are all 0 at that model.
// Fixed entries, structural zeros, a stationary start and the sizes of dwell times have none. It is safe for concurrent use.
type Chart struct {
	origin *Model
	fixed  []bool
	axes   []axis // those of a group are adjacent, and those of the emission come last
}

// scale is the way in which coordinates move a group of values.
type scale int

const (
	linear      scale = iota // a real number, an angle or a slope
	logarithmic              // a positive number
	logistic                 // a number between 0 and 1
	softmax                  // probabilities, by their log-odds against a reference
	cholesky                 // a matrix L·Lᵀ becomes L·M·Mᵀ·Lᵀ, where M is lower triangular with logs on its diagonal
)

// group is some values that move together. Its positions count among the model's values.
type group struct {
	emission.Run
	scale     scale
	reference int            // of a softmax, within the group
	factor    numeric.Matrix // L
}

// axis is one coordinate: that of an entry of a group.
type axis struct {
	*group
	entry int
	unit  float64 // a power of two, so that a small step from a large value is exact
}

func (a axis) position() int { return a.Position + a.entry }

// NewChart makes the chart at a finished model, to which some rows are bound, or nil. Fixed is laid out like the model's values.
// If it is nil, only the model's zeros are fixed.
func NewChart(w *pool.Worker, m *Model, rows *emission.Rows, fixed []bool) *Chart {
	c := &Chart{origin: m, fixed: fixed}
	if fixed == nil {
		c.fixed = m.zeros()
	}
	states, features := m.States(), m.Logit.Design.Len()
	if !m.StationaryStart {
		c.addProbabilities(emission.Run{Size: states}, -1)
	}
	for from := range states {
		reference := -1
		if features > 0 {
			reference = m.Transition.Reference(from)
		}
		c.addProbabilities(emission.Run{Position: (1 + from) * states, Size: states}, reference)
	}
	for i := range m.Logit.Slopes {
		move := i / features
		if m.Transition.Values[move] > 0 && move%states != m.Transition.Reference(move/states) {
			run := emission.Run{Position: c.slopesAt() + i, Size: 1, Unit: 1 / m.Logit.Design.Units[i%features], Intercept: -1}
			c.addEntry(&group{Run: run, scale: linear}, 0)
		}
	}
	for _, run := range m.Emission.On(w).Runs(rows) {
		run.Position += c.emissionAt()
		c.addEmission(run)
	}
	return c
}

// emissionAt and slopesAt are where the emission, and the slopes of the transitions, begin among the values.
func (c *Chart) emissionAt() int { return c.origin.States() * (1 + c.origin.States()) }

func (c *Chart) slopesAt() int { return len(c.origin.values) - len(c.origin.Logit.Slopes) }

func (c *Chart) addEmission(run emission.Run) {
	if run.Intercept >= 0 {
		run.Intercept += c.emissionAt()
		if c.fixed[run.Intercept] {
			run.Intercept = -1
		}
	}
	switch kind := run.Domain.Kind; {
	case kind == emission.Probabilities:
		c.addProbabilities(run, -1)
	case kind == emission.PositiveDefinite && run.Size > 1:
		size := int(math.Sqrt(float64(run.Size)))
		g := &group{Run: run, scale: cholesky, factor: numeric.NewMatrix(slices.Clone(c.origin.values[run.Position:][:run.Size]), size)}
		g.factor.Cholesky() // the model is valid
		for i := range size {
			for j := range i + 1 {
				c.addEntry(g, i*size+j)
			}
		}
	case kind == emission.Real:
		c.addEntry(&group{Run: run, scale: linear}, 0)
	case run.Domain.Max <= 1:
		c.addEntry(&group{Run: run, scale: logistic}, 0)
	default:
		c.addEntry(&group{Run: run, scale: logarithmic}, 0)
	}
}

// addProbabilities takes the largest free entry as the reference, unless it is given one.
func (c *Chart) addProbabilities(run emission.Run, reference int) {
	row, fixed := c.origin.values[run.Position:][:run.Size], c.fixed[run.Position:]
	if reference < 0 {
		for j, p := range row {
			if !fixed[j] && (reference < 0 || p > row[reference]) {
				reference = j
			}
		}
	}
	run.Unit = 1
	g := &group{Run: run, scale: softmax, reference: reference}
	for j := range row {
		if j != reference {
			c.addEntry(g, j)
		}
	}
}

func (c *Chart) addEntry(g *group, entry int) {
	if !c.fixed[g.Position+entry] {
		c.axes = append(c.axes, axis{g, entry, powerOfTwo(g.Unit)})
	}
}

func powerOfTwo(x float64) float64 { return math.Exp2(math.Round(math.Log2(x))) }

// Len is the number of coordinates.
func (c *Chart) Len() int { return len(c.axes) }

// At returns the finished model at some coordinates.
func (c *Chart) At(w *pool.Worker, coordinates []float64) (*Model, error) {
	m := c.Scratch()
	if err := c.Move(w, m, coordinates); err != nil {
		return nil, err
	}
	m.finish()
	return m, nil
}

// Scratch returns a model for Move to change.
func (c *Chart) Scratch() *Model {
	m := allocate(c.origin.Emission.Layout, c.origin.Logit.Design, c.origin.States())
	m.CopyFrom(c.origin)
	m.Names, m.Recipe, m.Evidence = c.origin.Names, c.origin.Recipe, c.origin.Evidence
	return m
}

// Move is At in the memory of a model from Scratch, which it does not finish.
func (c *Chart) Move(w *pool.Worker, m *Model, coordinates []float64) error {
	c.write(m.values, coordinates)
	m.deriveStart()
	return m.Emission.On(w).Precompute()
}

// write sets the values at some coordinates, apart from a stationary start and the copies of what is shared.
func (c *Chart) write(values, coordinates []float64) {
	copy(values, c.origin.values)
	for i := 0; i < len(c.axes); {
		if coordinates[i] == 0 {
			i++
			continue
		}
		end := i + 1
		for end < len(c.axes) && c.axes[end].group == c.axes[i].group {
			end++
		}
		c.moveGroup(values, c.axes[i:end], coordinates[i:end])
		i = end
	}
}

// moveGroup takes some axes of one group, and leaves its others at 0.
func (c *Chart) moveGroup(values []float64, axes []axis, coordinates []float64) {
	g := axes[0].group
	own, change := values[g.Position:][:g.Size], axes[0].unit*coordinates[0]
	switch g.scale {
	case linear:
		own[0] = g.Move(own[0], change)
		if g.Intercept >= 0 {
			values[g.Intercept] -= change * g.Centre
		}
	case logarithmic:
		own[0] *= math.Exp(change)
	case logistic:
		own[0] /= own[0] + (1-own[0])*math.Exp(-change)
	case softmax:
		moveProbabilities(own, c.fixed[g.Position:], axes, coordinates)
	case cholesky:
		moveMatrix(numeric.NewMatrix(own, g.factor.Size), axes, coordinates)
	}
}

func moveProbabilities(row []float64, fixed []bool, axes []axis, coordinates []float64) {
	free := func() (sum float64) {
		for j, p := range row {
			if !fixed[j] {
				sum += p
			}
		}
		return sum
	}
	before := free()
	for i, a := range axes {
		if coordinates[i] != 0 {
			row[a.entry] *= math.Exp(a.unit * coordinates[i])
		}
	}
	ratio := before / free()
	for j := range row {
		if !fixed[j] {
			row[j] *= ratio
		}
	}
}

func moveMatrix(out numeric.Matrix, axes []axis, coordinates []float64) {
	factor, size := axes[0].factor, out.Size
	moved := numeric.NewMatrix(slices.Clone(factor.Cells), size) // L·M
	for i, a := range axes {
		row, column, change := a.entry/size, a.entry%size, a.unit*coordinates[i]
		if row == column {
			change = math.Expm1(change)
		}
		for r := row; r < size && change != 0; r++ {
			moved.Row(r)[column] += factor.Row(r)[row] * change
		}
	}
	for i := range size {
		for j := range i + 1 {
			out.Set(i, j, numeric.Dot(moved.Row(j)[:j+1], moved.Row(i)))
		}
	}
}

// Fixed marks the values that the space holds. Callers must not change it.
func (s *Space) Fixed() []bool { return s.fixed }
