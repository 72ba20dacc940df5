package record

import (
	"bytes"
	"encoding/hex"
	"errors"
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/series"
)

var update = flag.Bool("update", false, "add new fields to testdata/fields.txt")

var exactly = cmp.Options{
	cmp.Comparer(func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }),
	cmp.Transformer("params", func(m *model.Model) model.Params { return m.Params() }),
}

var oddFloats = []float64{math.NaN(), math.Float64frombits(0xfff0000000000123), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 5e-324, 0.1}

// filler sets every field that it can reach to something other than zero, and notes its path and kind.
type filler struct {
	*testing.T
	*rand.Rand
	fields []string
}

func (f *filler) fill(path string, v reflect.Value) {
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[*model.Model](): // only ever the nil in a model's own result
		return
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(0, f.Int64())))
	case kind == reflect.Struct:
		f.fillStruct(path, v)
		return
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		f.fill(path, v.Elem())
		return
	case kind == reflect.Slice || kind == reflect.Array:
		if kind == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		}
		for i := range v.Len() {
			f.fill(path+"[]", v.Index(i))
		}
		return
	case kind == reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		f.fill(path+"{key}", key)
		f.fill(path+"{}", value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
		return
	case kind == reflect.Bool:
		v.SetBool(true)
	case kind == reflect.String:
		v.SetString(path + "\xff")
	case kind == reflect.Float64:
		v.SetFloat(oddFloats[f.IntN(len(oddFloats))])
	case v.CanInt():
		v.SetInt(1 + f.Int64N(100))
	case v.CanUint():
		v.SetUint(1 + f.Uint64N(100))
	default:
		f.Errorf("%s is a %s, which cannot be stored", path, kind)
	}
	f.fields = append(f.fields, path+" "+v.Type().Kind().String())
}

func (f *filler) fillStruct(path string, v reflect.Value) {
	for _, field := range reflect.VisibleFields(v.Type()) {
		key, option, _ := strings.Cut(field.Tag.Get("cbor"), ",")
		if depth := len(field.Index); depth > 1 && v.Type().FieldByIndex(field.Index[:depth-1]).Tag.Get("cbor") == "-" {
			continue // promoted from a struct that is not stored
		}
		switch {
		case field.Anonymous, key == "-":
		case !field.IsExported() || key == "":
			f.Errorf("%s.%s is unexported or has no cbor key of its own", path, field.Name)
		default:
			value := v.FieldByIndex(field.Index)
			f.fill(path+"."+key, value)
			if option == "omitzero" && value.CanFloat() && value.Float() == 0 { // −0 is a zero too, which such a field leaves out
				value.SetFloat(0)
			}
		}
	}
}

func TestEveryFieldIsStoredExactlyAndKeepsItsName(t *testing.T) {
	f := filler{T: t}
	for name, kind := range map[string]reflect.Type{
		"job": reflect.TypeFor[storedJob](), "model": reflect.TypeFor[storedModel](), "input": reflect.TypeFor[inputOutline](),
	} {
		for seed := range uint64(50) { // enough for a field to meet each odd float
			f.Rand = rand.New(rand.NewPCG(seed, 2))
			sent, got := reflect.New(kind), reflect.New(kind)
			f.fill(name, sent.Elem())
			encoded, err := encoding.Marshal(sent.Interface())
			hmmtest.OK(t, errors.Join(err, decoding.Unmarshal(encoded, got.Interface())))
			if diff := cmp.Diff(sent.Interface(), got.Interface(), exactly[0]); diff != "" {
				t.Fatal(diff)
			}
		}
	}

	const list = "testdata/fields.txt"
	text, err := os.ReadFile(list)
	hmmtest.OK(t, err)
	listed := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	all := slices.Compact(slices.Sorted(slices.Values(append(listed, f.fields...))))
	for _, field := range all {
		if !slices.Contains(f.fields, field) {
			t.Errorf("%s is in stored records, but is gone or changed: that needs a new Format, and a way to read the old", field)
		} else if !slices.Contains(listed, field) && !*update {
			t.Errorf("%s is new: run go test ./internal/store/record -update", field)
		}
	}
	if *update {
		hmmtest.OK(t, os.WriteFile(list, []byte(strings.Join(all, "\n")+"\n"), 0o644))
	}
}

func TestModelsAndResultsComeBack(t *testing.T) {
	for _, family := range hmmtest.All {
		model, _, err := model.New(hmmtest.Seeded(1).Model(family, 3, 0.3))
		hmmtest.OK(t, err)
		result := &fit.Result{Model: model, History: oddFloats, Warnings: []fault.Warning{}}
		sentModel, sentJob := job.Model{HMM: model, Result: result}, Job{Job: job.Job{Result: result}}
		gotModel, err := DecodeModel(must(EncodeModel(sentModel)))
		hmmtest.OK(t, err)
		gotJob, err := DecodeJob(must(EncodeJob(sentJob)))
		hmmtest.OK(t, err)
		if diff := cmp.Diff([]any{sentModel, sentJob}, []any{gotModel, gotJob}, exactly, cmpopts.IgnoreFields(job.Model{}, "Bytes")); diff != "" {
			t.Errorf("%v: %s", family, diff)
		}
	}
}

func TestFailureKeepsItsBlame(t *testing.T) {
	for _, sent := range []error{fault.Errorf(fault.Impossible, "row 3"), errors.New("an inner matter")} {
		got, err := DecodeJob(must(EncodeJob(Job{Job: job.Job{Err: sent}})))
		if err != nil || !reflect.DeepEqual(got.Err, sent) {
			t.Errorf("%#v came back as %#v (%v)", sent, got.Err, err)
		}
	}
}

