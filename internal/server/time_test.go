package server

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hmmd/hmmd/api"
)

// timed is a table with these times, which are separated by bars, and whose values are 7, 3, 9 and so on.
func timed(header, times string) string {
	file := header + ",x\n"
	for i, cell := range strings.Split(times, "|") {
		file += fmt.Sprintf("%s,%v\n", cell, 2.5+float64(i*i%7))
	}
	return file
}

// placing gives each sequence's name and the places of its rows, then the grid, and then any warnings about time.
func (s *testServer) placing(query, file string) string {
	s.Helper()
	reply := s.upload("/tables?include=values&columns=x&"+query, file)
	if reply.Code != http.StatusOK {
		return decoded[api.Problem](s, reply, http.StatusUnprocessableEntity).Detail
	}
	table := decoded[api.Table](s, reply, http.StatusOK)
	var parts []string
	for _, sequence := range table.Sequences {
		if sequence.Name != nil {
			parts = append(parts, *sequence.Name+":")
		}
		if sequence.Positions == nil {
			parts = append(parts, fmt.Sprint(sequence.NRows))
		} else {
			parts = append(parts, fmt.Sprint(sequence.Positions))
		}
	}
	if t := table.Time; t != nil && t.TimeStep != nil {
		parts = slices.Concat(parts, []string{*t.TimeStep}, t.ClosedDays, t.OpenHours)
	}
	for _, warning := range table.Warnings {
		parts = append(parts, warning.Code)
	}
	return strings.Join(parts, " ")
}

