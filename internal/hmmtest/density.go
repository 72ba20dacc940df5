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
	switch {
	case p.Covariates != nil:
		return regressionLogDensities(p, k, data)
	case p.Type == emission.Mixed:
		for d := range data.Columns {
			floats.Add(logs, LogDensities(columnOf(p, d), k, &series.Data{Ends: data.Ends, Columns: data.Columns[d : d+1]}))
		}
	case p.Order > 0:
		return LogDensities(noiseOf(p), k, innovations(p, k, data))
	case p.Components > 0:
		floats.AddConst(math.Inf(-1), logs)
		for c, weight := range Block(p, "weights", k) {
			for row, log := range LogDensities(componentsOf(p, k), c, data) {
				logs[row] = floats.LogSumExp([]float64{logs[row], math.Log(weight) + log})
			}
		}
	case p.Type == emission.Gaussian, p.Type == emission.StudentT && p.Covariance == emission.Full:
		means, sigma := Block(p, "means", k), covarianceOf(p, k)
		for row := range logs {
			cells, squares, logDeterminant := whiten(means, sigma, data, row)
			logs[row] = -(cells*math.Log(2*math.Pi) + logDeterminant + squares) / 2
			if p.Type == emission.StudentT {
				nu := Block(p, "degrees_of_freedom", k)[0]
				logs[row] = logGamma((nu+cells)/2) - logGamma(nu/2) - (cells*math.Log(nu*math.Pi)+logDeterminant+(nu+cells)*math.Log1p(squares/nu))/2
			}
		}
	default:
		return sumOfCells(p, k, data)
	}
	return logs
}

func sumOfCells(p emission.Params, k int, data *series.Data) []float64 {
	logs, totals := make([]float64, data.Len()), make([]float64, data.Len())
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
	if reference, found := ScalarOf(p); found {
		return reference.LogDensity(reference.Values(p, k, d))
	}
	of := func(field string) float64 { return Block(p, field, k)[d] }
	switch p.Type {
	case emission.StudentT:
		return distuv.StudentsT{Mu: of("means"), Sigma: math.Sqrt(of("scales")), Nu: of("degrees_of_freedom")}.LogProb
	case emission.Discrete:
		probabilities := Block(p, "probabilities", k)
		return func(x float64) float64 { return math.Log(probabilities[slices.Index(p.Symbols, symbols[int(x)])]) }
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
	size, name := len(Block(p, "means", k)), "covariances"
	if p.Covariance == emission.Tied {
		return mat.NewSymDense(size, p.Fields[name].Values)
	}
	if p.Type == emission.StudentT {
		name = "scales"
	}
	values := Block(p, name, k)
	if p.Covariance == emission.Full {
		return mat.NewSymDense(size, values)
	}
	sigma := mat.NewSymDense(size, nil)
	for d := range size {
		sigma.SetSym(d, d, values[d%len(values)])
	}
	return sigma
}

// whiten measures a row by the chain rule: it conditions on one observed cell after another.
func whiten(means []float64, sigma *mat.SymDense, data *series.Data, row int) (cells, squares, logDeterminant float64) {
	size := len(means)
	means, left := slices.Clone(means), slices.Clone(sigma.RawSymmetric().Data)
	for d, column := range data.Columns {
		x, pivot := column.Values[row], left[d*size:][:size]
		if math.IsNaN(x) {
			continue
		}
		cells, squares, logDeterminant = cells+1, squares+(x-means[d])/pivot[d]*(x-means[d]), logDeterminant+math.Log(pivot[d])
		for i := d + 1; i < size; i++ {
			means[i] += pivot[i] / pivot[d] * (x - means[d])
			floats.AddScaled(left[i*size:][:size], -pivot[i]/pivot[d], pivot)
		}
	}
	return cells, squares, logDeterminant
}
