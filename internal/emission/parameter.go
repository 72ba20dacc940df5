package emission

import "math"

// Parameter describes one named array of a family's parameters.
type Parameter struct {
	Name   string
	Extent Extent
	Domain Domain
	Role   Role

	least, greatest float64 // the range that a fit keeps it in, if that is narrower than the domain

	// A scalar family also gives these.
	initial    float64 // before the first update; a continuous location begins at an observed value instead
	coordinate coordinate
	linked     bool // it is a location on the scale of the support's link, such as the mean of a log
}

// Extent says how many entries a parameter has in one state.
type Extent string

const (
	PerColumn    Extent = "column"
	PerSymbol    Extent = "symbol"
	PerComponent Extent = "component"
	PerLag       Extent = "lag"        // column × lag × lagged column
	PerPart      Extent = "part"       // one for each column if the covariance is diagonal, and otherwise one
	AsCovariance Extent = "covariance" // a matrix, a diagonal or one number, as the covariance type says
)

// shape gives the dimensions of an extent.
func (s *Spec) shape(e Extent) []int {
	switch {
	case e == PerSymbol && s.Order > 0:
		return []int{s.contexts(), len(s.Symbols)}
	case e == PerSymbol:
		return []int{len(s.Symbols)}
	case e == PerComponent:
		return []int{s.Components}
	case e == PerLag:
		return []int{s.Columns, s.Order, s.Columns}
	case e == PerColumn, s.Covariance == Diagonal:
		return []int{s.Columns}
	case e == AsCovariance && s.Covariance != Spherical:
		return []int{s.Columns, s.Columns}
	}
	return nil
}

// Role says what a parameter does to its distribution. Most have none of these.
type Role string

const (
	// Location says where a state lies: its mean, or the probabilities of its categories.
	Location Role = "location"
	// Spread can narrow a continuous state to a point, where its likelihood has no bound. So it has a floor.
	Spread Role = "spread"
	// ZeroMass is the probability of a point mass at zero.
	ZeroMass Role = "zero_mass"
	// Slope is the coefficients of a regression, which a caller holds fixed all together or not at all.
	Slope Role = "slope"
)

// Domain is the values that a parameter may take.
type Domain struct {
	Kind     DomainKind
	Min, Max float64 // of each entry

	problem string // completes "the parameter …" for a value beyond those
}

// DomainKind is a kind of constraint.
type DomainKind string

// The kinds. In NonNegative, Probability and Probabilities, a zero that the caller gives stays zero.
const (
	Real             DomainKind = "real"
	Positive         DomainKind = "positive"
	NonNegative      DomainKind = "non_negative"
	Probability      DomainKind = "probability"       // each entry is from 0 to 1
	Probabilities    DomainKind = "probabilities"     // the entries sum to 1
	PositiveDefinite DomainKind = "positive_definite" // a symmetric matrix, or a variance
)

// maxParameter bounds the size of any parameter.
const maxParameter = 1e300

var (
	anyReal          = Domain{Kind: Real, Min: -maxParameter, Max: maxParameter}
	onSimplex        = Domain{Kind: Probabilities, Min: 0, Max: 1}
	positiveDefinite = Domain{Kind: PositiveDefinite, Min: -maxParameter, Max: maxParameter}
)

func (d *Domain) keepsZeros() bool {
	return d.Kind == NonNegative || d.Kind == Probability || d.Kind == Probabilities
}

// check refuses entries beyond the bounds of the domain.
func (p *Parameter) check(entries []float64) error {
	for _, x := range entries {
		if !(x >= p.Domain.Min && x <= p.Domain.Max) {
			return paramError{p, p.Domain.problem}
		}
	}
	return nil
}

// paramError says that a state's parameter is not valid.
type paramError struct {
	parameter *Parameter
	problem   string
}

func (e paramError) Error() string { return e.parameter.Name + " " + e.problem }

// coordinate maps a parameter to and from the whole real line, along which EM's steps are extrapolated.
// That of a Spread must be the standard deviation of a narrow state, on the scale of the support's link.
type coordinate struct{ encode, decode func(float64) float64 }

// inverseRoot is the coordinate of a parameter that acts like a precision, and is fitted within a range.
func inverseRoot(least, greatest float64) coordinate {
	return coordinate{
		encode: func(x float64) float64 { return 1 / math.Sqrt(x) },
		decode: func(y float64) float64 { return max(least, min(greatest, 1/(y*y))) },
	}
}
