package postgres

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/jackc/pgx/v5"

	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/job/jobtest"
	"github.com/hmmd/hmmd/internal/store/postgres/pgtest"
)

// spread asks for a selection that has several rounds of tasks, on data of several chunks.
func spread() job.Request {
	return jobtest.Changed(jobtest.Request(300_000), func(r *fit.Request) { r.StateRange, r.ExtendRange, r.MaxIterations = []int{2, 3}, false, 40 })
}

// endless asks for a job that has tasks until it is stopped.
func endless() job.Request {
	return jobtest.Changed(jobtest.Endless(), func(r *fit.Request) { r.Dataset = jobtest.Request(50_000).Fit.Request().Dataset })
}

func expectAsOnOneNode(t *testing.T, request job.Request, got job.Job) {
	t.Helper()
	plan, err := fit.NewPlan(nil, request.Fit)
	hmmtest.OK(t, err)
	want, err := plan.Run(nil, new(fit.Progress))
	hmmtest.OK(t, err)
	if !reflect.DeepEqual(got.Result.Model.Params(), want.Model.Params()) || !reflect.DeepEqual(got.Result.History, want.History) {
		t.Errorf("got %v, want %v", got.Result.Model.Params(), want.Model.Params())
	}
	if diff := cmp.Diff([]any{want.Bootstrap, want.Test}, []any{got.Result.Bootstrap, got.Result.Test}, cmpopts.EquateNaNs()); diff != "" {
		t.Error(diff)
	}
}

// before makes the database run a statement before each of some writes, as in "INSERT ON tasks".
func before(t *testing.T, url, write, statement string) {
	name := "trap_" + job.NewID().String()[24:]
	pgtest.Exec(t, url, "CREATE FUNCTION "+name+"() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "+statement+"; RETURN NEW; END $$;"+
		"CREATE TRIGGER "+name+" BEFORE "+write+" FOR EACH ROW EXECUTE FUNCTION "+name+"()")
}

func TestAnotherReplicaWorksTheTasksToTheSameModel(t *testing.T) {
	url, one, other := pair(t, jobtest.Limits{})
	hmmtest.OK(t, one.queue.Stop(t.Context()))
	expectAsOnOneNode(t, spread(), await(t, other, submit(t, one, spread()), job.Succeeded))
	expectNoLeftovers(t, url, one, other)
}

func TestEveryVariantIsDelegatedWhole(t *testing.T) {
	url, one, other := pair(t, jobtest.Limits{})
	hmmtest.OK(t, one.queue.Stop(t.Context()))
	pgtest.Exec(t, url, "CREATE TABLE asked (job uuid)")
	before(t, url, "INSERT ON tasks", "INSERT INTO asked VALUES (NEW.job)")
	for name, variant := range jobtest.Variants(100_000) {
		t.Run(name, func(t *testing.T) {
			request := jobtest.Changed(variant, func(r *fit.Request) { r.Restarts, r.MaxIterations = 20, 30 })
			done := await(t, other, submit(t, one, request), job.Succeeded)
			expectAsOnOneNode(t, request, done)
			if pgtest.Exec(t, url, "SELECT FROM asked WHERE job = $1", done.ID) == 0 {
				t.Error("the fit had no tasks, which tests nothing")
			}
		})
	}
}

// The fit itself is too short to delegate, so any task is one of replicates.
func TestReplicatesAreDelegated(t *testing.T) {
	url, one, other := pair(t, jobtest.Limits{})
	hmmtest.OK(t, one.queue.Stop(t.Context()))
	pgtest.Exec(t, url, "CREATE TABLE asked (job uuid)")
	before(t, url, "INSERT ON tasks", "INSERT INTO asked VALUES (NEW.job)")
	for _, c := range []struct{ bootstrap, test int }{{0, 0}, {3000, 0}, {0, 30}} {
		request := jobtest.Changed(jobtest.WithUncertainty(300), func(r *fit.Request) { r.BootstrapReplicates, r.TestReplicates = c.bootstrap, c.test })
		done := await(t, other, submit(t, one, request), job.Succeeded)
		expectAsOnOneNode(t, request, done)
		if tasks := pgtest.Exec(t, url, "SELECT FROM asked WHERE job = $1", done.ID); (tasks > 0) != (c.bootstrap+c.test > 0) {
			t.Errorf("the replicates %+v made %d tasks", c, tasks)
		}
	}
	expectNoLeftovers(t, url, one, other)
}

