package record

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

const cellsAtOnce = 8192

// writeInput stores what a fit needs in order to run. It is a stream, so that it is never in memory twice:
// one record that lacks the cells, and then each column's cells as little-endian floats. If the result is to have
// a path, the lists that describe it follow.
func writeInput(w io.Writer, request fit.Request) error {
	if err := encoding.NewEncoder(w).Encode(outlineOf(request)); err != nil {
		return err
	}
	return writeCells(w, &request)
}

// inputReader undoes writeInput, for one input after another.
type inputReader struct{ rest io.Reader }

// decode reads some items of CBOR, and puts back what the decoder took beyond them.
func (in *inputReader) decode(read func(*cbor.Decoder) error) error {
	decoder := decoding.NewDecoder(fullReader{in.rest})
	err := read(decoder)
	in.rest = io.MultiReader(decoder.Buffered(), in.rest)
	return err
}

// outline gives its default to an option that is newer than the record.
func (in *inputReader) outline() (inputOutline, error) {
	stored := outlineOf(fit.Defaults())
	err := in.decode(func(decoder *cbor.Decoder) error { return decoder.Decode(&stored) })
	if _, newer := errors.AsType[*cbor.UnknownFieldError](err); newer {
		err = unreadable(err)
	}
	return stored, err
}

// request reads what follows an outline.
func (in *inputReader) request(outline inputOutline) (fit.Request, error) {
	request := outline.request()
	for _, part := range request.Parts() {
		for _, column := range part.Responses.AllColumns() {
			column.Values = make([]float64, part.Responses.Len())
		}
	}
	err := eachBlock(&request.Dataset, func(cells []float64) error { return binary.Read(in.rest, binary.LittleEndian, cells) })
	if err == nil && request.KeepsPath() {
		err = in.decode(func(decoder *cbor.Decoder) error {
			return cmp.Or(readList(decoder, &request.Names), readList(decoder, &request.Times), readList(decoder, &request.Bins))
		})
	}
	return request, err
}

// fullReader fills every buffer that it is given. A stream decoder checks all that it holds of an item again after each
// read, so short reads would take quadratic time over many labels. Full ones make it double its buffer each time.
type fullReader struct{ io.Reader }

func (r fullReader) Read(p []byte) (count int, err error) {
	for count < len(p) && err == nil {
		var more int
		more, err = r.Reader.Read(p[count:])
		count += more
	}
	return count, err
}

type chunkReader struct {
	fetch func(number int) ([]byte, error)
	next  int
	rest  []byte
}

func (r *chunkReader) Read(p []byte) (int, error) {
	if len(r.rest) == 0 {
		chunk, err := r.fetch(r.next)
		if err != nil || len(chunk) == 0 {
			return 0, cmp.Or(err, io.EOF)
		}
		r.rest, r.next = chunk, r.next+1
	}
	count := copy(p, r.rest)
	r.rest = r.rest[count:]
	return count, nil
}

// digest identifies a request. Options at their defaults do not count, so that it outlasts the addition of options.
// A field that is added within the data, or within an option, needs the tag `cbor:",omitzero"` to the same end.
func digest(w *pool.Worker, request fit.Request, lifetime time.Duration, naming job.Naming) ([]byte, error) {
	if request.Asked != nil { // which stands for all that the fit may have taken from other models
		asked := fit.Defaults()
		asked.Dataset, asked.KeepStates, asked.KeepSegments, asked.Asked = request.Dataset, request.KeepStates, request.KeepSegments, request.Asked
		asked.Recipe, asked.Warnings = series.Recipe{}, nil
		request = asked
	}
	outline, standard := outlineOf(request), outlineOf(fit.Defaults())
	outline.Options.MaxStates = standard.Options.MaxStates // the service's setting, and not the caller's
	// The cells show what these did, and a request that names none of them has them filled in from its file.
	recipe := &outline.Options.Recipe
	recipe.DateOrder, recipe.TimeStep, recipe.ClosedDays, recipe.OpenHours = "", "", nil, nil
	if !request.KeepsPath() {
		outline.Data.Order = nil // the result is the same, however the file laid the cells out
	}
	options, err := fieldsOf(outline.Options)
	defaults, defaultsErr := fieldsOf(standard.Options)
	maps.DeleteFunc(options, func(name string, value cbor.RawMessage) bool { return bytes.Equal(value, defaults[name]) })
	parts := []any{outline.Data, options, lifetime}
	if !naming.IsZero() {
		parts = append(parts, naming)
	}
	if request.Asked != nil {
		parts = append(parts, request.Asked)
	}
	hash := sha256.New()
	err = errors.Join(err, defaultsErr, encoding.NewEncoder(hash).Encode(parts), writeCells(yieldingWriter{hash, w}, &request))
	return hash.Sum(nil), err
}

