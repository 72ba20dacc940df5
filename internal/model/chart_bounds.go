package model

import (
	"math"
	"slices"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/transition"
)

// A maximum on a bound has no curvature to give an error. The methods here find such coordinates, in the order in which the
// evidence arrives, for Without to take out of the chart.

// AtLimits marks the coordinates whose values are at the very end of their range.
func (c *Chart) AtLimits() []bool {
	marks := make([]bool, len(c.axes))
	for i, a := range c.axes {
		switch value := c.origin.values[a.position()]; a.scale {
		case logarithmic, logistic:
			marks[i] = a.AtLimit(value)
		case softmax:
			marks[i] = value == 0
		case linear, cholesky:
		}
	}
	return marks
}

// Unseen marks the probabilities and rates of outcomes that the data never shows, and the slopes that separate its rows.
// It takes the scores and the expectation at the origin.
func (c *Chart) Unseen(w *pool.Worker, e Expectation, scores []Score) []bool {
	const unseen = 10 * unseenCount // an expected count
	m, marks := c.origin, make([]bool, len(c.axes))
	positions, features := c.separatedSlopes(w, e), m.Logit.Design.Len()
	for i, a := range c.axes {
		value, score := m.values[a.position()], scores[i]
		if a.scale == logistic {
			value = min(value, 1-value)
		}
		switch {
		case a.Parameter == nil && features > 0 && a.Position > 0: // a move that never happens takes its slopes with it
			marks[i] = score.Information < unseen && score.Rows > unseen
		case a.Parameter == nil, a.scale == softmax, a.Domain.Kind == emission.NonNegative, a.Domain.Kind == emission.Probability:
			marks[i] = score.Information < unseen && value*max(1, score.Rows) < unseen
		}
		marks[i] = marks[i] || slices.Contains(positions, a.position())
	}
	return marks
}

func (c *Chart) separatedSlopes(w *pool.Worker, e Expectation) []int {
	m, states := c.origin, c.origin.States()
	fixed, fixedSlopes := cutSlopes(m, c.fixed)
	_, fixedMoves, fixedEmission := Split(fixed, states)
	_, _, statistics := Split(e.Statistics, states)
	positions := m.Emission.On(w).SeparatedSlopes(e.Rows, statistics, fixedEmission)
	for i := range positions {
		positions[i] += c.emissionAt()
	}
	if m.Logit.Design != nil {
		for _, s := range m.Logit.Separations(w, m.Transition, e.Logit, transition.Fixed{Moves: fixedMoves, Slopes: fixedSlopes}) {
			positions = append(positions, c.slopesAt()+(s.From*states+s.To)*m.Logit.Design.Len()+s.Feature)
		}
	}
	return positions
}

// Pressing marks the coordinates that the likelihood pushes against a bound: a spread on its floor, or a value that EM
// was still taking towards 0 or infinity. It takes the scores at the origin, and the diagonal of the observed information.
//
// On a log scale, a gradient of half the information is where Newton's step in the value itself would reach the bound.
func (c *Chart) Pressing(scores []Score, information []float64) []bool {
	const (
		rounding = 1e-6 // a smaller gradient has no direction
		scarce   = 1    // with more information, a flat likelihood is a ridge and not a bound
		floored  = 0.1  // the gradient of a spread that a floor holds up, as a fraction of its information
	)
	marks := make([]bool, len(c.axes))
	for i, a := range c.axes {
		if a.scale == linear || a.scale == cholesky && a.entry%(a.factor.Size+1) != 0 {
			continue
		}
		score := scores[i]
		pull := math.Abs(score.Gradient)
		onFloor := a.Parameter != nil && a.Role == emission.Spread && pull > floored*score.Information
		marks[i] = pull > rounding && 2*pull*a.unit >= information[i] && (score.Information < scarce || onFloor)
	}
	return marks
}

