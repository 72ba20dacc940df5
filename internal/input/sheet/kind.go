package sheet

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/hmmd/hmmd/internal/timeline"
)

// Column is one of a table's, as the top of the file shows it.
type Column struct {
	Name    string // its header, or its position if that is absent or repeated
	Kind    Kind
	Default bool // it is read as data if no columns are asked for

	header   string
	form     form
	booleans bool
	unit     string // a currency or per cent sign that its numbers have
	guessed  bool   // it is a date or an id by its values alone, and not by its name
}

// HoldsDates and HoldsWords say how most cells at the top of the column are written, and HoldsBooleans how all are.
func (c *Column) HoldsDates() bool    { return c.form == dated }
func (c *Column) HoldsWords() bool    { return c.form == words && c.Kind != Empty }
func (c *Column) HoldsBooleans() bool { return c.booleans }

// Kind is what a column holds.
type Kind string

// The kinds. A Date may be a time, and an ID a row counter.
const (
	Number Kind = "number"
	Symbol Kind = "symbol"
	Date   Kind = "date"
	ID     Kind = "id"
	Empty  Kind = "empty"
)

// form is how a cell is written.
type form int

const (
	words form = iota
	numeric
	dated
)

// month matches a month's name by its first three letters.
var month = `(?:` + regexp.MustCompile(`(\pL{3})\pL*`).ReplaceAllString(strings.Join(timeline.MonthNames, "|"), "$1") + `)\pL*\.?`

var (
	datePattern = regexp.MustCompile(`(?i)^(?:[a-z]{3,9},? )?(?:\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}(?:[ T_,].*)?|\d{4}[-/ ]?[QWM]\d{1,2}|Q[1-4][-/ ]\d{2,4}|[1-4]Q\d\d+|\d{4}[-/]\d\d|\d\d?/\d{4}|` +
		`\d{1,3}:\d\d.*|\d{8}T.*|\d{1,4}[-. ]*(?:de )?` + month + `(?:[-, ].*|\d+)?|` + month + `[- ]\d.*|\d{4}年.*)$`)
	// A number with any unit is still a number, so that its column is read or refused, and not passed over.
	numberPattern = regexp.MustCompile(`^(?:[-+−(<>~%\p{Zs}]|[A-Z]{0,3}\p{Sc})*\p{Nd}[\p{Nd}.,．'’\p{Zs}]*(?:[eE][-+]?\d+)?\P{Nd}{0,8}$`)
)

func formOf(cell string) form {
	switch _, plain := roughValue(cell); {
	case plain:
		return numeric
	case datePattern.MatchString(cell):
		return dated
	case numberPattern.MatchString(cell):
		return numeric
	}
	return words
}

func isNumber(cell string) bool { return formOf(cell) == numeric }
func isDate(cell string) bool   { return formOf(cell) == dated }

// usualForm is that of half the cells or more.
func usualForm(cells []string) form {
	const enough = 50
	var times [dated + 1]int
	cells = cells[:min(len(cells), enough)]
	for _, cell := range cells {
		times[formOf(cell)]++
	}
	for _, f := range []form{numeric, dated} {
		if times[f] > 0 && 2*times[f] >= len(cells) {
			return f
		}
	}
	return words
}

func (s *Sheet) describeColumns(header []string, rows []record) {
	times := tally(header)
	for position := range s.Columns {
		c := &s.Columns[position]
		c.header = record{cells: header}.cell(position)
		c.Name = c.header
		if times[c.header] != 1 || c.header == "" {
			c.Name = strconv.Itoa(position)
		}
		c.classify(s.present(rows, position), position == 0 && c.header == "" && header != nil)
	}
	s.findCoordinates(rows)
}

// many is how many cells it takes to show a pattern that is unlikely to be chance.
const many = 20

var (
	dateName = regexp.MustCompile(`(?i)^(?:year|yr|datum|jahr|fecha)$|(?:^|[\W_])(?:date|datetime|timestamp)(?:$|[\W_])`)
	idName   = regexp.MustCompile(`(?i)^(?:#|no\.|nr\.?|row|rownames|idx|subject|participant|unnamed: \d+)$|` +
		`(?:^|[\W_])(?:id|uuid|identifier)$|^id[\W_]|(?-i:[a-z]I[dD]$)`)

	// These names may as well head measurements, so the cells have more say.
	periodName  = regexp.MustCompile(`(?i)^(?:time|quarter|month|week|day|hour|epoch|zeit)$`)
	timeName    = regexp.MustCompile(`(?i)time|year|^t(?:$|[\W_])`)
	epochName   = regexp.MustCompile(`(?i)time|unix|epoch|^(?:t|ts|dt)$`)
	counterName = regexp.MustCompile(`(?i)^(?:obs|step|trial|frame)$`)
)

