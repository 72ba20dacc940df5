package inference

import (
	"sync/atomic"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// Inference is a finished model bound to data. Its methods may run concurrently.
type Inference struct {
	Model *model.Model
	*Chunks
	Start     Start
	fallbacks atomic.Int64
}

// Bind checks data against a model, and says where its sequences begin.
func Bind(w *pool.Worker, m *model.Model, data *series.Data, start Start) (*Inference, error) {
	if start.Kind == Continued && len(start.filterStates) != len(data.Ends) {
		return nil, fault.Errorf(fault.InvalidField, "continuation: there are %d for %s", len(start.filterStates), fault.Count(len(data.Ends), "sequence"))
	}
	rows, err := m.Emission.BindAfter(w, data, start.pasts(m))
	if err != nil {
		return nil, err
	}
	chunks := newChunks(data, rows)
	if err := chunks.BindTransitions(w, m.Logit.Design); err != nil {
		return nil, err
	}
	in := Over(w, m, chunks, start)
	if start.Kind == Continued && in.Features != nil { // the move into a first row is under that row's covariates
		err = in.Start.advance(w, in.markov().Chain, data)
	}
	return in, err
}

// Over is Bind for data that is ready for the model, and whose sequences are not continued.
func Over(w *pool.Worker, m *model.Model, chunks *Chunks, start Start) *Inference {
	if start.FollowsCovariates(m) {
		start = new(stationaryStart).over(w, m, chunks.firstFeatures(w))
	}
	return &Inference{Model: m, Chunks: chunks, Start: start}
}

// markov is the model's first-order form over the data.
func (in *Inference) markov() *model.Markov { return in.Model.OverFeatures(in.Features) }

// LogSpaceFallbacks counts the passes so far that had to be done in log space.
func (in *Inference) LogSpaceFallbacks() int { return int(in.fallbacks.Load()) }

// Score gives the log-likelihood of each sequence, which is −Inf if it is impossible.
func (in *Inference) Score(w *pool.Worker) ([]float64, error) {
	scores, _, err := in.pass(w, outputs{})
	return scores, err
}

func (in *Inference) pass(w *pool.Worker, wanted outputs) (scores []float64, impossibleAt int, err error) {
	p := NewPass()
	defer p.Release()
	scores = make([]float64, len(in.Data.Ends))
	if len(scores) > 1 {
		wanted.bySequence = scores
	}
	if err := p.run(w, in.Model, in.Chunks, in.Start, in.ampleBurnIn(), wanted); err != nil {
		return nil, 0, err
	}
	if len(scores) == 1 {
		scores[0] = p.LogLikelihood
	}
	if p.InLogSpace {
		in.fallbacks.Add(1)
	}
	return scores, p.ImpossibleAt(), nil
}

// ampleBurnIn is for a pass that has no later one to profit from a short burn-in.
func (in *Inference) ampleBurnIn() *BurnIn { return &BurnIn{Steps: in.steps / 8} }

// perRow gives the memory for a result with some numbers for each row. It may hold anything.
func (in *Inference) perRow(numbers int) []float64 {
	if in.Allocate != nil {
		return in.Allocate(in.Data.Len() * numbers)
	}
	return make([]float64, in.Data.Len()*numbers)
}

func (in *Inference) impossible(row int) error { return impossible(in.Data, row) }

func impossible(data *series.Data, row int) error {
	return fault.Errorf(fault.Impossible, "observations: the model gives probability zero to the data at %s", data.Row(row))
}
