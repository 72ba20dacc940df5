package service

import (
	"cmp"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/input"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/timeline"
)

// Sample draws sequences from a model. The reply is an api.Sample, a table or an array.
func (c *Call) Sample(stored job.Model, request *api.SampleRequest) (*Reply, error) {
	m := stored.HMM
	format, formatErr := parseFormat(request.Format, api.FormatCsv, api.FormatNpy)
	lengths, err := c.sampleLengths(m, request)
	if err := cmp.Or(formatErr, err); err != nil {
		return nil, err
	}
	asked, err := parseStart(m, dataFields{start: request.Start})
	if err := cmp.Or(err, c.memory.Grow(startBytes(asked, inference.Footprint{States: m.States()}))); err != nil {
		return nil, err
	}
	covariates, err := c.readComingRows(m, input.GivenCovariates, lengths, nil, timeline.Grid{})
	if err != nil {
		return nil, err
	}
	var start inference.Start
	var data *series.Data
	var states []uint16
	err = c.Compute(func(worker *pool.Worker) (err error) {
		start, err = asked.asNewData().resolve(worker, m, nil)
		if err != nil {
			return err
		}
		data, states, err = inference.Sample(worker, m, start, lengths, covariates, valueOf(request.Trials), valueOf(request.Seed))
		return err
	})
	if err != nil {
		return nil, err
	}
	if format == api.FormatCsv {
		return sampleTable(m, data, states), nil
	}
	if format == api.FormatNpy {
		return sampleArrayReply(data, states), nil
	}
	if start.FollowsCovariates(m) {
		start.Probabilities = nil
	}
	symbols := make([][]jsontext.Value, len(data.Columns))
	for d, column := range data.Columns {
		symbols[d], err = encodeSymbols(column.Symbols)
		if err != nil {
			return nil, err
		}
	}
	return jsonReply(&series.Dataset{}, start, func(out *stream) { writeSample(out, data, symbols, states) }), nil
}

// sampleLengths validates the lengths, and reserves memory for them.
func (c *Call) sampleLengths(m *model.Model, request *api.SampleRequest) ([]int, error) {
	field, lengths, rows := "lengths", request.Lengths, 0
	if (request.Length != nil) == (len(lengths) > 0) {
		return nil, fault.Errorf(fault.InvalidField, "give either length, or lengths with one or more entries")
	}
	if request.Length != nil {
		field, lengths = "length", []int{*request.Length}
	}
	for i, length := range lengths {
		if length < 1 || length > c.Limits.SampleRows {
			if request.Length == nil {
				field = fmt.Sprintf("lengths[%d]", i)
			}
			return nil, checkCount(field, length, c.Limits.SampleRows)
		}
		rows += length
	}
	return lengths, cmp.Or(
		checkLimit("the sum of lengths", rows, c.Limits.SampleRows),
		checkLimit("the length of lengths", len(lengths), c.Limits.Sequences),
		c.Limits.checkReplySize(field, rows, m.Emission.Columns),
		c.memory.Grow(sampleBytes(m, rows, len(lengths))),
	)
}

// encodeSymbols gives the JSON of each symbol, as a model's alphabet has it.
func encodeSymbols(symbols api.Symbols) (encoded []jsontext.Value, err error) {
	list, err := symbols.MarshalJSON()
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(list, &encoded)
	return encoded, err
}

func writeSample(out *stream, data *series.Data, symbols [][]jsontext.Value, states []uint16) {
	out.sequences(len(data.Ends), func(sequence int) {
		from, to := data.Bounds(sequence)
		out.text(`"observations":`)
		out.list(from, to, func(row int) {
			writeRow(out, data.Columns, row, func(column, code int) { out.buffer = append(out.buffer, symbols[column][code]...) })
		})
		out.text(`,"states":`)
		out.states(states[from:to])
	})
}

// sampleTable has a line for each row, under the headings by which the model reads a file.
func sampleTable(m *model.Model, data *series.Data, states []uint16) *Reply {
	t := rowTable(&series.Dataset{Responses: data})
	for d, column := range data.Columns {
		if column.Symbols == nil {
			t.addNumber(columnName(m, d), func(at series.FileRow) float64 { return column.Values[at.Row] })
		} else {
			t.addText(columnName(m, d), func(at series.FileRow) string { return column.Symbols[int(column.Values[at.Row])] })
		}
	}
	t.addState(m, func(at series.FileRow) int { return int(states[at.Row]) })
	return t.reply(nil, data.AllFileRows())
}
