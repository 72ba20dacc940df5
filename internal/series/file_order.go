package series

import (
	"iter"
	"slices"
	"sort"
)

// FileOrder says where a file's rows went when they were grouped and put in time order. The data may have more rows
// than the file, since a hole in time adds missing ones. Callers count only the file's rows, in the file's order.
type FileOrder struct {
	Places []int32 `cbor:"Places"` // the row of the data that each row of the file became
	Rows   []int32 `cbor:"Rows"`   // the same, sequence after sequence; nil if that is 0, 1, 2 and so on
	Ends   []int   `cbor:"Ends"`   // of each sequence in Rows
}

// NewFileOrder takes the place of each of a file's rows, in data whose sequences have these ends.
func NewFileOrder(places []int32, ends []int) *FileOrder {
	o := &FileOrder{Places: places, Rows: make([]int32, len(places)), Ends: make([]int, len(ends))}
	for _, row := range places {
		o.Ends[sequenceOf(int(row), ends)]++
	}
	first := 0
	for sequence, count := range o.Ends {
		o.Ends[sequence] = first
		first += count
	}
	for _, row := range places {
		next := &o.Ends[sequenceOf(int(row), ends)]
		o.Rows[*next] = row
		*next++
	}
	if len(places) == ends[len(ends)-1] && slices.IsSorted(o.Rows) {
		o.Rows, o.Ends = nil, nil
	}
	return o
}

func sequenceOf(row int, ends []int) int { return sort.SearchInts(ends, row+1) }

// Scatter puts each value at its place in a list, and fills the rest of the list.
func Scatter[T any](list, values []T, places []int32, fill T) []T {
	for row := 0; len(values) < len(list) && row < len(list); row++ {
		list[row] = fill
	}
	for i, value := range values {
		list[places[i]] = value
	}
	return list
}

// FileRows is the rows of one sequence as the caller counts them.
type FileRows struct {
	Len   int
	first int
	rows  []int32
}

// At gives the row of the data that the caller numbers i.
func (f FileRows) At(i int) int {
	if f.rows == nil {
		return f.first + i
	}
	return int(f.rows[i])
}

// Moved reports whether any sequence's rows were reordered, or had others added.
func (d *Data) Moved() bool { return d.Order != nil && d.Order.Rows != nil }

// FileRows gives a sequence's rows in the order that they were sent, without those that holes added.
func (d *Data) FileRows(sequence int) FileRows {
	if !d.Moved() {
		from, to := d.Bounds(sequence)
		return FileRows{Len: to - from, first: from}
	}
	from, to := (&Data{Ends: d.Order.Ends}).Bounds(sequence)
	return FileRows{Len: to - from, rows: d.Order.Rows[from:to]}
}

// FileLen is the number of rows that were sent.
func (d *Data) FileLen() int {
	if d.Order == nil {
		return d.Len()
	}
	return len(d.Order.Places)
}

// InFileOrder takes a value for each row of the data, and gives those of a sequence's FileRows. It copies only if it must.
func InFileOrder[T any](d *Data, values []T, sequence int) []T {
	rows := d.FileRows(sequence)
	if rows.rows == nil {
		return values[rows.first:][:rows.Len]
	}
	ordered := make([]T, rows.Len)
	for i, row := range rows.rows {
		ordered[i] = values[row]
	}
	return ordered
}

// FileRow is a row that was sent.
type FileRow struct {
	Sequence int
	Number   int // among its sequence's FileRows
	Row      int // of the data
}

// AllFileRows gives every row from the top of the file to the bottom, even if the sequences interleave.
func (d *Data) AllFileRows() iter.Seq[FileRow] {
	return func(yield func(FileRow) bool) {
		counts := make([]int, len(d.Ends))
		for row := range d.FileLen() {
			if d.Order != nil {
				row = int(d.Order.Places[row])
			}
			sequence := sequenceOf(row, d.Ends)
			if !yield(FileRow{sequence, counts[sequence], row}) {
				return
			}
			counts[sequence]++
		}
	}
}

// SentRows finds the rows that were sent among those of the data. Any others are in holes, each between two sent rows of a sequence.
type SentRows struct {
	data *Data
	// places has the number of each sent row among its sequence's FileRows, and for any other row the negated
	// distance to the next sent one. It is nil if no row was moved.
	places   []int32
	previous []int32 // for each row, the last sent one up to it
}

func NewSentRows(d *Data) SentRows {
	if !d.Moved() {
		return SentRows{data: d}
	}
	s := SentRows{d, slices.Repeat([]int32{-1}, d.Len()), make([]int32, d.Len())}
	for at := range d.AllFileRows() {
		s.places[at.Row], s.previous[at.Row] = int32(at.Number), int32(at.Row)
	}
	for row := 1; row < d.Len(); row++ {
		s.previous[row] = max(s.previous[row], s.previous[row-1])
	}
	for row := d.Len() - 2; row >= 0; row-- {
		if s.places[row] < 0 {
			s.places[row] += min(s.places[row+1], 0)
		}
	}
	return s
}

// Next gives the first row that was sent, from a given one on.
func (s SentRows) Next(row int) int {
	if s.places == nil {
		return row
	}
	return row - int(min(s.places[row], 0))
}

// Previous gives the last row that was sent, up to a given one.
func (s SentRows) Previous(row int) int {
	if s.places == nil {
		return row
	}
	return int(s.previous[row])
}

// Number gives that of a row that was sent, among its sequence's FileRows.
func (s SentRows) Number(sequence, row int) int {
	if s.places != nil {
		return int(s.places[row])
	}
	first, _ := s.data.Bounds(sequence)
	return row - first
}
