package numeric

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/hmmd/hmmd/internal/pool"
)

// Matrix is a square matrix over a slice, in row-major order.
type Matrix struct {
	Cells []float64
	Size  int
}

// NewMatrix views cells as a matrix with size rows and columns.
func NewMatrix(cells []float64, size int) Matrix { return Matrix{cells, size} }

var linalg gonum.Implementation

// Row gives a row, which shares the matrix's cells.
func (m Matrix) Row(i int) []float64 { return m.Cells[i*m.Size:][:m.Size] }

// Set writes an entry and its mirror image.
func (m Matrix) Set(i, j int, value float64) { m.Row(i)[j], m.Row(j)[i] = value, value }

// Symmetrise averages the two triangles. It reports false if they differ by more than rounding.
func (m Matrix) Symmetrise() bool {
	for i := range m.Size {
		for j := range i {
			a, b := m.Row(i)[j], m.Row(j)[i]
			if a == b {
				continue
			}
			if math.Abs(a-b) > 1e-9*math.Sqrt(math.Abs(m.Row(i)[i]))*math.Sqrt(math.Abs(m.Row(j)[j])) {
				return false
			}
			m.Set(i, j, a/2+b/2)
		}
	}
	return true
}

// Cholesky replaces the lower triangle with the Cholesky factor, and reports whether the matrix is positive definite.
// Most matrices here are so small that LAPACK spends several times this on its calls alone.
func (m Matrix) Cholesky() bool {
	for i := range m.Size {
		row := m.Row(i)
		for j := range i {
			above := m.Row(j)
			row[j] = (row[j] - Dot(row[:j], above)) / above[j]
		}
		pivot := row[i] - Dot(row[:i], row)
		if !(pivot > 0) {
			return false
		}
		row[i] = math.Sqrt(pivot)
	}
	return true
}

// InvertLower replaces the lower triangle with its inverse.
func (m Matrix) InvertLower() { linalg.Dtrti2(blas.Lower, blas.NonUnit, m.Size, m.Cells, m.Size) }

// Invert replaces a positive definite matrix with its inverse, by Gauss-Jordan elimination, and returns its
// determinant. It reports false if the matrix is not positive definite.
func (m Matrix) Invert() (determinant Product, ok bool) {
	determinant = EmptyProduct()
	for k := range m.Size {
		pivotRow := m.Row(k)
		pivot := pivotRow[k]
		if !(pivot > 0) {
			return determinant, false
		}
		determinant.multiply(pivot)
		pivotRow[k] = 1
		reciprocal := 1 / pivot
		for j := range pivotRow {
			pivotRow[j] *= reciprocal
		}
		for i := range m.Size {
			if i == k {
				continue
			}
			row := m.Row(i)[:len(pivotRow)]
			factor := row[k]
			row[k] = 0
			for j, entry := range pivotRow {
				row[j] -= factor * entry
			}
		}
	}
	return determinant, true
}

// LogNormaliser is the log of the normalising constant of a Gaussian over the first columns, where m is its Cholesky factor.
func (m Matrix) LogNormaliser(columns int) float64 {
	determinant := EmptyProduct()
	for d := range columns {
		determinant.multiply(m.Row(d)[d])
	}
	return -determinant.Log() - 0.5*float64(columns)*LogTwoPi
}

// Product is fraction·2^exponent, so that it cannot overflow, and needs only one log.
type Product struct {
	fraction float64
	exponent int
}

// EmptyProduct is 1.
func EmptyProduct() Product { return Product{1, 0} }

// multiply moves powers of 2 to the exponent only when the fraction strays far from 1.
func (p *Product) multiply(x float64) {
	const far = 1e100
	if next := p.fraction * x; next > 1/far && next < far {
		p.fraction = next
		return
	}
	own, ownExponent := math.Frexp(p.fraction)
	other, otherExponent := math.Frexp(x)
	p.fraction, p.exponent = own*other, p.exponent+ownExponent+otherExponent
}

// Log is the natural log of the product.
func (p *Product) Log() float64 { return math.Log(p.fraction) + float64(p.exponent)*math.Ln2 }

// MinEigenvalueRatio is the smallest ratio of eigenvalues that float64 can still factor with a margin.
const MinEigenvalueRatio = 1e-14

// IfNarrow calls use with the ascending eigenvalues and the eigenvectors of S⁻¹·m·S⁻¹, where
// S = diag(scales), unless a cheaper test shows them all to be above limit and MinEigenvalueRatio.
func (m Matrix) IfNarrow(w *pool.Worker, scales []float64, limit float64, use func(values []float64, vectors Matrix)) {
	n := m.Size
	work := borrow(2*n*n + 4*n)
	defer work.release()
	vectors, lowered, values := Matrix{work.cells[:n*n], n}, Matrix{work.cells[n*n:][:n*n], n}, work.cells[2*n*n:][:n]
	trace := 0.0
	for i := range n {
		for j := range n {
			vectors.Row(i)[j] = m.Row(i)[j] / scales[i] / scales[j]
		}
		trace += vectors.Row(i)[i]
	}
	copy(lowered.Cells, vectors.Cells)
	for i := range n {
		lowered.Row(i)[i] -= limit + 2*MinEigenvalueRatio*trace
	}
	w.Poll()
	if lowered.Cholesky() || math.IsNaN(trace-trace) {
		return
	}
	if vectors.eigen(w, values, lowered, work.cells[2*n*n+n:]) {
		use(values, vectors)
	}
}

// FloorEigenvalues raises the eigenvalues of S⁻¹·m·S⁻¹ to the floor, where S = diag(scales). Of all the covariances
// that respect the floor, the result has the highest Gaussian likelihood.
func (m Matrix) FloorEigenvalues(w *pool.Worker, scales []float64, floor float64) {
	m.IfNarrow(w, scales, floor, func(values []float64, vectors Matrix) {
		floor = max(floor, MinEigenvalueRatio*values[m.Size-1])
		for e := 0; e < m.Size && values[e] < floor; e++ {
			w.Poll()
			for i := range m.Size {
				for j := range i + 1 {
					m.Set(i, j, m.Row(i)[j]+(floor-values[e])*vectors.Row(i)[e]*vectors.Row(j)[e]*scales[i]*scales[j])
				}
			}
		}
	})
}

// Dot is the inner product of x with the first len(x) entries of y. At these lengths a library call costs more.
func Dot(x, y []float64) (sum float64) {
	for i, value := range x {
		sum += value * y[i]
	}
	return sum
}

// workspace is pooled memory, so that an EM iteration allocates nothing.
type workspace struct{ cells []float64 }

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func borrow(size int) *workspace {
	w := workspaces.Get().(*workspace)
	w.cells = slices.Grow(w.cells[:0], size)[:size]
	return w
}

func (w *workspace) release() { workspaces.Put(w) }

// Indices gives 0, 1, …, n−1.
func Indices(n int) []int {
	indices := make([]int, n)
	for i := range indices {
		indices[i] = i
	}
	return indices
}
