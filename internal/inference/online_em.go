package inference

import (
	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
)

// Update is one step of online EM. It returns a new model, and the data's log-likelihood under the old one.
// Discount is the fraction of the model's evidence to drop. A lone sequence is taken as the next part
// of a stream, as continued ones are, and leaves the start vector alone.
func (in *Inference) Update(w *pool.Worker, discount float64) (*model.Model, float64, error) {
	old, sequences := in.Model, len(in.Data.Ends)
	switch {
	case old.Logit.Design != nil:
		return nil, 0, fault.Errorf(fault.InvalidModel, "a model with transition_covariates cannot be updated, since its evidence does not keep the covariates; "+
			"fit it again, with its parameters as initial_params")
	case !(discount >= 0 && discount < 1):
		return nil, 0, fault.Errorf(fault.InvalidField, "forgetting must be at least 0 and below 1")
	case old.Emission.Design != nil:
		return nil, 0, fault.Errorf(fault.InvalidModel, "a model with emission_covariates cannot be updated; fit it again, to all the rows")
	case old.Evidence == nil || floats.Sum(old.Evidence.Rows) == 0:
		return nil, 0, fault.Errorf(fault.InvalidModel, "the model has no evidence to weigh new rows against; import it with evidence.rows")
	case in.Rows.Observed(in.Data) == 0:
		return nil, 0, fault.Errorf(fault.Unfittable, "observations: no row is observed")
	}
	wanted := outputs{statistics: true}
	if in.Start.Kind == Continued {
		wanted.firstRows = make([]float64, sequences*old.Markov().States())
	}
	pass := NewPass()
	defer pass.Release()
	if err := pass.run(w, old, in.Chunks, in.Start, new(BurnIn), wanted); err != nil {
		return nil, 0, err
	}
	if !pass.Possible() {
		return nil, 0, in.impossible(pass.ImpossibleAt())
	}
	batch := model.Batch{Observations: in.Rows.Observed(in.Data), Discount: discount}
	if sequences > 1 && in.Start.Kind != Continued {
		batch.Sequences = sequences
	}
	next, err := pass.Expectation().Updated(w, batch)
	return next, pass.LogLikelihood, err
}
