package fit

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/series"
)

// Spec is the specification of a model: all that is said of it before it is fitted.
// Each tag is a key of a job's stored input, where an older record leaves a new field at its default.
type Spec struct {
	// What Emission leaves out is taken from Initial, and then from the data. Package record stores it by its parts.
	Emission emission.Spec `cbor:"-"`
	States   int           `cbor:"States"` // 0 if there is only a range
	Dwell    DwellFamily   `cbor:"Dwell"`  // geometric, if empty
	Topology Topology      `cbor:"Topology"`

	StartType StartType `cbor:"StartType,omitzero"` // estimated, if empty

	TransitionCovariates *covariate.Formula `cbor:"TransitionCovariates,omitzero"`
	// CovariateColumns are the mixed columns that the emission's covariates apply to, each like OrderColumn; all, if nil.
	CovariateColumns []string `cbor:"CovariateColumns,omitzero"`

	Pseudocounts   Pseudocounts `cbor:"Pseudocounts"`
	Stickiness     float64      `cbor:"Stickiness"`     // a further pseudocount on staying in a state
	Regularization float64      `cbor:"Regularization"` // the floor on variances, in each column's own unit

	Initial model.Params `cbor:"Initial"` // any of its parts
	Fixed   []string     `cbor:"Fixed"`   // names of parts of Initial that are held

	AlignTo *Previous `cbor:"AlignTo,omitzero"` // a further start, whose states' numbers and names the result keeps

	StateNames  []string           `cbor:"StateNames"`
	OrderBy     emission.Statistic `cbor:"OrderBy"`     // the mean, if empty
	OrderColumn string             `cbor:"OrderColumn"` // a position among the responses, or a name in their recipe; the first, if empty
}

// Pseudocounts are added to each expected count of a part.
type Pseudocounts struct {
	Start      float64 `cbor:"Start"`
	Transition float64 `cbor:"Transition"`
	Emission   float64 `cbor:"Emission"`
}

// Topology names a pattern of zeros in the transitions.
type Topology string

// The topologies. A left-to-right chain begins in state 0.
const (
	Ergodic          Topology = "ergodic"
	LeftToRight      Topology = "left_to_right"       // stay, or move to the next state
	LeftToRightSkips Topology = "left_to_right_skips" // stay, or move to any later state
)

// StartType says where the distribution of a sequence's first state comes from.
type StartType string

const (
	EstimatedStart  StartType = "estimated"
	StationaryStart StartType = "stationary" // that of the transitions, so it has no parameters
)

// CheckStartType refuses a name that is no start type.
func CheckStartType(t StartType) error {
	if t != "" && t != EstimatedStart && t != StationaryStart {
		return fault.Errorf(fault.InvalidField, "start_type must be estimated or stationary")
	}
	return nil
}

// DwellFamily is the distribution of the length of a stay.
type DwellFamily string

const (
	Geometric        DwellFamily = "geometric"
	NegativeBinomial DwellFamily = "negative_binomial"
)

func (s *Spec) hasInitial() bool {
	return s.Initial.Start != nil || s.Initial.Transition != nil || s.Initial.Emission.Fields != nil || s.Initial.Logit != nil
}

func (s *Spec) fixesStart() bool {
	return slices.ContainsFunc(s.Fixed, func(name string) bool { return strings.HasPrefix(name, "start") })
}

func (s *Spec) fixesTransitions() bool {
	return slices.ContainsFunc(s.Fixed, func(name string) bool { return strings.HasPrefix(name, "transition") })
}

