package api

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Emission is the parameters of any family.
type Emission struct {
	CovarianceType CovarianceType
	Symbols        Symbols
	NComponents    int
	AROrder        int
	Fields         map[string]Tensor // by wire name: "means", "rates", ...
	Columns        []Column          // of a mixed model, which has nothing else
}

// Column is the parameters of one column of a mixed model.
type Column struct {
	EmissionType EmissionType
	Symbols      Symbols
	Fields       map[string]Tensor
}

// settings points to the members that are not tensors, by wire name.
type settings map[string]any

func (e *Emission) settings() settings {
	return settings{"covariance_type": &e.CovarianceType, "symbols": &e.Symbols, "n_components": &e.NComponents, "ar_order": &e.AROrder, "columns": (*columns)(&e.Columns)}
}

func (c *Column) settings() settings {
	return settings{"emission_type": &c.EmissionType, "symbols": &c.Symbols}
}

// MarshalJSON writes the fields beside whatever else is set.
func (e Emission) MarshalJSON() ([]byte, error) { return e.settings().write(e.Fields) }

// UnmarshalJSON is the inverse of MarshalJSON. Which fields a family has is for the service to check.
func (e *Emission) UnmarshalJSON(text []byte) (err error) {
	*e = Emission{}
	e.Fields, err = e.settings().read(text)
	return err
}

// MarshalJSON writes the fields beside the type and any symbols.
func (c Column) MarshalJSON() ([]byte, error) { return c.settings().write(c.Fields) }

// UnmarshalJSON is the inverse of MarshalJSON.
func (c *Column) UnmarshalJSON(text []byte) (err error) {
	*c = Column{}
	c.Fields, err = c.settings().read(text)
	return err
}

// columns is a list whose errors say which entry is at fault.
type columns []Column

func (c *columns) UnmarshalJSON(text []byte) error {
	var items []jsontext.Value
	if json.Unmarshal(text, &items) != nil || len(items) == 0 {
		return &ValueError{Reason: "must be a list of one or more objects"}
	}
	for i, item := range items {
		var column Column
		if err := column.UnmarshalJSON(item); err != nil {
			return within(fmt.Sprintf("[%d]", i), err)
		}
		*c = append(*c, column)
	}
	return nil
}

func (s settings) write(fields map[string]Tensor) ([]byte, error) {
	maps.DeleteFunc(s, func(_ string, setting any) bool { return reflect.ValueOf(setting).Elem().IsZero() })
	for name, tensor := range fields {
		s[name] = tensor
	}
	return json.Marshal(s, json.Deterministic(true))
}

// read fills in the settings, and returns the other members.
func (s settings) read(text []byte) (fields map[string]Tensor, err error) {
	var members map[string]jsontext.Value
	if json.Unmarshal(text, &members) != nil {
		return nil, &ValueError{Reason: "must be an object"}
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if setting, known := s[name]; known {
			err = readSetting(members[name], setting)
		} else {
			if fields == nil {
				fields = map[string]Tensor{}
			}
			var tensor Tensor
			err = tensor.UnmarshalJSON(members[name])
			fields[name] = tensor
		}
		if err != nil {
			return nil, within("."+name, err)
		}
	}
	return fields, nil
}

func readSetting(text []byte, setting any) error {
	if own, ok := setting.(json.Unmarshaler); ok {
		return own.UnmarshalJSON(text)
	}
	if json.Unmarshal(text, setting) == nil {
		return nil
	}
	if _, isCount := setting.(*int); isCount {
		return &ValueError{Reason: "must be an integer"}
	}
	return &ValueError{Reason: "must be a string"}
}

// within prepends a step to the path of a ValueError.
func within(step string, err error) error {
	if inner, ok := errors.AsType[*ValueError](err); ok {
		inner.Path = step + inner.Path
	}
	return err
}
