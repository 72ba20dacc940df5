package emission

// regress sets changes to the least-squares slopes of the first responses variables on
// the others, from their moments; of the second moments it reads the lower triangle, and fills in the upper.
func regress(changes []float64, mass float64, firsts []float64, seconds square, responses int) {
	const ridge = 1e-13 // on the change alone, so it slows collinear regressors but biases nothing
	n := seconds.size - responses
	work := borrow(n * n)
	defer work.release()
	lower := square{work.cells, n}
	centred := func(i, j int) float64 { return seconds.row(i)[j] - firsts[i]*firsts[j]/mass }
	for i := range n {
		for j := range i + 1 {
			lower.row(i)[j] = centred(responses+i, responses+j)
		}
		lower.row(i)[i] += ridge*seconds.row(responses + i)[responses+i] + 1e-300
	}
	for response, solvable := 0, lower.cholesky(); solvable && response < responses; response++ {
		slopes := changes[response*n:][:n]
		for i := range slopes {
			slopes[i] = (centred(responses+i, response) - dot(slopes[:i], lower.row(i))) / lower.row(i)[i]
		}
		for i := n - 1; i >= 0; i-- {
			slopes[i] /= lower.row(i)[i]
			for j, entry := range lower.row(i)[:i] {
				slopes[j] -= entry * slopes[i]
			}
		}
	}
	for i := range seconds.size {
		for j := range i {
			seconds.row(j)[i] = seconds.row(i)[j]
		}
	}
}

// subtractRegressors turns the moments of a response into those of it less slopes times the regressors.
func subtractRegressors(firsts []float64, seconds square, response, responses int, slopes []float64) {
	firsts[response] -= dot(slopes, firsts[responses:])
	own := seconds.row(response)[response] - dot(slopes, seconds.row(response)[responses:])
	for other := range seconds.size {
		if other != response && dot(slopes, slopes) > 0 {
			seconds.set(response, other, seconds.row(response)[other]-dot(slopes, seconds.row(other)[responses:]))
		}
	}
	seconds.row(response)[response] = own - dot(slopes, seconds.row(response)[responses:])
}

// restate writes the moments of the first columns as the statistics of a Gaussian layout.
func (l *Layout) restate(stats []float64, mass float64, firsts []float64, seconds square) {
	f, isFull := l.parts[0].family.(full)
	for d := range l.Columns {
		if !isFull {
			stats[3*d], stats[3*d+1], stats[3*d+2] = mass, firsts[d], seconds.row(d)[d]
			continue
		}
		ownFirsts, ownSeconds := f.split(stats[1:])
		stats[0], ownFirsts[d] = mass, firsts[d]
		copy(ownSeconds.row(d), seconds.row(d))
	}
}
