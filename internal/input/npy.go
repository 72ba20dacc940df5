package input

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/hmmd/hmmd/internal/fault"
)

// Array is a body in NumPy's .npy format, of shape T or T×D.
type Array struct {
	io.Reader
	Layout
	Size     int64 // in bytes; negative if it is not known
	MaxBytes int64 // what the size may be, if it is not known

	part *header // of a slice of another array, which has only its cells to read
}

// chunkCells is how many cells are read at a time: few enough to stay in the cache until they are in their columns.
const chunkCells = 16 << 10

func (a *Array) read(t *table) error {
	h, ends, err := a.open(t)
	if err != nil {
		return err
	}
	// The table is made only once a part of the file has arrived (see trustRatio).
	head, err := load(a, h.cellBytes()/trustRatio, t.memory)
	if err != nil {
		return explainReadError(err, npyFile)
	}
	defer bytePool.put(head, t.memory)
	if err := t.open(h.width, h.rows); err != nil {
		return err
	}
	if err := t.readCells(io.MultiReader(bytes.NewReader(head), a), h); err != nil {
		return err
	}
	t.rows, t.ends = h.rows, ends
	return cmp.Or(a.expectEnd(), a.nameSymbols(t))
}

// open reads the header, and holds it to the limits and the layout. It also gives the row after each sequence.
func (a *Array) open(t *table) (h header, ends []int, err error) {
	if a.part != nil {
		return *a.part, []int{a.part.rows}, nil
	}
	h, err = readHeader(a)
	if err != nil {
		return h, nil, err
	}
	if err := cmp.Or(t.checkCells(h.rows, h.width), t.checkSequences(len(a.Lengths))); err != nil {
		return h, nil, err
	}
	switch size := int64(h.size) + int64(h.cellBytes()); {
	case a.Size >= 0 && size != a.Size:
		return h, nil, fault.Errorf(Malformed, "the .npy header describes a file of %d bytes, but the body has %d", size, a.Size)
	case a.Size < 0 && size > a.MaxBytes:
		return h, nil, fault.Errorf(LimitExceeded, "the .npy header describes a file of %d bytes, above the limit of %d", size, a.MaxBytes)
	}
	ends, err = a.ends(h.rows)
	return h, ends, cmp.Or(err, a.check(len(ends), h.width))
}

func (h header) cellBytes() int { return h.rows * h.width * h.item.size }

func (a *Array) expectEnd() error {
	_, err := io.ReadFull(a, make([]byte, 1))
	switch {
	case err == nil:
		return fault.Errorf(Malformed, "the body goes on after the .npy array")
	case errors.Is(err, io.EOF):
		return nil
	}
	return explainReadError(err, "the body")
}

// slice is an array of some rows of this one, whose cells have been loaded.
func (a *Array) slice(h header, cells []byte, from, to int) *Array {
	runs, rowBytes := 1, h.width*h.item.size
	if h.fortran {
		runs, rowBytes = h.width, h.item.size
	}
	pieces := make([]io.Reader, runs)
	for run := range pieces {
		pieces[run] = bytes.NewReader(cells[(run*h.rows+from)*rowBytes:][:(to-from)*rowBytes])
	}
	h.rows = to - from
	return &Array{Reader: io.MultiReader(pieces...), Layout: Layout{Columns: a.Columns, Symbols: a.Symbols}, part: &h}
}

func (t *table) readCells(file io.Reader, h header) error {
	together := h.width // the columns whose cells alternate in the file
	if h.fortran {
		together = 1
	}
	step := min(max(chunkCells/together, 1), h.rows)
	scratch, err := cellPool.get(step*together, t.memory) // of floats, so that it is aligned for any item
	if err != nil {
		return err
	}
	defer cellPool.put(scratch, t.memory)
	for first := 0; first < h.width; first += together {
		for row := 0; row < h.rows; row += step {
			rows := min(step, h.rows-row)
			raw := viewAs[byte](scratch)[:rows*together*h.item.size]
			if _, err := io.ReadFull(file, raw); err != nil {
				return explainReadError(err, npyFile)
			}
			if h.swapped {
				for item := range slices.Chunk(raw, h.item.size) {
					slices.Reverse(item)
				}
			}
			for i := range together {
				if err := t.convert(h.item, raw[i*h.item.size:], together, first+i, row, rows); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

const npyFile = "the .npy file"

// convert fills some rows of a column from every stride-th item.
func (t *table) convert(item itemType, raw []byte, stride, column, row, rows int) error {
	cells := t.column(column)[row:][:rows]
	if done := item.convert(cells, raw, stride); done < rows {
		return fault.Errorf(fault.InvalidData, "row %d, column %d: %s", row+done, column, item.problem)
	}
	if !t.holdsSymbols(column) {
		return nil
	}
	done := t.alphabets[column].indexIntegers(cells, t.limits.Symbols)
	if done == rows {
		return t.alphabets[column].reserveGrowth(t.memory)
	}
	if x := cells[done]; x != math.Trunc(x) || math.Abs(x) > maxInteger {
		return fault.Errorf(fault.InvalidData, "row %d, column %d: %v is not an integer within ±2^53, so it is no symbol", row+done, column, x)
	}
	return t.tooManySymbols()
}
