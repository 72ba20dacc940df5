package diagnose

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
)

// repeats are the columns that call for one piece of advice.
type repeats struct {
	advice    string
	columns   []int
	findings  []string // what the states do in each column
	onlyFills bool     // no state sits on any other value
}

// warnOfRepeatedValues warns of the columns that have a fill value, which marks a missing reading, or in which a
// state sits on one value for more than a handful of rows. Columns that need the same advice share a warning.
func (e *examination) warnOfRepeatedValues() {
	var groups []repeats
	for d := 0; d < len(e.peaks) && len(groups) < maxNamed; d++ {
		fills := e.fillValues(d)
		sitting := e.sittingStates(d, fills)
		if len(sitting) == 0 && len(fills) == 0 {
			continue
		}
		advice := adviseOnRepeats(sitting, fills)
		if len(fills) == 0 && slices.ContainsFunc(sitting, func(p emission.Peak) bool { return p.Value == 0 || p.Value == 1 }) {
			advice += try(e.families().remedy)
		}
		onlyFills := !slices.ContainsFunc(sitting, func(p emission.Peak) bool { return !slices.Contains(fills, p.Value) })
		at := slices.IndexFunc(groups, func(g repeats) bool { return g.advice == advice && g.onlyFills == onlyFills })
		if at < 0 {
			at, groups = len(groups), append(groups, repeats{advice: advice, onlyFills: onlyFills})
		}
		g := &groups[at]
		g.columns = append(g.columns, d)
		if len(sitting) > 0 && len(g.findings) < maxNamed {
			g.findings = append(g.findings, "in "+e.nameColumns(d)+", "+list(sitting, describeRepeat))
		}
	}
	for _, g := range groups {
		if g.onlyFills && (len(g.columns) > 1 || len(g.findings) == 0) {
			e.add("repeated_value", "in %s, %s", e.nameColumns(g.columns...), g.advice)
		} else {
			e.add("repeated_value", "%s; %s", strings.Join(g.findings, "; "), g.advice)
		}
	}
}

// sittingStates lists the peaks of a column that sit on a fill value, or on another for more than a handful of rows.
func (e *examination) sittingStates(d int, fills []float64) (sitting []emission.Peak) {
	for _, p := range e.peaks[d] {
		if p.Repeats && (e.restsOn(p) >= handful || slices.Contains(fills, p.Value)) {
			sitting = append(sitting, p)
		}
	}
	// Several components of a state may share one value.
	return slices.CompactFunc(sitting, func(a, b emission.Peak) bool { return a.State == b.State && a.Value == b.Value })
}

// fillValues lists those of a column, in ascending order. No state need sit on one: it may be a count, or heavy tails may absorb it.
func (e *examination) fillValues(d int) []float64 {
	if d >= len(e.Data.Columns) || e.Data.Columns[d].Symbols != nil { // data whose rows are all missing has no columns
		return nil
	}
	column := e.Data.Columns[d].Values
	suspects := outlyingSentinels(column)
	for _, p := range e.peaks[d] {
		if p.Repeats {
			suspects = append(suspects, p.Value)
		}
	}
	slices.Sort(suspects)
	return slices.DeleteFunc(slices.Compact(suspects), func(x float64) bool { return !looksLikeFill(x, column) })
}

// outlyingSentinels lists the large sentinels that may lie beyond the ordinary readings of a column. It lists none
// if there are no ordinary readings, or many different sentinels, since the readings are then that large themselves.
func outlyingSentinels(column []float64) (sentinels []float64) {
	const minSize = 999 // a lone 99 is too often a reading
	lowest, highest := math.Inf(1), math.Inf(-1)
	for _, x := range column {
		switch beyond := x < lowest || x > highest; {
		case !beyond || slices.Contains(sentinels, x):
		case !isSentinel(x):
			lowest, highest = min(lowest, x), max(highest, x)
		case len(sentinels) == maxNamed:
			return nil
		default:
			sentinels = append(sentinels, x)
		}
	}
	return slices.DeleteFunc(sentinels, func(x float64) bool { return math.Abs(x) < minSize || lowest > highest })
}

func adviseOnRepeats(sitting []emission.Peak, fills []float64) string {
	switch {
	case len(fills) > 0:
		var marks []string
		for _, x := range fills {
			marks = append(marks, formatValue(x))
		}
		return list(fills, formatValue) + " looks like a fill value; list it as missing (missing=" + strings.Join(marks, ",") + ") and fit again; in JSON, send null"
	case slices.ContainsFunc(sitting, func(p emission.Peak) bool { return p.Narrow }):
		return "such a state has next to no variance, so any other value is ruled out of it, and the log-likelihood depends on regularization"
	}
	return "its variance there is that of the column's rounding; a column of flags is better as bernoulli or discrete"
}

func describeRepeat(p emission.Peak) string {
	rows := fmt.Sprintf("%d %s", p.Rows, fault.Noun(p.Rows, "row"))
	if math.IsNaN(p.Value) {
		return fmt.Sprintf("state %d follows exactly from the rows before, or from its covariates, for %s, as a stuck or interpolated reading does", p.State, rows)
	}
	return fmt.Sprintf("state %d sits on the value %s for %s", p.State, formatValue(p.Value), rows)
}

// formatValue writes a number as a file would have it.
func formatValue(x float64) string {
	if size := math.Abs(x); size >= 1 && size < 1e15 {
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}

// looksLikeFill reports whether a value lies apart from all the others of its column, and is of a
// kind that loggers write for no reading. Zero never does: it is what an idle machine reads.
func looksLikeFill(value float64, column []float64) bool {
	negativeInteger := value < 0 && value == math.Round(value)
	if !negativeInteger && !isSentinel(value) {
		return false
	}
	lowest, highest := math.Inf(1), math.Inf(-1)
	for _, x := range column {
		// Another fill value must not hide this one.
		if (x < lowest || x > highest) && x != value && !isSentinel(x) {
			lowest, highest = min(lowest, x), max(highest, x)
		}
	}
	gap, span := max(lowest-value, value-highest), highest-lowest
	if isSentinel(value) {
		return gap > span/10 // nearer than that, it is a sensor's ceiling
	}
	return lowest >= 0 && highest > -value || value <= -100 && gap > span
}

// isSentinel reports whether a number is all nines, the limit of an integer type, or huge.
func isSentinel(x float64) bool {
	size := math.Abs(x)
	return size >= 1e15 || slices.Contains([]float64{1<<15 - 1, 1 << 15, 1<<16 - 1, 1<<31 - 1, 1 << 31, 1<<32 - 1}, size) ||
		size >= 99 && strings.Trim(formatValue(size), "9.") == ""
}