// classify goes by a column's name and its cells together. An unnamed first column under a header is how pandas and R write row names.
func (c *Column) classify(cells []string, rowNames bool) {
	values := roughValues(cells)
	c.form = usualForm(cells)
	c.booleans = c.form == words && len(cells) > 0 && !slices.ContainsFunc(cells, func(cell string) bool {
		_, ok := Boolean(cell)
		return !ok && cell != "0" && cell != "1"
	})
	switch {
	case len(cells) == 0:
		c.Kind = Empty
	case c.form == dated || dateName.MatchString(c.header) || periodName.MatchString(c.header) && !areDurations(values):
		c.Kind = Date
	case (idName.MatchString(c.header) || rowNames) && !fluctuate(values):
		c.Kind = ID
	case c.form == words && len(cells) >= many && len(tally(cells)) == len(cells):
		c.Kind = ID
	case c.form == words:
		c.Kind = Symbol
	case counterName.MatchString(c.header) && allIntegers(values) && runsOneWay(values):
		c.Kind = ID
	case strings.EqualFold(c.header, "index") && allIntegers(values) && len(tally(values)) == len(values): // as pandas' reset_index leaves
		c.Kind = ID
	case len(values) > 1 && timeName.MatchString(c.header) && isMonotone(values):
		c.Kind = Date
	case len(values) > 1 && (count(cells, isCompactDate) == len(cells) || count(values, isEpoch) == len(cells) && (isMonotone(values) || epochName.MatchString(c.header))):
		c.Kind, c.guessed = Date, true
	case isCounter(values) || areShuffledNumbers(values):
		c.Kind, c.guessed = ID, true
	default:
		c.Kind = Number
	}
}

func allIntegers(values []float64) bool {
	return len(values) > 0 && !slices.ContainsFunc(values, func(x float64) bool { return x != math.Trunc(x) })
}

func countMoves(values []float64) (up, down int) {
	for i := 1; i < len(values); i++ {
		if values[i] > values[i-1] {
			up++
		} else if values[i] < values[i-1] {
			down++
		}
	}
	return up, down
}

// runsOneWay matches values that mostly rise or mostly fall, as a counter does even if it starts again every few rows.
func runsOneWay(values []float64) bool {
	up, down := countMoves(values)
	return max(up, down) > 1 && max(up, down) >= 3*min(up, down)
}

// fluctuate matches plain measurements: values with fractions, which change in most rows, and both ways.
func fluctuate(values []float64) bool {
	up, down := countMoves(values)
	return !allIntegers(values) && min(up, down) > 0 && 2*(up+down) > len(values) && !runsOneWay(values)
}

// areDurations tells measured times, such as reaction times, from the times of rows that are out of order, which lie on a grid or share a start.
func areDurations(values []float64) bool {
	sorted := slices.Sorted(slices.Values(values))
	return len(values) >= many && fluctuate(values) && sorted[0] != sorted[2] && !isCounter(slices.Compact(sorted))
}

// areShuffledNumbers matches row numbers in no order: integers that never repeat, in a range so narrow that measurements would.
func areShuffledNumbers(values []float64) bool {
	const unlikely = 9 // expected repeats; the chance of none is then about e⁻⁹
	if !allIntegers(values) || runsOneWay(values) || len(tally(values)) < len(values) {
		return false
	}
	pairs := float64(len(values)*(len(values)-1)) / 2
	return pairs > unlikely*(slices.Max(values)-slices.Min(values)+1)
}

func isMonotone(values []float64) bool {
	up, down := countMoves(values)
	return (up == 0) != (down == 0)
}

func isCompactDate(cell string) bool {
	day, err := time.Parse("20060102", cell)
	return err == nil && 1700 <= day.Year() && day.Year() <= 2200
}

// isEpoch matches the seconds or milliseconds of Unix time in this century.
func isEpoch(x float64) bool { return 9e8 < x && x < 4.2e9 || 9e11 < x && x < 4.2e12 }

// isCounter matches values that advance by a constant step, though they may skip or start again, and integers that only rise.
func isCounter(values []float64) bool {
	var steps []float64
	for i := 1; i < len(values); i++ {
		steps = append(steps, values[i]-values[i-1])
	}
	if len(steps) < 2 {
		return false
	}
	usual := slices.Sorted(slices.Values(steps))[len(steps)/2]
	even := count(steps, func(step float64) bool { return math.Abs(step-usual) < 1e-3*math.Abs(usual) })
	rising := count(steps, func(step float64) bool { return step >= 1 && step == math.Trunc(step) })
	return usual == 1 && even == len(steps) || len(steps) >= 4 && 3*even > 2*len(steps) || len(steps) >= 9 && rising == len(steps)
}

// fold makes names equal that differ in letter case, in spacing or in how their characters are stored.
func fold(name string) string {
	return strings.Join(strings.Fields(strings.ToLower(norm.NFKC.String(cmp.Or(strings.TrimLeft(name, "#"), name)))), " ")
}
