package model

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/simplex"
)

var partName = regexp.MustCompile(`^(start|transition|transition_covariates|emission)(?:\.((?:columns\[\d{1,9}\]\.)?\w+))?((?:\[\d{1,9}\])*)$`)

// fix holds a part of the initial model: "transition", "emission.means[1]", "transition[0][2]".
func (s *Space) fix(name string) error {
	positions, problem := s.locate(name)
	for _, i := range positions {
		s.fixed[i] = true
		if !s.given[i] {
			problem = "has no value in initial_params to be held at"
		}
	}
	if problem != "" {
		return fault.Errorf(fault.InvalidField, "fixed: %.80q %s", name, problem)
	}
	return nil
}

// locate finds the values that a name stands for.
func (s *Space) locate(name string) (positions []int, problem string) {
	match := partName.FindStringSubmatch(name)
	if rest, found := strings.CutPrefix(name, emission.Slopes); found { // a field of the emission, under a name of its own
		match = partName.FindStringSubmatch("emission.slopes" + rest)
		if match != nil && match[2] == "slopes" {
			match[2] = emission.Slopes
		}
	}
	isSlopes := match != nil && match[1] == covariate.OfTransitions && (match[2] == "" || match[2] == "slopes")
	if match == nil || (match[1] != "emission" && match[2] != "" && !isSlopes) {
		return nil, `is not a part of a model, such as "start", "transition[0]" or "emission.means"`
	}
	states, layout := s.States(), s.Estimator.Layout
	rest, slopes := cutSlopes(s.initial, numeric.Indices(len(s.fixed)))
	start, moves, blocks := Split(rest, states)
	shape := []int{states}
	switch field := layout.Field(match[2]); {
	case isSlopes && len(slopes) == 0:
		return nil, "is not a part of a model without " + covariate.OfTransitions
	case isSlopes:
		positions, shape = slopes, []int{states, states, s.initial.Logit.Design.Len()}
	case match[1] == "start":
		positions = start
	case match[1] == "transition":
		positions, shape = moves, []int{states, states}
	case match[2] == "":
		positions = blocks
	case field == nil:
		return nil, "is not a field of a " + string(layout.Type) + " emission"
	default:
		shape = append(shape, field.Shape...)
		if field.Shared {
			shape, states = field.Shape, 1
		}
		for k := range states {
			for _, position := range field.Positions {
				positions = append(positions, blocks[k*layout.Size()+position])
			}
		}
	}
	for depth, digits := range strings.FieldsFunc(match[3], func(r rune) bool { return r == '[' || r == ']' }) {
		index, _ := strconv.Atoi(digits)
		if depth >= len(shape) || index >= shape[depth] {
			return nil, "is out of range"
		}
		size := len(positions) / shape[depth]
		positions = positions[index*size:][:size]
	}
	return positions, ""
}

// fixZeros marks the given values that EM must leave at zero.
func (m *Model) fixZeros(given, fixed []bool) {
	chain := m.States() * (1 + m.States())
	for i, value := range m.values[:chain] {
		fixed[i] = fixed[i] || (given[i] && value == 0)
	}
	given, _ = cutSlopes(m, given)
	m.Emission.FixZeros(given[chain:], fixed[chain:len(given)])
}

// zeros marks those of a finished model.
func (m *Model) zeros() []bool {
	fixed := make([]bool, len(m.values))
	m.fixZeros(slices.Repeat([]bool{true}, len(fixed)), fixed)
	return fixed
}

// countFree counts the start probabilities, transitions and emission parameters that are left to estimate.
func (m *Model) countFree(fixed []bool) (int, error) {
	chain := m.States() * (1 + m.States())
	fixed, fixedSlopes := cutSlopes(m, fixed)
	count, err := m.Emission.FreeParameters(fixed[chain:])
	count += m.Logit.FreeSlopes(m.Transition, fixedSlopes)
	rows := fixed[:chain]
	if m.StationaryStart {
		rows = rows[m.States():]
	}
	for row := range slices.Chunk(rows, m.States()) {
		count += simplex.Free(row)
	}
	return count, err
}

// FreeParameters counts the parameters of a finished model, leaving out zeros.
func (m *Model) FreeParameters() int {
	count, _ := m.countFree(m.zeros()) // only a partly held matrix is an error
	return count + len(m.Process.Sizes())
}
