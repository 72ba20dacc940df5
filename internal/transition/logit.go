package transition

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/fault"
)

// Logit makes each row of a matrix, which holds at the typical covariates, a multinomial logit:
//
//	A(i,j | x) ∝ A(i,j) · exp(Σ slope(i,j,f) · (feature f of x − its origin))
//
// Staying is the reference, and has no slopes. Like Matrix it is a view of a model's values. The zero value has no covariates.
type Logit struct {
	Design *covariate.Design
	Slopes []float64 // from, to, feature; in the covariates' own units
	States int
}

// MinProbability is the least that covariates can make of a possible move. A logit alone would let a steep slope, or a covariate
// far out of range, rule a move out against any evidence. A higher floor would show in the likelihood of long data.
const MinProbability = 1e-10

// MaxHessian limits the entries of the Hessians of all the states, which sets the cost of a row and the memory of a pass.
const MaxHessian = 1 << 20

// CheckLogitSize refuses more states and features than MaxHessian allows.
func CheckLogitSize(states, features int) error {
	if side := float64(states-1) * float64(features+1); features > 0 && float64(states)*side*side > MaxHessian {
		return fault.Errorf(fault.InvalidField, "%s: %d states and %d features are too many, since states·((states−1)·(features+1))² must be at most %d",
			covariate.OfTransitions, states, features, MaxHessian)
	}
	return nil
}

// Of gives the slopes of one move.
func (l Logit) Of(from, to int) []float64 {
	return l.Slopes[(from*l.States+to)*l.Design.Len():][:l.Design.Len()]
}

// Varies reports whether any move out of a state has a slope.
func (l Logit) Varies(from int) bool {
	size := l.States * l.Design.Len()
	return slices.ContainsFunc(l.Slopes[from*size:][:size], isNonzero)
}

func isNonzero(x float64) bool { return x != 0 }

// Reference is the move that the others out of a state are compared with: staying or, if that is impossible, the first possible one.
func (a Matrix) Reference(from int) int {
	if a.Row(from)[from] > 0 {
		return from
	}
	return slices.IndexFunc(a.Row(from), isNonzero)
}

// Load validates slopes as callers write them, and copies them in.
func (l Logit) Load(a Matrix, slopes [][][]float64) error {
	const maxSlope = 1e100 // standardised, so that no predictor overflows
	refuse := func(format string, args ...any) error {
		return fault.Errorf(fault.InvalidModel, covariate.OfTransitions+": "+format, args...)
	}
	misshapen := func(row [][]float64) bool {
		return len(row) != l.States || slices.ContainsFunc(row, func(move []float64) bool { return len(move) != l.Design.Len() })
	}
	if len(slopes) != l.States || slices.ContainsFunc(slopes, misshapen) {
		return refuse("slopes must be %d×%[1]d×%d: from a state, to a state, and for each of the features %.80q", l.States, l.Design.Len(), l.Design.Names)
	}
	for from, row := range slopes {
		for to, move := range row {
			for f, slope := range move {
				switch {
				case !(math.Abs(slope*l.Design.Units[f]) <= maxSlope):
					return refuse("slopes[%d][%d][%d] is too large", from, to, f)
				case slope != 0 && from == to:
					return refuse("slopes[%d][%d] must be 0, since staying is the reference", from, to)
				case slope != 0 && a.Row(from)[to] == 0:
					return refuse("slopes[%d][%d] must be 0, since that move is impossible", from, to)
				}
			}
			copy(l.Of(from, to), move)
		}
	}
	return nil
}

// Export returns a copy of the slopes as callers write them.
func (l Logit) Export() [][][]float64 {
	moves := slices.Collect(slices.Chunk(slices.Clone(l.Slopes), l.Design.Len()))
	return slices.Collect(slices.Chunk(moves, l.States))
}

// Intercept is the log-odds of a move against the reference where every feature is 0. It is −Inf for an impossible move.
func (l Logit) Intercept(a Matrix, from, to int) float64 {
	return l.Design.Intercept(a.logOdds(from, to), l.Of(from, to))
}

func (a Matrix) logOdds(from, to int) float64 {
	return math.Log(a.Row(from)[to]) - math.Log(a.Row(from)[a.Reference(from)])
}

// FreeSlopes counts those of possible moves, apart from each reference's and from the fixed ones.
func (l Logit) FreeSlopes(a Matrix, fixed []bool) (count int) {
	for i := range l.Slopes {
		move := i / l.Design.Len()
		if from := move / l.States; !fixed[i] && a.Values[move] > 0 && move%l.States != a.Reference(from) {
			count++
		}
	}
	return count
}

// ClearImpossible takes the slopes from the moves that a matrix rules out.
func (l Logit) ClearImpossible(a Matrix) {
	for move, probability := range a.Values {
		if probability == 0 {
			clear(l.Of(move/l.States, move%l.States))
		}
	}
}

// CopyStates gives the moves among the first states the slopes of those among the source's states order[0], order[1], ….
// Two copies of one state have no slopes between them. The source must be other memory.
func (l Logit) CopyStates(source Logit, order []int) {
	for k := 0; l.Design != nil && k < len(order); k++ {
		for j, target := range order {
			copy(l.Of(k, j), source.Of(order[k], target))
		}
	}
}

// Follow flattens the slopes out of a state in step with log-odds that were extreme in an old row and have been drawn in.
// A move that switched on at some covariates then still does so there.
func (l Logit) Follow(a Matrix, from int, old []float64) {
	const extreme = 5 // milder log-odds change too little to move a threshold
	for to, probability := range old {
		before := math.Log(probability / old[from])
		if size := math.Abs(before); size > extreme && size < math.MaxFloat64 {
			floats.Scale(max(0, min(1, a.logOdds(from, to)/before)), l.Of(from, to))
		}
	}
}

// coordinateScale puts log-odds on about the scale of a model's other coordinates, so that neither sets the length of an extrapolation alone.
const coordinateScale = 0.1

// Encode writes the matrix as logs and the slopes standardised. Newton steps are straight lines in these coordinates.
func (l Logit) Encode(a Matrix, moves, slopes []float64) {
	for i, probability := range a.Values {
		moves[i] = 0
		if probability > 0 {
			moves[i] = coordinateScale * math.Log(probability)
		}
	}
	for i, slope := range l.Slopes {
		slopes[i] = coordinateScale * slope * l.Design.Units[i%l.Design.Len()]
	}
}

// Decode undoes Encode for whatever is not fixed, and overwrites the coordinates.
func (l Logit) Decode(a Matrix, moves, slopes []float64, fixed Fixed) {
	floats.Scale(1/coordinateScale, moves)
	for from := range l.States {
		setFromLogs(a.Row(from), moves[from*l.States:][:l.States], fixed.Moves[from*l.States:])
	}
	for i, coordinate := range slopes {
		if !fixed.Slopes[i] {
			l.Slopes[i] = coordinate / coordinateScale / l.Design.Units[i%l.Design.Len()]
		}
	}
}
