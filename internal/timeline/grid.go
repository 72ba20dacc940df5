package timeline

import (
	"iter"
	"math"
	"slices"
	"time"
)

// Grid is the times at which rows are due.
type Grid struct {
	Step Step
	Calendar
}

// Even reports whether there is a step.
func (g *Grid) Even() bool { return g.Step.Size > 0 }

// Suits reports whether a grid from one file can be laid over the times of another.
func (g *Grid) Suits(t *Times) bool {
	return g.Step.Unit == None || g.Even() && t.Dated == (g.Step.Unit != Plain)
}

const (
	// jitter is how far a gap may be from a whole number of steps. More would take irregular visits for a grid.
	jitter = 0.25
	// In an even grid, most gaps are one step, and at most one in so many is not a whole number of steps.
	offGridOneIn = 10
	// gapsSampled is how many gaps give the first estimate of the step.
	gapsSampled = 4096
)

// pairs gives each two rows that have times and follow one another in a sequence.
func (t *Times) pairs(sequences [][]int32) iter.Seq2[int32, int32] {
	return func(yield func(a, b int32) bool) {
		for _, rows := range sequences {
			last := int32(-1)
			for i, row := range rows {
				t.worker.PollAt(i)
				if math.IsNaN(t.Values[row]) {
					continue
				}
				if last >= 0 && !yield(last, row) {
					return
				}
				last = row
			}
		}
	}
}

// FindGrid takes sequences whose rows are in time order. The step is None if they lie on no grid.
func (t *Times) FindGrid(sequences [][]int32) Grid {
	none := Grid{Step: Step{Unit: None}}
	step, others, gaps := t.usualStep(sequences)
	if gaps-others < 2 || 2*others >= gaps || t.packed(step.Size) {
		return none
	}
	g := Grid{Step: step}
	if others == 0 {
		return g
	}
	if step.Unit == Seconds && step.Size <= day && !t.ClockOnly {
		g.Calendar = t.findCalendar(sequences, step.Size)
	}
	offGrid, length := 0, step.length()
	for a, b := range t.pairs(sequences) {
		if isOneStep(t.Values[b]-t.Values[a], length) {
			continue
		}
		if steps := g.Steps(t.Moment(a), t.Moment(b)); math.Abs(steps-max(1, math.Round(steps))) > jitter {
			offGrid++
		}
	}
	if offGrid > 1+gaps/offGridOneIn {
		return none
	}
	return g
}

// packed matches numbers whose digits are parts of a date or a clock, such as 202352 for a week, 2023.4 for a quarter, 2023365 for a day
// and 1059 for a minute. Their jump at New Year, or on the hour, is no hole.
func (t *Times) packed(step float64) bool {
	all := func(holds func(x float64) bool) bool {
		return !slices.ContainsFunc(t.Values, func(x float64) bool { return !math.IsNaN(x) && !holds(x) })
	}
	unit := 1.0 // of the clock's part that the rows count
	if step >= 100 {
		unit = 100
	}
	isClock := func(x float64) bool { return 0 <= x && x < 24e4 && x == math.Trunc(x) && math.Mod(x/unit, 100) < 60 }
	passesHour := func(x float64) bool { return math.Abs(math.Floor(x/unit/100)-math.Floor(t.Values[0]/unit/100)) > 0 }
	return !t.Dated && (all(func(x float64) bool {
		return isYearAndPart(x, 100, 53) || isYearAndPart(10*x, 10, 4) || isYearAndPart(x, YearBase, 366)
	}) ||
		step <= 15*unit && all(isClock) && slices.ContainsFunc(t.Values, passesHour))
}

// Uneven reports whether rows that lie on no grid are plainly not one step apart. Packed numbers do not show that.
func (t *Times) Uneven(sequences [][]int32) bool {
	step, others, gaps := t.usualStep(sequences)
	return gaps >= minRowsToJudge && others > 0 && !t.packed(step.Size)
}

func isOneStep(gap, step float64) bool { return math.Abs(gap-step) <= jitter*step }

// usualStep also counts the gaps that are not about one step, and all the gaps.
func (t *Times) usualStep(sequences [][]int32) (step Step, others, gaps int) {
	var sample []float64
	for a, b := range t.pairs(sequences) {
		sample = append(sample, t.Values[b]-t.Values[a])
		if len(sample) == gapsSampled {
			break
		}
	}
	slices.Sort(sample)
	if len(sample) == 0 || sample[len(sample)/2] <= 0 {
		return step, 0, 0
	}
	median := sample[len(sample)/2]
	sum, spread := 0.0, 0.0
	for a, b := range t.pairs(sequences) {
		gaps++
		if gap := t.Values[b] - t.Values[a]; isOneStep(gap, median) {
			sum, spread = sum+gap, max(spread, math.Abs(gap-median))
		} else {
			others++
		}
	}
	// Months differ in length, which tells them from 30 days or 13 weeks.
	mean := sum / float64(gaps-others)
	months := math.Round(mean / meanMonth)
	if t.Dated && math.Abs(mean-months*meanMonth) < 1.5*day && (spread >= day || gaps < 4) && months > 0 {
		return Step{months, Months}, others, gaps
	}
	// Jitter cancels within a run of single steps, so only the ends of runs make the mean uncertain.
	uncertainty := 2 * spread * math.Sqrt(float64(others+len(sequences))) / float64(gaps-others)
	return roundest(mean, uncertainty+1e-6*mean, t.Dated), others, gaps
}

