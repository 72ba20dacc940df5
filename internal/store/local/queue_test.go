package local

import (
	"slices"
	"testing"

	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/job/jobtest"
	"github.com/hmmd/hmmd/internal/store/record"
)

func queued(owner string, class, tries int) *task {
	return newTask(record.Job{Job: job.Job{Owner: owner, Status: job.Queued}, SizeClass: class, Tries: tries})
}

func expectStarted(t *testing.T, q *queue, tasks []*task, want ...int) {
	t.Helper()
	var got []int
	for _, each := range q.started {
		got = append(got, slices.Index(tasks, each))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the jobs %v are running, want %v", got, want)
	}
}

func TestSlotGoesToOldestOfItsClass(t *testing.T) {
	q := &queue{slots: 1, capacity: 3, perOwner: 3}
	tasks := []*task{queued("", 1, 0), queued("", 2, 0), queued("", 2, 0), queued("", 1, 0), queued("", 1, 0)}
	for _, each := range tasks {
		q.add(each)
	}
	q.remove(tasks[0])
	expectStarted(t, q, tasks, 1, 3)
}

func TestSlotGoesToOwnerWithFewest(t *testing.T) {
	q := &queue{slots: 2, capacity: 2, perOwner: 1}
	tasks := []*task{queued("a", 1, 0), queued("a", 1, 0), queued("a", 1, 0), queued("b", 1, 0)}
	for _, each := range tasks {
		q.add(each)
	}
	q.remove(tasks[0])
	expectStarted(t, q, tasks, 1, 3)
}

func TestSuspectsRunFirstAndAlone(t *testing.T) {
	q := &queue{slots: 4, capacity: 4, perOwner: 4}
	tasks := []*task{queued("", 1, 0), queued("", 1, job.TriesBeforeIsolation), queued("", 2, job.TriesBeforeIsolation), queued("", 3, 0)}
	q.restore(tasks[:3])
	expectStarted(t, q, tasks, 1)
	q.remove(tasks[1])
	q.add(tasks[3])
	expectStarted(t, q, tasks, 2)
	q.remove(tasks[2])
	expectStarted(t, q, tasks, 0, 3)
}

func TestSizeClassReckonsWithTheRange(t *testing.T) {
	wide := jobtest.Changed(jobtest.Small(), func(r *fit.Request) { r.StateRange = []int{1, 2, 30} })
	if wide.Fits().SizeClass() <= jobtest.Small().Fits().SizeClass() {
		t.Error("a wide range is classed with its smallest count")
	}
}
