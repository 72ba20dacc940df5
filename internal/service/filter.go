package service

import (
	"cmp"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// Score computes the log-likelihood of each sequence. The reply is an api.Scores, a table or an array.
func (c *Call) Score(stored job.Model, request *api.ScoreRequest) (*Reply, error) {
	format, err := parseFormat(request.Format, api.FormatCsv, api.FormatNpy)
	if err := cmp.Or(err, checkInclude(request.Include, api.ScoreIncludeLogDensities)); err != nil {
		return nil, err
	}
	densities := slices.Contains(request.Include, api.ScoreIncludeLogDensities)
	if format == api.FormatNpy && !densities {
		return nil, fault.Errorf(fault.InvalidField, "format=npy has a number for each row, so it needs include=log_densities")
	}
	r, err := c.readFor(stored.HMM, dataFields{request.Transform, request.Start, request.Continuation, request.Continuations, request.UnknownSymbols},
		needs{times: format == api.FormatCsv && densities})
	if err != nil {
		return nil, err
	}
	var scores inference.Filtered
	work := computation{bytes: inference.Footprint.Score, run: func(bound *inference.Inference, worker *pool.Worker) (err error) {
		if densities {
			scores, err = bound.Filter(worker, false)
		} else {
			scores.LogLikelihoods, err = bound.Score(worker)
		}
		return err
	}}
	if densities {
		work.bytes = func(f inference.Footprint) int { return f.Filter(false) }
		work.printed = r.printed(format, 1)
	}
	if err := c.infer(r, work); err != nil {
		return nil, err
	}
	switch format {
	case api.FormatNpy:
		return arrayReply(r, scores.LogDensities), nil
	case api.FormatCsv:
		return c.printedOnPool(scoreTable(r, &scores)), nil
	}
	return c.printedOnPool(jsonReply(r.Dataset, r.used, func(out *stream) { writeScores(out, r.Responses, &scores) })), nil
}

// scoreTable has a line for each row if there are log-densities, and otherwise for each sequence.
func scoreTable(r *modelRequest, scores *inference.Filtered) *Reply {
	if scores.LogDensities != nil {
		t := rowTable(r.Dataset)
		addLogDensities(t, scores)
		return t.reply(r.Warnings, r.Responses.AllFileRows())
	}
	var t table[int]
	t.addSequence(r.Names, len(r.Responses.Ends), func(sequence int) int { return sequence })
	t.addInteger("n_rows", func(sequence int) int { return r.Responses.FileRows(sequence).Len })
	t.addNumber("log_likelihood", func(sequence int) float64 { return scores.LogLikelihoods[sequence] })
	t.addText("impossible", func(sequence int) string { return strconv.FormatBool(!isFinite(scores.LogLikelihoods[sequence])) })
	return t.reply(r.Warnings, upTo(len(r.Responses.Ends)))
}

func addLogDensities(t *table[series.FileRow], filtered *inference.Filtered) {
	t.addNumber("log_density", func(at series.FileRow) float64 { return filtered.LogDensities[at.Row] })
}

func writeScores(out *stream, data *series.Data, scores *inference.Filtered) {
	write := func(out *stream, score float64) {
		out.text(`"log_likelihood":`)
		out.number(score)
		out.text(`,"impossible":`)
		out.text(strconv.FormatBool(!isFinite(score)))
	}
	write(out, floats.Sum(scores.LogLikelihoods))
	out.text(",")
	out.sequencesOfRows(data, 1, func(out *stream, sequence int) {
		write(out, scores.LogLikelihoods[sequence])
		if scores.LogDensities != nil {
			writeLogDensities(out, data, scores, sequence)
		}
	})
}

func writeLogDensities(out *stream, data *series.Data, filtered *inference.Filtered, sequence int) {
	out.text(`,"log_densities":`)
	out.numberRows(data.FileRows(sequence), 1, func(out *stream, row int) { out.number(filtered.LogDensities[row]) })
}

// Filter computes each row's state probabilities from the rows up to it. The reply is an api.Filtering, a table or an array.
func (c *Call) Filter(stored job.Model, request *api.FilterRequest) (*Reply, error) {
	format, err := parseFormat(request.Format, api.FormatCsv, api.FormatNpy)
	if err := cmp.Or(err, checkInclude(request.Include, api.ScoreIncludeLogDensities)); err != nil {
		return nil, err
	}
	densities := slices.Contains(request.Include, api.ScoreIncludeLogDensities)
	if format == api.FormatNpy && densities {
		return nil, fault.Errorf(fault.InvalidField, "include has log_densities, but format=npy holds only the probabilities; /score gives the log-densities")
	}
	r, err := c.readFor(stored.HMM, dataFields{request.Transform, request.Start, request.Continuation, request.Continuations, request.UnknownSymbols},
		needs{times: format == api.FormatCsv})
	if err != nil {
		return nil, err
	}
	if err := c.Limits.checkReplySize("observations", r.Responses.Len(), r.model.States()); err != nil {
		return nil, err
	}
	// A row's result must not depend on later rows, as it would if the training data were recognised.
	r.start = r.start.asNewData()
	filtered, err := c.runFilter(r, true, r.printed(format, r.model.States()+1))
	if err != nil {
		return nil, err
	}
	switch format {
	case api.FormatNpy:
		return arrayReply(r, filtered.Probabilities, r.model.States()), nil
	case api.FormatCsv:
		return c.printedOnPool(filterTable(r, &filtered, densities)), nil
	}
	return c.printedOnPool(jsonReply(r.Dataset, r.used, func(out *stream) { writeFiltering(out, r, &filtered, densities) })), nil
}

func filterTable(r *modelRequest, filtered *inference.Filtered, densities bool) *Reply {
	t, probabilities := rowTable(r.Dataset), rowOf(filtered.Probabilities, r.model.States())
	t.addState(r.model, func(at series.FileRow) int { return floats.MaxIdx(probabilities(at)) })
	t.addProbabilities(r.model, probabilities)
	if densities {
		addLogDensities(t, filtered)
	}
	return t.reply(r.Warnings, r.Responses.AllFileRows())
}

// runFilter refuses a sequence of probability zero, since its state probabilities are undefined.
func (c *Call) runFilter(r *modelRequest, keepProbabilities bool, printed int) (filtered inference.Filtered, err error) {
	err = c.infer(r, computation{
		bytes:   func(f inference.Footprint) int { return f.Filter(keepProbabilities) },
		printed: printed,
		run: func(bound *inference.Inference, worker *pool.Worker) (err error) {
			filtered, err = bound.Filter(worker, keepProbabilities)
			if err != nil {
				return err
			}
			return bound.Impossible(filtered)
		},
	})
	return filtered, err
}

func writeFiltering(out *stream, r *modelRequest, filtered *inference.Filtered, densities bool) {
	fingerprint, variables := r.model.Fingerprint(), r.model.Variables()
	out.sequencesOfRows(r.Responses, r.model.States()+1, func(out *stream, sequence int) {
		out.text(`"log_likelihood":`)
		out.number(filtered.LogLikelihoods[sequence])
		out.text(`,"continuation":"`)
		last := r.lastTime(sequence)
		state := slices.Concat(filtered.Ends[sequence], []float64{last.At, last.Offset}, covariate.LastValues(r.Responses, variables, sequence))
		if r.lastRows != nil {
			state = append(state, r.lastRows[sequence]...)
		}
		out.buffer = appendContinuation(out.buffer, fingerprint, state)
		out.text(`","probabilities":`)
		out.rows(filtered.Probabilities, r.model.States(), r.Responses.FileRows(sequence))
		if densities {
			writeLogDensities(out, r.Responses, filtered, sequence)
		}
	})
}
