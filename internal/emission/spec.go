package emission

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/fault"
)

// Covariance names the form of a Gaussian's covariance.
type Covariance string

// The forms. A tied covariance is a full one that all states share or, in a mixture, all components of a state.
const (
	Full      Covariance = "full"
	Diagonal  Covariance = "diagonal"
	Spherical Covariance = "spherical"
	Tied      Covariance = "tied"
)

var covariances = []Covariance{Full, Diagonal, Spherical, Tied}

// The limits of Spec.
const (
	MaxComponents = 64
	MaxOrder      = 24
	maxRegressors = 512
)

// Spec is all there is to know of an emission but its parameters.
type Spec struct {
	Type        Type         `cbor:"Type"`
	Covariance  Covariance   `cbor:"Covariance"`
	Columns     int          `cbor:"-"`
	Symbols     []string     `cbor:"Symbols"`
	Components  int          `cbor:"Components"`  // of a mixture in each state; 0 or 1 is none
	Order       int          `cbor:"Order"`       // of an autoregression
	ColumnTypes []ColumnType `cbor:"ColumnTypes"` // of mixed columns
	// Zeros is nil, or marks the columns of positive numbers that also have a probability of zero. FindZeros sets it.
	Zeros []bool `cbor:"-"`

	Covariates       *covariate.Formula `cbor:"Covariates,omitzero"`       // on which each state's location is regressed
	CovariateColumns []int              `cbor:"CovariateColumns,omitzero"` // the mixed columns that are regressed, ascending; nil means all
}

// ColumnType is the family of one of some mixed columns.
type ColumnType struct {
	Type    Type     `cbor:"Type"`
	Symbols []string `cbor:"Symbols"` // if its support is Symbolic
}

// SymbolsOf gives the alphabet of a column, or nil if it holds numbers.
func (s *Spec) SymbolsOf(column int) []string {
	if s.Type == Mixed {
		return s.ColumnTypes[column].Symbols
	}
	return s.Symbols
}

// Family gives the family of one column.
func (s *Spec) Family(column int) *Family {
	if s.Type == Mixed {
		return s.ColumnTypes[column].Type.Family()
	}
	return s.Type.Family()
}

// TakesNewtonSteps reports whether the update of some column's family may overshoot.
func (s *Spec) TakesNewtonSteps() bool {
	return s.hasGLM() || s.Type.Family().NewtonSteps || slices.ContainsFunc(s.ColumnTypes, func(c ColumnType) bool { return c.Type.Family().NewtonSteps })
}

// Skewed reports whether some column holds positive amounts, whose families have a long tail on one side.
func (s *Spec) Skewed() bool {
	for d := range s.Columns {
		if s.Family(d).Support.Name == positives.Name {
			return true
		}
	}
	return false
}

// Valid reports whether the options of s go together. Advice uses it to try a change before suggesting it.
func (s Spec) Valid() bool { return s.validate() == nil }

// validate also fills in the defaults.
func (s *Spec) validate() error {
	if forms := s.Type.Family().Covariances; forms != nil {
		s.Covariance = cmp.Or(s.Covariance, forms[0])
	}
	if s.Components == 1 {
		s.Components = 0
	}
	if problem := s.optionProblem(); problem != "" {
		return fault.Errorf(fault.InvalidField, "%s", problem)
	}
	var types []Type
	for _, column := range s.ColumnTypes {
		types = append(types, column.Type)
	}
	if err := CheckColumnTypes(s.Type, types); err != nil {
		return err
	}
	switch {
	case s.Type == Mixed && len(types) != s.Columns:
		return fault.Errorf(fault.InvalidField, "column_types must have one entry for each column")
	case s.Type.Family().Support.Symbolic && s.Columns != 1:
		return fault.Errorf(fault.InvalidData, "observations: %s data has one column, not %d; if each list is a sequence, send them as sequences; "+
			"for columns side by side, send emission_type %s, with %[1]s for each in column_types", s.Type, s.Columns, Mixed)
	}
	if problem := s.covariateProblem(); problem != "" {
		return fault.Errorf(fault.InvalidField, "%s", problem)
	}
	return nil
}

