package emission

import (
	"cmp"
	"math"
	"slices"
)

// Run is some adjacent entries of an emission's values that share a constraint, as a chart of a model needs to know them.
type Run struct {
	*Parameter
	Position, Size int
	// Unit is a change in a real entry that is large for the state.
	Unit float64
	// Circular says that the entry is an angle.
	Circular bool
	// A lag's coefficient is nearly collinear with the intercept unless it turns about a value that the lag takes, its centre.
	// Intercept is the position of that, or −1.
	Intercept int
	Centre    float64
}

// Runs lists every parameter once, without the copies of what is shared. Only probabilities that sum to 1, and matrices, have several entries.
// Without rows, no coefficient has a centre.
func (e *Emission) Runs(rows *Rows) (runs []Run) {
	for k := range e.States() {
		e.worker.Poll()
		for i := range e.parts {
			var centres []float64
			if rows != nil {
				centres = rows.parts[i].centres
			}
			runs = e.appendRuns(runs, k, &e.parts[i], centres)
		}
	}
	return runs
}

func (e *Emission) appendRuns(runs []Run, k int, p *part, centres []float64) []Run {
	widths, features := e.widths(k, p), e.Design.Len()
	var locations []int
	for _, f := range p.placed {
		for i := 0; f.Role == Location && f.Domain.Kind == Real && i < f.size; i++ {
			locations = append(locations, k*e.size+f.position+i)
		}
	}
	for _, f := range p.placed {
		run := Run{Parameter: f.Parameter, Position: k*e.size + f.position, Size: f.size, Unit: 1, Intercept: -1}
		switch {
		case f.repeated, f.unused, k > 0 && e.isShared(f.position):
			continue
		case f.Domain.Kind == Probabilities, f.Domain.Kind == PositiveDefinite:
			runs = append(runs, run)
			continue
		}
		for i := range f.size {
			entry := run
			entry.Position, entry.Size = run.Position+i, 1
			switch {
			case f.Parameter == &covariateSlopes:
				entry.Unit = widths[i/features] / e.Design.Units[i%features]
			case f.Parameter == &lagCoefficients:
				column, lag := i/(e.Order*p.columns), i%(e.Order*p.columns)
				entry.Unit = widths[column] / widths[lag%p.columns]
				if centres != nil {
					entry.Intercept, entry.Centre = locations[column], centres[p.columns+lag]
				}
			case f.Role == Location && f.Domain.Kind == Real:
				entry.Unit = widths[slices.Index(locations, entry.Position)%p.columns]
				entry.Circular = p.family.Support.Circular
			}
			runs = append(runs, entry)
		}
	}
	return runs
}

// widths gives a state's standard deviation in each column of a part, or 1 if it lives on the scale of a link.
func (e *Emission) widths(k int, p *part) []float64 {
	if !p.family.Support.IsReal() {
		return slices.Repeat([]float64{linkUnit}, p.columns)
	}
	widths := make([]float64, p.columns)
	for _, g := range p.pieces(e.state(k, p), make([]float64, p.statsSize())) {
		for d := range g.shape().columns {
			_, variance := g.marginal(g.state, d).moments()
			widths[g.column+d] = max(widths[g.column+d], math.Sqrt(variance))
		}
	}
	return widths
}

// Move adds a change to a real entry.
func (r *Run) Move(value, change float64) float64 {
	if r.Circular {
		return wrap(value + change)
	}
	return value + change
}

// AtLimit reports whether a positive entry has reached the end of its domain, or of the range that a fit keeps it in.
func (r *Run) AtLimit(value float64) bool {
	const margin = 1.01
	least, greatest := max(r.least, r.Domain.Min), cmp.Or(r.greatest, r.Domain.Max)
	if greatest <= 1 { // the margin is on the distance from 1
		return value <= margin*least || 1-value <= margin*(1-greatest)
	}
	return value <= margin*least || margin*value >= greatest
}

// SeparatedSlopes gives the position of the steepest slope of each separation, from the statistics that e accumulated over rows.
func (e *Emission) SeparatedSlopes(rows *Rows, stats []float64, fixed []bool) (positions []int) {
	for _, suspect := range e.NearlyCertain(rows) {
		if !e.IsSeparated(suspect, rows, stats, fixed) {
			continue
		}
		steepest, size := 0, 0.0
		for f, slope := range e.slopesOf(suspect.State, suspect.Column) {
			if standardised := math.Abs(slope * e.Design.Units[f]); standardised > size {
				steepest, size = f, standardised
			}
		}
		positions = append(positions, suspect.State*e.size+e.partOf(suspect.Column).params+steepest)
	}
	return positions
}