// The first version queued its tasks, in another encoding, on River's default queue.
func TestTasksOfAnotherVersionAreLeftToIt(t *testing.T) {
	url, one, other := pair(t, jobtest.Limits{})
	j := submit(t, one, endless())
	pgtest.Exec(t, url, "INSERT INTO tasks (job, hash, input) VALUES ($1, 'old', 'not CBOR')", j.ID)
	_, err := one.queue.Insert(t.Context(), taskArgs{Job: j.ID, Hash: []byte("old")}, nil)
	hmmtest.OK(t, err)
	eventually(t, "a later task ended", func() bool {
		return pgtest.Exec(t, url, "SELECT FROM river_job WHERE state = 'completed' AND id > (SELECT min(id) FROM river_job WHERE queue = 'default')") > 0
	})
	if touched := pgtest.Exec(t, url, "SELECT FROM river_job WHERE queue = 'default' AND attempted_at IS NOT NULL"); touched > 0 {
		t.Errorf("%d tasks of the default queue were taken", touched)
	}
	_, err = one.Cancel(t.Context(), j.ID)
	hmmtest.OK(t, err)
	expectNoLeftovers(t, url, one, other)
	eventually(t, "its task left the queue", func() bool {
		hmmtest.OK(t, one.sweep(time.Now()))
		return pgtest.Exec(t, url, "SELECT FROM river_job WHERE queue = 'default'") == 0
	})
}

func TestSmallFitHasNoTasks(t *testing.T) {
	b := open(t, pgtest.Database(t), plain())
	hmmtest.OK(t, b.queue.Stop(t.Context()))
	await(t, b, submit(t, b, jobtest.Request(1000)), job.Succeeded)
}

func TestLapsedLeasesCostNoFinishedTask(t *testing.T) {
	url, one, other := pair(t, jobtest.Limits{})
	pgtest.Exec(t, url, "CREATE TABLE asked (hash bytea)")
	before(t, url, "INSERT ON river_job", "INSERT INTO asked SELECT (NEW.args->>'hash')::bytea WHERE NOT NEW.args ? 'tries'")
	j := submit(t, one, spread())
	eventually(t, "a task ended", func() bool { return pgtest.Exec(t, url, "SELECT FROM tasks WHERE output IS NOT NULL") > 0 })
	// The holders live on, so the job has two drivers for a while, and the tasks in hand run twice.
	hmmtest.OK(t, other.rescue(-time.Hour))
	expectAsOnOneNode(t, spread(), await(t, other, j, job.Succeeded))
	if repeats := pgtest.Exec(t, url, "SELECT FROM asked GROUP BY hash HAVING count(*) > 1"); repeats > 0 {
		t.Errorf("%d tasks were queued again", repeats)
	}
	if counts := one.Counts(); counts.Models != 1 {
		t.Errorf("the counts are %+v", counts)
	}
}

func TestTaskOfADeadReplicaIsQueuedAgainUntilItHasKilledFour(t *testing.T) {
	for deaths, want := range map[int]job.Status{1: job.Succeeded, job.MaxTries: job.Failed} {
		url := pgtest.Database(t)
		b := open(t, url, plain())
		// Each task is taken as it is queued, by a replica that dies before it has renewed the lease.
		before(t, url, "INSERT ON river_job", fmt.Sprintf(`IF coalesce((NEW.args->>'tries')::int, 0) < %d THEN
			NEW.state = 'running'; NEW.attempt = 1; NEW.attempted_at = now() - interval '1 minute'; END IF`, deaths))
		j := submit(t, b, spread())
		eventually(t, "the job ended", func() bool {
			hmmtest.OK(t, b.rescue(leaseTime))
			return pgtest.Exec(t, url, "SELECT FROM jobs WHERE finished IS NULL") == 0
		})
		await(t, b, j, want)
		if extra := pgtest.Exec(t, url, "SELECT FROM river_job GROUP BY args HAVING count(*) > 1"); extra > 0 {
			t.Errorf("%d tasks were replaced twice", extra)
		}
	}
}

func TestTaskWhoseLeaseIsRenewedIsLeftAlone(t *testing.T) {
	url := pgtest.Database(t)
	b := open(t, url, plain())
	before(t, url, "INSERT ON tasks", "NEW.renewed = now()")
	before(t, url, "INSERT ON river_job", "NEW.state = 'running'; NEW.attempted_at = now() - interval '2 hours'")
	submit(t, b, endless())
	eventually(t, "a task was queued", func() bool { return b.Counts().Tasks > 0 })
	hmmtest.OK(t, b.rescue(time.Hour))
	if lapsed := pgtest.Exec(t, url, "SELECT FROM tasks WHERE tries > 0"); lapsed > 0 {
		t.Errorf("%d leases lapsed", lapsed)
	}
}

