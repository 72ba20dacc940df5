package hmmtest

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/series"
)

// Block gives one state's entries of a field, which it shares with p.
func Block(p emission.Params, field string, k int) []float64 {
	tensor := p.Fields[field]
	size := len(tensor.Values) / tensor.Shape[0]
	return tensor.Values[k*size:][:size]
}

// LogDensities gives the log-density of the observed cells of each row under one state.
func LogDensities(p emission.Params, k int, data *series.Data) []float64 {
	logs := make([]float64, data.Len())
	if p.Type == emission.Gaussian && len(data.Columns) > 1 {
		means, sigma := Block(p, "means", k), covarianceOf(p, k)
		for row := range logs {
			logs[row] = logNormal(means, sigma, data, row)
		}
		return logs
	}
	totals := make([]float64, data.Len())
	for d, column := range data.Columns {
		density := cellDensity(p, k, d, column.Symbols)
		for row, x := range column.Values {
			if !math.IsNaN(x) {
				logs[row], totals[row] = logs[row]+density(x), totals[row]+x
			}
		}
	}
	for row := 0; p.Type == emission.Multinomial && row < len(logs); row++ {
		logs[row] += logGamma(totals[row] + 1)
	}
	return logs
}

func cellDensity(p emission.Params, k, d int, symbols []string) func(float64) float64 {
	of := func(field string) float64 { return Block(p, field, k)[d] }
	switch p.Type {
	case emission.Gaussian:
		return distuv.Normal{Mu: of("means"), Sigma: math.Sqrt(of("covariances"))}.LogProb
	case emission.Discrete:
		probabilities := Block(p, "probabilities", k)
		return func(x float64) float64 { return math.Log(probabilities[slices.Index(p.Symbols, symbols[int(x)])]) }
	case emission.Poisson:
		rate := of("rates")
		return func(x float64) float64 { return timesLog(x, rate) - rate - logGamma(x+1) }
	case emission.NegativeBinomial:
		mean, size := of("means"), of("sizes")
		// Each count follows from the one before, since log-gammas would cancel at a large size.
		logs := []float64{-size * math.Log1p(mean/size)}
		return func(x float64) float64 {
			for n := float64(len(logs)); n <= x; n++ {
				logs = append(logs, logs[len(logs)-1]+math.Log((size+(n-1))/(size+mean)*mean/n))
			}
			return logs[int(x)]
		}
	default:
		probability := of("probabilities")
		return func(x float64) float64 { return timesLog(x, probability) - logGamma(x+1) }
	}
}

func timesLog(x, y float64) float64 {
	if x == 0 {
		return 0
	}
	return x * math.Log(y)
}

func logGamma(x float64) float64 {
	value, _ := math.Lgamma(x)
	return value
}

func covarianceOf(p emission.Params, k int) *mat.SymDense {
	size, values := len(Block(p, "means", k)), Block(p, "covariances", k)
	if p.Covariance == emission.Full {
		return mat.NewSymDense(size, values)
	}
	sigma := mat.NewSymDense(size, nil)
	for d := range size {
		sigma.SetSym(d, d, values[d%len(values)])
	}
	return sigma
}

// logNormal uses the chain rule: it conditions on one observed cell after another.
func logNormal(means []float64, sigma *mat.SymDense, data *series.Data, row int) (sum float64) {
	size := len(means)
	means, left := slices.Clone(means), slices.Clone(sigma.RawSymmetric().Data)
	for d, column := range data.Columns {
		x, pivot := column.Values[row], left[d*size:][:size]
		if math.IsNaN(x) {
			continue
		}
		sum += distuv.Normal{Mu: means[d], Sigma: math.Sqrt(pivot[d])}.LogProb(x)
		for i := d + 1; i < size; i++ {
			means[i] += pivot[i] / pivot[d] * (x - means[d])
			floats.AddScaled(left[i*size:][:size], -pivot[i]/pivot[d], pivot)
		}
	}
	return sum
}
