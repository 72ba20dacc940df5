package fit

import (
	"cmp"
	"slices"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/series"
)

// Request is a fit as its caller asked for it. Begin with Defaults.
type Request struct {
	series.Dataset
	Spec
	Options

	// Asked is nil unless the request refers to stored models. It is then the caller's own words, which identify
	// the request in place of Spec and Options, since those depend on what a name meant at the time. It is not stored.
	Asked []byte
}

// Defaults returns a request that names nothing.
func Defaults() Request {
	return Request{
		Spec:    Spec{Topology: Ergodic, Regularization: 1e-6},
		Options: Options{Criterion: BIC, ExtendRange: true, MaxStates: model.MaxStates, MaxIterations: 500, Tolerance: 1e-6, Accelerate: true},
	}
}

// Resolved is a valid request, with all that it left open settled. It never changes.
type Resolved struct {
	request Request // as it was asked, since that is what is stored and digested

	layout   *emission.Layout
	logit    *covariate.Design // of the transitions, or nil
	counts   []int             // the numbers of states that were asked for, ascending
	restarts int               // 0 if that depends on whether the initial parameters turn out to be a complete model
	sortKey  emission.SortKey

	nameLabels []int32 // see emission.Rows
}

// Resolve refuses with a *fault.Error a request that makes no sense. It allocates nothing in
// proportion to the rows, so that its caller can reserve the fit's Memory before NewPlan takes any.
func Resolve(request Request) (*Resolved, error) {
	counts := slices.Clone(request.StateRange)
	if request.States != 0 {
		counts = append(counts, request.States)
	}
	slices.Sort(counts)
	r := &Resolved{request: request, counts: slices.Compact(counts), restarts: request.Restarts}
	if err := cmp.Or(CheckStartType(request.StartType), request.validate(r.counts)); err != nil {
		return nil, err
	}
	var err error
	r.nameLabels, err = request.resolveLabels()
	if err != nil {
		return nil, err
	}
	if request.Responses.Observed() == 0 {
		return nil, errAllMissing
	}
	r.layout, err = request.resolveEmission(&request.Dataset)
	if err != nil {
		return nil, err
	}
	r.logit, err = request.resolveLogit(r.maxCount() + min(request.TestReplicates, 1))
	if err != nil {
		return nil, err
	}
	r.sortKey, err = request.resolveOrder(r.layout)
	if err != nil {
		return nil, err
	}
	if err := r.layout.CheckPseudocount(request.Pseudocounts.Emission); err != nil {
		return nil, err
	}
	// What a topology fills in does not make the initial parameters a complete model.
	if r.restarts == 0 && (request.Initial.Start == nil && request.StartType != StationaryStart || request.Initial.Transition == nil) {
		r.restarts = defaultRestarts
	}
	if r.nearlyCounted() {
		r.restarts = 1
	}
	return r, nil
}

var errAllMissing = fault.Errorf(fault.Unfittable, "observations: every row is missing")

// Request returns the request as it was asked.
func (r *Resolved) Request() Request { return r.request }

func (r *Resolved) maxCount() int { return r.counts[len(r.counts)-1] }

func (r *Request) validates() bool { return r.ValidationFraction != 0 || r.HeldOut != nil }

// ordered reports whether the caller may have numbered some states: by initial parameters, labels or a topology.
func (r *Request) ordered() bool {
	return r.hasInitial() || r.Labels != nil || r.Topology != Ergodic
}

