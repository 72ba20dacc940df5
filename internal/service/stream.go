package service

import (
	"cmp"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/series"
)

// Reply is a result that grows with the data. It is written through a small buffer, and never held as text.
type Reply struct {
	Format         api.Format
	Warnings       []api.Warning // those that the format has no room for
	Accuracy       *float64      // likewise, of a decoding with labels
	LogProbability *float64      // likewise, of an array that is the Viterbi path
	Size           int           // in bytes; 0 if it is not known in advance

	write func(*stream)
	call  *Call // whose pool prints the rows, or nil
}

// Write writes the reply. It must come before the call is closed.
func (r *Reply) Write(w io.Writer) error {
	s := streams.Get().(*stream)
	defer s.release()
	s.out, s.call = w, r.call
	r.write(s)
	s.flush()
	return s.err
}

func (s *stream) release() {
	*s = stream{buffer: s.buffer[:0]}
	if cap(s.buffer) <= 8*StreamChunk { // or the pool would keep a buffer that one large value grew
		streams.Put(s)
	}
}

// jsonReply is an object with any warnings from reading a file, any start, and then the members that write gives.
func jsonReply(data *series.Dataset, start inference.Start, write func(*stream)) *Reply {
	return &Reply{Format: api.FormatJSON, write: func(out *stream) {
		out.text("{")
		if len(data.Warnings) > 0 {
			out.member("warnings", convertAll(data.Warnings, wireWarning))
		}
		if start.Kind != "" {
			out.member("start", wireStart(start))
		}
		out.names = data.Names
		write(out)
		out.text("}\n")
	}}
}

// stream writes a reply of any size through a small buffer.
type stream struct {
	out    io.Writer // nil in a part (see printAll), which only gathers text
	call   *Call     // see Reply
	buffer []byte
	err    error // once a write fails, lists are cut short

	names []string // of the sequences, or nil
}

// StreamChunk is about how many bytes of a Reply are written at a time.
const StreamChunk = 64 << 10

var streams = sync.Pool{New: func() any { return &stream{buffer: make([]byte, 0, 2*StreamChunk)} }}

func (s *stream) flush() {
	if s.err == nil && len(s.buffer) > 0 {
		_, s.err = s.out.Write(s.buffer)
	}
	s.buffer = s.buffer[:0]
}

// write sends bytes without copying them to the buffer.
func (s *stream) write(bytes []byte) {
	s.flush()
	if s.err == nil {
		_, s.err = s.out.Write(bytes)
	}
}

func (s *stream) flushIfFull() {
	if len(s.buffer) >= StreamChunk {
		s.makeRoom()
	}
}

func (s *stream) makeRoom() {
	switch {
	case s.out != nil:
		s.flush()
	case !s.hasRoom(0):
		s.buffer = s.buffer[:min(len(s.buffer), maxPartBytes)] // the item will be dropped, and must not grow until then
	}
}

func (s *stream) text(text string) { s.buffer = append(s.buffer, text...) }

// quoted writes a JSON string.
func (s *stream) quoted(text string) {
	if s.hasRoom(len(text)) {
		s.buffer, _ = jsontext.AppendQuote(s.buffer, text) // which replaces invalid UTF-8
	}
}

// stateTexts holds the text of each state below 1,000, such as "12,". The low 32 bits are its bytes,
// little-endian, and the high 32 bits are its length.
var stateTexts = func() (texts [1000]uint64) {
	for state := range texts {
		var word [8]byte
		length := copy(word[:], strconv.Itoa(state)+",")
		texts[state] = binary.LittleEndian.Uint64(word[:]) | uint64(length)<<32
	}
	return texts
}()

// states writes a path that is not empty.
func (s *stream) states(path []uint16) {
	s.text("[")
	for part := range slices.Chunk(path, StreamChunk/8) {
		s.flushIfFull()
		if s.err != nil {
			return
		}
		s.buffer = appendStates(s.buffer, part)
	}
	s.buffer[len(s.buffer)-1] = ']'
}

// appendStates appends each state and a comma.
func appendStates(text []byte, states []uint16) []byte {
	end, room := len(text), len(states)*len("65535,")
	text = slices.Grow(text, room)[:end+room]
	for len(states) >= 4 { // states of one digit, which is all that most models have
		const zerosAndCommas = 0x2c30_2c30_2c30_2c30
		if max(states[0], states[1], states[2], states[3]) > 9 {
			break
		}
		four := uint64(states[0]) | uint64(states[1])<<16 | uint64(states[2])<<32 | uint64(states[3])<<48
		binary.LittleEndian.PutUint64(text[end:end+8], four|zerosAndCommas)
		end, states = end+8, states[4:]
	}
	for _, state := range states {
		if int(state) < len(stateTexts) {
			binary.LittleEndian.PutUint32(text[end:end+4], uint32(stateTexts[state]))
			end += int(stateTexts[state] >> 32)
		} else {
			end = len(append(strconv.AppendUint(text[:end], uint64(state), 10), ','))
		}
	}
	return text[:end]
}

