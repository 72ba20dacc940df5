package emission

import (
	"math"

	"github.com/hmmd/hmmd/internal/simplex"
)

// categorical emits one symbol of an alphabet. Its levels are the symbols, in order.
type categorical struct{ symbols int }

func (f categorical) shape() shape {
	return shape{1, []field{{"probabilities", f.symbols, probabilities}}, f.symbols}
}

func (categorical) check([][]float64) (int, int, string) { return 0, 0, "" }

func (categorical) factor(s state) error {
	for i, p := range s.params {
		s.derived[i] = math.Log(p)
	}
	return nil
}

func (categorical) addLogDensity(s state, _ *input, from int, out []float64) {
	for i := range out {
		out[i] += s.derived[from+i]
	}
}

func (f categorical) guess(s state, _ *input) {
	for i := range s.params {
		s.params[i] = 1 / float64(f.symbols)
	}
}

func (categorical) update(s state, _ *input, counts []float64, r rule) {
	simplex.Estimate(s.params, counts, r.fixed, r.pseudocount, 0)
}

func (categorical) encode(s state, coordinates []float64, _ rule) {
	simplex.Encode(s.params, coordinates)
}

func (categorical) decode(s state, coordinates []float64, r rule) {
	simplex.Decode(s.params, coordinates, r.fixed, 0)
}
