// Package numeric holds special functions and small linear algebra: what the standard library and Gonum lack,
// get wrong at the edges, or do slowly at small sizes.
package numeric

import (
	"math"
	"slices"
)

// Log is math.Log, but right for subnormal numbers too: on amd64 math.Log gives about −709.09 for all of them.
// Use it for any number that a caller chose.
func Log(x float64) float64 {
	const leastNormal, shift = 0x1p-1022, 54
	if x < leastNormal {
		return math.Log(x*(1<<shift)) - shift*math.Ln2
	}
	return math.Log(x)
}

// LogAdd is log(exp(a) + exp(b)).
func LogAdd(a, b float64) float64 {
	const negligible = -40 // a term this far below the other is lost in rounding
	if a < b {
		a, b = b, a
	}
	if b-a > negligible {
		return a + math.Log(1+math.Exp(b-a))
	}
	return a
}

// Normalise scales a vector to sum to 1, adds floor to each entry, and returns the old sum.
func Normalise(vector []float64, floor float64) (sum float64) {
	for _, x := range vector {
		sum += x
	}
	inverse := 1 / sum
	for k, x := range vector {
		vector[k] = x*inverse + floor
	}
	return sum
}

// Logs returns the logs of some probabilities, in the memory of old if that fits.
func Logs(old, probabilities []float64) []float64 {
	logs := slices.Grow(old[:0], len(probabilities))
	for _, p := range probabilities {
		logs = append(logs, Log(p))
	}
	return logs
}

// Softmax turns log-weights into probabilities, in place. If all are −Inf, it gives zeros.
func Softmax(logs []float64) []float64 {
	peak := slices.Max(logs)
	if math.IsInf(peak, -1) {
		clear(logs)
		return logs
	}
	for k, log := range logs {
		logs[k] = math.Exp(log - peak)
	}
	Normalise(logs, 0)
	return logs
}
