package kernel

import "math"

// maxExponent leaves room to multiply an exponential by a count.
const maxExponent = 600

var noPeaks [512]float64

// Exp replaces numbers with their exponentials, held between Epsilon and e⁶⁰⁰. NaN gives any value.
func Exp(x []float64) {
	Clamp(x, -math.MaxFloat64, maxExponent)
	n := vectorLength(len(x))
	for from := 0; from < n; from += len(noPeaks) {
		piece := x[from:min(from+len(noPeaks), n)]
		active.exp(piece, noPeaks[:len(piece)])
	}
	exp(x[n:], noPeaks[:])
}

// Clamp holds numbers between two finite bounds. It is fast if they all lie there already.
func Clamp(x []float64, least, greatest float64) {
	if Within(x, least, greatest) {
		return
	}
	for i, value := range x {
		x[i] = max(least, min(value, greatest))
	}
}
