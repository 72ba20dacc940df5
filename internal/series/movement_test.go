package series_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/series"
)

const unknown = -99

// move gives the steps and the turns of some tracks, with unknown for a missing one.
func move(transform series.Transform, x, y []float64, ends ...int) (steps, turns []float64, err error) {
	data := &series.Data{Columns: []series.Column{{Values: slices.Clone(x)}, {Values: slices.Clone(y)}}, Ends: append(ends, len(x))}
	err = transform.Apply(nil, data, nil)
	for _, column := range data.Columns {
		for row, value := range column.Values {
			if math.IsNaN(value) {
				column.Values[row] = unknown
			}
		}
	}
	return data.Columns[0].Values, data.Columns[1].Values, err
}

func TestPlanarStepsAndTurns(t *testing.T) {
	gap := math.NaN()
	steps, turns, err := move(series.Movement,
		[]float64{0, 3, 3, 3, 3, 2, 3, 3, gap, 0, 1, 5, 8},
		[]float64{0, 0, 4, 2, 2, 2, 2, 1, 7, 0, 0, 5, 9}, 11)
	hmmtest.OK(t, err)
	hmmtest.Near(t, "steps", steps, []float64{3, 4, 2, 0, 1, 1, 1, unknown, unknown, 1, unknown, 5, unknown}, 1e-15)
	hmmtest.Near(t, "turns", turns,
		[]float64{unknown, math.Pi / 2, math.Pi, unknown, unknown, math.Pi, -math.Pi / 2, unknown, unknown, unknown, unknown, unknown, unknown}, 1e-15)
}

// The reference works with unit vectors: a leg's plane has a normal, and a turn is the angle between two of those.
func TestGreatCirclesAgreeWithVectors(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, stride := range []float64{1e-2, 1, 30} {
		lon, lat, points := []float64{179.99}, []float64{60}, []r3.Vec{}
		for row := range 200 {
			east, north := lon[row]*math.Pi/180, lat[row]*math.Pi/180
			points = append(points, r3.Vec{X: math.Cos(north) * math.Cos(east), Y: math.Cos(north) * math.Sin(east), Z: math.Sin(north)})
			lon = append(lon, math.Remainder(lon[row]+stride*random.NormFloat64(), 360))
			lat = append(lat, 89*math.Tanh((lat[row]+stride*random.NormFloat64())/89))
		}
		steps, turns, err := move(series.MovementLonLat, lon, lat)
		hmmtest.OK(t, err)
		for row := 1; row+1 < len(points); row++ {
			before, next := r3.Cross(points[row-1], points[row]), r3.Cross(points[row], points[row+1])
			step := 6371.0088 * math.Atan2(r3.Norm(next), r3.Dot(points[row], points[row+1]))
			turn := math.Atan2(r3.Dot(r3.Cross(before, next), points[row]), r3.Dot(before, next))
			hmmtest.Near(t, "step and turn", []float64{steps[row], turns[row]}, []float64{step, turn}, 1e-8)
		}
	}
}

func TestPositionsOutOfRangeAreRefused(t *testing.T) {
	_, _, err := move(series.MovementLonLat, []float64{45, 45.1}, []float64{-89, -110})
	hmmtest.Refused(t, err, fault.InvalidData, "row 1, column 1: -110 is not a latitude")
	err = series.Movement.Apply(nil, &series.Data{Columns: []series.Column{{Values: []float64{1}}}, Ends: []int{1}}, nil)
	hmmtest.Refused(t, err, fault.InvalidData, "exactly two columns")
}
