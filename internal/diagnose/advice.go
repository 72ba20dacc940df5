package diagnose

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/series"
)

// Advice is the end of a warning's message, from "; " on, or empty. It holds only remedies that the
// model lacks, that its family takes, and that the fit's options leave open. A remedy names its fields as
// fault.Mention describes, so that a program can follow it.

// try advises those remedies that are not empty.
func try(remedies ...string) string {
	remedies = slices.DeleteFunc(remedies, func(remedy string) bool { return remedy == "" })
	switch last := len(remedies) - 1; last {
	case -1:
		return ""
	case 0:
		return "; try " + remedies[0]
	default:
		return "; try " + strings.Join(remedies[:last], ", ") + " or " + remedies[last]
	}
}

func when(applies bool, remedy string) string {
	if !applies {
		return ""
	}
	return remedy
}

// setting gives a remedy in words, and then as a field with its value.
func setting(words, field string, value any) string {
	return fmt.Sprintf("%s (%s=%v)", words, field, value)
}

// fewerStates advises them where it can. Twin states from a single restart may only mean that the search failed.
func (e *examination) fewerStates() string {
	return when(len(e.report.States) > 1 && !e.options.Search.NoFewerStates && (!e.options.Search.SingleRestart || e.twins == nil),
		setting("fewer states", "n_hidden_states", len(e.report.States)-1))
}

func (e *examination) moreStates() string {
	return when(!e.options.Search.Labelled && !e.options.Search.ComparedCounts, setting("more states", "n_hidden_states", len(e.report.States)+1))
}

func (e *examination) adviseOnRedundantStates() string {
	switch {
	case e.options.Search.Labelled || e.options.Search.NoFewerStates:
		return "; check the labels, or add a column that tells the states apart"
	case e.options.Search.SingleRestart:
		return "; a single restart can end like this by chance" + try("more n_restarts")
	}
	return try(e.fewerStates())
}

func (e *examination) adviseOnSize() string {
	m := &e.Model.Emission
	return try(e.fewerStates(), when(m.Components > 0, setting("fewer components", "n_components", m.Components-1)),
		when(m.Order > 1, setting("fewer lags", "ar_order", m.Order-1)),
		when(m.Covariance == emission.Full && m.Columns > 1, "covariance_type=diagonal"), "more data")
}

func (e *examination) adviseOnShape(columns []int) string {
	m := &e.Model.Emission
	heavyTailed := func(r Residuals) bool { return r.ExcessKurtosis > 0 }
	overdispersed := func(r Residuals) bool { return r.Variance > 1 || heavyTailed(r) }
	skewedUp := func(d int) bool { return e.report.Residuals[d].Skewness > largeSkewness }
	shifted := func(d int) bool {
		r := e.report.Residuals[d]
		return math.Abs(r.Mean) > largeMean || r.Variance < minVariance || r.Variance > maxVariance
	}
	outliers := when(slices.ContainsFunc(columns, func(d int) bool { return m.SymbolsOf(d) == nil && heavyTailed(e.report.Residuals[d]) }), "; look for outliers")
	remedies := []string{when(!e.options.Fitted && slices.ContainsFunc(columns, shifted), "fitting to this data"), e.families().remedy}
	for _, family := range emission.Families() {
		tooWide := overdispersed
		if family.Support.Continuous {
			tooWide = heavyTailed
		}
		wider := m.Spec
		wider.Type = family.Wider
		remedy := "emission_type=" + string(family.Wider)
		if m.Type == emission.Mixed {
			wider.Type, wider.ColumnTypes = m.Type, slices.Clone(m.ColumnTypes)
			for _, d := range which(m.Columns, func(d int) bool { return m.Family(d) == family }) {
				wider.ColumnTypes[d].Type = family.Wider
			}
			remedy = setting("the column type "+string(family.Wider), "column_types", columnTypes(wider))
		}
		if wider.Valid() && e.families().remedy != remedy {
			applies := slices.ContainsFunc(columns, func(d int) bool { return m.Family(d) == family && tooWide(e.report.Residuals[d]) })
			remedies = append(remedies, when(applies, remedy))
		}
	}
	mixture := m.Spec
	mixture.Components = 2
	return outliers + try(append(remedies,
		when(m.Components == 0 && mixture.Valid(), "n_components=2"),
		when(slices.ContainsFunc(columns, skewedUp) && m.Covariates == nil && e.Model.Recipe.Transform == "" && e.takesTransform() && e.positive(), "transform=log"),
		e.moreStates())...)
}