func (s *stream) number(x float64) { s.buffer = appendNumber(s.buffer, x) }

// observation writes a count as an integer, where number would give 1e+06.
func (s *stream) observation(x float64) {
	if math.Abs(x) <= 1<<53 && x == math.Trunc(x) {
		s.integer(int(x))
		return
	}
	s.number(x)
}

func (s *stream) integer(n int) { s.buffer = appendInteger(s.buffer, n) }

// numbers is list without the work for each item, which would cost a good part of what printing it does.
func (s *stream) numbers(xs []float64) {
	const betweenChecks = 64 // numbers, which are a small part of a buffer
	text := append(s.buffer, '[')
	for i, x := range xs {
		if i%betweenChecks == betweenChecks-1 {
			s.buffer = text
			s.flushIfFull()
			text = s.buffer
		}
		if i > 0 {
			text = append(text, ',')
		}
		text = appendNumber(text, x)
	}
	s.buffer = append(text, ']')
	s.flushIfFull()
}

// perRow writes a list with an item for each row that was sent, in that order. Item gets the row of the data.
func (s *stream) perRow(rows series.FileRows, item func(row int)) {
	s.list(0, rows.Len, func(i int) { item(rows.At(i)) })
}

// rows writes a sequence's rows of a row-major matrix.
func (s *stream) rows(matrix []float64, width int, rows series.FileRows) {
	s.numberRows(rows, width, func(out *stream, row int) { out.numbers(matrix[row*width:][:width]) })
}

// numberRows is perRow for items of some numbers each, which it may print on the pool (see printAll).
func (s *stream) numberRows(rows series.FileRows, width int, item func(out *stream, row int)) {
	if rows.Len*width <= partNumbers {
		s.perRow(rows, func(row int) { item(s, row) })
		return
	}
	s.listOnPool(rows.Len, width, func(out *stream, i int) { item(out, rows.At(i)) })
}

// listOnPool is list for items of about width numbers each (see printAll).
func (s *stream) listOnPool(count, width int, item func(out *stream, i int)) {
	s.text("[")
	printAll(s, upTo(count), width, func(out *stream, i int) {
		if i > 0 {
			out.text(",")
		}
		item(out, i)
	})
	s.text("]")
}

// value writes a small part of the reply by reflection.
func (s *stream) value(value any) {
	text, err := Marshal(value)
	s.buffer, s.err = append(s.buffer, text...), cmp.Or(s.err, err)
}

// member writes a small member of an object, and the comma before the next.
func (s *stream) member(name string, value any) {
	s.quoted(name)
	s.text(":")
	s.value(value)
	s.text(",")
}

// sequences writes the member "sequences", a list of objects whose own members come from write.
func (s *stream) sequences(count int, write func(sequence int)) {
	s.text(`"sequences":`)
	s.list(0, count, func(sequence int) { s.sequence(s.names, sequence, func() { write(sequence) }) })
}

// sequencesOfRows is sequences for those of some data, with some numbers for each row. Short ones are printed side by side
// on the pool, as the rows of a long one are.
func (s *stream) sequencesOfRows(data *series.Data, perRow int, write func(out *stream, sequence int)) {
	count := len(data.Ends)
	width := sequenceNumbers(data, perRow) / count
	if width > partNumbers {
		s.sequences(count, func(sequence int) { write(s, sequence) })
		return
	}
	s.text(`"sequences":`)
	s.listOnPool(count, width, func(out *stream, sequence int) { out.sequence(s.names, sequence, func() { write(out, sequence) }) })
}

// sequenceNumbers is about how many numbers sequencesOfRows writes, counting each sequence's other members as a few more.
func sequenceNumbers(data *series.Data, perRow int) int {
	const otherMembers = 8
	return data.Len()*perRow + len(data.Ends)*(otherMembers+perRow)
}

func (s *stream) sequence(names []string, sequence int, writeMembers func()) {
	s.text("{")
	if names != nil {
		s.text(`"name":`)
		s.quoted(names[sequence])
		s.text(",")
	}
	writeMembers()
	s.text("}")
}

// list writes the items numbered [from, to).
func (s *stream) list(from, to int, item func(i int)) {
	s.text("[")
	for i := from; i < to && s.err == nil; i++ {
		if i > from {
			s.buffer = append(s.buffer, ',')
		}
		item(i)
		s.flushIfFull()
	}
	s.text("]")
}
