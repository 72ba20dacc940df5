package service

import (
	"slices"
	"time"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/input"
	"github.com/hmmd/hmmd/internal/model"
)

// Limits cap what one request may ask for.
type Limits struct {
	input.Limits
	States     int
	Restarts   int
	Iterations int
	Horizon    int
	SampleRows int

	CallTime time.Duration // to compute a call on a stored model
}

// checkCount refuses a count that is not in [1, limit].
func checkCount(field string, count, limit int) error {
	if count < 1 {
		return fault.Errorf(fault.InvalidField, "%s is %d, and must be at least 1", field, count)
	}
	return checkLimit(field, count, limit)
}

// checkReplySize holds a reply of rows × width numbers to the same limit as a request's cells.
func (l Limits) checkReplySize(field string, rows, width int) error {
	return checkLimit(field+": the count of numbers in the reply", rows*width, l.Cells)
}

func checkLimit(what string, count, limit int) error {
	if count > limit {
		return fault.Errorf(input.LimitExceeded, "%s is %d, above the limit of %d", what, count, limit)
	}
	return nil
}

func checkOptionalCount(field string, count *int, limit int) error {
	if count == nil {
		return nil
	}
	return checkCount(field, *count, limit)
}

// checkInclude refuses a part of a reply that is not among those known.
func checkInclude[Part ~string](include []Part, known ...Part) error {
	for _, part := range include {
		if !slices.Contains(known, part) {
			return fault.Errorf(fault.InvalidField, "include has %.80q, and may only have %q", part, known)
		}
	}
	return nil
}

func require(field string, given bool) error {
	if !given {
		return fault.Errorf(fault.InvalidField, "%s is required", field)
	}
	return nil
}

// The functions below estimate, from above, the bytes that the service itself allocates. Packages model, inference and fit estimate their own.

// ReserveBuffers reserves what even the smallest request may take, to be decompressed and to have its reply written.
func (c *Call) ReserveBuffers() error { return c.memory.Grow(3 * StreamChunk) }

// encodingBytes estimates what it takes to reply with a model.
func encodingBytes(m *model.Model) int {
	bytes := inference.BytesToEncode * (len(m.Values()) + len(m.Logit.Slopes)) // slopes come with intercepts
	for _, text := range slices.Concat(allSymbols(m.Emission.Spec), m.Recipe.Columns, m.Recipe.Missing) {
		bytes += 8 * (8 + len(text))
	}
	return bytes
}

// resultBytes is the same for the result of a fit, which may be nil.
func resultBytes(result *fit.Result, showsModel bool) int {
	if result == nil {
		return 0
	}
	bytes := 80*len(result.History) + 1024*len(result.Restarts) + 8192*result.Model.States()
	if result.Bootstrap != nil {
		bytes += 3 * inference.BytesToEncode * len(result.Bootstrap.Errors)
	}
	if showsModel || !isLarge(result.Model) {
		bytes += encodingBytes(result.Model)
	}
	if result.Uncertainty != nil {
		bytes += 3*encodingBytes(result.Model) + 512*len(result.Uncertainty.Marks)
	}
	return bytes
}

// evaluationBytes covers a confusion matrix with a row for each label, and its text.
func evaluationBytes(labels []string, columns int) (bytes int) {
	for _, label := range labels {
		bytes += 8*(8+len(label)) + 24*columns
	}
	return bytes
}

// tableBytes covers the columns of a CSV reply, and their headings.
func tableBytes(columns int, symbols []string) int {
	bytes := 512 * columns
	for _, symbol := range symbols {
		bytes += 4 * len(symbol)
	}
	return bytes
}

// surveyBytes covers the description of a table's columns.
func surveyBytes(columns int) int { return 1024 * columns }

// lastRowsBytes covers the row of each sequence that is kept for a transform that looks back.
func lastRowsBytes(sequences, width int) int { return sequences * (24 + 8*width) }

func startBytes(start startRequest, f inference.Footprint) int {
	switch start.kind {
	case inference.LongRun:
		return f.LongRun()
	case inference.Continued:
		f.Sequences = len(start.filterStates)
		return f.Continued()
	default:
		return 0
	}
}

// sampleBytes adds the text of the symbols to what drawing a sample takes.
func sampleBytes(m *model.Model, rows, sequences int) int {
	return inference.SampleBytes(m, rows, sequences) + encodingBytes(m)/8 + 128*len(allSymbols(m.Emission.Spec))
}
