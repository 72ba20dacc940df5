package command

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/service"
)

// run takes a command line whose words have no spaces.
func run(input, line string) (out, notes string, code int) {
	var outText, errText strings.Builder
	code = Run(strings.Fields(line), Streams{strings.NewReader(input), &outText, &errText}, nil)
	return outText.String(), errText.String(), code
}

func succeed(t *testing.T, input, line string) string {
	t.Helper()
	out, notes, code := run(input, line)
	if code != 0 {
		t.Fatalf("%s gives %d: %s", line, code, notes)
	}
	return out
}

func expect(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("there is no %q in\n%s", pattern, text)
		}
	}
}

// regimes is a table whose state switches every 25 rows. Its level is 0 or 10, plus twice x, with a standard deviation of 0.5.
func regimes() string {
	random, text := rand.New(rand.NewPCG(1, 2)), "year,level,x,share,count,flag,sky\n"
	for row := range 200 {
		state, x := row/25%2, random.NormFloat64()
		text += fmt.Sprintf("%d,%.3f,%.3f,%.3f,%d,%d,%s\n", 1800+row, float64(10*state)+2*x+random.NormFloat64()/2, x,
			0.1+0.5*float64(state)+0.3*random.Float64(), random.IntN(4)+9*state, (random.IntN(8)+6*state)/7, []string{"sun", "rain"}[(random.IntN(8)+6*state)/7])
	}
	return text
}

func TestReportCoversEveryFamily(t *testing.T) {
	columns := map[api.EmissionType]string{"multinomial": "count,flag", "discrete": "sky", "bernoulli": "flag"}
	for _, family := range service.Families().Families {
		column := cmp.Or(columns[family.EmissionType], "count")
		if family.Continuous {
			column = "share"
		}
		out := succeed(t, regimes(), fmt.Sprintf("fit - -k 2 --n-restarts 2 --include uncertainty --emission-type %s --columns %s", family.EmissionType, column))
		expect(t, out, "^"+family.Title+" model with 2 states", `(?m)^  [a-z ]+ of (share|count|flag|sun) +-?\d.* ± `, `from state 1 +[01]\.\d+`, `state \d +1800 `)
		if strings.Contains(out, "%!") || strings.Contains(out, "NaN") {
			t.Error(out)
		}
	}
}

func TestReportShowsTheRicherModels(t *testing.T) {
	for flags, patterns := range map[string][]string{
		"--columns level --emission-covariates x --include uncertainty": {
			`slope of level on x +(1\.9|2\.0)\d+ ± 0\.0\d+ +(1\.9|2\.0)`, `standard deviation of level +0\.[45]\d+ ± 0\.03`, `state 1 +1825 +1849 +25\n`,
		},
		"--columns level,x": {`correlation of level and x +0\.9\d+ +0\.9`},
		"--columns level,x --covariance-type tied --ar-order 1":     {`coefficient of x on lag 1 of level`, `standard deviation of x`},
		"--columns level,x --covariance-type spherical":             {`standard deviation +\d`},
		"--columns level,x --covariance-type tied --n-components 2": {`mean in component 1 of x`, `standard deviation of x`},
		"--columns level,x --n-components 2":                        {`standard deviation in component 1 of x`},
		"--columns level,x --emission-type student_t":               {`degrees of freedom +\d`, `scale of x`},
		"--columns share,sky --state-names dry,wet":                 {`probability of sky = rain +0\.[012]\d+ +0\.[789]`, `from dry +0\.9`},
		"--columns sky --ar-order 2":                                {`probability after rain sun of rain`},
		"--columns share --transition-covariates x":                 {`intercept +x\n +state 0 to state 1 +-\d`},
		"--columns share --dwell negative_binomial":                 {`mean stay, in rows +2[45]\.`, `at the end of a stay`},
		"--columns share --validation-fraction 0.25":                {`on the 50 rows held out`},
	} {
		expect(t, succeed(t, regimes(), "fit - -k 2 --n-restarts 2 "+flags), patterns...)
	}
}

func TestSegmentsOfAReversedFileSayTheirOrder(t *testing.T) {
	const table = "date,x\n2024-01-06,9.1\n2024-01-05,9.4\n2024-01-04,8.9\n2024-01-03,1.2\n2024-01-02,0.8\n2024-01-01,1.1\n"
	expect(t, succeed(t, table, "fit - --states 2"), `not in time order\n.*\n +state 1 +2024-01-06 +2024-01-04 +3\n`)
}

func TestSubjectsWithoutTimesAreSeparateSequences(t *testing.T) {
	table := "id,x\n"
	for row := range 60 {
		table += fmt.Sprintf("elk-%d,%d.5\n", row/20, row*row%7)
	}
	for line, want := range map[string][2]string{
		"fit - -k 1":                          {`elk-2 +state 0 +0 +19 +20`, `Chose .* --group id`},
		"fit - -k 1 --group=":                 {`state 0 +0 +59 +60`, `--columns x \(`},
		"fit - -k 1 --emission-type gaussian": {`state 0 +0 +59 +60`, `"id" seems to name subjects`},
	} {
		out, notes, _ := run(table, line)
		expect(t, out, want[0])
		expect(t, notes, want[1])
	}
}

