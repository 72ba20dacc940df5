package fit_test

import (
	"slices"
	"testing"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/series"
)

func alignedTo(o fit.Request, previous model.Params) fit.Request {
	o.AlignTo = &fit.Previous{ID: "previous", Params: previous}
	return o
}

func reordered(t *testing.T, m *model.Model, order ...int) model.Params {
	t.Helper()
	out, err := m.Reordered(nil, order)
	hmmtest.OK(t, err)
	return out.Params()
}

// levels is a model of lasting states with some means, and variance 1.
func levels(means ...float64) model.Params {
	states := len(means)
	return model.Params{
		Start: slices.Repeat([]float64{1 / float64(states)}, states), Transition: hmmtest.Sticky(states, 20),
		Emission: emission.Params{Spec: emission.Spec{Type: emission.Gaussian, Covariance: emission.Diagonal}, Fields: map[string]emission.Tensor{
			"means":       {Shape: []int{states, 1}, Values: means},
			"covariances": {Shape: []int{states, 1}, Values: slices.Repeat([]float64{1}, states)},
		}},
	}
}

func previousStates(r *fit.Result) (states []int) {
	for _, m := range r.Alignment.Matches {
		states = append(states, m.Previous)
	}
	return states
}

func TestAlignmentUndoesAPermutationInEveryFamily(t *testing.T) {
	for _, family := range hmmtest.All {
		t.Run(family.String(), func(t *testing.T) {
			truth, data := regimes(family, 3, 300, 200)
			o := options(family, 3)
			o.Restarts, o.MaxIterations, o.Initial = 1, 15, truth
			earlier := solved(t, data, o)
			previous := reordered(t, earlier.Model, 2, 0, 1)
			previous.StateNames = []string{"c", "a", "b"}
			o.MaxIterations, o.Initial = 0, model.Params{} // so that the previous model itself wins
			r := solved(t, data, alignedTo(o, previous))
			if gain := r.LogLikelihood - earlier.LogLikelihood; gain < -1e-3 || gain > 0.1 && !family.Dwell { // whose sizes are now free
				t.Errorf("the log-likelihood changed by %v", gain)
			}
			for k, m := range r.Alignment.Matches {
				if m.Previous != k || m.Similarity() < 0.99 || r.Model.Names[k] != previous.StateNames[k] {
					t.Errorf("state %d is %q and matches %+v", k, r.Model.Names[k], m)
				}
			}
		})
	}
}

func TestAllOfAResultFollowsTheAlignedOrder(t *testing.T) {
	data, o := hmmtest.Seeded(1).Sample(levels(0, 4, 9), 400), options(hmmtest.Scalar, 3)
	o.KeepStates, o.KeepUncertainty, o.BootstrapReplicates, o.Confidence = true, true, 8, 0.5
	cold, r, source := solved(t, data, o), solved(t, data, alignedTo(o, levels(9, 0, 4))), []int{2, 0, 1}
	for k, from := range source {
		got := []float64{r.Model.Emission.Block(k)[0], r.Model.Evidence.Rows[k], r.Diagnostics.States[k].Occupancy}
		want := []float64{cold.Model.Emission.Block(from)[0], cold.Model.Evidence.Rows[from], cold.Diagnostics.States[from].Occupancy}
		hmmtest.Near(t, "a state", got, want, 1e-3)
	}
	if !slices.EqualFunc(r.Path.States, cold.Path.States, func(k, from uint16) bool { return source[k] == int(from) }) {
		t.Error("the path has other numbers")
	}
	first := 0
	for _, array := range r.Bootstrap.Arrays {
		for k := 0; array.Name == "emission.means" && k < 3; k++ {
			mean := r.Model.Emission.Block(k)[0]
			hmmtest.Near(t, "bounds", []float64{10 + r.Bootstrap.Lower[first+k], 10 + r.Uncertainty.Lower[first+k]}, []float64{10 + mean, 10 + mean}, 0.05)
		}
		first += array.Len()
	}
	if warned(r, "state_changed") || warned(r, "states_renumbered") {
		t.Errorf("warned of %v", r.Warnings)
	}
}

