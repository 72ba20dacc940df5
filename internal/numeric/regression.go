package numeric

import "github.com/hmmd/hmmd/internal/pool"

// Regress sets changes to the least-squares slopes of the first responses variables on
// the others, from their moments; of the second moments it reads the lower triangle, and fills in the upper.
// A held regressor gets no slope. An infinite mass fits no intercept.
func Regress(w *pool.Worker, changes []float64, mass float64, firsts []float64, seconds Matrix, responses int, held func(regressor int) bool) {
	const ridge = 1e-13 // on the change alone, so it slows collinear regressors but biases nothing
	n := seconds.Size - responses
	work := borrow(n * n)
	defer work.release()
	lower := Matrix{work.cells, n}
	centred := func(i, j int) float64 {
		if held(i-responses) || j >= responses && held(j-responses) {
			return 0
		}
		return seconds.Row(i)[j] - firsts[i]*firsts[j]/mass
	}
	clear(changes)
	for i := range n {
		for j := range i + 1 {
			lower.Row(i)[j] = centred(responses+i, responses+j)
		}
		lower.Row(i)[i] += ridge*seconds.Row(responses + i)[responses+i] + 1e-300
	}
	for response, solvable := 0, lower.Cholesky(); solvable && response < responses; response++ {
		w.Poll()
		slopes := changes[response*n:][:n]
		for i := range slopes {
			slopes[i] = (centred(responses+i, response) - Dot(slopes[:i], lower.Row(i))) / lower.Row(i)[i]
		}
		for i := n - 1; i >= 0; i-- {
			slopes[i] /= lower.Row(i)[i]
			for j, entry := range lower.Row(i)[:i] {
				slopes[j] -= entry * slopes[i]
			}
		}
	}
	for i := range seconds.Size {
		for j := range i {
			seconds.Row(j)[i] = seconds.Row(i)[j]
		}
	}
}

// SubtractRegressors turns the moments of a response into those of it less slopes times the regressors.
func SubtractRegressors(firsts []float64, seconds Matrix, response, responses int, slopes []float64) {
	firsts[response] -= Dot(slopes, firsts[responses:])
	own := seconds.Row(response)[response] - Dot(slopes, seconds.Row(response)[responses:])
	for other := range seconds.Size {
		if other != response && Dot(slopes, slopes) > 0 {
			seconds.Set(response, other, seconds.Row(response)[other]-Dot(slopes, seconds.Row(other)[responses:]))
		}
	}
	seconds.Row(response)[response] = own - Dot(slopes, seconds.Row(response)[responses:])
}
