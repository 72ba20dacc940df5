package series

import (
	"math"
	"slices"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
)

// Transform turns the numbers that were sent into those that are modelled. The empty one leaves them alone.
type Transform string

// The transforms.
const (
	Log       Transform = "log"
	Diff      Transform = "diff"       // x[t] − x[t−1]
	LogReturn Transform = "log_return" // log x[t] − log x[t−1]

	// These turn two columns of positions into a step and a turn.
	Movement       Transform = "movement"         // from x and y
	MovementLonLat Transform = "movement_lon_lat" // from longitude and latitude
)

// UsesPreviousRow reports whether a row's value depends on the row before.
func (t Transform) UsesPreviousRow() bool { return t == Diff || t == LogReturn }

// Apply transforms the numbers in data that is still being built. A difference is missing if either of its rows is, as at the
// start of a sequence, unless before has the row that came before each sequence.
func (t Transform) Apply(w *pool.Worker, d *Data, before [][]float64) error {
	if t.IsMovement() {
		return t.applyMovement(w, d)
	}
	for c := 0; c < len(d.Columns) && t != ""; c++ {
		values := d.Columns[c].Values
		if d.Columns[c].Symbols != nil {
			continue
		}
		for sequence := range d.Ends {
			previous := math.NaN()
			if sequence < len(before) && c < len(before[sequence]) {
				previous = t.level(before[sequence][c])
			}
			from, to := d.Bounds(sequence)
			for row := from; row < to; row++ {
				w.PollAt(row)
				if t != Diff && values[row] <= 0 {
					return fault.Errorf(fault.InvalidData, "%s: %v has no logarithm, which transform=%s needs; if it marks a gap, list it as missing (missing=%[2]v)",
						d.Cell(row, c), values[row], t)
				}
				level := t.level(values[row])
				values[row] = level
				if t.UsesPreviousRow() {
					values[row], previous = level-previous, level
				}
				if math.IsInf(values[row], 0) {
					return fault.Errorf(fault.InvalidData, "%s: the difference is too large for a 64-bit float", d.Cell(row, c))
				}
			}
		}
	}
	return nil
}

func (t Transform) level(x float64) float64 {
	if t == Diff {
		return x
	}
	return numeric.Log(x)
}

// LastRows copies the last row of each sequence. It takes the width, which data that is all missing lacks.
func (d *Data) LastRows(width int) [][]float64 {
	rows := make([][]float64, len(d.Ends))
	for sequence, end := range d.Ends {
		rows[sequence] = slices.Repeat([]float64{math.NaN()}, width)
		for c, column := range d.Columns[:min(width, len(d.Columns))] {
			rows[sequence][c] = column.Values[end-1]
		}
	}
	return rows
}
