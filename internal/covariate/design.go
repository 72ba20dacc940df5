package covariate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// Design computes the features of a formula. It is safe for concurrent use.
//
// A model holds its other parameters at the typical covariates, and its slopes in the covariates' own units. Whatever computes
// with them uses standardised features, (feature − Origins[f]) / Units[f], whose slopes are the model's times Units[f]. Those
// features are 0 at the typical covariates, and within ±1 over the range of the training data, whatever its units.
type Design struct {
	*Formula
	Field          string   // that gave the terms, for messages
	Names          []string // of the features: "temp^2", "season=winter", "cos(hour/24)"
	Origins, Units []float64

	factors  []factor // of all the terms
	features []feature
}

// feature is a product of basis functions.
type feature []basis

// basis is one of the functions that a factor stands for.
type basis struct {
	variable        int // its place in the formula
	name            string
	of              func(x float64) float64
	least, greatest float64 // over the variable's range
}

// maxFeature keeps the square of a standardised feature, and its product with a slope, finite.
const maxFeature = 1e100

// NewDesign validates a formula, which may come from a caller. It returns nil for none.
func NewDesign(field string, formula *Formula) (*Design, error) {
	if formula == nil {
		return nil, nil
	}
	terms, err := parseTerms(field, formula.Terms)
	if err := cmp.Or(err, formula.check(field, terms)); err != nil {
		return nil, err
	}
	d := &Design{Formula: formula, Field: field, factors: slices.Concat(terms...)}
	for _, t := range terms {
		if err := d.addTerm(t); err != nil {
			return nil, err
		}
	}
	for _, f := range d.features {
		name, origin, unit := d.measure(f)
		if !(math.Abs(origin) < math.MaxFloat64 && unit < math.MaxFloat64) {
			return nil, fault.Errorf(fault.InvalidData, "%s: %.80q is too large for a 64-bit float", field, name)
		}
		d.Names, d.Origins, d.Units = append(d.Names, name), append(d.Origins, origin), append(d.Units, cmp.Or(unit, 1))
	}
	return d, nil
}

func (f *Formula) check(field string, terms []term) error {
	refuse := func(format string, args ...any) error {
		return fault.Errorf(fault.InvalidModel, "%s: %s", field, fmt.Sprintf(format, args...))
	}
	factors := slices.Concat(terms...)
	if len(terms) == 0 {
		return refuse("terms is empty; leave the whole field out")
	}
	for _, factor := range factors {
		if f.variable(factor.name) == nil {
			return refuse("variables lacks %.40q, which a term uses", factor.name)
		}
	}
	for i, v := range f.Variables {
		switch {
		case f.variable(v.Name) != &f.Variables[i] || periodsOf(factors, v.Name) == nil:
			return refuse("variables has %.40q twice, or no term uses it", v.Name)
		case v.Values == nil && !(v.Min <= v.Max):
			return refuse("the min of %.40q is above its max", v.Name)
		case v.Values != nil && (v.Typical < 0 || int(v.Typical) >= len(v.Values)):
			return refuse("the typical value of %.40q is not among its values", v.Name)
		case len(slices.Compact(slices.Sorted(slices.Values(v.Values)))) < len(v.Values):
			return refuse("the values of %.40q repeat", v.Name)
		}
	}
	return nil
}

// addTerm adds every product of one basis function from each factor.
func (d *Design) addTerm(t term) error {
	products := []feature{nil}
	for _, f := range t {
		bases, err := d.basesOf(f)
		if err != nil {
			return err
		}
		if count := len(d.features) + len(products)*len(bases); count > MaxFeatures {
			return fault.Errorf(fault.InvalidField, "%s: with %.40q the terms have %d slopes, above the limit of %d; text has one for each value but one",
				d.Field, f.name, count, MaxFeatures)
		}
		var longer []feature
		for _, product := range products {
			for _, b := range bases {
				longer = append(longer, append(slices.Clip(product), b))
			}
		}
		products = longer
	}
	d.features = append(d.features, products...)
	return nil
}

func (d *Design) basesOf(f factor) (bases []basis, err error) {
	place := slices.IndexFunc(d.Variables, func(v Variable) bool { return v.Name == f.name })
	v := &d.Variables[place]
	switch {
	case v.Values != nil && f.needsNumbers():
		return nil, fault.Errorf(fault.InvalidData, "%s: %.40q holds text, such as %.40q, and a power or a cycle needs numbers", d.Field, v.Name, v.Values[0])
	case v.Values == nil && f.categorical:
		return nil, fault.Errorf(fault.InvalidModel, "%s: factor(%.40s) needs the variable's values", d.Field, v.Name)
	case len(v.Values) == 1:
		return nil, fault.Errorf(Collinear, "%s: %.40q is %.40q in every row, so its effect cannot be told from the intercept", d.Field, v.Name, v.Values[0])
	case v.Values != nil:
		for code := 1; code < len(v.Values); code++ {
			bases = append(bases, basis{place, v.Name + "=" + v.Values[code], indicator(code), 0, 1})
		}
		return bases, nil
	case f.period > 0:
		// The remainder is exact, so the phase keeps its digits however large x is.
		angle := func(x float64) float64 { return 2 * math.Pi * math.Remainder(x, f.period) / f.period }
		argument := "(" + v.Name + "/" + strconv.FormatFloat(f.period, 'g', -1, 64) + ")"
		return []basis{
			{place, "cos" + argument, func(x float64) float64 { return math.Cos(angle(x)) }, -1, 1},
			{place, "sin" + argument, func(x float64) float64 { return math.Sin(angle(x)) }, -1, 1},
		}, nil
	}
	b := basis{variable: place, name: v.Name, of: power(f.power)}
	if f.power > 1 {
		b.name += "^" + strconv.Itoa(f.power)
	}
	extremes := []float64{b.of(v.Min), b.of(v.Max), b.of(max(v.Min, min(0, v.Max)))}
	b.least, b.greatest = slices.Min(extremes), slices.Max(extremes)
	return []basis{b}, nil
}

