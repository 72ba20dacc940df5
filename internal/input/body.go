package input

import (
	"bytes"
	"runtime"

	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// Body is the parts of a request that have an entry for each row, located but not yet read.
// The zero value has none.
type Body struct {
	// Each, if set, calls do for 0 to count−1 on any cores that are free. Only a large body uses it.
	Each func(count int, do func(w *pool.Worker, i int)) error
	// Array or File, if one is set, is the observations.
	Array *Array
	File  *File
	// Mixed, if set, marks the columns that hold symbols in data that is otherwise read as numbers.
	Mixed []bool
	// Flags, if set, marks the columns of numbers in which true and false are 1 and 0. A lone entry stands for every column.
	Flags []bool
	// Covariates are read beside the observations.
	Covariates []covariate.Column
	// Memory, if set, is grown before each allocation that is in proportion to the body.
	Memory *budget.Reservation

	data, validation source
	labels, future   []byte

	text  []byte      // what Load read
	cells []float64   // what Read wrote
	lent  [][]float64 // see Borrow

	arrayCells []byte // what Groups read of an Array
}

// source is the JSON of one sequence, or of a list of them, and of their covariates.
type source struct{ one, many, covariates []byte }

func (s source) given() bool { return s.one != nil || s.many != nil }

// Split lifts the observations, covariates and labels out of a JSON object, so that no JSON library has to
// read them. The remainder has null in their place, and the memory to decode it is reserved. Split checks only
// the nesting: it stops at malformed JSON, and leaves the error to whoever decodes the remainder.
func (b *Body) Split(text []byte, limits Limits) (remainder []byte, err error) {
	kept := b.lift(bytes.TrimPrefix(text, []byte("\uFEFF")))
	var outline outline
	for _, part := range kept {
		outline.add(part)
	}
	if outline.deepest > limits.Nesting {
		return nil, fault.Errorf(LimitExceeded, "the body's nesting is %d deep, above the limit of %d", outline.deepest, limits.Nesting)
	}
	if err := b.Memory.Grow(outline.decodingBytes()); err != nil {
		return nil, err
	}
	return bytes.Join(kept, []byte("null")), nil
}

// lift returns the text around the members that it lifted. It stops at one that is repeated.
func (b *Body) lift(text []byte) (kept [][]byte) {
	c, copied := cursor{text: text}, 0
	for more := c.take('{'); more && c.peek() == '"'; more = c.take(',') {
		name, ok := c.quoted(maxToken)
		if !ok || !c.take(':') {
			break
		}
		field := b.member(name)
		c.peek()
		from := c.at
		if field != nil && *field != nil || !c.skipValue() {
			break
		}
		if value := text[from:c.at]; field != nil && string(value) != "null" {
			*field = value
			kept, copied = append(kept, text[copied:from]), c.at
		}
	}
	return append(kept, text[copied:])
}

// member is where a member's text is kept, or nil if it is not one that is lifted.
func (b *Body) member(name []byte) *[]byte {
	switch string(name) {
	case "observations":
		return &b.data.one
	case "sequences":
		return &b.data.many
	case "validation_observations":
		return &b.validation.one
	case "validation_sequences":
		return &b.validation.many
	case GivenCovariates:
		return &b.data.covariates
	case heldOutCovariates:
		return &b.validation.covariates
	case FutureCovariates:
		return &b.future
	case "labels":
		return &b.labels
	}
	return nil
}

// HasData reports whether the body has observations or sequences.
func (b *Body) HasData() bool { return b.Array != nil || b.File != nil || b.data.given() }

// Read parses the observations, as symbols or else as numbers. The result shares no memory with the text.
func (b *Body) Read(symbolic bool, limits Limits) (*series.Data, error) {
	r := b.newReader(symbolic, limits)
	var err error
	switch {
	case (b.Array != nil || b.File != nil) && b.data.given():
		err = fault.Errorf(fault.InvalidField, "the body is the observations, so the query cannot have observations or sequences")
	case b.File != nil && !b.File.FASTA && b.data.covariates != nil:
		err = fault.Errorf(fault.InvalidField, "covariates is not for a table, where the names in the terms are columns")
	case b.File != nil:
		data, err := b.readFile(&r.table)
		b.cells = r.cells
		if err == nil && b.File.FASTA {
			data.Covariates, err = b.ReadCovariates(GivenCovariates, data.Ends, limits)
		}
		return data, err
	case b.Array != nil:
		err = within("observations", b.Array.read(&r.table))
	case b.data.given():
		err = r.read("", b.data)
	default:
		err = fault.Errorf(fault.InvalidField, "observations (or sequences) is required")
	}
	b.cells = r.cells
	if err != nil {
		return nil, err
	}
	data := r.data()
	data.Covariates, err = b.ReadCovariates(GivenCovariates, data.Ends, limits)
	return data, err
}

// ReadValidation is Read for the held-out observations. It returns nil if the body has none.
func (b *Body) ReadValidation(symbolic bool, limits Limits) (*series.Data, error) {
	if !b.validation.given() {
		return nil, nil
	}
	r := b.newReader(symbolic, limits)
	if err := r.read("validation_", b.validation); err != nil {
		return nil, err
	}
	data := r.data()
	var err error
	data.Covariates, err = b.ReadCovariates(heldOutCovariates, data.Ends, limits)
	return data, err
}

func (b *Body) newReader(symbolic bool, limits Limits) reader {
	return reader{table: table{workers: workers{each: b.Each}, limits: limits, memory: b.Memory, symbolic: symbolic, mixed: b.Mixed, flags: b.Flags, integers: symbolic}, cellAt: -1}
}

// Release gives up the text, after which nothing more can be read. What has been read stays valid.
func (b *Body) Release() {
	huge := cap(b.text) > bytePool.capacity
	bytePool.put(b.text, b.Memory)
	bytePool.put(b.arrayCells, b.Memory)
	*b = Body{Memory: b.Memory, cells: b.cells, lent: b.lent}
	if huge {
		runtime.GC() // so that the text is freed before the computation allocates
	}
}

// Recycle is Release, and also gives up the data that Read returned, which nothing may use again.
func (b *Body) Recycle() {
	b.Release()
	cellPool.put(b.cells, b.Memory)
	for _, buffer := range b.lent {
		cellPool.put(buffer, nil)
	}
	b.cells, b.lent = nil, nil
}

// Borrow gives numbers of any value, for a computation, until Recycle. The caller must have reserved their memory.
func (b *Body) Borrow(length int) []float64 {
	buffer := cellPool.take(length)
	if buffer == nil || b.Memory.Grow(cellPool.bytes(cap(buffer)-length)) != nil {
		buffer = make([]float64, length)
	}
	b.lent = append(b.lent, buffer)
	return buffer[:length]
}

// outline measures JSON text without parsing it.
type outline struct {
	bytes, values  int
	depth, deepest int
}

// add takes in the next part of the text, which must not begin within a string.
func (o *outline) add(part []byte) {
	o.bytes += len(part)
	for c := (cursor{text: part}); c.at < len(part); {
		switch part[c.at] {
		case '"':
			c.skipString()
			continue
		case '[', '{':
			o.depth++
			o.deepest = max(o.deepest, o.depth)
			o.values++
		case ']', '}':
			o.depth--
		case ',', ':':
			o.values++
		}
		c.at++
	}
}

// decodingBytes estimates the memory that decoding by reflection takes: copies of the text,
// and for each value a box and a place in lists that grow.
func (o *outline) decodingBytes() int { return 5*o.bytes + 80*o.values }
