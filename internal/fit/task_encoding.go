package fit

import (
	"encoding/binary"

	"github.com/fxamacker/cbor/v2"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/transition"
)

// TaskFormat names the queue of tasks. Change it whenever their bytes or their meaning change, so that
// in a rolling update each version works only its own.
const TaskFormat = "tasks_7"

// Outputs are kept by the hash of their task, so equal tasks must have equal bytes in every replica.
// Tasks and outputs are CBOR with explicit, sorted keys and exact floats.
// Only invalid options are an error, and these are constants.
var (
	taskEncoding, _ = cbor.EncOptions{Sort: cbor.SortBytewiseLexical, NaNConvert: cbor.NaNConvertNone, InfConvert: cbor.InfConvertNone}.EncMode()
	taskDecoding, _ = cbor.DecOptions{ExtraReturnErrors: cbor.ExtraDecErrorUnknownField}.DecMode()
)

func decodeTask(data []byte) (t task, err error) {
	_, err = taskDecoding.UnmarshalFirst(data, &t)
	return t, err
}

// task is some runs of one search, and how many passes to advance them by. Its output has the same form.
// Or it is some replicates, and its output is their outcomes.
type task struct {
	Refit         bool       `cbor:"Refit"`
	States        int        `cbor:"States"`
	SubsampleRows int        `cbor:"SubsampleRows"`
	Pseudocount   float64    `cbor:"Pseudocount,omitempty"`
	Passes        int        `cbor:"Passes"`
	Runs          []runState `cbor:"Runs"`

	Replicates *replicateBatch `cbor:"Replicates,omitzero"`
	Outcomes   []outcome       `cbor:"Outcomes,omitzero"`
}

// replicateBatch is some consecutive replicates of the bootstrap or of the test.
type replicateBatch struct {
	Stage  Stage       `cbor:"Stage"`
	Source fittedModel `cbor:"Source"`
	First  int         `cbor:"First"`
	Count  int         `cbor:"Count"`
}

// fittedModel is what replicates are drawn from, as plain data.
type fittedModel struct {
	Values    packedFloats `cbor:"Values"`
	Sizes     []int        `cbor:"Sizes"`
	Rows      packedFloats `cbor:"Rows"` // of the real data, in each state
	Collapsed bool         `cbor:"Collapsed"`
}

// outcome is what the fit of one replicate gave.
type outcome struct {
	Values    packedFloats `cbor:"Values"`    // the quantities of a refit, or the test's statistic; nil if there is no fit
	Unvisited bool         `cbor:"Unvisited"` // some state has no row, so none was tried
}

// runState is a paused run as plain data. It holds no struct of another package, whose field names would become keys.
type runState struct {
	Current       packedFloats `cbor:"Current"`
	Next          packedFloats `cbor:"Next"`
	Sizes         []int        `cbor:"Sizes"`
	History       packedFloats `cbor:"History"`
	LogLikelihood float64      `cbor:"LogLikelihood"`
	Rival         float64      `cbor:"Rival"`
	Stop          StopReason   `cbor:"Stop"`
	Halvings      int          `cbor:"Halvings"`
	ImpossibleAt  int          `cbor:"ImpossibleAt"`
	BurnIn        [3]int       `cbor:"BurnIn"` // its length, successes and setbacks

	// Of degenerate states.
	Excess    float64 `cbor:"Excess"`
	OnFloor   bool    `cbor:"OnFloor"`
	Collapsed bool    `cbor:"Collapsed"`
	Penalty   float64 `cbor:"Penalty"`

	// Of SQUAREM.
	Anchor     packedFloats `cbor:"Anchor"`
	Departures packedFloats `cbor:"Departures"`
	Phase      int          `cbor:"Phase"`
	MaxStep    float64      `cbor:"MaxStep"`

	// In an output, the work that the task took.
	Passes    int `cbor:"Passes"`
	Fallbacks int `cbor:"Fallbacks"`
}

func (r *run) state() runState {
	state := runState{
		Current: r.current.Values(), Sizes: r.next.Process.Sizes(), History: r.history, LogLikelihood: r.logLikelihood, Rival: r.rival,
		Stop: r.stop, Halvings: r.halvings, ImpossibleAt: r.impossibleAt, BurnIn: [3]int{r.burnIn.Steps, r.burnIn.Successes, r.burnIn.Setbacks},
		Excess: r.degeneracy.Excess, OnFloor: r.degeneracy.OnFloor, Collapsed: r.degeneracy.Collapsed, Penalty: r.penalty,
		Anchor: r.squarem.a, Departures: r.squarem.departures, Phase: r.squarem.phase, MaxStep: r.squarem.maxStep,
	}
	if r.stop == "" { // a failed update leaves no valid model
		state.Next = r.next.Values()
	}
	return state
}

func (r *run) restore(w *pool.Worker, state *runState) error {
	r.history, r.logLikelihood = state.History, state.LogLikelihood
	r.stop, r.halvings, r.impossibleAt = state.Stop, state.Halvings, state.ImpossibleAt
	r.burnIn.Steps, r.burnIn.Successes, r.burnIn.Setbacks = state.BurnIn[0], state.BurnIn[1], state.BurnIn[2]
	r.degeneracy = emission.Degeneracy{Excess: state.Excess, OnFloor: state.OnFloor, Collapsed: state.Collapsed}
	r.penalty, r.rival = state.Penalty, state.Rival
	if state.Sizes != nil {
		r.current.Process = transition.SemiMarkov(state.Sizes)
		r.next.Process = r.current.Process
	}
	if state.Anchor != nil {
		r.squarem.allocate(r.search.space)
		copy(r.squarem.a, state.Anchor)
	}
	r.squarem.departures, r.squarem.phase, r.squarem.maxStep = state.Departures, state.Phase, state.MaxStep
	if err := r.current.SetValues(w, state.Current); err != nil || state.Next == nil {
		return err
	}
	return r.next.SetValues(w, state.Next)
}

// packedFloats is encoded as one string of little-endian bytes, which is much faster than an array of numbers.
type packedFloats []float64

func (p packedFloats) MarshalBinary() ([]byte, error) {
	return binary.Append(nil, binary.LittleEndian, []float64(p))
}

// UnmarshalBinary leaves p nil if there are no numbers.
func (p *packedFloats) UnmarshalBinary(data []byte) error {
	if len(data)%8 != 0 {
		return errDamagedTask
	}
	if len(data) == 0 {
		return nil
	}
	*p = make([]float64, len(data)/8)
	_, err := binary.Decode(data, binary.LittleEndian, []float64(*p))
	return err
}
