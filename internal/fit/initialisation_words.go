package fit

import (
	"math"
	"math/rand/v2"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/pool"
)

const maxWordFeatures = 16 // the pairs of four bases; more tell more words apart, and slow the clustering

// wordFeatures describes each row of a symbol chain by its word, which is its context and its symbol: by indicators or,
// if words are many, by random signs. Averaged over a window, they say how often each symbol follows each context there.
func wordFeatures(w *pool.Worker, rows *emission.Rows, layout *emission.Layout) [][]float64 {
	features := make([][]float64, countFeatures(layout))
	for f := range features {
		features[f] = make([]float64, rows.Len())
	}
	for row := range rows.Len() {
		w.PollAt(row)
		word, observed := rows.Level(row)
		signs := uint64(1) << word
		if layout.Size() > maxWordFeatures {
			signs = rand.NewPCG(uint64(word), 1).Uint64()
		}
		for f, feature := range features {
			feature[row] = float64(signs >> f & 1)
			if !observed {
				feature[row] = math.NaN()
			}
		}
	}
	for _, feature := range features {
		standardise(feature)
	}
	return features
}
