package dataset

import (
	"encoding/binary"
	"math/bits"
)

// window is the text that reading a number by words may look at: 8 bytes of whole part, a point and 32 more.
const window = 48

const eachByte = 0x0101010101010101

var powersOfTen = powersOf(10, maxDigits+1)

func powersOf(base uint64, count int) (powers [32]uint64) {
	powers[0] = 1
	for k := 1; k < count; k++ {
		powers[k] = base * powers[k-1]
	}
	return powers
}

// digitsAt returns eight bytes, the first lowest, in which each digit has become its value.
func digitsAt(view *[window]byte, at uint64) uint64 {
	return binary.LittleEndian.Uint64(view[at:at+8]) ^ '0'*eachByte
}

// countDigits counts the bytes of a word before the first that is above 9.
func countDigits(word uint64) uint64 {
	return uint64(bits.TrailingZeros64((word+(0x80-10)*eachByte|word)&(0x80*eachByte))) / 8
}

// valueOf is the number that the first count digits of a word spell. It joins them in twos, fours and eights.
func valueOf(word, count uint64) uint64 {
	word <<= 64 - 8*count
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32
}