func fieldsOf(options storedOptions) (fields map[string]cbor.RawMessage, err error) {
	encoded, err := encoding.Marshal(options)
	if err == nil {
		err = decoding.Unmarshal(encoded, &fields)
	}
	return fields, err
}

func writeCells(w io.Writer, request *fit.Request) error {
	err := eachBlock(&request.Dataset, func(cells []float64) error { return binary.Write(w, binary.LittleEndian, cells) })
	if err != nil || !request.KeepsPath() {
		return err
	}
	encoder := encoding.NewEncoder(w)
	return cmp.Or(writeList(encoder, request.Names), writeList(encoder, request.Times), writeList(encoder, request.Bins))
}

// writeList writes blocks and then an empty one, so that no list is in memory twice.
func writeList[T any](encoder *cbor.Encoder, list []T) error {
	for block := range slices.Chunk(list, cellsAtOnce) {
		if err := encoder.Encode(block); err != nil {
			return err
		}
	}
	return encoder.Encode([]T{})
}

func readList[T any](decoder *cbor.Decoder, list *[]T) error {
	for {
		var block []T
		if err := decoder.Decode(&block); err != nil || len(block) == 0 {
			return err
		}
		*list = append(*list, block...)
	}
}

func eachBlock(data *series.Dataset, do func(cells []float64) error) error {
	for _, part := range data.Parts() {
		for _, column := range part.Responses.AllColumns() {
			for cells := range slices.Chunk(column.Values, cellsAtOnce) {
				if err := do(cells); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// inputOutline is the stored form of a fit's request, without its cells.
type inputOutline struct {
	Data    *series.Data  `cbor:"Data"`
	Options storedOptions `cbor:"Options"`

	Groups []job.Group `cbor:"Groups,omitzero"` // alone, in an outline that comes before those of the groups
}

// storedOptions is one flat map of all but the responses.
type storedOptions struct {
	fit.Spec
	fit.Options

	// Of Spec.Emission.
	Type        emission.Type       `cbor:"Emission"`
	Covariance  emission.Covariance `cbor:"Covariance"`
	Symbols     []string            `cbor:"Symbols"`
	ColumnTypes []emission.Type     `cbor:"ColumnTypes"`
	Components  int                 `cbor:"Components"`
	Order       int                 `cbor:"Order"`
	Covariates  *covariate.Formula  `cbor:"EmissionCovariates,omitzero"`

	// Of the dataset.
	Labels   []int32         `cbor:"Labels"`
	HeldOut  *series.Data    `cbor:"Validation"`
	Recipe   series.Recipe   `cbor:"Recipe"`
	Warnings []fault.Warning `cbor:"Warnings"`
}

func outlineOf(r fit.Request) inputOutline {
	e := r.Emission
	o := storedOptions{
		Spec: r.Spec, Options: r.Options,
		Type: e.Type, Covariance: e.Covariance, Symbols: e.Symbols, Components: e.Components, Order: e.Order, Covariates: e.Covariates,
		Labels: r.Labels, Recipe: r.Recipe, Warnings: r.Warnings,
	}
	for _, column := range e.ColumnTypes {
		o.ColumnTypes = append(o.ColumnTypes, column.Type)
	}
	if r.HeldOut != nil {
		o.HeldOut = withoutCells(r.HeldOut.Responses)
	}
	return inputOutline{Data: withoutCells(r.Responses), Options: o}
}

// request undoes outlineOf.
func (in inputOutline) request() fit.Request {
	o := in.Options
	r := fit.Request{
		Dataset: series.Dataset{Responses: in.Data, Labels: o.Labels, Recipe: o.Recipe, Warnings: o.Warnings},
		Spec:    o.Spec, Options: o.Options,
	}
	r.Emission = emission.Spec{Type: o.Type, Covariance: o.Covariance, Symbols: o.Symbols, Components: o.Components, Order: o.Order, Covariates: o.Covariates}
	for _, family := range o.ColumnTypes {
		r.Emission.ColumnTypes = append(r.Emission.ColumnTypes, emission.ColumnType{Type: family})
	}
	if o.HeldOut != nil {
		r.HeldOut = &series.Dataset{Responses: o.HeldOut}
	}
	return r
}

func withoutCells(data *series.Data) *series.Data {
	if data == nil {
		return nil
	}
	outline := data.Clone()
	outline.Origin = nil // which only adds line numbers to messages
	for _, column := range outline.AllColumns() {
		column.Values = nil
	}
	return outline
}
