package service

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strings"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/timeline"
)

// startRequest is where a request asks its sequences to begin.
type startRequest struct {
	kind          inference.StartKind // empty for the default, which depends on the data
	probabilities []float64           // of a given start

	// Where each sequence left off, if it is continued.
	filterStates [][]float64       // see inference.FilterStateSize
	rows         [][]float64       // each empty unless its chunk had a transform that looks back
	times        []timeline.Moment // of the last rows
	covariates   [][]float64       // likewise; see covariate.LastValues
}

// parseStart validates the fields start, continuation and continuations.
func parseStart(m *model.Model, fields dataFields) (startRequest, error) {
	start, continued := fields.start, fields.continuation != nil || fields.continuations != nil
	switch {
	case start != nil && continued:
		return startRequest{}, fault.Errorf(fault.InvalidField, "give either start or a continuation, not both: a continuation says where its sequence begins")
	case continued:
		return parseContinuations(m, fields.continuation, fields.continuations)
	case start == nil:
		return startRequest{}, nil
	case start.Probabilities != nil:
		return startRequest{kind: inference.Given, probabilities: start.Probabilities}, nil
	}
	return startRequest{kind: inference.StartKind(start.Kind)}, nil
}

// asNewData makes the default the blended start, even on the training data, which would otherwise get the fitted one.
func (r startRequest) asNewData() startRequest {
	if r.kind == "" {
		r.kind = inference.Blended
	}
	return r
}

// resolve computes the start. It needs the data only to choose the default.
func (r startRequest) resolve(w *pool.Worker, m *model.Model, data *series.Data) (inference.Start, error) {
	switch r.kind {
	case inference.Fitted:
		return inference.FittedStart(m), nil
	case inference.Blended:
		return inference.BlendedStart(m, m.Evidence), nil
	case inference.LongRun:
		return inference.LongRunStart(w, m)
	case inference.Given:
		return inference.GivenStart(m, r.probabilities)
	case inference.Continued:
		return inference.ContinuedStart(w, m, r.filterStates)
	}
	return inference.DefaultStart(m, data), nil
}

func wireStart(start inference.Start) api.StartUsed {
	return api.StartUsed{Kind: api.StartKind(start.Kind), Probabilities: start.Probabilities}
}

// A continuation is this prefix and then, in URL-safe base 64, the CRC-32 of what follows it,
// the model's fingerprint, the filter's state (see inference.FilterStateSize), the last row's timeline.Moment, its covariates
// and, after a transform that looks back, the last row as it was sent, all little-endian.
const continuationVersion = "v2."

const checksumSize, wordSize, momentWords = 4, 8, 2

func appendContinuation(text []byte, fingerprint uint64, numbers []float64) []byte {
	raw := make([]byte, checksumSize, checksumSize+wordSize*(1+len(numbers)))
	raw = binary.LittleEndian.AppendUint64(raw, fingerprint)
	for _, x := range numbers {
		raw = binary.LittleEndian.AppendUint64(raw, math.Float64bits(x))
	}
	binary.LittleEndian.PutUint32(raw, crc32.ChecksumIEEE(raw[checksumSize:]))
	return base64.RawURLEncoding.AppendEncode(append(text, continuationVersion...), raw)
}

// parseContinuation returns the numbers, or else what is wrong with the text.
func parseContinuation(text string, fingerprint uint64, carried, columns int) (numbers []float64, problem string) {
	text, known := strings.CutPrefix(text, continuationVersion)
	if !known {
		return nil, "is not one that this version of /filter returns"
	}
	raw, err := base64.RawURLEncoding.Strict().DecodeString(text)
	if err != nil || len(raw) < checksumSize+wordSize || binary.LittleEndian.Uint32(raw) != crc32.ChecksumIEEE(raw[checksumSize:]) {
		return nil, "is damaged; send it exactly as /filter returned it"
	}
	words := raw[checksumSize+wordSize:]
	if binary.LittleEndian.Uint64(raw[checksumSize:]) != fingerprint || len(words) != wordSize*carried && len(words) != wordSize*(carried+columns) {
		return nil, "comes from another model"
	}
	numbers = make([]float64, len(words)/wordSize)
	for i := range numbers {
		numbers[i] = math.Float64frombits(binary.LittleEndian.Uint64(words[wordSize*i:]))
	}
	return numbers, ""
}

// checkRows refuses a continuation without the previous row, since a transform that looks back would lose a row.
func (r startRequest) checkRows(transform series.Transform) error {
	if slices.ContainsFunc(r.rows, func(row []float64) bool { return len(row) == 0 }) {
		return fault.Errorf(CodeContinuation, "transform=%s needs the row before this chunk, and the continuation lacks it; "+
			"send every chunk with that transform, or every chunk transformed already", transform)
	}
	return nil
}

func parseContinuations(m *model.Model, one *string, many []string) (startRequest, error) {
	resume := startRequest{kind: inference.Continued}
	switch {
	case one != nil && many != nil:
		return resume, fault.Errorf(fault.InvalidField, "give either continuation or continuations, not both")
	case one != nil:
		many = []string{*one}
	case len(many) == 0:
		return resume, fault.Errorf(fault.InvalidField, "continuations is empty")
	}
	fingerprint, carried := m.Fingerprint(), inference.FilterStateSize(m)
	rowAt := carried + momentWords + len(m.Variables())
	for i, text := range many {
		numbers, problem := parseContinuation(text, fingerprint, rowAt, m.Emission.Columns)
		if problem != "" {
			field := "continuation"
			if one == nil {
				field = fmt.Sprintf("continuations[%d]", i)
			}
			return resume, fault.Errorf(CodeContinuation, "%s %s", field, problem)
		}
		resume.filterStates = append(resume.filterStates, numbers[:carried])
		resume.rows = append(resume.rows, numbers[rowAt:])
		resume.covariates = append(resume.covariates, numbers[carried+momentWords:rowAt])
		resume.times = append(resume.times, timeline.Moment{At: numbers[carried], Offset: numbers[carried+1]})
	}
	return resume, nil
}
