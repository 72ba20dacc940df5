package emission

import (
	"fmt"
	"math"
	"slices"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// With covariates, a state's other parameters hold at the typical covariates, and its slopes shift the link of its location:
//
//	link(location(x)) = link(location) + Σ slope(f)·(feature(f) − origin(f))
//
// linearRegression does so for the identity link, and glm for the others. This file has what they share.

// Slopes names the field of the slopes, which is regressed column × feature for each state. Callers find it beside the emission.
const Slopes = covariate.OfEmissions + ".slopes"

var covariateSlopes = Parameter{Name: Slopes, Domain: Domain{Real, -maxParameter, maxParameter, "is beyond ±1e300"}, Role: Slope}

// path is the name of a field within a model.
func path(field string) string {
	if field == Slopes {
		return field
	}
	return "emission." + field
}

// regression is a distribution whose location depends on covariates.
type regression interface {
	// slopes gives those of each of its columns, in the covariates' own units.
	slopes(s state) []float64
	// atTypical is the linear predictor of one of its columns at the typical covariates.
	atTypical(s state, column int) float64
	// at writes the state without covariates that holds at some standardised features.
	at(out, s state, features []float64)
}

// TakesCovariates reports whether the family's location can be regressed on covariates.
func (f *Family) TakesCovariates() bool { return f.linear || f.glm != nil }

// Regressed lists the columns that depend on the covariates, ascending.
func (s *Spec) Regressed() []int {
	switch {
	case s.Covariates == nil:
		return nil
	case s.CovariateColumns != nil:
		return s.CovariateColumns
	}
	return numeric.Indices(s.Columns)
}

// covariateProblem says why the covariates cannot go with the other options, which are valid.
func (s *Spec) covariateProblem() string {
	switch columns := s.CovariateColumns; {
	case columns != nil && (s.Covariates == nil || s.Type != Mixed):
		return "emission_covariate_columns needs emission_covariates and emission_type mixed"
	case s.Covariates != nil && s.Components > 0:
		return "emission_covariates cannot go with n_components"
	case columns != nil && (len(columns) == 0 || columns[0] < 0 || columns[len(columns)-1] >= s.Columns ||
		!slices.IsSorted(columns) || len(slices.Compact(slices.Clone(columns))) < len(columns)):
		return fmt.Sprintf("the columns of emission_covariates must be one or more positions from 0 to %d, ascending, each once", s.Columns-1)
	}
	for _, d := range s.Regressed() {
		f := s.Family(d)
		if f.TakesCovariates() {
			continue
		}
		problem := fmt.Sprintf("emission_covariates is not for %s, only for %s", f.Type, list(Types((*Family).TakesCovariates), "and"))
		if f.Support.Symbolic {
			problem += "; for two symbols, send 0 and 1 as bernoulli"
		}
		if s.Type == Mixed {
			problem += fmt.Sprintf("; to leave out column %d, list the others in emission_covariate_columns", d)
		}
		return problem
	}
	return ""
}

// addDesign gives a layout the design of its covariates, if it has any, and the layout without them.
func (l *Layout) addDesign() (err error) {
	l.Design, err = covariate.NewDesign(covariate.OfEmissions, l.Covariates)
	if l.Design == nil {
		return err
	}
	plain := l.Spec
	plain.Covariates, plain.CovariateColumns = nil, nil
	l.Plain, err = NewLayout(plain)
	return err
}

// addSlopesField gathers the slopes of all the parts into one field.
func (l *Layout) addSlopesField() {
	slopes := Field{Name: Slopes, Parameter: &covariateSlopes, Shape: []int{len(l.Regressed()), l.Design.Len()}}
	l.Fields = slices.DeleteFunc(l.Fields, func(f Field) bool {
		if f.Parameter == &covariateSlopes {
			slopes.Positions = append(slopes.Positions, f.Positions...)
		}
		return f.Parameter == &covariateSlopes
	})
	if l.Design != nil {
		l.Fields = append(l.Fields, slopes)
	}
}

// At sets out to the emission without covariates that holds at one row's standardised features. It keeps any lags.
// Out may be empty, and its memory is reused from call to call. Without covariates, it is a copy of e.
func (e *Emission) At(out *Emission, features []float64) {
	plain := e.Layout
	if e.Design != nil {
		plain = e.Plain
	}
	if out.Layout != plain || out.States() != e.States() {
		*out = plain.Over(make([]float64, e.States()*plain.size))
	}
	out.worker = e.worker
	for k := range e.States() {
		for i := range e.parts {
			p := &e.parts[i]
			from, to := e.state(k, p), out.state(k, &plain.parts[i])
			copy(to.derived, from.derived)
			if p.regression != nil {
				p.regression.at(to, from, features)
			} else {
				copy(to.params, from.params)
			}
		}
	}
}

// Intercepts gives the link of each regressed column's location where every feature is 0, state by state.
func (e *Emission) Intercepts() (intercepts [][]float64) {
	for k := range e.States() {
		var row []float64
		for _, d := range e.Regressed() {
			p := e.partOf(d)
			row = append(row, e.Design.Intercept(p.regression.atTypical(e.state(k, p), d-p.column), e.slopesOf(k, d)))
		}
		intercepts = append(intercepts, row)
	}
	return intercepts
}

// slopesOf gives those of a regressed column in a state.
func (e *Emission) slopesOf(k, column int) []float64 {
	p := e.partOf(column)
	return p.regression.slopes(e.state(k, p))[(column-p.column)*e.Design.Len():][:e.Design.Len()]
}

// shiftOf is what some standardised features add to a linear predictor.
func shiftOf(d *covariate.Design, slopes, features []float64) (sum float64) {
	for f, x := range features {
		sum += slopes[f] * d.Units[f] * x
	}
	return sum
}

// shiftAt is shiftOf at a row of the data, and 0 in a column that is not regressed.
func (e *Emission) shiftAt(rows *Rows, k, column, row int) (sum float64) {
	if e.partOf(column).regression == nil {
		return 0
	}
	for f, slope := range e.slopesOf(k, column) {
		sum += slope * e.Design.Units[f] * rows.features[f][row]
	}
	return sum
}

// checkSlopes keeps linear predictors finite.
func checkSlopes(d *covariate.Design, slopes []float64) error {
	const maxSlope = 1e150 // standardised
	for i, slope := range slopes {
		if !(math.Abs(slope*d.Units[i%d.Len()]) <= maxSlope) {
			return paramError{&covariateSlopes, "is too large for the range of its covariate"}
		}
	}
	return nil
}

// bindFeatures computes the features of the data. A row needs none if all its regressed cells are missing.
func (r *Rows) bindFeatures(w *pool.Worker, data *series.Data) (err error) {
	if r.layout.Design == nil {
		return nil
	}
	regressed := r.layout.Regressed()
	r.features, err = r.layout.Design.Features(w, data, func(row int) bool {
		return !slices.ContainsFunc(regressed, func(d int) bool { return !math.IsNaN(data.Columns[d].Values[row]) })
	})
	return err
}

// appendFeatures appends those of one row.
func (r *Rows) appendFeatures(features []float64, row int) []float64 {
	for _, column := range r.features {
		features = append(features, column[row])
	}
	return features
}

// checkRank refuses terms that are collinear over the rows in which some regressed column is observed.
func (r *Rows) checkRank(w *pool.Worker, data *series.Data) error {
	checkedWhole := false
	for _, d := range r.layout.Regressed() {
		values := r.numbers(d)
		if r.layout.hasZeros(d) { // which have their own probability, whatever the covariates
			values = keepWhere(false, values)
		}
		whole := !hasMissing(values)
		if whole && checkedWhole {
			continue
		}
		checkedWhole = checkedWhole || whole
		err := r.layout.Design.CheckRank(w, r.features, func(row int) bool { return !math.IsNaN(values[row]) })
		switch {
		case err == nil:
		case whole || r.layout.Order > 0:
			return err
		case r.layout.hasZeros(d):
			return fault.Errorf(covariate.Collinear, "where %s is above 0, %v", data.Title(d), err)
		default:
			return fault.Errorf(covariate.Collinear, "where %s is observed, %v", data.Title(d), err)
		}
	}
	return nil
}

// Features gives a column for each standardised feature. Callers must not change them.
func (r *Rows) Features() [][]float64 { return r.features }
