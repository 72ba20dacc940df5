package api

import (
	"encoding/json"
	"fmt"
	"strconv"
)

// Symbols is an alphabet. A symbol is its text, whether it travels as a JSON string or number.
type Symbols []string

// MarshalJSON writes numbers if every symbol is an integer that any JSON reader gives back unchanged.
func (s Symbols) MarshalJSON() ([]byte, error) {
	numbers := make([]int64, len(s))
	for i, text := range s {
		n, err := strconv.ParseInt(text, 10, 54)
		if err != nil || strconv.FormatInt(n, 10) != text {
			return json.Marshal([]string(s))
		}
		numbers[i] = n
	}
	return json.Marshal(numbers)
}

// UnmarshalJSON reads a list of strings and numbers.
func (s *Symbols) UnmarshalJSON(text []byte) error {
	var items []json.RawMessage
	if json.Unmarshal(text, &items) != nil {
		return &ValueError{Reason: "must be a list"}
	}
	if items == nil {
		return nil
	}
	*s = make(Symbols, len(items))
	for i, item := range items {
		switch first := item[0]; {
		case first == '-' || '0' <= first && first <= '9':
			(*s)[i] = string(item)
		case first != '"' || json.Unmarshal(item, &(*s)[i]) != nil:
			return &ValueError{Path: fmt.Sprintf("[%d]", i), Reason: "must be a string or a number"}
		}
	}
	return nil
}