func TestRowsArePlacedInTime(t *testing.T) {
	s := newTestServer(t)
	const hole = "[0 1 2 3 6] "
	for _, c := range []struct{ query, header, times, want string }{
		{"", "date", "2024-01-04|2024-01-03|2024-01-02", "[2 1 0] 1d rows_reordered"},
		{"order=file", "date", "2024-01-04|2024-01-03|2024-01-02", "3"},
		{"", "visit", "3 May 2021|9 Jan 2020|1 Feb 2020|30 Dec 2021", "[2 0 1 3] none rows_reordered"},
		{"", "date", "12/31/99|1/1/00|1/2/00|1/3/00|1/6/00", hole + "1d time_holes"},
		{"", "date", "1.1.2024|1.2.2024|1.3.2024|1.4.2024|1.7.2024", hole + "1mo time_holes"},
		{"", "quarter", "2023Q3|2023Q4|2024Q1|2024Q2|2025Q1", hole + "1q time_holes"},
		{"", "year,quarter", "2023,3|2023,4|2024,1|2024,2|2025,1", hole + "1q time_holes"},
		{"", "year,month", "2023,Nov|2023,Dec|2024,Jan|2024,Feb|2024,May", hole + "1mo time_holes"},
		{"", "date", "202311|202312|202401|202402|202405", hole + "1mo time_holes"},
		{"", "date", "2023-11-30|2023-12-29|2024-01-31|2024-02-29|2024-05-31", hole + "1mo time_holes"},
		{"", "year", "1871|1872|1873|1874|1877", hole + "1 time_holes"},
		{"index=t", "t", "0|0.1|0.2|0.3|0.6", hole + "0.1 time_holes"},
		{"", "ts", "1700000001000|1700000059000|1700000120000|1700000181000|1700000359000", hole + "1min time_holes"},
		{"", "date,time", "31/01/2024,10:00 PM|31/01/2024,11:00 PM|01/02/2024,12:00 AM|01/02/2024,1:00 AM|01/02/2024,4:00 AM", hole + "1h time_holes"},
		{"", "date,time", "20240131,234000|20240131,235000|20240201,0|20240201,1000|20240201,4000", hole + "10min time_holes"},
		{"", "time,date", "22:00,2024-01-31|23:00,2024-01-31|00:00,2024-02-01|01:00,2024-02-01|04:00,2024-02-01", hole + "1h time_holes"},
		{"", "date,dep_time", "2024-01-31,2200|2024-01-31,2300|2024-02-01,0|2024-02-01,100|2024-02-01,400", hole + "1h time_holes"},
		{"", "date,sleep_time", "2024-01-01,1|2024-01-02,12|2024-01-03,2|2024-01-04,11|2024-01-07,3", hole + "1d time_holes"},
		{"index=date,y", "date,y", "2024-01-01,5|2024-01-01,2|2024-01-02,9|2024-01-03,1", "4 1d times_repeat"},
		{"", "period", "Q3 2023|Q4 2023|Q1 2024|Q2 2024|Q1 2025", hole + "1q time_holes"},
		{"", "week", "202350|202351|202352|202401|202402", "5 none"},
		{"", "date", "2023363|2023364|2023365|2024001|2024002", "5 none"},
		{"", "year,week", "2024,2|2024,1|2023,52|2023,51", "[3 2 1 0] none rows_reordered"},
		{"", "year,period", "2024,M01|2024,M02|2023,M01|2023,M02", "[2 3 0 1] none rows_reordered"},
		{"", "time", "920|930|940|950|1000|1010|1020", "7 none"},
		{"", "time", "105700|105800|105900|110000|110100", "5 none"},
		{"", "date", "991230|991231|000101|000102|000105", hole + "1d time_holes"},
		{"", "date", "123023|123123|10124|10224|10524", hole + "1d time_holes"},
		{"", "date", "30122023|31122023|01012024|2012024|5012024", hole + "1d time_holes"},
		{"", "Datum", "Dez 23|Jan 24|Feb 24|Mrz 24|Jun 24", hole + "1mo time_holes"},
		{"", "date", "30-juil.-24|31-juil.-24|01-août-24|02-août-24|05-août-24", "5 1d saturday sunday"},
		{"", "date", "heute|gestern|vorgestern", "3 times_unread"},
		{"", "time", "29:59.8|29:59.9|30:00.0|30:00.1|30:00.4", hole + "0.1s time_holes"},
		{"", "time", "23:00:00|24:00:00|25:00:00|26:00:00|29:00:00", hole + "1h time_holes"},
		{"", "who,time", "a,22:00|a,23:00|a,21:00|b,22:00|b,21:00|b,23:00", "6"},
		{"", "birth_date", "1990-05-01|1971-02-03|1985-01-09", "3"},
		{"", "duration", "00:41:10|00:05:30|00:17:02|00:09:44", "4"},
		{"", "joined,date", "2020-03-01,2024-01-01|2020-03-01,2024-01-02|2020-03-01,2024-01-03|2020-03-01,2024-01-04|2020-03-01,2024-01-05|" +
			"2019-07-01,2024-01-01|2019-07-01,2024-01-02|2019-07-01,2024-01-03|2019-07-01,2024-01-04|2019-07-01,2024-01-05", "10 times_repeat"},
		{"", "year", "1871|1872|1873|1874|1991|1992|1993", "[0 1 2 3 120 121 122] 1 time_holes"},
		{"", "year", "1851|1852|1854|1857|1858|1862|1864|1865|1868|1870|1871|1875|1877|1880", "14 none times_uneven"},
		{"time_step=none", "year", "1851|1852|1854|1857|1858|1862|1864|1865|1868|1870|1871|1875|1877|1880", "14 none"},
		{"time_step=none", "year", "1871|1872|1873|1874|1877", "5 none"},
		{"time_step=1y", "year", "1871|1874", "[0 3] 1 time_holes"},
		{"", "year", "1870|1871|1872|1873|?|1875|1877", "[0 1 2 3 4 5 7] 1 times_unread time_holes"},

		// Calendars and clocks.
		{"", "date", "2024-01-10|2024-01-11|2024-01-12|2024-01-16|2024-01-17|2024-01-19", "6 1d saturday sunday"},
		{"time_step=1d", "date", "2024-01-11|2024-01-12|2024-01-15", "[0 1 4] 1d time_holes"},
		{"", "date", "2024-01-03|2024-01-04|2024-01-05|2024-01-08|2024-01-09|2024-01-24", "[0 1 2 3 4 15] 1d saturday sunday time_holes"},
		{"", "time", "2024-01-05 09:00|2024-01-05 10:00|2024-01-05 11:00|2024-01-05 12:00|2024-01-08 09:00|2024-01-08 11:00|2024-01-08 12:00",
			"[0 1 2 3 4 6 7] 1h saturday sunday 09:00-12:00 time_holes"},
		{"", "time", "2024-03-31 01:00|2024-03-31 01:30|2024-03-31 03:00|2024-03-31 03:30", "4 30min"},
		{"", "time", "2024-10-27 01:30|2024-10-27 02:00|2024-10-27 02:30|2024-10-27 02:00|2024-10-27 02:30|2024-10-27 03:00", "6 30min"},
		{"", "time", "2024-10-27T02:00+01:00|2024-10-27T02:00+02:00|2024-10-27T02:00Z", "[1 0 2] 1h rows_reordered"},

		// Columns that only cycle, and times that repeat.
		{"", "month", "11|12|1|2|3", "5"},
		{"index=hour", "hour", "0|8|16|0|8|16", "6"},
		{"", "time", "22:00|23:00|00:00|01:00", "4"},
		{"index=t", "t", "1|2|3|1|2|3", "6 times_repeat"},
		{"", "date", "2024-01-03|2024-01-02|2024-01-02|2024-01-01", "[3 2 1 0] 1d rows_reordered times_repeat"},
		{"", "date", "01/02/2024|01/03/2024|01/04/2024", "3"},

		// Subjects.
		{"", "year,code,firm", "2001,a,A|2001,b,B|2002,a,A|2002,b,B|2003,a,A", "a: 3 b: 2 1 sequences_split"},
		{"", "year,bird", "2001,a|2002,a|2003,a|2001,b|2002,b", "a: 3 b: 2 1 sequences_split"},
		{"index=t", "t,bird", "1.1,a|2.7,a|9.2,a|0.4,b|3.3,b", "a: 3 b: 2 none sequences_split"},
		{"", "frame,bird", "1,a|2,a|3,a|4,a|1,b|2,b|3,b", "a: 4 b: 3 1 sequences_split"},
		{"group=bird", "bird", "1|1.0|2.0|2|1.5", "1: 2 2: 2 1.5: 1"},
		{"", "date,time_slot", "2024-01-02,a|2024-01-02,b|2024-01-03,a|2024-01-03,b", "4 none times_repeat"},
		{"index=t", "t", "1|11|21|31|41|51|61|71|3|13|23|33|43|53|63|73", "16 times_repeat"},
		{"group=", "year,bird", "2001,a|2002,a|2003,a|2001,b|2002,b", "5 times_repeat"},
		{"", "year,sky", "2001,a|2004,a|2005,a|2002,b|2003,b|2006,b", "[0 3 4 1 2 5] 1 rows_reordered"},
		{"", "year,sky", "2001,a|2002,a|2002,b|2003,a|2004,b|2005,b", "6 1 times_repeat"},
	} {
		if got := s.placing(c.query, timed(c.header, c.times)); got != c.want {
			t.Errorf("%s with %q: got %s, want %s", c.times, c.query, got, c.want)
		}
		survey := decoded[api.Table](s, s.upload("/tables?columns=x&"+c.query, timed(c.header, c.times)), http.StatusOK)
		if index := survey.Suggested.Index; index != nil && !strings.Contains(c.query, "index=") {
			if got := s.placing(c.query+"&index="+url.QueryEscape(*index), timed(c.header, c.times)); got != c.want {
				t.Errorf("%s with the suggested index %s: got %s, want %s", c.times, *index, got, c.want)
			}
		}
	}
}

