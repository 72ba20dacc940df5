package emission

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// component is one term of a mixture in one variable. Its density is monotone on each side of its mode,
// except that a count may have a second peak at 0, and an angle has a trough opposite its mode.
type component interface {
	// peak gives the mode, and the greatest log-density.
	peak() (mode, logDensity float64)
	logDensity(y float64) float64
	// tails gives P(Y ≤ y) and P(Y > y), the smaller to full relative precision.
	tails(y float64) (lower, upper float64)
}

const (
	// tie is the relative difference within which two densities are equal.
	tie = 1e-9
	// minDensity is the least density, as a fraction of the greatest, whose tail probability is not taken as 0.
	minDensity = 1e-300
	// boundSlack is how far, as a fraction of the level, a bound may pass it with no further search. A stretch in which the
	// density passes it by less may be missed. Less slack takes more steps where components overlap.
	boundSlack = 0.005
	// maxExactCounts is the length up to which a run of counts is searched with no slack.
	maxExactCounts = 64
)

// levelSet finds the probability that a mixture gives a value whose density is at most that of a given one.
//
// Between neighbouring modes every component is monotone, so its values at the ends of an interval bound the mixture's within.
// Bisection on those bounds brackets each crossing of the level, regula falsi locates it, and the components' distribution
// functions give the probability between crossings.
type levelSet struct {
	support *Support
	terms   []mixtureTerm
	level   float64

	knots, crossings []float64
	stack            [][]float64 // buffers for the terms of points
	depth            int
}

type mixtureTerm struct {
	component
	place                 int // among all the components
	weight, mode, logPeak float64
	offset                float64 // its log-weight, less what scales the mixture's density to at most 1
}

// densityPoint is the scaled density at one value.
type densityPoint struct {
	at, density float64
	terms       []float64
	above       bool // the level
}

// tail gives the probability for the value y, and updates the weights by Bayes' rule unless that probability is 0.
// An angle must be at −π, where the circle is cut.
func (s *levelSet) tail(support *Support, components []component, weights []float64, y float64) float64 {
	s.support, s.depth, s.crossings = support, 0, s.crossings[:0]
	s.load(components, weights)
	observed := s.evaluate(y, s.push())
	if !(observed.density > minDensity) {
		return 0
	}
	s.level = observed.density * (1 + tie)
	for i, term := range s.terms {
		weights[term.place] = observed.terms[i] / observed.density
	}
	s.placeKnots(y)
	left, spare := s.evaluate(s.knots[0], observed.terms), s.push()
	beginsAbove := left.above
	for _, knot := range s.knots[1:] {
		right := s.evaluate(knot, spare)
		s.search(left, right)
		left, spare = right, left.terms
	}
	return s.probabilityBelow(beginsAbove)
}

func (s *levelSet) load(components []component, weights []float64) {
	s.terms, s.knots = s.terms[:0], s.knots[:0]
	for i, weight := range weights {
		if weight > 0 {
			mode, logPeak := components[i].peak()
			s.terms = append(s.terms, mixtureTerm{components[i], i, weight, mode, logPeak, math.Log(weight)})
		}
	}
	logPeaks := s.push()
	for i, term := range s.terms {
		logPeaks[i] = term.offset + term.logPeak
	}
	greatest := floats.LogSumExp(logPeaks)
	for i := range s.terms {
		s.terms[i].offset -= greatest
	}
}

// push gives a buffer, which lasts until the depth is set back.
func (s *levelSet) push() []float64 {
	if s.depth == len(s.stack) {
		s.stack = append(s.stack, nil)
	}
	buffer := slices.Grow(s.stack[s.depth][:0], len(s.terms))[:len(s.terms)]
	s.stack[s.depth] = buffer
	s.depth++
	return buffer
}

func (s *levelSet) evaluate(y float64, terms []float64) densityPoint {
	sum := 0.0
	for i := range s.terms {
		terms[i] = math.Exp(s.terms[i].offset + s.terms[i].logDensity(y))
		sum += terms[i]
	}
	return densityPoint{y, sum, terms, sum > s.level}
}

// placeKnots lists, ascending, values between which every term that matters is monotone, and outside which nothing crosses the level.
func (s *levelSet) placeKnots(y float64) {
	const negligible = 1e-5 // of the level
	highest, lowest, logLevel := math.Inf(-1), math.Inf(1), math.Log(s.level)
	for _, term := range s.terms {
		if term.offset+term.logPeak < logLevel+math.Log(negligible) {
			continue
		}
		highest, lowest = max(highest, term.logPeak), min(lowest, term.logPeak)
		s.knots = append(s.knots, term.mode)
		if s.support.Circular {
			s.knots = append(s.knots, wrap(term.mode+math.Pi))
		}
	}
	// A component's width is about the reciprocal of its peak. Knots just beside y show the crossing that must lie there.
	nudge, reach := 1e-6*math.Exp(-highest), math.Exp(-lowest)*math.Sqrt(1+math.Abs(logLevel))
	switch {
	case s.support.Circular:
		s.knots = slices.DeleteFunc(s.knots, func(knot float64) bool { return math.Abs(knot) > math.Pi-nudge })
		s.knots = append(s.knots, nudge-math.Pi, math.Pi-nudge)
	case s.support.Continuous:
		s.knots = append(s.knots, y-nudge, y+nudge)
		s.extend(slices.Min(s.knots), -reach)
		s.extend(slices.Max(s.knots), reach)
	default:
		s.knots = append(s.knots, -1, 0, 1, y-1, y, y+1)
		s.extend(slices.Max(s.knots), math.Ceil(reach))
	}
	slices.Sort(s.knots)
	s.knots = slices.Compact(s.knots)
}