func TestStatesAreMatchedByMeaning(t *testing.T) {
	for name, c := range map[string]struct {
		previous, now, want []float64
		matches             []int
		warning             string
	}{
		"a regime gives way to another": {[]float64{5, 0, 10}, []float64{5, 10, 20}, []float64{5, 20, 10}, []int{0, 1, 2}, "state_changed"},
		"all drift":                     {[]float64{10, 0}, []float64{6, 16}, []float64{16, 6}, []int{0, 1}, "state_changed"},
		"all leap":                      {[]float64{10, 20, 0}, []float64{100, 110, 120}, []float64{110, 120, 100}, []int{0, 1, 2}, "state_changed"},
		"more states":                   {[]float64{20, 5}, []float64{0, 5, 10, 20}, []float64{20, 5, 0, 10}, []int{0, 1, fit.Unmatched, fit.Unmatched}, ""},
		"fewer states":                  {[]float64{20, 10, 0}, []float64{0, 20}, []float64{20, 0}, []int{0, 2}, "states_renumbered"},
	} {
		t.Run(name, func(t *testing.T) {
			data, previous := hmmtest.Seeded(2).Sample(levels(c.now...), 600), levels(c.previous...)
			previous.StateNames = []string{"a", "b", "c"}[:len(c.previous)]
			o := options(hmmtest.Scalar, 0)
			o.StateRange, o.ExtendRange = []int{len(c.now) - 1, len(c.now)}, false
			r := fitted(t, data, alignedTo(o, previous))
			for k, want := range c.want {
				name := model.DefaultName(k)
				if c.matches[k] != fit.Unmatched {
					name = previous.StateNames[c.matches[k]]
				}
				if mean := r.Model.Emission.Block(k)[0]; mean < want-0.5 || mean > want+0.5 || r.Model.Names[k] != name {
					t.Errorf("state %d is %q at %v, not %q at %v", k, r.Model.Names[k], mean, name, want)
				}
			}
			if !slices.Equal(previousStates(r), c.matches) || len(r.Alignment.Dropped) != max(0, len(c.previous)-len(c.now)) {
				t.Errorf("the alignment is %+v", r.Alignment)
			}
			for _, code := range []string{"state_changed", "states_renumbered"} {
				if warned(r, code) != (code == c.warning) {
					t.Errorf("warned of %v", r.Warnings)
				}
			}
		})
	}
}

func TestStatesThatDifferOnlyInTheirMovesAreMatched(t *testing.T) {
	cycle := func(means ...float64) model.Params {
		p := levels(means...)
		p.Transition = [][]float64{{0.1, 0.89, 0.01}, {0.01, 0.1, 0.89}, {0.89, 0.01, 0.1}}
		return p
	}
	data := hmmtest.Seeded(3).Sample(cycle(0, 0, 8), 600)
	for _, previous := range []model.Params{cycle(0, 0, 8), cycle(0, 8, 0), cycle(8, 0, 0)} {
		r := fitted(t, data, alignedTo(options(hmmtest.Scalar, 3), previous))
		for k := range 3 {
			if row := r.Model.Transition.Row(k); row[(k+1)%3] < 0.7 || r.Alignment.Matches[k].Similarity() < 0.9 {
				t.Errorf("state %d moves by %v, and matches %+v", k, row, r.Alignment.Matches[k])
			}
		}
	}
}

func TestAlignedFitIsNoWorseThanColdOrWarm(t *testing.T) {
	coldLost, warmLost := false, false
	for seed := range 12 {
		random := hmmtest.Seeded(seed)
		truth := levels(0, 4, 8, 12, 30)
		data, o := random.Sample(truth, 200), options(hmmtest.Scalar, 4)
		o.Emission.Covariance, o.Restarts = emission.Diagonal, 1
		previous := levels(random.Between(0, 4), random.Between(0, 8), random.Between(8, 30), random.Between(12, 30))
		r, cold := solved(t, data, alignedTo(o, previous)), solved(t, data, o)
		o.Initial = previous
		warm := solved(t, data, o)
		for _, rival := range []*fit.Result{cold, warm} {
			if r.LogLikelihood < rival.LogLikelihood-1e-3 && !rival.Restarts[0].Collapsed {
				t.Errorf("seed %d: %v is below %v from %s", seed, r.LogLikelihood, rival.LogLikelihood, rival.Restarts[0].Start)
			}
		}
		coldLost, warmLost = coldLost || cold.LogLikelihood < r.LogLikelihood-1, warmLost || warm.LogLikelihood < r.LogLikelihood-1
	}
	if !coldLost || !warmLost {
		t.Error("the cases do not need both kinds of start")
	}
}

