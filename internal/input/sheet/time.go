package sheet

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/timeline"
)

// TimeColumns is where a table keeps its rows' times: in one column or, largest part first, in several.
type TimeColumns struct {
	Positions []int // nil if it has none
	Notation  timeline.Notation
	Usual     timeline.DateOrder // by convention, if nothing else settles it

	mayCycle   bool
	clockWidth int  // digits in a time of day that is a number, such as 0930, which may have lost its zeros
	quarters   bool // the second column is a quarter
	packed     bool // the first column has dates that are written as numbers, such as 20240131
}

var (
	yearName      = regexp.MustCompile(`(?i)^(?:year|yr|yyyy|jahr)$`)
	quarterName   = regexp.MustCompile(`(?i)^(?:quarter|qtr)$`)
	monthName     = regexp.MustCompile(`(?i)^(?:month|mo|mon|mnth|monat)$`)
	dayName       = regexp.MustCompile(`(?i)^(?:day|dy|tag)$`)
	partName      = regexp.MustCompile(`(?i)^(?:week|wk|kw|doy|yday|day.?of.?year|period)$`)
	hourName      = regexp.MustCompile(`(?i)^(?:hour|hr|stunde|time|zeit|uhrzeit|heure|hora)(?:_utc| *[(\[].*)?$`)
	clockName     = regexp.MustCompile(`(?i)time|zeit|heure|hora`) // as does sentiment, so its cells must look like times too
	minuteName    = regexp.MustCompile(`(?i)^minute$`)
	cycleName     = regexp.MustCompile(`(?i)^(?:quarter|qtr|season|month|mo|mon|mnth|monat|week|weekday|dow|doy|day|dy|tag|hour|hr|stunde|minute|second)$|^(?:day|hour)\W?_?of`)
	slotName      = regexp.MustCompile(`(?i)(?:^|[\W_])(?:period|slot|interval|shift|quarter|month|week|hour)(?:$|[\W_])`)
	countdownName = regexp.MustCompile(`(?i)remain|left|until|birth|[\W_]ago$|[\W_]to[\W_]`)
	roundName     = regexp.MustCompile(`(?i)^(?:step|frame|trial|visit|wave|period|tick)$`)
	dottedDate    = regexp.MustCompile(`^\d\d?\.\d\d?\.\d`)
)

// maxTimeColumns bounds those that are tried, in a table with a great many.
const maxTimeColumns = 8

// findTime takes the index or else a column of dates, with any columns that refine it, such as a time of day.
func (s *Sheet) findTime(rows []record) {
	type candidate struct {
		TimeColumns
		distinct          int
		cycles, unordered bool
	}
	var candidates []candidate
	most, readable, cells := 0, false, make([]string, len(s.Columns))
	for _, c := range s.timeCandidates(rows) {
		if s.Index != nil && !slices.ContainsFunc(c.Positions, s.InIndex) || c.Positions[len(c.Positions)-1] == s.Group {
			continue
		}
		reader, order := c.NewReader(len(rows)), make([]int32, len(rows))
		for i, r := range rows {
			order[i] = int32(i)
			for _, position := range c.Positions {
				cells[position] = r.cell(position)
			}
			s.AddTime(reader, &c, cells)
		}
		t := reader.Readings(nil, "", "")[0]
		unordered := !t.Course(order).Monotone()
		// Further columns must suit nearly every row.
		if 2*t.Untimed() > len(rows) || len(c.Positions) > 1 && t.Untimed() > 1+len(rows)/50 || t.Untimed() == len(rows) {
			continue
		}
		readable = true
		if t.ClockOnly && unordered && s.Index == nil { // they cycle, or are durations
			if outcome, _ := t.Arrange(order); outcome == timeline.Cycles && slices.Contains(s.Covariates, c.Positions[0]) {
				s.usualIndex = c.Positions // without which the covariate would be refused
			}
			continue
		}
		_, repeats := t.Sorted(order)
		candidates = append(candidates, candidate{c, len(rows) - repeats, t.MayCycle, unordered})
		most = max(most, len(rows)-repeats)
	}
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return 2*c.distinct <= most })
	if !readable {
		s.noteUnreadDates()
	}
	if len(candidates) == 0 {
		return
	}
	best := slices.MinFunc(candidates, func(a, b candidate) int {
		return cmp.Or(falseFirst(a.cycles, b.cycles), falseFirst(a.unordered && a.distinct < most, b.unordered && b.distinct < most),
			b.distinct-a.distinct, falseFirst(a.unordered, b.unordered), len(b.Positions)-len(a.Positions))
	})
	s.Time, s.usualIndex = best.TimeColumns, best.Positions
	for _, c := range candidates { // a label needs only as many of the columns as tell the rows apart
		if parts := len(c.Positions); parts < len(s.usualIndex) && slices.Equal(c.Positions, best.Positions[:parts]) && c.distinct == best.distinct {
			s.usualIndex = c.Positions
		}
	}
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

