package service

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestFloatsArePrintedAsStrconvPrintsThem(t *testing.T) {
	check := func(x float64) {
		for _, near := range []float64{x, -x, math.Nextafter(x, 0), math.Nextafter(x, math.Inf(1))} {
			want := "[null"
			if !math.IsNaN(near) && !math.IsInf(near, 0) {
				want = "[" + strconv.FormatFloat(near, 'g', -1, 64)
			}
			if got := string(appendNumber([]byte("["), near)); got != want {
				t.Fatalf("%b is printed as %s, want %s", near, got, want)
			}
		}
	}
	for _, x := range []float64{0, math.NaN(), math.Inf(1), math.MaxFloat64} {
		check(x)
	}
	for exponent := -1074; exponent < 1024; exponent++ {
		check(math.Ldexp(1, exponent))
		check(math.Pow10(exponent))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		check(math.Float64frombits(random.Uint64()))
		check(math.Exp(10 * random.NormFloat64()))
		few := float64(random.Uint64() >> random.IntN(64))
		check(few * math.Pow10(random.IntN(40)-30)) // short decimals
		check(math.Ldexp(few, random.IntN(40)-30))  // which may lie half way between two decimals
	}
}

func TestIntegersArePrintedAsStrconvPrintsThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		power := int(math.Pow10(random.IntN(12)))
		for _, n := range []int{power - 1, power, -power, random.IntN(power)} {
			if got := string(appendInteger([]byte("["), n)); got != "["+strconv.Itoa(n) {
				t.Fatalf("%d is printed as %s", n, got)
			}
		}
	}
}

func BenchmarkAppendNumber(b *testing.B) {
	random, probabilities := rand.New(rand.NewPCG(1, 2)), make([]float64, 1<<16)
	for i := range probabilities {
		probabilities[i] = math.Exp(-5 * random.ExpFloat64())
	}
	var text []byte
	for i := 0; b.Loop(); i++ {
		text = appendNumber(text[:0], probabilities[i%len(probabilities)])
	}
}