func TestAnIndexOfSeveralColumnsJoinsTheirCells(t *testing.T) {
	s := newTestServer(t)
	const hours = "2024-01-31,22:00|2024-01-31,23:00|2024-02-01,00:00"
	for _, c := range []struct{ header, times, index, want string }{
		{"Date,Time", hours, "Date,Time", "2024-01-31 22:00"},
		{`Date,"Time, local"`, hours, `Date,"Time, local"`, "2024-01-31 22:00"},
		{`"Date, local"`, "2024-01-30|2024-01-31|2024-02-01", "Date, local", "2024-01-30"},
		{"year,month,day", "2024,1,30|2024,1,31|2024,2,1", "year,month,day", "2024 1 30"},
		{"start,end", "2024-01-30,2024-03-09|2024-01-31,2024-02-12|2024-02-01,2024-02-03", "start", "2024-01-30"},
	} {
		file := timed(c.header, c.times)
		if got := *decoded[api.Table](s, s.upload("/tables?columns=x", file), http.StatusOK).Suggested.Index; got != c.index {
			t.Errorf("%s: the suggested index is %s", c.header, got)
		}
		fitted := decoded[api.Job](s, s.upload("/fit?emission_type=gaussian&n_hidden_states=1&index="+url.QueryEscape(c.index), file), http.StatusOK)
		reply := s.upload("/models/"+fitted.Result.ModelID.String()+"/decode?include=segments", file) // by the index that the model remembers
		if got := *decoded[api.Decoding](s, reply, http.StatusOK).Sequences[0].Segments[0].FirstLabel; got != c.want {
			t.Errorf("%s: the first label is %s, not %s", c.header, got, c.want)
		}
	}
	fitted := decoded[api.Job](s, s.upload("/fit?emission_type=gaussian&n_hidden_states=1&index=Date,Time", timed("Date,Time", hours)), http.StatusOK)
	merged := s.upload("/models/"+fitted.Result.ModelID.String()+"/decode?format=csv", timed("Date", "2024-02-02 10:00")).Body.String()
	if merged != "row,Date,state\n0,2024-02-02 10:00,0\n" {
		t.Errorf("a file that has only the first of the model's index gives %s", merged)
	}
	for index, want := range map[string]string{"Date,Hour": `"Hour" is not in the header`, "Date,date": "twice"} {
		if got := s.placing("index="+index, timed("Date,Time", hours)); !strings.Contains(got, want) {
			t.Errorf("index=%s: got %s", index, got)
		}
	}
}

