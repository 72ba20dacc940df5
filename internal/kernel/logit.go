package kernel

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

// Flow sets kept[i] to probabilities[i] if that is above a floor, and otherwise to 0. It sets flows[i] to
// x[i]·y[i]·kept[i], and adds that to totals[i]. The slices must hold whole rows of lanes.
func Flow(flows, kept, totals, probabilities, x, y []float64, floor float64) {
	n := len(flows)
	if n%Lanes != 0 {
		panic("kernel: a flow needs whole rows of lanes")
	}
	active.flow(flows, kept[:n], totals[:n], probabilities[:n], x[:n], y[:n], floor)
}

func flow(flows, kept, totals, probabilities, x, y []float64, floor float64) {
	for i := range flows {
		kept[i] = 0
		if probabilities[i] > floor {
			kept[i] = probabilities[i]
		}
		flows[i] = x[i] * y[i] * kept[i]
		totals[i] += flows[i]
	}
}

// AddAllProducts adds x.Plane(i)·y.Plane(j) to out[i*y.Count()+j]. The planes must hold whole rows of lanes.
func AddAllProducts(out []float64, x, y Planes) {
	if y.length != x.length || x.length%Lanes != 0 {
		panic("kernel: planes differ in size")
	}
	for i := 0; i < x.count; i += 4 {
		left := x.quad(i)
		for j := 0; j < y.count; j += 4 {
			products := active.dots(left, y.quad(j))
			for a := range min(4, x.count-i) {
				for b := range min(4, y.count-j) {
					out[(i+a)*y.count+j+b] += products[4*a+b]
				}
			}
		}
	}
}

// quad gives four planes from a first one, and repeats the last where they run out.
func (p *Planes) quad(first int) (four [4][]float64) {
	for a := range four {
		four[a] = p.Plane(min(first+a, p.count-1))
	}
	return four
}
