package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/pool"
)

// Score is the derivative of the objective along one coordinate, with the evidence that it rests on.
type Score struct {
	Gradient float64
	// Rows is the expected number of rows or moves that bear on the coordinate.
	Rows float64
	// Information is about what those would say of it if the states were known. For a rare outcome, that is its expected count.
	Information float64
}

// Gradient finds scores in a chart by Fisher's identity: the log-likelihood has the gradient of the expected
// complete-data log-likelihood, in which an E-step's weights are constants. It takes central differences of that, which needs no
// further pass over the data. It belongs to one goroutine, and its methods are called in this order: Prepare, the E-step, Finish.
type Gradient struct {
	// Model and Contrasts are for the E-step.
	Model     *Model
	Contrasts emission.Contrasts

	chart       *Chart
	logPrior    func(*Model) float64
	coordinates []float64
	count       int
	sides       [2]*Model
	chains      [2]Markov
}

// gradientStep trades the error of a central difference, about its square, against the rounding that second differences magnify.
const gradientStep = 1.0 / (1 << 10)

// NewGradient takes what a prior adds to the log-likelihood, or nil.
func NewGradient(logPrior func(*Model) float64) *Gradient { return &Gradient{logPrior: logPrior} }

// Prepare readies the scores of the first so many coordinates, at a point. All the charts of one Gradient must have the same origin.
func (g *Gradient) Prepare(w *pool.Worker, c *Chart, coordinates []float64, count int) error {
	if g.Model == nil {
		g.Model, g.sides = c.Scratch(), [2]*Model{c.Scratch(), c.Scratch()}
	}
	g.chart, g.coordinates, g.count = c, append(g.coordinates[:0], coordinates...), count
	g.Contrasts.Reset()
	for i, a := range c.axes[:count] {
		if a.Parameter == nil {
			continue
		}
		w.Poll()
		g.straddle(i)
		if err := g.Contrasts.Append(&g.Model.Emission, g.sides[0].Emission.Values, g.sides[1].Emission.Values); err != nil {
			return err
		}
	}
	return c.Move(w, g.Model, coordinates)
}

// straddle sets the values of the sides, a step below and above the point along one axis.
func (g *Gradient) straddle(i int) {
	centre := g.coordinates[i]
	for side, step := range [2]float64{-gradientStep, gradientStep} {
		g.coordinates[i] = centre + step
		g.chart.write(g.sides[side].values, g.coordinates)
		if g.chart.axes[i].Parameter == nil || g.logPrior != nil {
			g.sides[side].deriveStart()
		}
	}
	g.coordinates[i] = centre
}

// Finish gives the scores. PhaseCounts is the E-step's starts and moves in the model's first-order form.
func (g *Gradient) Finish(w *pool.Worker, e Expectation, phaseCounts []float64) []Score {
	m, scores := g.Model, make([]Score, g.count)
	if m.StationaryStart && m.Logit.Design != nil {
		e.Starts.AddGradient(w, e.Logit)
	}
	_, _, sums := Split(e.Statistics, m.States())
	sums = sums[m.States()*e.Rows.StatsSize():]
	for i, a := range g.chart.axes[:g.count] {
		w.Poll()
		if a.Parameter == nil || g.logPrior != nil {
			g.straddle(i)
		}
		switch {
		case a.Parameter != nil:
			scores[i] = Score{sums[1] / (2 * gradientStep), sums[0], sums[2] / (4 * gradientStep * gradientStep)}
			sums = sums[emission.ContrastSums:]
		case m.Logit.Design != nil && a.Position > 0:
			scores[i] = g.logitScore(e, a)
		default:
			scores[i] = g.chainScore(e, a, phaseCounts)
		}
		if g.logPrior != nil {
			pull := (g.logPrior(g.sides[1]) - g.logPrior(g.sides[0])) / (2 * gradientStep)
			scores[i].Gradient += pull
			scores[i].Information += math.Abs(pull) // at a maximum, the pseudocount less what the row's others take back
		}
	}
	return scores
}

// chainScore covers a start vector, a stationary start and dwell times alike, since the first-order form has them all.
func (g *Gradient) chainScore(e Expectation, a axis, phaseCounts []float64) Score {
	counts := e.Statistics[a.Position:][:a.Size]
	score := Score{Rows: floats.Sum(counts), Information: counts[a.entry]}
	if g.Model.Logit.Design != nil {
		score.Gradient = logRatios(phaseCounts, g.sides[0].Start, g.sides[1].Start)
	} else {
		below, above := g.sides[0].Expand(&g.chains[0]), g.sides[1].Expand(&g.chains[1])
		score.Gradient = logRatios(phaseCounts, below.Start, above.Start) +
			logRatios(phaseCounts[below.States():], below.Chain.Into(0).Values, above.Chain.Into(0).Values)
	}
	score.Gradient /= 2 * gradientStep
	return score
}

// logRatios is Σ count·log(above/below).
func logRatios(counts, below, above []float64) (sum float64) {
	for i, low := range below {
		if high := above[i]; high != low && counts[i] > 0 && min(low, high) > 0 {
			sum += counts[i] * math.Log1p((high-low)/low)
		}
	}
	return sum
}

// logitScore reads a derivative that the E-step has gathered.
func (g *Gradient) logitScore(e Expectation, a axis) Score {
	states, design := g.Model.States(), g.Model.Logit.Design
	move, coefficient, unit := a.position()-states, 0, a.unit
	if slope := a.Position - g.chart.slopesAt(); slope >= 0 {
		move, coefficient = slope/design.Len(), 1+slope%design.Len()
		unit *= design.Units[coefficient-1]
	}
	from, to := move/states, move%states
	_, moves, _ := Split(e.Statistics, states)
	departures := e.Departures(from)
	return Score{unit * e.Logit.Gradient(from, to, coefficient), departures, min(moves[move], departures-moves[move])}
}

// Rescaled returns a chart whose coordinates are finer wherever one row says much of them, as a count in the millions does of its
// rate, so that one small step suits them all. It returns c itself if they are fine enough.
func (c *Chart) Rescaled(scores []Score) *Chart {
	const maxRowInformation, maxShrinking = 64, 1e-6 // a step that was far too long says little of the right one
	out := c
	for i, score := range scores {
		if c.axes[i].Parameter != nil && score.Information > maxRowInformation*score.Rows {
			if out == c {
				out = &Chart{c.origin, c.fixed, slices.Clone(c.axes)}
			}
			out.axes[i].unit *= powerOfTwo(max(maxShrinking, math.Sqrt(score.Rows/score.Information)))
		}
	}
	return out
}
