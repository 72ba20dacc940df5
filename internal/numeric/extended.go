package numeric

import "math"

// Extended is the number Mantissa·2^Exponent, which is not negative. It has the range of a logarithm, so a product
// of probabilities cannot underflow, but a sum needs neither exp nor log. The exponent is an integer, or −Inf for zero.
// The mantissa is within a few powers of two of 1, unless the number is zero.
type Extended struct{ Mantissa, Exponent float64 }

const (
	exponentBias = 1023
	mantissaBits = 52
)

// Extend converts a plain number.
func Extend(x float64) Extended {
	if x == 0 {
		return Extended{0, math.Inf(-1)}
	}
	mantissa, exponent := math.Frexp(x)
	return Extended{mantissa, float64(exponent)}
}

// SplitLog writes exp(log) as exp(rest)·2^exponent, where rest is between −log 2 and 0. It takes NaN for −Inf.
func SplitLog(log float64) (rest, exponent float64) {
	binary := float64(log * math.Log2E) // the conversion rounds it once for both uses
	if !(binary >= -math.MaxFloat64) {
		return 0, math.Inf(-1)
	}
	exponent = math.Ceil(binary)
	return (binary - exponent) * math.Ln2, exponent
}

// ExtendedExp is exp(log).
func ExtendedExp(log float64) Extended {
	rest, exponent := SplitLog(log)
	return Extended{math.Exp(rest), exponent}
}

// Log is the natural logarithm.
func (x Extended) Log() float64 { return math.Log(x.Mantissa) + x.Exponent*math.Ln2 }

// Times is the product, with the mantissa as it comes.
func (x Extended) Times(y Extended) Extended {
	return Extended{x.Mantissa * y.Mantissa, x.Exponent + y.Exponent}
}

// Plus is the sum, with the larger of the two exponents.
func (x Extended) Plus(y Extended) Extended {
	if y.Exponent > x.Exponent {
		x, y = y, x
	}
	x.Mantissa += y.Over(x.Exponent)
	return x
}

// Rescaled is the same number with a mantissa from 1 to 2.
func (x Extended) Rescaled() Extended {
	const fraction, one = 1<<mantissaBits - 1, exponentBias << mantissaBits
	bits := math.Float64bits(x.Mantissa)
	return Extended{math.Float64frombits(bits&fraction | one), x.Exponent + float64(int(bits>>mantissaBits)-exponentBias)}
}

// Over is x/2^exponent as a plain number, or 0 if that underflows. The exponent must be at least that of x.
func (x Extended) Over(exponent float64) float64 {
	shift := x.Exponent - exponent
	if shift > -exponentBias { // which is false of the NaN that two zeros give
		return x.Mantissa * math.Float64frombits(uint64(int(shift)+exponentBias)<<mantissaBits)
	}
	return 0
}
