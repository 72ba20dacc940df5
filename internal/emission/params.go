package emission

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/simplex"
)

// Tensor is an array in row-major order. Its first dimension is the state, unless the states share it.
type Tensor struct {
	Shape  []int     `cbor:"Shape"`
	Values []float64 `cbor:"Values"`
}

// Params is an emission as plain data.
type Params struct {
	Spec                     // without Columns and Zeros, which the fields imply
	Fields map[string]Tensor `cbor:"Fields"`
}

// Layout works out the layout that the fields imply, and checks that all of them are there.
func (p Params) Layout() (*Layout, error) {
	spec := p.Spec
	spec.Columns = max(1, len(p.ColumnTypes))
	spec.FindZeros(p.Fields)
	l, err := NewLayout(spec)
	if err != nil {
		return nil, err
	}
	for _, f := range l.Fields {
		if _, ok := p.Fields[f.Name]; !ok {
			return nil, fault.Errorf(fault.InvalidModel, "%s is required in a %s model", path(f.Name), p.Type)
		}
	}
	if p.Type == Mixed {
		return l, nil
	}
	if i := slices.IndexFunc(l.Fields, func(f Field) bool { return f.Parameter.Extent == PerColumn }); i >= 0 {
		if shape := p.Fields[l.Fields[i].Name].Shape; len(shape) == 1+len(l.Fields[i].Shape) {
			spec.Columns = max(1, shape[len(shape)-1])
		}
	}
	// A layout may be quadratic in the columns: build none that the input does not bear out.
	for _, f := range l.Fields {
		matrix := f.Parameter.Extent == AsCovariance && (l.Covariance == Full || l.Covariance == Tied)
		if matrix && len(p.Fields[f.Name].Values) < spec.Columns*spec.Columns {
			return nil, fault.Errorf(fault.InvalidModel, "emission.%s has too few numbers for the shape %d×%[2]d of a matrix", f.Name, spec.Columns)
		}
	}
	spec.FindZeros(p.Fields)
	return NewLayout(spec)
}

// CheckShapes checks that each of some fields belongs to the layout, fits it, and is finite.
func (l *Layout) CheckShapes(fields map[string]Tensor, states int) error {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		f, tensor := l.Field(name), fields[name]
		if f == nil {
			return fault.Errorf(fault.InvalidModel, "%s is not a field of a %s model", path(name), l.Type)
		}
		if want := f.shape(states); !slices.Equal(tensor.Shape, want) {
			text := strings.NewReplacer(" ", "×", "[", "", "]", "")
			return fault.Errorf(fault.InvalidModel, "%s has the shape %s, not %s",
				path(name), text.Replace(fmt.Sprint(tensor.Shape)), text.Replace(fmt.Sprint(want)))
		}
		if i := slices.IndexFunc(tensor.Values, func(x float64) bool { return !(math.Abs(x) <= maxParameter) }); i >= 0 {
			return fault.Errorf(fault.InvalidModel, "%s[%d] is beyond ±1e300", path(name), i/len(f.Positions))
		}
	}
	return nil
}

// Load copies checked fields into e, marks their entries in given, and renormalises rounded probabilities.
func (e *Emission) Load(fields map[string]Tensor, given []bool) (warnings []fault.Warning, err error) {
	for name, tensor := range fields {
		f := e.Field(name)
		for i, value := range tensor.Values {
			position := i/len(f.Positions)*e.size + f.Positions[i%len(f.Positions)]
			e.Values[position], given[position] = value, true
		}
	}
	Mirror(e.Layout, given)
	for _, f := range e.placed {
		for k := 0; f.Domain.Kind == Probabilities && given[f.position] && k < e.States(); k++ {
			name := fmt.Sprintf("emission.%s%s[%d]", f.prefix, f.Name, k)
			if e.IsSymbolChain() {
				name = fmt.Sprintf("%s[%d]", name, f.position/f.size)
			}
			found, err := simplex.Accept(e.Block(k)[f.position:][:f.size], name)
			if err != nil {
				return warnings, err
			}
			if !e.IsSymbolChain() || len(warnings) < e.States() { // a rounded table could have thousands
				warnings = append(warnings, found...)
			}
		}
	}
	return warnings, nil
}

func (f *Field) shape(states int) []int {
	if f.Shared {
		return f.Shape
	}
	return append([]int{states}, f.Shape...)
}

// Params returns a copy of e as plain data.
func (e *Emission) Params() Params {
	p := Params{e.Spec, map[string]Tensor{}}
	p.Columns, p.Zeros = 0, nil
	for _, f := range e.Fields {
		tensor := Tensor{Shape: f.shape(e.States())}
		for k := 0; k < e.States() && (k == 0 || !f.Shared); k++ {
			for _, position := range f.Positions {
				tensor.Values = append(tensor.Values, e.Block(k)[position])
			}
		}
		p.Fields[f.Name] = tensor
	}
	return p
}
