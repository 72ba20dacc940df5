package command

import (
	"regexp"
	"strings"
	"sync"

	"github.com/hmmd/hmmd/internal/fault"
)

// flagsByField has the flag of every field of any command.
var flagsByField = sync.OnceValue(func() map[string]string {
	flags := map[string]string{}
	for _, c := range commands {
		for field := range c.fields() {
			flags[field] = "--" + flagName(field)
		}
	}
	for _, field := range hiddenFlags {
		flags[field] = "--states"
	}
	return flags
})

// token matches what the service quotes of a user's text, a clause of advice for a caller by HTTP, a path, or a word.
var token = regexp.MustCompile(`"(?:\\.|[^"\\])*"|; [^;"]*\b(?:GET|POST|PATCH) /[^;"]*|\B/[a-z.]*[a-z]|[\w-]+`)

// commandWords replaces the words that belong to HTTP.
var commandWords = map[string]string{"send": "pass", "Send": "Pass", "body": "file", "/openapi.yaml": "hmmd fit --help"}

// inFlags rewords a text of the service for the command line: fields become flags, and paths commands.
// What is in quotes is the user's own text, and stays as it is.
func inFlags(text string) string {
	var out strings.Builder
	copied := 0
	for _, m := range fault.Mentions(text, func(name string) bool { return flagsByField()[name] != "" }) {
		out.WriteString(text[copied:m.Start] + flagsByField()[m.Field])
		copied = m.Start + len(m.Field)
	}
	reworded := token.ReplaceAllStringFunc(out.String()+text[copied:], func(word string) string {
		switch {
		case commandWords[word] != "":
			return commandWords[word]
		case word[0] == ';':
			return ""
		case word[0] == '/' && Exists(word[1:]):
			return "hmmd " + word[1:]
		}
		return word
	})
	return strings.ReplaceAll(reworded, "--states (or --states)", "--states")
}
