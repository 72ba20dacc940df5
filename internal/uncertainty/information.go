package uncertainty

import (
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
)

// MaxParameters limits the free parameters of Observe, which makes a pass over the data for each, and decomposes a matrix of that size.
const MaxParameters = 500

// CheckParameters refuses more free parameters than MaxParameters.
func CheckParameters(count int) error {
	if count > MaxParameters {
		return fault.Errorf(fault.InvalidField, "uncertainty: the model has %d free parameters, above the limit of %d for standard errors", count, MaxParameters)
	}
	return nil
}

// informationStep is the step of the differences of the gradient. A one-sided difference is wrong by about as much, relatively.
const informationStep = 1.0 / (1 << 14)

// observer takes gradients of one model's objective on some data.
type observer struct {
	bound     *inference.Inference
	gradients sync.Pool // of *model.Gradient
	burnIn    inference.BurnIn
}

// Observe estimates the covariance of a model's parameters by the inverse of the observed information. The model should be at a
// maximum of the likelihood of the bound data and labels, and its sequences begin at its own start.
// Fixed is laid out like its values, or is nil to hold only its zeros. LogPrior is what a prior adds to the log-likelihood, or nil.
func Observe(w *pool.Worker, bound *inference.Inference, fixed []bool, logPrior func(*model.Model) float64) (*Estimate, error) {
	whole := model.NewChart(w, bound.Model, bound.Rows, fixed)
	if err := CheckParameters(whole.Len()); err != nil {
		return nil, err
	}
	o := &observer{bound: bound}
	o.gradients.New = func() any { return model.NewGradient(logPrior) }
	chart, _ := whole.Without(whole.AtLimits())
	chart, scores, err := o.atOrigin(w, chart)
	if err != nil {
		return nil, err
	}
	information, err := o.differences(w, chart, scores, informationStep)
	if err != nil {
		return nil, err
	}
	e := newEstimate(chart, scores, information)
	if e.illConditioned { // the other side makes the differences central
		other, err := o.differences(w, chart, scores, -informationStep)
		if err != nil {
			return nil, err
		}
		floats.Add(information.Cells, other.Cells)
		floats.Scale(0.5, information.Cells)
		if e.null != nil { // otherwise labels or constraints tell any twins apart
			tie(information, chart.Twins(w, bound.Rows))
		}
		e = newEstimate(chart, scores, information)
	}
	return e, e.mark(w, whole)
}

// tie keeps only the information on the mean of each group of coordinates. The difference between two identical
// states has no score, and whatever curvature the likelihood has along it is chance.
func tie(information numeric.Matrix, groups [][]int) {
	for _, group := range groups {
		mean, within := make([]float64, information.Size), 0.0
		for _, i := range group {
			floats.AddScaled(mean, 1/float64(len(group)), information.Row(i))
		}
		for _, i := range group {
			within += mean[i] / float64(len(group))
		}
		for _, i := range group {
			mean[i] = within
		}
		for _, i := range group {
			for j, value := range mean {
				information.Set(i, j, value)
			}
		}
	}
}

// atOrigin gives the scores at the model, in a chart that is fine enough and has nothing that the data never shows.
func (o *observer) atOrigin(w *pool.Worker, chart *model.Chart) (*model.Chart, []model.Score, error) {
	const maxRescalings = 8
	pass, g := inference.NewPass(), o.gradients.Get().(*model.Gradient)
	defer pass.Release()
	defer o.gradients.Put(g)
	for round := 0; ; round++ {
		scores, err := o.scores(w, pass, g, chart, make([]float64, chart.Len()), chart.Len(), &o.burnIn)
		if err != nil {
			return nil, nil, err
		}
		if finer := chart.Rescaled(scores); finer != chart && round < maxRescalings {
			chart = finer
			continue
		}
		seen, kept := chart.Without(chart.Unseen(w, pass.Expectation(), scores))
		return seen, pick(scores, kept), nil
	}
}

func (o *observer) scores(w *pool.Worker, pass *inference.Pass, g *model.Gradient, chart *model.Chart, at []float64, count int, burnIn *inference.BurnIn) ([]model.Score, error) {
	if err := g.Prepare(w, chart, at, count); err != nil {
		return nil, fault.Errorf(fault.InvalidModel, "uncertainty: the model is too close to the edge of its range for standard errors: %v", err)
	}
	return pass.Scores(w, g, o.bound.Chunks, burnIn)
}

// differences gives the information from a step along each coordinate. It is symmetric, so a step needs only the scores up to its own.
func (o *observer) differences(w *pool.Worker, chart *model.Chart, origin []model.Score, step float64) (numeric.Matrix, error) {
	size := chart.Len()
	information := numeric.NewMatrix(make([]float64, size*size), size)
	return information, w.Each(size, func(w *pool.Worker, task int) error {
		i := size - 1 - task // the longest first
		pass, g := inference.NewPass(), o.gradients.Get().(*model.Gradient)
		defer pass.Release()
		defer o.gradients.Put(g)
		at, burnIn := make([]float64, size), o.burnIn
		at[i] = step
		scores, err := o.scores(w, pass, g, chart, at, i+1, &burnIn)
		for j, score := range scores {
			information.Set(i, j, (origin[j].Gradient-score.Gradient)/step)
		}
		return err
	})
}

func pick[T any](values []T, places []int) []T {
	picked := make([]T, len(places))
	for i, place := range places {
		picked[i] = values[place]
	}
	return picked
}
