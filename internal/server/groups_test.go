package server

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/job"
)

const shopsHeader = "date,shop,sales,visits,weather,mood\n"

// shopRows gives a shop its own step in days, its own level and its own two kinds of weather. Row 7 is lost.
func shopRows(shop string, step, from, to int) (rows []string) {
	random := rand.New(rand.NewPCG(uint64(step), uint64(from)))
	for i := from; i < to; i++ {
		if i == 7 {
			continue
		}
		state, date := i/10%2, time.Date(2024, 1, 1+step*i, 0, 0, 0, 0, time.UTC)
		rows = append(rows, fmt.Sprintf("%s,%s,%.3f,%d,w%d,%s\n", date.Format("02/01/2006"), shop,
			math.Exp(float64(step+state)+0.2*random.NormFloat64()), 9*state+random.IntN(5), step+random.IntN(2), []string{"calm", "busy"}[state]))
	}
	return rows
}

func (s *testServer) fitGroups(query, body string) []api.GroupResult {
	s.Helper()
	done := decoded[api.Job](s, s.upload("/fit?"+query, body), http.StatusOK)
	if p := done.Progress; done.Result != nil || *p.GroupsDone != len(done.Groups) || *p.GroupsTotal != len(done.Groups) {
		s.Errorf("the job is %s", encoded(done))
	}
	return done.Groups
}

// expectSameFit holds a group's stored model and result to those of a plain fit.
func (s *testServer) expectSameFit(group api.GroupResult, plain *api.FitResult) {
	s.Helper()
	if group.Error != nil {
		s.Fatalf("%s failed: %s", group.Group, group.Error.Detail)
	}
	stored := call[api.StoredModel](s, "GET /models/"+*group.Name, "", http.StatusOK)
	want := call[api.StoredModel](s, "GET /models/"+plain.ModelID.String(), "", http.StatusOK)
	stored.Result.ModelID, stored.Result.Name, stored.Result.Version = plain.ModelID, plain.Name, plain.Version
	for _, result := range []*api.FitResult{stored.Result, want.Result} {
		for i := range result.Warnings {
			result.Warnings[i] = api.Warning{Code: result.Warnings[i].Code} // a message counts the lines of its own file
		}
	}
	if diff := cmp.Diff(encoded(want.Result), encoded(stored.Result)); diff != "" || stored.ID != *group.ModelID || group.Result.BIC != plain.BIC {
		s.Errorf("%s: %s", encoded(group), diff)
	}
}

func TestGroupsEqualPlainFitsOfTheirRows(t *testing.T) {
	shops := map[string]int{"north": 1, "south": 7}
	north, south := shopRows("north", 1, 0, 60), shopRows("south", 7, 0, 60)
	table := shopsHeader
	for i := range north {
		table += north[i] + south[len(south)-1-i]
	}
	slices.Reverse(south)
	for _, query := range []string{
		"emission_type=gaussian&columns=sales&state_range=1,2",
		"emission_type=gaussian&columns=sales&n_hidden_states=2&transform=log_return&ar_order=1&validation_fraction=0.2",
		"emission_type=discrete&columns=weather&n_hidden_states=2",
		"emission_type=mixed&column_types=gamma,poisson,discrete&columns=sales,visits,weather&labels=mood",
		"emission_type=poisson&columns=visits&n_hidden_states=2&emission_covariates=weather&transition_covariates=weather&include=uncertainty",
		"emission_type=log_normal&columns=sales&n_hidden_states=2&dwell=negative_binomial",
	} {
		t.Run(query, func(t *testing.T) {
			s, query := newTestServer(t), query+"&group=shop&n_restarts=2"
			groups := s.fitGroups(query+"&per_group=true&name=shops", table)
			for i, rows := range [][]string{north, south} {
				shop := groups[i].Group
				s.expectSameFit(groups[i], decoded[api.Job](s, s.upload("/fit?"+query, shopsHeader+strings.Join(rows, "")), http.StatusOK).Result)
				later, target := shopsHeader+strings.Join(shopRows(shop, shops[shop], 60, 80), ""), "/models/shops."+shop+"/score"
				with := decoded[map[string]any](s, s.upload(target, later), http.StatusOK)
				without := decoded[map[string]any](s, s.upload(target, strings.NewReplacer(",shop,", ",", ","+shop+",", ",").Replace(later)), http.StatusOK)
				if with["log_likelihood"] != without["log_likelihood"] || with["log_likelihood"] == nil {
					t.Errorf("%s scores %v with its column, and %v without", shop, with, without)
				}
			}
		})
	}
}

