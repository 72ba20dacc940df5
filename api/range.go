package api

import "encoding/json"

// StateRange is the numbers of states to compare: Counts, or if that is nil, those from Min to Max.
type StateRange struct {
	Counts   []int
	Min, Max int
}

// MarshalJSON writes a list or a span.
func (r StateRange) MarshalJSON() ([]byte, error) {
	if r.Counts != nil {
		return json.Marshal(r.Counts)
	}
	return json.Marshal(map[string]int{"min": r.Min, "max": r.Max})
}

// UnmarshalJSON is the inverse of MarshalJSON.
func (r *StateRange) UnmarshalJSON(text []byte) error {
	var counts []int
	if json.Unmarshal(text, &counts) == nil {
		*r = StateRange{Counts: counts}
		return nil
	}
	var span map[string]*int
	if json.Unmarshal(text, &span) != nil || len(span) != 2 || span["min"] == nil || span["max"] == nil {
		return &ValueError{Reason: `must be a list of integers, or an object with just the integers "min" and "max"`}
	}
	*r = StateRange{Min: *span["min"], Max: *span["max"]}
	return nil
}
