package fit

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/transition"
)

// Selection is the comparison of numbers of states.
type Selection struct {
	Criterion Criterion `cbor:"Criterion"`
	BestByBIC int       `cbor:"BestByBIC"`
	BestByAIC int       `cbor:"BestByAIC"`
	// Margin is how far the runner-up is behind by the criterion, on the scale of −2·log-likelihood.
	// It is NaN if there is none.
	Margin     float64     `cbor:"Margin"`
	Added      []int       `cbor:"Added"` // counts by which the range was extended
	Candidates []Candidate `cbor:"Candidates"`
}

// Candidate is the best fit with one number of states.
type Candidate struct {
	Criteria
	Converged bool `cbor:"Converged"`
	// CutShort reports that the search stopped once this number could not win, so its likelihood is only a lower bound.
	CutShort bool `cbor:"CutShort,omitzero"`
	// Collapsed reports a state of too few rows, or a win that rests on a state's narrowness and was therefore denied.
	Collapsed bool `cbor:"Collapsed"`
	// Penalty is taken from the log-likelihood before candidates are compared, for states that sit on one value or on few rows.
	Penalty float64 `cbor:"Penalty"`
	// Log-likelihoods per observation. The held-out one is NaN without validation, and may be −Inf.
	Training float64 `cbor:"Training"`
	HeldOut  float64 `cbor:"HeldOut"`
}

// candidate is a search with one number of states, and its scores.
type candidate struct {
	summary      Candidate
	search       *search
	heldOutTotal float64
	heldOutRows  int
	degeneracy   string // in words, if there is a penalty

	tested      *model.Model // the model whose residuals were last tested, or nil
	portmanteau float64      // the p-value of that test
}

// selector fits candidates and compares them.
type selector struct {
	plan       *Plan
	progress   *Progress
	delegate   Delegate
	candidates []*candidate // by number of states
	added      []int
}

// choose fits the counts that were asked for, and more while the best lies at an edge.
func (s *selector) choose(w *pool.Worker) (*candidate, error) {
	for counts := s.plan.counts; len(counts) > 0; {
		fitted := make([]*candidate, len(counts))
		for i, states := range counts {
			search, err := s.plan.training.newSearch(w, states, s.progress, s.delegate)
			if err != nil {
				return nil, err
			}
			fitted[i] = &candidate{search: search}
		}
		fitAll := s.fitSideBySide
		if s.screens() {
			fitAll = s.screenAndFit
		}
		if err := fitAll(w, fitted); err != nil {
			return nil, err
		}
		counts = nil
		if s.plan.request.StateRange != nil && s.plan.request.ExtendRange {
			counts = slices.DeleteFunc(s.beyondBest(), func(count int) bool { return count > s.plan.extensionCap() })
		}
		s.added = append(s.added, counts...)
	}
	return s.ranked(s.plan.request.Criterion)[0], nil
}

func (s *selector) fitSideBySide(w *pool.Worker, candidates []*candidate) error {
	each := w.Each
	if s.delegate != nil {
		each = w.Together
	}
	err := each(len(candidates), func(w *pool.Worker, i int) error {
		return s.fit(w, candidates[len(candidates)-1-i]) // the slowest first
	})
	s.add(candidates...)
	return err
}

func (s *selector) add(candidates ...*candidate) {
	s.candidates = append(s.candidates, candidates...)
	slices.SortFunc(s.candidates, func(a, b *candidate) int { return a.summary.States - b.summary.States })
}

func (s *selector) fit(w *pool.Worker, c *candidate) (err error) {
	if err := c.search.find(w); err != nil {
		return err
	}
	best := c.search.ended[0]
	c.summary = Candidate{
		Criteria: c.search.criteria(c.search.logLikelihood), Converged: best.stop == Converged, Collapsed: best.degeneracy.Collapsed, Penalty: best.penalty,
		Training: c.search.logLikelihood / float64(c.search.observations), HeldOut: math.NaN(), CutShort: c.search.cutShort,
	}
	if c.summary.Penalty > 0 && s.plan.request.StateRange != nil {
		c.degeneracy, err = c.search.describeDegeneracy(w)
	}
	if s.plan.holdout != nil && err == nil {
		c.heldOutTotal, err = s.plan.holdout.score(w, c.search.model, c.search.logLikelihood)
		c.heldOutRows = s.plan.holdout.observations
		c.summary.HeldOut = c.heldOutTotal / float64(c.heldOutRows)
	}
	return err
}

// extensionCap is twice the largest count asked for, and at least four more.
func (r *Resolved) extensionCap() int {
	tested := min(r.request.TestReplicates, 1) // the test needs room for one more
	states := min(max(2*r.maxCount(), r.maxCount()+4), r.request.MaxStates-tested)
	for transition.CheckLogitSize(states+tested, r.logit.Len()) != nil {
		states--
	}
	return states
}

// beyondBest lists the neighbours of the best count that lie outside the range so far.
func (s *selector) beyondBest() (counts []int) {
	best := s.ranked(s.plan.request.Criterion)[0]
	if best == s.candidates[0] && best.summary.States > 1 {
		counts = append(counts, best.summary.States-1)
	}
	if best == s.candidates[len(s.candidates)-1] {
		counts = append(counts, best.summary.States+1)
	}
	return counts
}

