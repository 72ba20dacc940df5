package hmmtest

import (
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/hmm"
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
func (s Source) Sample(p hmm.Params, lengths ...int) *series.Data {
	data, rows := new(series.Data), 0
	for _, length := range lengths {
		next := p.Start
		for range length {
			state := s.pick(next)
			next = p.Transition[state]
			for d, x := range s.emit(p.Emission, state) {
				if d == len(data.Columns) {
					data.Columns = append(data.Columns, series.Column{Symbols: p.Emission.Symbols})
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
func (s Source) Patchy(p hmm.Params, lengths ...int) *series.Data {
	data := s.Sample(p, lengths...)
	for row := range data.Len() {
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
	switch p.Type {
	case emission.Gaussian:
		var factor mat.Cholesky
		factor.Factorize(covarianceOf(p, k))
		row = append(row, Block(p, "means", k)...)
		for i := range row {
			for j, noise := i, s.NormFloat64(); j < len(row); j++ {
				row[j] += noise * factor.RawU().At(i, j)
			}
		}
	case emission.Discrete:
		row = append(row, float64(s.pick(Block(p, "probabilities", k))))
	case emission.Poisson:
		for _, rate := range Block(p, "rates", k) {
			row = append(row, distuv.Poisson{Lambda: rate, Src: s}.Rand())
		}
	case emission.NegativeBinomial:
		for d, size := range Block(p, "sizes", k) {
			rate := distuv.Gamma{Alpha: size, Beta: size / Block(p, "means", k)[d], Src: s}.Rand()
			row = append(row, distuv.Poisson{Lambda: rate, Src: s}.Rand())
		}
	case emission.Multinomial:
		probabilities := Block(p, "probabilities", k)
		row = make([]float64, len(probabilities))
		for range s.IntN(8) {
			row[s.pick(probabilities)]++
		}
	}
	return row
}
