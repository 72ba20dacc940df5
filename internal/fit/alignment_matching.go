package fit

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// stateComparison compares each state of a model with each of a previous one, by what both say of the same rows.
// So it serves any family, lags and covariates, and tells apart states that differ only in their moves.
type stateComparison struct {
	rows, previousRows []float64   // the expected number in each state
	pairs              [][]pairSum // by state, and then by previous state
}

// pairSum adds up the rows. With γ and γ′ for the posteriors of the state and the previous one, and Δ for the difference of their log-densities:
type pairSum struct {
	overlap  float64 // √(γ·γ′)
	affinity float64 // γ / cosh(Δ/2), whose mean is close to the Bhattacharyya coefficient of the emissions
	distance float64 // γ·|Δ|, which keeps growing where the other two have vanished
}

// comparedRows is how many rows are decoded at once. Longer pieces take more memory, and lose the context of fewer rows at their ends.
const comparedRows = 1 << 14

func compareStates(w *pool.Worker, previous, m *model.Model, data *series.Data) (*stateComparison, error) {
	c := &stateComparison{rows: make([]float64, m.States()), previousRows: make([]float64, previous.States())}
	c.pairs = slices.Collect(slices.Chunk(make([]pairSum, m.States()*previous.States()), previous.States()))
	for from := 0; from < data.Len(); from += comparedRows {
		piece := data.Select(data.Cut([]series.Span{{From: from, To: min(from+comparedRows, data.Len())}}))
		legible := legibleTo(previous, piece)
		piece.Columns = legible.Columns // so that both densities are of the same cells
		before, err := decodeLeniently(w, previous, legible)
		if err != nil {
			return nil, err
		}
		now, err := decodeLeniently(w, m, piece)
		if err != nil {
			return nil, err
		}
		for row := range piece.Len() {
			w.PollAt(row)
			if before.rows.IsObserved(legible, row) && now.rows.IsObserved(piece, row) {
				c.add(before, now, row)
			}
		}
	}
	return c, nil
}

func (c *stateComparison) add(before, now *rowScores, row int) {
	const (
		negligible  = 1e-8 // a posterior; skipping those keeps the work about linear in the states
		maxDistance = 1e9  // in place of an infinite one
	)
	previous, current := before.posterior(row), now.posterior(row)
	floats.Add(c.previousRows, previous)
	floats.Add(c.rows, current)
	for k, weight := range current {
		for old := 0; weight > negligible && old < len(previous); old++ {
			difference := min(math.Abs(now.logDensities.Plane(k)[row]-before.logDensities.Plane(old)[row]), maxDistance)
			pair := &c.pairs[k][old]
			pair.overlap += math.Sqrt(weight * previous[old])
			pair.affinity += weight / math.Cosh(difference/2)
			pair.distance += weight * difference
		}
	}
}

// bestMatches gives each state a previous one of its own, for as long as there are any, so that they are as similar as can be.
// Overlap alone would not do: the previous model gives the rows of a new regime to whichever state is least unlike it.
// Among states that resemble none, such as one that the data no longer visits, the distance of their emissions decides.
func (c *stateComparison) bestMatches() []Match {
	const (
		distanceWeight = 0.05  // distance decides under a similarity of about its root; more would overrule fair matches
		tiny           = 1e-12 // in place of a divisor of 0
	)
	match := func(k, old int) Match {
		pair, rows := c.pairs[k][old], max(c.rows[k], tiny)
		return Match{old, min(1, pair.overlap/math.Sqrt(rows*max(c.previousRows[old], tiny))), min(1, pair.affinity/rows)}
	}
	size, furthest := max(len(c.rows), len(c.previousRows)), tiny
	costs := slices.Collect(slices.Chunk(make([]float64, size*size), size)) // the padding costs nothing
	for k, pairs := range c.pairs {
		for old, pair := range pairs {
			costs[k][old] = pair.distance / max(c.rows[k], tiny)
			furthest = max(furthest, costs[k][old])
		}
	}
	for k, pairs := range c.pairs {
		for old := range pairs {
			similarity := match(k, old).Similarity()
			costs[k][old] = distanceWeight*costs[k][old]/furthest - similarity*similarity
		}
	}
	matches := slices.Repeat([]Match{{Previous: Unmatched}}, len(c.rows))
	for k, old := range numeric.Assign(costs)[:len(matches)] {
		if old < len(c.previousRows) {
			matches[k] = match(k, old)
		}
	}
	return matches
}

