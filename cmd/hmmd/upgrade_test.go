package main

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/store/boltfile"
	"github.com/hmmd/hmmd/internal/store/local"
	"github.com/hmmd/hmmd/internal/store/postgres/pgtest"
	"github.com/hmmd/hmmd/internal/store/record"
)

// These tests open data folders and databases that released programs wrote (see TestWriteRelease). They know only HTTP and
// stored bytes, so no change to the Go types is a reason to change them or their fixtures.

// releaseNotes holds what a released program was asked, and what it answered.
type releaseNotes struct {
	Blocker string                     // the path of an endless job that was running; in a data folder, it holds up the queue
	Fits    map[string]releasedFit     // by name
	Replies map[string]json.RawMessage // to a GET of each ended job and each model, by path
}

// releasedFit is a request that was sent twice, for one job that has finished and one that is queued.
type releasedFit struct {
	Query, Body      string // the body is CSV if there is a query, and JSON if not
	Finished, Queued string // job ids
}

const (
	notesFile     = "release.json"
	dumpFile      = "database.sql"
	releaseSecret = "the-secret-of-the-fixtures"
)

func isDatabase(storage string) bool { return strings.Contains(storage, "://") }

// launchOnRelease takes a data folder, or the URL of a database.
func launchOnRelease(t *testing.T, storage string, flags ...string) *instance {
	flag := "--data-dir="
	if isDatabase(storage) {
		flag = "--database-url="
	}
	return launchInstance(t, append(flags, flag+storage, "--keep-jobs=0", "--api-keys=owner:"+releaseSecret)...)
}

func (p *instance) askAsOwner(path string, body []byte, headers ...string) answer {
	return p.ask(path, body, append(headers, "Authorization", "Bearer "+releaseSecret)...)
}

func (p *instance) submit(fit releasedFit, key string, waitSeconds int) answer {
	path, contentType := fmt.Sprint("/fit?wait=", waitSeconds), "application/json"
	if fit.Query != "" {
		path, contentType = path+"&"+fit.Query, "text/csv"
	}
	return p.askAsOwner(path, []byte(fit.Body), "Idempotency-Key", key, "Content-Type", contentType)
}

func (p *instance) cancel(job string) {
	request, _ := http.NewRequestWithContext(p.Context(), http.MethodDelete, p.url+job, nil)
	request.Header.Set("Authorization", "Bearer "+releaseSecret)
	reply, err := p.client.Do(request)
	hmmtest.OK(p.T, err)
	hmmtest.OK(p.T, reply.Body.Close())
}

func eachRelease(t *testing.T, test func(t *testing.T, storage string, r releaseNotes)) {
	paths, _ := filepath.Glob("testdata/releases/*.zip")
	if len(paths) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := zip.OpenReader(path)
			hmmtest.OK(t, err)
			folder := t.TempDir()
			hmmtest.OK(t, errors.Join(os.CopyFS(folder, archive), archive.Close()))
			var r releaseNotes
			notes, err := os.ReadFile(filepath.Join(folder, notesFile))
			hmmtest.OK(t, errors.Join(err, json.Unmarshal(notes, &r)))
			storage := folder
			if dump, err := os.ReadFile(filepath.Join(folder, dumpFile)); err == nil {
				storage = pgtest.Database(t)
				pgtest.Exec(t, storage, string(dump))
			}
			test(t, storage, r)
		})
	}
}

// ignoreAddedKeys lets the second of two maps have keys that the first lacks.
var ignoreAddedKeys = cmp.FilterPath(func(path cmp.Path) bool {
	entry, ok := path.Last().(cmp.MapIndex)
	if !ok {
		return false
	}
	old, _ := entry.Values()
	return !old.IsValid()
}, cmp.Ignore())

func TestReleasedJobsAndModelsAreServedWhole(t *testing.T) {
	eachRelease(t, func(t *testing.T, storage string, r releaseNotes) {
		p, options := launchOnRelease(t, storage), cmp.Options{ignoreAddedKeys}
		if isDatabase(storage) {
			// The first release normalised a semi-Markov model's transitions again as it read them, so its replies can be a bit off what it stored.
			options = append(options, cmpopts.EquateApprox(3e-16, 0))
		}
		for path, reply := range r.Replies {
			var want, got any
			hmmtest.OK(t, errors.Join(json.Unmarshal(reply, &want), json.Unmarshal([]byte(p.askAsOwner(path, nil).text), &got)))
			if diff := cmp.Diff(want, got, options); diff != "" {
				t.Errorf("%s: %s", path, diff)
			}
		}
	})
}

func TestReleasedJobsAndModelsAreListed(t *testing.T) {
	eachRelease(t, func(t *testing.T, storage string, r releaseNotes) {
		p, listed := launchOnRelease(t, storage), map[string]any{}
		for _, kind := range []string{"jobs", "models"} {
			var page map[string][]map[string]any
			hmmtest.OK(t, json.Unmarshal([]byte(p.askAsOwner("/"+kind, nil).text), &page))
			for _, entry := range page[kind] {
				listed[fmt.Sprint("/", kind, "/", entry["id"])] = entry
			}
		}
		for path, reply := range r.Replies {
			var want map[string]any
			hmmtest.OK(t, json.Unmarshal(reply, &want))
			for _, key := range []string{"result", "model", "warnings"} {
				delete(want, key)
			}
			if diff := cmp.Diff(want, listed[path], ignoreAddedKeys); diff != "" {
				t.Errorf("%s: %s", path, diff)
			}
		}
	})
}

