package server

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"runtime"
	"runtime/metrics"
	"strings"
	"testing"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/input"
)

var scale = flag.Int("scale", 1, "multiplies the sizes whose memory is measured")

func roomy(memory *budget.Budget) func(*Config) {
	return func(c *Config) {
		c.Service.Memory, c.MaxBodyBytes, c.Service.Limits.States, c.Service.Limits.Restarts, c.Service.Limits.SampleRows = memory, 1<<30, 512, 1000, 1e8
		c.Service.Limits.Limits = input.Limits{Cells: 1e8, Sequences: 1e7, Columns: 1024, Symbols: 1 << 16, Nesting: 8}
	}
}

func listOf(count int, item func(i int) string) string { return "[" + joined(count, item, ",") + "]" }

func lines(count int, line func(i int) string) string { return joined(count, line, "\n") }

func joined(count int, item func(i int) string, separator string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, separator)
}

func uniform(count int) string {
	return listOf(count, func(int) string { return fmt.Sprint(1 / float64(count)) })
}

func modelOf(family string, states int, emission string) string {
	return fmt.Sprintf(`{"emission_type": %q, "start": %s, "transition": %s, "emission": {%s}}`,
		family, uniform(states), listOf(states, func(int) string { return uniform(states) }), emission)
}

// sites is the count of values of the covariate "site".
const sites = 20

// covariateModel has the covariates x and site on one side, which is "transition" or "emission".
func covariateModel(states, sites int, side string) string {
	slopes := listOf(states, func(from int) string {
		return listOf(map[string]int{"transition": states, "emission": 1}[side], func(to int) string {
			return listOf(sites, func(int) string { return fmt.Sprint(float64(from-to) / 100) })
		})
	})
	plain := modelOf("gaussian", states, `"covariance_type": "diagonal", "means": `+listOf(states, func(k int) string { return fmt.Sprintf("[%d]", k) })+
		`, "covariances": `+listOf(states, func(int) string { return "[1]" }))
	return fmt.Sprintf(`{"%s_covariates": {"terms": ["x", "factor(site)"], "slopes": %s, "variables": [{"name": "x", "typical": 0, "min": -3, "max": 3},
		{"name": "site", "typical": "0", "values": %s}]}, %s`, side, slopes, listOf(sites, func(i int) string { return fmt.Sprintf(`"%d"`, i) }), plain[1:])
}

// discardedReply takes a reply without keeping it.
type discardedReply struct {
	httptest.ResponseRecorder
	onFirstWrite func()
}

func (r *discardedReply) Write(bytes []byte) (int, error) {
	if r.onFirstWrite != nil {
		r.onFirstWrite()
		r.onFirstWrite = nil
	}
	return len(bytes), nil
}

// liveHeap collects the garbage, and returns what is left.
func liveHeap() int {
	read := func(name string) int {
		sample := []metrics.Sample{{Name: "/gc/heap/" + name + ":bytes"}}
		metrics.Read(sample)
		return int(sample[0].Value.Uint64())
	}
	allocated := read("allocs")
	runtime.GC()
	// What is allocated during a collection counts as live, whether or not it is.
	return read("live") - (read("allocs") - allocated)
}

// emptyBufferPools keeps a request from reusing memory that was live before it began, which would hide its own.
func emptyBufferPools(t *testing.T) {
	// The readers' pools keep only their latest buffers, so many tiny ones displace the rest.
	bodies, limits := make([]input.Body, 64), input.Limits{Cells: 1, Sequences: 1, Columns: 1, Nesting: 2}
	for i := range bodies {
		const text = `{"observations": [1]}`
		loaded, loadErr := bodies[i].Load(strings.NewReader(text), int64(len(text)))
		_, splitErr := bodies[i].Split(loaded, limits)
		_, readErr := bodies[i].Read(false, limits)
		hmmtest.OK(t, errors.Join(loadErr, splitErr, readErr))
	}
	for i := range bodies {
		bodies[i].Recycle()
	}
	runtime.GC() // a sync.Pool is empty after two collections
	runtime.GC()
}