func TestInputComesBackWholeOrNotAtAll(t *testing.T) {
	source := hmmtest.Seeded(1)
	model := source.Model(hmmtest.Diagonal, 2, 0)
	sent := fit.Defaults()
	sent.Responses, sent.HeldOut = source.Patchy(model, 3, 2*cellsAtOnce), &series.Dataset{Responses: hmmtest.Table(oddFloats)}
	sent.Initial, sent.Accelerate = model, false
	var stream bytes.Buffer
	hmmtest.OK(t, writeInput(&stream, sent))
	got, err := readInput(bytes.NewReader(stream.Bytes()))
	if diff := cmp.Diff(sent, got, exactly); err != nil || diff != "" {
		t.Error(err, diff)
	}
	if _, err := readInput(bytes.NewReader(stream.Bytes()[:stream.Len()-8*len(oddFloats)])); err == nil {
		t.Error("an input that lacks a column was read")
	}
}

func TestInputKeepsWhatDescribesAPath(t *testing.T) {
	sent := fit.Defaults()
	sent.Responses, sent.KeepSegments = hmmtest.Table(make([]float64, cellsAtOnce+1)), true
	sent.Names = []string{"chr1"}
	for row := range sent.Responses.Len() {
		sent.Times, sent.Bins = append(sent.Times, strconv.Itoa(row)), append(sent.Bins, series.Bin{Start: row, End: row + 1})
	}
	var stream bytes.Buffer
	hmmtest.OK(t, writeInput(&stream, sent))
	got, err := readInput(bytes.NewReader(stream.Bytes()))
	if diff := cmp.Diff(sent, got, exactly); err != nil || diff != "" {
		t.Error(err, diff)
	}
	if _, err := readInput(bytes.NewReader(stream.Bytes()[:stream.Len()-1])); err == nil {
		t.Error("an input that was cut short was read")
	}
	got.Names = []string{"chr2"}
	if bytes.Equal(must(digest(nil, sent, 0, job.Naming{})), must(digest(nil, got, 0, job.Naming{}))) {
		t.Error("the digest ignores names that the reply has")
	}
}

// A field that is added to these two types would otherwise be lost, in silence, by a job that is resumed.
func TestEveryPartOfARequestHasAStoredForm(t *testing.T) {
	var stored inputOutline
	f := filler{T: t, Rand: rand.New(rand.NewPCG(1, 2))}
	f.fill("input", reflect.ValueOf(&stored).Elem())
	stored.Data, stored.Options.HeldOut = withoutCells(stored.Data), withoutCells(stored.Options.HeldOut)
	stored.Groups = nil // which have an outline of their own
	request := stored.request()
	if diff := cmp.Diff(must(encoding.Marshal(stored)), must(encoding.Marshal(outlineOf(request)))); diff != "" {
		t.Error(diff)
	}
	// Resolve works out the first three from the rest of the request, and the others follow the cells.
	notStored := []string{"Columns", "Zeros", "CovariateColumns", "Times", "Names", "Bins"}
	for _, part := range []any{request.Dataset, request.Emission} {
		for field, value := range reflect.ValueOf(part).Fields() {
			if value.IsZero() && !slices.Contains(notStored, field.Name) {
				t.Errorf("%T.%s is not stored", part, field.Name)
			}
		}
	}
}

func TestMissingOptionIsItsDefaultAndUnknownOneIsRefused(t *testing.T) {
	read := func(option string) (fit.Request, error) {
		fields := map[string]any{"Data": map[string]any{"Ends": []int{1}}, "Options": map[string]int{option: 2}}
		return readInput(bytes.NewReader(must(encoding.Marshal(fields))))
	}
	if got, err := read("States"); err != nil || got.States != 2 || !got.Accelerate {
		t.Errorf("read %+v (%v)", got, err)
	}
	if _, err := read("FromTheFuture"); err == nil {
		t.Error("an unknown option was ignored")
	}
}

// Digests hash these bytes, so the encoding must be canonical and must never change. The bytes follow RFC 8949.
func TestEncodingIsCanonical(t *testing.T) {
	type tagged struct {
		First  int `cbor:"AA"`
		Second int `cbor:"B"`
		Added  int `cbor:"C,omitzero"`
	}
	for want, value := range map[string]any{
		"a2 6142 02 624141 01":         tagged{First: 1, Second: 2}, // shorter keys come first
		"a3 6161 01 6162 02 626161 03": map[string]int{"aa": 3, "b": 2, "a": 1},
		"84 17 1818 20 1a3b9aca00":     []any{23, 24, -1, time.Second},
		"83 f6 80 f6":                  []any{[]int(nil), []int{}, time.Time{}},
		"82 fb3ff0000000000000 61ff":   []any{1.0, "\xff"},
		"fb8000000000000000":           math.Copysign(0, -1),
		"fb7ff0000000000000":           math.Inf(1),
		"fbfff8000000000123":           math.Float64frombits(0xfff8000000000123),
		"76" + hex.EncodeToString([]byte("1970-01-01T00:00:01.5Z")): time.Unix(1, 5e8).In(time.FixedZone("", 3600)),
	} {
		if got := hex.EncodeToString(must(encoding.Marshal(value))); got != strings.ReplaceAll(want, " ", "") {
			t.Errorf("%v is stored as %s, want %s", value, got, want)
		}
	}
}
