// Package emission holds what states emit: the registry of families, and each family's density and update.
//
// An emission is a product of parts that are independent given the state. Each part is one
// distribution over a group of columns, so a diagonal Gaussian is one part a column, and a missing
// cell drops out with its part.
//
// A family is a file with a Family and the methods of either scalar or distribution, and a line in
// families. Everything else is derived from those.
package emission

import (
	"slices"
)

// families is the registry, in the order in which messages and menus list it.
var families = []*Family{
	&gaussianFamily,
	&studentFamily,
	&gammaFamily,
	&weibullFamily,
	&logNormalFamily,
	&betaFamily,
	&vonMisesFamily,
	&wrappedCauchyFamily,
	&discreteFamily,
	&bernoulliFamily,
	&poissonFamily,
	&negativeBinomialFamily,
	&zeroInflatedPoissonFamily,
	&zeroInflatedNegativeBinomialFamily,
	&multinomialFamily,
}

// Type names a family, or Mixed.
type Type string

// Mixed gives each column a family of its own. It is not a family itself.
const Mixed Type = "mixed"

// Family describes a family of distributions. Callers must not change it.
type Family struct {
	Type       Type
	Title      string // for people
	Suits      string // the kind of data that it is for, in a few words
	Support    Support
	Parameters []*Parameter // without components or lags

	Covariances     []Covariance // the forms that it takes, the default first; nil if it has none
	TakesComponents bool         // n_components
	TakesOrder      bool         // ar_order
	InMixed         bool         // it may be one of some mixed columns
	TakesZeros      bool         // it is positive, and a column that holds zeros gets a probability of zero; see Spec.Zeros
	NewtonSteps     bool         // its update only steps towards the maximum, and may overshoot

	// Wider is the family to try when the data has heavier tails than this one allows, if there is one.
	Wider Type

	// Covariates shift the location of a linear family as it is, and that of one with a glm through a link.
	linear bool
	glm    *glmFamily

	// build gives the distribution of a valid Spec. If that covers fewer columns than the Spec, it is repeated across them.
	build func(f *Family, s *Spec) distribution
}

// Families lists the registered families.
func Families() []*Family { return slices.Clone(families) }

// unregistered takes no option and has no property.
var unregistered Family

// Family gives the type's descriptor. That of Mixed, or of an unknown type, is empty.
func (t Type) Family() *Family {
	for _, f := range families {
		if f.Type == t {
			return f
		}
	}
	return &unregistered
}

// Valid reports whether t is a family or Mixed.
func (t Type) Valid() bool { return t == Mixed || t.Family() != &unregistered }

// Types lists the families that have some property.
func Types(have func(*Family) bool) (types []Type) {
	for _, f := range families {
		if have(f) {
			types = append(types, f.Type)
		}
	}
	return types
}

// list joins one or more names as prose, such as "a, b or c".
func list[T ~string](names []T, conjunction string) string {
	switch len(names) {
	case 1:
		return string(names[0])
	case 2:
		return string(names[0]) + " " + conjunction + " " + string(names[1])
	}
	return string(names[0]) + ", " + list(names[1:], conjunction)
}