func TestRowNumbersOfRStandBeforeItsDates(t *testing.T) {
	file := "\"date\",\"x\"\n\"1\",2024-01-04,2.5\n\"2\",2024-01-03,1.5\n\"3\",2024-01-02,4.5\n"
	reply := newTestServer(t).upload("/tables", file)
	if !strings.Contains(reply.Body.String(), `column 1 (\"date\") runs from new to old`) {
		t.Error(reply.Body)
	}
}

func TestRefusalsOfTimesNameWhatSettlesThem(t *testing.T) {
	s := newTestServer(t)
	for _, c := range []struct{ query, header, times, want string }{
		{"", "date", "01/02/2024|02/01/2024|03/02/2024", `"date"|date_order=dmy`},
		{"", "date", "13/01/2024|01/14/2024|01/02/2024", "date_order"},
		{"", "year", "2003|NA|2001|2002", "line 3|order=file"},
		{"", "year,p,q", "2001,a,c|2001,b,d|2002,a,d|2002,b,c", `"p"|"q"|group`},
		{"", "year,p", "2001,a|2001,b|2002,a|2002,B|2003,a|2003,b", `"b" and "B"|group`},
		{"time_step=5", "date", "2024-01-02|2024-01-03", "unit"},
		{"time_step=-1d", "date", "2024-01-02|2024-01-03", "time_step"},
		{"time_step=1d", "note", "a|b", "index"},
		{"time_step=0.001", "year", strings.Trim(strings.ReplaceAll(fmt.Sprint(rand.New(rand.NewPCG(1, 1)).Perm(200)), " ", "00|"), "[]") + "00", "at most 100000|time_step=none"},
		{"order=up", "year", "2001", "time or file"},
	} {
		got := s.placing(c.query, timed(c.header, c.times))
		for part := range strings.SplitSeq(c.want, "|") {
			if !strings.Contains(got, part) {
				t.Errorf("%.40s with %q: want %q in %.200s", c.times, c.query, part, got)
			}
		}
	}
	const shops = "year,shop,x\n2001,1,5\n2001,7,2\n2002,1,4\n2002,7,9\n"
	if got := decoded[api.Problem](s, s.upload("/tables?include=values", shops), http.StatusUnprocessableEntity).Detail; !strings.Contains(got, `"shop"`) {
		t.Error(got)
	}
	if got := s.placing("", timed("year", "1|2|3|4|900000")); got != "[0 1 2 3 20004] 1 time_holes" {
		t.Errorf("a long hole gives %s", got)
	}
}

