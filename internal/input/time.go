package input

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/input/sheet"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/timeline"
)

// layout is the sequences that a file's rows make.
type layout struct {
	sequences [][]int32 // the rows of each, in order
	holes     []int32   // the missing rows that come before each row of the file, or nil

	grid     timeline.Grid
	last     []timeline.Moment // of each sequence, or nil
	warnings []fault.Warning
}

func (l *layout) warn(code, format string, args ...any) {
	if !slices.ContainsFunc(l.warnings, func(w fault.Warning) bool { return w.Code == code }) {
		l.warnings = append(l.warnings, fault.Warnf(code, format, args...))
	}
}

func (r *csvReader) warn(code, format string, args ...any) {
	r.sheet.Warnings = append(r.sheet.Warnings, fault.Warnf(code, format, args...))
}

// layoutBytes is what a row takes while it is laid out: its place in a few lists.
const layoutBytes = 16

// layOut groups the rows, puts each sequence in time order, and fills the holes in time.
func (r *csvReader) layOut() error {
	r.ends = []int{r.rows}
	if r.times == nil && r.grouping.count <= 1 && r.sheet.Track == nil {
		return nil
	}
	const sequenceBytes = 128
	if err := r.memory.Grow(layoutBytes*r.rows + sequenceBytes*r.grouping.count); err != nil {
		return err
	}
	l, err := r.layOutInTime()
	if cause, ok := errors.AsType[*fault.Error](err); ok && r.SkipValues && cause.Code == sheet.Ambiguous {
		r.warn("times_unread", "%s", cause.Detail) // so that the columns can be chosen first
		l = nil
	} else if err != nil {
		return err
	}
	if l == nil && r.Found.Bins != nil {
		l = r.layOutByPosition()
	} else if l == nil {
		l = &layout{sequences: r.grouping.split(r.allRows())}
	}
	if !r.KeepTimes {
		r.Found.Bins = nil
	}
	r.sheet.Warnings = append(r.sheet.Warnings, l.warnings...)
	r.Found.Grid, r.Found.LastTimes = l.grid, l.last
	return r.arrange(l)
}

