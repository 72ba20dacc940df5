package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/store/postgres/pgtest"
)

const soakMiB = 256

// launchWithin starts the program under a limit on memory, with room to store far more than that.
func launchWithin(t *testing.T, limitMiB int, storage string) *instance {
	return launchInstance(t, storage, fmt.Sprintf("--memory=%dMiB", limitMiB), "--max-models-mib=8192")
}

func (p *instance) expectPeak(limitMiB int, when string) {
	p.Helper()
	peak := p.memoryMiB("VmHWM")
	p.Logf("%s, the peak is %.0f MiB", when, peak)
	if peak > float64(limitMiB) {
		p.Errorf("that is over %d MiB", limitMiB)
	}
}

// specimen is a kind of model, as the members of a fit's body.
type specimen struct{ options, data string }

func (s specimen) fit() []byte {
	return fmt.Appendf(nil, `{"n_restarts": 1, "max_iterations": 2, %s, "observations": %s}`, s.options, s.data)
}

func (s specimen) call() []byte { return fmt.Appendf(nil, `{"observations": %s}`, s.data) }

func listOf(count int, item func(i int) string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = item(i)
	}
	return "[" + strings.Join(items, ",") + "]"
}

// dailyCycle has 128 phases, so it takes hundreds of times more memory than storage.
var dailyCycle = specimen{
	`"emission_type": "gaussian", "n_hidden_states": 2, "dwell": "negative_binomial"`,
	listOf(480, func(i int) string { return fmt.Sprint(i%24/16*100 + i*i%7) }),
}

func alphabetOf(symbols int) specimen {
	return specimen{`"emission_type": "discrete", "n_hidden_states": 8`, listOf(symbols, func(i int) string { return fmt.Sprintf(`"s%d"`, i) })}
}

// smallSpecimens has every kind of model. Small positive integers suit most of them.
func smallSpecimens() (specimens []specimen) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, family := range hmmtest.All {
		options := map[string]any{"emission_type": family.Type, "n_hidden_states": 2}
		for name, value := range map[string]any{"covariance_type": string(family.Covariance), "n_components": family.Components, "ar_order": family.Order} {
			if value != "" && value != 0 {
				options[name] = value
			}
		}
		if family.Dwell {
			options["dwell"] = "negative_binomial"
		}
		if family.Type == emission.Mixed {
			options["column_types"] = hmmtest.MixedColumns
		}
		cell := func(count int) any { return count }
		switch family.Type {
		case emission.Bernoulli:
			cell = func(count int) any { return count % 2 }
		case emission.Beta, emission.VonMises, emission.WrappedCauchy:
			cell = func(count int) any { return float64(count) / 32 }
		}
		text, _ := json.Marshal(options)
		specimens = append(specimens, specimen{strings.Trim(string(text), "{}"), listOf(200, func(row int) string {
			return listOf(family.Spec().Columns, func(int) string { return fmt.Sprint(cell(1 + row/10%2*20 + random.IntN(9))) })
		})})
	}
	return specimens
}

// largeSpecimens are large in each way that a stored model can be.
func largeSpecimens() []specimen {
	levels := func(i int) string { return fmt.Sprint(i/10%64*10 + i*i%7) }
	return []specimen{
		dailyCycle, alphabetOf(5000), alphabetOf(20_000),
		{`"emission_type": "gaussian", "n_hidden_states": 64`, listOf(2000, levels)},
		{`"emission_type": "gaussian", "n_hidden_states": 2, "include": ["states", "segments"]`, listOf(100_000, levels)},
	}
}

// soak makes calls at random, and remembers the models that they leave.
type soak struct {
	*instance
	mutex    sync.Mutex
	models   []soakedModel // those that no caller is using
	outcomes map[string]int
}

type soakedModel struct {
	specimen
	path, job string
}

// do reports whether a call succeeded. It may be refused only for lack of room.
func (s *soak) do(name string, got answer) bool {
	if got.status >= 300 && got.Code != "memory_busy" && got.Code != "models_full" {
		s.Errorf("%s gave %d: %.300s", name, got.status, got.text)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.outcomes[cmp.Or(got.Code, name)]++
	return got.status/100 == 2
}

func (s *soak) put(m soakedModel) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.models = append(s.models, m)
}

func (s *soak) take(random *rand.Rand) (m soakedModel, found bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.models) == 0 {
		return m, false
	}
	i, last := random.IntN(len(s.models)), len(s.models)-1
	m, s.models[i], s.models = s.models[i], s.models[last], s.models[:last]
	return m, true
}

func (s *soak) fit(kind specimen) {
	if got := s.ask("/fit?wait=600", kind.fit()); s.do("fit", got) && got.Result != nil {
		s.put(soakedModel{kind, "/models/" + got.Result.ModelID.String(), "/jobs/" + got.ID})
	}
}

// step makes a call on a model that was stored at any earlier time.
func (s *soak) step(random *rand.Rand) {
	m, found := s.take(random)
	if !found {
		return
	}
	store := func(name string, got answer) {
		if s.do(name, got) {
			s.put(soakedModel{m.specimen, "/models/" + got.ID, m.job})
		}
	}
	switch random.IntN(6) {
	case 0:
		store("update", s.ask(m.path+"/update", m.call()))
	case 1:
		var stored struct{ Model json.RawMessage }
		if got := s.ask(m.path, nil); s.do("export", got) && json.Unmarshal([]byte(got.text), &stored) == nil {
			store("import", s.ask("/models", stored.Model))
		}
	case 2:
		s.do("score", s.ask(m.path+"/score", m.call()))
	case 3:
		if got := s.ask(m.job, nil); got.status != http.StatusNotFound { // old jobs give way
			s.do("job", got)
		}
	case 4:
		s.do("list", s.ask("/jobs?limit=1000", nil))
		s.do("list", s.ask("/models?limit=1000", nil))
	default:
		_, deleted := s.try(http.MethodDelete, m.path, nil, "")
		s.do("delete", answer{status: map[bool]int{true: 204, false: 500}[deleted]})
		return
	}
	s.put(m)
}

