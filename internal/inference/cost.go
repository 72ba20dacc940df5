package inference

import (
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/transition"
)

// PassCost is about the multiply-adds of one pass over some rows, by a chain with some states or phases.
// Whatever plans work scales this one estimate.
func PassCost(rows, states, densityCost int) float64 {
	const overhead = 8 // of a state in a row: its exponential, its scaling and its statistics
	return float64(rows) * float64(states) * float64(states+overhead+densityCost)
}

// LogitCost is what it adds to PassCost that the transitions have some features: their matrices and, in a fit, their Hessian.
func LogitCost(rows, states, features int, fitting bool) float64 {
	const exponential = 16
	if features == 0 {
		return 0
	}
	each := states * states * (features + exponential)
	if fitting {
		each += transition.LogitStatisticsSize(states, features)
	}
	return float64(rows) * float64(each)
}

// DataCost is PassCost for some data, with the factorisations that its gaps need.
func DataCost(layout *emission.Layout, data *series.Data, states int) float64 {
	return PassCost(data.Len(), states, DensityCost(layout)) + float64(states)*layout.GapCost(data)
}

// DensityCost is about the multiply-adds of one state's log-density and statistics in one row.
func DensityCost(layout *emission.Layout) int {
	if layout.IsSymbolChain() {
		return 1
	}
	cost := layout.Columns * (1 + layout.Order)
	if layout.Covariance == emission.Full || layout.Covariance == emission.Tied || layout.Order > 0 {
		cost = cost * (cost + 1) / 2 // every pair of columns and lags
	}
	if features := layout.Design.Len(); features > 0 { // their pairs, and their products with each column and lag
		cost += len(layout.Regressed()) * features * (2 + layout.Order + (features+1)/2)
	}
	return cost * max(1, layout.Components)
}
