package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/store/postgres/pgtest"
)

// longSelection takes a few seconds, in many rounds of tasks.
func longSelection() []byte {
	random, values := rand.New(rand.NewPCG(1, 2)), make([]float64, 60_000)
	for i := range values {
		values[i] = random.NormFloat64() + float64(i/20%4*2)
	}
	observations, _ := json.Marshal(values)
	return fmt.Appendf(nil, `{"emission_type": "gaussian", "state_range": {"min": 3, "max": 6}, "extend_range": false, "observations": %s}`, observations)
}

func (p *instance) awaitReadiness(status int) {
	for deadline := time.Now().Add(time.Minute); p.ask("/readyz", nil).status != status; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatalf("/readyz never gave %d", status)
		}
	}
}

func TestFitOutlivesItsReplicaAndItsDatabase(t *testing.T) {
	database := pgtest.Own(t)
	flags := []string{"--workers=1", "--database-url=" + database.URL}
	doomed, survivor := launchInstance(t, flags...), launchInstance(t, flags...)
	model := doomed.storeModel()
	location := doomed.expect(doomed.ask("/fit?wait=0", longSelection()), 202, "").header.Get("Location")
	checkpoints := func() int { return pgtest.Exec(t, database.URL, "SELECT FROM tasks WHERE output IS NOT NULL") }
	awaitCheckpoints := func(least int) {
		for checkpoints() < least {
			if survivor.ask(location, nil).Result != nil {
				t.Fatal("the fit ended too soon for the test")
			}
		}
	}

	awaitCheckpoints(3)
	hmmtest.OK(t, database.Crash())
	survivor.awaitReadiness(http.StatusServiceUnavailable)
	survivor.expect(survivor.ask("/healthz", nil), 200, "")
	for path, body := range map[string][]byte{"/fit": tinyFit, location: nil, "/models": nil, model: nil} {
		if survivor.expect(survivor.ask(path, body), 503, "unavailable").header.Get("Retry-After") == "" {
			t.Errorf("%s has no Retry-After", path)
		}
	}
	hmmtest.OK(t, database.Resume())
	survivor.awaitReadiness(http.StatusOK)
	awaitCheckpoints(checkpoints() + 5)

	doomed.kill()
	killed := time.Now()
	if pgtest.Exec(t, database.URL, "SELECT FROM jobs WHERE finished IS NULL AND tries = 0") != 1 {
		t.Fatal("the job ended, or lost its lease, before the kill")
	}
	want := launchInstance(t, "--workers=1").ask("/fit?wait=600", longSelection()).Result
	for pgtest.Exec(t, database.URL, "SELECT FROM jobs WHERE tries = 1") == 0 {
		time.Sleep(100 * time.Millisecond)
		if time.Since(killed) > 5*time.Minute {
			t.Fatal("the job was never picked up")
		}
	}
	t.Logf("picked up %.1f s after the kill", time.Since(killed).Seconds())
	got := survivor.expect(survivor.ask(location+"?wait=600", nil), 200, "").Result
	if got == nil || want == nil {
		t.Fatalf("the results are %v and %v", got, want)
	}
	got.ModelID = want.ModelID
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, and on one node %+v", got, want)
	}
	survivor.expect(survivor.ask(model, nil), 200, "")
}

func TestTerminatedReplicaHandsItsJobOn(t *testing.T) {
	url := pgtest.Database(t)
	leaving, staying := launchInstance(t, "--database-url="+url, "--grace=2s"), launchInstance(t, "--database-url="+url)
	waiter := make(chan answer)
	go func() {
		waiter <- leaving.ask("/fit?wait=3600", bodyWith(twoStates+`"convergence_tol": 0, "max_iterations": 100000, "n_restarts": 100, `, 5000))
	}()
	staying.await("a task", func(metrics string) bool { return staying.figure("hmmd_tasks_pending", metrics) > 0 })
	leaving.signal(syscall.SIGTERM)
	leaving.expect(<-waiter, 202, "")
	hmmtest.OK(t, leaving.command.Wait())
	staying.await("the job", func(metrics string) bool { return strings.Contains(metrics, "hmmd_jobs_running 1") })
	if pgtest.Exec(t, url, "SELECT FROM jobs WHERE tries > 0 UNION ALL SELECT FROM river_job WHERE attempt > 1") > 0 {
		t.Error("a clean stop counted as a try")
	}
}

