package kernel

// Interleave cuts cells into chunks of a number of steps and lays each Lanes of them side by
// side as a tile: step t of lane l of tile i is cells[(i*Lanes+l)*steps+t]. It fills out, which
// holds whole tiles, and uses pad past the end of cells.
func Interleave[T any](out, cells []T, steps int, pad T) {
	for ; len(out) > 0; out = out[steps*Lanes:] {
		for l := range Lanes {
			chunk := cells[:min(steps, len(cells))]
			cells = cells[len(chunk):]
			for t, cell := range chunk {
				out[t*Lanes+l] = cell
			}
			for t := len(chunk); t < steps; t++ {
				out[t*Lanes+l] = pad
			}
		}
	}
}
