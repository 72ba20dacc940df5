package uncertainty

import (
	"math"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
)

// DefaultConfidence is the level of an interval unless the caller gives another.
const DefaultConfidence = 0.95

// Report is what the observed information says of a model, as plain data that can be stored with it.
type Report struct {
	Intervals                  // of what Quote lists
	Marks      []Mark          `cbor:"Marks"`
	Covariance Covariance      `cbor:"Covariance"`
	Warnings   []fault.Warning `cbor:"Warnings"`
}

// Mark says why a parameter has no standard error.
type Mark struct {
	Name   string `cbor:"Name"`
	Status string `cbor:"Status"`
}

var statusNames = map[Status]string{Fixed: "fixed", OnBound: "on_bound", NotIdentified: "not_identified"}

// maxGain is the log-likelihood that a model may lack and still count as at its maximum, from which it then lies a third of a standard error.
const maxGain = 0.05

// NewReport takes the arguments of Observe, and the level of the intervals.
func NewReport(w *pool.Worker, bound *inference.Inference, fixed []bool, logPrior func(*model.Model) float64, confidence float64) (*Report, error) {
	e, err := Observe(w, bound, fixed, logPrior)
	if err != nil {
		return nil, err
	}
	onBound := make([]bool, len(e.Status))
	for i, status := range e.Status {
		onBound[i] = status == OnBound
	}
	n := &normal{chart: e.Chart, root: e.root, null: e.null}
	n.bounds = model.NewChart(w, bound.Model, bound.Rows, fixed).Keeping(onBound)
	q, err := Quote(w, bound.Model)
	if err != nil {
		return nil, err
	}
	r, names := new(Report), q.Names()
	spreads, err := n.propagate(w, q, Quote, r.Covariance.recorder(q, names, e.Status))
	if err != nil {
		return nil, err
	}
	unidentified := 0
	for i, source := range q.Sources {
		if source == Derived {
			continue
		}
		if e.Status[source] != Free {
			spreads[i].status = e.Status[source]
		} else if spreads[i].status == Fixed && q.Scales[i] == Logit { // it is free, but so near 1 that rounding hides its changes
			spreads[i].status = OnBound
		}
		if spreads[i].status != Free {
			r.Marks = append(r.Marks, Mark{names[i], statusNames[spreads[i].status]})
		}
		if spreads[i].status == NotIdentified {
			unidentified++
		}
	}
	r.Intervals = *newIntervals(q, spreads, confidence)
	if !(e.Gain <= maxGain) {
		r.Warnings = append(r.Warnings, fault.Warnf("not_at_maximum", "the model lies about %.2g standard errors from a maximum of the likelihood of this data, "+
			"so its errors and intervals do not hold; use the data, labels and fixed parts of its fit, or fit it again with more max_iterations", math.Sqrt(2*e.Gain)))
	}
	if unidentified > 0 {
		r.Warnings = append(r.Warnings, fault.Warnf("not_identified",
			"the data does not determine %d of the parameters, so they have no errors and forecasts take them as known; try fewer states or terms", unidentified))
	}
	return r, nil
}

// workBytes covers the matrices of so many free parameters, which have at most twice as many names.
func workBytes(parameters int) int { return 8 * 12 * parameters * parameters }

// ReportBytes estimates, from above, what NewReport takes beyond the bound data.
func ReportBytes(f inference.Footprint, parameters int) int {
	return ObserveBytes(f, parameters) + workBytes(min(parameters, MaxParameters))/2 + 512*f.Values()
}

// Bytes is the same for Effects and Draw, beside their results. It is 0 for nil.
func (r *Report) Bytes() int {
	if r == nil {
		return 0
	}
	return workBytes(len(r.Covariance.Names)) + 512*len(r.StandardErrors)
}
