package input

import (
	"math"
	"slices"
	"unsafe"

	"github.com/hmmd/hmmd/internal/kernel"
)

// maxInteger is the end of the range in which a float64 holds every integer.
const maxInteger = 1 << 53

// itemType is a NumPy dtype, in this machine's byte order.
type itemType struct {
	size int
	// convert fills cells from every stride-th item, and counts them. It stops at the first item that is not a valid cell.
	convert func(cells []float64, raw []byte, stride int) int
	problem string
}

const (
	infinite = "is infinite (a missing value is NaN)"
	inexact  = "is an integer beyond ±2^53, which a 64-bit float cannot hold"
)

var itemTypes = map[string]itemType{
	"f2": {2, convertHalves, infinite},
	"f4": {4, convertFloats[float32], infinite},
	"f8": {8, convertFloats[float64], infinite},
	"b1": {1, convertBooleans, ""},
	"i1": {1, convertIntegers[int8], ""},
	"i2": {2, convertIntegers[int16], ""},
	"i4": {4, convertIntegers[int32], ""},
	"i8": {8, convertIntegers[int64], inexact},
	"u1": {1, convertIntegers[uint8], ""},
	"u2": {2, convertIntegers[uint16], ""},
	"u4": {4, convertIntegers[uint32], ""},
	"u8": {8, convertIntegers[uint64], inexact},
}

// viewAs is the same memory as other numbers. It must be aligned for them.
func viewAs[To, From any](items []From) []To {
	var to To
	return unsafe.Slice((*To)(unsafe.Pointer(&items[0])), uintptr(len(items))*unsafe.Sizeof(items[0])/unsafe.Sizeof(to))
}

func convertFloats[T float32 | float64](cells []float64, raw []byte, stride int) int {
	items := viewAs[T](raw)
	if plain, ok := any(items).([]float64); ok && stride == 1 {
		copy(cells, plain)
	} else {
		for i := range cells {
			cells[i] = float64(items[i*stride])
		}
	}
	if kernel.Within(cells, -math.MaxFloat64, math.MaxFloat64) {
		return len(cells)
	}
	return slices.IndexFunc(cells, func(x float64) bool { return math.IsInf(x, 0) })
}

func convertIntegers[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64](cells []float64, raw []byte, stride int) int {
	items := viewAs[T](raw)
	for i := range cells {
		item := items[i*stride]
		if n := int64(item); n > maxInteger || n < -maxInteger || (n < 0) != (item < 0) {
			return i
		}
		cells[i] = float64(int64(item))
	}
	return len(cells)
}

func convertBooleans(cells []float64, raw []byte, stride int) int {
	for i := range cells {
		cells[i] = float64(min(raw[i*stride], 1))
	}
	return len(cells)
}

// convertHalves reads a sign, 5 bits of exponent and 10 of fraction.
func convertHalves(cells []float64, raw []byte, stride int) int {
	const sign, infinity = 0x8000, 0x7c00
	items := viewAs[uint16](raw)
	for i := range cells {
		half := uint64(items[i*stride])
		switch size := half &^ sign; {
		case size == infinity:
			return i
		case size > infinity:
			cells[i] = math.NaN()
		default: // the same fields in a float64, then the difference between the two biases
			cells[i] = math.Float64frombits(half&sign<<48|size<<42) * 0x1p1008
		}
	}
	return len(cells)
}