func TestModelsMoveFromAFolderToTheDatabase(t *testing.T) {
	folder, database, keys := t.TempDir(), "--database-url="+pgtest.Database(t), "--api-keys=a:aaaaaaaaaaaaaaaa,b:bbbbbbbbbbbbbbbb"
	as := func(key string) []string { return []string{"Authorization", "Bearer " + strings.Repeat(key, 16)} }
	single := launchInstance(t, "--data-dir="+folder, keys)
	const path = "/models/pump"
	for range 2 {
		single.expect(single.ask("/fit", append([]byte(`{"name": "pump", "tags": ["tag"], `), tinyFit[1:]...), as("a")...), 200, "")
	}
	want := single.ask(path, nil, as("a")...).text
	single.kill()

	for _, report := range []string{"copied: 2; there already: 0", "copied: 0; there already: 2"} {
		if output, err := program(t, database, "--import-models="+folder).CombinedOutput(); err != nil || !bytes.Contains(output, []byte(report)) {
			t.Fatalf("%v: %s", err, output)
		}
	}
	if program(t, database, "--import-models="+t.TempDir()).Run() == nil {
		t.Error("an empty folder was imported")
	}
	replica := launchInstance(t, database, keys)
	if got := replica.ask(path, nil, as("a")...).text; got != want || !strings.Contains(got, `"version":2`) {
		t.Errorf("got %s, want %s", got, want)
	}
	replica.expect(replica.ask(path, nil, as("b")...), 404, "not_found")
	if files, _ := filepath.Glob(filepath.Join(replica.command.Dir, "*")); files != nil {
		t.Errorf("a replica made %v", files)
	}
}

func TestAcceptanceCasesOnAReplica(t *testing.T) {
	groups := strings.Fields(os.Getenv("CHECK_GROUPS"))
	if len(groups) == 0 {
		t.Skip("CHECK_GROUPS names no cases of ../shared/check")
	}
	database := "--database-url=" + pgtest.Database(t)
	launchInstance(t, database)
	check := exec.CommandContext(t.Context(), "python3", append([]string{"../shared/check", "--url", launchInstance(t, database).url}, groups...)...)
	check.Dir, check.Stdout, check.Stderr = root, os.Stdout, os.Stderr
	hmmtest.OK(t, check.Run())
}

func TestLogNeverHoldsTheDatabasePassword(t *testing.T) {
	database, path := pgtest.Own(t), filepath.Join(t.TempDir(), "log")
	log, err := os.Create(path)
	hmmtest.OK(t, err)
	defer log.Close()
	awaitLine := func(words string) string {
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
			if text, _ := os.ReadFile(path); bytes.Contains(text, []byte(words)) {
				return string(text)
			}
		}
		t.Fatalf("the log never said %q", words)
		return ""
	}
	replica, late := program(t, "--log-level=debug", "--database-url="+database.URL), program(t, "--database-url="+database.URL)
	replica.Stderr, late.Stderr = log, log
	hmmtest.OK(t, replica.Start())
	t.Cleanup(func() { _ = replica.Wait() })
	awaitLine("listening")
	hmmtest.OK(t, database.Crash())
	awaitLine("the database is away")
	if late.Run() == nil {
		t.Error("a replica started without its database")
	}
	hmmtest.OK(t, database.Resume())
	if text := awaitLine("the database is back"); strings.Contains(text, database.Password) {
		t.Errorf("the password is in\n%s", text)
	}
}
