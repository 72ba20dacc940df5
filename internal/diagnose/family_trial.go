package diagnose

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/series"
)

// The limits of a trial of other families. More rows find smaller gains, and slow each fit that draws a warning.
const trialRows, maxTrialStates, maxTrialColumns = 512, 16, 32

const minGain = 3 // in the log-likelihood of a trial, beyond which chance is unlikely

// familyChange is a remedy of other families, or empty, with what it adds to the penalised log-likelihood of a row.
type familyChange struct {
	remedy string
	gain   float64
}

func (e *examination) takesTrial() bool {
	m := &e.Model.Emission
	return m.Components == 0 && m.Order == 0 && !m.Type.Family().Support.Categorical && m.States() <= maxTrialStates
}

// tryFamilies fits each family that a column could have to a sample of the decoded states, and offers those that promise a lower BIC.
func (e *examination) tryFamilies() familyChange {
	m := &e.Model.Emission
	if remedy := e.movementFamilies(); remedy != "" || !e.takesTrial() {
		return familyChange{remedy: remedy}
	}
	t, types, total := e.newTrial(), e.types(), 0.0
	for d, column := range e.Data.Columns {
		if column.Symbols == nil {
			var gain float64
			t.formula = nil
			if slices.Contains(m.Regressed(), d) {
				t.formula = m.Covariates
			}
			types[d], gain = t.bestFamily(column.Values, m.Family(d), m.Columns <= maxTrialColumns)
			total += gain
		}
	}
	if total > 0 && total < math.Inf(1) && m.Columns > 1 && (m.Covariance == emission.Full || m.Covariance == emission.Tied) {
		var columns [][]float64
		for _, column := range e.Data.Columns {
			columns = append(columns, spaced(column.Values))
		}
		total -= t.merit(m.Type, emission.Full, columns...) - t.merit(m.Type, emission.Diagonal, columns...) // the correlations would be lost
	}
	remedy := e.changeFamilies(types)
	if !(total > minGain) || remedy == "" {
		return familyChange{}
	}
	return familyChange{remedy, (total - minGain) / float64(len(t.path))}
}

// bestFamily gives the family for a column, and its gain in merit. That is +Inf where values that have a probability
// now have a density, which does not compare. Unless it may fit, it finds only flags.
func (t *trial) bestFamily(column []float64, current *emission.Family, mayFit bool) (emission.Type, float64) {
	values := spaced(column)
	candidates := candidatesFor(values, current)
	if slices.Contains(candidates, emission.Bernoulli) && emission.Bernoulli.Family().Emits(column) {
		return emission.Bernoulli, math.Inf(1)
	}
	if candidates == nil || !mayFit {
		return current.Type, 0
	}
	const oneIn = 20 // rows that are zero
	own := math.Inf(-1)
	if zeros := countZeros(values); !current.Support.IsReal() || zeros < handful || zeros*oneIn < len(values) {
		own = t.merit(current.Type, "", values)
	}
	best, gain := current.Type, 0.0
	needed := own + minGain
	for _, candidate := range candidates {
		if merit := t.merit(candidate, "", values); merit > needed && candidate.Family().Emits(column) {
			best, gain, needed = candidate, merit-own, merit
		}
	}
	return best, gain
}

// candidatesFor lists the other families that can emit a column, and whose kind of data it looks like. It leaves out those of
// all real numbers, which Family.Wider leads to.
func candidatesFor(column []float64, current *emission.Family) []emission.Type {
	if current.Support.Binary {
		return nil
	}
	return emission.Types(func(f *emission.Family) bool {
		switch {
		case f == current || !f.InMixed || f.Support.Symbolic || f.Support.IsReal():
			return false
		case current.Support.Circular:
			return f.Support.Circular
		case !current.Support.Continuous && f.Support.Continuous:
			return false
		}
		return f.Emits(column) && (!f.Support.Circular || fillsCircle(column))
	})
}

// fillsCircle reports whether numbers come near both ends of a usual range of angles, and stay within it.
func fillsCircle(column []float64) bool {
	const near, over = 0.5, 0.02 // radians
	low, high := bounds(column)
	return slices.ContainsFunc([]float64{-math.Pi, 0}, func(cut float64) bool {
		above, below := low-cut, cut+2*math.Pi-high
		return min(above, below) > -over && max(above, below) < near
	}) && slices.ContainsFunc(column, func(x float64) bool { return x > math.Floor(x) })
}

// bounds leaves out missing cells.
func bounds(column []float64) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, x := range column {
		if !math.IsNaN(x) {
			low, high = min(low, x), max(high, x)
		}
	}
	return low, high
}

func countZeros(column []float64) int {
	return floats.Count(func(x float64) bool { return x == 0 }, column)
}

// spaced gives the cells of the trial's rows, which are spread evenly.
func spaced[T any](column []T) []T {
	if len(column) <= trialRows {
		return column
	}
	cells := make([]T, trialRows)
	for i := range cells {
		cells[i] = column[i*len(column)/trialRows]
	}
	return cells
}

// trial is the decoded states of a sample of the rows.
type trial struct {
	path    []uint16
	states  int
	penalty float64 // of a parameter in half the BIC of all the rows, scaled to the sample

	covariates []series.Covariate
	formula    *covariate.Formula // of the columns on trial, or nil if they are not regressed
}

func (e *examination) newTrial() *trial {
	path, rows := spaced(e.posterior.States), float64(e.Data.Len())
	penalty := max(math.Log(rows)/2*float64(len(path))/rows, 1) // more than a parameter gains by chance
	covariates := slices.Clone(e.Data.Covariates)
	for i := range covariates {
		covariates[i].Values = spaced(covariates[i].Values)
	}
	return &trial{path: path, states: len(e.report.States), penalty: penalty, covariates: covariates}
}

// merit is the penalised log-likelihood of a family on some columns of the sample.
func (t *trial) merit(family emission.Type, covariance emission.Covariance, columns ...[]float64) float64 {
	data := &series.Data{Ends: []int{len(t.path)}, Covariates: t.covariates}
	for _, values := range columns {
		data.Columns = append(data.Columns, series.Column{Values: values})
	}
	logLikelihood, parameters := emission.FitToPath(emission.Spec{Type: family, Covariance: covariance, Columns: len(columns), Covariates: t.formula}, data, t.path, t.states)
	return logLikelihood - t.penalty*float64(parameters)
}
