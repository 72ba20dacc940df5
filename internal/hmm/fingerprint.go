package hmm

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
)

// Fingerprint identifies the parameters of a finished model. The names of its states do not count.
func (m *Model) Fingerprint() uint64 { return m.chain.fingerprint() }

func (m *Model) hash() uint64 {
	e := &m.Emission
	text := fmt.Appendf(nil, "%s %s %d %d %q", e.Type, e.Covariance, m.States(), e.Columns, e.Symbols)
	for _, value := range m.values {
		if value == 0 {
			value = 0 // a negative zero may not survive export
		}
		text = binary.LittleEndian.AppendUint64(text, math.Float64bits(value))
	}
	sum := sha256.Sum256(text)
	return binary.LittleEndian.Uint64(sum[:])
}