func (s *Sheet) noteUnreadDates() {
	for position, c := range s.Columns {
		meant := c.form == dated || c.form == words && dateName.MatchString(c.header)
		if !meant || !s.InIndex(position) && (s.Index != nil || !c.mayBeTime()) || position == s.Group || s.isNamedData(position) {
			continue
		}
		if c.form == dated {
			s.usualIndex = []int{position}
		}
		if s.options.Order != series.InFile {
			s.warn("times_unread", "%s was not understood as dates, so the rows are taken in the file's order, one step apart", s.Title(position))
		}
		return
	}
}

// isNamedData reports whether the caller, or a model, chose a column as data.
func (s *Sheet) isNamedData(position int) bool {
	return len(s.options.Columns) > 0 && slices.Contains(s.Chosen, position)
}

// mayBeTime matches dates, and counters that are named as times are. A countdown would put the rows backwards, and a birthday is not when a row was taken.
func (c *Column) mayBeTime() bool {
	counts := c.Kind == ID && (c.guessed && timeName.MatchString(c.header) || roundName.MatchString(c.header))
	return (c.Kind == Date || counts) && !countdownName.MatchString(c.header)
}

func (s *Sheet) timeCandidates(rows []record) (candidates []TimeColumns) {
	first := func(other int, matches func(position int) bool) int {
		for position := range s.Columns {
			if position != other && position != s.Labels && matches(position) && !s.isNamedData(position) {
				return position
			}
		}
		return -1
	}
	named := func(name *regexp.Regexp, other int) int {
		return first(other, func(position int) bool { return name.MatchString(s.Columns[position].header) })
	}
	isClock := func(position int) bool {
		c := &s.Columns[position]
		return hourName.MatchString(c.header) || clockName.MatchString(c.header) && (c.form != numeric || s.clockWidth(position, rows) > 0)
	}
	tried := 0
	for position, c := range s.Columns {
		if slices.Index(s.Index, position) != 0 && (!c.mayBeTime() || position == s.Labels || slices.Contains(s.Chosen, position) || tried >= maxTimeColumns) {
			continue
		}
		tried++
		alone := s.timeColumn(position, rows)
		candidates = append(candidates, alone)
		extend := func(quarters bool, parts ...int) {
			joined := TimeColumns{Positions: alone.Positions, Notation: timeline.Notation{Text: true}, Usual: alone.Usual, quarters: quarters, packed: alone.packed}
			for i := 0; i < len(parts) && parts[i] >= 0; i++ {
				joined.Positions = append(slices.Clip(joined.Positions), parts[i])
				joined.clockWidth = s.clockWidth(parts[i], rows)
				candidates = append(candidates, joined)
			}
		}
		switch {
		case yearName.MatchString(c.header):
			if part := named(partName, position); part >= 0 {
				candidates = append(candidates, TimeColumns{Positions: []int{position, part}})
			}
			extend(true, named(quarterName, position))
			extend(false, named(monthName, position), named(dayName, position), first(position, isClock), named(minuteName, position))
		case alone.Notation.Text:
			extend(false, first(position, isClock), named(minuteName, position))
			if next := position + 1; next < len(s.Columns) && s.Columns[next].form == dated {
				extend(false, next)
			}
		}
	}
	return candidates
}

func (s *Sheet) clockWidth(position int, rows []record) int {
	values := roughValues(s.present(rows, position))
	switch {
	case s.Columns[position].form != numeric || len(values) == 0 || slices.Max(values) < 100:
		return 0
	case slices.Max(values) <= 2400:
		return 4
	}
	return 6
}

