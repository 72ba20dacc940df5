package fit

import "github.com/hmmd/hmmd/internal/pool"

// A large alphabet traps EM: a rare symbol's probability in a state rests on the very rows that it is to assign, so it
// stays in the state that it began in. A pseudocount loosens that hold. The search climbs with one, and then withdraws it.

const minSparseSymbols = 100

// sparse reports whether some alphabet is so large that most of its symbols are rare in most states.
func (s *search) sparse() bool {
	const enoughRows = 20 // for each probability, at which few symbols are rare enough to stick
	return s.largestAlphabet() >= minSparseSymbols && s.space.States() > 1 && s.rowsPerProbability() < enoughRows &&
		s.request.Pseudocounts.Emission < s.climbingPseudocount()
}

func (r *Resolved) largestAlphabet() (symbols int) {
	if r.layout.IsSymbolChain() { // whose words stick as rare symbols do
		return r.layout.Size()
	}
	for d := range r.layout.Columns {
		symbols = max(symbols, len(r.layout.SymbolsOf(d)))
	}
	return symbols
}

func (s *search) rowsPerProbability() float64 {
	return float64(s.observations) / float64(s.largestAlphabet()*s.space.States())
}

// highestPseudocount is where annealing begins. More frees more symbols, but must not outweigh a state's own rows.
func (s *search) highestPseudocount() float64 {
	const limit = 0.4
	return min(limit, s.rowsPerProbability())
}

// climbingPseudocount is far lower, since over many updates a high one lets the large states starve the small.
func (s *search) climbingPseudocount() float64 {
	const fraction = 0.075
	return fraction * s.highestPseudocount()
}

// withPseudocount is the same search, with a pseudocount of its own on the emissions.
func (s *search) withPseudocount(pseudocount float64) *search {
	smoothed, space := *s, *s.space
	space.Estimator = space.Estimator.WithPseudocount(pseudocount)
	smoothed.space, smoothed.pseudocount = &space, pseudocount
	return &smoothed
}

// anneal takes a run through falling pseudocounts, and starts a run without any from there, or gives nil.
// The symbols then settle on their states one by one, which ends higher than if all did at once.
func (s *search) anneal(w *pool.Worker, r *run) (*run, error) {
	const halvings, passes = 5, 6 // slower annealing gains a few nats
	pseudocount := s.highestPseudocount()
	for range halvings {
		if pseudocount <= s.request.Pseudocounts.Emission || len(r.history) == 0 {
			break
		}
		smoothed := s.withPseudocount(pseudocount)
		r = smoothed.newRun(w, r.start, s.space.Copy(r.current))
		if err := smoothed.advance(w, []*run{r}, passes); err != nil {
			return nil, err
		}
		pseudocount /= 2
	}
	return s.resume(w, r.start, r.current), nil
}
