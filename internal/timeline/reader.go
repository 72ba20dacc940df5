package timeline

import (
	"math"
	"slices"

	"github.com/hmmd/hmmd/internal/pool"
)

// Notation is how a column writes its times.
type Notation struct {
	Text bool // dates or times of day; otherwise numbers
	// Unit, unless it is 0, is the seconds in one unit of numbers that count from Origin, as Unix time does.
	Unit, Origin float64
	// MonthScale, unless it is 0, turns the numbers into ones like 202401, for January 2024.
	MonthScale float64
}

// NotationOf works out what some numbers from a column of times stand for.
func NotationOf(numbers []float64, namedDate bool) Notation {
	all := func(holds func(x float64) bool) bool {
		return !slices.ContainsFunc(numbers, func(x float64) bool { return !holds(x) })
	}
	for _, scale := range []float64{1, 100} {
		if all(func(x float64) bool { return isYearAndMonth(x * scale) }) {
			return Notation{MonthScale: scale}
		}
	}
	for _, scale := range []float64{1, 1e4, 1e6} { // 20240131, with hours and minutes, with seconds
		if all(func(x float64) bool { return x == math.Trunc(x) && isYearAndMonth(math.Floor(x/scale/100)) }) {
			return Notation{Text: true}
		}
	}
	for _, unit := range []float64{1, 1e-3, 1e-6, 1e-9} {
		if all(func(x float64) bool { return 1e8 < x*unit && x*unit < 4.2e9 }) {
			return Notation{Unit: unit}
		}
	}
	if namedDate && all(func(x float64) bool { return 2e4 < x && x < 7e4 }) {
		const unixEpochInSpreadsheets = 25569
		return Notation{Unit: day, Origin: -unixEpochInSpreadsheets * day}
	}
	return Notation{Text: namedDate && slices.Max(numbers) >= 1e5 && all(isPackedDate)}
}

// isPackedDate matches 240131, 310124 and 31012024, which may have lost a zero in front.
func isPackedDate(x float64) bool {
	n := int(x)
	if n >= 1e6 && 1700 <= n%1e4 && n%1e4 < 2200 {
		n /= 100
	}
	return x == math.Trunc(x) && n < 1e6 && 1 <= n/100%100 && n/100%100 <= 31
}

// YearBase joins a year and its week, day or other period into one number, as in 2024366.
const YearBase = 1000

func isYearAndMonth(x float64) bool { return isYearAndPart(x, 100, 12) }

// isYearAndPart matches year × base + part, where the parts of a year count from 1.
func isYearAndPart(x float64, base, parts int) bool {
	n := int(math.Round(x))
	return math.Abs(x-float64(n)) < 1e-6 && 1700 <= n/base && n/base < 2200 && 1 <= n%base && n%base <= parts
}

// Times holds the time of each of a file's rows.
type Times struct {
	Values    []float64 // seconds since 1970 if they are Dated; NaN for a row whose time is missing or unreadable
	Dated     bool
	MayCycle  bool      // the column may start again by its nature, as hours and months do
	ClockOnly bool      // the values are seconds since midnight
	Order     DateOrder // if the column needed one

	offsets []int16 // minutes east of UTC; nil unless a cell gave a zone
	utc     bool
	worker  *pool.Worker
}

// Moment is one row's time.
type Moment struct {
	At     float64 // NaN if it is unknown
	Offset float64 // seconds east of UTC; NaN if no zone was given, and At is then what the local clock showed
}

// Unknown is the moment of a row that has no time.
func Unknown() Moment { return Moment{math.NaN(), math.NaN()} }

// Known reports whether the row had a time.
func (m Moment) Known() bool { return !math.IsNaN(m.At) }

func (m Moment) zoned() bool { return !math.IsNaN(m.Offset) }

// local is what the local clock showed.
func (m Moment) local() float64 {
	if m.zoned() {
		return m.At + m.Offset
	}
	return m.At
}

// LocalDays counts the days from 1970 to what the local clock showed, since that is what daily habits follow.
func (m Moment) LocalDays() float64 { return m.local() / day }

// Moment gives the time of a row.
func (t *Times) Moment(row int32) Moment {
	switch {
	case t.offsets != nil:
		return Moment{t.Values[row], minute * float64(t.offsets[row])}
	case t.utc:
		return Moment{t.Values[row], 0}
	}
	return Moment{t.Values[row], math.NaN()}
}

// Reader reads a column of times, row by row.
type Reader struct {
	times    Times
	notation Notation

	pending         []date // nil until a date needs the rest of the column; its row's value holds only the time of day
	clocks, monthly int    // rows with no date, and rows like Jan-23, whose number may be a year or a day
}

// RowBytes is the memory that a Reader takes for each row. PendingBytes is what Readings adds if dates are Pending.
const RowBytes, PendingBytes = 8 + 2 + 8, 4 * 8

// NewReader makes room for at most so many rows.
func NewReader(notation Notation, mayCycle bool, rows int) *Reader {
	times := Times{Values: make([]float64, 0, rows), Dated: notation != Notation{}, MayCycle: mayCycle, utc: notation.Unit > 0 && notation.Origin == 0}
	return &Reader{times: times, notation: notation}
}

// AddNumber adds a row whose notation is not text, or NaN for a row with no time.
func (r *Reader) AddNumber(x float64) {
	switch n := r.notation; {
	case n.Unit > 0:
		x = n.Origin + x*n.Unit
	case n.MonthScale > 0 && isYearAndMonth(x*n.MonthScale):
		month := int(math.Round(x * n.MonthScale))
		x = midnight(month/100, month%100, 1)
	case n.MonthScale > 0:
		x = math.NaN()
	}
	r.times.Values = append(r.times.Values, x)
}

// AddText adds a row whose time is in one cell or, largest part first, in several.
func (r *Reader) AddText(cells []string) {
	t := &r.times
	row := len(t.Values)
	t.Values = append(t.Values, math.NaN())
	var s stamp
	rest := s.scanISO(cells[0])
	if rest == "" && len(cells) == 1 {
		t.Values[row] = s.clock + midnight(s.numbers[0], s.numbers[1], s.numbers[2])
		return
	}
	if d, clock := scanSlashes(cells[0]); d.openOrder && len(cells) == 1 {
		t.Values[row], r.pending = float64(clock), setAt(r.pending, row, d, cap(t.Values))
		return
	}
	if !s.scan(rest) {
		return
	}
	for _, cell := range cells[1:] {
		if !s.scan(cell) {
			return
		}
	}
	if s.zoned {
		t.offsets = setAt(t.offsets, row, int16(s.offset), cap(t.Values))
	}
	clock := s.clock - float64(minute*s.offset)
	switch d, ok := s.date(); {
	case ok && (d.shortYear || d.openOrder):
		t.Values[row], r.pending = clock, setAt(r.pending, row, d, cap(t.Values))
		if s.count == 1 {
			r.monthly++
		}
	case ok:
		t.Values[row] = clock + midnight(int(d.year), int(d.month), int(d.day))
	case s.count == 0 && s.month == 0 && s.clockParts > 1 && r.clocks >= row/2:
		t.Values[row] = clock
		r.clocks++
	}
}

// setAt sets an entry in a list that is made only when it is first needed.
func setAt[T any](list []T, at int, value T, length int) []T {
	if list == nil {
		list = make([]T, length)
	}
	list[at] = value
	return list
}

// Pending reports whether some dates can only be read with the rest of the column.
func (r *Reader) Pending() bool { return r.pending != nil }
