package emission

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/series"
)

// Support is the values that a family can emit.
type Support struct {
	Name     string
	Min, Max float64

	Continuous  bool // otherwise the values are integers
	Categorical bool // a state is a probability for each category, and has no quantiles
	Symbolic    bool // cells are text, which is coded by its place in an alphabet
	Circular    bool // the values are angles in radians
	Binary      bool // the values are 0 and 1, which may be written as false and true
	Trials      bool // the cells of a row share out a number of trials, so the row is complete or missing

	zero    bool   // 0 is allowed too, though it is below Min
	problem string // completes "the value …" for one outside the support
	// advise, unless it is nil, says what to do about such a value, if it or its column shows that.
	advise func(x float64, column []float64) string
	// link maps a continuous support to the scale on which widths compare, such as the log for positive
	// values. Widths on it must not depend on the data's units. Nil means the data's own scale.
	link func(float64) float64
}

// linkUnit is a width that is large on the scale of any link: on a log scale, a factor of e.
const linkUnit = 1

var (
	// Squares of larger numbers would overflow.
	reals = Support{Name: "real", Min: -1e140, Max: 1e140, Continuous: true, problem: "is beyond ±1e140"}
	// float64 does not hold larger counts exactly.
	counts = Support{Name: "count", Max: 1 << 53, problem: "is not a count (a whole number from 0 to 2^53)", advise: adviseOnSign}
)

// IsReal reports whether the support is the whole real line, which no transform of the data can leave.
func (s *Support) IsReal() bool { return s.Min == reals.Min && s.Continuous }

// excludes is false for a missing cell.
func (s *Support) excludes(x float64) bool {
	return x < s.Min && (x != 0 || !s.zero) || x > s.Max || !s.Continuous && x > math.Floor(x)
}

// check finds a cell that cannot be emitted, and says why.
func (s *Support) check(columns [][]float64) (row, column int, problem string) {
	for d := 1; s.Trials && d < len(columns); d++ {
		for row, x := range columns[d] {
			if missing := math.IsNaN(x); missing != math.IsNaN(columns[0][row]) {
				if !missing {
					d = 0
				}
				return row, d, "is missing, but a multinomial row is whole or missing"
			}
		}
	}
	for d, column := range columns {
		if s.Continuous && kernel.Within(column, s.Min, s.Max) {
			continue
		}
		for row, x := range column {
			if s.excludes(x) {
				return row, d, s.explain(x, column)
			}
		}
	}
	return 0, 0, ""
}

func (s *Support) explain(x float64, column []float64) string {
	if s.advise == nil {
		return s.problem
	}
	return strings.TrimSuffix(s.problem+"; "+s.advise(x, column), "; ")
}

// Emits reports whether a fit of the family would accept every cell of a column of numbers.
func (f *Family) Emits(column []float64) bool {
	support := &f.Support
	if f.TakesZeros {
		support = &positivesAndZero
	}
	_, _, problem := support.check([][]float64{column})
	return problem == ""
}

// offset is x − origin or, for angles, the shorter turn from one to the other.
func (s *Support) offset(x, origin float64) float64 {
	if s.Circular {
		return wrap(x - origin)
	}
	return x - origin
}

// same reports whether two numbers are one value.
func (s *Support) same(x, y float64) bool {
	return x == y || s.Circular && math.Abs(wrap(x-y)) < sameAngle
}

func (s *Support) linked(x float64) float64 {
	if s.link == nil {
		return x
	}
	return s.link(x)
}

// linkedWidth is the length on the link's scale of the interval that begins at x.
func (s *Support) linkedWidth(x, width float64) float64 {
	if s.link == nil {
		return width
	}
	return s.link(min(x+width, s.Max)) - s.link(x)
}

// Linked copies each column of numbers onto the scale on which states are best told apart: proportions of
// the row's trials, or else the link of the support. It gives nil for a column of symbols.
func (l *Layout) Linked(data *series.Data) [][]float64 {
	columns, totals := make([][]float64, len(data.Columns)), make([]float64, data.Len())
	for _, column := range data.Columns {
		floats.Add(totals, column.Values)
	}
	for d, column := range data.Columns {
		switch support := &l.Family(d).Support; {
		case column.Symbols != nil:
		case support.Trials:
			columns[d] = floats.DivTo(make([]float64, len(totals)), column.Values, totals)
		default:
			columns[d] = slices.Clone(column.Values)
			for i, x := range columns[d] {
				columns[d][i] = support.linked(x)
			}
			if l.hasZeros(d) {
				placeZeros(columns[d])
			}
		}
	}
	return columns
}

// TakesSteps reports whether the values may be the distances that a movement transform gives.
func (s *Support) TakesSteps() bool { return s.Continuous && !s.Circular }

// TakesTurns reports whether they may be its angles.
func (s *Support) TakesTurns() bool { return s.Circular || s.IsReal() }
