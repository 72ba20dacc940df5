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

// Tensor is an array in row-major order. Its first dimension is the state.
type Tensor struct {
	Shape  []int
	Values []float64
}

// Params is an emission as plain data.
type Params struct {
	Type       Type
	Covariance Covariance
	Symbols    []string
	Fields     map[string]Tensor
}

// Layout works out the layout that the fields imply, and checks that all of them are there.
func (p Params) Layout() (*Layout, error) {
	spec := Spec{p.Type, p.Covariance, 1, p.Symbols}
	l, err := NewLayout(spec)
	if err != nil {
		return nil, err
	}
	for _, f := range l.Fields {
		if _, ok := p.Fields[f.Name]; !ok {
			return nil, fault.Errorf(fault.InvalidModel, "emission.%s is required in a %s model", f.Name, p.Type)
		}
	}
	if shape := p.Fields[l.Fields[0].Name].Shape; p.Type != Discrete && len(shape) == 2 && shape[1] > 1 {
		spec.Columns = shape[1]
		// The layout of a full covariance is quadratic in the columns: build none that the input does not bear out.
		if l.Covariance == Full && len(p.Fields["covariances"].Values) < spec.Columns*spec.Columns {
			return nil, shapeError("covariances", p.Fields["covariances"].Shape, []int{shape[0], shape[1], shape[1]})
		}
	}
	return NewLayout(spec)
}

// CheckShapes checks that each of some fields belongs to the layout, fits it, and is finite.
func (l *Layout) CheckShapes(fields map[string]Tensor, states int) error {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		f, tensor := l.Field(name), fields[name]
		if f == nil {
			return fault.Errorf(fault.InvalidModel, "emission.%s is not a field of a %s model", name, l.Type)
		}
		if want := append([]int{states}, f.Shape...); !slices.Equal(tensor.Shape, want) {
			return shapeError(name, tensor.Shape, want)
		}
		if i := slices.IndexFunc(tensor.Values, func(x float64) bool { return !(math.Abs(x) <= 1e300) }); i >= 0 {
			return fault.Errorf(fault.InvalidModel, "emission.%s[%d] is beyond ±1e300", name, i/len(f.Positions))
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
	e.eachField(func(f field, position int) {
		for k := 0; f.kind == probabilities && given[position] && k < e.States() && err == nil; k++ {
			var found []fault.Warning
			found, err = simplex.Accept(e.Block(k)[position:][:f.size], fmt.Sprintf("emission.%s[%d]", f.name, k))
			warnings = append(warnings, found...)
		}
	})
	return warnings, err
}

func shapeError(name string, got, want []int) error {
	text := strings.NewReplacer(" ", "×", "[", "", "]", "")
	return fault.Errorf(fault.InvalidModel, "emission.%s has the shape %s, not %s",
		name, text.Replace(fmt.Sprint(got)), text.Replace(fmt.Sprint(want)))
}

// Params returns a copy of e as plain data.
func (e *Emission) Params() Params {
	p := Params{e.Type, e.Covariance, e.Symbols, map[string]Tensor{}}
	for _, f := range e.Fields {
		tensor := Tensor{Shape: append([]int{e.States()}, f.Shape...)}
		for k := range e.States() {
			for _, position := range f.Positions {
				tensor.Values = append(tensor.Values, e.Block(k)[position])
			}
		}
		p.Fields[f.Name] = tensor
	}
	return p
}