func TestPreviousModelNeedNotScoreTheData(t *testing.T) {
	chain := func(symbols []string, probabilities ...float64) model.Params {
		p := levels(0, 0)
		p.Emission = emission.Params{
			Spec:   emission.Spec{Type: emission.Discrete, Symbols: symbols},
			Fields: map[string]emission.Tensor{"probabilities": {Shape: []int{2, len(symbols)}, Values: probabilities}},
		}
		return p
	}
	data := hmmtest.Seeded(4).Sample(chain([]string{"a", "b", "c"}, 0.85, 0.1, 0.05, 0.1, 0.85, 0.05), 500)
	oneWay := chain([]string{"a", "b", "c"}, 0, 0.9, 0.1, 0.9, 0, 0.1)
	oneWay.Transition = [][]float64{{0.9, 0.1}, {0, 1}}
	for name, previous := range map[string]model.Params{
		"other symbols":      chain([]string{"z", "b", "a"}, 0.05, 0.85, 0.1, 0.05, 0.1, 0.85),
		"impossible symbols": chain([]string{"a", "b", "c"}, 0.1, 0.9, 0, 0.9, 0.1, 0),
		"impossible moves":   oneWay,
	} {
		plan, err := newPlan(data, alignedTo(options(hmmtest.Discrete, 2), previous))
		hmmtest.OK(t, err)
		r, err := plan.Run(nil, new(fit.Progress))
		hmmtest.OK(t, err)
		if e := &r.Model.Emission; e.Block(0)[1] < 0.7 || e.Block(1)[0] < 0.7 || warned(r, "state_changed") {
			t.Errorf("%s: the emissions are %v, with %+v", name, e.Values, r.Alignment)
		}
	}
}

func TestConstraintsOutrankAlignment(t *testing.T) {
	data := hmmtest.Seeded(5).Sample(levels(0, 5, 10), 300)
	previous := levels(10, 5, 0)
	previous.StateNames = []string{"high", "middle", "low"}
	labelled := alignedTo(options(hmmtest.Scalar, 3), previous)
	labelled.Labels = slices.Repeat([]int32{series.Unlabelled}, data.Len())
	for row, x := range data.Columns[0].Values {
		if x < 1 {
			labelled.Labels[row] = 0
		}
	}
	r := solved(t, data, labelled)
	if !slices.Equal(r.Model.Names, []string{"low", "high", "middle"}) || !warnedOf(r, "states_renumbered", "2 is now 0") {
		t.Errorf("the states are %q, with %v", r.Model.Names, r.Warnings)
	}
}

func TestAlignmentRefusesOtherQuantities(t *testing.T) {
	data := hmmtest.Seeded(6).Sample(levels(0, 5), 50)
	o := options(hmmtest.Scalar, 2)
	o.Recipe.Columns = []string{"flow"}
	transformed, renamed := levels(0, 5), levels(0, 5)
	transformed.Recipe.Transform, renamed.Recipe.Columns = series.Log, []string{"level"}
	for mention, previous := range map[string]model.Params{
		"transform log":   transformed,
		`columns "level"`: renamed,
		"has 2 columns":   hmmtest.Seeded(1).Regimes(hmmtest.Diagonal, 2),
		"is poisson":      hmmtest.Seeded(1).Regimes(hmmtest.Poisson, 2),
	} {
		_, err := newPlan(data, alignedTo(o, previous))
		hmmtest.Refused(t, err, fault.InvalidField, mention)
	}
}

func TestAlignedFitIsDelegatedWhole(t *testing.T) {
	defer fit.DelegateEverything()()
	family := hmmtest.Scalar.SemiMarkov()
	previous, data := regimes(family, 2, 200, 100)
	o := alignedTo(options(family, 2), previous)
	o.MaxIterations, o.ValidationFraction, o.Refit = 10, 0.3, true
	checkDelegation(t, data, o)
}
