package fit

import (
	"errors"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/uncertainty"
)

// Conditions is what shaped a fit's objective beside the observations. Standard errors need the same.
type Conditions struct {
	Fixed        []string     `cbor:"Fixed"`
	Pseudocounts Pseudocounts `cbor:"Pseudocounts"`
	Stickiness   float64      `cbor:"Stickiness"`
	Labelled     bool         `cbor:"Labelled"`
}

func (r *Request) conditions() *Conditions {
	return &Conditions{r.Fixed, r.Pseudocounts, r.Stickiness, r.Labels != nil}
}

func (c *Conditions) prior() model.Prior {
	return model.Prior{Start: c.Pseudocounts.Start, Transition: c.Pseudocounts.Transition, Stickiness: c.Stickiness}
}

// Uncertainty reports on a finished model with some data, and labels that may be nil.
func (c *Conditions) Uncertainty(w *pool.Worker, m *model.Model, data *series.Data, labels []int32, confidence float64) (*uncertainty.Report, error) {
	request := Request{Dataset: series.Dataset{Responses: data, Labels: labels}, Spec: Spec{States: m.States(), StateNames: m.Names}}
	nameLabels, err := request.resolveLabels()
	if err != nil {
		return nil, err
	}
	if data.Observed() == 0 {
		return nil, errAllMissing
	}
	chunks, err := (&Resolved{layout: m.Emission.Layout, logit: m.Logit.Design}).newChunks(w, data, labels)
	if err != nil {
		return nil, err
	}
	chunks.Rows.NameLabels = nameLabels
	estimator, err := emission.NewEstimator(w, data, chunks.Rows, Defaults().Regularization, c.Pseudocounts.Emission)
	if err != nil {
		return nil, err
	}
	space, _, err := model.NewSpace(w, estimator, m.States(), m.Params(), c.Fixed)
	if err != nil {
		return nil, err
	}
	space.Prior = c.prior()
	return c.report(w, m, chunks, space, confidence)
}

func (c *Conditions) report(w *pool.Worker, m *model.Model, chunks *inference.Chunks, space *model.Space, confidence float64) (*uncertainty.Report, error) {
	var logPrior func(*model.Model) float64
	if c.Pseudocounts != (Pseudocounts{}) || c.Stickiness > 0 {
		logPrior = space.LogPrior
	}
	return uncertainty.NewReport(w, inference.Over(w, m, chunks, inference.Start{}), space.Fixed(), logPrior, confidence)
}

// checkUncertainty refuses a fit that includes it if its largest number of states has too many parameters.
func (p *Plan) checkUncertainty(w *pool.Worker) error {
	if !p.request.KeepUncertainty {
		return nil
	}
	space, _, err := p.training.newSpace(w, p.maxCount())
	if err != nil {
		return err
	}
	if err := uncertainty.CheckParameters(space.Free); err != nil {
		return fault.Errorf(fault.InvalidField, "%v; try fewer states, or a fit without them (include=model)", err)
	}
	return nil
}

// addUncertainty gives a result its report, or a warning of why it has none. Only cancellation is an error.
func (s *search) addUncertainty(w *pool.Worker, r *Result) (err error) {
	r.Uncertainty, err = r.Conditions.report(w, r.Model, s.chunks, s.space, s.request.Confidence)
	if cause, ok := errors.AsType[*fault.Error](err); ok {
		r.Warnings = append(r.Warnings, fault.Warnf("no_uncertainty", "the result has no standard errors; %s", cause.Detail))
		return w.Yield()
	}
	return err
}