// resolveEmission completes the emission's specification from the initial parameters and the data.
func (s *Spec) resolveEmission(data *series.Dataset) (*emission.Layout, error) {
	spec, initial := s.Emission, s.Initial.Emission
	spec.Columns = len(data.Responses.Columns)
	spec.Covariance = cmp.Or(spec.Covariance, initial.Covariance)
	spec.Components = cmp.Or(spec.Components, initial.Components)
	spec.Order = cmp.Or(spec.Order, initial.Order)
	if initial.Covariance != "" && initial.Covariance != spec.Covariance {
		return nil, fault.Errorf(fault.InvalidField,
			"covariance_type is %q, but in initial_params it is %q", spec.Covariance, initial.Covariance)
	}
	if initial.Symbols != nil {
		if spec.Symbols != nil && !slices.Equal(spec.Symbols, initial.Symbols) {
			return nil, fault.Errorf(fault.InvalidField, "symbols differs from the symbols of initial_params")
		}
		spec.Symbols = initial.Symbols
	}
	if spec.Type.Family().Support.Symbolic && spec.Symbols == nil {
		spec.Symbols = alphabet(data, 0)
	}
	spec.ColumnTypes = slices.Clone(spec.ColumnTypes)
	for d := range spec.ColumnTypes {
		column := &spec.ColumnTypes[d]
		if d < len(initial.ColumnTypes) {
			column.Symbols = initial.ColumnTypes[d].Symbols
		}
		if column.Type.Family().Support.Symbolic && column.Symbols == nil {
			column.Symbols = alphabet(data, d)
		}
	}
	if err := s.resolveCovariates(&spec, data); err != nil {
		return nil, err
	}
	if err := spec.CheckFittable(); err != nil {
		return nil, err
	}
	if err := checkMovement(&spec, data.Recipe.Transform); err != nil {
		return nil, err
	}
	spec.FindZeros(initial.Fields, data.Parts()...)
	return emission.NewLayout(spec)
}

// checkMovement refuses families that cannot emit steps or turns, whose own errors would blame a cell.
func checkMovement(spec *emission.Spec, transform series.Transform) error {
	if !transform.IsMovement() || !spec.Valid() || spec.Columns != 2 {
		return nil
	}
	if spec.Family(0).Support.TakesSteps() && spec.Family(1).Support.TakesTurns() {
		return nil
	}
	return fault.Errorf(fault.InvalidField, "transform=%s gives a step, which is a distance, and a turn, which is an angle; "+
		"send emission_type=%s with column_types=%s,%s", transform, emission.Mixed, emission.Gamma, emission.VonMises)
}

// alphabet lists the symbols of a column, in the data and in any that is held out.
func alphabet(data *series.Dataset, column int) []string {
	seen := map[string]bool{}
	for _, part := range data.Parts() {
		columns := part.Responses.Columns
		for i := 0; column < len(columns) && i < len(columns[column].Symbols); i++ {
			seen[columns[column].Symbols[i]] = true
		}
	}
	return series.SortSymbols(slices.Collect(maps.Keys(seen)))
}

// withTopology returns the initial parameters with the zeros of the topology. A chain that it
// makes up takes about a sequence's length to cross.
func (s *Spec) withTopology(states int, meanLength float64) (model.Params, error) {
	initial := s.initial()
	initial.StationaryStart = s.StartType == StationaryStart
	if s.Topology == Ergodic {
		return initial, nil
	}
	reach := func(from int) int {
		if s.Topology == LeftToRight {
			return min(from+1, states-1)
		}
		return states - 1
	}
	if initial.Start == nil {
		initial.Start = make([]float64, states)
		initial.Start[0] = 1
	}
	for from := 0; s.Initial.Transition == nil && from < states; from++ {
		row, leave := make([]float64, states), min(0.5, float64(states)/meanLength)
		row[from] = 1
		for to := from + 1; to <= reach(from); to++ {
			row[from], row[to] = 1-leave, leave/float64(reach(from)-from)
		}
		initial.Transition = append(initial.Transition, row)
	}
	for from, row := range initial.Transition {
		for to, p := range row {
			if p != 0 && (to < from || to > reach(from)) {
				return initial, fault.Errorf(fault.InvalidField,
					"initial_params: transition[%d][%d] must be 0 in the topology %s", from, to, s.Topology)
			}
		}
	}
	return initial, nil
}
