package emission

import (
	"math"
	"slices"
)

// What the families of positive numbers share.

const minPositive, maxPositive = 1e-300, 1e140

var positives = Support{
	Name: "positive", Min: minPositive, Max: maxPositive, Continuous: true, link: math.Log,
	problem: "is not a positive number (from 1e-300 to 1e140)", advise: adviseOnSign,
}

// adviseOnSign leads from a value that is not positive, or not a count, to the families that take it.
func adviseOnSign(x float64, column []float64) string {
	switch {
	case slices.ContainsFunc(column, func(x float64) bool { return x < 0 }):
		return "gaussian and student_t take numbers of either sign"
	case x < minPositive || x > maxPositive:
		return "rescale the column"
	}
	return "gamma, weibull and log_normal take any amounts that are positive or zero"
}

func clampPositive(x float64) float64 { return max(positives.Min, min(x, positives.Max)) }

// positiveLocation is a parameter that the values are in proportion to.
func positiveLocation(name string) *Parameter {
	return &Parameter{
		Name: name, Extent: PerColumn, Role: Location,
		Domain:     Domain{Positive, positives.Min, positives.Max, "is not between 1e-300 and 1e140"},
		coordinate: coordinate{math.Log, func(y float64) float64 { return clampPositive(math.Exp(y)) }},
	}
}

const minShape, maxShape = 1e-6, 1e100

var shapeDomain = Domain{Positive, minShape, maxShape, "is not between 1e-6 and 1e100"}

func clampShape(x float64) float64 { return max(minShape, min(x, maxShape)) }

// momentsFromLogs takes log E[X] and log(E[X²]/E[X]²). It keeps the mean positive and finite, so that it has a logarithm.
func momentsFromLogs(logMean, logRatio float64) (mean, variance float64) {
	mean = max(positives.Min, min(math.Exp(logMean), maxParameter))
	return mean, mean * (mean * math.Expm1(logRatio))
}
