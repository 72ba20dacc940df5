// Package timeline reads the times of a table's rows, puts the rows in order, and finds the even grid that they lie on.
package timeline

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"
)

// Lengths of time, in seconds.
const (
	minute    = 60
	hour      = 60 * minute
	day       = 24 * hour
	week      = 7 * day
	meanMonth = 30.436875 * day
)

// stamp is the parts of a date, a time of day or both. The time package needs a layout, and people mix too many.
type stamp struct {
	numbers, widths [3]int // of the date, as they were written
	count           int
	month           int  // if it was named
	monthFirst      bool // and came before any number
	period          byte // 'q' for a quarter, 'w' for a week, or 0

	clock      float64 // seconds since midnight
	clockParts int
	hasMinutes bool // written so that a sign after them begins an offset
	offset     int  // minutes east of UTC
	zoned      bool
}

func isDigit(b byte) bool  { return b-'0' <= 9 }
func isLetter(b byte) bool { return b|0x20-'a' < 26 }

// accented is the first byte of letters such as ä and é, which have two.
const accented = 0xc3

// scan takes in a cell, and reports whether it could be part of a stamp. All but digits and letters only separates.
func (s *stamp) scan(cell string) bool {
	before, dateEnd := byte(' '), -1
	for at := 0; at < len(cell); {
		from, ok, dateParts := at, true, s.count+s.month
		switch {
		case isDigit(cell[at]):
			n := 0
			for ; at < len(cell) && isDigit(cell[at]); at++ {
				n = 10*n + int(cell[at]-'0')
			}
			if s.hasMinutes && (before == '+' || before == '-') && from-1 != dateEnd { // and not within a date, as in 09:30 2024-01-31
				return s.scanOffset(cell[from-1:])
			}
			if at-from == 4 && s.hasDate() && s.clockParts == 0 && n >= 1700 && at+3 < len(cell) && cell[at] == '-' && cell[at+3] == '-' {
				return true // a period, which counts by its start
			}
			ok = s.number(n, at-from, before, at < len(cell) && cell[at] == ':' && (at-from < 4 || s.hasDate()))
		case isLetter(cell[at]):
			for at < len(cell) && (isLetter(cell[at]) || cell[at] == accented || cell[at-1] == accented) {
				at++
			}
			s.zoned = s.zoned || cell[from:at] == "Z"
			ok = cell[from:at] == "T" || cell[from:at] == "Z" || s.word(strings.ToLower(cell[from:at]))
		default:
			at++
		}
		if !ok {
			return false
		}
		if s.count+s.month != dateParts {
			dateEnd = at
		}
		before = cell[at-1]
	}
	return true
}

// scanISO takes in a first cell's date and time of day if they are as in 2024-01-31 09:30:00, several times faster than scan. It returns the rest.
func (s *stamp) scanISO(cell string) (rest string) {
	const dateOnly, withClock = len(time.DateOnly), len(time.DateTime)
	if len(cell) != dateOnly && (len(cell) < withClock || cell[10] != ' ' && cell[10] != 'T' || cell[13] != ':' || cell[16] != ':') || cell[4] != '-' || cell[7] != '-' {
		return cell
	}
	century, year, month, dayOfMonth := twoDigits(cell, 0), twoDigits(cell, 2), twoDigits(cell, 5), twoDigits(cell, 8)
	if century|year|month|dayOfMonth < 0 {
		return cell
	}
	rest = cell[dateOnly:]
	if rest != "" {
		hours, minutes, seconds := twoDigits(cell, 11), twoDigits(cell, 14), twoDigits(cell, 17)
		if uint(hours) > 23 || uint(minutes) > 59 || uint(seconds) > 59 {
			return cell
		}
		s.clock, s.clockParts, s.hasMinutes, rest = float64(hours*hour+minutes*minute+seconds), 3, true, cell[withClock:]
	}
	s.numbers, s.widths, s.count = [3]int{100*century + year, month, dayOfMonth}, [3]int{4, 2, 2}, 3
	return rest
}

