package emission

import (
	"math"
	"slices"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// bindLevels codes a column by its distinct values, or by the alphabet if there is one.
func (c *cells) bindLevels(w *pool.Worker, p *part, data *series.Data) error {
	c.codes = make([]int32, data.Len())
	if alphabet := p.alphabet; alphabet != nil {
		c.size = len(alphabet) + 1
		c.raw = [][]float64{make([]float64, len(alphabet))}
		return codeSymbols(c.codes, data, p.column, alphabet)
	}
	if err := c.bindColumns(p, data); err != nil {
		return err
	}
	c.values = c.raw[0]
	c.raw[0] = codeNumbers(w, c.codes, c.values)
	c.size = len(c.raw[0]) + 1
	return nil
}

func codeSymbols(codes []int32, data *series.Data, column int, alphabet map[string]int32) error {
	const unknown = -1
	symbols := data.Columns[column].Symbols
	translation := slices.Repeat([]int32{unknown}, len(symbols))
	for i, symbol := range symbols {
		if code, ok := alphabet[symbol]; ok {
			translation[i] = code
		}
	}
	for row, value := range data.Columns[column].Values {
		switch {
		case math.IsNaN(value):
			codes[row] = int32(len(alphabet))
		case symbols == nil:
			return fault.Errorf(fault.InvalidData, "observations: %s holds numbers, not symbols", data.Title(column))
		case translation[int(value)] == unknown:
			return fault.Errorf(fault.UnknownSymbol, "%s: %.80q is not among the symbols; send unknown_symbols=missing to read such cells as missing",
				data.Cell(row, column), symbols[int(value)])
		default:
			codes[row] = translation[int(value)]
		}
	}
	return nil
}

// codeNumbers fills codes and returns the distinct values, in the order of their first rows.
func codeNumbers(w *pool.Worker, codes []int32, values []float64) (levels []float64) {
	const missing = -1
	// Both hold codes plus 1. Most tabulated values are small counts, and a map costs ten times as much as an array.
	var small [1024]int32
	other := map[float64]int32{}
	for row, x := range values {
		switch {
		case x >= 0 && x < float64(len(small)) && x == math.Floor(x):
			if small[int(x)] == 0 {
				levels = append(levels, x)
				small[int(x)] = int32(len(levels))
			}
			codes[row] = small[int(x)] - 1
		case math.IsNaN(x):
			codes[row] = missing
		default:
			w.PollAt(row)
			code := other[x]
			if code == 0 {
				levels = append(levels, x)
				code = int32(len(levels))
				other[x] = code
			}
			codes[row] = code - 1
		}
	}
	for row, code := range codes {
		if code == missing {
			codes[row] = int32(len(levels))
		}
	}
	return levels
}
