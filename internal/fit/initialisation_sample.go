package fit

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// initSample is the initialisation sample: a bounded part of the data, in spans of neighbouring rows, from which starts are made.
type initSample struct {
	spans    []series.Span
	rows     *emission.Rows
	features [][]float64 // unit-free descriptions of the rows, by column; 0 where missing
	energy   []float64   // how far each row is from the centre
	progress []float64   // how far each row is through its sequence, from 0 to 1
	labels   []int32
	stretch  float64 // rows of the data for each row here
}

// spread picks evenly spaced spans of a length that add up to about size, or all the rows if they are few.
func spread(rows, size, length int) []series.Span {
	if rows <= size+length {
		return []series.Span{{From: 0, To: rows}}
	}
	spans := make([]series.Span, size/length)
	for i := range spans {
		from := i * (rows - length) / (len(spans) - 1)
		spans[i] = series.Span{From: from, To: from + length}
	}
	return spans
}

func initSampleRows(states int) int {
	const minRows, rowsPerState = 2048, 256 // more rows catch rarer regimes, and slow every start
	return max(minRows, rowsPerState*states)
}

// newInitSample samples data that the layout of a pooled fit has accepted.
func newInitSample(w *pool.Worker, dataset *series.Dataset, pooled *emission.Emission, maxStates int) *initSample {
	const spanLength = 32 // longer spans show more of the dynamics, at fewer places
	all, layout := dataset.Responses, pooled.Layout
	s := &initSample{spans: spread(all.Len(), initSampleRows(maxStates), max(spanLength, 4*layout.Order))}
	sample := dataset.Select(s.spans)
	data := sample.Responses
	s.labels, s.stretch = sample.Labels, float64(all.Len())/float64(data.Len())
	sequence := 0
	for _, span := range s.spans {
		for row := span.From; row < span.To; row++ {
			for all.Ends[sequence] <= row {
				sequence++
			}
			from, to := all.Bounds(sequence)
			s.progress = append(s.progress, (float64(row-from)+0.5)/float64(to-from))
		}
	}
	s.rows, _ = layout.Bind(w, data, nil)
	if layout.IsSymbolChain() {
		s.features = wordFeatures(w, s.rows, layout)
	} else {
		s.features = rowFeatures(w, data, s.rows, pooled)
	}
	s.energy = make([]float64, data.Len())
	for _, feature := range s.features {
		for i, x := range feature {
			s.energy[i] += x * x
		}
	}
	s.features = append(s.features, slopeFeatures(s.rows, pooled)...)
	return s
}

func (s *initSample) len() int { return len(s.energy) }

// window draws a length for smoothing, evenly on a log scale up to a fraction of a state's rows.
func (s *initSample) window(states int, random *rand.Rand) int {
	return int(2 * math.Pow(max(1, float64(s.len())/float64(8*states)), random.Float64()))
}

// direction is one feature, or a random blend of all.
func (s *initSample) direction(random *rand.Rand) []float64 {
	if len(s.features) == 1 || random.IntN(2) == 0 {
		return s.features[random.IntN(len(s.features))]
	}
	blend := make([]float64, s.len())
	for _, feature := range s.features {
		floats.AddScaled(blend, random.NormFloat64(), feature)
	}
	return blend
}

// rowFeatures describes the rows of any family by standardised numbers, which can be clustered.
// A regressed column is described by its residuals from the pooled fit, or the clusters would follow the covariates.
func rowFeatures(w *pool.Worker, data *series.Data, rows *emission.Rows, pooled *emission.Emission) (features [][]float64) {
	layout := pooled.Layout
	columns := layout.Linked(data)
	for _, d := range layout.Regressed() {
		columns[d] = pooled.Detrended(rows, d)
	}
	for d, values := range columns {
		w.Poll()
		own := [][]float64{values}
		switch column := data.Columns[d]; {
		case column.Symbols != nil:
			own = embed(column, layout, d)
		case layout.Family(d).Support.Circular:
			own = embedAngles(values)
		case layout.Family(d).TakesZeros: // the logs tell small values apart, and the values themselves the large ones
			own = append(own, slices.Clone(column.Values))
		}
		for _, feature := range own {
			w.Poll()
			standardise(feature)
		}
		features = append(features, own...)
	}
	for d := 0; layout.Order > 0 && d < layout.Columns; d++ {
		features = append(features, dynamics(features[d])...)
	}
	return features
}

const maxSlopeFeatures = 8 // more show more ways for slopes to differ, and drown the residuals themselves