// scanSlashes reads a cell such as 1/31/2024 or 31.01.24 09:30, likewise. It gives no date for any other.
func scanSlashes(cell string) (d date, clock int) {
	first, at := shortNumber(cell, 0)
	if at == len(cell) || cell[at] != '/' && cell[at] != '.' && cell[at] != '-' {
		return date{}, 0
	}
	mark := cell[at]
	second, at := shortNumber(cell, at+1)
	if at+3 > len(cell) || cell[at] != mark {
		return date{}, 0
	}
	year, short := twoDigits(cell, at+1), true
	at += 3
	if at+2 <= len(cell) && twoDigits(cell, at) >= 0 {
		year, short, at = 100*year+twoDigits(cell, at), false, at+2
	}
	for part := 0; at < len(cell); part++ {
		if part == 3 || cell[at] != " ::"[part] {
			return date{}, 0
		}
		var n int
		n, at = shortNumber(cell, at+1)
		if n < 0 || n > [...]int{23, 59, 59}[part] {
			return date{}, 0
		}
		clock += n * [...]int{hour, minute, 1}[part]
	}
	if first|second|year < 0 {
		return date{}, 0
	}
	return date{int16(year), int16(second), int16(first), short, true}, clock
}

// shortNumber reads one or two digits, or gives a negative number.
func shortNumber(text string, at int) (n, end int) {
	switch {
	case at >= len(text) || !isDigit(text[at]):
		return -1, at
	case at+1 < len(text) && isDigit(text[at+1]):
		return int(10*(text[at]-'0') + text[at+1] - '0'), at + 2
	}
	return int(text[at] - '0'), at + 1
}

// twoDigits is negative if they are not digits.
func twoDigits(text string, at int) int {
	tens, ones := text[at]-'0', text[at+1]-'0'
	if tens > 9 || ones > 9 {
		return -1
	}
	return int(10*tens + ones)
}

func (s *stamp) hasDate() bool { return s.count == 3 || s.count == 2 && s.month > 0 }

func (s *stamp) number(n, width int, before byte, colonFollows bool) bool {
	switch {
	case s.clockParts == 3 && (before == '.' || before == ',' || before == ':'):
		s.clock += float64(n) / math.Pow10(width)
		return width < 19
	case s.count == 0 && s.clockParts == 0 && colonFollows: // with no date, the hours may be elapsed ones
		s.clock, s.clockParts = float64(n*hour), 1
		return true
	case s.count == 0 && s.clockParts == 2 && s.hasMinutes && before == '.': // 59:30.5, as spreadsheets show minutes and seconds
		s.clock, s.clockParts = s.clock/minute+float64(n)/math.Pow10(width), 3
		return width < 19
	case s.hasDate() || colonFollows || s.clockParts > 0 && (before == ':' || before == '.'):
		s.hasMinutes = s.hasMinutes || s.clockParts > 0 && before == ':' || width > 2
		return s.clockPart(n, width)
	case s.count == 0 && (width == 12 || width == 14): // 202401311030
		scale := int(math.Pow10(width - 8))
		return s.number(n/scale, 8, ' ', false) && s.clockPart(n%scale, width-8)
	case s.count == 0 && (width == 7 || width == 8 && n/100%100 > 12): // 31012024
		s.numbers, s.widths, s.count = [3]int{n / 1e6, n / 1e4 % 100, n % 1e4}, [3]int{2, 2, 4}, 3
		return true
	case s.count == 0 && 5 <= width && width <= 8: // 20240131 or 240131
		s.numbers, s.widths, s.count = [3]int{n / 1e4, n / 100 % 100, n % 100}, [3]int{max(2, width-4), 2, 2}, 3
		return true
	}
	s.numbers[s.count], s.widths[s.count] = n, width
	s.count++
	return width <= 2 || width == 4
}

func (s *stamp) clockPart(n, width int) bool {
	if width > 2 { // 1030 or 103000
		return width <= 6 && s.clockPart(n/100, width-2) && s.clockPart(n%100, 2)
	}
	if s.clockParts == 3 || n > [...]int{24, 59, 60}[s.clockParts] {
		return false
	}
	s.clock += float64(n * [...]int{hour, minute, 1}[s.clockParts])
	s.clockParts++
	return true
}

// scanOffset reads +02, +0200 or +02:00. A zone's name may follow, or the year.
func (s *stamp) scanOffset(text string) bool {
	n, width, at := 0, 0, 1
	for ; at < len(text) && (isDigit(text[at]) || text[at] == ':'); at++ {
		if text[at] != ':' {
			n, width = 10*n+int(text[at]-'0'), width+1
		}
	}
	if width <= 2 {
		n *= 100
	}
	s.offset, s.zoned, s.hasMinutes = n/100*60+n%100, true, false
	if text[0] == '-' {
		s.offset = -s.offset
	}
	return width <= 4 && n < 1500 && (s.hasDate() || s.scan(text[at:]))
}