func TestReleasedDatabaseIsMigratedOnlyOnceItsReplicasHaveStopped(t *testing.T) {
	eachRelease(t, func(t *testing.T, url string, r releaseNotes) {
		if !isDatabase(url) {
			t.Skip("it has no replicas")
		}
		pgtest.Exec(t, url, "INSERT INTO river_leader (elected_at, expires_at, leader_id) VALUES (now(), now() + '1 hour', 'a live replica')")
		if output, err := program(t, "--database-url="+url).CombinedOutput(); err == nil || !bytes.Contains(output, []byte("stop them all")) {
			t.Fatalf("beside a live replica: %v: %s", err, output)
		}
		if versions := pgtest.Exec(t, url, "SELECT FROM migrations"); versions != 1 {
			t.Fatalf("the refusal left the schema at version %d", versions)
		}

		pgtest.Exec(t, url, "DELETE FROM river_leader")
		const checkpoints = "SELECT FROM tasks WHERE output IS NOT NULL"
		stored := pgtest.Exec(t, url, checkpoints)
		p := launchOnRelease(t, url)
		p.await("the running job's next task", func(string) bool { return pgtest.Exec(t, url, checkpoints) > stored })
		p.expect(p.askAsOwner(r.Blocker, nil), 200, "")
	})
}

func TestReleasedQueueResumesAndItsKeysStillMatch(t *testing.T) {
	eachRelease(t, func(t *testing.T, storage string, r releaseNotes) {
		p := launchOnRelease(t, storage)
		for name, fit := range r.Fits {
			if queued := p.submit(fit, "queued "+name, 0); queued.status != 202 && !isDatabase(storage) || queued.ID != fit.Queued {
				t.Fatalf("%s: the key of the queued job gave %.300s", name, queued.text)
			}
		}
		p.cancel(r.Blocker)
		for name, fit := range r.Fits {
			finished := p.expect(p.submit(fit, "finished "+name, 0), 200, "")
			resumed := p.expect(p.submit(fit, "queued "+name, 60), 200, "")
			fresh := p.expect(p.submit(fit, "", 60), 200, "")
			if finished.ID != fit.Finished || resumed.ID != fit.Queued {
				t.Errorf("%s: a key gave another job", name)
			}
			// A release that read no times queued none with the job's data, so the job has no step to give its model.
			if input := finished.Result.Model.Input; input != nil && input.TimeStep == nil {
				fresh.Result.Model.Input.TimeStep = nil
			}
			sameExpiry := cmp.Comparer(func(a, b time.Time) bool { return a.Sub(b).Abs() < time.Hour })
			if diff := cmp.Diff(fresh.Result, resumed.Result, sameExpiry, cmpopts.IgnoreFields(api.FitResult{}, "ModelID")); diff != "" {
				t.Errorf("%s: the resumed job differs from a new one: %s", name, diff)
			}
			// The search may improve between releases, but these optima are clear.
			if then, now := finished.Result.LogLikelihood, resumed.Result.LogLikelihood; math.Abs(now-then) > 0.05 {
				t.Errorf("%s: the log-likelihood is %v, and was %v", name, now, then)
			}
		}
	})
}

// Each released record must encode to its own bytes again, apart from keys that have been added since.
func TestReleasedRecordsKeepTheirBytes(t *testing.T) {
	eachRelease(t, func(t *testing.T, folder string, r releaseNotes) {
		if isDatabase(folder) {
			t.Skip("its records are encoded as a folder's are")
		}
		file, err := boltfile.Open(filepath.Join(folder, local.FileName), record.Format)
		hmmtest.OK(t, err)
		defer file.Close()
		for bucket, encodeAgain := range map[boltfile.Bucket]func([]byte) ([]byte, error){
			"jobs": func(stored []byte) ([]byte, error) {
				j, err := record.DecodeJob(stored)
				hmmtest.OK(t, err)
				return record.EncodeJob(j)
			},
			"models": func(stored []byte) ([]byte, error) {
				m, err := record.DecodeModel(stored)
				hmmtest.OK(t, err)
				return record.EncodeModel(m)
			},
			"inputs": func(stored []byte) ([]byte, error) { // each is short enough for one chunk
				fits, err := record.ReadFits(func(number int) ([]byte, error) { return [][]byte{stored, nil}[min(number, 1)], nil })
				hmmtest.OK(t, err)
				var again bytes.Buffer
				err = record.WriteFits(&again, fits)
				return again.Bytes(), err
			},
		} {
			count := 0
			hmmtest.OK(t, file.Each(bucket, func(id, stored []byte) error {
				count++
				again, err := encodeAgain(stored)
				if diff := cmp.Diff(splitCBOR(t, stored), splitCBOR(t, again), ignoreAddedKeys); diff != "" {
					t.Errorf("%s %x: %s", bucket, id, diff)
				}
				return err
			}))
			if count < len(r.Fits) {
				t.Errorf("there are only %d %s", count, bucket)
			}
		}
	})
}

// splitCBOR decodes maps, arrays and 64-bit floats, and leaves as bytes every other item and whatever follows the first.
func splitCBOR(t *testing.T, encoded []byte) any {
	const array, object, float64Head = 4, 5, 0xfb
	switch majorType := encoded[0] >> 5; {
	case encoded[0] == float64Head:
		if x := math.Float64frombits(binary.BigEndian.Uint64(encoded[1:])); !math.IsNaN(x) {
			return x
		}
	case majorType == array:
		var items []cbor.RawMessage
		var parts []any
		hmmtest.OK(t, cbor.Unmarshal(encoded, &items))
		for _, item := range items {
			parts = append(parts, splitCBOR(t, item))
		}
		return parts
	case majorType == object:
		var fields map[string]cbor.RawMessage
		rest, err := cbor.UnmarshalFirst(encoded, &fields)
		hmmtest.OK(t, err)
		parts := map[string]any{"what follows": rest}
		for key, value := range fields {
			parts[key] = splitCBOR(t, value)
		}
		return parts
	}
	return encoded
}
