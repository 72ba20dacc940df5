package numeric

import (
	"math"
	"slices"
)

// Assign gives each row of a square matrix of finite costs a column of its own, so that their sum is least.
// It is the Hungarian method, which adds one row at a time along a shortest augmenting path, in cubic time in all.
func Assign(costs [][]float64) (columnOf []int) {
	const none = -1
	size := len(costs)
	columnOf, rowOf := slices.Repeat([]int{none}, size), slices.Repeat([]int{none}, size)
	prices := make([]float64, size) // net of them, each assigned row has its cheapest column
	for added := range size {
		distances, via := slices.Repeat([]float64{math.Inf(1)}, size), make([]int, size)
		reached, nearest := make([]bool, size), none
		for row, offset := added, 0.0; row != none; {
			nearest = none
			for column, cost := range costs[row] {
				if reached[column] {
					continue
				}
				if distance := offset + cost - prices[column]; distance < distances[column] {
					distances[column], via[column] = distance, row
				}
				if nearest == none || distances[column] < distances[nearest] {
					nearest = column
				}
			}
			reached[nearest], row = true, rowOf[nearest]
			if row != none {
				offset = distances[nearest] - (costs[row][nearest] - prices[nearest])
			}
		}
		for column := range size {
			if reached[column] {
				prices[column] -= distances[nearest] - distances[column]
			}
		}
		for column := nearest; column != none; {
			row := via[column]
			rowOf[column] = row
			column, columnOf[row] = columnOf[row], column
		}
	}
	return columnOf
}
