package fit

import (
	"bytes"
	"math"
	"testing"

	"github.com/fxamacker/cbor/v2"

	"github.com/hmmd/hmmd/internal/hmmtest"
)

func encodedTask(t *testing.T, given task) []byte {
	t.Helper()
	encoded, err := taskEncoding.Marshal(given)
	hmmtest.OK(t, err)
	return encoded
}

// Other bytes need a new TaskFormat, and orphan the checkpoints that are stored.
func TestTheBytesOfATaskArePinned(t *testing.T) {
	const want = `{"Runs": [{"Next": h'', "Stop": "converged", "Phase": 3, "Rival": -7.0, "Sizes": [2, 4], "Anchor": h'', ` +
		`"BurnIn": [64, 1, 2], "Excess": 0.5, "Passes": 0, "Current": h'000000000000f03f00000000000000c0', ` +
		`"History": h'', "MaxStep": 4.0, "OnFloor": true, "Penalty": 0.0, "Halvings": 5, "Collapsed": false, "Fallbacks": 0, ` +
		`"Departures": h'', "ImpossibleAt": 0, "LogLikelihood": -Infinity}], ` +
		`"Refit": true, "Passes": 6, "States": 2, "SubsampleRows": 100}`
	got, err := cbor.Diagnose(encodedTask(t, task{Refit: true, States: 2, SubsampleRows: 100, Passes: 6, Runs: []runState{{
		Current: packedFloats{1, -2}, History: packedFloats{}, Sizes: []int{2, 4}, LogLikelihood: math.Inf(-1),
		Rival: -7, Halvings: 5, Stop: Converged, BurnIn: [3]int{64, 1, 2}, Excess: 0.5, OnFloor: true, Phase: 3, MaxStep: 4,
	}}}))
	hmmtest.OK(t, err)
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestATaskKeepsEveryBitOfItsFloats(t *testing.T) {
	for _, x := range []float64{math.Pi, math.Copysign(0, -1), math.SmallestNonzeroFloat64, math.Inf(-1), math.NaN()} {
		encoded := encodedTask(t, task{Runs: []runState{{Current: packedFloats{x}, Penalty: x}}})
		decoded, err := decodeTask(encoded)
		hmmtest.OK(t, err)
		state, want := decoded.Runs[0], math.Float64bits(x)
		if math.Float64bits(state.Current[0]) != want || math.Float64bits(state.Penalty) != want || state.Next != nil {
			t.Errorf("%v became %+v", x, state)
		}
		if !bytes.Equal(encodedTask(t, decoded), encoded) {
			t.Errorf("%v has other bytes the second time", x)
		}
	}
}

func TestADamagedTaskIsRefused(t *testing.T) {
	whole := encodedTask(t, task{Runs: make([]runState, 1)})
	for name, damaged := range map[string][]byte{
		"cut short":       whole[:len(whole)-1],
		"an unknown key":  bytes.Replace(whole, []byte("Phase"), []byte("Stage"), 1),
		"part of a float": bytes.Replace(whole, []byte("Next\x40"), []byte("Next\x41\x00"), 1),
	} {
		if _, err := decodeTask(damaged); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}
