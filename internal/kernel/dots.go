package kernel

import "slices"

// AddProducts adds x.Plane(i)·y.Plane(j) to out[i*states+j] wherever wanted is not 0 there, and
// may do so elsewhere. The planes must hold whole rows of lanes.
func AddProducts(out []float64, x, y Planes, wanted []float64) {
	const (
		strip       = 768 // cells; four planes' worth stay in the first-level cache
		usualStates = 64  // the lists of so many need no allocation
	)
	states := x.count
	if y.count != states || y.length != x.length || x.length%Lanes != 0 {
		panic("kernel: planes differ in size")
	}
	// Products are taken four rows by four columns. Rows with as many entries go together,
	// so that a few full ones, as a chain of phases has, do not add their columns to all the others.
	order, columns := rowsByEntries(make([]int, 0, usualStates), wanted, states), make([]int, 0, usualStates)
	for from := 0; from < x.length; from += strip {
		to := min(from+strip, x.length)
		for i := 0; i < states; i += 4 {
			rows := order[i:min(i+4, states)]
			left := x.pick(rows, from, to)
			columns = columnsOf(columns[:0], rows, wanted, states)
			for j := 0; j < len(columns); j += 4 {
				some := columns[j:min(j+4, len(columns))]
				products := active.dots(left, y.pick(some, from, to))
				for a, row := range rows {
					for b, column := range some {
						out[row*states+column] += products[4*a+b]
					}
				}
			}
		}
	}
}

// rowsByEntries lists the rows of a square matrix, ascending by how many entries are not 0.
func rowsByEntries(rows []int, matrix []float64, size int) []int {
	for i := range size {
		key := i
		for _, entry := range matrix[i*size:][:size] {
			if entry != 0 {
				key += size
			}
		}
		rows = append(rows, key)
	}
	slices.Sort(rows)
	for i := range rows {
		rows[i] %= size
	}
	return rows
}

// columnsOf lists the columns in which any of some rows is not 0.
func columnsOf(columns, rows []int, matrix []float64, size int) []int {
	for j := range size {
		for _, i := range rows {
			if matrix[i*size+j] != 0 {
				columns = append(columns, j)
				break
			}
		}
	}
	return columns
}

// pick gives the cells [from, to) of up to four planes, and repeats the last to make four.
func (p *Planes) pick(planes []int, from, to int) (four [4][]float64) {
	for a := range four {
		four[a] = p.cells[planes[min(a, len(planes)-1)]*p.pitch:][from:to]
	}
	return four
}

func dots(x, y [4][]float64) (products [16]float64) {
	for a, left := range x {
		if a > 0 && &left[0] == &x[a-1][0] { // the repeats that fill an edge tile
			copy(products[4*a:], products[4*a-4:4*a])
			continue
		}
		y0, y1, y2, y3 := y[0][:len(left)], y[1][:len(left)], y[2][:len(left)], y[3][:len(left)]
		var s0, s1, s2, s3 float64
		for i, value := range left {
			s0, s1, s2, s3 = s0+value*y0[i], s1+value*y1[i], s2+value*y2[i], s3+value*y3[i]
		}
		copy(products[4*a:], []float64{s0, s1, s2, s3})
	}
	return products
}
