package kernel

import "math"

// whole is the part of a length that fills rows of lanes. The plain twins take the rest.
func whole(length int) int { return length &^ (Lanes - 1) }

// Exponentiate turns logs into ratios to the largest of their cell, no smaller than Epsilon,
// and writes that largest log to peaks.
func Exponentiate(logs Planes, peaks []float64) {
	n := whole(logs.length)
	peaks = peaks[:logs.length]
	copy(peaks, logs.Plane(0))
	for k := 1; k < logs.count; k++ {
		active.raise(peaks[:n], logs.Plane(k)[:n])
		raise(peaks[n:], logs.Plane(k)[n:])
	}
	for k := range logs.count {
		active.exp(logs.Plane(k)[:n], peaks[:n])
		exp(logs.Plane(k)[n:], peaks[n:])
	}
}

func raise(peaks, x []float64) {
	for i, value := range x {
		peaks[i] = max(peaks[i], value)
	}
}

var (
	logEpsilon = math.Log(Epsilon)
	leastRatio = math.Exp(logEpsilon) // Epsilon but for rounding; the assembly floors the log
)

func exp(x, peaks []float64) {
	for i, value := range x {
		switch value -= peaks[i]; {
		case value == 0:
			x[i] = 1
		case value > logEpsilon:
			x[i] = math.Exp(value)
		default:
			x[i] = leastRatio
		}
	}
}

// AddLinear adds offset + z to each out[i], where z = Σ weights[d]·(columns[d][from+i] − centres[d]).
// It adds nothing where a column is NaN.
func AddLinear(out []float64, columns [][]float64, from int, weights, centres []float64, offset float64) {
	combine(active.addLinear, addLinear, out, columns, from, weights, centres, offset)
}

// AddSquare is AddLinear with offset − z² in place of offset + z.
func AddSquare(out []float64, columns [][]float64, from int, weights, centres []float64, offset float64) {
	combine(active.addSquare, addSquare, out, columns, from, weights, centres, offset)
}

func combine(vector, rest combinationFunc, out []float64, columns [][]float64, from int, weights, centres []float64, offset float64) {
	_, _ = weights[len(columns)-1], centres[len(columns)-1]
	for _, column := range columns {
		_ = column[from : from+len(out)]
	}
	n := whole(len(out))
	vector(out[:n], columns, from, weights, centres, offset)
	if n < len(out) {
		rest(out[n:], columns, from+n, weights, centres, offset)
	}
}

func combination(columns [][]float64, cell int, weights, centres []float64) (z float64) {
	for d, column := range columns {
		z += weights[d] * (column[cell] - centres[d])
	}
	return z
}

func addLinear(out []float64, columns [][]float64, from int, weights, centres []float64, offset float64) {
	for i := range out {
		if z := combination(columns, from+i, weights, centres); !math.IsNaN(z) {
			out[i] += offset + z
		}
	}
}

func addSquare(out []float64, columns [][]float64, from int, weights, centres []float64, offset float64) {
	for i := range out {
		if z := combination(columns, from+i, weights, centres); !math.IsNaN(z) {
			out[i] += offset - z*z
		}
	}
}

// Moments returns Σ w, Σ w·(x − xCentre) and Σ w·(x − xCentre)·(y − yCentre) over the cells
// where neither x nor y is NaN.
func Moments(weights, x, y []float64, xCentre, yCentre float64) (mass, first, second float64) {
	n := whole(len(weights))
	a := active.moments(weights[:n], x[:n], y[:n], xCentre, yCentre)
	b := moments(weights[n:], x[n:], y[n:], xCentre, yCentre)
	return a[0] + b[0], a[1] + b[1], a[2] + b[2]
}

func moments(weights, x, y []float64, xCentre, yCentre float64) [3]float64 {
	var mass, first, second float64
	for i, weight := range weights {
		if dx, dy := x[i]-xCentre, y[i]-yCentre; !math.IsNaN(dx) && !math.IsNaN(dy) {
			mass, first, second = mass+weight, first+weight*dx, second+weight*dx*dy
		}
	}
	return [3]float64{mass, first, second}
}