func TestEmptyLinesSeparateSequencesOnRequest(t *testing.T) {
	s := newTestServer(t)
	for file, want := range map[string]string{
		"x\n\n5\n2\n\n\n7\n \n1\n":         "[5,2] [7] [1]",
		"x,y\n5,1\n2,8\n\n7,3\n,\n1,1\n\n": "[[5,1],[2,8]] [[7,3]] [[1,1]]",
	} {
		if got := s.reading("blank_lines=separate", file); got != want {
			t.Errorf("%q: got %s", file, got)
		}
	}
}

// TestTheOrderOfAFileDoesNotMatter holds each arrangement of a table with holes against the same series in JSON.
func TestTheOrderOfAFileDoesNotMatter(t *testing.T) {
	s, random := newTestServer(t), rand.New(rand.NewPCG(7, 0))
	type row struct {
		subject, step int
		text          string
	}
	for _, subjects := range []int{1, 3} {
		var rows []row
		clean := make([][]*float64, subjects)
		for subject := range subjects {
			for step := range 60 {
				x := math.Round(100*random.NormFloat64())/100 + float64(step/15%2*6)
				if step%17 == 5 || 40 < step && step < 44 {
					clean[subject] = append(clean[subject], nil)
					continue
				}
				clean[subject] = append(clean[subject], &x)
				at := time.Date(2024, 1, 31, 22, 10*step, 0, 0, time.UTC)
				rows = append(rows, row{subject, step, fmt.Sprintf("%s,s%d,%v\n", at.Format("1/2/2006 3:04 PM"), subject, x)})
			}
		}
		sequences := `"sequences": ` + encoded(clean)
		want := call[api.Job](s, "POST /fit?wait=600", `{"emission_type": "gaussian", "n_hidden_states": 2, `+sequences+"}", http.StatusOK).Result
		model := "/models/" + want.ModelID.String()
		path := call[api.Decoding](s, "POST "+model+"/decode", `{"start": "blended", `+sequences+"}", http.StatusOK).Sequences
		filtered := call[api.Filtering](s, "POST "+model+"/filter", `{"include": ["log_densities"], `+sequences+"}", http.StatusOK).Sequences
		for name, arrange := range []func(){
			func() {},
			func() { slices.Reverse(rows) },
			func() { slices.SortStableFunc(rows, func(a, b row) int { return a.step - b.step }) },
			func() { random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] }) },
		} {
			arrange()
			file, column := "when,who,x\n", ""
			for _, r := range rows {
				file += r.text
				column += fmt.Sprintln(path[r.subject].States[r.step])
			}
			got := decoded[api.Job](s, s.upload("/fit?wait=600&emission_type=gaussian&n_hidden_states=2", file), http.StatusOK).Result
			if math.Abs(got.LogLikelihood-want.LogLikelihood) > 1e-4 || math.Abs(got.Model.Transition[0][1]-want.Model.Transition[0][1]) > 1e-4 {
				t.Errorf("%d subjects, arrangement %d: got %v, want %v", subjects, name, got.LogLikelihood, want.LogLikelihood)
			}
			states := ""
			for line := range strings.Lines(s.upload(model+"/decode?start=blended&format=csv", file).Body.String()) {
				states += line[strings.LastIndexByte(line, ',')+1:]
			}
			if states != "state\n"+column {
				t.Errorf("%d subjects, arrangement %d: the table of states is not in the file's order", subjects, name)
			}
			decoding := decoded[api.Decoding](s, s.upload(model+"/decode?start=blended&include=segments", file), http.StatusOK)
			for i, sequence := range decoded[api.Filtering](s, s.upload(model+"/filter?include=log_densities", file), http.StatusOK).Sequences {
				var own api.SequenceFiltering
				var ownStates, fromSegments []int
				for _, r := range rows {
					if whole := filtered[r.subject]; subjects == 1 || *sequence.Name == fmt.Sprint("s", r.subject) {
						own.Probabilities, own.LogDensities = append(own.Probabilities, whole.Probabilities[r.step]), append(own.LogDensities, whole.LogDensities[r.step])
						ownStates = append(ownStates, path[r.subject].States[r.step])
					}
				}
				for _, segment := range decoding.Sequences[i].Segments {
					fromSegments = append(fromSegments, slices.Repeat([]int{segment.State}, segment.To-segment.From)...)
				}
				near := cmp.Comparer(func(a, b float64) bool { return math.Abs(a-b) < 1e-9 })
				if diff := cmp.Diff([]any{own.Probabilities, own.LogDensities, ownStates, ownStates},
					[]any{sequence.Probabilities, sequence.LogDensities, decoding.Sequences[i].States, fromSegments}, near); diff != "" {
					t.Errorf("%d subjects, arrangement %d: %s", subjects, name, diff)
				}
			}
		}
	}
}