func TestTasksOfMoreStatesAreAvailableAtOnceAndGoFirst(t *testing.T) {
	url := pgtest.Database(t)
	b := open(t, url, plain())
	hmmtest.OK(t, b.queue.Stop(t.Context()))
	d := b.driverOf(submit(t, b, endless()).ID)
	for _, states := range []byte{10, 200, 100} {
		task := [][]byte{{states}}
		hmmtest.OK(t, b.enqueue(t.Context(), d, &part{tasks: task, hashes: task, headStart: time.Duration(states) * headStartPerState}))
	}
	got, err := collect(t.Context(), b.Database, pgx.RowTo[byte], `
		SELECT get_byte(hash, 0) FROM river_job, decode(args->>'hash', 'base64') AS hash
		WHERE state = 'available' AND length(hash) = 1 ORDER BY priority, scheduled_at, id`)
	if err != nil || !bytes.Equal(got, []byte{200, 100, 10}) {
		t.Errorf("the queue is %v (%v)", got, err)
	}
}

func TestWhatKeepsFailingFailsItsJob(t *testing.T) {
	for name, c := range map[string]struct{ write, statement, reason string }{
		"a task with an error":       {"INSERT ON tasks", "NEW.input = 'damaged'", "failed 4 times, at last with: "},
		"a task that kills replicas": {"INSERT ON river_job", "NEW.attempt = 4", "4 times that it ran a task"},
		"a job that kills replicas":  {"INSERT ON jobs", "NEW.tries = 3; NEW.driver = NEW.id; NEW.renewed = '2000-01-01'", "4 times that it ran this job"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := pgtest.Database(t)
			b := open(t, url, plain())
			before(t, url, c.write, c.statement)
			j := submit(t, b, endless())
			hmmtest.OK(t, b.rescue(leaseTime))
			hmmtest.Refused(t, await(t, b, j, job.Failed).Err, job.Crashed, c.reason)
			expectNoLeftovers(t, url, b)
		})
	}
}

func TestReplicaWithoutMemoryLeavesWorkUntilItHasSome(t *testing.T) {
	url, config := pgtest.Database(t), plain()
	taken := config.Memory.Hold(config.Memory.Total())
	b := open(t, url, config)
	j := submit(t, b, endless())
	b.claimAll()
	if b.Counts().Queued != 1 {
		t.Fatalf("the counts are %+v", b.Counts())
	}

	other := open(t, url, plain())
	hmmtest.OK(t, other.queue.StopAndCancel(t.Context()))
	eventually(t, "a task was handed back", func() bool {
		return pgtest.Exec(t, url, "SELECT FROM river_job WHERE metadata ? 'snoozes' AND attempt = 0 AND $1 = ANY(attempted_by)", b.queue.ID()) > 0
	})
	taken.Release()
	eventually(t, "the job's memory was reserved", func() bool { return config.Memory.Reserved() > 0 })
	_, err := b.Cancel(t.Context(), j.ID)
	hmmtest.OK(t, err)
}

// BenchmarkTask gives the queue's cost: that of tasks with nothing to compute, in rounds of one and of many.
func BenchmarkTask(b *testing.B) {
	server, err := pgtest.Start(true)
	hmmtest.OK(b, err)
	b.Cleanup(server.Remove)
	config := plain()
	config.Started = 0
	replica, request := open(b, server.URL, config), jobtest.Small()
	d := &driver{lease: job.NewID(), plan: &heldPlan{job: submit(b, replica, request).ID}}
	pgtest.Exec(b, server.URL, "UPDATE jobs SET driver = $1, renewed = 'infinity'", d.lease)

	// A task of no runs, made unique by padding to the size of a real one, which its decoder does not read.
	empty, err := cbor.Marshal(map[string]int{"States": 2})
	hmmtest.OK(b, err)
	random := rand.NewChaCha8([32]byte{})
	for _, round := range []int{1, 100} {
		b.Run(fmt.Sprint("round of ", round), func(b *testing.B) {
			for b.Loop() {
				tasks := make([][]byte, round)
				for i := range tasks {
					tasks[i] = append(bytes.Clone(empty), make([]byte, 8<<10)...)
					_, _ = random.Read(tasks[i][len(empty):])
				}
				_, err := replica.delegate(b.Context(), d, tasks, 2)
				hmmtest.OK(b, err)
			}
			b.ReportMetric(b.Elapsed().Seconds()*1e3/float64(b.N*round), "ms/task")
		})
	}
}
