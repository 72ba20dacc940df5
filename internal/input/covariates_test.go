package input

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/series"
)

// readWithCovariates takes JSON or a table, and describes the covariates' cells.
func readWithCovariates(body string, symbolic bool, terms ...string) (string, *series.Data, error) {
	columns, err := covariate.AddColumns(nil, "terms", terms)
	b := Body{Covariates: columns}
	if strings.HasPrefix(body, "{") {
		_, err = b.Split([]byte(body), ampleLimits)
	} else {
		b.File = &File{Text: []byte(body), Found: &Found{}}
	}
	if err != nil {
		return "", nil, err
	}
	data, err := b.Read(symbolic, ampleLimits)
	var cells []string
	for i := 0; err == nil && i < len(data.Covariates); i++ {
		c := data.Covariates[i]
		for _, x := range c.Values {
			if c.Symbols == nil || math.IsNaN(x) {
				cells = append(cells, fmt.Sprint(x))
			} else {
				cells = append(cells, fmt.Sprintf("%q", c.Symbols[int(x)]))
			}
		}
	}
	return strings.Join(cells, " "), data, err
}

func TestCovariatesAreTheSameInEveryForm(t *testing.T) {
	const want = `0.5 NaN 2 "wet" "dry" "wet" 1 0 1 "3" "4" "3"`
	for _, body := range []string{
		`{"observations":[7,5,9],"covariates":{"x":[0.5,null,2],"unused":[{"a":[1]}],"soil":["wet","dry","wet"],"on":[true,false,true],"site":[3,4,3]}}`,
		`{"covariates":{"site":[[3,4],["3"]],"on":[1,0,1],"soil":[ ["wet","dry"],["wet"]],"x":[[0.5,null],[2]]},"sequences":[[7,5],[9]]}`,
		"y,x,soil,on,site\n7,0.5,wet,TRUE,3\n5,NA,dry,FALSE,4\n9,2,wet,TRUE,3\n",
		"Date;X;y;Soil;on;site\r\n2024-01-03;2;9;wet;True;3\r\n2024-01-02;;5;dry;False;4\r\n2024-01-01;0,5;7;wet;True;3\r\n",
	} {
		for _, symbolic := range []bool{false, true} {
			got, data, err := readWithCovariates(body, symbolic, "x", "soil:on", "factor(site)")
			if err != nil || got != want || len(data.Columns) != 1 || (data.Columns[0].Symbols != nil) != symbolic {
				t.Errorf("%s gave %s, %+v, %v", body, got, data, err)
			}
		}
	}
}

func TestTimesAreDaysByTheLocalClock(t *testing.T) {
	const table = "time,y\n1970-01-02T06:00+09:00,1.5\n1970-01-02T12:00+09:00,0.3\n1970-01-02T18:00+09:00,2.5\n"
	got, data, err := readWithCovariates(table, false, "cycle(time/1)")
	if err != nil || got != "1.25 1.5 1.75" || !data.Covariates[0].Time {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestDatesWrittenAsNumbersAreDaysAndCountsKeepTheirUnit(t *testing.T) {
	for _, c := range []struct{ table, term, want string }{
		{"date,y\n19701230,1.5\n19701231,0.3\n19710101,2.5\n", "date", "363 364 365"},
		{"date,y\n197011,1.5\n197012,0.3\n197101,2.5\n", "date", "304 334 365"},
		{"date,hour,y\n19700101,12,1.5\n19700101,18,0.3\n19700102,0,2.5\n", "date", "0.5 0.75 1"},
		{"date,hour,y\n19700101,12,1.5\n19700101,18,0.3\n19700102,0,2.5\n", "hour", "12 18 0"},
		{"year,month,y\n1970,11,1.5\n1970,12,0.3\n1971,1,2.5\n", "year", "1970 1970 1971"},
		{"time,y\n1700000000,1.5\n1700000060,0.3\n1700000120,2.5\n", "time", "1.7e+09 1.70000006e+09 1.70000012e+09"},
	} {
		if got, _, err := readWithCovariates(c.table, false, c.term); err != nil || got != c.want {
			t.Errorf("%s of %q: got %s, %v", c.term, c.table, got, err)
		}
	}
}

func TestTimesMustBeOnTheModelsScale(t *testing.T) {
	for kind, c := range map[covariate.Kind]struct{ table, mention string }{
		covariate.Numbers: {"time,y\n2024-01-01,1.5\n2024-01-02,0.3\n2024-01-03,2.5\n", "takes this covariate as numbers"},
		covariate.Times:   {"time,y\n1700000000,1.5\n1700000060,0.3\n1700000120,2.5\n", "must hold the rows' dates or times"},
	} {
		b := Body{Covariates: []covariate.Column{{Name: "time", Kind: kind}}, File: &File{Text: []byte(c.table), Found: &Found{}}}
		_, err := b.Read(false, ampleLimits)
		hmmtest.Refused(t, err, fault.InvalidData, c.mention)
	}
}

func TestFaultsInCovariatesNameThem(t *testing.T) {
	for _, c := range []struct{ body, code, mention string }{
		{`{"observations":[1,2],"covariates":{"x":[1]}}`, fault.InvalidField, `covariates: "x": has 1 entry, not one for each of the 2 rows`},
		{`{"sequences":[[1,2],[3]],"covariates":{"x":[[1],[2,3]]}}`, fault.InvalidField, "sequence 0 has 1 entry"},
		{`{"observations":[1,2],"covariates":{"x":[1,"a"]}}`, fault.InvalidData, `covariates: "x": row 1: "a" is text`},
		{`{"observations":[1],"covariates":{"x":[[[1,2]]]}}`, fault.InvalidData, "not a list"},
		{`{"observations":[1,2],"covariates":{"x":3}}`, fault.InvalidField, "must be an object"},
		{`{"observations":[1,2],"covariates":[[1,2]]}`, fault.InvalidField, "must be an object"},
		{`{"observations":[1,2],"covariates":{"x":[1,2],"x":[1,2]}}`, fault.InvalidField, "once"},
		{"y,z\n1.5,2\n0.5,7\n", fault.InvalidField, `covariates: "x" is not in the header`},
		{"y,x\n1.5,2\n0.5,7\n2.5,1\n0.1,lots\n3.5,4\n", fault.InvalidData, `line 5 (row 3), column 1 ("x")`},
	} {
		_, _, err := readWithCovariates(c.body, false, "x")
		hmmtest.Refused(t, err, c.code, c.mention)
	}
}
