package service_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/service"
)

func TestSuggestionSuitsTheColumns(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	poisson := func(rate float64) float64 { return distuv.Poisson{Lambda: rate, Src: random}.Rand() }
	walk := 10.0
	cells := map[string]func(row int, state float64) any{
		"date":      func(row int, _ float64) any { return fmt.Sprintf("%d-%02d", 1900+row/12, row%12+1) },
		"clock":     func(row int, _ float64) any { return fmt.Sprintf("%02d:00", row%24) },
		"dotted":    func(row int, _ float64) any { return fmt.Sprintf("%02d.00.00", row%24) },
		"sentiment": func(_ int, state float64) any { return poisson(2 + 4*state) },
		"id":        func(row int, _ float64) any { return row },
		"block":     func(row int, _ float64) any { return 1 + row/400 },
		"subject":   func(row int, _ float64) any { return []string{"ann", "bob", "cy"}[row/400] },
		"constant":  func(int, float64) any { return 7 },
		"level":     func(_ int, state float64) any { return state + random.NormFloat64() },
		"flow":      func(_ int, state float64) any { return math.Round(850 + 250*state + 125*random.NormFloat64()) },
		"degrees": func(int, float64) any {
			walk = math.Abs(walk + 0.5*random.NormFloat64())
			return math.Round(walk)
		},
		"flag":  func(_ int, state float64) any { return min(poisson(0.2+state), 1) },
		"calls": func(_ int, state float64) any { return poisson(2 + 28*state) },
		"rare":  func(_ int, state float64) any { return poisson(0.1 + state) },
		"claims": func(_ int, state float64) any {
			return poisson((3 + 12*state) * distuv.Gamma{Alpha: 4, Beta: 4, Src: random}.Rand())
		},
		"sky":  func(int, float64) any { return []string{"sun", "rain"}[random.IntN(2)] },
		"wind": func(int, float64) any { return []string{"north", "south"}[random.IntN(2)] },
	}
	for _, c := range []struct{ header, fields, want string }{
		{"date,id,block,constant,level,flow", "", "gaussian [] [level flow] date"},
		{"date,level", "order=file", "gaussian [] [level] date"},
		{"subject,level", "", "gaussian [] [level] by subject"},
		{"date,subject,level", "", "gaussian [] [level] date"},
		{"id,level", "", "gaussian [] [level]"},
		{"degrees", "", "gaussian [] [degrees]"},
		{"flag", "", "bernoulli [] [flag]"},
		{"calls,rare", "", "poisson [] [calls rare]"},
		{"claims", "", "negative_binomial [] [claims]"},
		{"claims,calls", "", "negative_binomial [] [claims calls]"},
		{"sky", "", "discrete [] [sky]"},
		{"sky,wind", "", "mixed [discrete discrete] [sky wind]"},
		{"level,calls,sky", "", "mixed [gaussian poisson] [level calls]"},
		{"level,calls,sky", "columns=sky,calls", "mixed [discrete poisson] [sky calls]"},
		{"level,constant", "columns=level,constant", "gaussian [] [level constant]"},
		{"calls", "transform=diff", "gaussian [] [calls]"},
		{"level,flow", "transform=movement", "mixed [gamma von_mises] [level flow]"},
		{"level,calls", "emission_covariates=level", "poisson [] [calls]"},
		{"clock,level", "", "gaussian [] [level]"},
		{"clock,level", "transition_covariates=cycle(clock/1)", "gaussian [] [level] clock"},
		{"date,sentiment", "", "poisson [] [sentiment] date"},
		{"dotted,level", "", "gaussian [] [level] dotted"},
	} {
		text, state := []string{c.header}, 0.0
		for row := range 1200 {
			if random.IntN(10) == 0 {
				state = 1 - state
			}
			var line []string
			for name := range strings.SplitSeq(c.header, ",") {
				line = append(line, fmt.Sprint(cells[name](row, state)))
			}
			text = append(text, strings.Join(line, ","))
		}
		fields := service.TextFields{}
		if name, value, given := strings.Cut(c.fields, "="); given {
			fields[name] = value
		}
		call := begin(t, newService(t))
		fields, err := call.LoadFileWith(service.Table, strings.NewReader(strings.Join(text, "\n")), -1, fields)
		hmmtest.OK(t, err)
		var request api.TableRequest
		body, err := fields.JSON(reflect.TypeOf(request))
		hmmtest.OK(t, cmp.Or(err, service.Unmarshal(body, &request)))
		suggested, err := call.Suggest(&request)
		hmmtest.OK(t, err)
		got := fmt.Sprint(suggested.EmissionType, " ", suggested.ColumnTypes, " ", suggested.Columns)
		if suggested.Index != nil {
			got += " " + *suggested.Index
		}
		if suggested.Group != "" {
			got += " by " + suggested.Group
		}
		if got != c.want {
			t.Errorf("%s with %q gives %s, not %s", c.header, c.fields, got, c.want)
		}
	}
}

func TestFamiliesAreExcludedByTwoValuesThatTheyCannotTake(t *testing.T) {
	for cells, want := range map[string]string{
		"0 1 1 0 1":          "gaussian poisson bernoulli gamma beta",
		"3 0 -200 7 -200 4":  "gaussian poisson gamma",
		"3 -1 -200 7 4":      "gaussian",
		"-200 -1 3 7 4":      "gaussian",
		"3 2.5 7 2.5 4":      "gaussian poisson gamma",
		"0.2 0.5 0.1 99 0.3": "gaussian gamma beta",
		"0.2 2 0.1 99 0.3":   "gaussian gamma",
		"sun rain sun sun":   "bernoulli",
	} {
		call := begin(t, newService(t))
		_, err := call.LoadFileWith(service.Table, strings.NewReader("v\n"+strings.ReplaceAll(cells, " ", "\n")), -1, service.TextFields{"header": "true"})
		hmmtest.OK(t, err)
		suggested, err := call.Suggest(&api.TableRequest{})
		hmmtest.OK(t, err)
		left := slices.DeleteFunc(strings.Fields("gaussian poisson bernoulli gamma beta"), func(family string) bool {
			return slices.Contains(suggested.ExcludedTypes["v"], api.EmissionType(family))
		})
		if got := strings.Join(left, " "); got != want {
			t.Errorf("%s leaves %s, not %s", cells, got, want)
		}
	}
}
