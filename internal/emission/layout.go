package emission

import (
	"slices"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/fault"
)

// Layout says where a Spec's parameters lie in the flat block of each state.
type Layout struct {
	Spec
	Fields []Field
	// Without covariates, both are nil.
	Design *covariate.Design
	Plain  *Layout // the same without them, as Emission.At gives it

	parts         []part
	placed        []placedField // of all the parts
	size, derived int           // for one state
	owners        []int         // for each column, its part
	copies        []copied
	shared        struct{ from, to int } // the entries of a block that all states share, if any
}

// Field is a named array of parameters.
type Field struct {
	Name      string // with the prefix of a mixed column
	Parameter *Parameter
	Shape     []int // for one state
	Shared    bool  // all states have the same values, which are given once
	Positions []int // of its entries in a state's block
}

// copied is a run of values in a block that repeats an earlier run.
type copied struct{ from, to, size int }

// part is one distribution over some adjacent columns.
type part struct {
	distribution
	shape
	family                  *Family
	mixture                 *finiteMixture // the distribution, if it is one
	regression              regression     // the distribution, if it has covariates
	column                  int            // the first
	params, size, derivedAt int            // where its parameters begin, how many they are, and where the derived ones begin
	placed                  []placedField
	prefix                  string
	alphabet                map[string]int32
}

// NewLayout validates a Spec.
func NewLayout(spec Spec) (*Layout, error) {
	if err := spec.validate(); err != nil {
		return nil, err
	}
	l := &Layout{Spec: spec}
	if err := l.addDesign(); err != nil {
		return nil, err
	}
	if err := l.addGroups(); err != nil {
		return nil, err
	}
	l.addSlopesField()
	return l, nil
}