func TestSequencesAreGroups(t *testing.T) {
	s, random := newTestServer(t), rand.New(rand.NewPCG(1, 2))
	var values, seasons []string
	for _, kinds := range []string{"ab", "c]"} {
		values = append(values, listOf(40, func(i int) string { return fmt.Sprintf("[%.2f]", float64(i/10%2*5)+random.NormFloat64()) }))
		seasons = append(seasons, listOf(40, func(i int) string { return fmt.Sprintf("%q", kinds[i%2:][:1]) }))
	}
	labels := listOf(40, func(i int) string { return []string{"1", "null"}[min(i, 1)] })
	const fields = `{"emission_type": "gaussian", "n_hidden_states": 2, "emission_covariates": ["season"], "covariates": {"season": %s}, "labels": %s, %s}`
	groups := s.fitGroups("", fmt.Sprintf(fields, "["+strings.Join(seasons, ", ")+`, ["a"], []]`, "[null, "+labels+", null, null]",
		`"per_group": true, "sequences": [`+strings.Join(values, " , ")+`, ["text"], []]`))
	for i, own := range []string{"null", labels} {
		s.expectSameFit(groups[i], call[api.Job](s, "POST /fit", fmt.Sprintf(fields, seasons[i], own, `"observations": `+values[i]), http.StatusOK).Result)
	}
	if *groups[1].Name != "1" || !strings.Contains(groups[2].Error.Detail, "is text") || !strings.Contains(groups[3].Error.Detail, "is empty") {
		t.Errorf("got %s", encoded(groups))
	}
}

func TestBadGroupsFailAlone(t *testing.T) {
	memory := budget.New(1 << 30)
	s := newTestServer(t, roomy(memory))
	good := []string{"1.5", "2.5", "1.1", "9.5", "8.5", "9.9", "1.2", "1.9", "8.1", "9.3"}
	cases := []struct {
		group string
		cells []string
		cause string
	}{
		{"missing", []string{"", "NA"}, "every row is missing"},
		{"first", good, ""},
		{"short", []string{"3.5"}, "no variance to fit"},
		{"constant", slices.Repeat([]string{"2"}, 10), "constant"},
		{"zero", []string{"1", "0", "2"}, "line 26"},
		{"typo", []string{"1", "2.o", "2"}, `line 29 (row 1), column 1 ("x"): "2.o"`},
		{"..", good, "cannot name a model"},
		{strings.Repeat("long", 60), good, "cannot name a model"},
		{"", good, "is empty"},
		{"last", good, ""},
	}
	table := "g,x\n"
	for _, c := range cases {
		table += lines(len(c.cells), func(i int) string { return c.group + "," + c.cells[i] }) + "\n"
	}
	groups := s.fitGroups("per_group=true&group=g&emission_type=gaussian&transform=log&n_hidden_states=2", table)
	for i, c := range cases {
		got := groups[i]
		fitted, blamed := got.Result != nil && *got.Name == c.group, got.Error != nil && strings.Contains(got.Error.Detail, c.cause) && got.Error.Status == 422
		if got.Group != c.group || fitted != (c.cause == "") || !fitted && !blamed {
			t.Errorf("%q gave %s", c.group, encoded(got))
		}
	}

	problem := decoded[api.Problem](s, s.upload("/fit?per_group=true&group=g&emission_type=bernoulli&n_hidden_states=2", table), 422)
	failed := call[api.Job](s, "GET /jobs/"+problem.JobID.String(), "", http.StatusOK)
	if problem.Code != job.GroupsFailed || len(failed.Groups) != len(cases) || !strings.Contains(failed.Groups[1].Error.Detail, "line 4") {
		t.Errorf("got %+v, and %s", problem, encoded(failed))
	}
	s.backend.Close()
	if memory.Reserved() != 0 {
		t.Errorf("%d bytes are still reserved", memory.Reserved())
	}
}

func TestTheWholeTableSettlesWhatAShortGroupCannot(t *testing.T) {
	s := newTestServer(t)
	table := shopsHeader + strings.Join(slices.Concat(shopRows("new", 1, 0, 6), shopRows("old", 1, 0, 40)), "")
	groups := s.fitGroups("per_group=true&emission_type=gaussian&columns=sales&n_hidden_states=1", table)
	if input := call[api.StoredModel](s, "GET /models/new", "", http.StatusOK).Model.Input; len(groups) != 2 || *input.Group != "shop" || *input.DateOrder != "dmy" {
		t.Errorf("got %s, with %s", encoded(groups), encoded(input))
	}
}

