package server

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"strings"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/hmm"
)

// A continuation is this prefix and then, in URL-safe base 64, the CRC-32 of what follows it,
// the model's fingerprint and the log share of each state, all little-endian.
const continuationVersion = "v1."

const checksumSize, wordSize = 4, 8

func appendContinuation(text []byte, fingerprint uint64, logShares []float64) []byte {
	raw := make([]byte, checksumSize, checksumSize+wordSize*(1+len(logShares)))
	raw = binary.LittleEndian.AppendUint64(raw, fingerprint)
	for _, share := range logShares {
		raw = binary.LittleEndian.AppendUint64(raw, math.Float64bits(share))
	}
	binary.LittleEndian.PutUint32(raw, crc32.ChecksumIEEE(raw[checksumSize:]))
	return base64.RawURLEncoding.AppendEncode(append(text, continuationVersion...), raw)
}

// parseContinuation returns the log shares, or else what is wrong with the text.
func parseContinuation(text string, fingerprint uint64, states int) (logShares []float64, problem string) {
	text, known := strings.CutPrefix(text, continuationVersion)
	if !known {
		return nil, "is not one that this version of /filter returns"
	}
	raw, err := base64.RawURLEncoding.Strict().DecodeString(text)
	if err != nil || len(raw) < checksumSize+wordSize || binary.LittleEndian.Uint32(raw) != crc32.ChecksumIEEE(raw[checksumSize:]) {
		return nil, "is damaged; send it exactly as /filter returned it"
	}
	shares := raw[checksumSize+wordSize:]
	if binary.LittleEndian.Uint64(raw[checksumSize:]) != fingerprint || len(shares) != wordSize*states {
		return nil, "comes from another model"
	}
	logShares = make([]float64, states)
	for k := range logShares {
		logShares[k] = math.Float64frombits(binary.LittleEndian.Uint64(shares[wordSize*k:]))
	}
	return logShares, ""
}

// readContinuations gives the log shares at which each sequence left off, or nil if the request has none.
func readContinuations(model *hmm.Model, one *string, many []string) ([][]float64, error) {
	switch {
	case one == nil && many == nil:
		return nil, nil
	case one != nil && many != nil:
		return nil, fault.Errorf(fault.InvalidField, "give either continuation or continuations, not both")
	case one != nil:
		many = []string{*one}
	case len(many) == 0:
		return nil, fault.Errorf(fault.InvalidField, "continuations is empty")
	}
	resume, fingerprint := make([][]float64, len(many)), model.Fingerprint()
	for i, text := range many {
		var problem string
		if resume[i], problem = parseContinuation(text, fingerprint, model.States()); problem != "" {
			field := "continuation"
			if one == nil {
				field = fmt.Sprintf("continuations[%d]", i)
			}
			return nil, fault.Errorf(codeContinuation, "%s %s", field, problem)
		}
	}
	return resume, nil
}
