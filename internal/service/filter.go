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
	scores, includeErr := parseRowScores(request.Include)
	if err := cmp.Or(err, includeErr); err != nil {
		return nil, err
	}
	if format == api.FormatNpy && scores.count() == 0 {
		return nil, fault.Errorf(fault.InvalidField, "format=npy has a number for each row, so it needs include=log_densities or include=tail_probabilities")
	}
	r, err := c.readFor(stored.HMM, dataFields{request.Transform, request.Start, request.Continuation, request.Continuations, request.UnknownSymbols},
		needs{times: format == api.FormatCsv && scores.count() > 0})
	if err != nil {
		return nil, err
	}
	if scores.count() > 0 {
		err = c.scoreRows(r, scores, r.printed(format, scores.count()))
	} else {
		err = c.infer(r, computation{bytes: inference.Footprint.Score, run: func(bound *inference.Inference, worker *pool.Worker) (err error) {
			scores.LogLikelihoods, err = bound.Score(worker)
			return err
		}})
	}
	if err != nil {
		return nil, err
	}
	switch format {
	case api.FormatNpy:
		return scores.arrayReply(r), nil
	case api.FormatCsv:
		return c.printedOnPool(scoreTable(r, scores)), nil
	}
	return c.printedOnPool(jsonReply(r.Dataset, r.used, func(out *stream) { writeScores(out, r.Responses, scores) })), nil
}

// scoreTable has a line for each row if any of their scores are included, and otherwise for each sequence.
func scoreTable(r *modelRequest, scores *rowScores) *Reply {
	if scores.count() > 0 {
		t := rowTable(r.Dataset)
		scores.addColumns(t)
		return t.reply(r.Warnings, r.Responses.AllFileRows())
	}
	var t table[int]
	t.addSequence(r.Names, len(r.Responses.Ends), func(sequence int) int { return sequence })
	t.addInteger("n_rows", func(sequence int) int { return r.Responses.FileRows(sequence).Len })
	t.addNumber("log_likelihood", func(sequence int) float64 { return scores.LogLikelihoods[sequence] })
	t.addText("impossible", func(sequence int) string { return strconv.FormatBool(!isFinite(scores.LogLikelihoods[sequence])) })
	return t.reply(r.Warnings, upTo(len(r.Responses.Ends)))
}

func writeScores(out *stream, data *series.Data, scores *rowScores) {
	write := func(out *stream, score float64) {
		out.text(`"log_likelihood":`)
		out.number(score)
		out.text(`,"impossible":`)
		out.text(strconv.FormatBool(!isFinite(score)))
	}
	write(out, floats.Sum(scores.LogLikelihoods))
	out.text(",")
	out.sequencesOfRows(data, max(1, scores.count()), func(out *stream, sequence int) {
		write(out, scores.LogLikelihoods[sequence])
		scores.writeMembers(out, data, sequence)
	})
}

// Filter computes each row's state probabilities from the rows up to it. The reply is an api.Filtering, a table or an array.
func (c *Call) Filter(stored job.Model, request *api.FilterRequest) (*Reply, error) {
	format, err := parseFormat(request.Format, api.FormatCsv, api.FormatNpy)
	scores, includeErr := parseRowScores(request.Include)
	if err := cmp.Or(err, includeErr); err != nil {
		return nil, err
	}
	if format == api.FormatNpy && scores.withDensities {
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
	scores.withProbabilities, scores.mustBePossible = true, true
	if err := c.scoreRows(r, scores, r.printed(format, r.model.States()+max(1, scores.count()))); err != nil {
		return nil, err
	}
	switch format {
	case api.FormatNpy:
		return scores.arrayReply(r), nil
	case api.FormatCsv:
		return c.printedOnPool(filterTable(r, scores)), nil
	}
	return c.printedOnPool(jsonReply(r.Dataset, r.used, func(out *stream) { writeFiltering(out, r, scores) })), nil
}

func filterTable(r *modelRequest, filtered *rowScores) *Reply {
	t, probabilities := rowTable(r.Dataset), rowOf(filtered.Probabilities, r.model.States())
	t.addState(r.model, func(at series.FileRow) int { return floats.MaxIdx(probabilities(at)) })
	t.addProbabilities(r.model, probabilities)
	filtered.addColumns(t)
	return t.reply(r.Warnings, r.Responses.AllFileRows())
}

func writeFiltering(out *stream, r *modelRequest, filtered *rowScores) {
	fingerprint, variables := r.model.Fingerprint(), r.model.Variables()
	out.sequencesOfRows(r.Responses, r.model.States()+max(1, filtered.count()), func(out *stream, sequence int) {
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
		filtered.writeMembers(out, r.Responses, sequence)
	})
}
