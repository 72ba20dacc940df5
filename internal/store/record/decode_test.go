package record

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/google/go-cmp/cmp"

	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/model"
)

func modelOf(t *testing.T, p model.Params) *model.Model {
	m, _, err := model.New(p)
	hmmtest.OK(t, err)
	return m
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // which empties the buffer pools
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestBytesOfAModelAreThoseOfTheHeap(t *testing.T) {
	source, models := hmmtest.Seeded(1), map[string]job.Model{}
	for _, family := range hmmtest.All {
		models[family.String()] = job.Model{HMM: modelOf(t, source.Model(family, 12, 0.3))}
	}
	alphabet, wide, phases := hmmtest.Discrete, hmmtest.Tied, source.Model(hmmtest.Scalar, 2, 0)
	alphabet.Width, wide.Width = 5000, 40
	hmmtest.WithDwell(&phases, []int{64, 64})
	path := &fit.Path{States: make([]uint16, 100_000)}
	for i := range 5000 {
		path.Labels = append(path.Labels, fmt.Sprint("2020-01-01 ", i))
	}
	models["alphabet"] = job.Model{HMM: modelOf(t, source.Model(alphabet, 8, 0))}
	models["wide"] = job.Model{HMM: modelOf(t, source.Model(wide, 8, 0))}
	models["states"] = job.Model{HMM: modelOf(t, source.Model(hmmtest.Scalar, 100, 0))}
	models["phases"] = job.Model{HMM: modelOf(t, phases)}
	models["path"] = job.Model{HMM: models["phases"].HMM, Result: &fit.Result{Path: path}}

	for name, m := range models {
		encoded, memory := must(EncodeModel(m)), budget.New(math.MaxInt)
		counted := must(builtHere(DecodeModelWithin(encoded, memory.Open()))).Bytes
		copies := make([]job.Model, 2+2<<20/counted)
		before := liveHeap()
		for i := range copies {
			copies[i] = must(DecodeModel(encoded))
		}
		measured := (liveHeap() - before) / len(copies)
		runtime.KeepAlive([]any{copies, encoded})
		const familyBytes = 3000 // the descriptors of its families count too, though all models share them
		if counted < measured*97/100 || counted > measured*115/100+familyBytes || memory.Reserved() < measured {
			t.Errorf("%s takes %d bytes, counts as %d, and reserves %d", name, measured, counted, memory.Reserved())
		}
	}
}

func TestNewModelIsTheOneThatIsReadBack(t *testing.T) {
	for seed := range 50 {
		// As in a fit, the process is not one that was given.
		fitted, err := modelOf(t, hmmtest.Seeded(seed).Model(hmmtest.Scalar.SemiMarkov(), 3, 0)).Reordered(nil, []int{2, 0, 1})
		hmmtest.OK(t, err)
		var j Job
		made := j.End(BuildHere, []job.Outcome{{Result: &fit.Result{Model: fitted}}}, nil)[0]
		for _, read := range []*model.Model{j.Result.Model, must(DecodeModel(made.Encoded)).HMM, must(DecodeJob(must(EncodeJob(j)))).Result.Model} {
			if diff := cmp.Diff(made.HMM, read, exactly); diff != "" || !slices.Equal(made.HMM.Values(), read.Values()) {
				t.Fatalf("seed %d: %v became %v: %s", seed, made.HMM.Values(), read.Values(), diff)
			}
		}
	}
}

func withUnknownField(encoded []byte) []byte {
	var fields map[string]cbor.RawMessage
	_ = decoding.Unmarshal(encoded, &fields)
	fields["FromTheFuture"] = must(encoding.Marshal(1))
	return must(encoding.Marshal(fields))
}

func TestSummariesOutlastUnknownFields(t *testing.T) {
	j := Job{Job: job.Job{ID: job.NewID(), Owner: "owner"}, IdempotencyKey: "key", Lifetime: time.Hour}
	m := j.End(BuildHere, []job.Outcome{{Result: &fit.Result{Model: modelOf(t, hmmtest.Seeded(1).Model(hmmtest.Mixed, 3, 0))}}}, nil)[0]
	encodedModel, encodedJob := withUnknownField(m.Encoded), withUnknownField(must(EncodeJob(j)))
	j.Result = nil
	if diff := cmp.Diff([]any{m.Summary(), j}, []any{must(DecodeModelSummary(encodedModel)), must(DecodeJobSummary(encodedJob))}); diff != "" {
		t.Error(diff)
	}
	_, modelErr := DecodeModel(encodedModel)
	_, jobErr := DecodeJob(encodedJob)
	_, cutModelErr := DecodeModelSummary(encodedModel[:100])
	_, cutJobErr := DecodeJobSummary(encodedJob[:100])
	for i, err := range []error{modelErr, jobErr, cutModelErr, cutJobErr} {
		if !errors.Is(err, job.ErrUnreadable) {
			t.Errorf("call %d gave %v", i, err)
		}
	}
}