func (e *examination) adviseOnDynamics() string {
	m := &e.Model.Emission
	lagged := m.Spec
	lagged.Order++
	return try(when(m.Order == 0 && lagged.Valid(), "ar_order=1"), when(m.Order > 0 && lagged.Valid(), setting("more lags", "ar_order", lagged.Order)),
		e.moreStates(), when(m.Covariates == nil && e.takesTransform(), "removing trends and seasons first"), when(m.Covariates != nil, "more emission_covariates"))
}

// adviseOnDwell advises negative binomial stays only where short stays are too rare, since they can be more regular than geometric ones, but not less.
func (e *examination) adviseOnDwell(states []int) string {
	regular := slices.ContainsFunc(states, func(k int) bool {
		shortest := e.report.States[k].Dwell.Bins[0]
		return float64(shortest.Observed) < shortest.Expected
	})
	absorbs := slices.ContainsFunc(e.report.States, func(s State) bool { return math.IsInf(s.ExpectedDwell, 1) })
	return try(when(regular && !absorbs && !e.options.Search.NoDwell && e.Model.Logit.Design == nil, "dwell=negative_binomial"), e.moreStates())
}

// adviseOnWandering names the transform for columns that wander, since no other remedy helps those. A regression may
// explain the wandering by a trend or a lagged column, and a transform would leave its covariates as they are.
func (e *examination) adviseOnWandering(columns []int) string {
	transform := e.Model.Recipe.Transform
	regressed := e.Model.Emission.Covariates != nil
	if regressed || transform.UsesPreviousRow() || transform.IsMovement() || !e.takesTransform() || !slices.ContainsFunc(columns, e.wanders) {
		return ""
	}
	for _, kind := range []series.Coordinates{series.Degrees, series.Planar} {
		east, north, found := kind.Find(e.Model.Recipe.Columns)
		if found && east != north && e.wanders(east) && e.wanders(north) {
			return "; " + e.nameColumns(east, north) + " look like positions, so model the steps and turns between them" +
				try("transform=movement with columns="+e.Model.Recipe.Name(east)+","+e.Model.Recipe.Name(north)+" and emission_type=mixed and column_types=gamma,von_mises")
		}
	}
	remedy := series.Diff
	if transform == series.Log || e.positive() {
		remedy = series.LogReturn
	}
	column := e.nameColumns(columns[slices.IndexFunc(columns, e.wanders)])
	return "; " + column + " wanders like a price, with no level to return to, so model its changes" + try("transform="+string(remedy))
}

// takesTransform reports whether there are real numbers, and no others that a transform would take out of their support.
func (e *examination) takesTransform() bool {
	m := &e.Model.Emission
	numbers := which(m.Columns, func(d int) bool { return m.SymbolsOf(d) == nil })
	return numbers != nil && !slices.ContainsFunc(numbers, func(d int) bool { return !m.Family(d).Support.IsReal() })
}

// positive reports whether every number has a logarithm.
func (e *examination) positive() bool {
	return !slices.ContainsFunc(e.Data.Columns, func(c series.Column) bool {
		return c.Symbols == nil && slices.ContainsFunc(c.Values, func(x float64) bool { return x <= 0 })
	})
}

// wanders reports whether a column is like a random walk. Its steps are then small beside its
// spread, by von Neumann's ratio (1941), and they add up: the median change grows with the lag. Lasting
// regimes pass the first test alone, and a series that returns to a level the second alone.
func (e *examination) wanders(d int) bool {
	const (
		enough, fewest = 1024, 16 // rows to look at
		lag            = 8
		minGrowth      = 1.8 // a walk has √8, and noise 1
		// A walk of n rows has a ratio near 6/n. Under the floor, a level is too weak to matter at any length.
		ratioTimesRows, ratioFloor = 50, 0.02
	)
	column := e.Data.Columns[d]
	var levels, steps, strides []float64
	for sequence := 0; sequence < len(e.Data.Ends) && column.Symbols == nil; sequence++ {
		from, to := e.Data.Bounds(sequence)
		skip := 1 + e.Data.Len()/enough
		for row := (from + skip - 1) / skip * skip; row+lag < to; row += skip {
			x := column.Values[row]
			if step, stride := column.Values[row+1]-x, column.Values[row+lag]-x; !math.IsNaN(step + stride) {
				levels, steps, strides = append(levels, x), append(steps, math.Abs(step)), append(strides, math.Abs(stride))
			}
		}
	}
	if len(levels) < fewest {
		return false
	}
	ratio := floats.Dot(steps, steps) / float64(len(steps)) / stat.Variance(levels, nil)
	length := float64(e.Data.Len()) / float64(len(e.Data.Ends))
	if !(ratio < max(ratioTimesRows/length, ratioFloor)) {
		return false
	}
	slices.Sort(steps)
	slices.Sort(strides)
	return strides[len(strides)/2] > minGrowth*steps[len(steps)/2]
}
