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
}

// chunkCells is how many cells are read at a time: few enough to stay in the cache until they are in their columns.
const chunkCells = 16 << 10

func (a *Array) read(t *table) error {
	h, err := readHeader(a)
	if err != nil {
		return err
	}
	if err := cmp.Or(t.checkCells(h.rows, h.width), t.checkSequences(len(a.Lengths))); err != nil {
		return err
	}
	ends, err := a.ends(h.rows)
	if err := cmp.Or(err, a.check(len(ends), h.width)); err != nil {
		return err
	}
	size := int64(h.size) + int64(h.rows*h.width)*int64(h.item.size)
	switch {
	case a.Size >= 0 && size != a.Size:
		return fault.Errorf(Malformed, "the .npy header describes a file of %d bytes, but the body has %d", size, a.Size)
	case a.Size < 0 && size > a.MaxBytes:
		return fault.Errorf(LimitExceeded, "the .npy header describes a file of %d bytes, above the limit of %d", size, a.MaxBytes)
	}
	// The table is made only once a part of the file has arrived (see trustRatio).
	head, err := load(a, (int(size)-h.size)/trustRatio, t.memory)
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
	_, err = io.ReadFull(a, make([]byte, 1))
	if err == nil {
		return fault.Errorf(Malformed, "the body goes on after the .npy array")
	}
	if !errors.Is(err, io.EOF) {
		return explainReadError(err, "the body")
	}
	t.rows, t.ends = h.rows, ends
	return a.nameSymbols(t)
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
