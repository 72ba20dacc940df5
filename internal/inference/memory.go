package inference

import (
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/transition"
)

// BytesToEncode is what one value of a model takes on its way to JSON, whose text is copied at each level of nesting.
const BytesToEncode = 160

// Footprint estimates, from above, the bytes that models with some states take on some data, beyond the data itself.
type Footprint struct {
	Emission                                  emission.Footprint
	States, Rows, Columns, Sequences, Workers int

	lags       int // of an autoregression
	components int // of a mixture
	ownStates  int // the states of a semi-Markov model, whose phases States then counts
	features   int // of the transitions
}

// NewFootprint measures data, without allocating.
func NewFootprint(layout *emission.Layout, states int, data *series.Data, workers int) Footprint {
	return Footprint{layout.Footprint(data), states, data.Len(), layout.Columns, len(data.Ends), workers, layout.Order, layout.Components, 0, 0}
}

// FootprintOf is NewFootprint for a model.
func FootprintOf(m *model.Model, data *series.Data, workers int) Footprint {
	f := NewFootprint(m.Emission.Layout, m.States(), data, workers)
	f = f.WithLogit(m.Logit.Design.Len())
	if m.Process.Sizes() != nil {
		return f.WithPhases(m.Phases())
	}
	return f
}

// WithPhases makes the model semi-Markov, with so many phases in all.
func (f Footprint) WithPhases(phases int) Footprint {
	f.ownStates, f.States = f.States, phases
	return f
}

// WithLogit gives the transitions so many features.
func (f Footprint) WithLogit(features int) Footprint {
	f.features = features
	return f
}

// chain is the buffers in which one worker builds the matrices of a logit.
func (f Footprint) chain() int {
	if f.features == 0 {
		return 0
	}
	return transition.LogitBytes(f.States, f.features, min(f.Rows, lanes*blockRows))
}

// stationaryStarts is the start of each sequence under a logit, in case it is stationary.
func (f Footprint) stationaryStarts() int {
	if f.features == 0 {
		return 0
	}
	return transition.StationaryStartsBytes(f.States, f.features, f.Sequences) + f.Sequences*(128+8*(f.States+f.features))
}

// Values counts the numbers that a model is written with.
func (f Footprint) Values() int {
	return f.States * (1 + f.States*(1+f.features) + f.Emission.Parameters)
}

// Model is one model that is being fitted.
func (f Footprint) Model() int { return 8*(f.Values()+f.States*f.Emission.Derived) + 256 }

// Chunks is the data, made ready for passes.
func (f Footprint) Chunks() int {
	features := 3 * 8 * f.features * (f.Rows + lanes*f.tiles()) // in both orders, and the codes of any text
	return f.Emission.Bound + f.Emission.Interleaved + f.Rows/lanes + features
}

func (f Footprint) tiles() int { return f.Rows/(lanes*blockRows) + 2 }

func (f Footprint) evaluator() int { return 3 * 8 * (f.States + 4) * f.Emission.Levels }

// Sweep is the workspace of one worker in a pass, scaled or in log space.
func (f Footprint) Sweep() int {
	cells := min(f.Rows, lanes*blockRows) + 2*min(f.Rows, blockRows) + 4*lanes
	histograms := 8 * (f.States + 3) * min(4*f.Emission.Levels, cells)
	return 8*cells*(3*f.States+4) + histograms + f.Emission.Scratch + f.chain()
}

// Sweeps is the workspaces of all the workers that one pass can occupy. Several workers may take one
// more, since a sync.Pool keeps the last that a processor gave back out of the others' reach.
func (f Footprint) Sweeps() int {
	count := min(f.Workers, f.tiles()-1+min(f.Rows/4096, 1))
	if count > 1 {
		count++
	}
	return count * f.Sweep()
}

// Pass is a pass without statistics, apart from its workspaces.
func (f Footprint) Pass() int {
	vectors := 5
	if f.States <= maxStatesToTransfer {
		vectors += f.States
	}
	return f.evaluator() + 8*f.tiles()*lanes*f.States*vectors + f.stationaryStarts()
}

// Expect is an E-step, apart from its workspaces.
func (f Footprint) Expect() int {
	statistics := f.States*(1+f.States+f.Emission.Stats) + transition.LogitStatisticsSize(f.States, f.features)
	newton := 16 * f.States * f.States * f.features * (f.features + 2)
	return f.Pass() + newton + 8*statistics*min(f.tiles(), 32, max(2, 1<<22/statistics)) + 80*f.States*f.States
}

// Score includes the chunks.
func (f Footprint) Score() int { return f.Chunks() + f.Pass() + f.Sweeps() + 8*f.Sequences }

// Update is a step of online EM.
func (f Footprint) Update() int { return f.Chunks() + f.Expect() + f.Sweeps() + 8*f.Model() }

