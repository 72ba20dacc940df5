package emission

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/numeric"
)

// Separation is a state and a column of counts or flags whose slopes have no finite maximum: the covariates pick out rows that
// are all 0, or all 1.
type Separation struct{ State, Column int }

// NearlyCertain lists the states and columns in which the covariates make some row's value all but certain.
// That needs no E-step, and is true of every separation.
func (e *Emission) NearlyCertain(rows *Rows) (suspects []Separation) {
	const certain = 9 // as a linear predictor; the other values then have a probability of about 1e-4
	for _, d := range e.Regressed() {
		p := e.partOf(d)
		for k, f := 0, p.glm(); f != nil && !p.family.Support.Continuous && k < e.States(); k++ {
			e.worker.Poll()
			s, predictors := e.state(k, p), make([]float64, rows.length)
			fill(predictors, f.atTypical(s, 0))
			kernel.AddLinear(predictors, rows.features, 0, floats.MulTo(make([]float64, e.Design.Len()), f.slopes(s), e.Design.Units))
			if slices.Min(predictors) < -certain || p.family.Support.Max == 1 && slices.Max(predictors) > certain {
				suspects = append(suspects, Separation{k, d})
			}
		}
	}
	return suspects
}

// IsSeparated examines one of those, from the statistics that e accumulated over rows. A steep slope is
// still an estimate if some rows bear on it, and a separation leaves a direction in which none does.
func (e *Emission) IsSeparated(suspect Separation, rows *Rows, stats []float64, fixed []bool) bool {
	const minInformation = 1e-3 // the reciprocal of the variance of a standardised slope
	p := e.partOf(suspect.Column)
	f, own := p.glm(), rows.statsOf(stats, suspect.State, e.owners[suspect.Column])[glmSums:]
	fixed = fixed[suspect.State*e.size+p.params:]
	// The information matrix has the intercept in place of the working residual.
	firsts, seconds := f.joint().split(own[1:])
	information := numeric.NewMatrix(slices.Clone(seconds.Cells), seconds.Size)
	for i, first := range firsts {
		information.Row(i)[0] = first
	}
	information.Row(0)[0] = own[0]
	for i, held := range slices.Concat([]bool{fixed[e.Design.Len()+f.location]}, fixed[:e.Design.Len()]) {
		information.Row(i)[i] -= minInformation
		if held {
			information.Row(i)[i] = math.MaxFloat64
		}
	}
	atEdge := !fixed[e.Design.Len()+f.location] && f.atTypical(e.state(suspect.State, p), 0) > f.link.greatest-2*maxStep
	return atEdge || !information.Cholesky()
}
