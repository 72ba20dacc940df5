package emission

import (
	"fmt"
	"slices"

	"github.com/hmmd/hmmd/internal/fault"
)

// Type names a family of emissions.
type Type string

// The types.
const (
	Gaussian         Type = "gaussian"
	Discrete         Type = "discrete"
	Poisson          Type = "poisson"
	NegativeBinomial Type = "negative_binomial"
	Multinomial      Type = "multinomial"
)

// Covariance names the form of a Gaussian's covariance.
type Covariance string

// The forms.
const (
	Full      Covariance = "full"
	Diagonal  Covariance = "diagonal"
	Spherical Covariance = "spherical"
)

// Spec is all there is to know of an emission but its parameters.
type Spec struct {
	Type       Type
	Covariance Covariance
	Columns    int
	Symbols    []string
}

// Layout says where a Spec's parameters lie in the flat block of each state.
type Layout struct {
	Spec
	Fields []Field

	parts         []part
	size, derived int // for one state
	alphabet      map[string]int32
}

// Field is a named array of parameters.
type Field struct {
	Name      string
	Shape     []int // for one state
	Positions []int // of its entries in a state's block
}

type part struct {
	family
	shape
	column             int // the first
	params, size, rest int // where its parameters begin, how many they are, and where the derived ones begin
}

// NewLayout validates a Spec.
func NewLayout(spec Spec) (*Layout, error) {
	if spec.Type == Gaussian && spec.Covariance == "" {
		spec.Covariance = Full
	}
	if spec.Type != Gaussian && spec.Covariance != "" {
		return nil, fault.Errorf(fault.InvalidField, "covariance_type is only for emission_type gaussian")
	}
	if spec.Type != Discrete && spec.Symbols != nil {
		return nil, fault.Errorf(fault.InvalidField, "symbols is only for emission_type discrete")
	}
	l := &Layout{Spec: spec}
	each, err := l.describe()
	if err != nil {
		return nil, err
	}
	for column := 0; column < spec.Columns; column += each.shape().columns {
		l.add(each, column)
	}
	return l, nil
}

// describe sets the fields, and returns the family that is repeated across the columns.
func (l *Layout) describe() (family, error) {
	d := l.Columns
	fields := func(shapes ...Field) { l.Fields = shapes }
	row := func(name string) Field { return Field{Name: name, Shape: []int{d}} }
	switch l.Type {
	case Gaussian:
		switch l.Covariance {
		case Full:
			fields(row("means"), Field{Name: "covariances", Shape: []int{d, d}})
			if d == 1 {
				return spherical{1}, nil
			}
			return full{d}, nil
		case Diagonal:
			fields(row("means"), row("covariances"))
			return spherical{1}, nil
		case Spherical:
			fields(row("means"), Field{Name: "covariances"})
			return spherical{d}, nil
		}
		return nil, fault.Errorf(fault.InvalidField, "covariance_type %q is not full, diagonal or spherical", l.Covariance)
	case Discrete:
		fields(Field{Name: "probabilities", Shape: []int{len(l.Symbols)}})
		return categorical{len(l.Symbols)}, l.indexSymbols()
	case Poisson:
		fields(row("rates"))
		return poisson{}, nil
	case NegativeBinomial:
		fields(row("means"), row("sizes"))
		return negativeBinomial{}, nil
	case Multinomial:
		fields(row("probabilities"))
		return multinomial{categorical{d}}, nil
	}
	return nil, fault.Errorf(fault.InvalidField,
		"emission_type %q is not gaussian, discrete, poisson, negative_binomial or multinomial", l.Type)
}

func (l *Layout) indexSymbols() error {
	if len(l.Symbols) == 0 {
		return fault.Errorf(fault.InvalidModel, "symbols must list the alphabet of a discrete model")
	}
	if l.Columns != 1 {
		return fault.Errorf(fault.InvalidData, "observations: discrete data has one column, not %d", l.Columns)
	}
	l.alphabet = make(map[string]int32, len(l.Symbols))
	for i, symbol := range l.Symbols {
		if _, twice := l.alphabet[symbol]; twice {
			return fault.Errorf(fault.InvalidModel, "symbols lists %q twice", symbol)
		}
		l.alphabet[symbol] = int32(i)
	}
	return nil
}

func (l *Layout) add(f family, column int) {
	p := part{family: f, shape: f.shape(), column: column, params: l.size, rest: l.derived}
	for _, own := range p.fields {
		named := l.Field(own.name)
		for range own.size {
			named.Positions = append(named.Positions, l.size)
			l.size++
		}
	}
	p.size = l.size - p.params
	l.derived += p.derived
	l.parts = append(l.parts, p)
}

// Size is the number of parameters that are stored for each state.
func (l *Layout) Size() int { return l.size }

// Field finds a field by name, or returns nil.
func (l *Layout) Field(name string) *Field {
	if i := slices.IndexFunc(l.Fields, func(f Field) bool { return f.Name == name }); i >= 0 {
		return &l.Fields[i]
	}
	return nil
}

// eachField visits the fields of every part, with where each begins in a state's block.
func (l *Layout) eachField(visit func(f field, position int)) {
	for _, p := range l.parts {
		position := p.params
		for _, f := range p.fields {
			visit(f, position)
			position += f.size
		}
	}
}

// paramError says that a state's field is not valid.
type paramError struct{ field, problem string }

func (e paramError) Error() string { return fmt.Sprintf("%s %s", e.field, e.problem) }

// Code is the place of a symbol in the alphabet.
func (l *Layout) Code(symbol string) int { return int(l.alphabet[symbol]) }
