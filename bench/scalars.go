package main

import (
	"maps"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hmmd/hmmd/api"
)

// scalarFamily gives the parameters and the draws of a family of one number, for a state that lies near some level.
type scalarFamily struct {
	family api.EmissionType
	fields parameters
	draw   func(level float64, random *rand.Rand) float64
}

type parameters map[string]func(level float64) float64

func atLevel(level float64) float64 { return level }

func always(value float64) func(float64) float64 { return func(float64) float64 { return value } }

// withZeros makes a fifth of the values zero, and names the parameter that says so.
func (f scalarFamily) withZeros(family api.EmissionType, field string) scalarFamily {
	const zeros = 0.2
	fields := maps.Clone(f.fields)
	fields[field] = always(zeros)
	return scalarFamily{family, fields, func(level float64, random *rand.Rand) float64 {
		if random.Float64() < zeros {
			return 0
		}
		return f.draw(level, random)
	}}
}

var scalarFamilies = func() map[string]scalarFamily {
	const size, shape, logDeviation = 10, 3, 0.3
	poisson := scalarFamily{api.EmissionTypePoisson, parameters{"rates": atLevel}, func(rate float64, random *rand.Rand) float64 {
		return distuv.Poisson{Lambda: rate, Src: random}.Rand()
	}}
	negativeBinomial := scalarFamily{
		api.EmissionTypeNegativeBinomial, parameters{"means": atLevel, "sizes": always(size)},
		func(mean float64, random *rand.Rand) float64 {
			return poisson.draw(distuv.Gamma{Alpha: size, Beta: size / mean, Src: random}.Rand(), random)
		},
	}
	gamma := scalarFamily{
		api.EmissionTypeGamma, parameters{"means": atLevel, "shapes": always(shape)},
		func(mean float64, random *rand.Rand) float64 {
			return distuv.Gamma{Alpha: shape, Beta: shape / mean, Src: random}.Rand()
		},
	}
	return map[string]scalarFamily{
		"poisson":                         poisson,
		"negative_binomial":               negativeBinomial,
		"zero_inflated_poisson":           poisson.withZeros(api.EmissionTypeZeroInflatedPoisson, "zero_inflations"),
		"zero_inflated_negative_binomial": negativeBinomial.withZeros(api.EmissionTypeZeroInflatedNegativeBinomial, "zero_inflations"),
		"gamma":                           gamma,
		"gamma with zeros":                gamma.withZeros(api.EmissionTypeGamma, "zero_probabilities"),
		"weibull": {api.EmissionTypeWeibull, parameters{"scales": atLevel, "shapes": always(shape)}, func(scale float64, random *rand.Rand) float64 {
			return distuv.Weibull{K: shape, Lambda: scale, Src: random}.Rand()
		}},
		"log_normal": {
			api.EmissionTypeLogNormal, parameters{"log_means": math.Log, "log_standard_deviations": always(logDeviation)},
			func(median float64, random *rand.Rand) float64 {
				return median * math.Exp(logDeviation*random.NormFloat64())
			},
		},
	}
}()
