package kernel

import "math"

// AddNormal adds offset − (scale·(x[i] − centre))² to each out[i], and nothing where x[i] is NaN.
func AddNormal(out, x []float64, scale, centre, offset float64) {
	n, x := vectorLength(len(out)), x[:len(out)]
	active.addNormal(out[:n], x, scale, centre, offset)
	addNormal(out[n:], x[n:], scale, centre, offset)
}

func addNormal(out, x []float64, scale, centre, offset float64) {
	for i := range out {
		if z := scale * (x[i] - centre); !math.IsNaN(x[i]) {
			out[i] += offset - z*z
		}
	}
}

// AddLinear adds Σ weights[d]·columns[d][from+i] to each out[i], and nothing where that is NaN.
func AddLinear(out []float64, columns [][]float64, from int, weights []float64) {
	n := checkColumns(out, columns, from)
	active.addLinear(out[:n], columns, from, weights[:len(columns)])
	addLinear(out[n:], columns, from+n, weights)
}

func checkColumns(out []float64, columns [][]float64, from int) int {
	_ = columns[0]
	for _, column := range columns {
		_ = column[from : from+len(out)]
	}
	return vectorLength(len(out))
}

func addLinear(out []float64, columns [][]float64, from int, weights []float64) {
	for i := range out {
		sum := 0.0
		for d, column := range columns {
			sum += weights[d] * column[from+i]
		}
		if !math.IsNaN(sum) {
			out[i] += sum
		}
	}
}

// AddWhitened adds offset − |lower·(x − centres)|² to each out[i], where x is the row from+i of
// the columns and lower the lower triangle of a square matrix. A row is complete, or NaN from its
// first column on and then adds nothing. Overflow gives −Inf.
func AddWhitened(out []float64, columns [][]float64, from int, lower, centres []float64, offset float64) {
	n, width := checkColumns(out, columns, from), len(columns)
	active.addWhitened(out[:n], columns, from, lower[:width*width], centres[:width], offset)
	addWhitened(out[n:], columns, from+n, lower, centres, offset)
}

func addWhitened(out []float64, columns [][]float64, from int, lower, centres []float64, offset float64) {
	for i := range out {
		term := offset
		for row := range columns {
			z := 0.0
			for d, weight := range lower[row*len(columns):][:row+1] {
				z += weight * (columns[d][from+i] - centres[d])
			}
			term -= z * z
		}
		if math.IsNaN(term) {
			term = math.Inf(-1)
		}
		if !math.IsNaN(columns[0][from+i]) {
			out[i] += term
		}
	}
}

// Moments returns Σ w, Σ w·(x − centre) and Σ w·(x − centre)² over the cells where x is not NaN.
func Moments(weights, x []float64, centre float64) (mass, first, second float64) {
	n, x := vectorLength(len(weights)), x[:len(weights)]
	return join(active.moments(weights[:n], x, centre), moments(weights[n:], x[n:], centre))
}

func join(a, b [3]float64) (mass, first, second float64) {
	return a[0] + b[0], a[1] + b[1], a[2] + b[2]
}

func moments(weights, x []float64, centre float64) [3]float64 {
	var mass, first, second float64
	for i, weight := range weights {
		if deviation := x[i] - centre; !math.IsNaN(deviation) {
			mass, first, second = mass+weight, first+weight*deviation, second+weight*deviation*deviation
		}
	}
	return [3]float64{mass, first, second}
}

// Deviate is Moments that also writes x − centre to plain and w·(x − centre) to weighted; 0 where x is NaN.
// The slices may be the same, since it reads a cell, then writes plain, and then weighted.
func Deviate(plain, weighted, weights, x []float64, centre float64) (mass, first, second float64) {
	n := vectorLength(len(weights))
	plain, weighted, x = plain[:len(weights)], weighted[:len(weights)], x[:len(weights)]
	return join(active.deviate(plain, weighted, weights[:n], x, centre), deviate(plain[n:], weighted[n:], weights[n:], x[n:], centre))
}

func deviate(plain, weighted, weights, x []float64, centre float64) [3]float64 {
	var mass, first, second float64
	for i, weight := range weights {
		deviation := 0.0
		if !math.IsNaN(x[i]) {
			deviation = x[i] - centre
			mass += weight
		}
		plain[i] = deviation
		weighted[i] = weight * deviation
		first, second = first+weight*deviation, second+weight*deviation*deviation
	}
	return [3]float64{mass, first, second}
}
