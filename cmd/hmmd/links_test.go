package main

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hmmd/hmmd/internal/hmmtest"
)

var (
	fencedCode  = regexp.MustCompile("(?ms)^```.*?^```$")
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

// prose returns a Markdown file without its code blocks, whose lines may look like headings or links.
func prose(t *testing.T, name string) string {
	return fencedCode.ReplaceAllString(page(t, name), "")
}

// anchors returns the fragments that GitHub gives to a Markdown file's headings.
func anchors(t *testing.T, name string) (found []string) {
	for _, heading := range mentions(`(?m)^#+ (.*)`, prose(t, name)) {
		words := notInAnchor.ReplaceAllString(strings.ToLower(heading), "")
		found = append(found, strings.ReplaceAll(words, " ", "-"))
	}
	return found
}

func markdownFiles(t *testing.T, folder string) []string {
	names, err := fs.Glob(os.DirFS(root), path.Join(folder, "*.md"))
	hmmtest.OK(t, err)
	if len(names) == 0 {
		t.Fatalf("%s has no Markdown files", folder)
	}
	return names
}

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	for _, name := range slices.Concat(markdownFiles(t, "."), markdownFiles(t, "docs"), markdownFiles(t, "examples")) {
		// A link with a colon is to another site.
		for _, link := range mentions(`\]\(([^):\s]+)\)`, prose(t, name)) {
			file, anchor, _ := strings.Cut(link, "#")
			target := name
			if file != "" {
				target = path.Join(path.Dir(name), file)
			}
			if _, err := os.Stat(path.Join(root, target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", name, link)
			} else if anchor != "" && !slices.Contains(anchors(t, target), anchor) {
				t.Errorf("%s links to %s, which has no such heading", name, link)
			}
		}
	}
}

func TestDocsIndexListsEveryPage(t *testing.T) {
	const index = "docs/README.md"
	for _, name := range markdownFiles(t, "docs") {
		if name != index && !strings.Contains(page(t, index), "]("+path.Base(name)+")") {
			t.Errorf("%s does not list %s", index, name)
		}
	}
}
