package server

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hmmd/hmmd/api"
)

// post labels a body by how it begins.
func post(target, body string) *http.Request {
	request, media := httptest.NewRequest(http.MethodPost, target, strings.NewReader(body)), mediaCSV
	if strings.HasPrefix(body, ">") {
		media = mediaFASTA
	} else if strings.HasPrefix(body, "{") {
		media = mediaJSON
	}
	request.Header.Set("Content-Type", media)
	return request
}

func (s *testServer) upload(target, file string) *httptest.ResponseRecorder {
	s.Helper()
	return s.serve(post(target, file))
}

// reading gives each sequence's name, labels and values, and then the codes of any warnings.
func (s *testServer) reading(query, file string) string {
	s.Helper()
	table := decoded[api.Table](s, s.upload("/tables?include=values&"+query, file), http.StatusOK)
	var parts []string
	for _, sequence := range table.Sequences {
		if sequence.Name != nil {
			parts = append(parts, *sequence.Name+":")
		}
		parts = append(append(parts, sequence.Labels...), strings.ReplaceAll(encoded(sequence.Observations), `"`, ""))
	}
	for _, warning := range table.Warnings {
		parts = append(parts, warning.Code)
	}
	return strings.Join(parts, " ")
}

func TestSpellingsOfOneTable(t *testing.T) {
	s := newTestServer(t)
	for name, file := range map[string]string{
		"clean":               "a,b\n1.5,7\n-2,\n1234.5,3\n",
		"Windows":             "\uFEFFa,b\r\n1.5,7\r\n-2,\r\n1234.5,3",
		"old Mac":             "a,b\r1.5,7\r-2,\r1234.5,3\r",
		"doubled returns":     "a,b\r\r\n1.5,7\r\r\n-2,\r\r\n1234.5,3\r\r\n",
		"semicolons":          "a;b\n1,5;7\n-2;NA\n1.234,5;3\n",
		"tabs":                "a\tb\n1,5\t7\n−2\t\n1\u00a0234,5\t3\n",
		"bars":                "a|b\n1.5|7\n-2|null\n1234.5|3\n",
		"spaces":              "   a   b\n 1.5  7 \n  -2 nan\n1234.5 3\n",
		"spaces and commas":   "a b\n1,5 7\n-2 NA\n1234,5 3\n",
		"quotes":              "\"a\", \"b\"\n\"1.5\", \"7\"\n\"-2\", \"\"\n\"1,234.5\", \"3\"\n",
		"quoted commas":       "a,b\n\"1,5\",7\n-2,#N/A\n\"1234,5\",3\n",
		"no header":           "1.5,7\n-2,\n1.2345e3,３\n",
		"empty edges":         "a,b,,\n1.5,7,,\n\n-2,,,\n  \n1234.5,3,,\n,,,\n,,,\n\n",
		"Excel's hint":        "sep=;\na;b\n1.5;7\n-2;\n1234.5;3\n",
		"a title":             "Levels, \"raw\" and all\n\na,b\n1.5,7\n-2,\n1234.5,3\n",
		"a padded title":      "Levels,\na,b\n1.5,7\n-2,\n1234.5,3\n",
		"comments":            "# made on 2 May\n# a b\n1.5 7\n-2 NA\n1234.5 3\n",
		"dates":               "when,a,b\n2 Jan 2024,1.5,7\n3 Jan 2024,-2,\n,,\n9 Jan 2024,1234.5,3\n",
		"compact dates":       "20240102,1.5,7\n20240103,-2,\n20240109,1234.5,3\n",
		"Unix times":          "1700000000,1.5,7\n1700000060,-2,\n1700000900,1234.5,3\n",
		"pandas":              ",0,1\n0,1.5,7\n1,-2,\n2,1234.5,3\n",
		"ids, notes, nothing": "userId,a,note,b,c\n71,1.5,\"two\nlines\",7,\n12,-2,ok,,\n40,1234.5,,3,\n",
		"UTF-16":              "\xff\xfe" + strings.Join(strings.Split("a\tb\n1.5\t7\n-2\t\n1234.5\t3\n", ""), "\x00") + "\x00",
	} {
		if got, _, _ := strings.Cut(s.reading("", file), " "); got != "[[1.5,7],[-2,null],[1234.5,3]]" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestReadings(t *testing.T) {
	s := newTestServer(t)
	for _, c := range []struct{ query, file, want string }{
		{"", "x\n\n5\n\n \n2\n\"\"\n\n", "[null,5,null,null,2,null] empty_rows"},
		{"", "x,\n5,\n\n2,\n", "[5,null,2] empty_rows"},
		{"", "a,b\n5,1\n,\n2,9\n", "[[5,1],[null,null],[2,9]] empty_rows"},
		{"", "Adj Close\nNA\n5\n2\n", "[null,5,2]"},
		{"", "13  14 8 \n", "[13,14,8]"},
		{"", ",13,,8", "[null,13,null,8]"},
		{"", "1,5;2,25;0", "[1.5,2.25,0]"},
		{"", "a,b\n3,5\n2,7\n", "[[3,5],[2,7]]"},
		{"decimal=comma", "x\n3,5\n2\n2,7\n", "[3.5,2,2.7]"},
		{"delimiter=comma", "3,5\n2,7\n", "[[3,5],[2,7]]"},
		{"decimal=point", "a;b\n1,234;1\n", "[[1234,1]]"},
		{"", "year,flow\n1871,1120\n1872,963\n", "[1120,963] columns_left_out"},
		{"", "n,flow\n1,1120\n2,963\n3,1210\n", "[1120,963,1210] columns_left_out"},
		{"", "date,x\n2024-01-03,5\n2024-01-02,2\n", "[5,2] rows_reordered columns_left_out"},
		{"columns=0", "1\n2\n3\n", "[1,2,3]"},
		{"columns=B,%22a,+b%22", "\"A, B\",b \n1,2\n", "[[2,1]]"},
		{"columns=T", "t,T\n1,2\n", "[2]"},
		{"columns=x", "Exported,2024-01-05\nRows,2\nday,x\n1,5\n2,2\n", "[5,2] lines_skipped"},
		{"columns=1&index=0", "a,5\nb,2\n", "a b [5,2]"},
		{"skip=1&header=true", "Flows\n2020\n5\n2\n", "[5,2]"},
		{"skip_footer=1&index=day", "day,x\n1,5\n2,2\nTotal,7\n\n", "1 2 [5,2]"},
		{"missing=-200,%3F", "x\n-200.0\n?\n2\n", "[null,null,2]"},
		{"encoding=windows-1252&columns=%C2%B0C", "\xb0C\n5\n", "[5]"},
		{"group=who&index=day&transform=diff", "who,day,x\nb,1,5\na,1,2\nb,2,9\na,2,\nb,3,4\n", "b: 1 2 3 [null,4,-5] a: 1 2 [null,null]"},
		{"transform=log", "1\n", "[0]"},
		{"transform=log_return", "4\n4\nNA\n4\n4\n", "[null,0,null,null,0]"},

		{"", "light rain\nsun\nlight rain\nNA\nlight rain\n", "[light rain,sun,light rain,null,light rain]"},
		{"", "rain,sun,rain", "[rain,sun,rain]"},
		{"", "day,sky\n1,e\u0301\n2,é\n3,É\n", "[é,é,É] columns_left_out similar_symbols"},
		{"", "Skies\n\nsky\n" + strings.Repeat("a\nb\n", 10), "[" + strings.Repeat("a,b,", 9) + "a,b] header_assumed lines_skipped"},
		{"emission_type=discrete", "face\n6\n1\n6\n", "[6,1,6]"},
		{"emission_type=discrete", "a\nb\n1\na\n1\n1\n", "[a,b,1,a,1,1]"},

		{"", ">one a gene\r\nac\r\n\r\n; note\r\nNg\r\n>two\r\nT", "one: [A,C,null,G] two: [T]"},
		{"missing=x", ">p\nMNLX*\n", "p: [M,N,L,null,*]"},
		{"residues=nucleotide", ">p\nANR\n", "p: [A,null,null] ambiguity_codes"},
		{"residues=protein", ">\nANG\n", "0: [A,N,G]"},
	} {
		if got := s.reading(c.query, c.file); got != c.want {
			t.Errorf("%q with %q: got %s, want %s", c.file, c.query, got, c.want)
		}
	}
}

func TestRefusalsOfFilesSayWhereAndWhatSettlesThem(t *testing.T) {
	s := newTestServer(t)
	for _, c := range []struct{ query, file, want string }{
		{"", "x\n3,5\n2,7\n", "line 2|decimal=comma"},
		{"", "Price, USD\n3,5\n2,7\n", "decimal=comma"},
		{"", "x\n1,234.5\n2,345.5\n", "line 1|decimal"},
		{"", "a;b\n1.234;1\n", `line 2, column 0 ("a")|decimal=point`},
		{"", "a;b\n1.5;1\n2,5;1\n", `line 3 (row 1), column 0 ("a")|decimal=comma`},
		{"", "x\noops\n5\n2\n", "line 1 and line 2|skip=1"},
		{"", "#DIV/0!\n5\n2\n", "line 1|header=false"},
		{"", "a,b\nkg,m\n5,1\n2,9\n", "line 1 and line 2|units"},
		{"", "0,1\n0.5,7\n0.2,3\n", "line 1|header=true"},
		{"", "sky\nrain\nsun\n", "line 1|header=false"},
		{"", "x\n5\n2\noops\n7\n", "line 4 (row 2)|missing"},
		{"", "x\n5\n-inf\n7\n2\n", "line 3 (row 1)|finite"},
		{"", "a,b\n5 kg,1\n2 kg,9\n", "line 2 (row 0), column 0|5 kg"},
		{"", "a,b\n5,1\n2\n7,3\n4,4\n", "line 3 has 1 cell where|delimiter"},
		{"", "a,b\n5,1\n2,\"9\n7,3\n", "line 3|quote"},
		{"", "date,x\n2024-01-02,5\n2024-01-03,2\n,7\n", "line 4|skip_footer=1"},
		{"", "id\n5\n2\n", "ids|columns|index"},
		{"", "a,b\n", "no rows"},
		{"", "\n,,\n", "no rows"},
		{"", "x\n5\n\xb0\n", "line 3|encoding=windows-1252"},
		{"", "x\x00\n\x005\x00", "encoding=utf-16le"},
		{"", "a,b\n5,1\n2,9\n7," + strings.Repeat("3", 300_000) + "\n1,1", "after line 3|bytes"},
		{"", "a,b,c,d,e,f,g,h,i\n" + strings.Repeat("5,", 8) + "5", "limit of 8"},
		{"", "5\n" + strings.Repeat("\n", 200_000) + "2", "limit of 200000"},
		{"columns=c", "a,b\n5,1\n", `line 1|"a", "b"`},
		{"columns=a", "a,a\n5,1\n", "columns 0, 1"},
		{"columns=a,A", "a,b\n5,1\n", "twice"},
		{"columns=day&emission_type=gaussian", "day\n2024-01-02\n", "line 2|index"},
		{"emission_type=discrete", "a,b\n5,1\n", "takes 1|columns"},
		{"group=g", "g,x\na,5\n,2\n", "line 3|group"},
		{"transform=log", "x\n5\n0\n", `row 1 (line 3), column 0 ("x")|missing`},
		{"transform=diff", "a\nb\na\n", "symbols"},
		{"delimiter=colon", "5", "semicolon"},
		{"residues=protein", "5", "not for a table"},
		{"colums=a", "5", "colums"},
		{"", ">a\nAC\nA7\n", "line 3 (sequence 0, row 3)"},
		{"", ">a\n>b\nAC\n", "line 1|no letters"},
		{"", ">a\nNRY\n", "residues=protein"},
		{"emission_type=poisson", ">a\nAC\n", "discrete"},
	} {
		reply := s.upload("/tables?include=values&"+c.query, c.file)
		problem := decoded[api.Problem](s, reply, reply.Code)
		for part := range strings.SplitSeq(c.want, "|") {
			if reply.Code != http.StatusUnprocessableEntity || !strings.Contains(problem.Detail, part) {
				t.Errorf("%.40q with %q: want %q in %.300s", c.file, c.query, part, reply.Body)
			}
		}
	}
}

func TestTableIsDescribedBeforeColumnsAreChosen(t *testing.T) {
	s := newTestServer(t)
	got := decoded[api.Table](s, s.upload("/tables", "Site 4\n\nDate;id;x;n;sky;\n1.5.2024;8;0,5;3;sun;\n2.5.2024;3;oops;;sun;\n3.5.2024;9;2;0;NA;\n"), http.StatusOK)
	got.Warnings = nil
	if diff := cmp.Diff(api.Table{
		Suggested: &api.Suggestion{EmissionType: "mixed", ColumnTypes: api.ColumnTypes{"gaussian", "poisson"}, Columns: []string{"x", "n"}, Index: new("Date")},
		Dialect:   &api.FileOptions{Delimiter: new("semicolon"), Decimal: new("comma"), Header: new(true), Skip: new(2)},
		NRows:     3, Chosen: []int{2, 3}, Sequences: []api.TableSequence{{NRows: 3}},
		Time: &api.TableTime{Columns: []int{0}, DateOrder: new("dmy"), TimeStep: new("1d")},
		Columns: []api.TableColumn{
			{Name: "Date", Kind: "date"}, {Name: "id", Kind: "id"}, {Name: "x", Kind: "number", NUnreadable: 1, Default: true},
			{Name: "n", Kind: "count", NMissing: 1, Default: true}, {Name: "sky", Kind: "symbol", NMissing: 1},
		},
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestRowsBeyondTheSampleAndTheFirstTurnAreRead(t *testing.T) {
	s := newTestServer(t, func(c *Config) { c.Service.Limits.Cells, c.MaxBodyBytes = 1<<20, 1<<22 })
	const rows = 300_000
	got := decoded[api.Table](s, s.upload("/tables", "a,late\n"+strings.Repeat("5,\n", rows)+"2,0.5\n"), http.StatusOK)
	if want := (api.TableColumn{Name: "late", Kind: "number", NMissing: rows, Default: true}); got.NRows != rows+1 || got.Columns[1] != want {
		t.Errorf("got %+v", got)
	}
}

// FuzzFilesAreReadOrRefused also has each reply held against the contract.
func FuzzFilesAreReadOrRefused(f *testing.F) {
	s := newTestServer(f)
	queries := []string{"", "emission_type=discrete", "emission_type=gaussian&transform=diff", "group=0&index=1", "columns=a&missing=1", "skip=1&skip_footer=1", "header=true", "header=false&decimal=comma", "time_step=1h", "blank_lines=separate"}
	for query, file := range []string{"T\n\nid;x\r\n1;2,5\n", ">a b\nACN\n>c\ng", "1 2  3", "a,1,\"2\"\nb,2,3\n", "# c\na\n1\n\n2", "x\n1\n2\nsum", "\xff\xfea\x00\n\x001\x00", "1,5\n2", "date,g,x\n1/2/03 4:00,a,5\n1/2/03 4:00,b,2\n1/2/03 1:00,a,7\n1/2/03 9:00,b,1", "time,x\n3,5\n2,1\n1,4\n-5,4\n\n1,2"} {
		f.Add(uint(query), file)
	}
	f.Fuzz(func(t *testing.T, query uint, file string) {
		s.TB = t
		s.log.Reset()
		for _, include := range []string{"", "values"} {
			if s.upload("/tables?include="+include+"&"+queries[query%uint(len(queries))], file).Code >= http.StatusInternalServerError {
				t.Error(&s.log)
			}
		}
	})
}
