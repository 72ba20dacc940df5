package sheet

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/input/decimal"
)

// numberFormat is how a file spells numbers. It reduces a cell to digits, which package decimal converts.
type numberFormat struct {
	comma   bool // the decimal mark is a comma
	settled bool // the decimal mark is known, so the other mark may group thousands
}

var byPoint, byComma = numberFormat{settled: true}, numberFormat{comma: true, settled: true}

// plain reads a number as programs write it, with no mark but the decimal one.
func (f numberFormat) plain(cell string) (float64, bool) { return decimal.Parse(cell, f.mark()) }

func (f numberFormat) mark() byte {
	if f.comma {
		return ','
	}
	return '.'
}

var (
	groupedBeforePoint = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:[, '’]\d{3})+(?:\.\d*)?$`)
	groupedBeforeComma = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:[. '’]\d{3})+(?:,\d*)?$`)
)

// typeset reads a number that is formatted for people: with a true minus sign, full-width digits or thousands in groups.
func (f numberFormat) typeset(cell string) (float64, bool) {
	return f.plain(f.ungroup(strings.Map(plainRune, cell)))
}

// ungroup removes the marks between thousands.
func (f numberFormat) ungroup(text string) string {
	grouped, marks := groupedBeforePoint, ", '’"
	if f.comma {
		grouped, marks = groupedBeforeComma, ". '’"
	}
	if !strings.ContainsAny(text, marks) || !f.settled && strings.Contains(text, ",") || !grouped.MatchString(text) {
		return text
	}
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(marks, r) }), "")
}

func plainRune(r rune) rune {
	switch {
	case r <= unicode.MaxASCII:
		return r
	case r == '−':
		return '-'
	case unicode.IsSpace(r):
		return ' '
	}
	return cmp.Or(width.LookupRune(r).Narrow(), r)
}

// roughValue reads a number before the decimal mark is known.
func roughValue(cell string) (float64, bool) {
	return numberFormat{comma: strings.Contains(cell, ",")}.plain(strings.TrimSpace(cell))
}

// roughValues leaves out the cells that are not plain numbers.
func roughValues(cells []string) (values []float64) {
	for _, cell := range cells {
		if x, ok := roughValue(cell); ok {
			values = append(values, x)
		}
	}
	return values
}

// findDecimal settles the decimal mark by the first number that can be read in only one way. The columns to be read are tried first.
func (s *Sheet) findDecimal(rows []record) error {
	s.numbers = numberFormat{s.Decimal == ',', s.Decimal != 0}
	var doubt error
	positions := slices.Concat(s.Covariates, s.Chosen)
	read := len(positions)
	for position := range s.Columns {
		positions = append(positions, position)
	}
	for i, position := range positions {
		for row := 0; row < len(rows) && !s.numbers.settled; row++ {
			cell := rows[row].cell(position)
			if !strings.ContainsAny(cell, ".,") || i >= read && s.Columns[position].Kind != Number || s.Missing(cell) {
				continue
			}
			_, _, point := byPoint.decorated(cell)
			_, _, comma := byComma.decorated(cell)
			// Spreadsheets delimit with semicolons in the locales where the point groups thousands.
			if point != comma {
				s.numbers, doubt = numberFormat{comma, true}, nil
			} else if point && doubt == nil && (i < len(s.Covariates) || i < read && !s.Symbolic) && (s.Delimiter == ';' || strings.Contains(cell, ",")) {
				doubt = fault.Errorf(Ambiguous, "line %d, %s: the mark in %s may be decimal, or may group thousands; send decimal=comma or decimal=point",
					rows[row].line, s.Title(position), quote(cell))
			}
		}
	}
	s.Decimal = s.numbers.mark()
	return doubt
}
