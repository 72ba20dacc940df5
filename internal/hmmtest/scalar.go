package hmmtest

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hmmd/hmmd/internal/emission"
)

// ScalarReference is an independent account of a family of one number. Its functions take a value for each of the Fields.
type ScalarReference struct {
	Fields     []Rising
	LogDensity func(p []float64) func(x float64) float64
	Draw       func(p []float64, s Source) float64
	Moments    func(p []float64) (mean, variance float64)
	// Bound, unless it is nil, maps a field's draw, which rises without limit, into its domain.
	Bound func(field string, x float64) float64
}

// Rising says how to draw a field: evenly from Low to High, plus Step for each state before.
type Rising struct {
	Name            string
	Low, High, Step float64
}

// Scalars has an entry for each scalar family. That is all that the tests of a new family need.
var Scalars = map[emission.Type]ScalarReference{
	emission.Poisson: {
		Fields: []Rising{{"rates", 1, 3, 6}},
		LogDensity: func(p []float64) func(float64) float64 {
			return func(x float64) float64 { return timesLog(x, p[0]) - p[0] - logGamma(x+1) }
		},
		Draw:    func(p []float64, s Source) float64 { return distuv.Poisson{Lambda: p[0], Src: s}.Rand() },
		Moments: func(p []float64) (float64, float64) { return p[0], p[0] },
	},
	emission.NegativeBinomial: {
		Fields: []Rising{{"means", 1, 3, 9}, {"sizes", 1, 4, 0}},
		LogDensity: func(p []float64) func(float64) float64 {
			mean, size := p[0], p[1]
			// Each count follows from the one before, since log-gammas would cancel at a large size.
			logs := []float64{-size * math.Log1p(mean/size)}
			return func(x float64) float64 {
				for n := float64(len(logs)); n <= x; n++ {
					logs = append(logs, logs[len(logs)-1]+math.Log((size+(n-1))/(size+mean)*mean/n))
				}
				return logs[int(x)]
			}
		},
		Draw: func(p []float64, s Source) float64 {
			return distuv.Poisson{Lambda: distuv.Gamma{Alpha: p[1], Beta: p[1] / p[0], Src: s}.Rand(), Src: s}.Rand()
		},
		Moments: func(p []float64) (float64, float64) { return p[0], p[0] + p[0]*p[0]/p[1] },
	},
	emission.Weibull: {
		Fields:     []Rising{{"scales", 1, 2, 5}, {"shapes", 1.5, 2, 1}},
		LogDensity: func(p []float64) func(float64) float64 { return distuv.Weibull{Lambda: p[0], K: p[1]}.LogProb },
		Draw:       func(p []float64, s Source) float64 { return distuv.Weibull{Lambda: p[0], K: p[1], Src: s}.Rand() },
		Moments: func(p []float64) (float64, float64) {
			d := distuv.Weibull{Lambda: p[0], K: p[1]}
			return d.Mean(), d.Variance()
		},
	},
	emission.LogNormal: {
		Fields:     []Rising{{"log_means", 0, 0.5, 1.5}, {"log_standard_deviations", 0.3, 0.5, 0}},
		LogDensity: func(p []float64) func(float64) float64 { return distuv.LogNormal{Mu: p[0], Sigma: p[1]}.LogProb },
		Draw:       func(p []float64, s Source) float64 { return distuv.LogNormal{Mu: p[0], Sigma: p[1], Src: s}.Rand() },
		Moments: func(p []float64) (float64, float64) {
			d := distuv.LogNormal{Mu: p[0], Sigma: p[1]}
			return d.Mean(), d.Variance()
		},
	},
	emission.Gamma: {
		Fields:     []Rising{{"means", 1, 2, 5}, {"shapes", 2, 4, 4}},
		LogDensity: func(p []float64) func(float64) float64 { return distuv.Gamma{Alpha: p[1], Beta: p[1] / p[0]}.LogProb },
		Draw: func(p []float64, s Source) float64 {
			return distuv.Gamma{Alpha: p[1], Beta: p[1] / p[0], Src: s}.Rand()
		},
		Moments: func(p []float64) (float64, float64) { return p[0], p[0] * p[0] / p[1] },
	},
	emission.Beta: {
		Fields:     []Rising{{"means", 0.3, 0.4, 1.5}, {"precisions", 14, 18, 8}},
		Bound:      underOne("means"),
		LogDensity: betaLogDensity,
		Draw:       func(p []float64, s Source) float64 { return betaOf(p, s).Rand() },
		Moments: func(p []float64) (float64, float64) {
			return betaOf(p, Source{}).Mean(), betaOf(p, Source{}).Variance()
		},
	},
	emission.Bernoulli: {
		Fields:     []Rising{{"probabilities", -8, -7.5, 7.75}},
		Bound:      func(_ string, x float64) float64 { return 0.5 + math.Atan(x)/math.Pi },
		LogDensity: func(p []float64) func(float64) float64 { return distuv.Bernoulli{P: p[0]}.LogProb },
		Draw:       func(p []float64, s Source) float64 { return distuv.Bernoulli{P: p[0], Src: s}.Rand() },
		Moments:    func(p []float64) (float64, float64) { return p[0], p[0] * (1 - p[0]) },
	},
	emission.VonMises:      angular(Rising{"concentrations", 2, 3, 3}, func(_ string, x float64) float64 { return x }, vonMisesShape),
	emission.WrappedCauchy: angular(Rising{"concentrations", 1, 1.5, 2}, underOne("concentrations"), wrappedCauchyShape),
}