func indicator(code int) func(float64) float64 {
	return func(x float64) float64 {
		if x == float64(code) {
			return 1
		}
		return 0 * x // which keeps NaN
	}
}

func power(exponent int) func(float64) float64 {
	return func(x float64) float64 {
		product := x
		for range exponent - 1 {
			product *= x
		}
		return product
	}
}

// measure gives a feature's name, its value at the typical covariates, and how far from that it can lie within their ranges.
func (d *Design) measure(f feature) (name string, origin, unit float64) {
	var names []string
	origin = 1
	least, greatest := 1.0, 1.0
	for _, b := range f {
		corners := []float64{least * b.least, least * b.greatest, greatest * b.least, greatest * b.greatest}
		least, greatest = slices.Min(corners), slices.Max(corners)
		names, origin = append(names, b.name), origin*b.of(d.Variables[b.variable].Typical)
	}
	return strings.Join(names, ":"), origin, max(greatest-origin, origin-least)
}

// Len is the number of features. A nil design has none.
func (d *Design) Len() int {
	if d == nil {
		return 0
	}
	return len(d.features)
}

// Period is the longest of a variable's cycles. It is infinite if a term uses the variable otherwise, and 0 if none uses it.
func (d *Design) Period(name string) (longest float64) {
	if d == nil {
		return 0
	}
	for _, period := range periodsOf(d.factors, name) {
		longest = max(longest, cmp.Or(period, math.Inf(1)))
	}
	return longest
}

// Intercept moves a linear predictor from the typical covariates to where every feature is 0.
func (d *Design) Intercept(atTypical float64, slopes []float64) float64 {
	for f, origin := range d.Origins {
		atTypical -= slopes[f] * origin
	}
	return atTypical
}

// Features gives a column for each standardised feature of some data. It refuses an unseen value, and a missing one
// unless spared reports that the row does without, in which case the feature is 0. Spared may be nil.
func (d *Design) Features(w *pool.Worker, data *series.Data, spared func(row int) bool) ([][]float64, error) {
	variables := make([][]float64, len(d.Variables))
	for i := range d.Variables {
		w.Poll()
		var err error
		variables[i], err = d.bind(&d.Variables[i], data, spared)
		if err != nil {
			return nil, err
		}
	}
	columns := make([][]float64, len(d.features))
	for f, product := range d.features {
		columns[f] = kernel.Aligned(nil, data.Len())
		for row := range columns[f] {
			w.PollAt(row)
			x := 1.0
			for _, b := range product {
				x *= b.of(variables[b.variable][row])
			}
			x = (x - d.Origins[f]) / d.Units[f]
			switch {
			case math.Abs(x) <= maxFeature:
				columns[f][row] = x
			case spared == nil || !spared(row):
				return nil, fault.Errorf(fault.InvalidData, "covariates: %s: %.80q is too large", data.Row(row), d.Names[f])
			}
		}
	}
	return columns, nil
}

// Bytes bounds what Features allocates for so many rows.
func (d *Design) Bytes(rows int) int {
	if d == nil {
		return 0
	}
	return 8 * (rows + kernel.Lanes) * (len(d.features) + len(d.Variables))
}

// Cost is about the multiply-adds of Features and CheckRank on so many rows.
func (d *Design) Cost(rows int) float64 {
	const perFeature = 64 // a feature is computed a cell at a time, and not in lanes
	return float64(rows) * float64(d.Len()*(perFeature+d.Len()/2))
}

// bind gives a variable's cells, with text as places among its values.
func (d *Design) bind(v *Variable, data *series.Data, spared func(row int) bool) ([]float64, error) {
	column := data.Covariate(v.Name)
	if column == nil {
		return nil, errAbsent(d.Field, v.Name)
	}
	for row, x := range column.Values {
		if math.IsNaN(x) && (spared == nil || !spared(row)) {
			return nil, fault.Errorf(fault.InvalidData, "covariates: %s: %.40q is missing, and %s needs it; fill it in, or leave out the row or the term",
				data.Row(row), v.Name, d.Field)
		}
	}
	if (column.Symbols == nil) != (v.Values == nil) {
		return nil, fault.Errorf(fault.InvalidData, "covariates: %.40q must be text in both the model and the data, or numbers in both", v.Name)
	}
	if v.Values == nil {
		return column.Values, nil
	}
	codes, values := make([]float64, len(column.Symbols)), slices.Clone(column.Values)
	for i, symbol := range column.Symbols {
		plain := series.PlainSymbol(symbol)
		codes[i] = float64(slices.IndexFunc(v.Values, func(value string) bool { return value == symbol || value == plain }))
	}
	for row, x := range values {
		if math.IsNaN(x) {
			continue
		}
		values[row] = codes[int(x)]
		if values[row] < 0 {
			return nil, fault.Errorf(fault.InvalidData, "covariates: %s: %.40q is %.40q, a value that the model has not seen; it knows %s",
				data.Row(row), v.Name, column.Symbols[int(x)], fault.Names(v.Values))
		}
	}
	return values, nil
}