func TestPositionsArePointedToTheMovementTransform(t *testing.T) {
	random, rows, east, north := rand.New(rand.NewPCG(3, 4)), "", 11.0, 47.0
	for range 300 {
		east += random.NormFloat64() / 100
		north += random.NormFloat64() / 100
		rows += fmt.Sprintf("%.5f,%.5f\n", east, north)
	}
	for header, advice := range map[string]string{"lon,lat": "movement", "x_km,y_km": "movement", "bid,ask": "log_return"} {
		expect(t, succeed(t, header+"\n"+rows, "fit - -k 1"), "--transform="+advice)
	}
}

func TestATableOfProbabilitiesHasOneFormat(t *testing.T) {
	format := probabilities([]float64{0, 2e-6, 0.5})
	expect(t, format(0)+" "+format(2e-6)+" "+format(0.5), `^0\.000000 0\.000002 0\.500000$`)
}

func TestHelpOffersOnlyTheFamiliesThatAColumnTakes(t *testing.T) {
	_, rest, _ := strings.Cut(succeed(t, "", "fit --help"), "--column-types=")
	if entry, _, _ := strings.Cut(rest, " --"); !strings.Contains(entry, "poisson") || strings.Contains(entry, "multinomial") {
		t.Error(entry)
	}
}

func TestJSONBelowACommentIsRefusedAsSuch(t *testing.T) {
	for _, text := range []string{"# flows\n[1,2,3]\n", "// flows\n\n{\"observations\": [1,2,3]}"} {
		_, notes, _ := run(text, "fit -")
		expect(t, notes, "JSON cannot have comments")
	}
	succeed(t, "# flows\n[mV]\n1.5\n2.5\n4\n", "fit - -k 1")
}

func TestWarningsOfTheCountsReadAsProse(t *testing.T) {
	expect(t, succeed(t, regimes(), "fit - --columns share --states 1-2 --n-restarts 2"), `extended\s+to\s+try\s+3`)
}

func TestEveryFormatOfTheSameDataGivesTheSameFit(t *testing.T) {
	values := []float64{0.5, 1.25, 0.75, 1, 9.5, 8.25, 9, 8.5, 0.25, 1.5}
	list := strings.ReplaceAll(fmt.Sprint(values), " ", ",")
	header := "{'descr': '<f8', 'fortran_order': False, 'shape': (10,), }\n"
	array, err := binary.Append(fmt.Appendf(nil, "\x93NUMPY\x01\x00%c\x00%s", len(header), header), binary.LittleEndian, values)
	hmmtest.OK(t, err)
	for _, text := range []string{"[mV]\n" + strings.ReplaceAll(list[1:len(list)-1], ",", "\n"), list, `{"observations":` + list + "}", string(array)} {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, _ = packer.Write([]byte(text))
		hmmtest.OK(t, packer.Close())
		for _, input := range []string{text, packed.String()} {
			expect(t, succeed(t, input, "fit - -k 2"), `Gaussian model`, `mean of .* 0\.8750 +8\.812`)
		}
	}
}

func TestFailuresHaveTheirCodesAndLeaveFilesAlone(t *testing.T) {
	t.Chdir(t.TempDir())
	hmmtest.OK(t, os.WriteFile("data.csv", []byte(regimes()), 0o600))
	hmmtest.OK(t, os.WriteFile("old.json", []byte("{}"), 0o600))
	hmmtest.OK(t, os.Symlink("data.csv", "link.csv"))
	for line, want := range map[string]string{
		"fit":                                   `^2 .*expected "<file>"`,
		"fit data.csv --bogus":                  `^2 .*unknown flag --bogus`,
		"fit data.csv -k 4-2":                   `^2 .*--states is "4-2"`,
		"fit data.csv --n-restarts 0":           `(?s)^2 .*--n-restarts is 0`,
		"fit data.csv --columns n_restarts":     `^2 .*--columns: "n_restarts" is not`,
		"fit data.csv --save link.csv":          `^2 .*link.csv, which is an input`,
		"fit data.csv --save a --save-states a": `^1 .*another output`,
		"fit data.csv --save no/such":           `^1 hmmd fit: --save: cannot write no/such: no such file`,
		"fit data.csv --json --save -":          `^2 .*only one of`,
		"fit absent.csv":                        `^1 .*absent.csv: no such file`,
		"fit data.csv --align-to absent.json":   `^1 .*absent.json: no such file`,
		"decode data.csv old.json":              `^1 .*data.csv is not a model`,
		"decode old.json data.csv":              `^1 .*old.json: emission_type is required`,

		"fit data.csv --emission-type poisson --save old.json": `(?s)^1 .*line 2.*"level"`,
	} {
		out, notes, code := run("", line)
		expect(t, fmt.Sprint(code, " ", out, notes), want)
	}
	left, _ := os.ReadDir(".")
	if old, _ := os.ReadFile("old.json"); len(left) != 3 || string(old) != "{}" {
		t.Errorf("the folder has %v, and the old model is %s", left, old)
	}
}