func (r *Request) validate(counts []int) error {
	const maxPseudocount = 1e12
	priors := r.Pseudocounts
	semiMarkov := r.Dwell == NegativeBinomial
	stationary := r.StartType == StationaryStart
	within := func(x float64) bool { return x >= 0 && x <= maxPseudocount }
	for _, constraint := range []struct {
		holds  bool
		detail string
	}{
		{len(counts) > 0, "n_hidden_states must be at least 1, unless there is a state_range"},
		{r.States >= 0 && r.States <= model.MaxStates, "n_hidden_states must be from 1 to 65535"},
		{!slices.ContainsFunc(r.StateRange, func(k int) bool { return k < 1 || k > model.MaxStates }), "state_range must hold counts from 1 to 65535"},
		{slices.Contains([]Criterion{BIC, AIC, AICc, HeldOut}, r.Criterion), "criterion must be bic, aic, aicc or held_out"},
		{r.Restarts >= 0, "n_restarts must be at least 1"},
		{r.MaxIterations >= 0, "max_iterations must not be negative"},
		{r.Tolerance >= 0, "convergence_tol must not be negative"},
		{r.Regularization >= 0 && r.Regularization <= 1e6, "regularization must be from 0 to 1e6"},
		{r.ValidationFraction >= 0 && r.ValidationFraction < 1, "validation_fraction must be above 0 and below 1"},
		{r.ValidationFraction == 0 || r.HeldOut == nil, "send validation_fraction or validation_sequences, not both"},
		{r.Criterion != HeldOut || r.validates(), "criterion held_out needs validation_fraction or validation_sequences"},
		{!r.Refit || r.validates(), "refit needs validation_fraction or validation_sequences"},
		{r.StateRange == nil || !r.hasInitial(), "initial_params is for one number of states, so it cannot go with state_range"},
		{r.StateRange == nil || r.Labels == nil, "labels is for one number of states, so it cannot go with state_range"},
		{r.StateRange == nil || r.StateNames == nil, "state_names is for one number of states, so it cannot go with state_range"},
		{slices.Contains([]emission.Statistic{"", emission.Mean, emission.Variance}, r.OrderBy), "order_by must be mean or variance"},
		{r.Labels == nil || len(r.Labels) == r.Responses.Len(), "labels must have one entry for each row of the observations"},
		{slices.Contains([]Topology{Ergodic, LeftToRight, LeftToRightSkips}, r.Topology), "topology must be ergodic, left_to_right or left_to_right_skips"},
		{within(priors.Start) && within(priors.Transition) && within(priors.Emission), "pseudocounts must be from 0 to 1e12"},
		{r.Dwell == "" || r.Dwell == Geometric || semiMarkov, "dwell must be geometric or negative_binomial"},
		{!semiMarkov || slices.Max(append(counts, 0)) > 1, "dwell negative_binomial needs two or more states"},
		{!stationary || r.Initial.Start == nil && !r.fixesStart(), "start_type stationary derives the start from the transitions, so it cannot go with start in initial_params or fixed"},
		{!stationary || priors.Start == 0, "start_type stationary has no parameters, so it cannot go with pseudocounts.start"},
		{!stationary || r.Topology == Ergodic, "start_type stationary cannot go with a left-to-right topology, which would then begin in its last state"},
		{!stationary || !semiMarkov && r.Initial.Dwell == nil, "start_type stationary cannot go with dwell negative_binomial"},
		{!semiMarkov || r.Topology == Ergodic, "dwell negative_binomial cannot go with a topology, whose last state is never left"},
		{!semiMarkov || priors.Transition+r.Stickiness == 0, "dwell negative_binomial cannot go with stickiness or pseudocounts.transition"},
		{!semiMarkov || !r.fixesTransitions(), "dwell negative_binomial cannot go with fixed transitions"},
		{(r.Initial.Dwell != nil) == (semiMarkov && r.Initial.Transition != nil), "initial_params: dwell and transition go together, in a fit with dwell negative_binomial"},
		{r.BootstrapReplicates >= 0 && r.TestReplicates >= 0, "n_bootstrap and n_test_samples must not be negative"},
		{r.BootstrapReplicates == 0 && !r.KeepUncertainty || r.Confidence > 0 && r.Confidence < 1, "confidence must be strictly between 0 and 1"},
		{r.TestReplicates == 0 || !r.hasInitial(), "initial_params is for one number of states, so it cannot go with n_test_samples"},
		{r.TestReplicates == 0 || r.Labels == nil, "labels is for one number of states, so it cannot go with n_test_samples"},
		{r.TestReplicates == 0 || slices.Max(append(counts, 0)) < r.MaxStates, "n_test_samples fits one more state, which would be above the limit on states"},
		{within(r.Stickiness), "stickiness must be from 0 to 1e12"},
	} {
		if !constraint.holds {
			return fault.Errorf(fault.InvalidField, "%s", constraint.detail)
		}
	}
	return model.CheckNames(r.StateNames, r.States)
}

// Options says how to search for a model, and how to choose among numbers of states. Its tags are keys, as those of Spec are.
type Options struct {
	StateRange  []int     `cbor:"StateRange"` // counts to compare; the specification's own count joins them
	Criterion   Criterion `cbor:"Criterion"`
	ExtendRange bool      `cbor:"ExtendRange"`
	MaxStates   int       `cbor:"MostStates"` // beyond which a range is never extended

	Restarts      int     `cbor:"Restarts"`      // 0 means 10, or 1 if the initial parameters are a complete model
	MaxIterations int     `cbor:"MaxIterations"` // for each restart
	Tolerance     float64 `cbor:"Tolerance"`     // on the change in the objective; 0 runs MaxIterations updates
	Accelerate    bool    `cbor:"Accelerate"`
	Seed          int64   `cbor:"Seed"`

	ValidationFraction float64 `cbor:"ValidationFraction"` // of the rows, to hold out; or 0
	Refit              bool    `cbor:"Refit"`              // fit the chosen count again, to all the data

	BootstrapReplicates int `cbor:"BootstrapReplicates,omitzero"` // or 0 for no bootstrap
	TestReplicates      int `cbor:"TestReplicates,omitzero"`      // or 0 for no test against one more state

	// The parts of a Path that the result should have.
	KeepStates   bool `cbor:"KeepStates,omitzero"`
	KeepSegments bool `cbor:"KeepSegments,omitzero"`

	KeepUncertainty bool    `cbor:"KeepUncertainty,omitzero"`
	Confidence      float64 `cbor:"Confidence,omitzero"` // of any intervals
}

// KeepsPath reports whether the result has a Path.
func (o *Options) KeepsPath() bool { return o.KeepStates || o.KeepSegments }

// Criterion is what the number of states is chosen by.
type Criterion string

const (
	BIC     Criterion = "bic"
	AIC     Criterion = "aic"
	AICc    Criterion = "aicc"
	HeldOut Criterion = "held_out"
)

const defaultRestarts = 10
