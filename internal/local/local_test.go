package local

import (
	"errors"
	"testing"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/job/jobtest"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

func TestConformance(t *testing.T) {
	jobtest.Run(t, func(t *testing.T) job.Backend {
		backend := New(Config{Pool: pool.New(1), Started: 2, Waiting: 2, Kept: 10, OnFinish: func(job.Job) {}})
		t.Cleanup(backend.Close)
		return backend
	})
}

func newTask(class int) *task {
	return &task{record: job.Job{ID: job.NewID(), Status: job.Queued}, class: class, started: make(chan struct{})}
}

func TestSlotGoesToOldestOfItsClass(t *testing.T) {
	q := queue{slots: 1, room: 3}
	tasks := []*task{newTask(1), newTask(2), newTask(2), newTask(1), newTask(1)}
	for _, each := range tasks {
		q.add(each)
	}
	q.remove(tasks[0])
	for i, want := range map[int]job.Status{2: job.Queued, 3: job.Running, 4: job.Queued} {
		if got := tasks[i].record.Status; got != want {
			t.Errorf("job %d is %s, want %s", i, got, want)
		}
	}
}

func TestSizeClassReckonsWithTheRange(t *testing.T) {
	data, small, wide := &series.Data{Ends: []int{1000}}, fit.Defaults(), fit.Defaults()
	small.States, wide.States, wide.StateRange = 2, 2, []int{1, 2, 20}
	if sizeClass(data, wide) <= sizeClass(data, small) {
		t.Error("a wide range is classed with its smallest count")
	}
}

func TestOldestEndedJobIsForgotten(t *testing.T) {
	backend := New(Config{Started: 1, Kept: 2})
	var ids []uuid.UUID
	for range 3 {
		failing := newTask(0)
		backend.queue.add(failing)
		backend.jobs.add(failing.record.ID, failing)
		backend.finish(failing, nil, errors.New("broken"))
		ids = append(ids, failing.record.ID)
	}
	jobs, _ := backend.Jobs(t.Context(), job.Page{Limit: 5})
	if len(jobs) != 2 || jobs[1].ID != ids[1] || jobs[1].Status != job.Failed {
		t.Errorf("kept %+v of %v", jobs, ids)
	}
}
