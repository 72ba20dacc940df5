package fit

import (
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/transition"
)

// MaxReplicates bounds those of the bootstrap, and those of the test.
const MaxReplicates = 100_000

// generator draws replicates of a problem's data from a fitted model, and fits them.
type generator struct {
	*problem
	source              fittedModel
	model               *model.Model
	refitPlan, testPlan *Plan
}

// resample adds to the result of a search whichever of the bootstrap and the test was asked for.
func (s *search) resample(w *pool.Worker, r *Result, progress *Progress) error {
	if s.request.BootstrapReplicates == 0 && s.request.TestReplicates == 0 {
		return nil
	}
	g, err := s.newGenerator(w, s.space.States(), fittedModel{
		Values: s.model.Values(), Sizes: s.model.Process.Sizes(), Rows: s.model.Evidence.Rows, Collapsed: s.ended[0].degeneracy.Collapsed,
	})
	var ofBootstrap, ofTest []fault.Warning
	if err == nil && s.request.BootstrapReplicates > 0 {
		r.Bootstrap, ofBootstrap, err = g.bootstrap(w, progress, s.delegate)
	}
	if err == nil && r.Bootstrap != nil {
		s.dropSeparated(r.Bootstrap)
	}
	if err == nil && s.request.TestReplicates > 0 {
		r.Test, ofTest, err = g.test(w, progress, s.delegate)
	}
	r.Warnings = slices.Concat(r.Warnings, ofBootstrap, ofTest)
	return err
}

// newGenerator builds its model from plain data, and so has the same one in every replica.
func (p *problem) newGenerator(w *pool.Worker, states int, source fittedModel) (*generator, error) {
	space, _, err := p.newSpace(w, states)
	if err != nil {
		return nil, err
	}
	m := space.New()
	if source.Sizes != nil {
		m.Process = transition.SemiMarkov(source.Sizes)
	}
	if err := m.SetValues(w, source.Values); err != nil {
		return nil, err
	}
	g := &generator{problem: p, source: source, refitPlan: &Plan{Resolved: p.forRefits(states)}, testPlan: &Plan{Resolved: p.forTest(states)}}
	g.model, err = m.Reordered(w, numeric.Indices(states))
	return g, err
}

// forRefits is the request that replicates are fitted by. It keeps the specification and its constraints. Runs that
// were cut short would stay near their start and understate the spread, so it takes no less care than the defaults.
func (r *Resolved) forRefits(states int) *Resolved {
	refits, given, defaults := *r, &r.request.Options, Defaults().Options
	refits.counts = []int{states}
	refits.request.HeldOut, refits.request.AlignTo, refits.request.OrderBy, refits.request.OrderColumn = nil, nil, "", ""
	refits.request.Options = Options{
		MaxIterations: max(given.MaxIterations, defaults.MaxIterations), Tolerance: defaults.Tolerance, Accelerate: given.Accelerate, Seed: given.Seed,
	}
	if given.Tolerance > 0 {
		refits.request.Tolerance = min(given.Tolerance, defaults.Tolerance)
	}
	return &refits
}

// forTest is the same for the test, whose fits are whole searches.
func (r *Resolved) forTest(states int) *Resolved {
	test := r.forRefits(states)
	test.counts, test.restarts, test.request.StateNames = []int{states, states + 1}, max(r.restarts, defaultRestarts), nil
	return test
}

// realData is the number by which the test fits the data itself.
const realData = 0

// fitReplicate draws the replicate with some number from a random stream of its own, and fits it as a stage calls for.
func (g *generator) fitReplicate(w *pool.Worker, stage Stage, number int) (o outcome, err error) {
	const bootstrapStreams, testStreams = 1 << 62, 1 << 63 // apart from those of the starts
	var data *series.Dataset
	var states []uint16
	switch {
	case stage == Bootstrapping:
		data, states, err = g.draw(w, bootstrapStreams|uint64(number))
		if err == nil {
			o, err = g.refitReplicate(w, data, states)
		}
	case number == realData:
		o, err = g.likelihoodRatio(w, g.data)
	default:
		data, _, err = g.draw(w, testStreams|uint64(number))
		if err == nil {
			o, err = g.likelihoodRatio(w, data)
		}
	}
	if _, refused := errors.AsType[*fault.Error](err); refused { // as a constant column is, for one
		return outcome{}, nil
	}
	return o, err
}

