package api

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
)

// Tensor is nested lists of numbers, flattened in row-major order. The first dimension is the state, unless the states share it.
type Tensor struct {
	Shape  []int
	Values []float64
}

// MarshalJSON writes nested lists.
func (t Tensor) MarshalJSON() ([]byte, error) {
	size := 1
	for _, length := range t.Shape {
		size *= max(length, 0)
	}
	if len(t.Shape) == 0 || size == 0 || size != len(t.Values) {
		return nil, fmt.Errorf("%d values do not fill the shape %v", len(t.Values), t.Shape)
	}
	return json.Marshal(nest(t.Shape, t.Values))
}

func nest(shape []int, values []float64) any {
	if len(shape) == 1 {
		return values
	}
	var parts []any
	for part := range slices.Chunk(values, len(values)/shape[0]) {
		parts = append(parts, nest(shape[1:], part))
	}
	return parts
}

// UnmarshalJSON reads nested lists, and refuses ragged ones and null.
func (t *Tensor) UnmarshalJSON(text []byte) error {
	var nested []any
	if json.Unmarshal(text, &nested) != nil || len(nested) == 0 {
		return &ValueError{Reason: "must be a list that holds finite numbers, or lists of them"}
	}
	*t = Tensor{}
	for list := nested; len(list) > 0; list, _ = list[0].([]any) {
		t.Shape = append(t.Shape, len(list))
	}
	return t.flatten(t.Shape, nested)
}

func (t *Tensor) flatten(shape []int, value any) error {
	if len(shape) == 0 {
		number, ok := value.(float64)
		if !ok {
			return &ValueError{Reason: "must be a number"}
		}
		t.Values = append(t.Values, number)
		return nil
	}
	list, _ := value.([]any)
	if len(list) != shape[0] {
		return &ValueError{Reason: fmt.Sprintf("must be a list of %d, like the first", shape[0])}
	}
	for i, item := range list {
		if err := t.flatten(shape[1:], item); err != nil {
			return within(fmt.Sprintf("[%d]", i), err)
		}
	}
	return nil
}
