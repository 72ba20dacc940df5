package kernel

// AddProducts adds x.Plane(i)·y.Plane(j) to out[i*states+j] wherever wanted is not 0 there, and
// may do so elsewhere. The planes must hold whole rows of lanes.
func AddProducts(out []float64, x, y Planes, wanted []float64) {
	const strip = 768 // cells; four planes' worth stay in the first-level cache
	states := x.count
	if y.count != states || y.length != x.length || x.length%Lanes != 0 {
		panic("kernel: planes differ in size")
	}
	for from := 0; from < x.length; from += strip {
		to := min(from+strip, x.length)
		for i := 0; i < states; i += 4 {
			left, height := x.four(i, from, to), min(4, states-i)
			for j := 0; j < states; j += 4 {
				corner, width := i*states+j, min(4, states-j)
				if allZero(wanted[corner:], height, width, states) {
					continue
				}
				products := active.dots(left, y.four(j, from, to))
				for a := range height {
					for b := range width {
						out[corner+a*states+b] += products[4*a+b]
					}
				}
			}
		}
	}
}

func allZero(matrix []float64, height, width, stride int) bool {
	for a := range height {
		for _, entry := range matrix[a*stride:][:width] {
			if entry != 0 {
				return false
			}
		}
	}
	return true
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
