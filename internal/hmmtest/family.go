package hmmtest

import (
	"fmt"
	"slices"

	"github.com/hmmd/hmmd/internal/emission"
)

// Family is a kind of model with a width: the columns, or the symbols of a discrete one.
type Family struct {
	Type              emission.Type
	Covariance        emission.Covariance
	Width             int
	Components, Order int
	Dwell             bool
	Zeros             bool // positive values have a probability of zero
}

func family(t emission.Type, c emission.Covariance, width int) Family {
	return Family{Type: t, Covariance: c, Width: width}
}

// The families that tests pick by name.
var (
	Scalar           = family(emission.Gaussian, emission.Full, 1)
	Full             = family(emission.Gaussian, emission.Full, 3)
	Diagonal         = family(emission.Gaussian, emission.Diagonal, 2)
	Spherical        = family(emission.Gaussian, emission.Spherical, 2)
	Tied             = family(emission.Gaussian, emission.Tied, 3)
	Student          = family(emission.StudentT, emission.Full, 3)
	Discrete         = family(emission.Discrete, "", 4)
	Poisson          = family(emission.Poisson, "", 1)
	NegativeBinomial = family(emission.NegativeBinomial, "", 2)
	Multinomial      = family(emission.Multinomial, "", 3)
	Mixed            = family(emission.Mixed, "", len(MixedColumns))
)

// MixedColumns is the types of Mixed.
var MixedColumns = []emission.Type{emission.Gaussian, emission.Discrete, emission.Poisson, emission.StudentT, emission.NegativeBinomial}

// mixable goes on to every other family that can be mixed. A mixed Family takes as many as it is wide.
var mixable = slices.Concat(MixedColumns, emission.Types(func(f *emission.Family) bool { return f.InMixed && !slices.Contains(MixedColumns, f.Type) }))

// Families covers the plain types, their covariances, and both one table of counts and several.
var Families = slices.Concat(plain, others())

var plain = []Family{Scalar, Full, Diagonal, Spherical, Discrete, Poisson, family(emission.Poisson, "", 2), NegativeBinomial, Multinomial}

// Richer covers the other models, each with every covariance that it takes.
var Richer = []Family{
	Mixed, Tied, family(emission.Gaussian, emission.Tied, 1),
	Student, family(emission.StudentT, emission.Full, 1), family(emission.StudentT, emission.Diagonal, 2),
	Scalar.Mixture(2), Full.Mixture(2), Diagonal.Mixture(2), Spherical.Mixture(2), Tied.Mixture(2),
	Scalar.Lagged(2), Full.Lagged(2), Diagonal.Lagged(1), Spherical.Lagged(1),
	Scalar.SemiMarkov(), Poisson.SemiMarkov(), Mixed.SemiMarkov(), Diagonal.Lagged(1).SemiMarkov(), Tied.SemiMarkov(), Spherical.Mixture(2).SemiMarkov(),
}

// All is Families and Richer. A new family comes last, so that it changes no other's seed.
var All = slices.Concat(plain, Richer, others(), []Family{family(emission.Weibull, "", 2).WithZeros()})

// others gives two columns of each registered family that is not listed above, or five of flags, which say less.
func others() (found []Family) {
	for _, f := range emission.Families() {
		if !slices.ContainsFunc(slices.Concat(plain, Richer), func(listed Family) bool { return listed.Type == f.Type }) {
			width := 2
			if f.Support.Binary {
				width = 5
			}
			found = append(found, family(f.Type, "", width))
		}
	}
	return found
}

// Variants lists a mixed model of all that can be mixed, and each registered family with every valid choice of options, in one column and in three.
func Variants() []Family {
	variants := []Family{family(emission.Mixed, "", len(mixable))}
	for _, registered := range emission.Families() {
		forms := registered.Covariances
		if forms == nil {
			forms = []emission.Covariance{""}
		}
		for _, form := range forms {
			for _, width := range []int{1, 3} {
				if f := family(registered.Type, form, width); width > 1 || !registered.Support.Categorical {
					variants = append(variants, f, f.Mixture(2), f.Lagged(2))
				}
				if registered.TakesZeros {
					variants = append(variants, family(registered.Type, form, width).WithZeros())
				}
			}
		}
	}
	return slices.DeleteFunc(variants, func(f Family) bool { return !f.Spec().Valid() })
}

// Spec is that of the family's emissions.
func (f Family) Spec() emission.Spec {
	s := emission.Spec{Type: f.Type, Covariance: f.Covariance, Columns: f.Width, Components: f.Components, Order: f.Order}
	if f.Type.Family().Support.Symbolic {
		s.Columns, s.Symbols = 1, Seeded(1).Emission(f, 1).Symbols
	}
	if f.Zeros {
		s.Zeros = slices.Repeat([]bool{true}, f.Width)
	}
	if f.Type == emission.Mixed {
		s.ColumnTypes = Seeded(1).Emission(f, 1).ColumnTypes
	}
	return s
}

// Mixture is f with components in each state.
func (f Family) Mixture(components int) Family {
	f.Components = components
	return f
}

// Lagged is f as an autoregression.
func (f Family) Lagged(order int) Family {
	f.Order = order
	return f
}

// WithZeros is f with a probability of zero.
func (f Family) WithZeros() Family {
	f.Zeros = true
	return f
}

// SemiMarkov is f with dwell times.
func (f Family) SemiMarkov() Family {
	f.Dwell = true
	return f
}

func (f Family) String() string {
	name := fmt.Sprintf("%s%d%s", f.Type, f.Width, f.Covariance)
	if f.Components > 0 {
		name += fmt.Sprint("+mixture", f.Components)
	}
	if f.Order > 0 {
		name += fmt.Sprint("+ar", f.Order)
	}
	if f.Zeros {
		name += "+zeros"
	}
	if f.Dwell {
		name += "+dwell"
	}
	return name
}
