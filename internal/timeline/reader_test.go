package timeline

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

func read(cells []string) []*Times {
	r := NewReader(Notation{Text: true}, false, len(cells))
	for i := range cells {
		r.AddText(cells[i : i+1])
	}
	return r.Readings(nil, "", "")
}

// TestSpellingsOfTimes reads what the time package writes, and expects what that package reads.
func TestSpellingsOfTimes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, layout := range []string{
		time.RFC3339Nano, time.RFC1123Z, time.RFC822Z, time.ANSIC, time.RubyDate, time.DateTime, time.DateOnly,
		"2006-01-02 15:04:05,000", "2006-01-02 15:04:05 -0700", "2006-01-02T15:04-07", "2006-01-02T15", "2006/1/2", "2006.01.02 15:04", "2006-01-02_15-04-05",
		"20060102", "20060102T150405Z0700", "200601021504", "2006年1月2日", "2006-Jan-02", "2006-01", "01/2006", "2006M01", "January 2006", "Jan-06",
		"1/2/2006 3:04:05 PM", "1/2/06 3:04pm", "02/01/2006 15.04.05", "2.1.06", "02-01-2006", "06-01-02", "02-Jan-06", "02Jan2006:15:04:05",
		"Monday, January 2, 2006", "Mon Jan 02 2006 15:04:05 GMT-0700", "15:04 02/01/2006",
		"15:04 2006-01-02", "15:04:05 02-01-2006", "3:04 PM 02-Jan-2006", "15:04 -0700 2006-01-02", "Mon Jan 2 15:04:05 2006 -0700",
		"1/2/2006", "1/2/06 15:04", "02.01.2006 15:04:05", "060102", "010206", "02012006",
	} {
		var cells []string
		at := time.Date(1961, 3, 9, 0, 0, 0, 0, time.FixedZone("", -4*hour))
		for range 500 {
			at = at.Add(time.Duration(random.Int64N(int64(100 * day * time.Second)))).Truncate(time.Millisecond)
			cells = append(cells, at.Format(layout))
		}
		readings := read(cells)
		for i, cell := range cells {
			want, err := time.Parse(layout, cell)
			if want.Year() > 2050 {
				want = want.AddDate(-100, 0, 0)
			}
			if got := readings[0].Values[i]; err != nil || len(readings) > 1 || !(math.Abs(got-float64(want.UnixMilli())/1e3) < 1e-4) {
				t.Errorf("%s, as %s: got %v in %d readings (%v)", cell, layout, time.Unix(int64(got), 0).UTC(), len(readings), err)
				break
			}
		}
	}
	for cell, want := range map[string]string{
		"1954Q3": "1954-07-01", "Q2 2020": "2020-04-01", "4Q19": "2019-10-01", "2020-W53": "2020-12-28", "2024-W01-3": "2024-01-03", "2024-01-01/2024-01-07": "2024-01-01", "3rd Sept 2021": "2021-09-03",
		"3. März 2021": "2021-03-03", "1 déc. 2021": "2021-12-01", "9 de enero de 2021": "2021-01-09", "2000-02-29": "2000-02-29", "1900-02-29": "",
		"2023-02-29": "", "2024-13": "", "Total": "", "3 Jan": "", "2024-01-02 25:00": "", "": "", "12": "",
	} {
		got := ""
		if at := read([]string{cell})[0].Values[0]; !math.IsNaN(at) {
			got = time.Unix(int64(at), 0).UTC().Format(time.DateOnly)
		}
		if got != want {
			t.Errorf("%q is %q, want %q", cell, got, want)
		}
	}
}

func TestMidnightAgreesWithTheTimePackage(t *testing.T) {
	for year := 0; year < 2500; year += 5 {
		for month := 1; month <= 12; month++ {
			for _, dayOfMonth := range []int{0, 1, 28, 29, 30, 31, 32} {
				want, got := time.Date(year, time.Month(month), dayOfMonth, 0, 0, 0, 0, time.UTC), midnight(year, month, dayOfMonth)
				if exists := want.Day() == dayOfMonth; exists == math.IsNaN(got) || exists && got != float64(want.Unix()) {
					t.Fatalf("%d-%d-%d is %v", year, month, dayOfMonth, got)
				}
			}
		}
	}
}

func TestEvenSpacingSettlesTheOrderOfDayAndMonth(t *testing.T) {
	for layout, want := range map[string]DateOrder{"02/01/2006": DayFirst, "01/02/2006": MonthFirst} {
		var cells []string
		for month := range time.Month(30) {
			cells = append(cells, time.Date(2020, month, 1, 0, 0, 0, 0, time.UTC).Format(layout))
		}
		if got := read(cells); len(got) != 1 || got[0].Order != want {
			t.Errorf("%s: %d readings, the first %s", layout, len(got), got[0].Order)
		}
	}
}

func FuzzAnyTextIsATimeOrNot(f *testing.F) {
	f.Add("2024-01-02T10:00:00.5+01:00", "1/2/03 4 pm", "Q1 99")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		for _, times := range read([]string{a, b, c}) {
			rows := []int32{0, 1, 2}
			times.Arrange(rows)
			if grid := times.FindGrid([][]int32{rows}); grid.Even() && len(grid.After(times.Moment(rows[2]), 2)) != 2 {
				t.Error("a step has no time")
			}
		}
	})
}