func underOne(name string) func(string, float64) float64 {
	return func(field string, x float64) float64 {
		if field == name {
			return x / (1 + x)
		}
		return x
	}
}

func betaOf(p []float64, s Source) distuv.Beta {
	return distuv.Beta{Alpha: p[0] * p[1], Beta: (1 - p[0]) * p[1], Src: s}
}

// betaLogDensity normalises a narrow state by quadrature, since log-gammas would cancel.
func betaLogDensity(p []float64) func(float64) float64 {
	const narrow, reach = 1e3, 15 // a shape, and standard deviations
	of, mean := betaOf(p, Source{}), p[0]
	if min(of.Alpha, of.Beta) < narrow {
		return of.LogProb
	}
	shape := func(deviation float64) float64 {
		return (of.Alpha-1)*math.Log1p(deviation/mean) + (of.Beta-1)*math.Log1p(-deviation/(1-mean))
	}
	total := quad.Fixed(func(deviation float64) float64 { return math.Exp(shape(deviation)) }, -reach*of.StdDev(), reach*of.StdDev(), 100, nil, 0)
	return func(x float64) float64 { return shape(x-mean) - math.Log(total) }
}

func init() {
	inflations := Rising{"zero_inflations", 0.1, 0.2, 0}
	Scalars[emission.ZeroInflatedPoisson] = Scalars[emission.Poisson].withZeros(inflations, true)
	Scalars[emission.ZeroInflatedNegativeBinomial] = Scalars[emission.NegativeBinomial].withZeros(inflations, true)
	// At a small mean or size, a sample hardly tells inflation from dispersion, or one state from the next.
	copy(Scalars[emission.ZeroInflatedNegativeBinomial].Fields, []Rising{{"means", 6, 8, 30}, {"sizes", 3, 4, 4}})
}

// withZeros adds a point mass at zero, whose probability is a last field. A count has zeros of its own too.
func (r ScalarReference) withZeros(field Rising, count bool) ScalarReference {
	last := len(r.Fields)
	return ScalarReference{
		Fields: slices.Concat(r.Fields, []Rising{field}),
		LogDensity: func(p []float64) func(float64) float64 {
			plain := r.LogDensity(p)
			return func(x float64) float64 {
				switch {
				case x != 0:
					return math.Log(1-p[last]) + plain(x)
				case count:
					return math.Log(p[last] + (1-p[last])*math.Exp(plain(0)))
				}
				return math.Log(p[last])
			}
		},
		Draw: func(p []float64, s Source) float64 {
			if s.Float64() < p[last] {
				return 0
			}
			return r.Draw(p, s)
		},
		Moments: func(p []float64) (float64, float64) {
			mean, variance := r.Moments(p)
			first, second := (1-p[last])*mean, (1-p[last])*(variance+mean*mean)
			return first, second - first*first
		},
	}
}

var zeroProbabilities = Rising{"zero_probabilities", 0.1, 0.2, 0}

// ScalarOf gives the reference of an emission, with its probability of zero if it has one.
func ScalarOf(p emission.Params) (ScalarReference, bool) {
	reference, found := Scalars[p.Type]
	if _, zeros := p.Fields[zeroProbabilities.Name]; zeros {
		return reference.withZeros(zeroProbabilities, false), found
	}
	return reference, found
}

// Values gives the parameters of one column in one state.
func (r ScalarReference) Values(p emission.Params, k, column int) (values []float64) {
	for _, field := range r.Fields {
		values = append(values, Block(p, field.Name, k)[column])
	}
	return values
}
