package covariate

import (
	"fmt"
	"math"
	"strings"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
)

// Collinear is the code of the refusal of terms whose slopes no data of this kind could tell apart.
const Collinear = "collinear_terms"

// minUnexplained is the least part of a feature's sum of squares that the intercept and the earlier features must leave. Below it,
// what is left is mostly the rounding of a file's numbers, and a Newton step has few digits.
const minUnexplained = 1e-10

// CheckRank refuses features, as Features gave them, of which one is a linear function of the others over the rows that count.
func (d *Design) CheckRank(w *pool.Worker, features [][]float64, counts func(row int) bool) error {
	// The Cholesky factor of the Gram matrix, whose first variable is the intercept, is built row by row up to the first that fails.
	lower := gram(w, features, counts)
	for i := range lower.Size {
		row := lower.Row(i)
		for j := range i {
			row[j] = (row[j] - numeric.Dot(row[:j], lower.Row(j))) / lower.Row(j)[j]
		}
		left := row[i] - numeric.Dot(row[:i], row)
		if i == 0 && left == 0 {
			return fault.Errorf(Collinear, "%s: no row shows the effect of a covariate", d.Field)
		}
		if !(left > minUnexplained*row[i]) {
			return d.explain(lower, i)
		}
		row[i] = math.Sqrt(left)
	}
	return nil
}

// gram gives the lower triangle of the sums of products of a constant and the features.
func gram(w *pool.Worker, features [][]float64, counts func(row int) bool) numeric.Matrix {
	size := 1 + len(features)
	sums, cells := numeric.NewMatrix(make([]float64, size*size), size), make([]float64, size)
	cells[0] = 1
	for row := range features[0] {
		w.PollAt(row * size)
		if !counts(row) {
			continue
		}
		for f, column := range features {
			cells[1+f] = column[row]
		}
		for i, x := range cells {
			for j, y := range cells[:i+1] {
				sums.Row(i)[j] += x * y
			}
		}
	}
	return sums
}

// explain names the earlier features that determine the one in a row of the factor, by regressing it on them.
func (d *Design) explain(lower numeric.Matrix, at int) error {
	const negligible = 1e-4 // as a standardised slope
	var others []string
	slopes := lower.Row(at)[:at]
	for i := at - 1; i > 0; i-- {
		slopes[i] /= lower.Row(i)[i]
		for j := range i {
			slopes[j] -= lower.Row(i)[j] * slopes[i]
		}
		if math.Abs(slopes[i]) > negligible {
			others = append([]string{fmt.Sprintf("%.80q", d.Names[i-1])}, others...)
		}
	}
	if others == nil {
		return fault.Errorf(Collinear, "%s: %.80q is the same in every row that it governs, so its effect cannot be told from the intercept", d.Field, d.Names[at-1])
	}
	return fault.Errorf(Collinear, "%s: %.80q is collinear with %s, so their effects cannot be told apart; leave one out or, "+
		"for a power of a variable far from 0, subtract a constant from the variable", d.Field, d.Names[at-1], strings.Join(others, " and "))
}
