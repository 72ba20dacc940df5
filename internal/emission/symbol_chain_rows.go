package emission

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// bindContexts turns the codes of symbols into those of levels. A row is missing unless it and its whole context are
// observed. Pasts is nil, or gives for each sequence nil or the symbols before it, the latest first.
func (f symbolChain) bindContexts(w *pool.Worker, c *cells, data *series.Data, pasts [][]float64) {
	symbols, contexts, missing := int32(f.symbols), int32(f.contexts), int32(f.levels())
	for sequence, span := range data.Spans() {
		var before, known int
		if pasts != nil {
			before, known = f.context(pasts[sequence])
		}
		context := int32(before)
		for row := span.From; row < span.To; row++ {
			w.PollAt(row)
			symbol := c.codes[row]
			c.codes[row] = missing
			if symbol == symbols {
				known = 0
				continue
			}
			level := context*symbols + symbol
			if known >= f.order {
				c.codes[row] = level
			}
			context = level % contexts
			known++
		}
	}
	c.size = f.levels() + 1
}

// Level numbers a row of a symbol chain together with its context. It reports false if the row is not observed.
func (r *Rows) Level(row int) (level int, observed bool) {
	c := &r.parts[0]
	return int(c.codes[row]), int(c.codes[row]) != c.size-1
}

// RowsOfNewSymbols lists the rows of a symbol chain whose symbol is that of no earlier row, in any context.
func (r *Rows) RowsOfNewSymbols(earlier *Rows) (rows []int) {
	f := r.layout.symbolChain()
	seen := make([]bool, f.symbols)
	for level, count := range earlier.whole.frequencies[:f.levels()] {
		seen[level%f.symbols] = seen[level%f.symbols] || count > 0
	}
	for row := range r.length {
		if level, observed := r.Level(row); observed && !seen[level%f.symbols] {
			rows = append(rows, row)
		}
	}
	return rows
}

// contextShares gives the fraction of the rows of a symbol chain that follow each context, and nil for any other rows.
func (r *Rows) contextShares() []float64 {
	if !r.layout.IsSymbolChain() {
		return nil
	}
	f := r.layout.symbolChain()
	shares := make([]float64, f.contexts)
	for level, count := range r.whole.frequencies[:f.levels()] {
		shares[level/f.symbols] += float64(count)
	}
	floats.Scale(1/max(1, floats.Sum(shares)), shares)
	return shares
}

// ofSymbolChain is the residual of a row, under the states' probabilities in its own context.
func (r *Residuals) ofSymbolChain(row int, probabilities []float64) float64 {
	level, observed := r.rows.Level(row)
	if !observed {
		return math.NaN()
	}
	f, place := r.emission.symbolChain(), r.random.Float64()
	var lower, upper float64
	for k, weight := range probabilities {
		own, symbol := f.row(r.emission.Block(k), level/f.symbols), level%f.symbols
		lower += weight * (floats.Sum(own[:symbol]) + place*own[symbol])
		upper += weight * (floats.Sum(own[symbol+1:]) + (1-place)*own[symbol])
	}
	return numeric.NormalScore(lower, upper)
}
