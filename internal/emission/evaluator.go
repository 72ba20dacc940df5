package emission

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// cachedStrip is a number of cells that stay in the nearest caches.
const cachedStrip = 2048

// strip is the number of cells worked on at a time. It is longer if there are gaps, whose factorisations are repeated for each strip.
func (r *Rows) strip() int {
	if r.hasGaps {
		return gapStrip
	}
	return cachedStrip
}

// Evaluator applies an emission to rows, in any order of them.
// Between calls of Reset it is safe for concurrent use.
type Evaluator struct {
	emission *Emission
	tables   []kernel.Table // for each tabulated part, the log-density of each level
	levels   kernel.Planes
	// Where one table is the whole emission, it is exponentiated in place of every row.
	logs, ratios kernel.Table
	peaks        []float64
}

// Reset points the evaluator at an emission and tabulates it over the levels of rows.
func (v *Evaluator) Reset(w *pool.Worker, e *Emission, rows *Rows) {
	v.emission, v.tables = e, slices.Grow(v.tables[:0], len(e.parts))[:len(e.parts)]
	for i := range e.parts {
		p, c := &e.parts[i], &rows.parts[i]
		if c.codes == nil {
			continue
		}
		v.clearLevels(c.size)
		for k := range e.States() {
			w.Poll()
			p.addLogDensity(e.state(k, p), &c.input, 0, v.levels.Plane(k)[:c.size-1])
		}
		if !e.oneTabulatedPart() {
			v.tables[i].Set(v.levels)
		}
	}
	if rows.distinct != nil {
		v.clearLevels(rows.distinct.length)
		v.LogDensities(w, rows.distinct, 0, v.levels.Slice(0, rows.distinct.length))
	}
	if rows.whole.codes != nil {
		v.logs.Set(v.levels)
	}
	if rows.oneTable() {
		v.peaks = kernel.Aligned(v.peaks, v.levels.Len())
		kernel.Exponentiate(v.levels, v.peaks)
		v.ratios.Set(v.levels)
	}
}

func (v *Evaluator) clearLevels(count int) {
	v.levels.Resize(v.emission.States(), kernel.Padded(count))
	for k := range v.levels.Count() {
		clear(v.levels.Plane(k))
	}
}

func (r *Rows) oneTable() bool { return r.whole.codes != nil && r.labels == nil }

// LogDensities fills out with the log-density of each state at the rows from onward.
func (v *Evaluator) LogDensities(w *pool.Worker, rows *Rows, from int, out kernel.Planes) {
	for first, strip := 0, rows.strip(); first < out.Len(); first += strip {
		v.logDensities(w, rows, from+first, out.Slice(first, min(first+strip, out.Len())))
	}
}

func (v *Evaluator) logDensities(w *pool.Worker, rows *Rows, from int, out kernel.Planes) {
	if rows.whole.codes != nil {
		w.Poll()
		v.logs.Lookup(out, rows.whole.codes[from:])
	} else {
		v.sumParts(w, rows, from, out)
	}
	if rows.labels != nil {
		v.applyLabels(rows, from, out)
	}
}

func (v *Evaluator) sumParts(w *pool.Worker, rows *Rows, from int, out kernel.Planes) {
	e := v.emission.On(w)
	for k := range out.Count() {
		clear(out.Plane(k))
		e.addDirect(k, rows, from, out.Plane(k))
	}
	for i := range rows.parts {
		if codes := rows.parts[i].codes; codes != nil {
			w.Poll()
			v.tables[i].AddLookup(out, codes[from:])
		}
	}
}

// applyLabels rules out, in each labelled row, the states that its label does not allow.
func (v *Evaluator) applyLabels(rows *Rows, from int, out kernel.Planes) {
	for k := range out.Count() {
		byName := int32(k)
		if rows.NameLabels != nil {
			byName = rows.NameLabels[k]
		}
		plane := out.Plane(k)
		for i, label := range rows.labels[from:][:len(plane)] {
			if label != series.Unlabelled && int(label) != k && label != byName {
				plane[i] = math.Inf(-1)
			}
		}
	}
}

