// Package diagnose says how far a model can be trusted on some data.
//
// [Run] compares the Viterbi and posterior decodings (compare.go), tests the lengths of stays
// (dwell.go) and the pseudo-residuals (residuals.go), and looks for empty, collapsed and twin states
// (states.go). What is both significant and large becomes a warning (warnings.go), which ends with
// the remedies that apply (advice.go, families.go). A figure that is undefined is NaN or infinite.
package diagnose

import (
	"sync"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// Options says what is known of the model, and how much is wanted.
type Options struct {
	Parameters    int  // the free ones; 0 counts them from the model, leaving out zeros
	Fitted        bool // the data is what the model was fitted to
	Brief         bool // take residuals from a sample of the rows, as large as the warnings need
	KeepResiduals bool
	Seed          int64 // randomises the residuals of counts and symbols
	Search        Search
	Recipe        series.Recipe // by which the data was read, if it is from a file
}

// Search lists the constraints of a fit, so that no warning advises against them. The zero value has none.
type Search struct {
	Labelled         bool // every row's state was given
	NoFewerStates    bool // the labels use every state
	ComparedCounts   bool // the number of states was chosen from a range
	SingleRestart    bool
	FixedTransitions bool
	GivenCovariance  bool // its type
	GivenEmission    bool // any of its parameters
	NoDwell          bool // its options cannot go with dwell times
}

// Report is all the diagnostics.
type Report struct {
	Comparison      Comparison      `cbor:"Comparison"`
	States          []State         `cbor:"States"`
	Residuals       []Residuals     `cbor:"Residuals"`       // for each column
	PseudoResiduals [][]float64     `cbor:"PseudoResiduals"` // column × row, if they were kept; NaN where a cell is missing or was not sampled
	Warnings        []fault.Warning `cbor:"Warnings"`
}

// State is how a state is used.
type State struct {
	Occupancy     float64 `cbor:"Occupancy"`     // its expected fraction of the rows
	Stationary    float64 `cbor:"Stationary"`    // its fraction in the long run, from the start vector
	ExpectedDwell float64 `cbor:"ExpectedDwell"` // +Inf if it is absorbing
	Dwell         Dwell   `cbor:"Dwell"`
}

// examination is the work behind a report.
type examination struct {
	*inference.Inference // the model and its data

	options    Options
	report     Report
	viterbi    inference.Path
	posterior  inference.Posterior
	stationary []float64
	dwells     []Dwell
	peaks      [][]emission.Peak   // of each column
	tallies    []moments           // of the residuals of each column
	settled    []bool              // the columns whose residuals need no more rows
	families   func() familyChange // tries other families when it is first called
	twins      [][2]int            // pairs of states that emit alike
}

// Run diagnoses a model on the data that it is bound to. Impossible data is an error.
func Run(w *pool.Worker, in *inference.Inference, o Options) (*Report, error) {
	e := &examination{options: o, Inference: in}
	e.families = sync.OnceValue(e.tryFamilies)
	tasks := []func(*pool.Worker) error{e.inspectRows, e.decode, e.inspectModel}
	if err := w.Each(len(tasks), func(w *pool.Worker, i int) error { return tasks[i](w) }); err != nil {
		return nil, err
	}
	e.report.Comparison = Compare(in.Data, e.viterbi, e.posterior)
	for k, rows := range e.posterior.Occupancy {
		e.report.States = append(e.report.States, State{rows / float64(in.Data.Len()), e.stationary[k], 1 / in.Model.Transition.Leaving(k), e.dwells[k]})
	}
	e.warn()
	report := e.report // a copy, which does not keep the data alive
	return &report, nil
}

func (e *examination) inspectRows(w *pool.Worker) (err error) {
	e.posterior, err = e.Marginals(w, false)
	if err != nil {
		return err
	}
	e.peaks = e.Model.Emission.Peaks(e.Rows, e.posterior.States)
	return e.takeResiduals(w)
}

func (e *examination) decode(w *pool.Worker) (err error) {
	e.viterbi, err = e.Viterbi(w)
	if err == nil {
		e.dwells = dwells(e.Model, e.Data, e.viterbi.States)
	}
	return err
}

func (e *examination) inspectModel(w *pool.Worker) (err error) {
	e.stationary, err = e.Model.Stationary(w)
	if err != nil {
		return err
	}
	return e.findTwins(w)
}
