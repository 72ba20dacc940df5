package service

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
)

// A reply with a number for each row spends most of its time in printing them.
// The functions here give the same text as strconv does, in a fraction of the time.

const zeros = 0x3030303030303030 // eight of them, as text

func appendInteger(text []byte, n int) []byte {
	if n < 0 || n >= 1e8 {
		return strconv.AppendInt(text, int64(n), 10)
	}
	digits := eightDigits(uint32(n))
	leadingZeros := min(bits.TrailingZeros64(digits)/8, 7)
	return binary.LittleEndian.AppendUint64(text, (digits|zeros)>>(8*leadingZeros))[:len(text)+8-leadingZeros]
}

// appendNumber is strconv.AppendFloat(text, x, 'g', -1, 64), but has null for what JSON cannot hold.
func appendNumber(text []byte, x float64) []byte {
	const room = 32 // for the longest number, and for digits that are written before they are known to be needed
	digits, exponent, ok := shortestDecimal(x)
	switch {
	case ok:
	case !isFinite(x):
		return append(text, "null"...)
	default:
		return strconv.AppendFloat(text, x, 'g', -1, 64)
	}
	text = slices.Grow(text, room)
	out := (*[room]byte)(text[len(text) : len(text)+room])
	out[0] = '-'
	at := int(math.Float64bits(x) >> 63)
	if -4 <= exponent && exponent < 0 {
		copy(out[at:at+8], "0.000000")
		at += 1 - exponent
		return text[:len(text)+at+putDigits(out[at:], digits)]
	}
	count, beforePoint := putDigits(out[at+1:], digits), 1
	scientific := exponent < 0 || exponent >= 6
	if !scientific {
		beforePoint += exponent
	}
	for range beforePoint {
		out[at] = out[at+1]
		at++
	}
	if count > beforePoint {
		out[at] = '.'
		at += 1 + count - beforePoint
	}
	text = text[:len(text)+at]
	if scientific {
		return appendExponent(text, exponent)
	}
	return text
}

func appendExponent(text []byte, exponent int) []byte {
	sign, size := byte('+'), uint(exponent)
	if exponent < 0 {
		sign, size = '-', -size
	}
	if size < 100 {
		return append(text, 'e', sign, '0'+byte(size/10), '0'+byte(size%10))
	}
	return append(text, 'e', sign, '0'+byte(size/100), '0'+byte(size/10%10), '0'+byte(size%10))
}

// putDigits writes all of a number of 17 digits, and counts those before its trailing zeros.
func putDigits(out []byte, digits uint64) int {
	head := digits / 1e8
	middle, last := eightDigits(uint32(head)%1e8), eightDigits(uint32(digits-head*1e8))
	binary.LittleEndian.PutUint64(out[9:17], last|zeros)
	binary.LittleEndian.PutUint64(out[1:9], middle|zeros)
	out[0] = '0' + byte(uint32(head)/1e8)
	if last == 0 {
		return 9 - bits.LeadingZeros64(middle)/8
	}
	return 17 - bits.LeadingZeros64(last)/8
}

// eightDigits puts each digit of a number below 1e8 in a byte, the first in the lowest.
func eightDigits(n uint32) uint64 { return uint64(fourDigits[n/1e4]) | uint64(fourDigits[n%1e4])<<32 }

var fourDigits = func() (table [1e4]uint32) {
	for n := range uint32(len(table)) {
		table[n] = n/1000 | n/100%10<<8 | n/10%10<<16 | n%10<<24
	}
	return table
}()

// shortestDecimal finds the decimal with the fewest digits that is read back as |x|: those digits, padded to 17, and
// the power of ten of the first. It declines a power of two, whose neighbours are unequally far, a number that is not
// normal, and a choice too close for its precision.
//
// On the scale at which floats near x are from 1 to 10 apart, at most one multiple of ten is nearer to x than to
// any other float. That multiple is the shortest decimal if it exists, and otherwise the nearest integer is.
func shortestDecimal(x float64) (digits uint64, exponent int, ok bool) {
	const one, implicitBit = 1 << pointBits, 1 << 52
	fraction, biased := math.Float64bits(x)%implicitBit, math.Float64bits(x)>>52&0x7ff
	if fraction == 0 || biased == 0 || biased == 0x7ff {
		return 0, 0, false
	}
	gap := &spacings[biased]
	high, low := bits.Mul64(implicitBit+fraction, gap.high)
	tail, _ := bits.Mul64(implicitBit+fraction, gap.low)
	low, carry := bits.Add64(low, tail, 0)
	integer, rest := (high+carry)<<(64-pointBits)|low>>pointBits, low%one
	aboveTen := integer%10*one + rest
	toTen, reach := min(aboveTen, 10*one-aboveTen), gap.high/2
	if tooClose(toTen, reach) || tooClose(rest, one/2) {
		return 0, 0, false
	}
	digits, nearestTen := integer+rest/(one/2), (integer+5)/10*10
	if toTen < reach {
		digits = nearestTen
	}
	exponent = gap.exponent + 16
	if digits < 1e16 {
		digits, exponent = 10*digits, exponent-1
	}
	return digits, exponent, true
}

// tooClose reports whether rounding could have changed the order of two numbers. Theirs is under 2^5 in the last place.
func tooClose(a, b uint64) bool {
	const margin = 1 << 10
	return a-b+margin < 2*margin
}

// spacing is the distance between neighbouring floats, as a number from 1 to 10 times a power of ten.
type spacing struct {
	high, low uint64 // in fixed point, with pointBits of high after the point
	exponent  int
}

const pointBits = 59

// spacings has an entry for each biased exponent of a float.
var spacings = func() (table [2048]spacing) {
	const ofIntegers = 1023 + 52
	table[ofIntegers].high = 1 << pointBits
	for i := ofIntegers + 1; i < len(table); i++ {
		table[i] = table[i-1].times(2, 1, 0)
		if table[i].high >= 10<<pointBits {
			table[i] = table[i-1].times(1, 5, 1)
		}
	}
	for i := ofIntegers - 1; i > 0; i-- {
		table[i] = table[i+1].times(1, 2, 0)
		if table[i].high < 1<<pointBits {
			table[i] = table[i+1].times(5, 1, -1)
		}
	}
	return table
}()

// times multiplies by a ratio and a power of ten.
func (s spacing) times(numerator, denominator uint64, exponent int) spacing {
	carry, low := bits.Mul64(s.low, numerator)
	high := s.high*numerator + carry
	low, _ = bits.Div64(high%denominator, low, denominator)
	return spacing{high / denominator, low, s.exponent + exponent}
}
