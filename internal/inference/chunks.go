package inference

import (
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/transition"
)

const lanes = kernel.Lanes

// Chunks is data made ready for the recursions: all sequences joined into one chain that starts
// afresh at each, and cut into equal chunks. A tile is a chunk for each lane. The cuts depend
// on the data alone, so results do not depend on how many workers share the tiles.
type Chunks struct {
	Data *series.Data
	Rows *emission.Rows // in the order of the data
	// Features holds those of the transitions, in the same order, once BindTransitions has found any.
	Features [][]float64
	// Allocate, if it is set, gives the memory for the interleaved rows, and for their probabilities and log-densities.
	// That need not be cleared. It may be called concurrently.
	Allocate func(length int) []float64

	tiles, steps     int
	inLanes          pool.Lazy[*emission.Rows]
	featuresAtStarts pool.Lazy[[][]float64]
	bothOrders       pool.Lazy[transition.Features]
	resets           []uint8
}

// NewChunks checks data against a layout, and readies it for many passes. Labels, the known state of each row, may be nil.
func NewChunks(w *pool.Worker, layout *emission.Layout, data *series.Data, labels []int32) (*Chunks, error) {
	rows, err := layout.Bind(w, data, labels)
	if err != nil {
		return nil, err
	}
	rows.Tabulate(w, data)
	return newChunks(data, rows), nil
}

func newChunks(data *series.Data, rows *emission.Rows) *Chunks {
	const (
		maxSteps    = 1024 // a tile of a small model stays in the second-level cache
		minTwoTiles = 4096 // below this many rows, a second tile costs more in boundaries than a second worker saves
	)
	c := &Chunks{Data: data, Rows: rows, tiles: 1}
	if data.Len() > minTwoTiles {
		c.tiles = 2 * ceilDiv(data.Len(), 2*lanes*maxSteps)
	}
	c.steps = ceilDiv(data.Len(), c.tiles*lanes)
	c.resets = make([]uint8, c.tiles*c.steps)
	reset := func(row int) {
		chunk := row / c.steps
		c.resets[chunk/lanes*c.steps+row%c.steps] |= 1 << (chunk % lanes)
	}
	for sequence := range data.Ends {
		from, _ := data.Bounds(sequence)
		reset(from)
	}
	// A padding row is a sequence of one missing row, which has probability 1 and no transitions.
	for row := data.Len(); row < c.count()*c.steps; row++ {
		reset(row)
	}
	return c
}

// interleaved gives the rows in the order of the tiles.
func (c *Chunks) interleaved(w *pool.Worker) *emission.Rows {
	return c.inLanes.Get(w, func() *emission.Rows { return c.Rows.Interleave(w, c.tiles, c.steps, c.Allocate) })
}

// BindTransitions readies the data for models whose transitions have a design, which may be nil.
func (c *Chunks) BindTransitions(w *pool.Worker, design *covariate.Design) (err error) {
	if design != nil {
		c.Features, err = design.Features(w, c.Data, nil)
	}
	return err
}

// features gives those of the transitions in both orders.
func (c *Chunks) features(w *pool.Worker) transition.Features {
	if c.Features == nil {
		return transition.Features{}
	}
	return c.bothOrders.Get(w, func() transition.Features {
		features := transition.Features{Rows: c.Features}
		for _, feature := range c.Features {
			w.Poll()
			column := kernel.Aligned(nil, c.count()*c.steps)
			kernel.Interleave(column, feature, c.steps, 0)
			features.Cells, features.Reach = append(features.Cells, column), max(features.Reach, floats.Max(feature), -floats.Min(feature))
		}
		return features
	})
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func (c *Chunks) count() int { return c.tiles * lanes }

// rowsOf gives the rows [from, to) of a chunk, without padding.
func (c *Chunks) rowsOf(chunk int) (from, to int) {
	return min(chunk*c.steps, c.Data.Len()), min((chunk+1)*c.steps, c.Data.Len())
}

// sequenceOf is the sequence that a row is in.
func (c *Chunks) sequenceOf(row int) int { return sort.SearchInts(c.Data.Ends, row+1) }