func (l *Layout) addGroups() error {
	if l.Type != Mixed {
		return l.addGroup(l.Spec, l.Design, 0, "")
	}
	regressed := l.Regressed()
	for column, c := range l.ColumnTypes {
		own := Spec{Type: c.Type, Columns: 1, Symbols: c.Symbols}
		if c.Type.Family().Covariances != nil {
			own.Covariance = Diagonal
		}
		if l.hasZeros(column) {
			own.Zeros = []bool{true}
		}
		var design *covariate.Design
		if _, found := slices.BinarySearch(regressed, column); found {
			design = l.Design
		}
		err := own.validate()
		if err == nil {
			err = l.addGroup(own, design, column, ColumnField(column, ""))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addGroup adds the parts of some columns that are alike.
func (l *Layout) addGroup(spec Spec, design *covariate.Design, first int, prefix string) error {
	p, fields, err := spec.part(design)
	if err == nil && p.family.Support.Symbolic {
		p.alphabet, err = indexSymbols(spec.Symbols, prefix)
	}
	if err != nil {
		return err
	}
	p.shape, p.prefix = p.distribution.shape(), prefix
	if spec.Zeros != nil {
		fields = append(fields, spec.fields(zeroProbabilities)...)
	}
	for p.column = first; p.column < first+spec.Columns; p.column += p.columns {
		own := p
		if spec.Zeros != nil {
			own.distribution = hurdle{p.distribution, !spec.Zeros[p.column-first]}
			own.shape = own.distribution.shape()
		}
		l.add(own, fields)
	}
	for _, f := range fields {
		f.Name = prefix + f.Parameter.Name
		l.Fields = append(l.Fields, f)
		if f.Shared {
			l.shared.from, l.shared.to = f.Positions[0], f.Positions[0]+len(f.Positions)
		}
	}
	return nil
}

// part gives the part that is repeated across the columns of a valid Spec, and the fields of them all.
// A mixture or a regression wraps the layout of the plain family.
func (s *Spec) part(design *covariate.Design) (p part, fields []Field, err error) {
	p.family = s.Type.Family()
	if s.IsSymbolChain() {
		p.distribution = newSymbolChain(s)
		return p, s.fields(p.family.Parameters...), nil
	}
	if s.Components == 0 && s.Order == 0 && design == nil {
		p.distribution = p.family.build(p.family, s)
		return p, s.fields(p.family.Parameters...), nil
	}
	inner := Spec{Type: s.Type, Covariance: s.Covariance, Columns: s.Columns}
	if design != nil && s.Order == 0 && (s.Covariance == Diagonal || !p.family.linear) {
		inner.Columns = 1 // independent columns are regressed one by one
	}
	plain, err := NewLayout(inner)
	switch {
	case err != nil:
		return p, nil, err
	case design != nil && p.family.linear:
		f := linearRegression{plain, s.Order, design}
		p.distribution, p.regression = f, f
		return p, append(f.fields(s), Field{Parameter: &covariateSlopes}), nil
	case design != nil:
		f := newGLM(plain, design)
		p.distribution, p.regression = f, f
		return p, append(s.fields(p.family.Parameters...), Field{Parameter: &covariateSlopes}), nil
	case s.Order > 0:
		f := linearRegression{plain, s.Order, nil}
		p.distribution = f
		return p, f.fields(s), nil
	}
	p.mixture = &finiteMixture{plain, s.Components}
	p.distribution = p.mixture
	return p, p.mixture.fields(s), nil
}

func (s *Spec) fields(parameters ...*Parameter) (fields []Field) {
	for _, p := range parameters {
		fields = append(fields, Field{Parameter: p, Shape: s.shape(p.Extent), Shared: p.Extent == AsCovariance && s.Covariance == Tied})
	}
	return fields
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
	p.params, p.derivedAt = l.size, l.derived
	for _, own := range p.fields {
		named := &fields[slices.IndexFunc(fields, func(f Field) bool { return f.Parameter == own.Parameter })]
		if own.repeated {
			l.copies = append(l.copies, copied{named.Positions[0], l.size, own.size})
		}
		for i := 0; !own.repeated && i < own.size; i++ {
			named.Positions = append(named.Positions, l.size+i)
		}
		p.placed = append(p.placed, placedField{own, p.prefix, l.size, own.Parameter == zeroProbabilities && !l.hasZeros(p.column), p.regression != nil})
		l.size += own.size
	}
	l.placed = append(l.placed, p.placed...)
	p.size = l.size - p.params
	l.derived += p.derived
	l.owners = append(l.owners, slices.Repeat([]int{len(l.parts)}, p.columns)...)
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

// positions gives those of the first field with a role.
func (l *Layout) positions(role Role) []int {
	return l.Fields[slices.IndexFunc(l.Fields, func(f Field) bool { return f.Parameter.Role == role })].Positions
}

func (l *Layout) partOf(column int) *part { return &l.parts[l.owners[column]] }

// placedField is a field with where it begins in a state's block.
type placedField struct {
	field
	prefix    string // of its mixed column
	position  int
	unused    bool // it is 0 in every state, and is stored only because other columns have the parameter
	regressed bool // its part has covariates
}

// isFree reports whether any entry with a role is free, by marks on the part's own parameters.
func (p *part) isFree(role Role, fixed []bool) bool {
	return slices.ContainsFunc(p.placed, func(f placedField) bool {
		return f.Role == role && slices.Contains(fixed[f.position-p.params:][:f.size], false)
	})
}

func (l *Layout) isShared(position int) bool {
	return position >= l.shared.from && position < l.shared.to
}

// tied reports whether the states share their covariance.
func (l *Layout) tied() bool { return l.shared.to > 0 }

// Mirror fills in the shared entries of anything that is laid out like an emission's values, from the first of each.
func Mirror[T any](l *Layout, values []T) {
	for at := 0; at < len(values) && (l.tied() || l.copies != nil); at += l.size {
		copy(values[at+l.shared.from:], values[l.shared.from:l.shared.to])
		for _, c := range l.copies {
			copy(values[at+c.to:][:c.size], values[at+c.from:])
		}
	}
}

// Code is the place of a symbol in the alphabet of a discrete column.
func (l *Layout) Code(column int, symbol string) int { return int(l.partOf(column).alphabet[symbol]) }
