package service

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// maxCompared bounds the models of a comparison, each of which is held in memory throughout.
const maxCompared = 1000

// candidate is one of the models that are compared.
type candidate struct {
	job.Model
	reference string // as the request gave it
	columns   []int  // for each of its own, the column of the data

	start          inference.Start
	logLikelihoods []float64 // of each sequence, over the rows that all can score
}

func (m *candidate) String() string { return fmt.Sprintf("%.80q", m.reference) }

// blame says of a fault that it concerns the model.
func (m *candidate) blame(err error) error {
	if cause, ok := errors.AsType[*fault.Error](err); ok {
		return fault.Errorf(cause.Code, "under the model %v, %s", m, cause.Detail)
	}
	return err
}

// comparison is some models, and the data that all are scored on.
type comparison struct {
	*series.Dataset
	models []*candidate
	start  startRequest
	// refuseUnknown leaves a symbol that a model lacks to be refused. Otherwise it makes its sequence impossible.
	refuseUnknown bool

	order   int    // the most lags that any model has
	scored  []bool // the rows that all can score
	leftOut api.RowsLeftOut
}

// Compare scores data under several models, on the rows that all can score. The reply is an api.ModelComparison, or a table of the sequences.
func (c *Call) Compare(request *api.CompareRequest) (*Reply, error) {
	format, err := parseFormat(request.Format, api.FormatCsv)
	if err := cmp.Or(err, checkCount("the length of models", len(request.Models), maxCompared)); err != nil {
		return nil, err
	}
	r := new(comparison)
	for i, reference := range request.Models {
		stored, err := c.Model(reference)
		if err != nil {
			return nil, inModels(i, reference, err)
		}
		r.models = append(r.models, &candidate{Model: stored, reference: reference})
	}
	if err := c.readForAll(r, request); err != nil {
		return nil, err
	}
	sequences, models := len(r.Responses.Ends), len(r.models)
	if err := c.Limits.checkReplySize("models", sequences, models); err != nil {
		return nil, err
	}
	if err := c.memory.Grow(8*sequences*(models+4) + r.Responses.Len() + tableBytes(4*models, request.Models)); err != nil {
		return nil, err
	}
	r.findScoredRows()
	if err := c.scoreAll(r); err != nil {
		return nil, err
	}
	classes := r.classify()
	if format == api.FormatCsv {
		return classes.table(), nil
	}
	return classes.json(), nil
}

// inModels says which of the models was not found.
func inModels(i int, reference string, err error) error {
	if problem := Problem(err); problem.Code == CodeNotFound {
		return fault.Errorf(CodeNotFound, "models[%d], %.80q: %s", i, reference, problem.Detail)
	}
	return err
}

// findScoredRows marks the rows that bear on every model's likelihood: see emission.Rows.IsObserved.
func (r *comparison) findScoredRows() {
	data := r.Responses
	for _, m := range r.models {
		r.order = max(r.order, m.HMM.Emission.Order)
	}
	r.scored = make([]bool, data.Len())
	for _, span := range data.Spans() {
		whole := 0 // rows in the run that ends here
		for row := span.From; row < span.To; row++ {
			whole++
			if r.order > 0 && slices.ContainsFunc(data.Columns, func(c series.Column) bool { return math.IsNaN(c.Values[row]) }) {
				whole = 0
			}
			switch {
			case data.Missing(row):
				r.leftOut.Missing++
			case whole <= r.order:
				r.leftOut.Lags++
			default:
				r.scored[row] = true
			}
		}
	}
}

// skipsRows reports whether a model can score rows that another cannot.
func (r *comparison) skipsRows(m *candidate) bool {
	return r.leftOut.Lags > 0 && m.HMM.Emission.Order < r.order
}

// scoreAll runs as many models at a time as there are workers.
func (c *Call) scoreAll(r *comparison) error {
	bytes, cost := make([]int, len(r.models)), 0.0
	for i, m := range r.models {
		data := m.arrange(r.Responses)
		footprint := inference.FootprintOf(m.HMM, data, c.Pool.Size())
		bytes[i] = footprint.Score()
		if r.skipsRows(m) {
			bytes[i] = footprint.Filter(false)
		}
		bytes[i] += startBytes(r.start, footprint) + ownCellsBytes(m.HMM, data)
		cost += passCost(&modelRequest{Dataset: &series.Dataset{Responses: data}, model: m.HMM}) + float64(data.Len()*len(data.Columns))
	}
	together := min(len(r.models), c.Pool.Size())
	slices.Sort(bytes)
	for i, own := range slices.Backward(bytes[len(bytes)-together:]) {
		if err := c.memory.Grow(own); err != nil && i == together-1 {
			return err
		} else if err != nil { // so fewer run at a time
			together -= i + 1
			break
		}
	}
	if r.start.kind == inference.LongRun { // whose stationary distribution has a cost of its own
		cost = math.Inf(1)
	}
	var taken atomic.Int64
	failures := make([]error, len(r.models)) // so that the first model's is reported, whichever ends first
	err := c.computeAtCost(cost, func(w *pool.Worker) error {
		return w.Each(together, func(w *pool.Worker, _ int) error {
			for i := int(taken.Add(1)) - 1; i < len(r.models); i = int(taken.Add(1)) - 1 {
				failures[i] = r.models[i].blame(c.scoreCandidate(w, r, r.models[i]))
				if failures[i] != nil {
					break
				}
			}
			return nil
		})
	})
	return cmp.Or(err, cmp.Or(failures...))
}

// scoreCandidate sums a model's predictive log-densities over the rows that all can score. It still sees the others as history.
func (c *Call) scoreCandidate(w *pool.Worker, r *comparison, m *candidate) error {
	data := m.arrange(r.Responses)
	impossible := hideImpossibleCells(w, m.HMM, data, r.refuseUnknown)
	start, err := r.start.resolve(w, m.HMM, data)
	if err != nil {
		return err
	}
	bound, err := inference.Bind(w, m.HMM, data, start)
	if err != nil {
		return err
	}
	m.start = inference.Start{Kind: bound.Start.Kind, Probabilities: bound.Start.Probabilities}
	if r.skipsRows(m) {
		m.logLikelihoods, err = bound.ScoreRows(w, r.scored)
	} else {
		m.logLikelihoods, err = bound.Score(w)
	}
	if err != nil {
		return err
	}
	if c.OnFallbacks != nil {
		c.OnFallbacks(bound.LogSpaceFallbacks())
	}
	for sequence := range impossible {
		m.logLikelihoods[sequence] = math.Inf(-1)
	}
	return nil
}
