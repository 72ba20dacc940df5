package numeric

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func TestLargeEigenproblemsAgreeWithLAPACK(t *testing.T) {
	const n = maxUninterrupted + 1
	for name, c := range map[string]struct {
		rank  int
		scale float64
	}{"full rank": {2 * n, 1}, "low rank": {3, 1}, "half rank": {n / 2, 1}, "huge": {n, 1e200}, "tiny": {n / 2, 1e-200}, "zero": {1, 0}} {
		random, root := rand.New(rand.NewPCG(1, 2)), mat.NewDense(n, c.rank, nil)
		root.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, root)
		var original mat.Dense
		original.Mul(root, root.T())
		var reference mat.EigenSym
		reference.Factorize(mat.NewSymDense(n, original.RawMatrix().Data), false)
		want, got := reference.Values(nil), make([]float64, n)
		original.Scale(c.scale, &original)
		floats.Scale(c.scale, want)
		tolerance := 1e-13 * want[n-1]

		m := NewMatrix(slices.Clone(original.RawMatrix().Data), n)
		if !m.eigen(nil, got, NewMatrix(make([]float64, n*n), n), make([]float64, 3*n)) {
			t.Fatalf("%s: no convergence", name)
		}
		if distance := floats.Distance(got, want, math.Inf(1)); !(distance <= tolerance) {
			t.Errorf("%s: an eigenvalue is off by %g of the largest", name, distance/want[n-1])
		}
		vectors := mat.NewDense(n, n, m.Cells)
		var rebuilt, gram mat.Dense
		rebuilt.Product(vectors, mat.NewDiagDense(n, got), vectors.T())
		gram.Mul(vectors.T(), vectors)
		if !(floats.Distance(rebuilt.RawMatrix().Data, original.RawMatrix().Data, math.Inf(1)) <= tolerance) ||
			!mat.EqualApprox(&gram, mat.NewDiagDense(n, slices.Repeat([]float64{1}, n)), 1e-13) {
			t.Errorf("%s: the vectors are not an orthonormal basis of eigenvectors", name)
		}
	}
}