// cost is a criterion on the scale of −2·log-likelihood, with the penalty; +Inf where it is undefined.
func (c *candidate) cost(by Criterion) float64 {
	penalty := c.summary.Penalty
	if by == HeldOut && penalty > 0 { // the held-out rows gain from a narrow state as the others do
		penalty *= float64(c.heldOutRows) / float64(c.search.observations)
	}
	cost := c.plainCost(by) + 2*penalty
	if math.IsNaN(cost) {
		return math.Inf(1)
	}
	return cost
}

func (c *candidate) plainCost(by Criterion) float64 {
	return map[Criterion]float64{BIC: c.summary.BIC, AIC: c.summary.AIC, AICc: c.summary.AICc, HeldOut: -2 * c.heldOutTotal}[by]
}

// ranked lists the candidates from the best.
func (s *selector) ranked(by Criterion) []*candidate {
	return slices.SortedStableFunc(slices.Values(s.candidates), func(a, b *candidate) int { return cmp.Compare(a.cost(by), b.cost(by)) })
}

func (s *selector) report(winner *candidate) (*Selection, []fault.Warning) {
	const clearMargin = 2 // a smaller difference in a criterion is conventionally no evidence
	by := s.plan.request.Criterion
	report := &Selection{by, s.ranked(BIC)[0].summary.States, s.ranked(AIC)[0].summary.States, math.NaN(), s.added, nil}
	var warnings []fault.Warning
	for _, c := range s.candidates {
		if c.summary.Penalty > 0 && c.plainCost(by) < winner.plainCost(by) {
			c.summary.Collapsed = true
			warnings = append(warnings, fault.Warnf("count_ruled_out",
				"the fit of %s is better by %s, but owes that to a state that shrank onto one value or a few rows: %s", fault.Count(c.summary.States, "state"), by.title(), c.degeneracy))
		}
		report.Candidates = append(report.Candidates, c.summary)
	}
	if s.plan.request.StateRange == nil {
		return report, nil
	}
	if len(s.added) > 0 {
		warnings = append(warnings, fault.Warnf("range_extended",
			"the best count was at the edge of state_range, which was extended to try %s (%d at most)", listCounts(s.added), s.plan.extensionCap()))
	}
	ranked := s.ranked(by)
	if len(ranked) > 1 {
		report.Margin = ranked[1].cost(by) - winner.cost(by)
	}
	switch beyond := s.beyondBest(); {
	case math.IsInf(winner.cost(by), 1):
		warnings = append(warnings, fault.Warnf("no_clear_minimum", "%s is undefined for every count, so the smallest was taken", by.title()))
	case len(beyond) > 0:
		wider := slices.Sorted(slices.Values(slices.Concat(s.plan.request.StateRange, s.added, beyond)))
		warnings = append(warnings, fault.Warnf("no_clear_minimum",
			"%s is best at %s, the edge of the range; a count beyond it (%s) may be better, so try state_range=%s",
			by.title(), fault.Count(winner.summary.States, "state"), listCounts(beyond), strings.ReplaceAll(listCounts(wider), " ", "")))
	case report.Margin < clearMargin:
		warnings = append(warnings, fault.Warnf("no_clear_minimum",
			"%s prefers %s to %d by only %.2f", by.title(), fault.Count(winner.summary.States, "state"), ranked[1].summary.States, report.Margin))
	}
	return report, warnings
}

// title names a criterion in a sentence.
func (by Criterion) title() string {
	return map[Criterion]string{BIC: "BIC", AIC: "AIC", AICc: "AICc", HeldOut: "the held-out likelihood"}[by]
}

func listCounts(counts []int) string { return fault.List(counts, len(counts), strconv.Itoa) }

// Criteria weighs a likelihood against the number of free parameters: by AIC (Akaike, 1974),
// BIC (Schwarz, 1978) and AICc (Hurvich and Tsai, 1989).
type Criteria struct {
	States        int     `cbor:"States"`
	Parameters    int     `cbor:"Parameters"`
	LogLikelihood float64 `cbor:"LogLikelihood"`
	AIC           float64 `cbor:"AIC"`
	BIC           float64 `cbor:"BIC"`
	AICc          float64 `cbor:"AICc"` // NaN where there are too few observations
}

func (s *search) criteria(logLikelihood float64) Criteria {
	return NewCriteria(s.space.States(), s.space.Free, s.observations, logLikelihood)
}

// NewCriteria gives those of a model with some states and free parameters, on some observed rows.
func NewCriteria(states, parameters, observations int, logLikelihood float64) Criteria {
	p, n, deviance := float64(parameters), float64(observations), -2*logLikelihood
	c := Criteria{states, parameters, logLikelihood, deviance + 2*p, deviance + p*math.Log(n), math.NaN()}
	if n > p+1 {
		c.AICc = c.AIC + 2*p*(p+1)/(n-p-1)
	}
	return c
}
