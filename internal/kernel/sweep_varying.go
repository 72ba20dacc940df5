package kernel

// varying is a matrix at each cell of a sweep, with a plane for each entry.
type varying struct {
	Planes
	// strides is the bytes from the plane of one input to that of the next, and likewise for outputs.
	strides [2]int
}

// multiply sets out to x times the matrices of a step.
func (v *varying) multiply(out, x []Row, step int) {
	for j := range x { // out may be padded
		var sum Row
		for i := range x {
			weights := (*Row)(v.cells[(i*v.strides[0]+j*v.strides[1])/8+step*Lanes:])
			for l := range Lanes {
				sum[l] += x[i][l] * weights[l]
			}
		}
		out[j] = sum
	}
}

// ForwardThrough is Forward over the steps, from a first one, that have the given matrices in place of Transition.
// Plane i·states+j holds the entry (i, j) at each of their cells. Earlier steps must have been run.
func (s *Sweep) ForwardThrough(matrices Planes, first int) [Lanes]int64 {
	return active.forward(s.narrow(matrices, first, len(s.Beta), 1))
}

// BackwardThrough is the same for Backward. Later steps must have been run.
func (s *Sweep) BackwardThrough(matrices Planes, first int) Row {
	return active.backward(s.narrow(matrices, first, 1, len(s.Beta)))
}

// narrow gives a view of the steps that some matrices cover. Strides count planes.
func (s *Sweep) narrow(matrices Planes, first, inputStride, outputStride int) *Sweep {
	states, from, to := len(s.Beta), first*Lanes, first*Lanes+matrices.length
	if matrices.count != states*states || len(s.Start) != states || from == to || to%Lanes != 0 {
		panic("kernel: the parts of a sweep differ in size")
	}
	if s.part == nil {
		s.part = new(Sweep)
	}
	*s.part = Sweep{
		Start: s.Start, Resets: s.Resets[first : to/Lanes], Scales: s.Scales[from:to], Beta: s.Beta, current: s.current, next: s.next,
		Emission: s.Emission.Slice(from, to), Alpha: s.Alpha.Slice(from, to+Lanes), Posterior: s.Posterior.Slice(from, to),
		varying: varying{matrices, [2]int{8 * matrices.pitch * inputStride, 8 * matrices.pitch * outputStride}},
	}
	return s.part
}

// multiply sets out to x times the matrix of a step, which is the constant one unless the sweep has others.
func (s *Sweep) multiply(out, x []Row, constant *Matrix, step int) {
	if constant == nil {
		s.varying.multiply(out, x, step)
		return
	}
	constant.multiply(out, x)
}
