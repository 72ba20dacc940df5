package emission

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/series"
)

// bindLevels codes a column by its distinct values, or by the alphabet if there is one.
func (c *cells) bindLevels(p *part, data *series.Data, alphabet map[string]int32) error {
	c.codes = make([]int32, data.Len())
	if alphabet != nil {
		c.size = len(alphabet) + 1
		c.raw = [][]float64{make([]float64, len(alphabet))}
		return codeSymbols(c.codes, data, p.column, alphabet)
	}
	if err := c.bindColumns(p, data); err != nil {
		return err
	}
	c.raw[0] = codeCounts(c.codes, c.raw[0])
	c.size = len(c.raw[0]) + 1
	return nil
}

func codeSymbols(codes []int32, data *series.Data, column int, alphabet map[string]int32) error {
	const unknown = -1
	symbols := data.Columns[column].Symbols
	translation := make([]int32, len(symbols))
	for i, symbol := range symbols {
		code, ok := alphabet[symbol]
		if translation[i] = code; !ok {
			translation[i] = unknown
		}
	}
	for row, value := range data.Columns[column].Values {
		switch {
		case math.IsNaN(value):
			codes[row] = int32(len(alphabet))
		case symbols == nil:
			return fault.Errorf(fault.InvalidData, "observations: column %d holds numbers, not symbols", column)
		case translation[int(value)] == unknown:
			return fault.Errorf(fault.UnknownSymbol, "%s: %.80q is not among the symbols", data.Cell(row, column), symbols[int(value)])
		default:
			codes[row] = translation[int(value)]
		}
	}
	return nil
}

// codeCounts fills codes and returns the distinct counts, in the order of their first rows.
func codeCounts(codes []int32, counts []float64) (levels []float64) {
	var small [1024]int32 // most counts are small, and a map costs ten times as much
	large := map[float64]int32{}
	for row, count := range counts {
		var seen int32 // the code, from 1
		switch {
		case math.IsNaN(count):
			codes[row] = -1
			continue
		case count < float64(len(small)):
			if seen = small[int(count)]; seen == 0 {
				small[int(count)] = int32(len(levels)) + 1
			}
		default:
			if seen = large[count]; seen == 0 {
				large[count] = int32(len(levels)) + 1
			}
		}
		if seen == 0 {
			levels = append(levels, count)
			seen = int32(len(levels))
		}
		codes[row] = seen - 1
	}
	for row, code := range codes {
		if code < 0 {
			codes[row] = int32(len(levels))
		}
	}
	return levels
}

// SortSymbols returns symbols in order: by value if all are numbers, and otherwise as text.
func SortSymbols(symbols []string) []string {
	sorted, values := slices.Sorted(slices.Values(symbols)), map[string]float64{}
	for _, symbol := range sorted {
		value, err := strconv.ParseFloat(symbol, 64)
		if err != nil {
			return sorted
		}
		values[symbol] = value
	}
	slices.SortStableFunc(sorted, func(a, b string) int { return cmp.Compare(values[a], values[b]) })
	return sorted
}
