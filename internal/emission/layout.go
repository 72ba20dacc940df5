package emission

import (
	"fmt"
	"slices"

	"github.com/hmmd/hmmd/internal/fault"
)

// Layout says where a Spec's parameters lie in the flat block of each state.
type Layout struct {
	Spec
	Fields []Field

	parts         []part
	size, derived int // for one state
	copies        []copied
}

// Field is a named array of parameters.
type Field struct {
	Name      string
	Shape     []int // for one state
	Shared    bool  // all states have the same values, which are given once
	Positions []int // of its entries in a state's block
}

// copied is values of a block that repeat those at an earlier place in it.
type copied struct{ from, to, size int }

type part struct {
	family
	shape
	column             int // the first
	params, size, rest int // where its parameters begin, how many they are, and where the derived ones begin
	prefix             string
	alphabet           map[string]int32
}

// NewLayout validates a Spec.
func NewLayout(spec Spec) (*Layout, error) {
	if err := spec.validate(); err != nil {
		return nil, err
	}
	l := &Layout{Spec: spec}
	if spec.Type != Mixed {
		return l, l.addGroup(spec, 0, "")
	}
	for column, c := range spec.ColumnTypes {
		own, err := c.spec(column)
		if err == nil {
			err = l.addGroup(own, column, ColumnField(column, ""))
		}
		if err != nil {
			return nil, err
		}
	}
	return l, nil
}

// addGroup adds the parts of some columns that are alike.
func (l *Layout) addGroup(spec Spec, first int, prefix string) error {
	fields, each, err := spec.describe()
	if err != nil {
		return err
	}
	p, before := part{family: each, shape: each.shape(), prefix: prefix}, len(l.Fields)
	if spec.Type == Discrete {
		if p.alphabet, err = indexSymbols(spec.Symbols, prefix); err != nil {
			return err
		}
	}
	l.Fields = append(l.Fields, fields...)
	for p.column = first; p.column < first+spec.Columns; p.column += p.columns {
		l.add(p, l.Fields[before:])
	}
	for i := before; i < len(l.Fields); i++ {
		l.Fields[i].Name = prefix + l.Fields[i].Name
	}
	return nil
}

func indexSymbols(symbols []string, prefix string) (map[string]int32, error) {
	if len(symbols) == 0 {
		return nil, fault.Errorf(fault.InvalidModel, "%ssymbols must list the alphabet of a discrete model", prefix)
	}
	alphabet := make(map[string]int32, len(symbols))
	for i, symbol := range symbols {
		if _, twice := alphabet[symbol]; twice {
			return nil, fault.Errorf(fault.InvalidModel, "%ssymbols lists %q twice", prefix, symbol)
		}
		alphabet[symbol] = int32(i)
	}
	return alphabet, nil
}

func (l *Layout) add(p part, fields []Field) {
	p.params, p.rest = l.size, l.derived
	for _, own := range p.fields {
		named := &fields[slices.IndexFunc(fields, func(f Field) bool { return f.Name == own.name })]
		if own.kind == repeated {
			l.copies = append(l.copies, copied{named.Positions[0], l.size, own.size})
		}
		for i := 0; own.kind != repeated && i < own.size; i++ {
			named.Positions = append(named.Positions, l.size+i)
		}
		l.size += own.size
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

// eachField visits the fields of every part, by their full names, with where each begins in a state's block.
func (l *Layout) eachField(visit func(f field, position int)) {
	for i := range l.parts {
		position := l.parts[i].params
		for _, f := range l.parts[i].fields {
			f.name = l.parts[i].prefix + f.name
			visit(f, position)
			position += f.size
		}
	}
}

// tied reports whether the states share their covariance.
func (l *Layout) tied() bool { return l.Covariance == Tied && l.Components == 0 }

// Mirror fills in the shared entries of anything that is laid out like an emission's values, from the first of each.
func Mirror[T any](l *Layout, values []T) {
	for at := 0; at < len(values) && l.Covariance == Tied; at += l.size {
		if l.tied() {
			copy(values[at+l.Columns:at+l.size], values[l.Columns:l.size])
		}
		for _, c := range l.copies {
			copy(values[at+c.to:][:c.size], values[at+c.from:])
		}
	}
}

// Code is the place of a symbol in the alphabet of a discrete column.
func (l *Layout) Code(column int, symbol string) int { return int(l.parts[column].alphabet[symbol]) }

// paramError says that a state's field is not valid.
type paramError struct{ field, problem string }

func (e paramError) Error() string { return fmt.Sprintf("%s %s", e.field, e.problem) }
