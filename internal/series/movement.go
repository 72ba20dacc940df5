package series

import (
	"math"
	"slices"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/pool"
)

// movementNames are those of the two responses that a movement transform makes.
var movementNames = []string{"step", "turn"}

// IsMovement reports whether the transform turns positions into steps and turns.
func (t Transform) IsMovement() bool { return t == Movement || t == MovementLonLat }

// leg is the way from one position to the next. Its headings, as it sets out and as it arrives, are anticlockwise from east.
type leg struct{ length, departure, arrival float64 }

func planarLeg(x0, y0, x1, y1 float64) leg {
	heading := math.Atan2(y1-y0, x1-x0)
	return leg{math.Hypot(x1-x0, y1-y0), heading, heading}
}

// greatCircleLeg takes degrees, and gives kilometres on a sphere with the Earth's mean radius.
func greatCircleLeg(lon0, lat0, lon1, lat1 float64) leg {
	const radius, radians = 6371.0088, math.Pi / 180
	sin0, cos0 := math.Sincos(lat0 * radians)
	sin1, cos1 := math.Sincos(lat1 * radians)
	across := math.Remainder(lon1-lon0, 360) * radians
	// Written in the differences, so that a step of a few metres keeps its digits.
	sinUp, cosUp := math.Sincos((lat1 - lat0) * radians)
	versine := 2 * math.Pow(math.Sin(across/2), 2)
	east, north := cos1*math.Sin(across), sinUp+sin0*cos1*versine
	return leg{
		length:    radius * math.Atan2(math.Hypot(east, north), cosUp-cos0*cos1*versine),
		departure: math.Atan2(north, east),
		arrival:   math.Atan2(sinUp-sin1*cos0*versine, cos0*math.Sin(across)),
	}
}

// applyMovement gives each row the step to the next row, and the turn from the step before into that one.
func (t Transform) applyMovement(w *pool.Worker, d *Data) error {
	if err := t.checkPositions(d); err != nil || len(d.Columns) == 0 {
		return err
	}
	between := planarLeg
	if t == MovementLonLat {
		between = greatCircleLeg
	}
	x, y, unknown := d.Columns[0].Values, d.Columns[1].Values, leg{length: math.NaN()}
	for _, span := range d.Spans() {
		before := unknown
		for row := span.From; row < span.To; row++ {
			w.PollAt(row)
			next, turn := unknown, math.NaN()
			if row+1 < span.To {
				next = between(x[row], y[row], x[row+1], y[row+1])
			}
			if before.length > 0 && next.length > 0 {
				turn = math.Remainder(next.departure-before.arrival, 2*math.Pi)
			}
			if turn == -math.Pi {
				turn = math.Pi
			}
			x[row], y[row], before = next.length, turn, next
		}
	}
	if d.Origin != nil {
		d.Origin.Columns = []string{"the step", "the turn"}
	}
	return nil
}

func (t Transform) checkPositions(d *Data) error {
	if len(d.Columns) != 0 && len(d.Columns) != 2 || slices.ContainsFunc(d.Columns, func(c Column) bool { return c.Symbols != nil }) {
		return fault.Errorf(fault.InvalidData, "transform=%s needs exactly two columns of numbers: x and y, or longitude and latitude", t)
	}
	for c, column := range d.Columns {
		limit, problem := 1e140, "is beyond ±1e140"
		if t == MovementLonLat && c == 0 {
			limit, problem = 360, "is not a longitude in degrees; planar positions need transform=movement, and headers such as x and y"
		} else if t == MovementLonLat {
			limit, problem = 90, "is not a latitude in degrees; the longitude comes first"
		}
		if row := slices.IndexFunc(column.Values, func(x float64) bool { return math.Abs(x) > limit }); row >= 0 {
			return fault.Errorf(fault.InvalidData, "%s: %v %s", d.Cell(row, c), column.Values[row], problem)
		}
	}
	return nil
}