// Steps measures the time from one row to the next. Time that the calendar explains, or that a clock skipped, does not count.
func (g *Grid) Steps(from, to Moment) float64 {
	gap, length := to.At-from.At, g.Step.length()
	if g.Step.Unit == Seconds && length <= hour {
		wentBack := -hour < gap && gap <= 0
		if (wentBack || isOneStep(gap-hour, length)) && clocksMayChange(to) {
			return 1
		}
	}
	if gap > length && !g.alwaysOpen() {
		return g.openSteps(from.local(), to.local(), length)
	}
	return gap / length
}

// Hole is some rows that are due, and absent, before a row of the file.
type Hole struct {
	Before int32
	Rows   int
}

// Holes gives those of a sequence in time order, which goes on from a moment if that is known. A row with no time fills a place.
// It also counts the rows that come early, by half a step or more.
func (g *Grid) Holes(t *Times, rows []int32, last Moment, hole func(Hole)) (early int) {
	untimed, length := 0, g.Step.length()
	for i, row := range rows {
		t.worker.PollAt(i)
		now := t.Moment(row)
		if !now.Known() {
			untimed++
			continue
		}
		if last.Known() && !isOneStep(now.At-last.At, length) {
			steps := int(math.Round(max(0, min(g.Steps(last, now), 1<<40))))
			if steps > 1+untimed {
				hole(Hole{row, steps - 1 - untimed})
			} else if steps == 0 && now.At > last.At {
				early++
			}
		}
		last, untimed = now, 0
	}
	return early
}

// Precedes reports whether a moment is before another, by more than a change of the clocks explains.
func (m Moment) Precedes(other Moment) bool {
	return m.At < other.At && (other.At-m.At >= hour || !clocksMayChange(m))
}

// After writes the times of the steps that follow a moment: dates as in ISO 8601, or numbers.
// Holidays and changes of the clocks are not foreseen.
func (g *Grid) After(last Moment, steps int) []string {
	layout, zone := "2006-01-02T15:04:05.999999", time.UTC
	if math.Mod(last.local(), day) == 0 && (g.Step.Unit == Months || math.Mod(g.Step.Size, day) == 0) {
		layout = time.DateOnly
	} else if last.zoned() {
		layout, zone = layout+"Z07:00", time.FixedZone("", int(last.Offset))
	}
	texts, times := make([]string, steps), make([]float64, steps)
	g.follow(times, last.local())
	_, offset := time.Time{}.In(zone).Zone()
	for i, at := range times {
		if g.Step.Unit == Plain {
			texts[i] = formatNumber(at)
		} else {
			texts[i] = time.UnixMicro(int64(math.Round(1e6 * (at - float64(offset))))).In(zone).Format(layout)
		}
	}
	return texts
}

// DaysAfter is After in the unit of Moment.LocalDays.
func (g *Grid) DaysAfter(days []float64, last float64) {
	const perSecond = 1e3 // a count of days keeps no finer part of a second
	g.follow(days, math.Round(last*day*perSecond)/perSecond)
	for i := range days {
		days[i] /= day
	}
}

// follow fills in the times of the steps after one, by the local clock.
func (g *Grid) follow(times []float64, last float64) {
	at := last
	for i := range times {
		switch ahead := float64(i+1) * g.Step.Size; {
		case g.Step.Unit == Months:
			at = addMonths(last, int(ahead))
		case g.Step.Unit == Plain || g.alwaysOpen():
			at = last + ahead
		default:
			at = g.nextOpen(at+g.Step.Size, g.Step.Size)
		}
		times[i] = at
	}
}

// addMonths keeps the day of the month if it can, and a month's end at the end.
func addMonths(at float64, months int) float64 {
	date := time.Unix(int64(dayOf(at))*day, 0).UTC()
	target := time.Date(date.Year(), date.Month()+time.Month(months)+1, 0, 0, 0, 0, 0, time.UTC)
	if date.AddDate(0, 0, 1).Day() > 1 {
		target = target.AddDate(0, 0, min(date.Day()-target.Day(), 0))
	}
	return at + float64(target.Unix()-date.Unix())
}
