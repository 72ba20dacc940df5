package emission

import (
	"math"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// Interleave returns the rows in the order of kernel.Interleave, padded with missing rows.
// Allocate, unless it is nil, gives the memory for each column of numbers.
func (r *Rows) Interleave(w *pool.Worker, tiles, steps int, allocate func(length int) []float64) *Rows {
	if allocate == nil {
		allocate = func(length int) []float64 { return kernel.Aligned(nil, length) }
	}
	length := tiles * steps * kernel.Lanes
	integers := func(source []int32, pad int32) []int32 {
		target := make([]int32, length)
		interleave(w, target, source, steps, pad)
		return target
	}
	numbers := func(source []float64) []float64 {
		target := allocate(length)
		interleave(w, target, source, steps, math.NaN())
		return target
	}
	out := *r
	if r.whole.codes == nil {
		out = *r.rearrange(w, length, min(steps*kernel.Lanes, gapStrip), integers, numbers)
	} else { // a pass reads no cell of the parts
		out.length, out.whole.codes = length, integers(r.whole.codes, int32(r.whole.size-1))
	}
	if r.labels != nil {
		out.labels, out.NameLabels = integers(r.labels, series.Unlabelled), r.NameLabels
	}
	return &out
}

// rearrange makes unlabelled rows of the same statistics, from functions that rearrange a column and pad it with missing cells.
func (r *Rows) rearrange(w *pool.Worker, length, window int, integers func(cells []int32, pad int32) []int32, numbers func([]float64) []float64) *Rows {
	out := &Rows{layout: r.layout, length: length, parts: make([]cells, len(r.parts)), stats: r.stats, hasGaps: r.hasGaps}
	for _, column := range r.features {
		w.Poll()
		out.features = append(out.features, numbers(column))
	}
	for i, c := range r.parts {
		if c.codes != nil {
			w.Poll()
			c.codes = integers(c.codes, int32(c.size-1))
		} else {
			c.raw = nil
			for _, column := range r.parts[i].raw {
				w.Poll()
				c.raw = append(c.raw, numbers(column))
			}
			c.prepare(w, &r.layout.parts[i], window, out.features)
			c.raw = nil
		}
		out.parts[i] = c
	}
	return out
}

// interleave is kernel.Interleave on all workers.
func interleave[T any](w *pool.Worker, out, cells []T, steps int, pad T) {
	const tilesPerTask = 4 // fewer would take less time than it does to wake a worker
	size := tilesPerTask * steps * kernel.Lanes
	err := w.Each((len(out)+size-1)/size, func(_ *pool.Worker, task int) error {
		first := task * size
		kernel.Interleave(out[first:min(first+size, len(out))], cells[min(first, len(cells)):], steps, pad)
		return nil
	})
	pool.Unwind(err)
}