// peakHeap is the most that the live heap was seen to grow by during a request. It looks as often as it can while
// the request runs, and also stops the request at its first write, when all of the result is in memory.
func peakHeap(t *testing.T, s *testServer, target, body string) int {
	emptyBufferPools(t)
	var peak, atWrite int
	reply := discardedReply{onFirstWrite: func() { atWrite = liveHeap() }}
	before, done := liveHeap(), make(chan struct{})
	go func() {
		defer close(done)
		s.router.ServeHTTP(&reply, post(target, body))
	}()
	for {
		select {
		case <-done:
			if reply.Code >= 300 {
				t.Fatalf("got %.300s", s.upload(target, body).Body)
			}
			return max(peak, atWrite) - before
		default:
			peak = max(peak, liveHeap())
		}
	}
}

// minPeak is well above the buffers that every request reserves, for which any smaller budget would refuse it anyway.
const minPeak = 1 << 20

// TestEstimatesCoverThePeak measures the memory of each kind of request. A budget of just that much must refuse the
// request, which shows that its estimate is higher.
func TestEstimatesCoverThePeak(t *testing.T) {
	n, random := *scale, rand.New(rand.NewPCG(1, 2))
	number := func(int) string { return fmt.Sprintf("%.3f", random.NormFloat64()) }
	gappy := func(i int) string { return []string{"null", number(i)}[min(random.IntN(10), 1)] }
	upTo := func(most int) func(int) string { return func(int) string { return fmt.Sprint(random.IntN(most)) } }
	rows := func(width int, cell func(int) string) func(int) string {
		return func(int) string { return listOf(width, cell) }
	}
	fit := func(family string, states int, members string) string {
		return fmt.Sprintf(`{"emission_type": %q, "n_hidden_states": %d, "max_iterations": %d, %s}`, family, states, 4, members)
	}
	named := func(model string) string { return strings.Replace(model, "{", `{"name": "old", `, 1) }
	// With enough iterations, a fit goes on to its local search.
	patiently := func(body string) string {
		return strings.Replace(body, `"max_iterations": 4`, `"max_iterations": 20`, 1)
	}
	positive := func(int) string { return fmt.Sprintf("%.3f", 0.01+random.ExpFloat64()) }
	positiveOrZero := func(int) string { return fmt.Sprintf("%.3f", max(0, random.NormFloat64())) }
	types := func(count int, family string) string {
		return listOf(count, func(int) string { return `"` + family + `"` })
	}
	long, short := `"observations": `+listOf(100_000*n, number), `"sequences": `+listOf(50_000*n, rows(1, number))
	some := func(count int, row func(int) string) string { return `"observations": ` + listOf(count*n, row) }
	regressed := func(count int) string {
		return `, "n_restarts": 2, "emission_covariates": ["factor(site)"], "covariates": {"site": ` + listOf(count*n, upTo(30)) + `}`
	}
	covariates := func(field string, count int) string {
		return fmt.Sprintf(`, %q: {"x": %s, "site": %s}`, field, listOf(count*n, number), listOf(count*n, upTo(sites)))
	}
	const switching = `, "n_restarts": 2, "transition_covariates": ["x", "factor(site)"]`
	logit, regression := covariateModel(8, sites, "transition"), covariateModel(8, sites, "emission")
	manyMoves, oneSite := covariateModel(48, 2, "transition"), fmt.Sprintf(`{"x": %s, "site": %s}`, listOf(200, number), listOf(200, upTo(1)))
	tenSequences := fmt.Sprintf(`{"horizon": 1000, "quantiles": [], "sequences": %s, "covariates": {"x": %[1]s, "site": %[1]s}`, listOf(10*n, rows(1, upTo(sites))))
	gaussian := modelOf("gaussian", 16, `"covariance_type": "diagonal", "means": `+listOf(16, rows(1, number))+
		`, "covariances": `+listOf(16, func(int) string { return "[1]" }))
	symbols := 2000 * n
	discrete := modelOf("discrete", 16, `"symbols": `+listOf(symbols, func(i int) string { return fmt.Sprint(i) })+
		`, "probabilities": `+listOf(16, func(int) string { return uniform(symbols) }))
	regular := strings.Replace(richerModels["dwell"].model(), "[6, 1]", "[64, 64]", 1)
	manyPhases := `{"emission_type": "poisson", "start": [0.25, 0.25, 0.25, 0.25], "emission": {"rates": [[1], [2], [3], [4]]},
		"transition": [[0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [1, 0, 0, 0]], "dwell": {"means": [99, 99, 99, 99], "sizes": [64, 64, 64, 64]}}`
	zeros := listOf(4, func(int) string { return "0" })
	lagged := modelOf("gaussian", 1, `"covariance_type": "spherical", "covariances": [1], "ar_order": 12, "intercepts": [`+zeros+
		`], "coefficients": [`+listOf(4, rows(12, func(int) string { return zeros }))+`]`)
	// Finding its stationary distribution lasts long enough to be seen, and far less than for a dense chain.
	banded := fmt.Sprintf(`{"emission_type": "poisson", "start": %s, "transition": %s, "emission": {"rates": %s}}`, uniform(512),
		listOf(512, func(k int) string {
			row := make([]float64, 512)
			for step := range 64 {
				row[(k+step)%512] = 1.0 / 64
			}
			return encoded(row)
		}), listOf(512, func(int) string { return "[1]" }))
	continued := func(model string, count int) string {
		s := newTestServer(t, roomy(budget.New(1<<30)))
		one := encoded(s.filter(s.store(model), `{"observations": [1]}`)[0].Continuation)
		return `"continuations": ` + listOf(count, func(int) string { return one })
	}
	withErrors := patiently(fit("gaussian", 3, `"include": ["uncertainty"], "n_restarts": 1, "emission_covariates": ["x"], `+some(500, number)+covariates("covariates", 500)))
	resumed := continued(gaussian, 10_000*n) + `, "sequences": ` + listOf(10_000*n, rows(1, number))

	for _, c := range []struct{ name, model, path, body string }{
		{"long", "", "/fit", fit("gaussian", 2, long)},
		{"held out", "", "/fit", fit("gaussian", 2, long+`, "validation_fraction": 0.3, "refit": true`)},
		{"bootstrap", "", "/fit", fit("poisson", 1, some(50_000, upTo(9))+`, "n_bootstrap": 8`)},
		{"many replicates", "", "/fit", fit("poisson", 1, some(10, rows(40, upTo(9)))+`, "n_bootstrap": 5000`)},
		{"uncertainty", "", "/fit", fit("poisson", 2, some(200, rows(120, upTo(9)))+`, "n_restarts": 1, "include": ["uncertainty"]`)},
		{"uncertainty of a stored model", gaussian, "/uncertainty", "{" + some(1000, number) + "}"},
		{"uncertain forecast", withErrors, "/forecast", `{"include": ["uncertainty"], "n_draws": 500, "quantiles": [], "horizon": ` + fmt.Sprint(300*n) + ", " +
			some(500, number) + covariates("covariates", 500) + covariates("future_covariates", 300) + "}"},
		{"uncertain effects", withErrors, "/effects", `{"include": ["uncertainty"], "n_points": 3000}`},
		{"short sequences", "", "/fit", fit("gaussian", 2, short+`, "validation_fraction": 0.3`)},
		{"many states", "", "/fit", fit("gaussian", 48+8*n, some(1000, number)+`, "n_restarts": 2`)},
		{"range", "", "/fit", fit("gaussian", 2, some(4800, rows(6, number))+`, "state_range": {"min": 1, "max": 12}`)},
		{"many restarts", "", "/fit", fit("gaussian", 8, `"observations": `+listOf(100, number)+fmt.Sprintf(`, "n_restarts": %d`, 100*n))},
		{"wide", "", "/fit", fit("gaussian", 3, some(300, rows(32+8*n, number)))},
		{"gaps", "", "/fit", fit("gaussian", 2, some(2000, rows(16, gappy))+`, "n_restarts": 1`)},
		{"alphabet", "", "/fit", fit("discrete", 4, some(10_000, upTo(5000*n)))},
		{"distinct counts", "", "/fit", fit("poisson", 4, some(10_000, upTo(1e9))+`, "n_restarts": 2`)},
		{"repeated rows", "", "/fit", fit("poisson", 8, some(40_000, rows(10, upTo(2)))+`, "n_restarts": 2`)},
		{"multinomial", "", "/fit", fit("multinomial", 4, some(10_000, rows(8, upTo(9))))},
		{"mixture", "", "/fit", fit("gaussian", 2, some(10_000, rows(2, number))+`, "n_components": 16, "n_restarts": 1`)},
		{"lags", "", "/fit", fit("gaussian", 2, some(10_000, rows(4, number))+`, "ar_order": 12, "n_restarts": 1`)},
		{"regression", "", "/fit", fit("gaussian", 2, some(10_000, rows(4, gappy))+regressed(10_000))},
		{"regression of counts", "", "/fit", fit("negative_binomial", 2, some(10_000, rows(4, upTo(9)))+regressed(10_000))},
		{"regression with zeros", "", "/fit", fit("gamma", 2, some(50_000, positiveOrZero)+regressed(50_000))},
		{"logit", "", "/fit", fit("gaussian", 3, some(20_000, number)+switching+covariates("covariates", 20_000))},
		{"logit of many states", "", "/fit", fit("gaussian", 10, some(1000, number)+switching+covariates("covariates", 1000))},
		{"stationary logit", "", "/fit", fit("gaussian", 3, `"start_type": "stationary", "sequences": `+listOf(2000*n, rows(2, number))+switching+
			fmt.Sprintf(`, "covariates": {"x": %s, "site": %s}`, listOf(2000*n, rows(2, number)), listOf(2000*n, rows(2, upTo(sites)))))},
		{"held-out covariates", "", "/fit", fit("gaussian", 2, some(20_000, number)+switching+covariates("covariates", 20_000)+
			`, "emission_covariates": ["x", "factor(site)"], "validation_fraction": 0.3, "refit": true`)},
		{"symbol chain", "", "/fit", fit("discrete", 2, some(50_000, upTo(4))+`, "ar_order": 5, "n_restarts": 2`)},
		{"many discrete columns", "", "/fit", fit("mixed", 2, some(2100, rows(200, upTo(12)))+`, "n_restarts": 2, "column_types": `+types(200, "discrete"))},
		{"many alphabets", "", "/fit", fit("mixed", 4, some(1000, rows(40, upTo(1000)))+`, "n_restarts": 2, "column_types": `+types(40, "discrete"))},
		{"many columns of counts", "", "/fit", fit("negative_binomial", 2, some(1000, rows(100, upTo(50)))+`, "n_restarts": 2`)},
		{"many diagonal columns", "", "/fit", fit("gaussian", 4, some(1000, rows(500, number))+`, "n_restarts": 2, "covariance_type": "diagonal"`)},
		{"many columns, few rows", "", "/fit", fit("gaussian", 8, some(20, rows(1000, number))+`, "n_restarts": 1, "covariance_type": "diagonal"`)},
		{"wide gaps", "", "/fit", fit("gaussian", 1, some(5000, rows(32, gappy))+`, "n_restarts": 1`)},
		{"wide lags", "", "/fit", fit("gaussian", 2, some(2000, rows(40, number))+`, "ar_order": 2, "n_restarts": 3`)},
		{"tied", "", "/fit", fit("gaussian", 8, some(1000, rows(48, number))+`, "n_restarts": 2, "covariance_type": "tied"`)},
		{"Student-t", "", "/fit", fit("student_t", 3, some(5000, rows(12, gappy))+`, "n_restarts": 2`)},
		{"diagonal Student-t", "", "/fit", fit("student_t", 2, some(2000, rows(100, number))+`, "n_restarts": 2, "covariance_type": "diagonal"`)},
		{"weibull with zeros", "", "/fit", fit("weibull", 3, some(10_000, rows(20, positiveOrZero))+`, "n_restarts": 2`)},
		{"gamma", "", "/fit", fit("gamma", 3, some(10_000, rows(20, positive))+`, "n_restarts": 2`)},
		{"wide mixture", "", "/fit", fit("gaussian", 2, some(2000, rows(50, number))+`, "n_components": 8, "n_restarts": 2, "covariance_type": "diagonal"`)},
		{"range of alphabets", "", "/fit", fit("discrete", 2, some(5000, upTo(2000))+`, "state_range": {"min": 1, "max": 5}, "n_restarts": 2`)},
		{"held-out columns", "", "/fit", fit("mixed", 2, some(3000, rows(50, upTo(12)))+`, "n_restarts": 2, "validation_fraction": 0.2, "refit": true, "column_types": `+types(50, "discrete"))},
		{"partly labelled alphabet", "", "/fit", fit("discrete", 8, some(20_000, upTo(20_000))+`, "n_restarts": 2, "labels": `+listOf(20_000*n, func(i int) string { return []string{"null", upTo(8)(i)}[i%2] }))},
		{"search of an alphabet", "", "/fit", patiently(fit("discrete", 4, some(2000, upTo(1000))+`, "labels": `+listOf(2000*n, func(i int) string { return []string{"null", upTo(4)(i)}[i%2] })))},
		{"dwell times of an alphabet", "", "/fit", fit("discrete", 3, some(600, upTo(1000))+`, "dwell": "negative_binomial", "n_restarts": 1`)},
		{"alignment", named(gaussian), "/fit", fit("gaussian", 16, some(20_000, number)+`, "n_restarts": 1, "align_to": "old"`)},
		{"alignment to a larger model", named(discrete), "/fit", fit("discrete", 2, some(20_000, upTo(9))+`, "n_restarts": 1, "align_to": "old"`)},
		{"alignment to phases", named(regular), "/fit", fit("poisson", 2, some(20_000, upTo(9))+`, "n_restarts": 1, "align_to": "old"`)},
		{"initial model", named(discrete), "/fit", fit("discrete", 16, some(2000, upTo(9))+`, "initial_params": "old"`)},
		{"import of phases", "", "/models", manyPhases},
		{"decode phases", regular, "/decode", "{" + some(2000, upTo(9)) + `, "include": ["comparison"]}`},
		{"update phases", regular, "/update", "{" + some(2000, upTo(9)) + "}"},
		{"forecast lags", lagged, "/forecast", `{"horizon": 10, "observations": ` + listOf(12, rows(4, number)) + "}"},
		{"import", "", "/models", discrete},
		{"import of zeros", "", "/models", modelOf("poisson", 100, `"rates": `+listOf(100, rows(100*n, upTo(2))))},
		{"score", gaussian, "/score", "{" + long + "}"},
		{"tail probabilities", gaussian, "/score", "{" + some(100_000, number) + `, "include": ["tail_probabilities"]}`},
		{"compare", gaussian, "/compare", "{" + long + `, "models": ["MODEL", "MODEL", "MODEL"]}`},
		{"score symbols", discrete, "/score", "{" + some(10_000, upTo(symbols)) + "}"},
		{"decode", gaussian, "/decode", "{" + long + `, "include": ["comparison"]}`},
		{"drawn paths", gaussian, "/decode", "{" + some(20_000, number) + `, "include": ["paths"], "n_paths": 200}`},
		{"change points", gaussian, "/decode", "{" + long + `, "include": ["change_points"], "n_paths": 5}`},
		{"change points of phases", regular, "/decode", "{" + some(2000, upTo(9)) + `, "include": ["change_points"], "n_paths": 50}`},
		{"decode a logit", logit, "/decode", "{" + some(20_000, number) + covariates("covariates", 20_000) + `, "include": ["comparison"]}`},
		{"decode a regression", regression, "/decode", "{" + some(20_000, number) + covariates("covariates", 20_000) + `, "include": ["comparison"]}`},
		{"diagnose a logit", logit, "/diagnose", "{" + some(20_000, number) + covariates("covariates", 20_000) + "}"},
		{"diagnose a regression", regression, "/diagnose", "{" + some(20_000, number) + covariates("covariates", 20_000) + "}"},
		{"forecast a logit", logit, "/forecast", tenSequences + covariates("future_covariates", 10_000) + "}"},
		{"forecast a regression", regression, "/forecast", tenSequences + covariates("future_covariates", 10_000) + "}"},
		{"sample a logit", logit, "/sample", fmt.Sprintf(`{"length": %d%s}`, 30_000*n, covariates("covariates", 30_000))},
		{"sample a regression", regression, "/sample", fmt.Sprintf(`{"length": %d%s}`, 30_000*n, covariates("covariates", 30_000))},
		{"forecast many moves", manyMoves, "/forecast", `{"observations": [1], "covariates": {"x": [0], "site": [0]}, "horizon": 200, "future_covariates": ` + oneSite + "}"},
		{"sample many moves", manyMoves, "/sample", `{"length": 200, "covariates": ` + oneSite + "}"},
		{"effects of a logit", logit, "/effects", `{"covariate": "x", "n_points": 3000}`},
		{"effects of a regression", regression, "/effects", `{"covariate": "x", "n_points": 3000}`},
		{"probabilities", gaussian, "/decode", "{" + some(20_000, number) + `, "include": ["probabilities"]}`},
		{"filter", gaussian, "/filter", `{"sequences": ` + listOf(20_000*n, rows(1, number)) + "}"},
		{"filter as a table", gaussian, "/filter?format=csv", "{" + some(20_000, number) + "}"},
		{"filter as an array", gaussian, "/filter?format=npy", "{" + some(20_000, number) + "}"},
		{"log-densities", gaussian, "/score", "{" + long + `, "include": ["log_densities"]}`},
		{"diagnose", gaussian, "/diagnose", "{" + short + `, "include": ["pseudo_residuals"]}`},
		{"forecast", gaussian, "/forecast", `{"horizon": 1000, "quantiles": [], "sequences": ` + listOf(10*n, rows(1, number)) + "}"},
		{"score continued", gaussian, "/score", "{" + resumed + "}"},
		{"filter continued", gaussian, "/filter", "{" + resumed + "}"},
		{"forecast continued", gaussian, "/forecast", `{"horizon": 1, "quantiles": [], ` + continued(gaussian, 10_000*n) + "}"},
		{"score from the long run", banded, "/score", `{"start": "long_run", "observations": [1]}`},
		{"sample from the long run", banded, "/sample", `{"start": "long_run", "length": 1}`},
		{"grouped table", gaussian, "/decode?format=csv&columns=x&group=g&index=i", "g,i,x\n" + lines(50_000*n, func(i int) string { return fmt.Sprintf("%d,row %d,1", i/2, i) })},
		{"labelled alphabet", "", "/fit", fit("discrete", 16, some(10_000, upTo(5000*n))+`, "labels": `+listOf(10_000*n, upTo(16)))},
		{"path of a fit", "", "/fit?emission_type=gaussian&labels=k&include=states,segments&index=i&wait=600",
			"chr,start,end,i,k,x\n" + lines(50_000*n, func(i int) string { return fmt.Sprintf("1,%d,%d,row %d,%d,%s", 9*i, 9*i+5, i, i%2, number(i)) })},
		{"many groups", "", "/fit?emission_type=gaussian&n_hidden_states=2&max_iterations=2&n_restarts=1&per_group=true&group=g&wait=600",
			"g,x\n" + lines(5000*n, func(i int) string { return fmt.Sprintf("g%d,%s", i%250, number(i)) })},
		{"large groups", "", "/fit", fit("gaussian", 2, `"per_group": true, "sequences": `+listOf(3, rows(30_000*n, number)))},
		{"confusion", gaussian, "/decode?labels=k", "k,x\n" + lines(5000*n, func(i int) string { return fmt.Sprintf("label %d,1.5", i) })},
		{"wide table", "", "/tables", lines(12, func(int) string { return strings.Repeat("a,", 16_000) + "1" })},
		{"UTF-16", gaussian, "/score", "\xff\xfe" + strings.Repeat("1\x00\n\x00", 200_000*n)},
		{"records", "", "/tables", lines(50_000*n, func(i int) string { return fmt.Sprintf(">%d\nAC", i) })},
		{"sample", gaussian, "/sample", fmt.Sprintf(`{"length": %d}`, 300_000*n)},
	} {
		t.Run(c.name, func(t *testing.T) {
			memory := budget.New(1 << 40)
			s, target := newTestServer(t, roomy(memory)), c.path+"?wait=3600"
			if c.model == withErrors {
				target = "/models/" + call[api.Job](s, "POST /fit", withErrors, 200).Result.ModelID.String() + c.path
			} else if c.path == "/compare" {
				target, c.body = c.path, strings.ReplaceAll(c.body, "MODEL", strings.TrimPrefix(s.store(c.model), "/models/"))
			} else if c.model != "" && c.path == "/fit" {
				s.store(c.model)
			} else if c.model != "" {
				target = s.store(c.model) + c.path
			} else if c.path != "/fit" {
				target = c.path
			}
			peak := 0
			for try := 0; try < 20 && peak < minPeak; try++ { // a busy machine may give no look at a short fit
				peak = peakHeap(t, s, target, c.body)
			}
			if peak < minPeak {
				t.Fatalf("the peak was only %d bytes, which tests no estimate", peak)
			}
			s.backend.Close()
			if memory.Reserved() != 0 {
				t.Errorf("%d bytes are still reserved", memory.Reserved())
			}
			tight := newTestServer(t, roomy(budget.New(peak)), func(c *Config) { c.Service.Backend = s.backend })
			refusal := tight.upload(target, c.body)
			problem := decoded[api.Problem](tight, refusal, refusal.Code)
			t.Logf("peak %.1f MiB; %s", float64(peak)/(1<<20), problem.Detail)
			if problem.Code != budget.Exceeded && problem.Code != codeBodyTooLarge {
				t.Errorf("a budget of %d bytes gave %+v", peak, problem)
			}
		})
	}
}

