package server

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hmmd/hmmd/api"
)

// twoLevels leaves no doubt of the state at a reading of 0 or 100, and is even at 50.
const twoLevels = `{"emission_type": "gaussian", "start": [0.5, 0.5], "transition": [[0.99, 0.01], [0.01, 0.99]], "state_names": ["low", "=high"],
	"emission": {"covariance_type": "spherical", "means": [[0], [100]], "covariances": [1, 1]}}`

func TestChangePointsAreInTheFilesOwnTerms(t *testing.T) {
	s := newTestServer(t)
	decode := s.store(twoLevels) + "/decode?include=change_points&format=csv"
	const states = "probability,from_state,to_state,from_state_name,to_state_name,"
	const labelled = states + "row,label,earliest_row,earliest_label,latest_row,latest_label\n1,0,1,low,'=high,"
	for _, c := range []struct{ query, file, want string }{
		{"", "x\n0\n0\n0\n", states + "row,earliest_row,latest_row\n"},
		{"&index=year", "year,x\n2001,0\n2002,0\n2003,50.001\n2004,100\n", labelled + "2,2003,2,2003,3,2004\n"},
		{"&index=year", "year,x\n2004,100\n2003,50.001\n2002,0\n2001,0\n", labelled + "1,2003,1,2003,0,2004\n"},
		{"&index=year", "year,x\n2001,0\n2002,0\n2003,0\n2007,100\n2008,100\n2009,100\n", labelled + "3,2007,2,2003,3,2007\n"},
		{"", "chr,start,end,x\nX,0,5,0\nY,0,5,100\nY,5,10,49.999\nY,10,15,0\n",
			"sequence," + states + "row,position,earliest_row,earliest_position,latest_row,latest_position\nY,1,1,0,'=high,low,1,5,1,5,2,10\n"},
	} {
		if diff := cmp.Diff(c.want, s.upload(decode+c.query, c.file).Body.String()); diff != "" {
			t.Errorf("%q: %s", c.file, diff)
		}
	}
}

func TestDrawsAreInTheFilesOrder(t *testing.T) {
	s := newTestServer(t)
	decode := s.store(twoLevels) + "/decode?index=year&n_paths=40&include=paths"
	const file = "year,x\n2006,100\n2003,0\n2002,50\n2001,100\n"
	got := decoded[api.Decoding](s, s.upload(decode+",change_points", file), http.StatusOK).Sequences[0]
	columns, high := s.columnsOf(decode+"&format=csv", file), 0
	for draw, path := range got.Paths {
		high += path[2]
		asText := convertAll(path, func(state int) string { return fmt.Sprint(state) })
		if !slices.Equal(path, []int{1, 0, path[2], 1}) || !slices.Equal(asText, columns[fmt.Sprint("path_", draw)]) {
			t.Errorf("draw %d is %v", draw, path)
		}
	}
	if len(got.Paths) != 40 || high < 8 || high > 32 || len(got.ChangePoints) != 2 || *got.ChangePoints[0].EarliestLabel != "2002" {
		t.Errorf("got %s", encoded(got))
	}
	if reseeded := s.columnsOf(decode+"&format=csv&seed=1", file); cmp.Equal(reseeded, columns) {
		t.Error("another seed gives the same draws")
	}
}

// The posterior path is infeasible here, so no draw has its change.
func TestAChangeThatNoDrawHasLacksAnInterval(t *testing.T) {
	s := newTestServer(t)
	model := s.store(`{"emission_type": "poisson", "start": [0.4, 0.3, 0.3], "transition": [[1, 0, 0], [0, 1, 0], [0, 1, 0]], "emission": {"rates": [[1], [1], [1]]}}`)
	got := call[api.Decoding](s, "POST "+model+"/decode", `{"observations": [1, 1], "algorithm": "posterior", "include": ["change_points"]}`, http.StatusOK)
	if diff := cmp.Diff([]api.ChangePoint{{FromState: 0, ToState: 1, Row: 1}}, got.Sequences[0].ChangePoints); diff != "" {
		t.Error(diff)
	}
}

func TestBadRequestsForDrawsAreRefused(t *testing.T) {
	s := newTestServer(t, func(c *Config) { c.Service.Limits.Cells = 200_000 })
	decode := s.store(twoLevels) + "/decode?"
	for query, want := range map[string]string{
		"include=paths&n_paths=0":                   "n_paths is 0",
		"include=change_points&n_paths=100001":      "above the limit of 100000",
		"include=paths&n_paths=100000":              "n_paths: the count of numbers in the reply",
		"include=change_points&confidence=95":       "confidence is 95",
		"include=paths&format=npy":                  "include has paths",
		"include=change_points,segments&format=csv": "include has change_points",
	} {
		s.expectFileRefused(decode+query, "x\n0\n0\n100\n", want)
	}
	flickering := "x\n" + lines(20_002, func(i int) string { return fmt.Sprint(100 * (i % 2)) })
	s.expectFileRefused(decode+"include=change_points&n_paths=100000", flickering, "n_paths times the changes")
}
