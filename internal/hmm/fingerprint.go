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
	text := fmt.Appendf(nil, "%#v %d %v", e.Spec, m.States(), m.Sizes)
	for i, value := range m.values {
		if m.Sizes != nil && i < m.States()*(1+m.States()) {
			value = math.Round(value * (1 << 24)) // export and import move these by about 1e-16
		}
		if value == 0 {
			value = 0 // a negative zero may not survive export
		}
		text = binary.LittleEndian.AppendUint64(text, math.Float64bits(value))
	}
	sum := sha256.Sum256(text)
	return binary.LittleEndian.Uint64(sum[:])
}
