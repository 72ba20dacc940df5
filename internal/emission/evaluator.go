package emission

import (
	"math"
	"slices"

	"github.com/hmmd/hmmd/internal/kernel"
)

// strip is the number of cells worked on at a time, so that they stay in the nearest cache.
const strip = gapWindow

// Evaluator applies an emission to rows, in any order of them.
// Between calls of Reset it is safe for concurrent use.
type Evaluator struct {
	emission *Emission
	tables   []kernel.Planes // for each tabulated part, the log-density of each level
	// Where one table is the whole emission, it is exponentiated in place of every row.
	ratios kernel.Planes
	peaks  []float64
}

// Reset points the evaluator at an emission and tabulates it over the levels of rows.
func (v *Evaluator) Reset(e *Emission, rows *Rows) {
	v.emission, v.tables = e, slices.Grow(v.tables[:0], len(e.parts))[:len(e.parts)]
	for i := range e.parts {
		p, c, table := &e.parts[i], &rows.parts[i], &v.tables[i]
		if c.codes == nil {
			continue
		}
		table.Resize(e.States(), kernel.Padded(c.size))
		for k := range e.States() {
			clear(table.Plane(k))
			p.addLogDensity(e.state(k, p), &c.input, 0, table.Plane(k)[:c.size-1])
		}
	}
	if rows.oneTable() {
		v.ratios.Resize(e.States(), v.tables[0].Len())
		for k := range e.States() {
			copy(v.ratios.Plane(k), v.tables[0].Plane(k))
		}
		v.peaks = kernel.Aligned(v.peaks, v.ratios.Len())
		kernel.Exponentiate(v.ratios, v.peaks)
	}
}

func (r *Rows) oneTable() bool {
	return len(r.parts) == 1 && r.parts[0].codes != nil && r.labels == nil
}

// LogDensities fills out with the log-density of each state at the rows from onward.
func (v *Evaluator) LogDensities(rows *Rows, from int, out kernel.Planes) {
	e := v.emission
	for first := 0; first < out.Len(); first += strip {
		end := min(first+strip, out.Len())
		for k := range out.Count() {
			plane := out.Plane(k)[first:end]
			clear(plane)
			for i := range e.parts {
				if p, c := &e.parts[i], &rows.parts[i]; c.codes == nil {
					p.addLogDensity(e.state(k, p), &c.input, from+first, plane)
				} else {
					kernel.AddLookup(plane, v.tables[i].Plane(k), c.codes[from+first:])
				}
			}
			for i := 0; rows.labels != nil && i < len(plane); i++ {
				if label := rows.labels[from+first+i]; label != Unlabelled && int(label) != k {
					plane[i] = math.Inf(-1)
				}
			}
		}
	}
}

// Ratios is LogDensities followed by kernel.Exponentiate.
func (v *Evaluator) Ratios(rows *Rows, from int, out kernel.Planes, peaks []float64) {
	if rows.oneTable() {
		codes := rows.parts[0].codes[from:]
		for k := range out.Count() {
			kernel.Lookup(out.Plane(k), v.ratios.Plane(k), codes)
		}
		kernel.Lookup(peaks[:out.Len()], v.peaks, codes)
		return
	}
	for first := 0; first < out.Len(); first += strip {
		part := out.Slice(first, min(first+strip, out.Len()))
		v.LogDensities(rows, from+first, part)
		kernel.Exponentiate(part, peaks[first:])
	}
}

// Accumulate adds the statistics of the rows from onward, weighted for each state, to stats.
func (e *Emission) Accumulate(rows *Rows, from int, weights kernel.Planes, stats []float64) {
	for i := range e.parts {
		if c := &rows.parts[i]; c.codes != nil {
			kernel.AddHistograms(stats[c.stats:], rows.stats, c.size, weights, c.codes[from:])
		}
	}
	for first := 0; first < weights.Len(); first += strip {
		for k := range weights.Count() {
			plane := weights.Plane(k)[first:min(first+strip, weights.Len())]
			for i := range e.parts {
				if p, c := &e.parts[i], &rows.parts[i]; c.codes == nil {
					p.family.(summarised).accumulate(e.state(k, p), &c.input, from+first, plane, rows.statsOf(stats, k, i))
				}
			}
		}
	}
}

func (r *Rows) statsOf(stats []float64, k, part int) []float64 {
	return stats[k*r.stats+r.parts[part].stats:][:r.parts[part].size]
}

// LogDensities gives the log-density of each row under an emission of one state.
func (e *Emission) LogDensities(rows *Rows) []float64 {
	var (
		evaluator Evaluator
		out       kernel.Planes
	)
	evaluator.Reset(e, rows)
	out.Resize(1, rows.length)
	evaluator.LogDensities(rows, 0, out)
	return out.Plane(0)
}