// extend adds knots at growing steps from the outermost, until the density has fallen to the level.
func (s *levelSet) extend(from, step float64) {
	for terms := s.push(); s.evaluate(from, terms).above && step != 0; step *= 4 {
		from += step
		s.knots = append(s.knots, from)
	}
}

// inside gives a value that lies a fraction of the way between two others, or else halfway. It reports false if none lies between.
func (s *levelSet) inside(from, to, fraction float64) (float64, bool) {
	y := from + fraction*(to-from)
	if !s.support.Continuous {
		y = max(from+1, min(math.Round(y), to-1))
	}
	if !(from < y && y < to) && fraction != 0.5 {
		return s.inside(from, to, 0.5)
	}
	return y, from < y && y < to
}

// search appends the crossings between two points that have no knot between them.
func (s *levelSet) search(left, right densityPoint) {
	depth := s.depth
	if left.above != right.above {
		before, after := s.crossing(left, right)
		s.search(left, before)
		s.crossings = append(s.crossings, before.at)
		s.search(after, right)
	} else if y, found := s.inside(left.at, right.at, 0.5); found && s.mayCross(left, right) {
		middle := s.evaluate(y, s.push())
		s.search(left, middle)
		s.search(middle, right)
	}
	s.depth = depth
}

// mayCross reports whether the density may reach the other side of the level, between two points on one side.
func (s *levelSet) mayCross(left, right densityPoint) bool {
	least, slack := 0.0, boundSlack
	for i, term := range left.terms {
		least += min(term, right.terms[i])
	}
	if !s.support.Continuous && right.at-left.at <= maxExactCounts {
		slack = 0
	}
	if left.above {
		return least <= s.level*(1-slack)
	}
	return left.density+right.density-least > s.level*(1+slack)
}

// crossing narrows a bracket by the Anderson-Björck form of regula falsi. It works on the root of minus the log-density,
// which is linear beside a lone Gaussian.
func (s *levelSet) crossing(left, right densityPoint) (before, after densityPoint) {
	const secantSteps, maxSteps = 20, 200 // after the first it bisects
	distance := func(density float64) float64 { return math.Sqrt(max(0, -math.Log(max(density, minDensity/1e5)))) }
	target := distance(s.level)
	ends, buffers := [2]densityPoint{left, right}, [3][]float64{s.push(), s.push(), s.push()}
	gaps, last := [2]float64{distance(left.density) - target, distance(right.density) - target}, -1
	for step := range maxSteps {
		fraction := gaps[0] / (gaps[0] - gaps[1])
		if step >= secantSteps {
			fraction = 0.5
		}
		y, found := s.inside(ends[0].at, ends[1].at, fraction)
		if !found {
			break
		}
		point := s.evaluate(y, buffers[2])
		if s.support.Continuous && math.Abs(point.density-s.level) < tie*s.level {
			before, after = point, point
			before.above, after.above = left.above, right.above
			return before, after
		}
		side, gap := 0, distance(point.density)-target
		if point.above != left.above {
			side = 1
		}
		if shrink := 1 - gap/gaps[side]; side == last && shrink > 0 {
			gaps[1-side] *= shrink
		} else if side == last {
			gaps[1-side] /= 2
		}
		ends[side], gaps[side], last = point, gap, side
		buffers[side], buffers[2] = buffers[2], buffers[side]
	}
	return ends[0], ends[1]
}

// probabilityBelow sums the probability of every other interval between the crossings, each from the tail in which it is precise.
func (s *levelSet) probabilityBelow(beginsAbove bool) (sum float64) {
	for _, term := range s.terms {
		above, lowerBefore, upperBefore := beginsAbove, 0.0, 1.0
		for i := 0; i <= len(s.crossings); i++ {
			lower, upper := 1.0, 0.0
			if i < len(s.crossings) {
				lower, upper = term.tails(s.crossings[i])
			}
			switch {
			case above:
			case lower < upperBefore:
				sum += term.weight * max(0, lower-lowerBefore)
			default:
				sum += term.weight * max(0, upperBefore-upper)
			}
			above, lowerBefore, upperBefore = !above, lower, upper
		}
	}
	return min(sum, 1)
}
