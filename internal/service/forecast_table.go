package service

import (
	"slices"
	"strconv"

	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/series"
)

// forecastTable has a line for each step of each sequence. If the model has several columns, their headings begin with their names.
func forecastTable(m *model.Model, data *series.Dataset, levels []float64, forecasts [][]inference.Prediction, times [][]string) *Reply {
	horizon, first := len(forecasts[0]), forecasts[0][0]
	step := func(line int) *inference.Prediction { return &forecasts[line/horizon][line%horizon] }
	var t table[int]
	t.addSequence(data.Names, len(forecasts), func(line int) int { return line / horizon })
	t.addInteger("step", func(line int) int { return line%horizon + 1 })
	if slices.ContainsFunc(times, func(texts []string) bool { return texts != nil }) {
		t.addText("time", func(line int) string {
			if texts := times[line/horizon]; texts != nil {
				return texts[line%horizon]
			}
			return ""
		})
	}
	t.addProbabilities(m, func(line int) []float64 { return step(line).StateProbabilities })
	for i := range first.SymbolProbabilities {
		symbol := columnName(m, i) // a multinomial model's categories are its columns
		if m.Emission.Symbols != nil {
			symbol = m.Emission.Symbols[i]
		}
		t.addNumber("symbol_"+symbol, func(line int) float64 { return step(line).SymbolProbabilities[i] })
	}
	for d := 0; first.SymbolProbabilities == nil && d < m.Emission.Columns; d++ {
		prefix := ""
		if m.Emission.Columns > 1 {
			prefix = columnName(m, d) + "_"
		}
		symbols := m.Emission.SymbolsOf(d)
		for i, symbol := range symbols {
			t.addNumber(prefix+"symbol_"+symbol, func(line int) float64 { return step(line).ColumnProbabilities[d][i] })
		}
		if symbols != nil {
			continue
		}
		t.addNumber(prefix+"mean", func(line int) float64 { return step(line).Means[d] })
		t.addNumber(prefix+"variance", func(line int) float64 { return step(line).Variances[d] })
		for i, level := range levels {
			t.addNumber(prefix+"q_"+strconv.FormatFloat(level, 'g', -1, 64), func(line int) float64 { return step(line).Quantiles[d][i] })
		}
	}
	return t.reply(data.Warnings, upTo(len(forecasts)*horizon))
}

func columnName(m *model.Model, column int) string {
	if names := m.Recipe.Responses(); column < len(names) {
		return names[column]
	}
	return "column_" + strconv.Itoa(column)
}