// draw also gives the true state of each row. A row whose state, or its name, is known in the data has its own known likewise.
func (g *generator) draw(w *pool.Worker, stream uint64) (*series.Dataset, []uint16, error) {
	responses, states, err := inference.Replicate(w, g.model, g.data.Responses, rand.New(rand.NewPCG(uint64(g.request.Seed), stream)))
	if err != nil {
		return nil, nil, err
	}
	labels := slices.Clone(g.data.Labels)
	for row, label := range labels {
		if label >= 0 {
			labels[row] = int32(states[row])
		} else if label != series.Unlabelled {
			labels[row] = g.nameLabels[states[row]]
		}
	}
	return &series.Dataset{Responses: responses, Labels: labels}, states, nil
}

// run fits the replicates of a stage: here, or elsewhere if that is worth it.
func (g *generator) run(w *pool.Worker, stage Stage, count int, progress *Progress, delegate Delegate) ([]outcome, error) {
	const (
		batchTime     = 200 * time.Millisecond // longer batches spend less on the queue, and spread less evenly
		tasksPerRound = 32                     // more keep more replicas busy, and report progress less often
	)
	progress.enter(stage)
	outcomes := make([]outcome, count)
	each := time.Duration(replicatePasses(stage, g.testPlan.restarts)) * g.timeOfPass(g.model.Markov().States())
	if delegate == nil || each*time.Duration(count) < shortestTask {
		return outcomes, w.Each(count, func(w *pool.Worker, number int) (err error) {
			outcomes[number], err = g.fitReplicate(w, stage, number)
			progress.addReplicates(stage, 1)
			return err
		})
	}
	perTask, first := int(1+batchTime/each), 0
	for round := range slices.Chunk(outcomes, perTask*tasksPerRound) {
		batches := slices.Collect(slices.Chunk(round, perTask))
		tasks := make([]task, len(batches))
		for i, batch := range batches {
			tasks[i] = task{Refit: g.refit, States: g.model.States(), Replicates: &replicateBatch{Stage: stage, Source: g.source, First: first, Count: len(batch)}}
			first += len(batch)
		}
		outputs, err := delegate.run(w, tasks)
		if err != nil {
			return nil, err
		}
		for i, batch := range batches {
			if len(outputs[i].Outcomes) != len(batch) {
				return nil, errDamagedTask
			}
			copy(batch, outputs[i].Outcomes)
		}
		progress.addReplicates(stage, len(round))
	}
	return outcomes, nil
}

// runBatch is RunTask for replicates.
func (p *problem) runBatch(w *pool.Worker, states int, batch *replicateBatch) ([]byte, error) {
	g, err := p.newGenerator(w, states, batch.Source)
	if err != nil {
		return nil, err
	}
	outcomes := make([]outcome, batch.Count)
	err = w.Each(batch.Count, func(w *pool.Worker, i int) (err error) {
		outcomes[i], err = g.fitReplicate(w, batch.Stage, batch.First+i)
		return err
	})
	if err != nil {
		return nil, err
	}
	return taskEncoding.Marshal(task{Outcomes: outcomes})
}

// replicatePasses is about how many passes it takes to draw and fit one replicate.
func replicatePasses(stage Stage, restarts int) int {
	const ofRefit, ofTestPerRestart = 100, 400
	if stage == Bootstrapping {
		return ofRefit
	}
	return ofTestPerRestart * max(restarts, defaultRestarts)
}

// replicateCounts gives the fits of each stage that follows the search.
func (o *Options) replicateCounts() map[Stage]int {
	counts := map[Stage]int{Bootstrapping: o.BootstrapReplicates}
	if o.TestReplicates > 0 {
		counts[Testing] = 1 + o.TestReplicates
	}
	return counts
}
