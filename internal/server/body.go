package server

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"mime"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/input"
	"github.com/hmmd/hmmd/internal/service"
)

const (
	mediaJSON  = "application/json"
	mediaCSV   = "text/csv"
	mediaTSV   = "text/tab-separated-values"
	mediaFASTA = "text/x-fasta"
	mediaNPY   = "application/x-npy"
	mediaForm  = "multipart/form-data"
	mediaCurl  = "application/x-www-form-urlencoded" // curl's default
)

func mediaType(r *http.Request) string {
	name, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";")
	return cmp.Or(strings.ToLower(strings.TrimSpace(name)), mediaCurl)
}

// bodyIsFile reports whether the body is just observations, so that the other fields are in the query.
func bodyIsFile(r *http.Request) bool {
	return r.Method == http.MethodPost && slices.Contains([]string{mediaCSV, mediaTSV, mediaFASTA, mediaNPY}, mediaType(r))
}

// read decodes the request's fields, from a JSON body or from the query beside a file, and gives the call its observations.
func (r *request) read(fields any) error {
	if err := r.call.ReserveBuffers(); err != nil {
		return err
	}
	content, size, err := r.content()
	if err != nil {
		return err
	}
	var text []byte
	media, schema := mediaType(r.Request), reflect.TypeOf(fields).Elem()
	switch {
	case media == mediaJSON:
		text, err = r.call.Load(content, size)
	case media == mediaCurl:
		text, err = r.call.Load(content, size)
		err = cmp.Or(err, r.checkUntypedBody(text))
	case media == mediaForm && takesObservations(schema):
		text, err = r.readForm(content)
	case bodyIsFile(r.Request) && takesObservations(schema):
		text, err = r.readFile(content, size, schema)
	default:
		err = fault.Errorf(codeMediaType, "cannot read %.80q here; %s", media, mediaAdvice)
	}
	if err != nil {
		return err
	}
	err = r.call.ParseRequest(text, fields)
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Code == input.Malformed && media == mediaCurl {
		refusal.Detail += " (the body was read as JSON; say what it is with Content-Type: application/json, text/csv, text/x-fasta or application/x-npy)"
	}
	return err
}

const mediaAdvice = "send Content-Type: application/json or, for observations in a file, text/csv (with any delimiter), text/x-fasta or application/x-npy"

// checkUntypedBody refuses fields in the query beside a body of curl's default type, which is read as JSON.
// If the body is not JSON, the fault is the missing type and not the query.
func (r *request) checkUntypedBody(text []byte) error {
	for name := range r.URL.Query() {
		switch {
		case slices.Contains(r.parameters, name):
		case bytes.HasPrefix(bytes.TrimLeft(text, "\uFEFF \t\r\n"), []byte("{")):
			return service.UnknownParameter(name)
		default:
			return fault.Errorf(codeMediaType, "the body is not JSON, and its type is curl's default or none; %s; "+
				"with curl, send a file by --data-binary", mediaAdvice)
		}
	}
	return nil
}

// readFile gives the call a body that is only observations, and returns the fields in the query as JSON.
func (r *request) readFile(content io.Reader, size int64, schema reflect.Type) ([]byte, error) {
	fields := service.TextFields{}
	for name, values := range r.URL.Query() {
		if !slices.Contains(r.parameters, name) {
			fields[name] = values[0]
		}
	}
	format, isText := fileFormats[mediaType(r.Request)]
	if !isText {
		r.call.UseArray(content, size, r.config.MaxBodyBytes, api.ArrayLayout{})
		return fields.JSON(schema)
	}
	if _, given := fields["encoding"]; !given {
		_, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
		fields["encoding"] = parameters["charset"]
	}
	fields, err := r.call.LoadFileWith(format, content, size, fields)
	if err != nil {
		return nil, err
	}
	return fields.JSON(schema)
}

func takesObservations(request reflect.Type) bool {
	_, found := request.FieldByName("Observations")
	return found || request == reflect.TypeFor[api.TableRequest]()
}

var fileFormats = map[string]service.FileFormat{mediaCSV: service.Table, mediaTSV: service.Table, mediaFASTA: service.FASTA}
