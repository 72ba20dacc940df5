package sheet

import (
	"math"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// marks are the texts and numbers that stand for a missing cell.
type marks struct {
	texts   []string
	values  []float64
	symbols map[string]int // the known alphabet, for which the usual marks do not hold
}

var usualMarks = []string{"NA", "NaN", "N/A", "#N/A", "null"}

func newMarks(extra, symbols []string) marks {
	m := marks{symbols: tally(symbols)}
	for _, mark := range usualMarks {
		if !slices.ContainsFunc(symbols, func(symbol string) bool { return strings.EqualFold(symbol, mark) }) {
			m.texts = append(m.texts, mark)
		}
	}
	for _, mark := range extra {
		if x, ok := roughValue(mark); ok {
			m.values = append(m.values, x)
		} else {
			m.texts = append(m.texts, strings.TrimSpace(mark))
		}
	}
	return m
}

func (m *marks) hasText(cell string) bool {
	return cell == "" || slices.ContainsFunc(m.texts, func(mark string) bool { return strings.EqualFold(mark, cell) })
}

// Missing reports whether a cell is empty or has a mark of a missing one.
func (s *Sheet) Missing(cell string) bool {
	if len(s.marks.values) > 0 {
		if x, ok := roughValue(cell); ok {
			return slices.Contains(s.marks.values, x)
		}
	}
	return s.marks.hasText(cell)
}

// isGap also takes the lone point that FRED, SAS and Stata write for a missing number. Among symbols that is a full stop.
func (s *Sheet) isGap(cell string) bool {
	return cell == "." && s.options.Cells != Symbols || s.Missing(cell)
}

// Symbol normalises a cell, unless the known alphabet has it as it is. Systems store accents in two ways, so it
// takes Unicode NFC, and it writes an integer under a decimal comma as it is written under a point.
func (s *Sheet) Symbol(cell string) string {
	if s.bareQuotes {
		cell = strings.ReplaceAll(cell, hiddenQuote, `"`)
	}
	normal := norm.NFC.String(cell)
	if integer, found := strings.CutSuffix(cell, ",0"); found && s.numbers.comma && isNumber(integer) {
		normal = integer + ".0"
	}
	if normal != cell && s.marks.symbols[cell] == 0 {
		return normal
	}
	return cell
}

// Number reads a column's cell as a finite number, or as NaN if it is missing. Any number but 0 must have the column's unit.
func (s *Sheet) Number(cell string, position int) (x float64, ok bool) {
	x, ok = s.numbers.plain(cell)
	if ok && s.allPlain {
		return x, true
	}
	if !ok && s.marks.hasText(cell) {
		return math.NaN(), true
	}
	var unit string
	if !ok {
		x, unit, ok = s.numbers.decorated(cell)
	}
	if ok && slices.Contains(s.marks.values, x) || !ok && s.isGap(cell) { // a mark may have the other decimal mark
		return math.NaN(), true
	}
	return x, ok && (unit == s.Columns[position].unit || x == 0)
}

// Boolean reads true as 1 and false as 0, in any letter case.
func Boolean(cell string) (x float64, ok bool) {
	if strings.EqualFold(cell, "true") {
		return 1, true
	}
	return 0, strings.EqualFold(cell, "false")
}

// NotNumber says why Number refused a cell, and what would mend it.
func (s *Sheet) NotNumber(cell string, position int) string {
	_, unit, readable := s.numbers.decorated(cell)
	_, _, byOtherMark := numberFormat{comma: !s.numbers.comma, settled: true}.decorated(cell)
	switch {
	case readable:
		return quote(cell) + " has " + describeUnit(unit) + ", and the column's first rows have " + describeUnit(s.Columns[position].unit) +
			"; give them all one unit, or list the cell in missing if it marks a gap"
	case s.Columns[position].Kind == Symbol:
		return quote(cell) + " is not a number; symbols need emission_type=discrete, and columns chooses others"
	case formOf(cell) == dated:
		return quote(cell) + " is a date or a time; name its column in index, and not in columns"
	case byOtherMark || formOf(cell) == numeric && strings.ContainsAny(cell, ".,") && strings.Trim(strings.TrimLeft(cell, "+-"), "0123456789.,") == "":
		return quote(cell) + " is not a number whose decimal mark is " + quote(string(s.Decimal)) + "; send decimal=comma or decimal=point"
	}
	return quote(cell) + " is not a finite number; if it marks a gap, list it as missing (missing=" + quote(cell) + "); if its line is not data, see header, skip and skip_footer"
}
