package kernel

// Lookup sets each out[i] to table[codes[i]].
func Lookup(out, table []float64, codes []int32) {
	for i, code := range codes[:len(out)] {
		out[i] = table[code]
	}
}

// AddLookup adds table[codes[i]] to each out[i].
func AddLookup(out, table []float64, codes []int32) {
	for i, code := range codes[:len(out)] {
		out[i] += table[code]
	}
}

// AddHistograms adds weights.Plane(k)[i] to out[k*stride+codes[i]]. Codes are under levels.
func AddHistograms(out []float64, stride, levels int, weights Planes, codes []int32) {
	for k := range weights.count {
		histogram := out[k*stride:][:levels]
		for i, weight := range weights.Plane(k) {
			histogram[codes[i]] += weight
		}
	}
}
