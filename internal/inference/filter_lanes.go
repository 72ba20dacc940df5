package inference

import (
	"math"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
)

// minRowsToFilterInLanes is where the lanes begin to repay the cost of their boundaries.
const minRowsToFilterInLanes = 512

// minPredictedInLanes is the least predicted probability that the filter of a chain with tiny transitions accepts.
// Any smaller, and forwardErrorBound would near maxError on long data.
const minPredictedInLanes = 1e-45

// filterInLanes fills in the rows by the scaled pass, and reports whether they are accurate. It leaves in the Ends
// the probabilities of the states before each last row was seen, up to a factor.
//
// Every row's result must be accurate, and not only the last. The bound from a backward sweep cannot show that, since a
// floor may lead for a while and then die out. So this rests on forwardErrorBound. A chain with zeros may have a state
// that is out of reach for long, as a left-to-right one does, and then fails it.
func (in *Inference) filterInLanes(w *pool.Worker, out *Filtered) (accurate bool, err error) {
	if in.Data.Len() < minRowsToFilterInLanes {
		return false, nil
	}
	p := NewPass()
	defer p.Release()
	p.prepare(w, in.Model, in.Chunks, in.Start, outputs{filtered: out})
	accurate, err = p.scaled(w, in.ampleBurnIn())
	if err == nil && !accurate && !p.checkPredicted {
		in.fallbacks.Add(1)
	}
	return accurate, err
}

// predictsAtLeast reports whether a forward sweep gave every state some probability before it saw each row, the first
// rows of sequences apart.
func (work *workspace) predictsAtLeast(least float64) bool {
	for k := range work.Alpha.Count() {
		alpha, least := work.Alpha.Plane(k)[lanes:], 2*least // since a step begins from a mass of up to 2
		for cell, ratio := range work.Emission.Plane(k) {
			if alpha[cell] < least*ratio && work.Resets[cell/lanes]>>(cell%lanes)&1 == 0 {
				return false
			}
		}
	}
	return true
}

// filterTile writes out a forward sweep. A row's density is what it multiplied the sum of α by.
func (p *Pass) filterTile(work *workspace, tile int) {
	out, states, cells := p.outputs.filtered, p.markov.States(), len(work.peaks)
	ends := p.chunks.Data.Ends
	for l := range lanes {
		from, to := p.chunks.rowsOf(tile*lanes + l)
		for sequence := p.chunks.sequenceOf(from); sequence < len(ends) && ends[sequence] <= to; sequence++ {
			t := ends[sequence] - 1 - from
			for k := range states {
				out.Ends[sequence][k] = work.Alpha.Row(k, t+1)[l] / work.Emission.Row(k, t)[l]
			}
		}
	}
	masses := work.sumOverStates(work.fold(work.Alpha))
	if out.Probabilities != nil {
		floored := floorsPerStep * kernel.Epsilon * float64(states-p.model.States()+1) // from each phase of a state
		p.writeRows(work, out.Probabilities, tile, lanes, floored)
	}
	logs := work.Posterior.Plane(0)[:cells] // which is idle without a backward sweep
	for cell, scale := range work.Scales[:cells] {
		logs[cell] = masses[lanes+cell] / (masses[cell] * scale)
	}
	kernel.Log(logs)
	p.evaluator.FillPeaks(p.chunks.interleaved(work.worker), work.cell, work.peaks)
	peaks := work.peaks
	for l := range lanes {
		from, to := p.chunks.rowsOf(tile*lanes + l)
		densities := out.LogDensities[from:to]
		for t := range densities {
			densities[t] = logs[t*lanes+l] + peaks[t*lanes+l]
		}
		p.chunks.Rows.MarkUnobserved(p.chunks.Data, from, densities)
	}
}

// finishSequence completes what filterInLanes left of a sequence. The last step is taken again without floors,
// since a continuation holds probabilities that lie far below the floors.
func (f *Filtered) finishSequence(w *pool.Worker, filter *rowFilter, in *Inference, sequence int) error {
	from, to := in.Data.Bounds(sequence)
	total := 0.0
	for _, log := range f.LogDensities[from:to] {
		if !math.IsNaN(log) {
			total += log
		}
	}
	f.LogLikelihoods[sequence] = total
	if predicted := f.Ends[sequence][:len(filter.alpha)]; to-from > 1 {
		filter.reset(filter.chain, filter.owners, numeric.Logs(predicted, predicted))
	}
	_, err := filter.read(w, to-1, to, func(int, float64) {})
	filter.writeEnd(f.Ends[sequence], in, sequence)
	return err
}