// rowScores is what a model says of each row of some data.
type rowScores struct {
	rows         *emission.Rows
	logDensities kernel.Planes
	posteriors   []float64 // rows × states
}

func (d *rowScores) posterior(row int) []float64 {
	states := d.logDensities.Count()
	return d.posteriors[row*states:][:states]
}

// decodeLeniently lets sequences begin in any state. If the model's zeros rule the data out even so, it judges each row by its densities alone.
func decodeLeniently(w *pool.Worker, m *model.Model, data *series.Data) (*rowScores, error) {
	start, err := inference.GivenStart(m, slices.Repeat([]float64{1 / float64(m.States())}, m.States()))
	if err != nil {
		return nil, err
	}
	bound, err := inference.Bind(w, m, data, start)
	if err != nil {
		return nil, err
	}
	d := &rowScores{rows: bound.Rows}
	var evaluator emission.Evaluator
	evaluator.Reset(w, &m.Emission, bound.Rows)
	d.logDensities.Resize(m.States(), data.Len())
	evaluator.LogDensities(w, bound.Rows, 0, d.logDensities)
	d.posteriors, err = bound.Probabilities(w)
	if cause, ok := errors.AsType[*fault.Error](err); !ok || cause.Code != fault.Impossible {
		return d, err
	}
	for row := range data.Len() {
		posterior := d.posterior(row)
		for k := range posterior {
			posterior[k] = d.logDensities.Plane(k)[row]
		}
		numeric.Softmax(posterior)
	}
	return d, nil
}

// legibleTo returns a copy of some data that a model of other data does not refuse. A symbol that it lacks, or
// a zero that it has no probability for, is missing. A covariate that is absent, or unknown to it, is typical.
func legibleTo(m *model.Model, data *series.Data) *series.Data {
	out, e := data.Clone(), &m.Emission
	for d := range out.Columns {
		column := &out.Columns[d]
		known := placesIn(column.Symbols, e.SymbolsOf(d))
		refusesZeros := e.Family(d).TakesZeros && (e.Zeros == nil || !e.Zeros[d])
		column.Values = slices.Clone(column.Values)
		for row, x := range column.Values {
			if x == 0 && refusesZeros || known != nil && !math.IsNaN(x) && known[int(x)] < 0 {
				column.Values[row] = math.NaN()
			}
		}
	}
	out.Covariates = nil
	for _, v := range m.Variables() {
		out.Covariates = append(out.Covariates, legibleCovariate(v, data))
	}
	return out
}

func legibleCovariate(v covariate.Variable, data *series.Data) series.Covariate {
	values := slices.Repeat([]float64{v.Typical}, data.Len())
	if given := data.Covariate(v.Name); given != nil && (given.Symbols == nil) == (v.Values == nil) {
		places := placesIn(given.Symbols, v.Values)
		for row, x := range given.Values {
			switch {
			case math.IsNaN(x):
			case places == nil:
				values[row] = x
			case places[int(x)] >= 0:
				values[row] = float64(places[int(x)])
			}
		}
	}
	return series.Covariate{Name: v.Name, Column: series.Column{Values: values, Symbols: v.Values}, Time: v.Time}
}

// placesIn gives the place of each symbol in an alphabet, or −1.
func placesIn(symbols, alphabet []string) (places []int) {
	after := make(map[string]int, len(alphabet))
	for place, symbol := range alphabet {
		after[symbol] = place + 1
	}
	for _, symbol := range symbols {
		places = append(places, after[symbol]-1)
	}
	return places
}
