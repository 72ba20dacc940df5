package dataset

import (
	"bytes"
	"math"
)

// A plain row holds only numbers and nulls, and is followed by a comma. Nearly every row is plain, and this file
// reads runs of them quickly. It refuses nothing: it stops at any other row, and leaves that to the reader.

// run is a stretch of text, from the start of a row, and the rows of the table that it should fill.
type run struct{ from, to, row, endRow int }

// runBytes is the text that is worth handing to another core.
const runBytes = 128 << 10

// cut divides the text from the cursor into runs, on the guess that it is all plain rows.
func (r *reader) cut(width int, nested bool) (runs []run) {
	boundary := []byte(",")
	if nested {
		boundary = []byte("],")
	}
	for from, commas := r.at, 0; from < len(r.text); {
		to := min(from+runBytes, len(r.text))
		_, rest, _ := bytes.Cut(r.text[to:], boundary)
		to = len(r.text) - len(rest)
		row := r.rows + commas/width
		commas += bytes.Count(r.text[from:to], []byte(","))
		runs, from = append(runs, run{from, to, row, r.rows + commas/width}), to
	}
	return runs
}

// readRuns reads runs side by side, and keeps them as far as each ended where the next began.
func (r *reader) readRuns(runs []run, nested bool) error {
	t, text := r.table, r.text
	err := r.each(len(runs), func(i int) {
		run := &runs[i]
		run.to, run.endRow = t.scanRows(text, run.from, run.row, min(run.endRow, t.room), nested)
	})
	if err != nil {
		return err
	}
	last := 0
	for last+1 < len(runs) && runs[last].to == runs[last+1].from && runs[last].endRow == runs[last+1].row {
		last++
	}
	return r.advance(runs[last].to, runs[last].endRow)
}

// advance moves past rows that scanRows wrote.
func (r *reader) advance(at, endRow int) error {
	if r.symbolic {
		if r.rows += r.alphabets[0].indexIntegers(r.cells[r.rows:endRow], r.limits.Symbols); r.rows < endRow {
			return r.tooManySymbols()
		}
	}
	r.at, r.rows = at, endRow
	return nil
}

// scanRows writes the plain rows from text[at] as the rows [row, endRow), and returns how far it got in both.
// A symbolic table takes only short unsigned integers, which are left as their values.
func (t *table) scanRows(text []byte, at, row, endRow int, nested bool) (int, int) {
	cells, room := t.cells, t.room
	for next := at; row < endRow; row, at = row+1, next {
		if nested {
			if next = after('[', text, next); next < 0 {
				return at, row
			}
		}
		for cell := row; cell < len(cells); cell += room {
			if next = skipSpace(text, next); len(text)-next < window {
				return at, row
			}
			// Nothing here branches on a sign or on a count of digits, since those cannot be predicted.
			view := (*[window]byte)(text[next:])
			var minus uint64
			if view[0] == '-' {
				minus = 1
			}
			word := digitsAt(view, 0)
			length := countDigits(word &^ 0xff)
			first := view[minus] - '0'
			usual := first <= 9 && length < 8 && (first != 0 || length == 1+minus)
			mantissa := valueOf(word&^(minus*0xff), length)
			value := float64(int64(mantissa))
			if view[length] == '.' && !t.symbolic {
				word = digitsAt(view, length+1)
				places := countDigits(word)
				if places < 8 {
					// Both operands are exact, so the quotient is rounded once.
					value = float64(int64(mantissa*powersOfTen[places]+valueOf(word, places))) / float64(int64(powersOfTen[places]))
					length, usual = length+1+places, usual && places > 0
				} else {
					value, length = longFraction(view, mantissa, length+1)
					usual = usual && length > 0
				}
			}
			if usual && view[length%window]|0x20 != 'e' && (minus == 0 || !t.symbolic) {
				cells[cell] = math.Float64frombits(math.Float64bits(value) | minus<<63)
				next += int(length)
			} else if cells[cell], next = t.scanUnusual(text, next); next < 0 {
				return at, row
			}
			if nested && cell+room >= len(cells) {
				if next = after(']', text, next); next < 0 {
					return at, row
				}
			}
			if next = after(',', text, next); next < 0 {
				return at, row
			}
		}
	}
	return at, row
}

// scanUnusual reads a null or any finite number, and returns where it ends, or else −1.
func (t *table) scanUnusual(text []byte, at int) (float64, int) {
	if string(text[at:at+4]) == "null" {
		return math.NaN(), at + 4
	}
	value, end := scanNumber(text, at)
	if end == at || math.IsInf(value, 0) || t.symbolic {
		return 0, -1
	}
	return value, end
}

// longFraction reads a fraction of eight digits or more at view[from], and returns the number and where it ends:
// at 0 if it has too many.
func longFraction(view *[window]byte, whole, from uint64) (value float64, end uint64) {
	mantissa, places := whole*1e8+valueOf(digitsAt(view, from), 8), uint64(8)
	for count := uint64(8); count == 8; places += count {
		word := digitsAt(view, from+places)
		if count = countDigits(word); places == 24 || mantissa >= powersOfTen[maxDigits-count] {
			return 0, 0
		}
		mantissa = mantissa*powersOfTen[count] + valueOf(word, count)
	}
	return divideByPowerOfTen(mantissa, int(places)), from + places
}
