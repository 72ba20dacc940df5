package service

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"unsafe"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/series"
)

// arrayReply is an .npy file with a row for each row that was sent, in that order. Values has the rows of the data,
// each of some width, or each one number if no width is given.
func arrayReply(r *modelRequest, values []float64, width ...int) *Reply {
	raw := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 8*len(values))
	rowBytes := len(raw) / r.Responses.Len()
	return npyReply(r.Warnings, r.Responses.FileLen(), "f8", width, rowBytes, func(out *stream) {
		if r.Responses.Order == nil {
			out.write(raw)
			return
		}
		for _, row := range r.Responses.Order.Places {
			out.buffer = append(out.buffer, raw[int(row)*rowBytes:][:rowBytes]...)
			out.flushIfFull()
		}
	})
}

// joinedArrayReply is arrayReply for several matrices side by side.
func joinedArrayReply(r *modelRequest, matrices [][]float64) *Reply {
	rows, order, width := r.Responses.Len(), r.Responses.Order, 0
	for _, matrix := range matrices {
		width += len(matrix) / rows
	}
	return npyReply(r.Warnings, r.Responses.FileLen(), "f8", []int{width}, 8*width, func(out *stream) {
		for row := range r.Responses.FileLen() {
			if order != nil {
				row = int(order.Places[row])
			}
			for _, matrix := range matrices {
				own := len(matrix) / rows
				for _, x := range matrix[row*own:][:own] {
					out.buffer = binary.NativeEndian.AppendUint64(out.buffer, math.Float64bits(x))
				}
			}
			out.flushIfFull()
		}
	})
}

// pathArrayReply is arrayReply for states. They are signed, so that a difference of two does not wrap around.
func pathArrayReply(r *modelRequest, path []uint16) *Reply {
	order := r.Responses.Order
	return npyReply(r.Warnings, r.Responses.FileLen(), "i4", nil, 4, func(out *stream) {
		for row := range r.Responses.FileLen() {
			if order != nil {
				row = int(order.Places[row])
			}
			out.buffer = binary.NativeEndian.AppendUint32(out.buffer, uint32(path[row]))
			out.flushIfFull()
		}
	})
}

// sampleArrayReply has each row's cells and then its state. A symbol is its position in the model's alphabet.
func sampleArrayReply(data *series.Data, states []uint16) *Reply {
	width := len(data.Columns) + 1
	return npyReply(nil, len(states), "f8", []int{width}, 8*width, func(out *stream) {
		for row, state := range states {
			for _, column := range data.Columns {
				out.buffer = binary.NativeEndian.AppendUint64(out.buffer, math.Float64bits(column.Values[row]))
			}
			out.buffer = binary.NativeEndian.AppendUint64(out.buffer, math.Float64bits(float64(state)))
			out.flushIfFull()
		}
	})
}

func npyReply(warnings []fault.Warning, rows int, itemType string, rowShape []int, rowBytes int, writeRows func(*stream)) *Reply {
	header := npyHeader(itemType, rows, rowShape)
	return &Reply{Format: api.FormatNpy, Warnings: convertAll(warnings, wireWarning), Size: len(header) + rows*rowBytes, write: func(out *stream) {
		out.buffer = append(out.buffer, header...)
		writeRows(out)
	}}
}

// npyHeader begins a file of version 1.0, whose items are in this machine's byte order.
func npyHeader(itemType string, rows int, rowShape []int) []byte {
	const magic, lengthBytes, alignment = "\x93NUMPY\x01\x00", 2, 64
	byteOrder := "<"
	if binary.NativeEndian.Uint16([]byte{0, 1}) == 1 {
		byteOrder = ">"
	}
	shape := fmt.Sprintf("%d,", rows)
	for _, size := range rowShape {
		shape += fmt.Sprintf(" %d,", size)
	}
	text := fmt.Sprintf("{'descr': '%s%s', 'fortran_order': False, 'shape': (%s)}", byteOrder, itemType, shape)
	text += strings.Repeat(" ", alignment-1-(len(magic)+lengthBytes+len(text))%alignment) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(magic), uint16(len(text))), text...)
}
