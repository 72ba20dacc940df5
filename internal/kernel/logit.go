package kernel

import "math"

// ScaleAbove sets each out[i] to the larger of x[i]·y[i] and a floor. No product may be NaN.
func ScaleAbove(out, x, y []float64, floor float64) {
	n, x, y := vectorLength(len(out)), x[:len(out)], y[:len(out)]
	active.scaleAbove(out[:n], x, y, floor)
	scaleAbove(out[n:], x[n:], y[n:], floor)
}

func scaleAbove(out, x, y []float64, floor float64) {
	for i := range out {
		out[i] = max(x[i]*y[i], floor)
	}
}

// InverseSums sets each out[i] to the reciprocal of the sum of cell i over the planes.
func InverseSums(out []float64, of Planes) {
	n := vectorLength(of.length)
	_ = of.Plane(of.count - 1)
	active.inverseSums(out[:n], of.cells, of.count, of.pitch)
	inverseSums(out[n:of.length], of.cells[n:], of.count, of.pitch)
}

func inverseSums(out, cells []float64, planes, pitch int) {
	for i := range out {
		sum := 0.0
		for k := range planes {
			sum += cells[k*pitch+i]
		}
		out[i] = 1 / sum
	}
}

// ExpLinear sets each out[i] to exp(Σ weights[d]·columns[d][i]), and no smaller than Epsilon. No result may overflow.
func ExpLinear(out []float64, columns [][]float64, weights []float64) {
	n := checkColumns(out, columns, 0)
	active.expLinear(out[:n], columns, 0, weights[:len(columns)])
	expLinear(out[n:], columns, n, weights)
}

func expLinear(out []float64, columns [][]float64, from int, weights []float64) {
	clear(out)
	addLinear(out, columns, from, weights)
	for i, log := range out {
		out[i] = math.Exp(max(log, logEpsilon))
	}
}

// WeighMoves takes the probabilities p(j) of the K moves out of one state, whose expected counts are alpha·p(j)·factors(j)
// and sum to n. It treats as 0 any that is not above a floor. For each cell it writes these planes:
//
//	K of p(j), K of the counts, K of n·p(j), and then n·p(j)·p(k) for each j and each k < j.
//
// The planes must hold whole rows of lanes.
func WeighMoves(out, moves, factors Planes, alpha []float64, floor float64) {
	states, n := moves.count, len(alpha)
	if out.count != 3*states+states*(states-1)/2 || factors.count != states || n%Lanes != 0 || min(out.length, moves.length, factors.length) < n {
		panic("kernel: planes differ in size")
	}
	active.weighMoves(alpha, out.cells, moves.cells, factors.cells, states, out.pitch, moves.pitch, factors.pitch, floor)
}

func weighMoves(alpha, out, moves, factors []float64, states, outPitch, movesPitch, factorsPitch int, floor float64) {
	for i, x := range alpha {
		total, pair := 0.0, 3*states
		for j := range states {
			p := moves[j*movesPitch+i]
			if p <= floor {
				p = 0
			}
			count := x * factors[j*factorsPitch+i] * p
			out[j*outPitch+i], out[(states+j)*outPitch+i] = p, count
			total += count
		}
		for j := range states {
			predicted := total * out[j*outPitch+i]
			out[(2*states+j)*outPitch+i] = predicted
			for k := range j {
				out[pair*outPitch+i] = predicted * out[k*outPitch+i]
				pair++
			}
		}
	}
}

// AddAllProducts adds x.Plane(i)·y.Plane(j) to out[i*y.Count()+j]. The planes must hold one or more whole rows of lanes.
func AddAllProducts(out []float64, x, y Planes) {
	if y.length != x.length || x.length%Lanes != 0 || x.length == 0 {
		panic("kernel: planes differ in size")
	}
	for i := 0; i < x.count; i += 3 {
		x0, x1, x2 := x.clamped(i), x.clamped(i+1), x.clamped(i+2)
		for j := 0; j < y.count; j += 3 {
			products := active.dotsOfThree(x0, x1, x2, y.clamped(j), y.clamped(j+1), y.clamped(j+2))
			for a := range min(3, x.count-i) {
				for b := range min(3, y.count-j) {
					out[(i+a)*y.count+j+b] += products[3*a+b]
				}
			}
		}
	}
}

// clamped gives a plane, or the last one where they run out.
func (p *Planes) clamped(plane int) []float64 {
	return p.cells[min(plane, p.count-1)*p.pitch:][:p.length]
}

func dotsOfThree(x0, x1, x2, y0, y1, y2 []float64) (products [9]float64) {
	for a, left := range [][]float64{x0, x1, x2} {
		var s0, s1, s2 float64
		for i, value := range left {
			s0, s1, s2 = s0+value*y0[i], s1+value*y1[i], s2+value*y2[i]
		}
		products[3*a], products[3*a+1], products[3*a+2] = s0, s1, s2
	}
	return products
}
