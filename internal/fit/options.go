// Package fit finds the best model of a data set: starts, restarts and their comparison.
package fit

import (
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/hmm"
)

// Options says what to fit. Begin with Defaults.
type Options struct {
	Emission   emission.Type
	Covariance emission.Covariance // full, if empty
	Symbols    []string            // those in the data, sorted, if nil
	States     int

	Restarts       int     // 0 means 10, or 1 if Initial is a whole model
	MaxIterations  int     // for each restart
	Tolerance      float64 // on the change in the objective; 0 runs MaxIterations updates
	Regularization float64 // the floor on variances, in each column's own unit
	Accelerate     bool
	Seed           int64

	Initial hmm.Params // any of its parts
	Fixed   []string   // names of parts of Initial that are held
}

const defaultRestarts = 10

// Defaults returns the options of a request that names none.
func Defaults() Options {
	return Options{MaxIterations: 500, Tolerance: 1e-6, Regularization: 1e-6, Accelerate: true}
}

func (o *Options) validate() error {
	for _, rule := range []struct {
		holds  bool
		detail string
	}{
		{o.States >= 1 && o.States <= hmm.MostStates, "n_hidden_states must be from 1 to 65535"},
		{o.Restarts >= 0, "n_restarts must be at least 1"},
		{o.MaxIterations >= 0, "max_iterations must not be negative"},
		{o.Tolerance >= 0, "convergence_tol must not be negative"},
		{o.Regularization >= 0 && o.Regularization <= 1e6, "regularization must be from 0 to 1e6"},
	} {
		if !rule.holds {
			return fault.Errorf(fault.InvalidField, "%s", rule.detail)
		}
	}
	return nil
}
