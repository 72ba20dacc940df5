package kernel

import "math"

// vectorLength is the part of a length that fills rows of lanes. The plain Go versions take the rest.
func vectorLength(length int) int { return length &^ (Lanes - 1) }

// Peaks writes the largest value of each cell.
func Peaks(peaks []float64, of Planes) {
	n := vectorLength(of.length)
	for k, highest := min(1, of.count-1), of.Plane(0); k < of.count; k, highest = k+1, peaks {
		active.raise(peaks[:n], of.Plane(k), highest)
		raise(peaks[n:of.length], of.Plane(k)[n:], highest[n:])
	}
}

// Exponentiate turns logs into ratios to the largest of their cell, no smaller than Epsilon,
// and writes that largest log to peaks.
func Exponentiate(logs Planes, peaks []float64) {
	n := vectorLength(logs.length)
	Peaks(peaks, logs)
	for k := range logs.count {
		active.exp(logs.Plane(k)[:n], peaks[:n])
		exp(logs.Plane(k)[n:], peaks[n:])
	}
}

func raise(peaks, x, y []float64) {
	for i := range peaks {
		peaks[i] = max(x[i], y[i])
	}
}

// Divide sets each out[i] to x[i] / y[i].
func Divide(out, x, y []float64) {
	n, x, y := vectorLength(len(out)), x[:len(out)], y[:len(out)]
	active.divide(out[:n], x, y)
	divide(out[n:], x[n:], y[n:])
}

func divide(out, x, y []float64) {
	for i := range out {
		out[i] = x[i] / y[i]
	}
}

// Centre sets each out[i] to x[i] − origin, or to 0 where x[i] is NaN.
func Centre(out, x []float64, origin float64) {
	n, x := vectorLength(len(out)), x[:len(out)]
	active.centre(out[:n], x, origin)
	centre(out[n:], x[n:], origin)
}

func centre(out, x []float64, origin float64) {
	for i := range out {
		deviation := x[i] - origin
		if math.IsNaN(x[i]) {
			deviation = 0
		}
		out[i] = deviation
	}
}

// Within reports whether every number but NaN lies between two finite bounds, which it may equal.
func Within(x []float64, least, greatest float64) bool {
	n := vectorLength(len(x))
	return active.excess(x[:n], least, greatest) == 0 && excess(x[n:], least, greatest) == 0
}

// excess is 0 if no number is out of bounds, and otherwise any positive number.
func excess(x []float64, least, greatest float64) float64 {
	for _, value := range x {
		if value < least || value > greatest {
			return 1
		}
	}
	return 0
}

var (
	logEpsilon = math.Log(Epsilon)
	minRatio   = math.Exp(logEpsilon) // equal to Epsilon up to rounding; the assembly floors the log
)

func exp(x, peaks []float64) {
	for i, value := range x {
		value -= peaks[i]
		switch {
		case value == 0:
			x[i] = 1
		case value > logEpsilon:
			x[i] = math.Exp(value)
		default:
			x[i] = minRatio
		}
	}
}

// Log replaces numbers of at least Epsilon with their logs. +Inf counts as the largest number.
func Log(x []float64) {
	n := vectorLength(len(x))
	active.log(x[:n])
	log(x[n:])
}

func log(x []float64) {
	for i, value := range x {
		x[i] = math.Log(min(value, math.MaxFloat64))
	}
}
