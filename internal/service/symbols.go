package service

import (
	"math"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/series"
)

// parseUnknownSymbols reports whether unknown symbols are read as missing. It takes the default.
func parseUnknownSymbols(asked *api.UnknownSymbols, missing bool) (bool, error) {
	switch {
	case asked == nil:
		return missing, nil
	case !asked.Valid():
		return false, fault.Errorf(fault.InvalidField, "unknown_symbols is %.40q, and must be refuse or missing", *asked)
	}
	return *asked == api.UnknownSymbolsMissing, nil
}

// dropUnknownSymbols makes a cell missing if its column has an alphabet that lacks it, and warns of how many there were.
// It marks their rows, apart from any that are held out, or returns nil if there are none.
func dropUnknownSymbols(data *series.Dataset, spec emission.Spec) (marks []bool) {
	alphabets := [][]string{spec.Symbols}
	if spec.ColumnTypes != nil {
		alphabets = convertAll(spec.ColumnTypes, func(column emission.ColumnType) []string { return column.Symbols })
	}
	count, example := 0, ""
	for _, part := range data.Parts() {
		for d, column := range part.Responses.Columns {
			if d >= len(alphabets) || alphabets[d] == nil || column.Symbols == nil {
				continue
			}
			known := knownSymbols(column.Symbols, alphabets[d])
			for row, code := range column.Values {
				if math.IsNaN(code) || known[int(code)] {
					continue
				}
				if count == 0 {
					example = column.Symbols[int(code)]
				}
				column.Values[row] = math.NaN()
				count++
				if part == data {
					if marks == nil {
						marks = make([]bool, len(column.Values))
					}
					marks[row] = true
				}
			}
		}
	}
	if count > 0 {
		data.Warnings = append(data.Warnings, fault.Warnf("unknown_symbols", "cells with unknown symbols, such as %.40q, were read as missing: %d", example, count))
	}
	return marks
}

// knownSymbols marks those that are in an alphabet.
func knownSymbols(symbols, alphabet []string) []bool {
	members := make(map[string]bool, len(alphabet))
	for _, symbol := range alphabet {
		members[symbol] = true
	}
	return convertAll(symbols, func(symbol string) bool { return members[symbol] })
}