// Without returns the chart in which the marked coordinates are held at 0, and the places in c of those that are left.
// A matrix is held whole.
func (c *Chart) Without(marks []bool) (out *Chart, kept []int) {
	var matrices []*group
	for i, a := range c.axes {
		if marks[i] && a.scale == cholesky {
			matrices = append(matrices, a.group)
		}
	}
	out = &Chart{origin: c.origin, fixed: c.fixed}
	for i, a := range c.axes {
		if !marks[i] && !slices.Contains(matrices, a.group) {
			out.axes, kept = append(out.axes, a), append(kept, i)
		}
	}
	return out, kept
}

// Keeping returns the chart that has only the coordinates of some values, which are marked like the model's.
func (c *Chart) Keeping(values []bool) *Chart {
	return &Chart{origin: c.origin, fixed: c.fixed, axes: slices.DeleteFunc(slices.Clone(c.axes), func(a axis) bool { return !values[a.position()] })}
}

// RootScaled gives the point at which each probability has moved along its square root as far as some coordinates move it to first order.
// The likelihood of a rare outcome is nearly normal in that root, while a normal draw of its log can make it all but certain.
func (c *Chart) RootScaled(coordinates []float64) []float64 {
	out := slices.Clone(coordinates)
	for i, a := range c.axes {
		if a.scale != softmax && a.scale != logistic {
			continue
		}
		value, other := c.origin.values[a.position()], 1-c.origin.values[a.position()]
		if a.scale == softmax {
			other = c.origin.values[a.Position+a.reference]
		}
		rarer := math.Copysign(a.unit, other-value) // the change in the log-odds of the rarer outcome
		out[i] = 2 * math.Log(math.Abs(1+rarer*coordinates[i]/2)) / rarer
	}
	return out
}

// Covered marks the values that have a coordinate, or that follow from those of their row, matrix or chain.
func (c *Chart) Covered() []bool {
	m := c.origin
	covered := make([]bool, len(m.values))
	for _, a := range c.axes {
		covered[a.position()] = true
		switch size := a.factor.Size; a.scale {
		case softmax:
			covered[a.Position+a.reference] = true
		case cholesky:
			covered[a.Position+a.entry%size*size+a.entry/size] = true
		case linear, logarithmic, logistic:
		}
	}
	start, moves, _ := Split(covered, m.States())
	for k := 0; m.StationaryStart && k < len(start); k++ {
		start[k] = slices.Contains(moves, true)
	}
	emission.Mirror(m.Emission.Layout, covered[c.emissionAt():c.slopesAt()])
	return covered
}

// MinInformation is the least that says anything of a coordinate. A log or a log-odds with less has an error above 10.
// A real coefficient may need more room, since its feature may have a long tail or be close to others.
func (c *Chart) MinInformation(i int) float64 {
	a := c.axes[i]
	shrinking := a.unit / powerOfTwo(a.Unit) // by Rescaled
	if a.scale == linear {
		return 1e-4 * shrinking * shrinking
	}
	return 1e-2 * shrinking * shrinking
}

// Twins groups the coordinates that stand for the same parameter in states that some rows cannot tell apart.
func (c *Chart) Twins(w *pool.Worker, rows *emission.Rows) (twins [][]int) {
	const alike = 0.01 // a Bhattacharyya distance over all the rows, at which two means are under a third of a standard error apart
	e, places := c.origin.Emission.On(w), map[int]int{}
	for i, a := range c.axes {
		places[a.position()] = i
	}
	distance, taken := e.Distances(rows), make([]bool, e.States())
	for first := range e.States() {
		states := []int{first}
		for k := first + 1; k < e.States() && !taken[first]; k++ {
			if !taken[k] && distance(first, k)*float64(rows.Len()) < alike {
				states, taken[k] = append(states, k), true
			}
		}
		for offset := 0; len(states) > 1 && offset < e.Size(); offset++ {
			var same []int
			for _, k := range states {
				if i, found := places[c.emissionAt()+k*e.Size()+offset]; found && (same == nil || c.axes[i].unit == c.axes[same[0]].unit) {
					same = append(same, i)
				}
			}
			if len(same) > 1 {
				twins = append(twins, same)
			}
		}
	}
	return twins
}
