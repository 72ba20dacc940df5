package main

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hmmd/hmmd/internal/hmmtest"
)

// shellWithProgram runs in a folder that has only the examples, with the real program on its path.
// The service's variables are set, to values that would keep it from starting.
func shellWithProgram(t *testing.T, folder, script string) *exec.Cmd {
	path, err := built()
	hmmtest.OK(t, err)
	shell := exec.CommandContext(t.Context(), "sh", "-ec", script)
	shell.Dir = folder
	shell.Env = []string{
		"PATH=" + filepath.Dir(path) + ":" + os.Getenv("PATH"),
		"HMMD_DATA_DIR=data", "HMMD_DATABASE_URL=nonsense", "HMMD_API_KEYS=", "HMMD_MAX_STATES=1", "HMMD_MEMORY=1",
	}
	return shell
}

func folderWithExamples(t *testing.T) string {
	folder := t.TempDir()
	examples, err := filepath.Abs(root + "/examples")
	hmmtest.OK(t, err)
	hmmtest.OK(t, os.Symlink(examples, folder+"/examples"))
	return folder
}

func shellOutput(t *testing.T, folder, script string) string {
	output, err := shellWithProgram(t, folder, script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s\n%v: %s", script, err, output)
	}
	return string(output)
}

func TestCommandLinePagePrintsWhatItShows(t *testing.T) {
	need(t, "jq", "gzip")
	text := page(t, "docs/command-line.md")
	scripts, shown := mentions("(?s)```sh\n(.*?)```", text), mentions("(?s)```text\n(.*?)```", text)
	if diff := cmp.Diff(strings.Join(shown, ""), shellOutput(t, folderWithExamples(t), strings.Join(scripts, ""))); diff != "" || scripts == nil {
		t.Error(diff)
	}
}

func TestReadmeFitsAFileWithOneCommand(t *testing.T) {
	folder := folderWithExamples(t)
	output := shellOutput(t, folder, mentions(`(?m)^go run \./cmd/(hmmd fit .*)`, page(t, "README.md"))[0])
	if left, _ := os.ReadDir(folder); !strings.Contains(output, "1899  1970") || len(left) != 1 {
		t.Errorf("it left %v, and printed\n%s", left, output)
	}
}

func TestCommandsGiveWhatTheServiceGives(t *testing.T) {
	p, folder := launchInstance(t), folderWithExamples(t)
	object := func(text string) (members map[string]any) {
		hmmtest.OK(t, json.Unmarshal([]byte(text), &members))
		return members
	}
	data := []byte(page(t, "examples/fedfunds.csv"))
	var model string
	for _, c := range []struct{ flags, query string }{
		{"--states 2", "n_hidden_states=2"},
		{"--states 1-3 --no-extend-range --include states --include segments", "state_range=1,2,3&extend_range=false&include=states,segments"},
		{"--states 2 --transform diff --ar-order 1 --missing -9 --index quarter", "n_hidden_states=2&transform=diff&ar_order=1&missing=-9&index=quarter"},
	} {
		got := object(shellOutput(t, folder, "hmmd fit examples/fedfunds.csv --json --save m.json --emission-type gaussian "+c.flags))
		reply := p.ask("/fit?emission_type=gaussian&"+c.query, data, "Content-Type", "text/csv")
		model = "/models/" + reply.Result.ModelID.String()
		got["model_id"] = reply.Result.ModelID.String()
		if diff := cmp.Diff(object(reply.text)["result"], got); diff != "" {
			t.Errorf("%s: %s", c.flags, diff)
		}
	}
	saved, err := os.ReadFile(folder + "/m.json")
	hmmtest.OK(t, err)
	imported := "/models/" + p.ask("/models", saved).ID
	hmmtest.OK(t, os.WriteFile(folder+"/exported.json", []byte(p.ask(model, nil).text), 0o600))
	for name, query := range map[string]string{"decode": "", "score": "", "filter": "", "forecast": "&horizon=10"} {
		for flags, format := range map[string]string{"m.json": "csv", "--json exported.json": "json"} {
			got := shellOutput(t, folder, "hmmd "+name+" "+flags+" examples/fedfunds.csv")
			for _, path := range []string{model, imported} {
				if diff := cmp.Diff(p.ask(path+"/"+name+"?format="+format+query, data, "Content-Type", "text/csv").text, got); diff != "" {
					t.Errorf("%s %s: %s", name, flags, diff)
				}
			}
		}
	}
	if diff := cmp.Diff(p.ask(model+"/sample", []byte(`{"length": 100, "seed": 3}`)).text, shellOutput(t, folder, "hmmd sample m.json --seed 3 --json")); diff != "" {
		t.Error(diff)
	}
}

func TestClosedPipeIsQuiet(t *testing.T) {
	script := "hmmd fit examples/nile.json --save m.json >/dev/null; { hmmd sample m.json --length 100000 || echo $? >&2; } | head -c 0"
	if output := shellOutput(t, folderWithExamples(t), script); output != "141\n" {
		t.Errorf("it printed %q", output)
	}
}

func TestInterruptStopsACommandAndLeavesNoFile(t *testing.T) {
	folder := folderWithExamples(t)
	shell := shellWithProgram(t, folder, "exec hmmd fit examples/lambda.fa --states 9 --convergence-tol 0 --max-iterations 1000000 --save m.json")
	notes, err := shell.StderrPipe()
	hmmtest.OK(t, err)
	hmmtest.OK(t, shell.Start())
	_, err = notes.Read(make([]byte, 1)) // its choices, which come after its outputs are begun
	hmmtest.OK(t, err)
	hmmtest.OK(t, shell.Process.Signal(syscall.SIGINT))
	rest, _ := io.ReadAll(notes)
	_ = shell.Wait() // which reports the exit code
	if left, _ := os.ReadDir(folder); shell.ProcessState.ExitCode() != 130 || len(left) != 1 || bytes.Count(rest, []byte("\n")) != 1 {
		t.Errorf("%v left %v, and printed %s", shell.ProcessState, left, rest)
	}
}

func TestHelpListsTheCommandsAndServeTakesTheFlags(t *testing.T) {
	output := shellOutput(t, t.TempDir(), "unset HMMD_MEMORY HMMD_API_KEYS; hmmd --help; hmmd serve --version; hmmd fitt || echo exit $?")
	for _, want := range []string{"forecast  Predict", "--listen", "\nhmmd ", "exit 2"} {
		if !strings.Contains(output, want) {
			t.Errorf("there is no %q in\n%s", want, output)
		}
	}
}
