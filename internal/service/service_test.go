package service_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"go/build"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/input"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/service"
	"github.com/hmmd/hmmd/internal/store/local"
)

// newService is all the wiring that a program without a socket needs. It checks that no memory stays reserved.
func newService(t *testing.T) *service.Service {
	workers, memory := pool.New(2), budget.New(1<<30)
	backend := local.New(local.Config{Config: job.Config{Pool: workers, Started: 1, Waiting: 1}})
	t.Cleanup(func() {
		backend.Close()
		if memory.Reserved() != 0 {
			t.Errorf("%d bytes are still reserved", memory.Reserved())
		}
	})
	return &service.Service{Backend: backend, Pool: workers, Memory: memory, Limits: service.Limits{
		Limits: input.Limits{Cells: 1e6, Sequences: 1000, Columns: 8, Symbols: 8, Nesting: 8},
		States: 8, Restarts: 100, Iterations: 1000, Horizon: 10, SampleRows: 1e5, CallTime: time.Hour,
	}}
}

// begin starts a call that lasts until the test ends.
func begin(t *testing.T, s *service.Service) *service.Call {
	call := s.Begin(t.Context())
	t.Cleanup(call.Close)
	return call
}

func beginWithFile(t *testing.T, s *service.Service, path string, options api.FileOptions) *service.Call {
	file, err := os.Open(path)
	hmmtest.OK(t, err)
	defer file.Close()
	call := begin(t, s)
	hmmtest.OK(t, call.LoadFile(service.Table, file, -1, &options))
	return call
}

// writeFlows writes a table whose level switches every 20 days, and returns the decoding that it should have.
func writeFlows(t *testing.T) (path string, want [][]string) {
	random, text := rand.New(rand.NewPCG(1, 2)), "day,noise,flow\n"
	want = [][]string{{"row", "day", "state"}}
	for row := range 100 {
		state := row / 20 % 2
		text += fmt.Sprintf("d%d,%.3f,%.3f\n", row, random.NormFloat64(), float64(20*state)+random.NormFloat64())
		want = append(want, []string{fmt.Sprint(row), fmt.Sprint("d", row), fmt.Sprint(state)})
	}
	path = filepath.Join(t.TempDir(), "flows.csv")
	hmmtest.OK(t, os.WriteFile(path, []byte(text), 0o600))
	return path, want
}

func fitFlows(t *testing.T, s *service.Service, path string) *api.FitResult {
	call := beginWithFile(t, s, path, api.FileOptions{Columns: []string{"flow"}, Index: new("day")})
	fitted, err := call.Fit(&api.FitRequest{EmissionType: api.EmissionTypeGaussian, NHiddenStates: new(2)}, "", time.Hour)
	hmmtest.OK(t, err)
	return fitted.Result
}

// TestFitSaveAndDecodeAFile does what two runs of a command would: the second has only the saved model and the file.
func TestFitSaveAndDecodeAFile(t *testing.T) {
	path, want := writeFlows(t)
	saved, err := service.Marshal(fitFlows(t, newService(t), path).Model)
	hmmtest.OK(t, err)

	s := newService(t)
	var parameters api.Model
	hmmtest.OK(t, service.Unmarshal(saved, &parameters))
	imported, err := begin(t, s).ImportModel(&parameters)
	hmmtest.OK(t, err)
	call := beginWithFile(t, s, path, api.FileOptions{}) // the model remembers its columns
	stored, err := call.Model(imported.ID.String())
	hmmtest.OK(t, err)
	reply, err := call.Decode(stored, &api.DecodeRequest{Format: new(api.FormatCsv)})
	hmmtest.OK(t, err)
	var table bytes.Buffer
	hmmtest.OK(t, reply.Write(&table))
	if got, err := csv.NewReader(&table).ReadAll(); !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestReplyReportsAFailedWrite(t *testing.T) {
	path, _ := writeFlows(t)
	s := newService(t)
	stored, err := begin(t, s).Model(fitFlows(t, s, path).ModelID.String())
	hmmtest.OK(t, err)
	for _, format := range []api.Format{api.FormatJSON, api.FormatCsv} {
		reply, err := beginWithFile(t, s, path, api.FileOptions{}).Decode(stored, &api.DecodeRequest{Format: &format})
		hmmtest.OK(t, err)
		reader, writer := io.Pipe()
		hmmtest.OK(t, reader.Close())
		if err := reply.Write(writer); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s gave %v", format, err)
		}
	}
}

func TestServiceImportsNoHTTP(t *testing.T) {
	own, err := build.ImportDir(".", 0)
	hmmtest.OK(t, err)
	for _, path := range own.Imports {
		if strings.HasPrefix(path, "net") || strings.Contains(path, "go-chi") {
			t.Errorf("it imports %s", path)
		}
	}
}

func TestFaultsInImportedColumnsNameTheirField(t *testing.T) {
	const rates = `"rates": [[1]]`
	for _, c := range []struct{ family, emission, want string }{
		{"mixed", `"columns": [{"emission_type": "x", ` + rates + `}]`, `emission.columns[0].emission_type is "x", which is not a family`},
		{"mixed", `"columns": [{"emission_type": "multinomial", ` + rates + `}]`, `emission.columns[0].emission_type is "multinomial", not `},
		{"mixed", rates, "emission.columns goes with emission_type mixed"},
		{"poisson", `"columns": [{"emission_type": "poisson", ` + rates + `}]`, "emission.columns goes with emission_type mixed"},
	} {
		var parameters api.Model
		text := fmt.Appendf(nil, `{"emission_type": %q, "start": [1], "transition": [[1]], "emission": {%s}}`, c.family, c.emission)
		hmmtest.OK(t, service.Unmarshal(text, &parameters))
		_, err := begin(t, newService(t)).ImportModel(&parameters)
		if problem := service.Problem(err); problem.Code != "invalid_model" || !strings.HasPrefix(problem.Detail, c.want) {
			t.Errorf("%s gave %v", text, err)
		}
	}
}
