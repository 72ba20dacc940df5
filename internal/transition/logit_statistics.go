package transition

// LogitStatistics is the gradient and the Hessian of a logit's expected log-likelihood, in standardised features.
//
// Take x to be a 1 followed by the features of a row, and p to be the probabilities of the moves out of some state there,
// of which n are expected. For each state it holds these sums over the rows, which single out no reference:
//
//	count(j)
//	gradient(j) = Σ (count(j) − n·p(j))·x
//	covariance(j,k) = Σ n·p(j)·p(k)·x·xᵀ, for k < j, as an upper triangle
//
// A move that lies on MinProbability does not depend on the logit, and is left out.
type LogitStatistics struct {
	Values        []float64
	states, width int
}

// pairs is the number of ways to choose two of n.
func pairs(n int) int { return n * (n - 1) / 2 }

// LogitStatisticsSize is the length of the values. It is 0 without features.
func LogitStatisticsSize(states, features int) int {
	if features == 0 {
		return 0
	}
	return states * (states*(2+features) + pairs(states)*pairs(2+features))
}

// Statistics views some values as those of the logit.
func (l Logit) Statistics(values []float64) LogitStatistics {
	return LogitStatistics{values, l.States, 1 + l.Design.Len()}
}

// of gives a state's counts, gradients and covariances.
func (s *LogitStatistics) of(from int) (counts, first, second []float64) {
	size := s.states*(1+s.width) + pairs(s.states)*pairs(s.width+1)
	own := s.Values[from*size:][:size]
	return own[:s.states], own[s.states:][:s.states*s.width], own[s.states*(1+s.width):]
}

// AddMoves adds K×K counts of moves, which need not be integers, at a row of some features where the matrix is a.
// Features that are nil stand for the typical covariates.
func (s LogitStatistics) AddMoves(counts []float64, a Matrix, features [][]float64, row int) {
	x := func(f int) float64 {
		if f == 0 {
			return 1
		}
		return features[f-1][row]
	}
	width := 1 + len(features)
	for from := range s.states {
		sums, first, second := s.of(from)
		p, own, total := a.Row(from), counts[from*s.states:][:s.states], 0.0
		for to, count := range own {
			if p[to] > MinProbability {
				total += count
			}
		}
		for to, count := range own {
			if p[to] <= MinProbability {
				continue
			}
			sums[to] += count
			for f := range width {
				first[to*s.width+f] += (count - total*p[to]) * x(f)
			}
			for other := range to {
				for f := 0; p[other] > MinProbability && f < width; f++ {
					for g := f; g < width; g++ {
						second[s.place(to, other, f, g)] += total * p[to] * p[other] * x(f) * x(g)
					}
				}
			}
		}
	}
}

// place finds an entry among a state's covariances, for k < j and f ≤ g.
func (s *LogitStatistics) place(j, k, f, g int) int {
	return (pairs(j)+k)*pairs(s.width+1) + f*s.width - pairs(f) + g - f
}

// Count is the expected number of a move, at the rows where it is above MinProbability.
func (s LogitStatistics) Count(from, to int) float64 {
	counts, _, _ := s.of(from)
	return counts[to]
}

// Counts writes them all, as a K×K matrix.
func (s LogitStatistics) Counts(out []float64) {
	for move := range out {
		out[move] = s.Count(move/s.states, move%s.states)
	}
}

// Gradient is the derivative by a coefficient of a move: its log-odds for f = 0, and otherwise standardised slope f−1.
// By Fisher's identity it is also that of the log-likelihood.
func (s LogitStatistics) Gradient(from, to, f int) float64 {
	_, first, _ := s.of(from)
	return first[to*s.width+f]
}

// Information is minus the second derivative by coefficient f of the move to j and coefficient g of the move to k.
func (s LogitStatistics) Information(from, j, f, k, g int) (sum float64) {
	_, _, second := s.of(from)
	f, g = min(f, g), max(f, g)
	if j != k {
		return -second[s.place(max(j, k), min(j, k), f, g)]
	}
	for other := range s.states { // p·(1−p) as a sum, which loses no digits where p is near 1
		if other != j {
			sum += second[s.place(max(j, other), min(j, other), f, g)]
		}
	}
	return sum
}
