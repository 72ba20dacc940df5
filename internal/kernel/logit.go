package kernel

import "math"

// MultiplyCells sets each out[i] to x[i]·y[i].
func MultiplyCells(out, x, y []float64) {
	n, x, y := vectorLength(len(out)), x[:len(out)], y[:len(out)]
	active.multiplyCells(out[:n], x, y)
	multiplyCells(out[n:], x[n:], y[n:])
}

func multiplyCells(out, x, y []float64) {
	for i := range out {
		out[i] = x[i] * y[i]
	}
}

// Normalise divides each cell by its sum over the planes, which must be positive, and then raises it to a floor.
func Normalise(p Planes, floor float64) {
	n := vectorLength(p.length)
	_ = p.Plane(p.count - 1)
	active.normalise(p.cells[:n], p.count, p.pitch, floor)
	normalise(p.cells[n:p.length], p.count, p.pitch, floor)
}

// normalise takes the cells of the first plane, in whose capacity the others lie.
func normalise(first []float64, planes, pitch int, floor float64) {
	cells := first[:cap(first)]
	for i := range first {
		sum := 0.0
		for k := range planes {
			sum += cells[k*pitch+i]
		}
		inverse := 1 / sum
		for k := range planes {
			cells[k*pitch+i] = max(cells[k*pitch+i]*inverse, floor)
		}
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
// and sum to n. It treats as 0 any that is not above a floor. It adds the counts of j to any lanes of row j of counts,
// and for each cell it writes these planes:
//
//	K of p(j), K of the count less n·p(j), and then n·p(j)·p(k) for each j and each k < j.
//
// The planes must hold whole rows of lanes.
func WeighMoves(out, moves, factors Planes, alpha, counts []float64, floor float64) {
	states, n := moves.count, len(alpha)
	if out.count != 2*states+states*(states-1)/2 || factors.count != states || n%Lanes != 0 || min(out.length, moves.length, factors.length) < n {
		panic("kernel: planes differ in size")
	}
	active.weighMoves(alpha, out.cells, moves.cells, factors.cells, counts[:states*Lanes], states, out.pitch, moves.pitch, factors.pitch, floor)
}

func weighMoves(alpha, out, moves, factors, counts []float64, states, outPitch, movesPitch, factorsPitch int, floor float64) {
	for i, x := range alpha {
		total, pair := 0.0, 2*states
		for j := range states {
			p := moves[j*movesPitch+i]
			if p <= floor {
				p = 0
			}
			count := x * factors[j*factorsPitch+i] * p
			out[j*outPitch+i] = p
			counts[j*Lanes] += count
			total += count
		}
		for j := range states {
			p := out[j*outPitch+i]
			out[(states+j)*outPitch+i] = p * (x*factors[j*factorsPitch+i] - total)
			for k := range j {
				out[pair*outPitch+i] = total * p * out[k*outPitch+i]
				pair++
			}
		}
	}
}

// AddAllProducts adds x.Plane(i)·y[j] to out[i*len(y)+j]. The planes must hold one or more whole rows of lanes, and y may be longer.
func AddAllProducts(out []float64, x Planes, y [][]float64) {
	if x.length%Lanes != 0 || x.length == 0 {
		panic("kernel: planes must hold whole rows")
	}
	// The last of each is repeated where they run out.
	left := func(i int) []float64 { return x.cells[min(i, x.count-1)*x.pitch:][:x.length] }
	right := func(j int) []float64 { return y[min(j, len(y)-1)][:x.length] }
	for i := 0; i < x.count; i += 3 {
		for j := 0; j < len(y); j += 3 {
			products := active.dotsOfThree(left(i), left(i+1), left(i+2), right(j), right(j+1), right(j+2))
			for a := range min(3, x.count-i) {
				for b := range min(3, len(y)-j) {
					out[(i+a)*len(y)+j+b] += products[3*a+b]
				}
			}
		}
	}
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
