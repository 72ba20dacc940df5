package service

import (
	"iter"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/series"
)

// fileReply writes the path as an array, BED or CSV.
func (d *decoding) fileReply(r *modelRequest) (reply *Reply) {
	switch {
	case d.format == api.FormatNpy && d.Probabilities != nil:
		reply = arrayReply(r, d.Probabilities, r.model.States())
	case d.format == api.FormatNpy:
		reply = pathArrayReply(r, d.States)
		if d.algorithm == api.AlgorithmViterbi {
			reply.LogProbability = new(floats.Sum(d.LogProbabilities))
		}
	case d.format == api.FormatBed:
		reply = d.bed(r)
	case d.includes(api.IncludeSegments):
		reply = d.segmentTable(r)
	case d.changePoints != nil:
		reply = d.changePointTable(r)
	default:
		reply = d.rowTable(r)
	}
	if d.evaluation != nil {
		reply.Accuracy = d.evaluation.accuracy()
	}
	return reply
}

func (d *decoding) rowTable(r *modelRequest) *Reply {
	t := rowTable(r.Dataset)
	t.addState(r.model, func(at series.FileRow) int { return int(d.States[at.Row]) })
	if e := d.evaluation; e != nil {
		t.addText("label", func(at series.FileRow) string {
			if e.rows[at.Row] == series.Unlabelled {
				return ""
			}
			return e.labels[e.rows[at.Row]]
		})
	}
	if d.Probabilities != nil {
		t.addProbabilities(r.model, rowOf(d.Probabilities, r.model.States()))
	}
	for draw, path := range d.paths {
		t.addInteger("path_"+strconv.Itoa(draw), func(at series.FileRow) int { return int(path[at.Row]) })
	}
	return t.reply(r.Warnings, r.Responses.AllFileRows())
}

// segmentLine is a segment of any sequence.
type segmentLine struct {
	inference.FileSegment
	sequence int
}

func (d *decoding) segmentLines(r *modelRequest) iter.Seq[segmentLine] {
	return func(yield func(segmentLine) bool) {
		for sequence := range r.Responses.Ends {
			for segment := range d.segmenter.Segments(sequence) {
				if !yield(segmentLine{segment, sequence}) {
					return
				}
			}
		}
	}
}

func (d *decoding) segmentTable(r *modelRequest) *Reply {
	var t table[segmentLine]
	t.addSequence(r.Names, len(r.Responses.Ends), func(s segmentLine) int { return s.sequence })
	t.addInteger("from", func(s segmentLine) int { return s.From })
	t.addInteger("to", func(s segmentLine) int { return s.To })
	if r.Times != nil {
		t.addText("first_label", func(s segmentLine) string { return s.Labels[0] })
		t.addText("last_label", func(s segmentLine) string { return s.Labels[1] })
	}
	if r.Bins != nil {
		t.addInteger("start", func(s segmentLine) int { return s.Coordinates[0] })
		t.addInteger("end", func(s segmentLine) int { return s.Coordinates[1] })
	}
	t.addState(r.model, func(s segmentLine) int { return s.State })
	return t.reply(r.Warnings, d.segmentLines(r))
}

// bed has a track's own coordinates. Those of FASTA count from 0 and leave out the end, as segments do.
func (d *decoding) bed(r *modelRequest) *Reply {
	word := func(name string) string { return asText(strings.Join(strings.Fields(name), "_")) }
	states, sequences := convertAll(r.model.StateNames(), word), convertAll(r.Names, word)
	return &Reply{Format: api.FormatBed, Warnings: convertAll(r.Warnings, wireWarning), write: func(out *stream) {
		for s := range d.segmentLines(r) {
			start, end := s.From, s.To
			if s.Coordinates != nil {
				start, end = s.Coordinates[0], s.Coordinates[1]
			}
			out.text(sequences[s.sequence])
			for _, bound := range [...]int{start, end} {
				out.text("\t")
				out.integer(bound)
			}
			out.text("\t")
			out.text(states[s.State])
			out.text("\n")
			out.flushIfFull()
			if out.err != nil {
				return
			}
		}
	}}
}