// optionProblem says which option the family does not take, or which is out of range.
func (s *Spec) optionProblem() string {
	onlyFor := func(option string, takes func(*Family) bool) string {
		return option + " is only for emission_type " + list(Types(takes), "and")
	}
	f := s.Type.Family()
	takesCovariance := s.Covariance == "" || slices.Contains(f.Covariances, s.Covariance)
	switch {
	case !s.Type.Valid():
		return fmt.Sprintf("emission_type %q is not %s", s.Type, list(append(Types(func(*Family) bool { return true }), Mixed), "or"))
	case !takesCovariance && f.Covariances == nil:
		return onlyFor("covariance_type", func(f *Family) bool { return f.Covariances != nil })
	case !takesCovariance && len(f.Covariances) < len(covariances):
		return fmt.Sprintf("covariance_type must be %s for emission_type %s", list(f.Covariances, "or"), s.Type)
	case !takesCovariance:
		return fmt.Sprintf("covariance_type %q is not %s", s.Covariance, list(covariances, "or"))
	case s.Symbols != nil && !f.Support.Symbolic:
		return onlyFor("symbols", func(f *Family) bool { return f.Support.Symbolic })
	case s.Components != 0 && !f.TakesComponents:
		return onlyFor("n_components", func(f *Family) bool { return f.TakesComponents })
	case s.Order != 0 && !f.TakesOrder:
		return onlyFor("ar_order", func(f *Family) bool { return f.TakesOrder })
	case s.Components < 0 || s.Components > MaxComponents:
		return fmt.Sprint("n_components must be from 1 to ", MaxComponents)
	case s.Order < 0 || s.Order > MaxOrder:
		return fmt.Sprint("ar_order must be from 0 to ", MaxOrder)
	case s.Order*s.Columns > maxRegressors:
		return fmt.Sprint("ar_order times the number of columns must be at most ", maxRegressors)
	case s.IsSymbolChain() && s.contexts()*len(s.Symbols) > MaxSymbolTable:
		return fmt.Sprintf("ar_order %d is too high for %s: their number to the power of ar_order + 1 must be at most %d", s.Order, fault.Count(len(s.Symbols), "symbol"), MaxSymbolTable)
	case s.Order > 0 && s.Components > 0:
		return "ar_order cannot go with n_components"
	}
	return ""
}

// CheckColumnTypes validates the families of mixed columns, which are nil for any other type. NewLayout
// calls it, and so may a caller that needs the types in order to read the data.
func CheckColumnTypes(t Type, columns []Type) error {
	if d := slices.IndexFunc(columns, func(own Type) bool { return !own.Valid() }); d >= 0 {
		return fault.Errorf(fault.InvalidField, "column_types[%d] is %.40q, which is not a family", d, columns[d])
	}
	if (t == Mixed) != (columns != nil) {
		return fault.Errorf(fault.InvalidField, "column_types goes with emission_type mixed, and each needs the other")
	}
	if d := slices.IndexFunc(columns, func(own Type) bool { return !own.Family().InMixed }); d >= 0 {
		return fault.Errorf(fault.InvalidField, "column_types[%d] is %.40q, not %s",
			d, columns[d], list(Types(func(f *Family) bool { return f.InMixed }), "or"))
	}
	return nil
}

// CheckFittable refuses a Spec that is valid in a stored model, but whose states no data could tell apart.
func (s *Spec) CheckFittable() error {
	if s.Type.Family().Support.Trials && s.Columns == 1 {
		return fault.Errorf(fault.InvalidData, "observations: a %s row counts two or more categories, and one column says nothing; "+
			"for a column of symbols use emission_type=%s, and for one of counts emission_type=%s", s.Type, Discrete, Poisson)
	}
	return nil
}

// ColumnField is the name of a field of one of some mixed columns.
func ColumnField(column int, name string) string { return fmt.Sprintf("columns[%d].%s", column, name) }

// CheckTrials validates the total of each row of a sample, which is 0 unless the support has Trials.
func (s *Spec) CheckTrials(trials int) error {
	const maxTrials = math.MaxInt32 // far beyond it, binomial draws lose their precision
	switch takesTrials := s.Type.Family().Support.Trials; {
	case takesTrials && (trials < 1 || trials > maxTrials):
		return fault.Errorf(fault.InvalidField, "trials, the total of a row, is required for a %s model, from 1 to %d", s.Type, maxTrials)
	case !takesTrials && trials != 0:
		return fault.Errorf(fault.InvalidField, "trials is only for a %s model", list(Types(func(f *Family) bool { return f.Support.Trials }), "or"))
	}
	return nil
}