// slopeFeatures tells apart states that differ only in their slopes, whose residuals from the pooled fit rise with a
// covariate in one and fall in another. They are the signed roots of those products, which have no heavy tails.
func slopeFeatures(rows *emission.Rows, pooled *emission.Emission) (features [][]float64) {
	regressed, covariates := pooled.Regressed(), rows.Features()
	for i := range countSlopeFeatures(pooled.Layout) {
		products, covariate := pooled.Detrended(rows, regressed[i%len(regressed)]), slices.Clone(covariates[i/len(regressed)])
		standardise(products)
		standardise(covariate)
		for row, x := range covariate {
			products[row] = math.Copysign(math.Sqrt(math.Abs(products[row]*x)), products[row]*x)
		}
		standardise(products)
		features = append(features, products)
	}
	return features
}

func countSlopeFeatures(layout *emission.Layout) int {
	return min(len(layout.Regressed())*layout.Design.Len(), maxSlopeFeatures)
}

// countFeatures is how many features rowFeatures and slopeFeatures make.
func countFeatures(layout *emission.Layout) (count int) {
	if layout.IsSymbolChain() {
		return min(layout.Size(), maxWordFeatures)
	}
	for d := range layout.Columns {
		count += max(1, min(len(layout.SymbolsOf(d)), maxSymbolFeatures))
		if family := layout.Family(d); family.Support.Circular || family.TakesZeros {
			count++
		}
	}
	if layout.Order > 0 {
		count += 2 * layout.Columns
	}
	return count + countSlopeFeatures(layout)
}

const maxSymbolFeatures = 12 // more tell more symbols apart, and slow the clustering

// embed describes symbols by indicators or, in a large alphabet, by random signs.
func embed(column series.Column, layout *emission.Layout, d int) [][]float64 {
	symbols := len(layout.SymbolsOf(d))
	features := make([][]float64, min(symbols, maxSymbolFeatures))
	for f := range features {
		features[f] = make([]float64, len(column.Values))
	}
	for row, value := range column.Values {
		if math.IsNaN(value) {
			for _, feature := range features {
				feature[row] = value
			}
			continue
		}
		code := layout.Code(d, column.Symbols[int(value)])
		signs := uint64(1) << code
		if symbols > maxSymbolFeatures {
			signs = rand.NewPCG(uint64(code), 1).Uint64()
		}
		for f, feature := range features {
			feature[row] = float64(signs >> f & 1)
		}
	}
	return features
}

// embedAngles describes angles by their cosines and sines. It measures them from their mean direction, so that it does not matter where 0 lies.
func embedAngles(angles []float64) [][]float64 {
	mean := stat.CircularMean(slices.DeleteFunc(slices.Clone(angles), math.IsNaN), nil)
	cosines, sines := make([]float64, len(angles)), make([]float64, len(angles))
	for i, x := range angles {
		sines[i], cosines[i] = math.Sincos(x - mean)
	}
	return [][]float64{cosines, sines}
}

// dynamics describes how rows follow each other: by their steps, and by their products.
func dynamics(values []float64) [][]float64 {
	steps, products := make([]float64, len(values)), make([]float64, len(values))
	for i := 1; i < len(values); i++ {
		steps[i], products[i] = values[i]-values[i-1], values[i]*values[i-1]
	}
	standardise(steps)
	standardise(products)
	return [][]float64{steps, products}
}

// standardise scales values to mean 0 and variance 1, by Welford's recurrence (1962). Missing values become 0.
func standardise(values []float64) {
	var count, mean, squares float64
	for _, x := range values {
		if !math.IsNaN(x) {
			count++
			deviation := x - mean
			mean += deviation / count
			squares += deviation * (x - mean)
		}
	}
	deviation := math.Sqrt(squares / count)
	for i, x := range values {
		values[i] = (x - mean) / deviation
		if !(deviation > 0) || math.IsNaN(x) {
			values[i] = 0
		}
	}
}

// smoothed gives the moving average over a window of rows.
func smoothed(values []float64, window int) []float64 {
	if window <= 1 {
		return values
	}
	out, sum, from, to := make([]float64, len(values)), 0.0, 0, 0
	for i := range out {
		for ; to < min(len(values), i+(window+1)/2); to++ {
			sum += values[to]
		}
		for ; from < i-window/2; from++ {
			sum -= values[from]
		}
		out[i] = sum / float64(to-from)
	}
	return out
}
