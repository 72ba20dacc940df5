package command

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"regexp"
	"strings"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/service"
)

// standardStream is the name of standard input or output, in place of a file's.
const standardStream = "-"

// source is an input that can be read several times: a plain file, or else text that is held in memory.
type source struct {
	path    string
	content io.ReaderAt
	size    int64
	head    []byte // enough to tell its format by
	io.Closer
}

type closerFunc func()

func (f closerFunc) Close() error {
	f()
	return nil
}

// open opens a file or standard input, and unpacks it if it is gzipped.
func (v *invocation) open(path string) (*source, error) {
	r, closer := v.In, io.Closer(closerFunc(func() {}))
	if path != standardStream {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		r, closer = file, file
	}
	s, err := v.newSource(r, closer)
	if err != nil {
		_ = closer.Close()
		return nil, inFile(path, err)
	}
	s.path = path
	return s, nil
}

func (v *invocation) newSource(r io.Reader, closer io.Closer) (*source, error) {
	const headBytes = 512
	s := &source{Closer: closer}
	if file, isFile := r.(*os.File); isFile {
		info, err := file.Stat()
		if err != nil {
			return nil, err
		}
		v.inputs = append(v.inputs, info)
		if offset, _ := file.Seek(0, io.SeekCurrent); info.Mode().IsRegular() && offset == 0 {
			s.content, s.size = file, info.Size()
		}
	}
	buffered := bufio.NewReader(r)
	magic, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	r = buffered
	if string(magic) == "\x1f\x8b" {
		s.content = nil
		r, err = gzip.NewReader(r)
		if err != nil {
			return nil, err
		}
	}
	if s.content == nil {
		if err := s.hold(v.service.Begin(v.ctx), r); err != nil {
			return nil, err
		}
	}
	s.head, err = io.ReadAll(io.NewSectionReader(s.content, 0, headBytes))
	return s, err
}

// hold reads all of r into the memory of a call, which lasts until the source is closed.
func (s *source) hold(call *service.Call, r io.Reader) error {
	text, err := call.Load(r, -1)
	if err != nil {
		call.Close()
		return err
	}
	_ = s.Close() // a file that was only read
	s.content, s.size, s.Closer = bytes.NewReader(text), int64(len(text)), closerFunc(call.Close)
	return nil
}

// inFile says which file an error is about. Its text may name that file's own fields, so it is not reworded.
func inFile(path string, err error) error {
	if _, named := errors.AsType[*os.PathError](err); named {
		return err
	}
	if path == standardStream {
		path = "standard input"
	}
	return fmt.Errorf("%s: %s", path, strings.Replace(err.Error(), "the body", "the file", 1))
}

func (s *source) reader() io.Reader { return io.NewSectionReader(s.content, 0, s.size) }

var (
	arrayStart      = regexp.MustCompile(`^.NUMPY`)
	fastaStart      = regexp.MustCompile(`^(?:\x{FEFF}|\x{FFFD}{2})?[\s\x00]*(?:[;#].*\n[\s\x00]*)*>`) // after any byte-order mark and comments
	commentLines    = regexp.MustCompile(`^\x{FEFF}?(?:\s*(?:#|//).*\n)+`)
	jsonObjectStart = regexp.MustCompile(`^\x{FEFF}?\s*\{\s*["}]`)
	jsonListStart   = regexp.MustCompile(`^\s*\[\s*(?:["\[]|(?:null|[-+.\deE]+)\s*(?:,|\]\s*$))`) // and not a header such as [mV]
)

func startsJSON(text []byte) bool { return jsonObjectStart.Match(text) || jsonListStart.Match(text) }

func (s *source) isJSON() bool { return startsJSON(s.head) }

// isText reports whether the source is a table or FASTA.
func (s *source) isText() bool { return !s.isJSON() && !arrayStart.Match(s.head) }

// load gives a call the source's observations, if there is a source, and decodes the fields into an api request.
// A JSON file may have other fields too, which give way to these.
func (s *source) load(call *service.Call, fields service.TextFields, request any) (err error) {
	_, hasHeader := fields["header"]
	switch {
	case s == nil:
		err = refuseFileOptions(fields, request)
	case arrayStart.Match(s.head):
		call.UseArray(s.reader(), s.size, s.size, api.ArrayLayout{})
		err = refuseFileOptions(fields, request)
	case s.isJSON() && !hasHeader:
		if err := refuseFileOptions(fields, request); err != nil {
			return err
		}
		err = s.loadJSON(call, request)
	case startsJSON(commentLines.ReplaceAll(s.head, nil)) && !hasHeader:
		err = inFile(s.path, errors.New("JSON cannot have comments, so remove the lines above it; if this is a table, pass --header"))
	case fastaStart.Match(s.head) && !hasHeader:
		fields, err = call.LoadFileWith(service.FASTA, s.reader(), s.size, fields)
	default:
		fields, err = call.LoadFileWith(service.Table, s.reader(), s.size, fields)
	}
	if err != nil {
		return err
	}
	text, err := fields.JSON(reflect.TypeOf(request).Elem())
	if err != nil {
		return err
	}
	return call.ParseRequest(text, request)
}

// loadJSON takes a request's body, or a list that is only its observations.
func (s *source) loadJSON(call *service.Call, request any) error {
	var before, after string
	if jsonListStart.Match(s.head) {
		before, after = `{"observations":`, "}"
	}
	text, err := call.Load(io.MultiReader(strings.NewReader(before), s.reader(), strings.NewReader(after)), s.size+int64(len(before+after)))
	if err != nil {
		return err
	}
	if err := call.ParseRequest(text, request); err != nil {
		return inFile(s.path, err)
	}
	return nil
}

func refuseFileOptions(fields service.TextFields, request any) error {
	_, takesLabels := reflect.TypeOf(request).Elem().FieldByName("Labels")
	for name := range service.FieldsOf(fileOptions) {
		if _, given := fields[name]; given && (name != "labels" || !takesLabels) {
			return usagef("--%s is for a table or a FASTA file", flagName(name))
		}
	}
	return nil
}