func (s *Sheet) timeColumn(position int, rows []record) TimeColumns {
	c, cells := s.Columns[position], s.present(rows, position)
	column := TimeColumns{Positions: []int{position}, Notation: timeline.Notation{Text: true}}
	var numbers []float64
	for _, cell := range cells {
		if x, ok := s.Number(cell, position); ok {
			numbers = append(numbers, x)
		}
	}
	if c.form == numeric && len(numbers) > 0 {
		column.Notation = timeline.NotationOf(numbers, strings.Contains(strings.ToLower(c.header), "dat"))
		column.mayCycle = column.Notation == timeline.Notation{} && (cycleName.MatchString(c.header) || roundName.MatchString(c.header))
		column.Usual = timeline.YearFirst // as in 240131
		column.packed = column.Notation.Text || column.Notation.MonthScale > 0
	} else if len(cells) > 0 && dottedDate.MatchString(cells[0]) {
		column.Usual = timeline.DayFirst
	}
	return column
}

// IsCalendarTime reports whether a column places the rows in time by dates or times of day, and not by a count such as a year or Unix time.
func (s *Sheet) IsCalendarTime(position int) bool {
	place := slices.Index(s.Time.Positions, position)
	return place >= 0 && s.Columns[position].HoldsDates() || place == 0 && s.Time.packed
}

// NewReader makes room for at most so many rows.
func (c *TimeColumns) NewReader(rows int) *timeline.Reader {
	return timeline.NewReader(c.Notation, c.mayCycle, rows)
}

// AddTime gives a row's time to a reader.
func (s *Sheet) AddTime(reader *timeline.Reader, c *TimeColumns, cells []string) {
	if !c.Notation.Text {
		x, ok := s.Number(cells[c.Positions[0]], c.Positions[0])
		if ok && len(c.Positions) == 2 { // a year, and a period such as 7 or M07
			part, err := strconv.Atoi(strings.TrimLeftFunc(series.PlainSymbol(cells[c.Positions[1]]), unicode.IsLetter))
			x, ok = timeline.YearBase*x+float64(part), err == nil
		}
		if !ok {
			x = math.NaN()
		}
		reader.AddNumber(x)
		return
	}
	if first := c.Positions[0]; len(c.Positions) == 1 && s.Columns[first].form != numeric {
		reader.AddText(cells[first : first+1])
		return
	}
	parts := make([]string, 0, 8)
	for _, position := range c.Positions {
		parts = append(parts, strings.TrimSuffix(cells[position], ".0")) // as pandas saves integers
	}
	if last := &parts[len(parts)-1]; *last != "" && len(*last) < c.clockWidth {
		*last = "000000"[:c.clockWidth-len(*last)] + *last
	}
	if c.quarters {
		parts = append(parts[:1], "Q", parts[1])
	}
	reader.AddText(parts)
}

// TimeTitle names the columns of time in a message.
func (s *Sheet) TimeTitle() string { return list(s.Time.Positions, s.Title) }

// Subject is a column that may say whose row each is.
type Subject struct {
	Position int
	Named    bool // its name says so
	Numbers  bool // otherwise it looks like a measurement
}

var subjectName = regexp.MustCompile(`(?i)subject|patient|participant|person|individual|animal|ticker|symbol|station|sensor|device|machine|country|(?:^|[\W_])(?:user|site|unit|store|tag)(?:$|[\W_])`)

// GroupBy takes a column for the group, once the rows have shown it to be one.
func (s *Sheet) GroupBy(position int) {
	s.Group = position
	if len(s.options.Columns) == 0 {
		s.warnOfTheRest()
	}
}

// Subjects lists the likeliest first.
func (s *Sheet) Subjects() (subjects []Subject) {
	const maxSubjects = 16 // each takes memory for every row
	for position, c := range s.Columns {
		if c.Kind == Date || c.Kind == Empty || s.InIndex(position) || position == s.Labels || s.isNamedData(position) || slices.Contains(s.Time.Positions, position) ||
			cycleName.MatchString(c.header) || slotName.MatchString(c.header) {
			continue
		}
		named := c.Kind == ID && !c.guessed || subjectName.MatchString(c.header) && c.form == words
		subjects = append(subjects, Subject{position, named, !named && c.form == numeric})
	}
	slices.SortStableFunc(subjects, func(a, b Subject) int { return cmp.Or(falseFirst(b.Named, a.Named), falseFirst(a.Numbers, b.Numbers)) })
	return subjects[:min(len(subjects), maxSubjects)]
}