func TestCounterOfInterleavedGroupsIsNoData(t *testing.T) {
	s, random := newTestServer(t), rand.New(rand.NewPCG(1, 2))
	table, own := "t,site,x\n", "t,site,x\n"
	for i := range 150 {
		row := fmt.Sprintf("%d,%c,%.3f\n", i/3, 'a'+i%3, float64(i/30%2*4)+random.NormFloat64())
		table += row
		if i%3 == 2 {
			own += row
		}
	}
	const query = "group=site&emission_type=gaussian&n_hidden_states=2&n_restarts=2"
	s.expectSameFit(s.fitGroups(query+"&per_group=true", table)[2], decoded[api.Job](s, s.upload("/fit?"+query, own), http.StatusOK).Result)
}

func TestFaultsOfARequestForGroupsMakeNoJob(t *testing.T) {
	s := newTestServer(t, roomy(budget.New(1<<30)))
	const query, fields = "per_group=true&emission_type=gaussian&n_hidden_states=2&", `{"per_group": true, "emission_type": "gaussian", "n_hidden_states": 2, `
	table := "g,x\na,\nb,1.5\nb,2.5\nb,1.1\nb,7.5\n"
	for _, c := range []struct{ query, body, detail string }{
		{query + "columns=x", table, "name that column in group"},
		{query + "group=g&topology=ring", table, "topology must be"},
		{query + "group=g&fixed=nothing", table, "fixed"},
		{query + "group=g&columns=y", "g,x\na,1.5\nb,2.5\n", `"y" is not in the header`},
		{query + "group=g&include=segments", table, "include=segments"},
		{query + "group=g", "g,x\n" + lines(job.MaxGroups+1, func(i int) string { return fmt.Sprintf("g%d,1.5", i) }), "more groups than the limit of 2000"},
		{query + "group=g&columns=x&max_iterations=100000", "g,x\n" + lines(400, func(i int) string { return fmt.Sprintf("g%d,%d.5", i/10, i%7) }), "parameters and max_iterations"},
		{query, ">a\nACGT", "FASTA"},
		{"", fields + `"observations": [1, 2]}`, "needs a table or sequences"},
		{"", fields + `"sequences": [[1, 2]], "validation_sequences": [[1]]}`, "validation_sequences"},
		{"", fields + `"sequences": [[1], [2]], "labels": [0, 1]}`, "a list for each of the 2 sequences"},
		{"", fields + `"sequences": [[1], , [2]]}`, "invalid JSON"},
		{"", fields + `"sequences": ` + listOf(job.MaxGroups+1, func(int) string { return "[1]" }) + "}", "more groups than the limit"},
	} {
		reply := s.upload("/fit?"+c.query, c.body)
		if problem := decoded[api.Problem](s, reply, reply.Code); !strings.Contains(problem.Detail, c.detail) || problem.JobID != nil {
			t.Errorf("%s%.60s gave %+v", c.query, c.body, problem)
		}
	}
}

func TestEachGroupIsAlignedToItsOwnModel(t *testing.T) {
	const query = "per_group=true&group=shop&emission_type=log_normal&columns=sales&n_restarts=2&"
	s, north := newTestServer(t), shopsHeader+strings.Join(shopRows("north", 1, 0, 60), "")
	both := north + strings.Join(shopRows("south", 7, 0, 60), "")
	for _, naming := range []string{"name=shops&align_to=shops", "align_to="} {
		first := s.fitGroups(query+naming+"&state_names=slow,brisk", north)
		s.headers = http.Header{"Idempotency-Key": {naming}}
		second := s.fitGroups(query+naming+"&n_hidden_states=2", both)
		if retried := s.fitGroups(query+naming+"&n_hidden_states=2", both); encoded(retried) != encoded(second) {
			t.Errorf("a retry gave %s", encoded(retried))
		}
		s.headers = nil
		names := call[api.StoredModel](s, "GET /models/"+*second[0].Name, "", http.StatusOK).Model.StateNames
		got := []any{first[0].Result.AlignedTo, second[0].Result.AlignedTo, second[0].Version, names, second[1].Result.AlignedTo, second[1].Version}
		if want := []any{nil, first[0].ModelID, 2, []string{"slow", "brisk"}, nil, 1}; encoded(got) != encoded(want) {
			t.Errorf("%s gave %s, want %s", naming, encoded(got), encoded(want))
		}
	}
	decoded[api.Problem](s, s.upload("/fit?"+query+"n_hidden_states=2&align_to=shosp", both), http.StatusNotFound)
}
