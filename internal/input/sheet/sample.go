package sheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// How many records are read to find the delimiter, and to find the rest.
const delimiterRows, sampleRows = 200, 1000

// record is a line from the top of the file that is not empty. A quoted cell can make it several.
type record struct {
	cells    []string // without the spaces around them
	line     int
	lastLine int // of the record, or of any lines that were merged into it
	from, to int // in the text
}

// sample reads the first records. A line with a stray quote, as a title may have, is one cell.
func (s *Sheet) sample(d Delimiter, maxRecords int) (records []record) {
	head := s.text[:min(len(s.text), maxRow)]
	if end := bytes.LastIndexByte(head, '\n'); len(head) < len(s.text) && end > 0 {
		head = head[:end]
	}
	reader := d.reader(bytes.NewReader(head))
	for len(records) < maxRecords {
		r := record{from: int(reader.InputOffset())}
		cells, err := reader.Read()
		r.cells, r.to = cells, int(reader.InputOffset())
		r.from = r.to - len(bytes.TrimLeft(head[r.from:r.to], "\n"))
		if cause, ok := errors.AsType[*csv.ParseError](err); ok {
			r.cells, r.line = []string{s.source(r)}, cause.StartLine
		} else if err != nil {
			break
		} else {
			r.line, _ = reader.FieldPos(0)
		}
		r.line, r.cells = s.lineOf(r.line), trimCells(r.cells, d)
		r.lastLine = r.line + bytes.Count(bytes.TrimRight(head[r.from:r.to], "\n"), newline)
		if r.filled() > 0 {
			records = append(records, r)
		}
	}
	return records
}

// lineOf turns a line of the text into that of the file.
func (s *Sheet) lineOf(line int) int {
	if s.oneLine {
		return s.firstLine
	}
	if s.lines != nil {
		return int(s.lines[line-1])
	}
	return s.firstLine + line - 1
}

// trimCells removes the white space around each cell. Spaces at the end of a line make no cell.
func trimCells(cells []string, d Delimiter) []string {
	visible := func(b byte) bool { return '!' <= b && b <= '~' }
	for i, cell := range cells {
		if cell != "" && (!visible(cell[0]) || !visible(cell[len(cell)-1])) { // few cells need the call
			cells[i] = strings.TrimSpace(cell)
		}
	}
	if last := len(cells) - 1; d == ' ' && last > 0 && cells[last] == "" {
		return cells[:last]
	}
	return cells
}

func (s *Sheet) source(r record) string { return strings.TrimRight(string(s.text[r.from:r.to]), "\n") }

func (r record) cell(position int) string {
	if position < len(r.cells) {
		return r.cells[position]
	}
	return ""
}

func (r record) filled() int { return count(r.cells, func(cell string) bool { return cell != "" }) }

// extent counts the cells up to the last that is not empty.
func extent(cells []string) int {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return len(cells)
}

func (r record) isComment() bool {
	first := r.cells[0]
	prose := len(r.cells) == 1 && strings.HasPrefix(first, "#") && strings.Contains(first, " ")
	return prose || first == "#" && len(r.cells) > 1 || strings.HasPrefix(first, "# ") || strings.HasPrefix(first, "##")
}

// unnamedIndex matches the header that pandas gives an index and columns that have no names: ",0,1".
func (r record) unnamedIndex() bool { return r.line == 1 && r.cells[0] == "" && countsUp(r.cells[1:]) }

func countsUp(cells []string) bool {
	for i, cell := range cells {
		if cell != strconv.Itoa(i) {
			return false
		}
	}
	return true
}

// laterHalf is the part of a sample that is least likely to hold titles, however many comments come first.
func laterHalf(records []record) []record {
	comments := max(slices.IndexFunc(records, func(r record) bool { return r.cells[0] != "#" && !r.isComment() }), 0)
	return records[(comments+len(records))/2:]
}

// present lists a column's cells that are not missing.
func (s *Sheet) present(rows []record, position int) (cells []string) {
	for _, r := range rows {
		cells = append(cells, r.cell(position))
	}
	return slices.DeleteFunc(cells, s.isGap)
}

func count[T any](items []T, holds func(T) bool) (n int) {
	for _, item := range items {
		if holds(item) {
			n++
		}
	}
	return n
}
