package input

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/hmmd/hmmd/internal/pool"
)

var ampleLimits = Limits{Cells: 1 << 20, Sequences: 1000, Columns: 8, Symbols: 1000, Nesting: 8}

func concurrently(count int, do func(*pool.Worker, int)) error {
	var group sync.WaitGroup
	for i := range count {
		group.Go(func() { do(nil, i) })
	}
	group.Wait()
	return nil
}

func bodyOf(rows []string, separator string) *Body {
	body := &Body{Each: concurrently}
	body.lift([]byte(`{"observations": [` + strings.Join(rows, separator) + `]}`))
	return body
}

func randomCell(random *rand.Rand) string {
	if random.IntN(20) == 0 {
		return []string{"null", "0", "-0", "-0.0", "0.00000000", "1234567", "-1234567.1234567", "12345678"}[random.IntN(8)]
	}
	x := random.NormFloat64() * math.Pow10(random.IntN(22)-12)
	return strconv.FormatFloat(x, "fffge"[random.IntN(5)], random.IntN(30)-1, 64)
}

func TestLongListsMatchStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		width            int
		format, comma    string
		nullFrom, nullTo int
	}{{1, "%s", ",", 0, 0}, {1, "[%s]", ", ", 0, 3}, {3, "[%s]", ", ", 0, 0}, {2, "[\n\t%s\r\n]", " ,\n ", 20_000, 35_000}} {
		rows, want := make([]string, 40_000), [][]string{}
		for row := range rows {
			cells := make([]string, c.width)
			want, rows[row] = append(want, cells), "null"
			if row < c.nullFrom || row >= c.nullTo {
				for i := range cells {
					cells[i] = randomCell(random)
				}
				rows[row] = fmt.Sprintf(c.format, strings.Join(cells, c.comma))
			}
		}
		body := bodyOf(rows, c.comma)
		data, err := body.Read(false, ampleLimits)
		if err != nil || data.Len() != len(rows) {
			t.Fatalf("%+v: %v", c, err)
		}
		for row, cells := range want {
			for i, text := range cells {
				x, err := strconv.ParseFloat(text, 64)
				if got := data.Columns[i].Values[row]; math.IsNaN(got) != (err != nil) || err == nil && math.Float64bits(got) != math.Float64bits(x) {
					t.Fatalf("%+v: %s in row %d reads as %v", c, text, row, got)
				}
			}
		}
		body.Recycle()
	}
}

func TestLongListsOfSymbolsKeepTheirText(t *testing.T) {
	random, rows := rand.New(rand.NewPCG(1, 2)), make([]string, 150_000)
	for i := range rows {
		rows[i] = strconv.Itoa(random.IntN(300))
		if i > 100_000 && i%10 == 0 {
			rows[i] = []string{`"7"`, "7.0", "-0", "-3", "1e2", "9999999", "123456789012345678901", `"a,b"`}[random.IntN(8)]
		}
	}
	data, err := bodyOf(rows, ", ").Read(true, ampleLimits)
	if err != nil {
		t.Fatal(err)
	}
	column := data.Columns[0]
	for i, text := range rows {
		if got := column.Symbols[int(column.Values[i])]; got != strings.Trim(text, `"`) {
			t.Fatalf("%s in row %d reads as %s", text, i, got)
		}
	}
	if len(column.Symbols) != 307 {
		t.Errorf("there are %d symbols", len(column.Symbols))
	}
}

func TestFaultsDeepInALongListNameTheRow(t *testing.T) {
	rows := strings.Fields(strings.Repeat("1.23456789 ", 50_000))
	for _, bad := range []string{"01", "-01.5", "1.", "-", "--1", "+1", ".5", "1.e3", "1e999", "1.5.5", "1 2", "1-", "nul", "", "1\xba", "\x001", `"x"`, "[1,2]", "1.234567890x"} {
		rows[40_000] = bad
		_, err := bodyOf(rows, ",").Read(false, ampleLimits)
		if err == nil || !strings.Contains(err.Error(), "row 40000") && !strings.Contains(err.Error(), "row 40001: invalid JSON: expected a comma") {
			t.Errorf("%q: %v", bad, err)
		}
	}
	rows[40_000] = "1"
	if _, err := bodyOf(rows, ",").Read(false, Limits{Cells: 30_000, Columns: 1}); err == nil || !strings.Contains(err.Error(), "row 30000") {
		t.Errorf("beyond the limit: %v", err)
	}
}

func TestBufferPoolStaysWithinItsCapacity(t *testing.T) {
	s := bufferPool[byte]{capacity: 100}
	for _, size := range []int{60, 30, 101, 50} {
		s.put(make([]byte, size), nil)
	}
	if s.held != 80 || s.take(10) != nil || cap(s.take(40)) != 50 || s.held != 30 {
		t.Errorf("%d bytes are held", s.held)
	}
}

func BenchmarkRead(b *testing.B) {
	const count = 120_000
	var random *rand.Rand
	decimal := func(places int) string { return strconv.FormatFloat(3*random.NormFloat64(), 'f', places, 64) }
	for name, row := range map[string]func() string{
		"17 digits": func() string { return decimal(-1) },
		"6 places":  func() string { return decimal(6) },
		"rows of 2": func() string { return "[" + decimal(6) + ", " + decimal(6) + "]" },
		"integers":  func() string { return strconv.Itoa(random.IntN(20)) },
		"symbols":   func() string { return strconv.Itoa(random.IntN(20)) },
	} {
		random = rand.New(rand.NewPCG(1, 2))
		rows := make([]string, count)
		for i := range rows {
			rows[i] = row()
		}
		text := []byte(`{"observations": [` + strings.Join(rows, ", ") + `]}`)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				var body Body
				body.lift(text)
				if _, err := body.Read(name == "symbols", ampleLimits); err != nil {
					b.Fatal(err)
				}
				body.Recycle()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*count), "ns/row")
		})
	}
}