// run has several callers fit each specimen. They then go on, with more of the large ones, until some time has passed.
func (s *soak) run(duration time.Duration) {
	const callers, stepsPerFit = 4, 6
	large := largeSpecimens()
	all := slices.Concat(large, smallSpecimens())
	var running sync.WaitGroup
	for caller := range callers {
		running.Go(func() {
			random, end := rand.New(rand.NewPCG(uint64(caller), 1)), time.Now().Add(duration)
			for i := caller; !s.Failed() && (i < len(all) || time.Now().Before(end)); i += callers {
				s.fit(all[i%len(all)])
				if i >= len(all) {
					s.fit(large[i%len(large)])
				}
				for range stepsPerFit {
					s.step(random)
				}
			}
		})
	}
	running.Wait()
}

// The variable TEST_SOAK, such as 2m, makes each backend's soak longer.
func TestSoakStaysWithinItsMemoryAndRestarts(t *testing.T) {
	duration, err := time.ParseDuration(cmp.Or(os.Getenv("TEST_SOAK"), "1s"))
	hmmtest.OK(t, err)
	for name, prepare := range map[string]func(t *testing.T) string{
		"memory":   func(*testing.T) string { return "--data-dir=" },
		"folder":   func(t *testing.T) string { return "--data-dir=" + t.TempDir() },
		"postgres": func(t *testing.T) string { return "--database-url=" + pgtest.Database(t) },
	} {
		t.Run(name, func(t *testing.T) {
			storage := prepare(t)
			s := &soak{instance: launchWithin(t, soakMiB, storage), outcomes: map[string]int{}}
			s.run(duration)
			s.expectPeak(soakMiB, fmt.Sprint("after ", s.outcomes))
			for _, call := range []string{"fit", "update", "import", "score", "job", "list", "delete"} {
				if s.outcomes[call] == 0 {
					t.Errorf("no %s succeeded", call)
				}
			}
			if name == "memory" {
				return
			}
			s.kill()
			p := launchWithin(t, soakMiB, storage)
			p.expectPeak(soakMiB, "after a restart")
			for _, m := range s.models {
				p.expect(p.ask(m.path+"/score", m.call()), 200, "")
			}
			p.expectPeak(soakMiB, fmt.Sprint("after a call on each of ", len(s.models), " models"))
		})
	}
}

// The tests below would each take well over this if records stayed in memory.
const smallLimitMiB = 96

func TestUpdatesOfADwellModelStayWithinTheLimit(t *testing.T) {
	storage := "--data-dir=" + t.TempDir()
	p := launchWithin(t, smallLimitMiB, storage)
	dwell := strings.Replace(twoLevels, `[[0.9, 0.1], [0.1, 0.9]]`,
		`[[0, 1], [1, 0]], "dwell": {"means": [16, 8], "sizes": [64, 64]}, "evidence": {"rows": [320, 160], "sequences": 1}`, 1)
	path := "/models/" + p.expect(p.ask("/models", []byte(dwell)), 201, "").ID
	for range 300 {
		p.expect(p.ask(path+"/update", []byte(`{"observations": [0, 1, 9]}`)), 201, "")
	}
	p.expectPeak(smallLimitMiB, "after the updates")
	p.kill()
	launchWithin(t, smallLimitMiB, storage).expectPeak(smallLimitMiB, "after a restart")
}

// longSymbols make a large model that is quick to compute.
func longSymbols(count int) string {
	return listOf(count, func(i int) string { return fmt.Sprintf(`"%04000d"`, i) })
}

func TestResultsOfEndedJobsStayWithinTheLimit(t *testing.T) {
	body := specimen{`"emission_type": "discrete", "n_hidden_states": 1`, longSymbols(250)}.fit()
	for name, storage := range map[string]string{"memory": "--data-dir=", "a folder": "--data-dir=" + t.TempDir()} {
		p := launchWithin(t, smallLimitMiB, storage)
		for range 100 {
			p.try(http.MethodDelete, "/models/"+p.expect(p.ask("/fit?wait=600", body), 200, "").Result.ModelID.String(), nil, "")
		}
		p.expectPeak(smallLimitMiB, "in "+name)
	}
}

func TestFolderThatIsLargerThanTheLimitOpens(t *testing.T) {
	folder := t.TempDir()
	p := launchWithin(t, smallLimitMiB, "--data-dir="+folder)
	// Each record is about what the system maps at once, so a reader that touches all of them holds the whole file.
	symbols := longSymbols(20)
	body := fmt.Appendf(nil, `{"emission_type": "discrete", "start": [1], "transition": [[1]], "emission": {"symbols": %s, "probabilities": [%s]}}`,
		symbols, listOf(20, func(int) string { return "0.05" }))
	var paths []string
	for len(paths)*len(symbols) <= smallLimitMiB<<20 {
		paths = append(paths, "/models/"+p.expect(p.ask("/models", body), 201, "").ID)
	}
	p.expectPeak(smallLimitMiB, "after writing it")
	p.kill()

	p = launchWithin(t, smallLimitMiB, "--data-dir="+folder)
	p.expectPeak(smallLimitMiB, "after a restart")
	for _, path := range paths {
		p.expect(p.ask(path+"/score", []byte(`{"observations": [null]}`)), 200, "")
	}
	p.expectPeak(smallLimitMiB, "after a call on each model")
}