func TestSavedStatesAreTheDecodingAndASampleReadsBack(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed(t, regimes(), "fit - -k 2 --columns share,sky --save m.json.gz --save-states states.csv")
	states, err := os.ReadFile("states.csv")
	hmmtest.OK(t, err)
	if decoded := succeed(t, regimes(), "decode m.json.gz - --include probabilities"); decoded != string(states) {
		t.Errorf("it saved\n%.200s\nbut decodes\n%.200s", states, decoded)
	}
	sample := succeed(t, "", "sample m.json.gz --length 30")
	expect(t, sample, `^row,share,sky,state\n0,0\.\d+,(sun|rain),[01]\n`)
	expect(t, succeed(t, sample, "score m.json.gz -"), `\n30,-?\d+\.\d+,false\n`)
	succeed(t, regimes(), "fit - -k 1 --columns share,sky --save one.json")
	expect(t, succeed(t, regimes(), "compare - one.json m.json.gz"), `200 rows\n.*\n +m.json.gz +\d.*\n +one.json +-\d`)
	expect(t, succeed(t, regimes(), "compare - one.json m.json.gz --format csv"), `\n200,1,m.json.gz,`)
	expect(t, succeed(t, regimes(), "fit - --initial-params m.json.gz"), "^Mixed model with 2 states")
}

func TestEachGroupGetsAFileInTheFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	text := "site,level\n" + strings.Repeat("../up,0.5\n../up,1.5\nb,3.5\nb,2.25\n", 10) + "broken,oops\n"
	const nightly = "fit - --per-group --group site -k 1 --save models --align-to models"
	expect(t, succeed(t, text, nightly), `to 2 of 3 groups`, `\.\./up +20 +1 +-14\.52`, `"broken" failed: .*"oops"`)
	expect(t, succeed(t, text, nightly+" --json"), `^\[\{"group":"\.\./up".*"aligned_to"`)
	expect(t, succeed(t, "level\n1\n", "forecast models/..%2Fup.json - --horizon 1"), `\n1,1,1,0\.25,`)
	_, notes, code := run(text, "fit - --per-group --group site --emission-type poisson --save none")
	here, _ := os.ReadDir(".")
	if saved, _ := os.ReadDir("models"); len(saved) != 2 || len(here) != 1 || code != exitFailure {
		t.Errorf("it left %v and %v, and gave %d: %s", here, saved, code, notes)
	}
}

func TestUsersTextCannotDriveATerminal(t *testing.T) {
	text := strings.NewReplacer("share", "sh\x1b[2Jare", "sun", "s\u009bun\u202e").Replace(regimes())
	out, notes, _ := run(text, "fit - -k 2 --columns 3,6 --state-names a\x1b,b\a")
	var shown strings.Builder
	_, _ = terminalWriter{&shown}.Write([]byte(text))
	if all := out + notes + shown.String(); strings.ContainsAny(all, "\x1b\a\u009b\u202e") || !strings.Contains(out, "mean of sh\uFFFD[2Jare") {
		t.Errorf("it printed %q", all)
	}
}

func TestMessagesNameFlags(t *testing.T) {
	for message, want := range map[string]string{
		`send decimal=comma or delimiter=comma`:                     `pass --decimal=comma or --delimiter=comma`,
		`column 1 ("ar_order \" send index=") is bad; try ar_order`: `column 1 ("ar_order \" send index=") is bad; try --ar-order`,
		`columns chooses the data, and group splits them`:           `--columns chooses the data, and --group splits them`,
		`list it in missing; see header, skip and skip_footer`:      `list it in --missing; see --header, --skip and --skip-footer`,
		`the columns were read as missing, in order, in columns 1`:  `the columns were read as missing, in order, in columns 1`,
		`per_group is on; GET /models/{name} has it; so "; GET /x"`: `--per-group is on; so "; GET /x"`,
		`n_hidden_states (or state_range) is required`:              `--states is required`,
		`/score gives the log-densities, as 1/filter does not`:      `hmmd score gives the log-densities, as 1/filter does not`,
	} {
		if got := inFlags(message); got != want {
			t.Errorf("%s became %s", message, got)
		}
	}
}

func TestEveryFieldIsAFlagWithHelp(t *testing.T) {
	for _, c := range commands {
		help := succeed(t, "", c.name+" --help")
		for field := range c.fields() {
			if flagsByField()[field] != "--states" {
				expect(t, help, `(?m)^ +--(\[no-\])?`+flagName(field)+`(=\S+)?\s+[^-\s]`)
			}
		}
	}
	for _, members := range fitGroups {
		for field := range strings.FieldsSeq(members) {
			if flagsByField()[field] == "" {
				t.Errorf("%s is not a field", field)
			}
		}
	}
}
