package main

import (
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hmmd/hmmd/internal/command"
)

// shipped returns the text of the README, the docs, the Dockerfile and the deployments, by path.
func shipped(t *testing.T) map[string]string {
	texts := map[string]string{}
	for _, top := range []string{"README.md", "docs", "Dockerfile", "deployments"} {
		err := fs.WalkDir(os.DirFS(root), top, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
				texts[name] = page(t, name)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return texts
}

// mentions returns what the pattern's last group matches in the text.
func mentions(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[len(match)-1])
	}
	return found
}

// namedFlag matches `--flag`, `hmmd --flag` and "/hmmd", "--flag", but not a flag after another program's name.
const namedFlag = "(?:`|`hmmd |/hmmd\", \")--([a-z-]+)"

func TestEveryFlagIsDocumentedAndAVariable(t *testing.T) {
	documented := mentions(namedFlag, strings.Join(slices.Collect(maps.Values(shipped(t))), "\n"))
	for _, flag := range newParser(new(flags)).Model.Flags {
		want := []string{"HMMD_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))}
		if slices.Contains([]string{"help", "version", "health-check", "import-models", "attached"}, flag.Name) {
			want = nil // a stray variable must not keep the service from starting
		}
		if !slices.Equal(flag.Envs, want) || !slices.Contains(documented, flag.Name) {
			t.Errorf("--%s has the variables %v, or is not in the manual", flag.Name, flag.Envs)
		}
	}
}

func TestEveryFlagAndVariableThatIsNamedExists(t *testing.T) {
	known := append(command.Flags(), mentions(`KEY_VARIABLE = "(\w+)"`, page(t, "api/python/src/hmmd/_client.py"))...)
	for _, flag := range newParser(new(flags)).Model.Flags {
		known = append(append(known, flag.Name), flag.Envs...)
	}
	for name, text := range shipped(t) {
		for _, setting := range append(mentions(`HMMD_[A-Z_]+`, text), mentions(namedFlag, text)...) {
			if !slices.Contains(known, setting) {
				t.Errorf("%s names %s", name, setting)
			}
		}
	}
}

func TestEveryMetricThatIsNamedIsServed(t *testing.T) {
	need(t, "curl")
	// A metric with labels is served only once it has counted something. On one connection, the fit is counted first.
	output, err := runShell(t, start(t), "curl -f 127.0.0.1:8080/fit -d @examples/nile.json -o /dev/null --next -f 127.0.0.1:8080/metrics")
	if err != nil {
		t.Fatal(err)
	}
	served := mentions(`(?m)^(?:# TYPE )?(\w+)`, string(output))
	for name, text := range shipped(t) {
		for _, metric := range mentions(`\b(?:hmmd|process|go)_\w+`, text) {
			if !slices.Contains(served, metric) {
				t.Errorf("%s names %s", name, metric)
			}
		}
	}
}

func TestEveryAlertIsTestedAndDocumented(t *testing.T) {
	alerts := mentions(`alert: (\w+)`, page(t, "deployments/prometheus/alerts.yml"))
	slices.Sort(alerts)
	for _, name := range []string{"deployments/test/alerts_test.yml", "docs/running.md"} {
		named := slices.Compact(slices.Sorted(slices.Values(mentions(`Hmmd[A-Z]\w+`, page(t, name)))))
		if len(alerts) == 0 || !slices.Equal(named, alerts) {
			t.Errorf("%s names %v, and the alerts are %v", name, named, alerts)
		}
	}
}

func TestBuildKitIsNamedWhereverItIsNeeded(t *testing.T) {
	for name, text := range shipped(t) {
		if len(mentions(`\$BUILDPLATFORM|docker build`, text)) > 0 && !strings.Contains(text, "BuildKit") {
			t.Errorf("%s does not say that the image needs BuildKit", name)
		}
	}
}
