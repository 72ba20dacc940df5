package transition

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Unreachable finds two states of which the first can never lead to the second. There are none in an irreducible chain.
func (a Matrix) Unreachable() (from, to int, found bool) {
	if k := a.unvisited(func(i, j int) float64 { return a.Row(i)[j] }); k >= 0 {
		return 0, k, true
	}
	k := a.unvisited(func(i, j int) float64 { return a.Row(j)[i] })
	return k, 0, k >= 0
}

// unvisited follows the edges of positive weight from state 0, and gives a state that they miss, or -1.
func (a Matrix) unvisited(weight func(i, j int) float64) int {
	visited, queue := make([]bool, a.States), []int{0}
	visited[0] = true
	for next := 0; next < len(queue); next++ {
		for j := range visited {
			if !visited[j] && weight(queue[next], j) > 0 {
				visited[j] = true
				queue = append(queue, j)
			}
		}
	}
	return slices.Index(visited, false)
}

// IrreducibleStationary is Stationary for an irreducible chain, and quick enough for the inner loop of a fit.
// It makes the same reduction in plain probabilities, in scratch of the size of the matrix.
func (a Matrix) IrreducibleStationary(stationary, scratch []float64) {
	const minExit = 1e-200 // under it, moves that underflowed may matter
	reduced := Matrix{scratch, a.States}
	copy(scratch, a.Values)
	for k := a.States - 1; k > 0; k-- {
		onward := reduced.Row(k)[:k]
		exit := floats.Sum(onward)
		if exit < minExit {
			inLogs, _ := a.Stationary(nil, a.Row(0)) // only a worker can fail it
			copy(stationary, inLogs)
			return
		}
		for from := range k {
			row := reduced.Row(from)
			row[k] /= exit
			floats.AddScaled(row[:k], row[k], onward)
		}
	}
	stationary[0] = 1
	for k := 1; k < a.States; k++ {
		stationary[k] = 0
		for from, p := range stationary[:k] {
			stationary[k] += p * reduced.Row(from)[k]
		}
		floats.Scale(1/(1+stationary[k]), stationary[:k+1]) // at each state, so that nothing overflows
	}
}