func TestModelKeepsItsGridThroughChunksAndForecasts(t *testing.T) {
	s := newTestServer(t)
	const friday = "05/01/2024 09:00|05/01/2024 10:00|05/01/2024 11:00|05/01/2024 12:00|"
	training := timed("date", friday+strings.ReplaceAll(friday, "05/", "08/")+strings.ReplaceAll(friday, "05/", "09/")+"10/01/2024 09:00")
	fitted := decoded[api.Job](s, s.upload("/fit?wait=600&emission_type=gaussian&n_hidden_states=2&date_order=dmy", training), http.StatusOK).Result
	model := s.store(encoded(fitted.Model))
	filter := func(query, file string) api.SequenceFiltering {
		return decoded[api.Filtering](s, s.upload(model+"/filter?"+query, "date,x\n"+file), http.StatusOK).Sequences[0]
	}
	const head, tail = "02/02/2024 09:00,3\n", "02/02/2024 11:00,6\n"
	first := filter("", head)
	second := filter("continuation="+first.Continuation, tail)
	want := call[api.Filtering](s, "POST "+model+"/filter", `{"observations": [3, null, 6]}`, http.StatusOK).Sequences[0].LogLikelihood
	if math.Abs(first.LogLikelihood+second.LogLikelihood-want) > 1e-9 || math.Abs(filter("", tail+head).LogLikelihood-want) > 1e-9 || len(second.Probabilities) != 1 {
		t.Errorf("%v + %v is not %v", first.LogLikelihood, second.LogLikelihood, want)
	}
	decoded[api.Problem](s, s.upload(model+"/filter?continuation="+second.Continuation, "date,x\n"+head), http.StatusUnprocessableEntity)

	ahead := call[api.Forecast](s, "POST "+model+"/forecast", `{"horizon": 2, "continuation": "`+second.Continuation+`"}`, http.StatusOK).Sequences[0].Steps
	if got := *ahead[0].Time + " " + *ahead[1].Time; got != "2024-02-02T12:00:00 2024-02-05T09:00:00" {
		t.Error(got)
	}
	weekly := ""
	for week := range 13 {
		weekly += time.Date(2024, 1, 1+7*week, 9, 0, 0, 0, time.UTC).Format("2006-01-02 15:04,3\n")
	}
	if got := s.upload(model+"/score", "date,x\n"+weekly).Body.String(); !strings.Contains(got, "have a step of 1w, and were read by the model's step of 1h") {
		t.Error(got)
	}
	for times, want := range map[string]string{
		"2023-11-30|2023-12-31|2024-01-31":                                     "2024-02-29",
		"2024-01-04|2024-01-05|2024-01-08|2024-01-09|2024-01-10|2024-01-12":    "2024-01-15",
		"2024-01-01T00:00-05:00|2024-01-01T00:30-05:00|2024-01-01T01:00-05:00": "2024-01-01T01:30:00-05:00",
		"1970|1969|1968": "1971",
	} {
		if got := s.upload(model+"/forecast?horizon=1&format=csv&time_step=", timed("date", times)).Body.String(); !strings.Contains(got, "\n1,"+want+",") {
			t.Errorf("after %s: %s", times, got)
		}
	}
}