func TestQueuedJobsHoldMemoryUntilTheyEnd(t *testing.T) {
	memory := budget.New(256 << 20)
	s := newTestServer(t, roomy(memory))
	id := call[api.Job](s, "POST /fit?wait=0", endlessFit, 202).ID.String()
	held := memory.Reserved()
	others := memory.Hold(memory.Total() - 2*held + 1)
	refusal := s.send("POST /fit?wait=0", endlessFit)
	if problem := decoded[api.Problem](s, refusal, 429); problem.Code != budget.Busy || refusal.Header().Get("Retry-After") == "" {
		t.Errorf("got %+v with %v", problem, refusal.Header())
	}
	call[api.Job](s, "DELETE /jobs/"+id, "", 200)
	call[api.Job](s, "POST /fit?wait=0", endlessFit, 202)
	others.Release()
}

// stalling reports what is reserved at the moment when it has no more to give.
type stalling struct {
	io.Reader
	memory   *budget.Budget
	reserved int
}

func (s *stalling) Read(bytes []byte) (int, error) {
	s.reserved = s.memory.Reserved()
	return s.Reader.Read(bytes)
}

func TestDeclaredLengthAloneHoldsLittle(t *testing.T) {
	memory := budget.New(1 << 30)
	s := newTestServer(t, roomy(memory))
	header := bytes.Replace(array(""), []byte("False, 'shape': (0,)}"), []byte("False,'shape':(99999999,)}"), 1)
	header[8] = byte(len(header) - 10)
	for media, start := range map[string][]byte{mediaJSON: []byte(`{"observations": [1, `), mediaNPY: header} {
		body := &stalling{Reader: bytes.NewReader(start), memory: memory}
		request := httptest.NewRequest(http.MethodPost, s.store(coin)+"/score", body)
		request.Header.Set("Content-Type", media)
		request.ContentLength = int64(len(start)) + 99999999
		if problem := decoded[api.Problem](s, s.serve(request), 400); body.reserved > 512<<10 || !strings.Contains(problem.Detail, "cut short") {
			t.Errorf("%s held %d bytes, and got %+v", media, body.reserved, problem)
		}
	}
}
