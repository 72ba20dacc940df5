package model

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
)

// Fingerprint identifies the parameters of a finished model. The names of its states do not count.
func (m *Model) Fingerprint() uint64 { return m.fingerprint() }

// hash takes the parameters under the names that callers know them by, so that no change to the
// Go types or to the layout of the values can invalidate a continuation.
func (m *Model) hash() uint64 {
	e := m.Emission.Params()
	text := fmt.Appendf(nil, "emission_type=%q covariance_type=%q symbols=%q n_components=%d ar_order=%d dwell_sizes=%d",
		e.Type, e.Covariance, e.Symbols, e.Components, e.Order, m.Process.Sizes())
	for _, column := range e.ColumnTypes {
		text = fmt.Appendf(text, " column=%q symbols=%q", column.Type, column.Symbols)
	}
	if m.StationaryStart {
		text = append(text, " start_type=stationary"...)
	}
	if f := e.Covariates; f != nil {
		text = fmt.Appendf(text, " emission_covariates=%q columns=%d", f.Terms, m.Emission.Regressed())
		for _, v := range f.Variables {
			text = appendNumbers(text, fmt.Sprintf("%q%q", v.Name, v.Values), []float64{v.Typical})
		}
	}
	chain := slices.Concat(m.Start, m.Transition.Values)
	for i := 0; m.Process.Sizes() != nil && i < len(chain); i++ {
		chain[i] = math.Round(chain[i] * (1 << 24)) // export and import move these by about 1e-16
	}
	text = appendNumbers(text, "chain", chain)
	for _, name := range slices.Sorted(maps.Keys(e.Fields)) {
		text = appendNumbers(text, name, e.Fields[name].Values)
	}
	if design := m.Logit.Design; design != nil {
		text = fmt.Appendf(text, " transition_features=%q", design.Names)
		text = appendNumbers(appendNumbers(text, "transition_origins", design.Origins), "transition_slopes", m.Logit.Slopes)
	}
	sum := sha256.Sum256(text)
	return binary.LittleEndian.Uint64(sum[:])
}

func appendNumbers(text []byte, name string, numbers []float64) []byte {
	text = fmt.Appendf(text, " %s[%d]=", name, len(numbers))
	for _, x := range numbers {
		if x == 0 {
			x = 0 // a negative zero may not survive export
		}
		text = binary.LittleEndian.AppendUint64(text, math.Float64bits(x))
	}
	return text
}