// addDirect adds the log-densities of a state's parts that are not tabulated.
func (e *Emission) addDirect(k int, rows *Rows, from int, out []float64) {
	e.worker.Poll()
	for i := range e.parts {
		if p, c := &e.parts[i], &rows.parts[i]; c.codes == nil {
			p.addLogDensity(e.state(k, p), &c.input, from, out)
		}
	}
}

// Ratios is LogDensities followed by kernel.Exponentiate. Peaks is only room to work in, until FillPeaks.
// It returns the sum of the peaks, apart from those that CommonPeaks counts.
func (v *Evaluator) Ratios(w *pool.Worker, rows *Rows, from int, out kernel.Planes, peaks []float64) (sum float64) {
	if rows.oneTable() {
		v.ratios.Lookup(out, rows.whole.codes[from:])
		return 0
	}
	for first, strip := 0, rows.strip(); first < out.Len(); first += strip {
		part := out.Slice(first, min(first+strip, out.Len()))
		v.logDensities(w, rows, from+first, part)
		kernel.Exponentiate(part, peaks[first:])
		sum += floats.Sum(peaks[first:][:part.Len()])
	}
	return sum
}

// FillPeaks completes the peaks of a call of Ratios.
func (v *Evaluator) FillPeaks(rows *Rows, from int, peaks []float64) {
	if !rows.oneTable() {
		return
	}
	for i, code := range rows.whole.codes[from:][:len(peaks)] {
		peaks[i] = v.peaks[code]
	}
}

// CommonPeaks is the sum, over all rows, of the peaks that Ratios leaves out.
func (v *Evaluator) CommonPeaks(rows *Rows) (sum float64) {
	if !rows.oneTable() {
		return 0
	}
	for level, count := range rows.whole.frequencies {
		if count > 0 {
			sum += float64(count) * v.peaks[level]
		}
	}
	return sum
}

// Accumulate adds the statistics of the rows from onward, weighted for each state, to stats.
func (e *Emission) Accumulate(rows *Rows, from int, weights kernel.Planes, stats []float64) {
	e.AddStatistics(rows, from, weights, stats)
	e.FinishStatistics(rows, stats)
}

// AddStatistics is Accumulate for one of many blocks of rows. Their sum still needs FinishStatistics.
func (e *Emission) AddStatistics(rows *Rows, from int, weights kernel.Planes, stats []float64) {
	if whole := &rows.whole; whole.codes != nil {
		e.worker.Poll()
		kernel.AddHistograms(stats[whole.stats:], rows.stats, whole.size, weights, whole.codes[from:])
		return
	}
	e.addParts(rows, from, weights, stats)
}

// FinishStatistics turns the weights of distinct rows into the statistics of their parts.
func (e *Emission) FinishStatistics(rows *Rows, stats []float64) {
	if rows.distinct == nil {
		return
	}
	weights := kernel.PlanesOver(stats[rows.whole.stats:], e.States(), rows.whole.size, rows.stats)
	e.addParts(rows.distinct, 0, weights, stats)
	for k := range weights.Count() {
		clear(weights.Plane(k))
	}
}

func (e *Emission) addParts(rows *Rows, from int, weights kernel.Planes, stats []float64) {
	for i := range e.parts {
		if c := &rows.parts[i]; c.codes != nil {
			e.worker.Poll()
			kernel.AddHistograms(stats[c.stats:], rows.stats, c.size, weights, c.codes[from:])
		}
	}
	for first, strip := 0, rows.strip(); first < weights.Len(); first += strip {
		for k := range weights.Count() {
			e.worker.Poll()
			plane := weights.Plane(k)[first:min(first+strip, weights.Len())]
			for i := range e.parts {
				if p, c := &e.parts[i], &rows.parts[i]; c.codes == nil {
					p.accumulate(e.state(k, p), &c.input, from+first, plane, rows.statsOf(stats, k, i))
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
	evaluator.Reset(e.worker, e, rows)
	out.Resize(1, rows.length)
	evaluator.LogDensities(e.worker, rows, 0, out)
	return out.Plane(0)
}
