package series

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// PlainSymbol writes an integer without its fraction, since programs save the code 1 as "1.0" in a column that has gaps.
// It leaves any other text as it is, and that includes codes such as "01.0" and "1e5".
func PlainSymbol(text string) string {
	integer, _, found := strings.Cut(text, ".")
	if !found {
		return text
	}
	if digits := strings.TrimPrefix(integer, "-"); digits == "" || strings.Trim(digits, "0123456789") != "" || digits[0] == '0' && digits != "0" {
		return text
	}
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || x != math.Trunc(x) || math.Abs(x) >= 1<<53 || strings.HasSuffix(text, ".") {
		return text
	}
	return strconv.FormatInt(int64(x), 10)
}

// UnifySymbols gives each integer one spelling, in a column that is still being built. That is the spelling in the
// known alphabet, which may be nil, or else the plain one. Spellings that the alphabet keeps apart stay apart.
func (c *Column) UnifySymbols(known []string) {
	fractional := func(symbol string) bool { return PlainSymbol(symbol) != symbol }
	if !slices.ContainsFunc(c.Symbols, fractional) && !slices.ContainsFunc(known, fractional) {
		return
	}
	spellings := make(map[string]string, len(known))
	for _, symbol := range known {
		spellings[symbol] = symbol
		if plain := PlainSymbol(symbol); spellings[plain] == "" {
			spellings[plain] = symbol
		}
	}
	unified, indexes, translation := c.Symbols[:0], map[string]int{}, make([]float64, len(c.Symbols))
	for i, symbol := range c.Symbols {
		if spellings[symbol] == "" {
			symbol = PlainSymbol(symbol)
		}
		if spelling, found := spellings[symbol]; found {
			symbol = spelling
		}
		if _, seen := indexes[symbol]; !seen {
			indexes[symbol], unified = len(unified), append(unified, symbol)
		}
		translation[i] = float64(indexes[symbol])
	}
	for row := 0; len(unified) < len(translation) && row < len(c.Values); row++ {
		if x := c.Values[row]; !math.IsNaN(x) {
			c.Values[row] = translation[int(x)]
		}
	}
	c.Symbols = unified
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
