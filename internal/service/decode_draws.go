package service

import (
	"cmp"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

const (
	maxPaths = 100_000
	// pathsForChangePoints is the default. It leaves 25 draws beyond each end of a 95% interval.
	pathsForChangePoints = 1000
	// maxMatches limits the draws times the decoded changes, to a few minutes of one worker.
	maxMatches = 2_000_000_000
	// changePointNumbers counts a probability, two states and three rows.
	changePointNumbers = 6
)

// parseDraws reads the fields that say how paths are drawn.
func (d *decoding) parseDraws(request *api.DecodeRequest) (err error) {
	d.draws = inference.Draws{Count: 1, Seed: valueOf(request.Seed)}
	if d.includes(api.IncludeChangePoints) {
		d.draws.Count = pathsForChangePoints
	}
	override(&d.draws.Count, request.NPaths)
	d.confidence, err = parseConfidence(request.Confidence)
	return cmp.Or(err, checkCount("n_paths", d.draws.Count, maxPaths))
}

// pathCount is the number of drawn paths that the reply has.
func (d *decoding) pathCount() int {
	if d.includes(api.IncludePaths) {
		return d.draws.Count
	}
	return 0
}

// drawBytes covers the draws, apart from the change points themselves, whose number only the decoded path gives.
func (d *decoding) drawBytes(f inference.Footprint) (bytes int) {
	if d.includes(api.IncludePaths) {
		bytes += f.Paths(d.draws.Count) + tableBytes(d.draws.Count, nil)
	}
	if d.includes(api.IncludeChangePoints) {
		bytes += f.ChangePoints(d.draws.Count) + 8*f.Rows // and series.SentRows
	}
	return bytes
}

// draw follows the decoding of the path. The paths and the change points come from the same draws.
func (d *decoding) draw(c *Call, bound *inference.Inference, w *pool.Worker) (err error) {
	if d.includes(api.IncludeChangePoints) {
		changes := bound.CountChanges(d.States)
		err = cmp.Or(
			checkLimit("n_paths times the changes in the decoded path", d.draws.Count*changes, maxMatches),
			c.Limits.checkReplySize("include", changes, changePointNumbers),
		)
		if err != nil {
			return err
		}
		if err := c.memory.Grow(changes * inference.ChangePointBytes); err != nil {
			return err
		}
		d.changePoints, err = bound.ChangePoints(w, d.States, d.draws, d.confidence)
	}
	if err == nil && d.includes(api.IncludePaths) {
		d.paths, err = bound.DrawPaths(w, d.draws)
	}
	return err
}

// changeLine is a change point of any sequence.
type changeLine struct {
	*inference.ChangePoint
	sequence int
}

// changeField is a member of a change point in JSON, and its column in CSV. It has an integer or a text.
type changeField struct {
	name       string
	integer    func(changeLine) int
	text       func(changeLine) string
	ofInterval bool
}

// has reports whether a change has the field. One that no draw shares has no interval.
func (f *changeField) has(c changeLine) bool { return !f.ofInterval || c.Probability > 0 }

// changeFields lists all that is said of a change point, after its probability.
func changeFields(r *modelRequest) []changeField {
	fields := []changeField{
		{name: "from_state", integer: func(c changeLine) int { return c.From }},
		{name: "to_state", integer: func(c changeLine) int { return c.To }},
	}
	if names := r.model.Names; names != nil {
		fields = append(fields,
			changeField{name: "from_state_name", text: func(c changeLine) string { return names[c.From] }},
			changeField{name: "to_state_name", text: func(c changeLine) string { return names[c.To] }})
	}
	// A row that a hole in time added has no number or label, so a row that was sent stands for it. The interval only widens.
	sent := series.NewSentRows(r.Responses)
	for _, place := range []struct {
		prefix string
		row    func(changeLine) int
	}{
		{"", func(c changeLine) int { return sent.Next(c.Row) }},
		{"earliest_", func(c changeLine) int { return sent.Previous(c.Earliest) }},
		{"latest_", func(c changeLine) int { return sent.Next(c.Latest) }},
	} {
		add := func(name string, f changeField) {
			f.name, f.ofInterval = place.prefix+name, place.prefix != ""
			fields = append(fields, f)
		}
		add("row", changeField{integer: func(c changeLine) int { return sent.Number(c.sequence, place.row(c)) }})
		if r.Times != nil {
			add("label", changeField{text: func(c changeLine) string { return r.Times[place.row(c)] }})
		}
		if r.Bins != nil {
			add("position", changeField{integer: func(c changeLine) int { return r.Bins[place.row(c)].Start }})
		}
	}
	return fields
}

func (d *decoding) writeChangePoints(out *stream, fields []changeField, sequence int) {
	out.list(0, len(d.changePoints[sequence]), func(i int) {
		change := changeLine{&d.changePoints[sequence][i], sequence}
		out.text(`{"probability":`)
		out.number(change.Probability)
		for _, field := range fields {
			if !field.has(change) {
				continue
			}
			out.text(",")
			out.quoted(field.name)
			out.text(":")
			if field.text != nil {
				out.quoted(field.text(change))
			} else {
				out.integer(field.integer(change))
			}
		}
		out.text("}")
	})
}

func (d *decoding) changePointTable(r *modelRequest) *Reply {
	var t table[changeLine]
	t.addSequence(r.Names, len(r.Responses.Ends), func(c changeLine) int { return c.sequence })
	t.addNumber("probability", func(c changeLine) float64 { return c.Probability })
	for _, field := range changeFields(r) {
		t.add(field.name, func(out *stream, c changeLine) {
			switch {
			case !field.has(c):
			case field.text != nil:
				out.cell(field.text(c))
			default:
				out.integer(field.integer(c))
			}
		})
	}
	return t.reply(r.Warnings, func(yield func(changeLine) bool) {
		for sequence, changes := range d.changePoints {
			for i := range changes {
				if !yield(changeLine{&changes[i], sequence}) {
					return
				}
			}
		}
	})
}
