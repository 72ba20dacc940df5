package model

import (
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/transition"
)

// Phases counts the states of the plain chain that the recursions run over.
func (m *Model) Phases() int { return max(m.States(), transition.Phases(m.Process.Sizes())) }

// Phases is the sum of any dwell sizes. It takes parameters that New may yet refuse.
func (p *Params) Phases() (sum int) {
	if p.Dwell == nil {
		return 0
	}
	for _, size := range p.Dwell.Sizes {
		sum += min(max(size, 0), transition.MaxDwellSize) // New refuses a size beyond these, by name
	}
	return sum
}

// BuildingBytes estimates, from above, what New allocates beyond the numbers that it is given: the copies of a tied
// covariance, and the phases of dwell times.
func (p *Params) BuildingBytes() (bytes int) {
	const bytesEach = 32 // a value, its position, its mark and its precomputed form
	const bytesAMove = 80
	copies, states := min(max(p.Emission.Components, 1), emission.MaxComponents), p.States()
	if p.Emission.Covariance == emission.Tied && copies == 1 {
		copies = states
	}
	if p.Dwell != nil {
		phases := max(p.Phases(), states)
		copies, bytes = copies*(2+phases/max(states, 1)), bytesAMove*phases*phases
	}
	for _, tensor := range p.Emission.Fields {
		bytes += bytesEach * (copies - 1) * len(tensor.Values)
	}
	if p.Emission.IsSymbolChain() {
		const bytesAContext = 320 // its place in the layout
		bytes += bytesAContext * len(p.Emission.Fields["probabilities"].Values) / max(1, states*len(p.Emission.Symbols))
	}
	return bytes
}

// Bytes estimates, from above, all that New allocates and keeps.
func (p *Params) Bytes() int {
	const perMove, perValue, perSymbol, perColumn = 112, 40, 64, 2048 // a move is held in eight layouts
	states := p.States()
	bytes := p.BuildingBytes() + perMove*states*states + perSymbol*len(p.Emission.Symbols) + perColumn*(p.Emission.Columns+len(p.Emission.ColumnTypes)+4)
	if p.Logit != nil {
		for _, row := range p.Logit.Slopes {
			for _, move := range row {
				bytes += perValue * (1 + len(move))
			}
		}
	}
	for _, tensor := range p.Emission.Fields {
		bytes += perValue * len(tensor.Values)
	}
	for _, column := range p.Emission.ColumnTypes {
		bytes += perSymbol * len(column.Symbols)
	}
	return bytes
}