func (r *csvReader) allRows() []int32 {
	rows := make([]int32, r.rows)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

// layOutInTime gives nil if the table has no times.
func (r *csvReader) layOutInTime() (*layout, error) {
	s := r.sheet
	if r.times == nil {
		return nil, nil
	}
	if r.times.Pending() {
		if err := r.memory.Grow(timeline.PendingBytes * r.rows); err != nil {
			return nil, err
		}
	}
	readings := r.times.Readings(r.worker, timeline.DateOrder(r.DateOrder), cmp.Or(timeline.DateOrder(r.usualDateOrder), s.Time.Usual))
	t, rows := readings[0], r.allRows()
	if r.setTimeCovariates(t) && len(readings) > 1 {
		return nil, r.dateOrderFault()
	}
	if len(readings) > 1 && t.Untimed() > 0 && !slices.EqualFunc(t.Values, readings[1].Values, func(a, b float64) bool { return math.IsNaN(a) == math.IsNaN(b) }) {
		return nil, r.dateOrderFault()
	}
	if r.grouping.count == 0 && r.Order != series.InFile && !r.NoGroup {
		if err := r.splitBySubject(t, rows); err != nil {
			return nil, err
		}
	}
	l, err := r.layOutBy(t, rows)
	if len(readings) == 1 {
		r.dateOrder = string(t.Order)
		return l, err
	}
	// The doubt matters only if it moves a row, or if a later time is asked for.
	other, otherErr := r.layOutBy(readings[1], r.allRows())
	if err != nil || otherErr != nil || !slices.EqualFunc(l.sequences, other.sequences, slices.Equal) || !slices.Equal(l.holes, other.holes) {
		return nil, r.dateOrderFault()
	}
	l.last = nil
	if l.grid.Step != other.grid.Step {
		l.grid = timeline.Grid{}
	}
	return l, nil
}

func (r *csvReader) dateOrderFault() error {
	return fault.Errorf(sheet.Ambiguous, "the dates in %s may have the day or the month first; send date_order=dmy or date_order=mdy, "+
		"or order=file to take the rows as they lie", r.sheet.TimeTitle())
}

// layOutBy lays the rows out by one reading of their times. It may reorder the list.
func (r *csvReader) layOutBy(t *timeline.Times, rows []int32) (*layout, error) {
	l, title := &layout{sequences: r.grouping.split(rows)}, r.sheet.TimeTitle()
	if untimed := t.Untimed(); untimed > 0 {
		l.warn("times_unread", "rows whose time in %s is missing or unreadable keep their places: %d, the first on line %d",
			title, untimed, r.lines[slices.IndexFunc(t.Values, math.IsNaN)])
	}
	ordered := true
	for i := 0; i < len(l.sequences) && r.Order != series.InFile; i++ {
		sequence := l.sequences[i]
		outcome, repeats := t.Arrange(sequence)
		switch outcome {
		case timeline.InOrder:
		case timeline.Reversed:
			l.warn("rows_reordered", "%s runs from new to old, so the rows were read from the last to the first; order=file takes them as they lie", title)
		case timeline.Reordered:
			l.warn("rows_reordered", "the rows were put in the order of %s; order=file takes them as they lie", title)
		case timeline.Restarts:
			ordered = false
			l.warn("times_repeat", "the times in %s start again or repeat, and no column explains it, so those rows are taken in the file's order, "+
				"one step apart; group or blank_lines splits them into sequences", title)
		case timeline.Untimed:
			row := sequence[slices.IndexFunc(sequence, func(row int32) bool { return !t.Moment(row).Known() })]
			return nil, fault.Errorf(sheet.Ambiguous, "line %d has no readable time in %s, and the other rows are out of order, so it has no place; "+
				"mend it, or send order=file to take the rows as they lie", r.lines[row], title)
		case timeline.Cycles:
			return &layout{sequences: r.grouping.split(r.allRows())}, nil
		}
		if repeats > 0 {
			l.warn("times_repeat", "times repeat in %s, and no column explains it; each such row is a step of its own, and group would split them into sequences", title)
		}
	}
	if !ordered {
		return l, nil
	}
	r.Found.TimeColumns = r.sheet.Time.Positions
	if err := r.chooseGrid(l, t); err != nil {
		return nil, err
	}
	return l, r.findHoles(l, t)
}

// chooseGrid takes the caller's step, or else the model's, or else the file's own.
func (r *csvReader) chooseGrid(l *layout, t *timeline.Times) (err error) {
	l.grid, err = r.Grid()
	switch {
	case err != nil:
		return err
	case r.TimeStep != "" && !r.rememberedStep:
		var ok bool
		l.grid.Step, ok = l.grid.Step.For(r.sheet.Time.Notation)
		if !ok {
			return fault.Errorf(fault.InvalidField, "time_step needs a unit, as in 5min, 1d or 1mo, since %s holds dates", r.sheet.TimeTitle())
		}
	case !l.grid.Suits(t):
		l.grid = t.FindGrid(l.sequences)
		if !l.grid.Even() && t.Uneven(l.sequences) {
			l.warn("times_uneven", "the times in %s keep to no step, and the rows are taken one step apart however far apart they are; "+
				"if readings were lost, send their time_step to fill the holes, and otherwise time_step=none", r.sheet.TimeTitle())
		}
	case l.grid.Even():
		const minRows, maxRows = 13, 1000 // that show a file's own step
		rows := l.sequences[0]
		own := t.FindGrid([][]int32{rows[:min(len(rows), maxRows)]})
		if len(rows) >= minRows && own.Even() && !own.Step.Near(l.grid.Step) {
			l.warn("time_step_differs", "the times in %s have a step of %v, and were read by the model's step of %v", r.sheet.TimeTitle(), own.Step, l.grid.Step)
		}
	}
	return nil
}

func (r *csvReader) findHoles(l *layout, t *timeline.Times) error {
	title, early := r.sheet.TimeTitle(), 0
	for i, rows := range l.sequences {
		before, first := timeline.Unknown(), t.Moment(rows[0])
		if len(r.Before) == len(l.sequences) && !t.ClockOnly {
			before = r.Before[i]
		}
		switch {
		case t.MayCycle || r.Order == series.InFile:
		case first.Precedes(before):
			return fault.Errorf(fault.InvalidData, "line %d is earlier, by %s, than the last row before the continuation; "+
				"send only the rows that follow it, or order=file to take the rows as they lie", r.lines[rows[0]], title)
		case first.At == before.At:
			l.warn("times_repeat", "line %d has the time of the last row before the continuation, and is a step of its own", r.lines[rows[0]])
		}
		if !t.ClockOnly {
			l.last = append(l.last, t.Moment(rows[len(rows)-1]))
		}
		if !l.grid.Even() {
			continue
		}
		early += l.grid.Holes(t, rows, before, func(hole timeline.Hole) {
			if l.holes == nil {
				l.holes = make([]int32, r.rows)
			}
			l.holes[hole.Before] = int32(min(hole.Rows, math.MaxInt32))
		})
	}
	if early > 0 {
		l.warn("rows_early", "rows that come within half a step of %v of the one before, by %s, are a whole step all the same: %d", l.grid.Step, title, early)
	}
	if l.holes == nil {
		return nil
	}
	return r.boundHoles(l)
}

// Missing rows cost as much as any, and a chain forgets its state long before a hole of maxHole rows is over. So longer holes
// are cut short, and cut further if together they would swamp the file. Cutting them below minCutHole would change the result.
const (
	maxHole, minCutHole      = 20_000, 1_000
	maxAdded, maxAddedPerRow = 100_000, 10
)

func (r *csvReader) boundHoles(l *layout) error {
	added := func(longest int) (rows int) {
		for _, hole := range l.holes {
			rows += min(int(hole), longest)
		}
		return rows
	}
	room, longest := min(max(maxAdded, maxAddedPerRow*r.rows), r.limits.Cells/max(r.width, 1)-r.rows), max(maxHole, r.rows)
	for added(longest) > room {
		if longest == minCutHole {
			return fault.Errorf(sheet.Ambiguous, "holes in %s, at a step of %v, would add %d missing rows, and at most %d may be added; "+
				"send a longer time_step, or time_step=none to take the rows one step apart", r.sheet.TimeTitle(), l.grid.Step, added(math.MaxInt32), room)
		}
		longest = max(longest/2, minCutHole)
	}
	cut, widest := "", slices.Max(l.holes)
	line := r.lines[slices.Index(l.holes, widest)]
	if int(widest) > longest {
		cut = " and was cut short"
	}
	for row, hole := range l.holes {
		l.holes[row] = int32(min(int(hole), longest))
	}
	l.warn("time_holes", "%s has a step of %v, and its holes were filled with missing rows: %d in all, where the longest hole, before line %d, lacks %d%s; "+
		"time_step sets another step, or none", r.sheet.TimeTitle(), l.grid.Step, added(longest), line, widest, cut)
	return nil
}

// remember adds how time was read to the recipe of the sheet.
func (r *csvReader) remember(recipe series.Recipe) series.Recipe {
	grid := r.Found.Grid
	recipe.DateOrder, recipe.TimeStep = cmp.Or(r.dateOrder, r.DateOrder), grid.Step.String()
	recipe.ClosedDays, recipe.OpenHours = grid.Texts()
	if r.TimeStep == "none" {
		recipe.TimeStep = r.TimeStep
	}
	return recipe
}
