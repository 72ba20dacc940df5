package server

import (
	"bufio"
	"errors"
	"io"
	"mime"
	"mime/multipart"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/input"
	"github.com/hmmd/hmmd/internal/service"
)

// readForm gives the call the array of an api.ArrayForm, and returns the request's fields as JSON.
// The array comes last, so that it goes straight into its columns once the fields say how to read it.
func (r *request) readForm(content io.Reader) (fields []byte, err error) {
	if err := r.checkNoFieldsInQuery(); err != nil {
		return nil, err
	}
	_, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type")) // without a boundary, no part is found
	f := form{content: bufio.NewReaderSize(content, service.StreamChunk)}
	f.parts = multipart.NewReader(f.content, parameters["boundary"])
	f.advance()

	var layout api.ArrayLayout
	if f.isAt("layout") {
		text, err := r.call.Load(f.part, -1)
		if err == nil {
			err = r.call.ParseRequest(text, &layout)
		}
		if err != nil {
			return nil, err
		}
		f.advance()
	}
	fields = []byte("{}")
	if f.isAt("request") {
		fields, err = r.call.Load(f.part, -1)
		if err != nil {
			return nil, err
		}
		f.advance()
	}
	if !f.isAt("observations") {
		return nil, f.refusal()
	}
	r.call.UseArray(&f, -1, r.config.MaxBodyBytes, layout)
	return fields, nil
}

func (r *request) checkNoFieldsInQuery() error {
	query := r.URL.Query()
	for _, name := range r.parameters {
		query.Del(name)
	}
	for name := range query {
		return service.UnknownParameter(name)
	}
	return nil
}

// form is a multipart body, and the part that it has reached.
type form struct {
	content io.Reader
	parts   *multipart.Reader
	part    *multipart.Part
	err     error // why there is no part
}

func (f *form) advance() { f.part, f.err = f.parts.NextRawPart() }

func (f *form) isAt(name string) bool { return f.err == nil && f.part.FormName() == name }

// Read reads the current part, which must be the last.
func (f *form) Read(bytes []byte) (int, error) {
	if f.err != nil {
		return 0, f.err
	}
	count, err := f.part.Read(bytes)
	if !errors.Is(err, io.EOF) {
		return count, err
	}
	f.advance()
	if f.err != io.EOF { //nolint:errorlint // a form that is cut short gives a wrapped EOF
		f.err = f.refusal()
	} else if _, err := io.Copy(io.Discard, f.content); err != nil { // so that the connection can be used again
		f.err = err
	}
	return count, f.err
}

func (f *form) refusal() error {
	if refusal, ok := errors.AsType[*fault.Error](f.err); ok {
		return refusal
	}
	return fault.Errorf(input.Malformed, "a form must have the parts layout (optional), request (optional) and observations, in that order, and no others")
}
