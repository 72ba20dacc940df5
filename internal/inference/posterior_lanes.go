package inference

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/kernel"
)

// splitBySequence divides each chunk's log-likelihood among the sequences in it.
func (p *Pass) splitBySequence(work *workspace, tile int) {
	ends := p.chunks.Data.Ends
	p.evaluator.FillPeaks(p.chunks.interleaved(work.worker), tile*len(work.peaks), work.peaks)
	for l := range lanes {
		from, to := p.chunks.rowsOf(tile*lanes + l)
		p.tails[tile*lanes+l] = 0
		before := 1.0
		for row, sequence := from, p.chunks.sequenceOf(from); row < to; sequence++ {
			peaks, exponent := 0.0, 0
			for ; row < min(to, ends[sequence]); row++ {
				cell := (row-from)*lanes + l
				peaks, exponent = peaks+work.peaks[cell], exponent+work.Exponent(cell)
			}
			mass := 0.0
			for k := range work.vector {
				mass += work.Alpha.Row(k, row-from)[l]
			}
			piece := peaks + float64(exponent)*math.Ln2 + math.Log(mass/before)
			before = mass
			if row == ends[sequence] {
				p.outputs.bySequence[sequence] = piece
			} else {
				p.tails[tile*lanes+l] = piece
			}
		}
	}
}

// visitPosteriors reports as 0 what is no larger than the floors could have made from nothing.
func (p *Pass) visitPosteriors(work *workspace, posterior kernel.Planes, tile int, errorBound float64) {
	row := work.vector[:posterior.Count()]
	totals := work.sumOverStates(posterior)
	for l := range lanes {
		from, to := p.chunks.rowsOf(tile*lanes + l)
		for t := range to - from {
			writeLane(row, work.planes, totals, t*lanes+l, math.Float64bits(errorBound))
			p.visit(from+t, row)
		}
	}
}

// tieRatio is how near to the largest posterior another must be for the difference to be rounding.
const tieRatio = 1 - 1e-11

// decodeTile finds the likeliest state of each row, and adds the posteriors to occupancy.
func (p *Pass) decodeTile(work *workspace, posterior kernel.Planes, tile int, occupancy []float64) {
	peaks := work.peaks
	kernel.Peaks(peaks, posterior)
	floats.Scale(tieRatio, peaks)
	work.winners = resize(work.winners, len(peaks))
	winners := work.winners[:len(peaks)]
	for k := len(occupancy) - 1; k >= 0; k-- {
		for cell, probability := range posterior.Plane(k)[:len(peaks)] {
			winner := winners[cell]
			if math.Float64bits(probability) >= math.Float64bits(peaks[cell]) { // as integers, which needs no branch
				winner = uint16(k)
			}
			winners[cell] = winner
		}
	}
	for l := range lanes {
		from, to := p.chunks.rowsOf(tile*lanes + l)
		for t := range p.outputs.path[from:to] {
			p.outputs.path[from+t] = winners[t*lanes+l]
		}
		for t := to - from; t < p.chunks.steps; t++ {
			for k := range occupancy {
				posterior.Row(k, t)[l] = 0
			}
		}
	}
	for k := range occupancy {
		occupancy[k] += floats.Sum(posterior.Plane(k))
	}
}

// likeliest gives a tie to the lowest state.
func likeliest(probabilities []float64) int {
	least := tieRatio * slices.Max(probabilities)
	return slices.IndexFunc(probabilities, func(p float64) bool { return p >= least })
}

// sumOverStates adds up the planes, in memory that lasts until the next call. It also lists them in work.planes.
func (work *workspace) sumOverStates(planes kernel.Planes) []float64 {
	work.planes = resize(work.planes, planes.Count())
	for k := range work.planes {
		work.planes[k] = planes.Plane(k)
	}
	work.totals = kernel.Aligned(work.totals, planes.Len())
	clear(work.totals)
	kernel.AddLinear(work.totals, work.planes, 0, work.ones)
	return work.totals
}

// writeRows divides the planes of the last sumOverStates by their totals, and writes them from a first cell on to the tile's
// rows of a matrix of rows × states. It writes 0 for what is no larger than the floors could have made from nothing.
func (p *Pass) writeRows(work *workspace, matrix []float64, tile, firstCell int, floored float64) {
	const blockCells = 2048 // so many stay in the nearest cache until every lane has had its turn
	states := len(work.planes)
	blockSteps := max(8, blockCells/(lanes*states))
	for first := 0; first < p.chunks.steps; first += blockSteps {
		for l := range lanes {
			from, to := p.chunks.rowsOf(tile*lanes + l)
			if from+first >= to {
				break
			}
			rows := matrix[(from+first)*states : min(from+first+blockSteps, to)*states]
			writeLane(rows, work.planes, work.totals, firstCell+first*lanes+l, math.Float64bits(floored))
		}
	}
}

// writeLane fills some rows from a cell and those after it in its lane.
func writeLane(rows []float64, planes [][]float64, totals []float64, cell int, floored uint64) {
	for ; len(rows) > 0; rows, cell = rows[len(planes):], cell+lanes {
		row, total := rows[:len(planes)], totals[cell]
		for k := range planes {
			bits := math.Float64bits(planes[k][cell])
			if bits <= floored { // as integers, which needs no branch
				bits = 0
			}
			row[k] = math.Float64frombits(bits) / total
		}
	}
}
