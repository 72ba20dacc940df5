package fit

import (
	"errors"
	"slices"
	"time"

	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/transition"
)

// Delegate has each task run by RunTask of an equal plan, anywhere, and returns the outputs in
// order. It is called concurrently, by goroutines that hold no slot of the pool meanwhile.
//
// An output depends on its task's bytes alone, and a fit that is run again asks for the same
// tasks. So outputs that are kept by the hash of their task are the fit's checkpoints.
//
// The tasks are of a search with some number of states. More states take more rounds, so a fit ends soonest if theirs go first.
type Delegate func(tasks [][]byte, states int) (outputs [][]byte, err error)

// A task should be long beside the cost of queueing it, and short beside a replica's life.
var shortestTask, longestTask = 20 * time.Millisecond, 3 * time.Second

// advance takes each run on by some passes: here, or elsewhere if that is worth it.
func (s *search) advance(w *pool.Worker, runs []*run, passes int) error {
	pass := s.passTime(runs)
	if s.delegate == nil || pass*time.Duration(passes*len(runs)) < shortestTask {
		return w.Each(len(runs), func(w *pool.Worker, i int) error {
			done, fallbacks, err := runs[i].advance(w, passes)
			s.progress.addPasses(done, fallbacks, runs[i])
			return err
		})
	}
	for slice := min(passes, max(1, int(longestTask/pass))); passes > 0 && len(runs) > 0; passes -= slice {
		if err := s.delegateRuns(w, runs, min(slice, passes), 1+int(shortestTask/(pass*time.Duration(slice)))); err != nil {
			return err
		}
		runs = slices.DeleteFunc(slices.Clone(runs), func(r *run) bool { return r.stop != "" })
	}
	return nil
}

// passTime is a rough guess, from sizes alone so that every replica cuts the same tasks.
func (s *search) passTime(runs []*run) time.Duration {
	phases := s.space.States()
	for _, r := range runs {
		phases = max(phases, transition.Phases(r.next.Process.Sizes()))
	}
	return s.timeOfPass(phases)
}

func (p *problem) timeOfPass(phases int) time.Duration {
	const nanosecondsEach = 0.15 // a multiply-add, in vector lanes
	return time.Microsecond + time.Duration(nanosecondsEach*p.passCost(phases))
}

// run hands over some tasks of one search, and gives up the worker's slot until it has their outputs.
func (d Delegate) run(w *pool.Worker, tasks []task) (outputs []task, err error) {
	encoded := make([][]byte, len(tasks))
	for i, t := range tasks {
		encoded[i], err = taskEncoding.Marshal(t)
		if err != nil {
			return nil, err
		}
	}
	w.Idle(func() { encoded, err = d(encoded, tasks[0].States) })
	if err != nil {
		return nil, err
	}
	outputs = make([]task, len(tasks))
	for i := range outputs {
		outputs[i], err = decodeTask(encoded[i])
		if err != nil {
			return nil, errors.Join(errDamagedTask, err)
		}
	}
	return outputs, nil
}

// delegateRuns has the delegate advance the runs, perTask of them in a task, and takes on their new states.
func (s *search) delegateRuns(w *pool.Worker, runs []*run, passes, perTask int) error {
	batches := slices.Collect(slices.Chunk(runs, perTask))
	tasks := make([]task, len(batches))
	for i, batch := range batches {
		t := task{Refit: s.refit, States: s.space.States(), SubsampleRows: s.subsampleRows, Pseudocount: s.pseudocount, Passes: passes}
		for _, r := range batch {
			t.Runs = append(t.Runs, r.state())
		}
		tasks[i] = t
	}
	outputs, err := s.delegate.run(w, tasks)
	if err != nil {
		return err
	}
	for i, batch := range batches {
		output := outputs[i]
		if len(output.Runs) != len(batch) {
			return errDamagedTask
		}
		for j, r := range batch {
			if err := r.restore(w, &output.Runs[j]); err != nil {
				return err
			}
			s.progress.addPasses(output.Runs[j].Passes, output.Runs[j].Fallbacks, r)
		}
	}
	return nil
}

var errDamagedTask = errors.New("a task does not fit its plan")

// RunTask runs what an equal plan gave to its Delegate.
func (p *Plan) RunTask(w *pool.Worker, input []byte) ([]byte, error) {
	t, err := decodeTask(input)
	if err != nil {
		return nil, err
	}
	p, err = p.finalise(w)
	if err != nil {
		return nil, err
	}
	problem := p.training
	if t.Refit {
		problem = p.all
	}
	if t.Replicates != nil {
		return problem.runBatch(w, t.States, t.Replicates)
	}
	s := &search{problem: problem}
	s.space, _, err = problem.newSpace(w, t.States)
	if err == nil && t.SubsampleRows > 0 {
		s.problem, err = problem.subsample(w, t.SubsampleRows)
	}
	if err != nil {
		return nil, err
	}
	if t.Pseudocount > 0 {
		s = s.withPseudocount(t.Pseudocount)
	}
	err = w.Each(len(t.Runs), func(w *pool.Worker, i int) error {
		r := s.newRun(w, "", s.space.New())
		if err := r.restore(w, &t.Runs[i]); err != nil {
			return err
		}
		passes, fallbacks, err := r.advance(w, t.Passes)
		t.Runs[i] = r.state()
		t.Runs[i].Passes, t.Runs[i].Fallbacks = passes, fallbacks
		return err
	})
	if err != nil {
		return nil, err
	}
	return taskEncoding.Marshal(t)
}
