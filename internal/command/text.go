package command

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/width"

	"github.com/hmmd/hmmd/internal/fault"
)

// page is a report that is being written. All text reaches it through printable.
type page struct{ strings.Builder }

// lineWidth is where sentences wrap.
const lineWidth = 100

func (p *page) heading(text string) { p.WriteString("\n" + printable(text) + "\n") }

// sentence wraps a text, with a prefix on its first line and as many spaces on the others.
func (p *page) sentence(prefix, format string, args ...any) {
	line := prefix
	for i, word := range strings.Split(printable(fmt.Sprintf(format, args...)), " ") {
		if i > 0 && cellWidth(line+word) >= lineWidth {
			p.WriteString(line + "\n")
			line = strings.Repeat(" ", len(prefix))
		} else if i > 0 {
			line += " "
		}
		line += word
	}
	p.WriteString(line + "\n")
}

// table aligns its first columns, of which there are so many, to the left, and the others to the right.
func (p *page) table(left int, rows [][]string) {
	const maxCell = 60 // characters
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			if characters := []rune(cell); len(characters) > maxCell {
				cell = string(characters[:maxCell-1]) + "…"
			}
			row[i] = printable(cell)
			widths[i] = max(widths[i], cellWidth(row[i]))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			padding := strings.Repeat(" ", widths[i]-cellWidth(cell))
			if i < left {
				line.WriteString("  " + cell + padding)
			} else {
				line.WriteString("  " + padding + cell)
			}
		}
		p.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
}

// cellWidth is how many columns of a terminal a text takes.
func cellWidth(text string) (columns int) {
	for _, r := range text {
		columns++
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			columns++
		}
	}
	return columns
}

// number has four significant digits, or all those before the point, and an exponent only if it is huge or tiny.
func number(x float64) string { return significant(x, 4) }

func significant(x float64, digits int) string {
	size := math.Abs(x)
	if size < 1e-4 || size >= 1e9 {
		return strconv.FormatFloat(x, 'g', digits, 64)
	}
	return strconv.FormatFloat(x, 'f', max(digits-1-int(math.Floor(math.Log10(size))), 0), 64)
}

// probability has three decimals, or up to six if it takes those to tell it from 0 or 1.
func probability(p float64) string { return probabilities([]float64{p})(p) }

// probabilities gives a table one format, with the decimals that any of its cells needs.
func probabilities(cells []float64) func(float64) string {
	decimals := 3
	for _, p := range cells {
		if distance := min(p, 1-p); distance >= 1e-6 {
			decimals = max(decimals, min(1-int(math.Floor(math.Log10(distance))), 6))
		}
	}
	return func(p float64) string { return strconv.FormatFloat(p, 'f', decimals, 64) }
}

func twoDecimals(x float64) string { return strconv.FormatFloat(x, 'f', 2, 64) }

// optional shows a figure that may be undefined.
func optional(x *float64, format func(float64) string) string {
	if x == nil {
		return "-"
	}
	return format(*x)
}

func counted(count int, noun string) string {
	return humanize.Comma(int64(count)) + " " + fault.Noun(count, noun)
}
