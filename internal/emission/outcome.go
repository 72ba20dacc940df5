package emission

// Outcome is what a column's likelihood is the probability or the density of. Likelihoods of different outcomes do not compare:
// a density changes with the unit of the data, and a probability does not.
type Outcome string

// Each outcome completes "the model gives …".
const (
	OfSymbol   Outcome = "the probability of a symbol"
	OfCount    Outcome = "the probability of a count"
	OfCategory Outcome = "the probability of a count given its row's total"
	OfValue    Outcome = "a density"
)

// Outcome gives that of a column. A family of positive values has one more: see ZeroIsPointMass.
func (s *Spec) Outcome(column int) Outcome {
	switch support := &s.Family(column).Support; {
	case support.Symbolic:
		return OfSymbol
	case support.Trials:
		return OfCategory
	case support.Continuous:
		return OfValue
	}
	return OfCount
}

// ZeroIsPointMass reports whether an exact zero in a continuous column has a probability, and not a density.
func (s *Spec) ZeroIsPointMass(column int) bool { return s.hasZeros(column) }

// Excludes reports whether a number lies outside what a column can emit. It is false for a missing cell.
func (l *Layout) Excludes(column int, x float64) bool { return l.partOf(column).support().excludes(x) }

// Admits reports whether it excludes none of some cells.
func (l *Layout) Admits(column int, cells []float64) bool {
	_, _, problem := l.partOf(column).support().check([][]float64{cells})
	return problem == ""
}
