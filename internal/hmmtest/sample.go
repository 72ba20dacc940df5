package hmmtest

import (
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/series"
)

// Table returns one sequence with some columns of numbers.
func Table(columns ...[]float64) *series.Data {
	data := &series.Data{Ends: []int{len(columns[0])}}
	for _, values := range columns {
		data.Columns = append(data.Columns, series.Column{Values: values})
	}
	return data
}

// Sample draws sequences of some lengths from a model.
func (s Source) Sample(p model.Params, lengths ...int) *series.Data {
	return s.Following(p, new(series.Data), lengths...)
}

// Following is Sample for sequences that each begin with the rows of a past, whatever their states.
func (s Source) Following(p model.Params, past *series.Data, lengths ...int) *series.Data {
	data, rows := new(series.Data), 0
	total := 0
	for _, length := range lengths {
		total += length
	}
	s.drawTransitionCovariates(p, data, total)
	for _, length := range lengths {
		next, state, left := p.Start, 0, 0
		for t := range length {
			if left == 0 {
				if t > 0 {
					next = MovesInto(p, data, state, rows+t)
				}
				state = s.pick(next)
				left = s.stay(p.Dwell, state)
			}
			left--
			for d, x := range s.emit(p.Emission, state) {
				if d == len(data.Columns) {
					data.Columns = append(data.Columns, series.Column{Symbols: p.Emission.Symbols})
					if p.Emission.Type == emission.Mixed {
						data.Columns[d].Symbols = p.Emission.ColumnTypes[d].Symbols
					}
				}
				if d < len(past.Columns) && t < past.Len() {
					x = past.Columns[d].Values[t]
				} else if p.Emission.Order > 0 && t > 0 {
					x += autoregressiveMean(p.Emission, state, d, data, rows, rows+t)
				}
				data.Columns[d].Values = append(data.Columns[d].Values, x)
			}
		}
		rows += length
		data.Ends = append(data.Ends, rows)
	}
	return data
}

// Patchy is Sample with some rows missing and, where the family allows, some cells.
func (s Source) Patchy(p model.Params, lengths ...int) *series.Data {
	data := s.Sample(p, lengths...)
	for row := range data.Len() {
		if p.Emission.Order > 0 && s.IntN(4) > 0 { // one gap costs an autoregression several rows
			continue
		}
		whole := s.IntN(12) == 0
		for _, column := range data.Columns {
			if whole || (p.Emission.Type != emission.Multinomial && s.IntN(8) == 0) {
				column.Values[row] = math.NaN()
			}
		}
	}
	return data
}

func (s Source) pick(probabilities []float64) (picked int) {
	left := s.Float64()
	for i, p := range probabilities {
		if p > 0 && left >= 0 {
			picked, left = i, left-p
		}
	}
	return picked
}

func (s Source) emit(p emission.Params, k int) (row []float64) {
	if p.Components > 0 {
		return s.emit(componentsOf(p, k), s.pick(Block(p, "weights", k)))
	}
	if p.Order > 0 {
		return s.emit(noiseOf(p), k)
	}
	switch p.Type {
	case emission.Mixed:
		for d := range p.ColumnTypes {
			row = append(row, s.emit(columnOf(p, d), k)...)
		}
	case emission.Gaussian, emission.StudentT:
		var factor mat.Cholesky
		factor.Factorize(covarianceOf(p, k))
		row = append(row, Block(p, "means", k)...)
		for i, stretch := 0, 1.0; i < len(row); i++ {
			if p.Type == emission.StudentT && (i == 0 || p.Covariance != emission.Full) {
				nu := Block(p, "degrees_of_freedom", k)[i]
				stretch = math.Sqrt(nu / distuv.ChiSquared{K: nu, Src: s}.Rand())
			}
			for j, noise := i, stretch*s.NormFloat64(); j < len(row); j++ {
				row[j] += noise * factor.RawU().At(i, j)
			}
		}
	case emission.Discrete:
		row = append(row, float64(s.pick(Block(p, "probabilities", k))))
	case emission.Multinomial:
		probabilities := Block(p, "probabilities", k)
		row = make([]float64, len(probabilities))
		for range s.IntN(8) {
			row[s.pick(probabilities)]++
		}
	default:
		reference, _ := ScalarOf(p)
		for d := range Block(p, reference.Fields[0].Name, k) {
			row = append(row, reference.Draw(reference.Values(p, k, d), s))
		}
	}
	return row
}
