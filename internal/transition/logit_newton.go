package transition

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/simplex"
)

// Fixed marks what a fit holds of a matrix and of its slopes. A row of the matrix is held whole, or only in its zeros.
type Fixed struct{ Moves, Slopes []bool }

const (
	// settled is the information below which a move is left as it is: it never happens, or the covariates decide it. That
	// gives up about as many nats, and keeps the move from being driven ever further towards 0 and 1.
	settled = 5e-4
	// minTypical is where a probability at the typical covariates stops falling. One more step cannot take it to simplex.Floor.
	minTypical, maxLogOddsStep = 1e-80, 20
)

// coefficient names one of a move's: its log-odds at the typical covariates for f = 0, and otherwise standardised slope f−1.
type coefficient struct{ to, f int }

// newton is the M-step of the moves out of one state, and its memory.
type newton struct {
	Logit
	a          Matrix
	statistics LogitStatistics
	from       int
	free       []coefficient
	damping    []float64 // for each move, a factor on its own block of the information
	factor     numeric.Matrix
	step, logs []float64
}

var newtons = sync.Pool{New: func() any { return new(newton) }}

// Improve takes one damped Newton step for each state, from the parameters that the statistics were gathered under. It may overshoot.
func (l Logit) Improve(w *pool.Worker, a Matrix, statistics LogitStatistics, fixed Fixed) {
	n := newtons.Get().(*newton)
	defer newtons.Put(n)
	n.Logit, n.a, n.statistics = l, a, statistics
	for from := range l.States {
		w.Poll()
		n.choose(from, fixed)
		for to := range l.States {
			if n.isSettled(to) {
				n.free = slices.DeleteFunc(n.free, func(c coefficient) bool { return c.to == to })
			}
		}
		if n.solve() && (!n.restrain() || n.solve()) {
			n.apply(fixed)
		}
	}
}

// choose lists the free coefficients of a state, move by move.
func (n *newton) choose(from int, fixed Fixed) {
	n.from, n.free, n.damping = from, n.free[:0], n.damping[:0]
	reference := n.a.Reference(from)
	for to, probability := range n.a.Row(from) {
		n.damping = append(n.damping, 1)
		move := from*n.States + to
		if to == reference || probability == 0 {
			continue
		}
		if !fixed.Moves[move] {
			n.free = append(n.free, coefficient{to, 0})
		}
		for f := range n.Design.Len() {
			if !fixed.Slopes[move*n.Design.Len()+f] {
				n.free = append(n.free, coefficient{to, 1 + f})
			}
		}
	}
}

func (n *newton) information(c, d coefficient) float64 {
	return n.statistics.Information(n.from, c.to, c.f, d.to, d.f)
}

// weight is Σ n·p·(1−p) for a move.
func (n *newton) weight(to int) float64 { return n.information(coefficient{to, 0}, coefficient{to, 0}) }

// isSettled reports whether a move is all but certain at every row, and the data does not contradict it.
func (n *newton) isSettled(to int) bool {
	weight := n.weight(to)
	if weight > settled {
		return false
	}
	for f := range n.statistics.width {
		if math.Abs(n.statistics.Gradient(n.from, to, f)) > 2*weight {
			return false
		}
	}
	// A rare move that is seen more often than predicted is on its way up.
	return n.statistics.Count(n.from, to) > 2*settled || n.statistics.Gradient(n.from, to, 0) <= 0
}

// factorise takes the Cholesky factor of the damped information, and reports whether there is one.
func (n *newton) factorise() bool {
	const relativeRidge, ridge = 1e-11, 1e-9 // they hold still what the data says nothing of; more would slow steep slopes
	size := len(n.free)
	n.factor = numeric.NewMatrix(slices.Grow(n.factor.Cells[:0], size*size)[:size*size], size)
	for i, c := range n.free {
		row := n.factor.Row(i)
		for j, d := range n.free[:i+1] {
			row[j] = n.information(c, d)
			if c.to == d.to {
				row[j] *= n.damping[c.to]
			}
		}
		row[i] += relativeRidge*row[i] + ridge*n.damping[c.to]
	}
	return size > 0 && n.factor.Cholesky()
}

// solve finds the step, and reports whether there is one.
func (n *newton) solve() bool {
	if !n.factorise() {
		return false
	}
	n.step = n.step[:0]
	for i, c := range n.free {
		row := n.factor.Row(i)
		n.step = append(n.step, (n.statistics.Gradient(n.from, c.to, c.f)-numeric.Dot(n.step, row))/row[i])
	}
	for i := len(n.step) - 1; i >= 0; i-- {
		row := n.factor.Row(i)
		n.step[i] /= row[i]
		floats.AddScaled(n.step[:i], -n.step[i], row[:i])
	}
	return !floats.HasNaN(n.step)
}

