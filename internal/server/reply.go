package server

import (
	"io"
	"math"
	"net/http"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// reply sends a value that is small enough to encode whole.
func reply(w http.ResponseWriter, status int, value any) error {
	return send(w, status, "application/json", value)
}

func send(w http.ResponseWriter, status int, contentType string, value any) error {
	body, err := json.Marshal(value, lenientText)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // a caller that has left cannot be told
	return nil
}

// lenientText lets a problem quote bytes that are not UTF-8.
var lenientText = jsontext.AllowInvalidUTF8(true)

// finite returns nil, which is sent as null, for what JSON cannot hold.
func finite(x float64) *float64 {
	if !isFinite(x) {
		return nil
	}
	return &x
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// stream writes a JSON reply of any size through a small buffer.
type stream struct {
	out    io.Writer
	buffer []byte
	err    error // once a write fails, lists are cut short
}

const streamChunk = 64 << 10

var streams = sync.Pool{New: func() any { return &stream{buffer: make([]byte, 0, streamChunk+256)} }}

// replyStream sends, with status 200, what write puts in the stream.
func replyStream(w http.ResponseWriter, write func(*stream)) {
	w.Header().Set("Content-Type", "application/json")
	s := streams.Get().(*stream)
	s.out = w
	write(s)
	s.text("\n")
	s.flush()
	s.out, s.err = nil, nil
	streams.Put(s)
}

func (s *stream) flush() {
	if s.err == nil {
		_, s.err = s.out.Write(s.buffer)
	}
	s.buffer = s.buffer[:0]
}

func (s *stream) text(text string) { s.buffer = append(s.buffer, text...) }

func (s *stream) state(state uint16) {
	if state < 10 {
		s.buffer = append(s.buffer, '0'+byte(state))
		return
	}
	s.buffer = strconv.AppendUint(s.buffer, uint64(state), 10)
}

// number writes null for what JSON cannot hold.
func (s *stream) number(x float64) {
	if !isFinite(x) {
		s.text("null")
		return
	}
	s.buffer = strconv.AppendFloat(s.buffer, x, 'g', -1, 64)
}

// list writes the items numbered [from, to).
func (s *stream) list(from, to int, item func(i int)) {
	s.text("[")
	for i := from; i < to && s.err == nil; i++ {
		if i > from {
			s.buffer = append(s.buffer, ',')
		}
		item(i)
		if len(s.buffer) >= streamChunk {
			s.flush()
		}
	}
	s.text("]")
}