// Decode is Score with a Viterbi path and a posterior path, found side by side.
func (f Footprint) Decode(probabilities bool) int {
	states := kernel.PaddedStates(f.States)
	pointers := 2 * min(f.Rows*states, maxViterbiPointers+4096*states)
	laneBlocks := 16 * min(f.Rows, lanes*laneSteps) * min(states, maxLaneStates)
	paths := f.Rows*(4+30*f.ownStates) + 16*f.Sequences
	return f.Score() + paths + f.evaluator() + f.Workers*(2*pointers+f.densities()+laneBlocks) + f.perRow(probabilities, f.States)
}

// Paths is what it adds to Decode to draw some paths and keep them.
func (f Footprint) Paths(draws int) int { return f.samplers(draws) + draws*(2*f.Rows+64) }

// ChangePointBytes is the size of a ChangePoint.
const ChangePointBytes = 48

// ChangePoints is what those add to Decode, apart from ChangePointBytes for each.
func (f Footprint) ChangePoints(draws int) int { return f.samplers(draws) + 8*f.Rows + 24*f.Sequences }

// samplers is the tables and checkpoints of the path samplers that run at once, and their place in each draw.
func (f Footprint) samplers(draws int) int {
	moves := f.States * f.States
	if f.ownStates > 0 { // a phase is entered from the one above it, and from the last of each other state
		moves = f.States * f.ownStates
	}
	rows, count := tableRows(moves), min(f.Workers, f.Sequences, maxSamplers)
	table := min(min(f.Rows, blockRows)*moves, max(rows*moves, maxTableWeights)) + (min(f.Rows, blockRows)+16)*f.States + moves
	return f.evaluator() + 16*f.States*(f.Rows/rows+2*count) + count*(10*table+3*f.densities()+96*draws)
}

// Filter includes the rows that it reads, and those that an autoregression keeps from the end of each sequence.
func (f Footprint) Filter(probabilities bool) int {
	ends := f.Sequences * (40 + 8*f.States + 32*f.lags*f.Columns)
	return f.Score() + 8*f.Rows + ends + f.evaluator() + f.Workers*f.densities() + f.perRow(probabilities, f.States)
}

// perRow is some numbers for each row, if they are kept.
func (f Footprint) perRow(kept bool, numbers int) int {
	if !kept {
		return 0
	}
	return 8 * f.Rows * numbers
}

func (f Footprint) densities() int {
	return 8*min(f.Rows, blockRows)*f.States + f.Emission.Scratch + f.chain()
}

// Continued is what it adds to any call that its sequences are continued.
func (f Footprint) Continued() int { return f.Sequences * (160 + 32*f.States) }

// LongRun is what it takes to find the stationary distribution.
func (f Footprint) LongRun() int { return 32 * f.States * (f.States + 4) }

// Diagnose is Decode with a pass for residuals, the pairs of states, and the marginals and peaks of each column.
func (f Footprint) Diagnose(residuals bool) int {
	return f.Decode(false) + f.Columns*(512+384*f.States*max(1, f.components)) + 2*f.evaluator() + f.densities() + 40*f.Sequences + 4*f.Model() + 2048*f.States + f.perRow(residuals, f.Columns)
}

// ForecastBytes covers some steps of so many numbers each, with their slices, and each worker's marginal distributions.
// An autoregression also has simulated futures, and the moments of its past in each state.
func ForecastBytes(m *model.Model, steps, width, workers int) int {
	e, states := &m.Emission, m.Phases()
	each := 64*states*e.Columns*max(1, e.Components) + courseBytes(m, steps)
	if past := e.Order * e.Columns; e.IsSymbolChain() {
		each += 32 * (states + 1) * (e.Size()/len(e.Symbols) + len(e.Symbols))
	} else if past > 0 {
		each += 4096*(80+16*(past+e.Columns)) + 64*(states+1)*(past+1)*(past+1) + 8*states*states
	}
	return steps*(192+10*width+96*e.Columns) + workers*each
}

// SampleBytes covers the rows of a sample, and the tables from which phases are drawn.
func SampleBytes(m *model.Model, rows, sequences int) int {
	phases := transition.Phases(m.Process.Sizes())
	return rows*(2+8*m.Emission.Columns) + 24*len(m.Emission.Values) + 40*sequences + 16*phases*phases + courseBytes(m, rows)
}

// CovariateBytes covers the covariates of some rows that a forecast, a sample or a grid of effects makes up, and their features.
func CovariateBytes(m *model.Model, rows int) int {
	return 8*rows*len(m.Variables()) + 2*(m.Logit.Design.Bytes(rows)+m.Emission.Design.Bytes(rows))
}

// EffectsBytes covers the effects at some points, each of so many numbers, and their text.
func EffectsBytes(m *model.Model, points, width int) int {
	return CovariateBytes(m, points) + points*(BytesToEncode*width+128*(1+m.States())) + 64*len(m.Transition.Values) + courseBytes(m, points)
}

// courseBytes covers the matrices that a course builds, a block of rows at a time.
func courseBytes(m *model.Model, rows int) int {
	return Footprint{States: m.States(), Rows: min(rows, blockRows)}.WithLogit(m.Logit.Design.Len()).chain()
}
