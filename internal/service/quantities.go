package service

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/uncertainty"
)

// parseConfidence gives the level of a request's intervals.
func parseConfidence(asked *float64) (float64, error) {
	if asked != nil && !(*asked > 0 && *asked < 1) {
		return 0, fault.Errorf(fault.InvalidField, "confidence is %v, and must be strictly between 0 and 1, such as 0.95", *asked)
	}
	return cmp.Or(valueOf(asked), uncertainty.DefaultConfidence), nil
}

// wireQuantities lays out a number for each entry of some arrays in the shape of a model, with null for what is not finite.
func wireQuantities(arrays []uncertainty.Array, values []float64) api.Quantities {
	root := api.Quantities{}
	for _, array := range arrays {
		object, path := root, strings.Split(array.Name, ".")
		for _, step := range path[:len(path)-1] {
			object = childOf(object, step)
		}
		object[path[len(path)-1]] = nested(array.Shape, values[:array.Len()])
		values = values[array.Len():]
	}
	return root
}

// childOf finds or makes the object at one step of a path, which is a key or, as in "columns[2]", an entry of a list.
func childOf(parent map[string]any, step string) map[string]any {
	key, digits, listed := strings.Cut(strings.TrimSuffix(step, "]"), "[")
	if !listed {
		if parent[key] == nil {
			parent[key] = map[string]any{}
		}
		return parent[key].(map[string]any)
	}
	index, _ := strconv.Atoi(digits)
	list, _ := parent[key].([]map[string]any)
	for len(list) <= index {
		list = append(list, map[string]any{})
	}
	parent[key] = list
	return list[index]
}

func nested(shape []int, values []float64) any {
	if len(shape) == 0 {
		return finite(values[0])
	}
	parts := slices.Collect(slices.Chunk(values, len(values)/shape[0]))
	return convertAll(parts, func(part []float64) any { return nested(shape[1:], part) })
}
