package fit

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hmmd/hmmd/internal/fault"
)

// Validation is how the chosen count did on data that it was not fitted to.
type Validation struct {
	Refitted                                  bool // the returned model was then fitted to all the data
	TrainingObservations, HeldOutObservations int
	Training, HeldOut                         float64 // log-likelihoods per observation
	BestByHeldOut                             int
	TailFrom                                  int   // the first held-out row of a lone sequence, or 0
	Sequences                                 []int // that were drawn to be held out
}

func (s *selector) validate(winner *candidate) (*Validation, []fault.Warning) {
	h := s.holdout
	if h == nil {
		return nil, nil
	}
	best := s.ranked(HeldOut)[0]
	v := &Validation{s.all != nil, winner.observations, h.observations, winner.Training, winner.HeldOut, best.States, h.tailFrom, h.sequences}
	// One state is the simplest rival, whether or not it was a candidate.
	pooled := &s.training.estimator.Pooled
	rival, rivalStates := floats.Sum(pooled.LogDensities(h.stream.Rows)[h.tailFrom:]), 1
	if best.States < winner.States && best.heldOutTotal > rival {
		rival, rivalStates = best.heldOutTotal, best.States
	}
	const clearLead, standardErrors = 2, 3
	noise := stat.StdDev(pooled.LogDensities(s.training.sketch().rows), nil) * math.Sqrt(1/float64(v.HeldOutObservations)+1/float64(v.TrainingObservations))
	switch {
	case winner.States > rivalStates && rival > winner.heldOutTotal+clearLead:
		return v, []fault.Warning{fault.Warnf("overfitting",
			"%d states predict the held-out data worse than %d, by %.1f in log-likelihood",
			winner.States, rivalStates, rival-winner.heldOutTotal)}
	case v.Training-v.HeldOut > standardErrors*noise:
		return v, []fault.Warning{fault.Warnf("overfitting",
			"the log-likelihood per observation is %.4f on the training data but %.4f on the held-out data: the model is too rich, or the data has changed",
			v.Training, v.HeldOut)}
	}
	return v, nil
}
