package main

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hmmd/hmmd/api"
)

const root = "../.."

// start serves with the default flags, on a free port, until the test ends.
func start(t *testing.T) (address string) {
	var f flags
	if _, err := newParser(&f).Parse([]string{"--workers=2", "--data-dir=" + t.TempDir()}); err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- serve(ctx, listener, &f, slog.New(slog.DiscardHandler)) }()
	t.Cleanup(func() {
		stop()
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})
	return listener.Addr().String()
}

func page(t *testing.T, path string) string {
	text, err := os.ReadFile(root + "/" + path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func need(t *testing.T, programs ...string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not installed", program)
		}
	}
}

// runShell runs documented commands from the repository's root, against the service at address.
func runShell(t *testing.T, address, commands string, variables ...string) ([]byte, error) {
	shell := exec.CommandContext(t.Context(), "sh", "-ec", strings.ReplaceAll(commands, "127.0.0.1:8080", address))
	shell.Dir, shell.Env = root, slices.Concat(os.Environ(), variables, []string{"no_proxy=127.0.0.1"})
	return shell.Output()
}

// documented is what the replies to the documented commands hold between them.
type documented struct {
	ID        string
	Result    *api.FitResult
	Sequences []api.SequenceDecoding
}

// runCommands runs a page's curl commands in order, with the latest model's id in MODEL.
func runCommands(t *testing.T, path string) (replies []documented) {
	need(t, "curl")
	address, model := start(t), ""
	for _, command := range regexp.MustCompile(`(?m)^curl .*(\n  .*)*`).FindAllString(page(t, path), -1) {
		output, err := runShell(t, address, command+" --fail-with-body", "MODEL="+model)
		var reply documented
		if err := cmp.Or(err, json.Unmarshal(output, &reply)); err != nil {
			t.Fatalf("%s\n%v: %s", command, err, output)
		}
		model = cmp.Or(reply.ID, model)
		if reply.Result != nil {
			model = reply.Result.ModelID.String()
		}
		replies = append(replies, reply)
	}
	return replies
}

func TestReadme(t *testing.T) {
	replies := runCommands(t, "README.md")
	nile, decoded, lambda := replies[0].Result, replies[1].Sequences[0].States, replies[3].Result
	if means := nile.Model.Emission.Fields["means"].Values; slices.Min(means) > 900 || slices.Max(means) < 1050 {
		t.Errorf("the Nile's regimes have the means %v", means)
	}
	if !slices.Equal(decoded, make([]int, 8)) {
		t.Errorf("the low years have the states %v", decoded)
	}
	if !lambda.Converged || lambda.NObservations != 48502 || min(lambda.Model.Transition[0][0], lambda.Model.Transition[1][1]) < 0.99 {
		t.Errorf("the genome has no long stretches: %+v", lambda.Model)
	}
}

func TestAPIPage(t *testing.T) {
	if replies := runCommands(t, "docs/api.md"); len(replies) < 4 {
		t.Errorf("found only %d commands", len(replies))
	}
}

func TestNamesPage(t *testing.T) {
	if replies := runCommands(t, "docs/names.md"); len(replies) < 7 {
		t.Errorf("found only %d commands", len(replies))
	}
}

func TestTutorialPrintsWhatItShows(t *testing.T) { checkPrintsWhatItShows(t, "docs/tutorial.md") }

func TestLabelsPagePrintsWhatItShows(t *testing.T) { checkPrintsWhatItShows(t, "docs/labels.md") }

func TestModelsPagePrintsWhatItShows(t *testing.T) { checkPrintsWhatItShows(t, "docs/models.md") }

func TestDiagnosticsPagePrintsWhatItShows(t *testing.T) {
	checkPrintsWhatItShows(t, "docs/diagnostics.md")
}

func TestTimePagePrintsWhatItShows(t *testing.T) { checkPrintsWhatItShows(t, "docs/time.md") }

func TestFilesPagePrintsWhatItShows(t *testing.T) { checkPrintsWhatItShows(t, "docs/files.md") }

func TestCovariatesPagePrintsWhatItShows(t *testing.T) {
	checkPrintsWhatItShows(t, "docs/covariates.md")
}

func TestUncertaintyPagePrintsWhatItShows(t *testing.T) {
	checkPrintsWhatItShows(t, "docs/uncertainty.md")
}

func TestComparingPagePrintsWhatItShows(t *testing.T) { checkPrintsWhatItShows(t, "docs/comparing.md") }

func TestTracksPagePrintsWhatItShows(t *testing.T) { checkPrintsWhatItShows(t, "docs/tracks.md") }

func TestRecipesPrintWhatTheyShow(t *testing.T) { checkPrintsWhatItShows(t, "docs/recipes.md") }

func TestGoExample(t *testing.T) {
	need(t, "go")
	output, err := runShell(t, start(t), "go run ./examples/go http://127.0.0.1:8080")
	if err != nil || string(output) != "1871 to 1898: state 1\n1899 to 1970: state 0\n" {
		t.Errorf("%v: it printed\n%s", err, output)
	}
}

func checkPrintsWhatItShows(t *testing.T, path string) {
	need(t, "curl", "jq")
	blocks := map[string]string{}
	for _, block := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(page(t, path), -1) {
		blocks[block[1]] += block[2]
	}
	if output, err := runShell(t, start(t), blocks["sh"]); err != nil || len(output) == 0 || string(output) != blocks["text"] {
		t.Errorf("%v: it printed\n%s\nbut shows\n%s", err, output, blocks["text"])
	}
}

func TestLimitOfZeroIsRefused(t *testing.T) {
	t.Setenv("HMMD_MAX_STATES", "0")
	if _, err := newParser(new(flags)).Parse(nil); err == nil {
		t.Error("it was accepted")
	}
}