// restrain damps the moves whose step is too long to trust, holds log-odds that have reached minTypical, and reports whether it
// did either. For a move that is r times too rare, Newton's step in the log-odds is about r, and the right one is log r.
func (n *newton) restrain() (changed bool) {
	const trusted = 10 // a change of the predictor at the edge of the covariates' range, beyond its present size there
	row, reference := n.a.Row(n.from), n.a.Reference(n.from)
	for to := range n.States {
		var squares, farthest, present float64
		for i, c := range n.free {
			if c.to == to {
				farthest += math.Abs(n.step[i])
			}
		}
		if farthest <= 1 { // no feature of the training data is beyond ±1
			continue
		}
		for i, c := range n.free {
			for j, d := range n.free {
				if c.to == to && d.to == to {
					squares += n.step[i] * n.step[j] * n.information(c, d)
				}
			}
		}
		for f, slope := range n.Of(n.from, to) {
			present += math.Abs(slope * n.Design.Units[f])
		}
		// The typical change is the root mean square over the rows at which the move is in doubt.
		typical := math.Sqrt(max(squares, 0) / (n.weight(to) + simplex.Negligible))
		if length := max(typical, farthest/(trusted+present)); length > 1 {
			n.damping[to], changed = length/(1+math.Log(length)), true
		}
	}
	for i, c := range slices.Backward(n.free) {
		falling := n.step[i] < 0 && row[c.to] < minTypical
		rising := n.step[i] > 0 && row[reference] < minTypical*row[c.to]
		if c.f == 0 && (falling || rising) {
			n.free, changed = slices.Delete(n.free, i, i+1), true
		}
	}
	return changed
}

func (n *newton) apply(fixed Fixed) {
	length := 1.0
	for i, c := range n.free {
		if c.f == 0 {
			length = min(length, maxLogOddsStep/math.Abs(n.step[i]))
		}
	}
	n.logs = numeric.Logs(n.logs, n.a.Row(n.from))
	for i, c := range n.free {
		if c.f == 0 {
			n.logs[c.to] += length * n.step[i]
		} else {
			n.Of(n.from, c.to)[c.f-1] += length * n.step[i] / n.Design.Units[c.f-1]
		}
	}
	setFromLogs(n.a.Row(n.from), n.logs, fixed.Moves[n.from*n.States:])
}

// setFromLogs makes the entries of a row that are not fixed proportional to the exponentials of some logs, which it overwrites.
func setFromLogs(row, logs []float64, fixed []bool) {
	peak := logZero
	for to, log := range logs {
		if !fixed[to] {
			peak = max(peak, log)
		}
	}
	for to, log := range logs {
		logs[to] = math.Exp(log - peak)
	}
	simplex.Estimate(row, logs, fixed, 0, simplex.Floor)
}

// Separation is a move that a feature decides, at all its values or at some. The likelihood then rises without end along its slope.
type Separation struct{ From, To, Feature int }

// Separations finds them at a maximum of the likelihood. Their mark is a steep slope that is yet far smaller than its standard
// error, or one that has run into a bound.
func (l Logit) Separations(w *pool.Worker, a Matrix, statistics LogitStatistics, fixed Fixed) (found []Separation) {
	const steep, maxScore, seen = 5, 0.25, 0.5 // a standardised slope, its ratio to its standard error, and a count of moves
	n := newton{Logit: l, a: a, statistics: statistics}
	for from := range l.States {
		w.Poll()
		n.choose(from, fixed)
		if !n.factorise() {
			continue
		}
		n.factor.InvertLower()
		steepest, features := make([]float64, l.States), make([]int, l.States)
		for i, c := range n.free {
			if c.f == 0 || min(statistics.Count(from, c.to), statistics.Count(from, a.Reference(from))) < seen {
				continue
			}
			variance := 0.0
			for j := i; j < len(n.free); j++ {
				variance += n.factor.Row(j)[i] * n.factor.Row(j)[i]
			}
			slope := math.Abs(l.Of(from, c.to)[c.f-1] * l.Design.Units[c.f-1])
			bounded := n.weight(c.to) < 2*settled || math.Abs(a.logOdds(from, c.to)) > -math.Log(minTypical)
			if slope > max(steep, steepest[c.to]) && (bounded || slope < maxScore*math.Sqrt(variance)) {
				steepest[c.to], features[c.to] = slope, c.f-1
			}
		}
		for to, slope := range steepest {
			if slope > 0 {
				found = append(found, Separation{from, to, features[to]})
			}
		}
	}
	return found
}
