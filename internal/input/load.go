package input

import (
	"errors"
	"io"
	"slices"
	"sync"
	"unsafe"

	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/fault"
)

// A client must not hold memory merely by declaring a large body. So a buffer starts at
// firstPiece bytes, and never exceeds trustRatio times what has arrived.
const (
	firstPiece = 64 << 10
	trustRatio = 8
)

// Load returns all of r, which holds size bytes or, if that is negative, any number.
// The text lasts until Release, or until the next Load has ended.
func (b *Body) Load(r io.Reader, size int64) (text []byte, err error) {
	if size < 0 {
		text, err = loadAll(r, b.Memory)
	} else {
		text, err = load(r, int(size), b.Memory)
	}
	bytePool.put(b.text, b.Memory)
	b.text = text
	return text, explainReadError(err, "the body")
}

func load(r io.Reader, size int, memory *budget.Reservation) (text []byte, err error) {
	var head []byte
	if size > firstPiece {
		head, err = load(r, size/trustRatio, memory)
		if err != nil {
			return nil, err
		}
	}
	text, err = bytePool.get(size, memory)
	if err != nil {
		return nil, err
	}
	arrived := copy(text, head)
	bytePool.put(head, memory)
	_, err = io.ReadFull(r, text[arrived:])
	return text, err
}

// loadAll holds the text twice for a moment: in pieces, and joined.
func loadAll(r io.Reader, memory *budget.Reservation) ([]byte, error) {
	var pieces [][]byte
	size := 0
	for ended := false; !ended; {
		piece, err := bytePool.get(max(firstPiece, size/trustRatio), memory)
		if err != nil {
			return nil, err
		}
		length := 0
		for count := 0; length < len(piece) && err == nil; length += count { // io.ReadFull would take a broken body for a short one
			count, err = r.Read(piece[length:])
		}
		ended = err != nil
		if ended && !errors.Is(err, io.EOF) {
			return nil, err
		}
		pieces, size = append(pieces, piece[:length]), size+length
	}
	text, err := bytePool.get(size, memory)
	if err != nil {
		return nil, err
	}
	text = text[:0]
	for _, piece := range pieces {
		text = append(text, piece...)
		bytePool.put(piece, memory)
	}
	return text, nil
}

// explainReadError explains a failure to read, unless it is a *fault.Error already.
func explainReadError(err error, what string) error {
	if _, refused := errors.AsType[*fault.Error](err); refused || err == nil {
		return err
	}
	return fault.Errorf(Malformed, "%s is cut short", what)
}

// Faulting in fresh memory costs more than parsing into it, so buffers are reused: up to 32 MiB of each kind.
var (
	bytePool = bufferPool[byte]{capacity: 32 << 20}
	cellPool = bufferPool[float64]{capacity: 4 << 20}
)

const maxPooledBuffers = 16

// bufferPool keeps the latest buffers that were put in it. Unlike a sync.Pool, it bounds their total size.
type bufferPool[T any] struct {
	capacity int // in elements

	mutex   sync.Mutex
	buffers [][]T // oldest first
	held    int
}

// get reserves and returns a buffer, which is not cleared.
func (p *bufferPool[T]) get(length int, memory *budget.Reservation) ([]T, error) {
	buffer := p.take(length)
	if err := memory.Grow(p.bytes(max(length, cap(buffer)))); err != nil {
		return nil, err
	}
	if buffer == nil {
		return make([]T, length), nil
	}
	return buffer[:length], nil
}

func (p *bufferPool[T]) bytes(length int) int {
	var element T
	return length * int(unsafe.Sizeof(element))
}

// take removes the smallest buffer that fits, since a larger one may be all that fits the call's next need.
func (p *bufferPool[T]) take(length int) (best []T) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	at := -1
	for i, buffer := range slices.Backward(p.buffers) {
		if length <= cap(buffer) && cap(buffer) <= 2*length && (at < 0 || cap(buffer) < cap(best)) {
			at, best = i, buffer
		}
	}
	if at >= 0 {
		p.remove(at)
	}
	return best
}

// put takes back a buffer that nothing will use again.
func (p *bufferPool[T]) put(buffer []T, memory *budget.Reservation) {
	memory.Shrink(p.bytes(cap(buffer)))
	if cap(buffer) == 0 || cap(buffer) > p.capacity {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.buffers, p.held = append(p.buffers, buffer), p.held+cap(buffer)
	for p.held > p.capacity || len(p.buffers) > maxPooledBuffers {
		p.remove(0)
	}
}

func (p *bufferPool[T]) remove(i int) {
	p.held -= cap(p.buffers[i])
	p.buffers = slices.Delete(p.buffers, i, i+1)
}
