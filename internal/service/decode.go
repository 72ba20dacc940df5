package service

import (
	"cmp"
	"iter"
	"slices"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/diagnose"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// decoding is what a decode call asks for, and then what it found.
type decoding struct {
	algorithm api.Algorithm
	format    api.Format
	include   []api.Include

	inference.Posterior // with the path of the chosen algorithm
	comparison          diagnose.Comparison
	evaluation          *evaluation          // nil without labels
	segmenter           *inference.Segmenter // nil unless the reply has segments

	draws        inference.Draws
	confidence   float64
	paths        [][]uint16                // for each draw, if they are included
	changePoints [][]inference.ChangePoint // for each sequence, likewise
}

func (d *decoding) includes(part api.Include) bool { return slices.Contains(d.include, part) }

// Decode finds the path of states. The reply is an api.Decoding, or a table or an array in the format that the request names.
func (c *Call) Decode(stored job.Model, request *api.DecodeRequest) (*Reply, error) {
	d := decoding{algorithm: api.AlgorithmViterbi, format: api.FormatJSON, include: request.Include}
	override(&d.algorithm, request.Algorithm)
	override(&d.format, request.Format)
	fromFASTA := c.body.File != nil && c.body.File.FASTA
	if err := cmp.Or(d.validate(), d.parseDraws(request)); err != nil {
		return nil, err
	}
	probabilities := d.includes(api.IncludeProbabilities)
	segments := d.format == api.FormatBed || d.includes(api.IncludeSegments)
	changePoints := d.includes(api.IncludeChangePoints)
	needed := needs{times: segments || changePoints || d.format == api.FormatCsv, labels: true}
	r, err := c.readFor(stored.HMM, dataFields{request.Transform, request.Start, request.Continuation, request.Continuations, request.UnknownSymbols}, needed)
	if err != nil {
		return nil, err
	}
	if d.format == api.FormatBed && !fromFASTA && r.Bins == nil {
		return nil, fault.Errorf(fault.InvalidField,
			"format=bed is for FASTA, or a table with the columns chromosome, start and end; for others, send format=csv and include=segments")
	}
	d.evaluation, err = c.newEvaluation(r)
	if err != nil {
		return nil, err
	}
	perRow, sizedBy := d.pathCount(), "n_paths"
	if probabilities {
		perRow, sizedBy = perRow+r.model.States(), "include"
	}
	if err := c.Limits.checkReplySize(sizedBy, r.Responses.Len(), perRow); err != nil {
		return nil, err
	}
	work := computation{
		bytes: func(f inference.Footprint) int { return f.Decode(probabilities) + d.drawBytes(f) },
		heavy: changePoints || d.includes(api.IncludePaths),
		run: func(bound *inference.Inference, w *pool.Worker) error {
			if err := d.compute(bound, w); err != nil {
				return err
			}
			return d.draw(c, bound, w)
		},
	}
	if probabilities || !segments && !changePoints && d.format == api.FormatCsv {
		work.printed = r.printed(d.format, perRow)
	}
	if err := c.infer(r, work); err != nil {
		return nil, err
	}
	if d.evaluation != nil {
		d.evaluation.count(d.States)
	}
	if d.format == api.FormatBed {
		r.Responses.Order = nil // BED names no rows, so its segments follow the chromosome and not the file
	}
	if segments {
		d.segmenter = inference.NewSegmenter(r.model, r.Dataset, d.States)
	}
	if d.format != api.FormatJSON {
		return c.printedOnPool(d.fileReply(r)), nil
	}
	return c.printedOnPool(jsonReply(r.Dataset, r.used, func(out *stream) { d.write(out, r) })), nil
}

func (d *decoding) validate() error {
	if !d.algorithm.Valid() {
		return fault.Errorf(fault.InvalidField, "algorithm is %.80q, and must be viterbi or posterior", d.algorithm)
	}
	if err := checkInclude(d.include, api.IncludeProbabilities, api.IncludeSegments, api.IncludeComparison, api.IncludePaths, api.IncludeChangePoints); err != nil {
		return err
	}
	switch {
	case !d.format.Valid():
		return fault.Errorf(fault.InvalidField, "format is %.40q, and must be json, csv, npy or bed", d.format)
	case d.format == api.FormatJSON:
	case d.includes(api.IncludeComparison):
		return fault.Errorf(fault.InvalidField, "include has comparison, which only format=json can hold")
	case d.includes(api.IncludeSegments) && d.format == api.FormatNpy:
		return fault.Errorf(fault.InvalidField, "include has segments, which format=npy cannot hold")
	case d.includes(api.IncludeProbabilities) && (d.format == api.FormatBed || d.includes(api.IncludeSegments)):
		return fault.Errorf(fault.InvalidField, "include has probabilities, which a line for each segment cannot hold")
	case d.includes(api.IncludePaths) && (d.format != api.FormatCsv || d.includes(api.IncludeSegments)):
		return fault.Errorf(fault.InvalidField, "include has paths, which need format=json, or format=csv without segments")
	case d.includes(api.IncludeChangePoints) && (d.format != api.FormatCsv || slices.ContainsFunc(d.include, isNotChangePoints)):
		return fault.Errorf(fault.InvalidField, "include has change_points, which need format=json, or format=csv with nothing else included")
	}
	return nil
}

func isNotChangePoints(part api.Include) bool { return part != api.IncludeChangePoints }

// compute runs only the passes that the reply needs, side by side.
func (d *decoding) compute(bound *inference.Inference, w *pool.Worker) (err error) {
	probabilities, compare := d.includes(api.IncludeProbabilities), d.includes(api.IncludeComparison)
	smooth := bound.Marginals
	if compare || d.algorithm == api.AlgorithmPosterior && d.format == api.FormatJSON {
		smooth = bound.Posterior
	}
	switch {
	case probabilities && d.format == api.FormatNpy && d.evaluation == nil:
		d.Probabilities, err = bound.Probabilities(w)
		return err
	case d.algorithm == api.AlgorithmPosterior && !compare:
		d.Posterior, err = smooth(w, probabilities)
		return err
	}
	var viterbi inference.Path
	var failures [2]error // kept apart, so that the reply does not depend on which pass ends first
	err = w.Each(len(failures), func(w *pool.Worker, pass int) error {
		switch {
		case pass == 0:
			viterbi, failures[pass] = bound.Viterbi(w)
		case probabilities || compare:
			d.Posterior, failures[pass] = smooth(w, probabilities)
		case d.format == api.FormatJSON:
			d.LogLikelihoods, failures[pass] = bound.Score(w)
		}
		return nil
	})
	if err := cmp.Or(err, failures[1], failures[0]); err != nil {
		return err
	}
	if compare {
		d.comparison = diagnose.Compare(bound.Data, viterbi, d.Posterior)
	}
	if d.algorithm == api.AlgorithmViterbi {
		d.Path = viterbi
	}
	return nil
}

func (d *decoding) write(out *stream, r *modelRequest) {
	var fields []changeField
	if d.changePoints != nil {
		fields = changeFields(r)
	}
	out.sequencesOfRows(r.Responses, len(d.Probabilities)/r.Responses.Len()+len(d.paths), func(out *stream, sequence int) {
		rows := r.Responses.FileRows(sequence)
		out.text(`"log_probability":`)
		out.number(d.LogProbabilities[sequence])
		out.text(`,"log_likelihood":`)
		out.number(d.LogLikelihoods[sequence])
		out.text(`,"states":`)
		out.states(series.InFileOrder(r.Responses, d.States, sequence))
		if d.Probabilities != nil {
			out.text(`,"probabilities":`)
			out.rows(d.Probabilities, r.model.States(), rows)
		}
		if d.segmenter != nil {
			out.text(`,"segments":`)
			writeSegments(out, d.segmenter.Segments(sequence), r.model.Names)
		}
		if d.paths != nil {
			out.text(`,"paths":`)
			out.list(0, len(d.paths), func(draw int) { out.states(series.InFileOrder(r.Responses, d.paths[draw], sequence)) })
		}
		if d.changePoints != nil {
			out.text(`,"change_points":`)
			d.writeChangePoints(out, fields, sequence)
		}
	})
	if d.includes(api.IncludeComparison) {
		out.text(`,"comparison":`)
		out.value(wireComparison(d.comparison))
	}
	if d.evaluation != nil {
		out.text(`,"evaluation":`)
		out.value(d.evaluation.wire())
	}
}

// writeSegments takes the names of the states, or nil.
func writeSegments(out *stream, segments iter.Seq[inference.FileSegment], names []string) {
	out.text("[")
	opening := `{"state":`
	for segment := range segments {
		out.text(opening)
		opening = `,{"state":`
		out.integer(segment.State)
		if names != nil {
			out.text(`,"state_name":`)
			out.quoted(names[segment.State])
		}
		out.text(`,"from":`)
		out.integer(segment.From)
		out.text(`,"to":`)
		out.integer(segment.To)
		if segment.Labels != nil {
			out.text(`,"first_label":`)
			out.quoted(segment.Labels[0])
			out.text(`,"last_label":`)
			out.quoted(segment.Labels[1])
		}
		if segment.Coordinates != nil {
			out.text(`,"start":`)
			out.integer(segment.Coordinates[0])
			out.text(`,"end":`)
			out.integer(segment.Coordinates[1])
		}
		out.text("}")
		out.flushIfFull()
	}
	out.text("]")
}