var (
	// MonthNames has the twelve in English, German, French and Spanish, and then other German names of the first three.
	MonthNames = strings.Fields(`january february march april may june july august september october november december
		januar februar märz april mai juni juli august september oktober november dezember
		janvier février mars avril mai juin juillet août septembre octobre novembre décembre
		enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
		jänner feber mrz`)
	dayNames = strings.Fields("sunday monday tuesday wednesday thursday friday saturday")
)

// indexOfName finds a name by its first three letters or more.
func indexOfName(names []string, word string) int {
	return slices.IndexFunc(names, func(name string) bool { return len(word) >= 3 && strings.HasPrefix(name, word) })
}

func (s *stamp) word(word string) bool {
	switch word {
	case "z", "utc", "gmt":
		s.zoned = true
	case "q", "w":
		s.period = word[0]
	case "am", "a", "pm", "p":
		if s.clock >= 12*hour {
			s.clock -= 12 * hour
		}
		if word[0] == 'p' {
			s.clock += 12 * hour
		}
	case "m", "t", "st", "nd", "rd", "th", "at", "of", "de":
	default:
		if month := indexOfName(MonthNames, word); month >= 0 {
			s.month, s.monthFirst = month%12+1, s.count == 0
			return true
		}
		isZone := s.clockParts > 0 && len(word) <= 4 // whose abbreviation does not settle its offset
		return isZone || indexOfName(dayNames, word) >= 0
	}
	return true
}

// date is a day as it was written. Unless it is certain, the rest of the column must help to read it.
type date struct {
	year, month, day int16 // if the order is open, the last, the middle and the first number
	shortYear        bool
	openOrder        bool
}

// date reports false unless the stamp has a year and a part of it.
func (s *stamp) date() (date, bool) {
	numbers, widths := s.numbers, s.widths
	yearAt := s.count - 1
	if widths[0] == 4 || s.period != 0 && widths[1] == 1 {
		yearAt = 0
	}
	if yearAt < 0 || widths[yearAt] == 1 {
		return date{}, false
	}
	rest := numbers[:2]
	if yearAt == 0 {
		rest = numbers[1:]
	}
	year, month, dayOfMonth := numbers[yearAt], 0, 1
	shortYear := widths[yearAt] == 2
	switch {
	case s.period == 'q' && s.count == 2:
		month = 3*rest[0] - 2
	case s.period == 'w' && !shortYear && 1 <= rest[0] && rest[0] <= 53:
		anchor := time.Date(year, time.January, 4, 0, 0, 0, 0, time.UTC) // which is always in week 1
		monday := anchor.AddDate(0, 0, 7*(rest[0]-1)-(int(anchor.Weekday())+6)%7+cmp.Or(rest[1], 1)-1)
		year, month, dayOfMonth = monday.Year(), int(monday.Month()), monday.Day()
	case s.period != 0:
	case s.month > 0 && s.count == 2:
		month, dayOfMonth = s.month, rest[0]
	case s.month > 0 && s.count == 1 && (!shortYear || s.monthFirst):
		month = s.month
	case s.month > 0:
	case s.count == 2 && !shortYear:
		month = rest[0]
	case s.count == 3 && yearAt == 0:
		month, dayOfMonth = rest[0], rest[1]
	case s.count == 3:
		return date{int16(year), int16(rest[1]), int16(rest[0]), shortYear, true}, true
	}
	return date{int16(year), int16(month), int16(dayOfMonth), shortYear, false}, month > 0
}

// daysBefore is how many days of a common year precede each month.
var daysBefore = [...]int{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365}

// midnight is in seconds since 1970, or NaN if there is no such day. It is many times faster than time.Date, which checks nothing.
func midnight(year, month, dayOfMonth int) float64 {
	if month < 1 || month > 12 || dayOfMonth < 1 {
		return math.NaN()
	}
	if dayOfMonth > daysBefore[month]-daysBefore[month-1] && (month != 2 || dayOfMonth > 29 || leapYears(year) == leapYears(year-1)) {
		return math.NaN()
	}
	lastFebruary := year
	if month <= 2 {
		lastFebruary--
	}
	return float64(day * (365*(year-1970) + leapYears(lastFebruary) - leapYears(1969) + daysBefore[month-1] + dayOfMonth - 1))
}

// leapYears counts them up to a year, from the year −400.
func leapYears(year int) int {
	y := uint32(year + 400)
	return int(y/4 - y/100 + y/400)
}
