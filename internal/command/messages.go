package command

import (
	"regexp"
	"slices"
	"strings"
	"sync"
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

var (
	// token matches what the service quotes of a user's text, a clause of advice for a caller by HTTP, a path, or a word.
	token = regexp.MustCompile(`"(?:\\.|[^"\\])*"|; [^;"]*\b(?:GET|POST|PATCH) /[^;"]*|\B/[a-z.]*[a-z]|[\w-]+`)

	// A field whose name is a plain word, such as index, is told from that word by what stands around it.
	beforeField = regexp.MustCompile("(?:`|\\b(?:[Pp]ass|see|check|try|in|choose with|empty|their)\\s|--[a-z-]+(?:,|,? and|,? or) )$")
	clauseStart = regexp.MustCompile(`(?:^|[;,:] |, (?:and|so) )$`)
	afterField  = regexp.MustCompile(`^(?:[:\[]| (?:is|has|must|needs|names|chooses|labels|splits|says|gives|would|(?:and|or) [a-z]+_))`)
	notAField   = regexp.MustCompile(`^(?:order|\w+ \d)`) // as "in order" and "in columns 1 and 2"
)

// commandWords replaces the words that belong to HTTP.
var commandWords = map[string]string{"send": "pass", "Send": "Pass", "body": "file", "/openapi.yaml": "hmmd fit --help"}

// inFlags rewords a text of the service for the command line: fields become flags, and paths commands.
// What is in quotes is the user's own text, and stays as it is.
func inFlags(text string) string {
	const context = 48 // bytes, which hold any cue
	var out strings.Builder
	copied := 0
	for _, at := range token.FindAllStringIndex(text, -1) {
		out.WriteString(text[copied:at[0]])
		word, before := text[at[0]:at[1]], out.String()[max(out.Len()-context, 0):]
		flag, isField := flagsByField()[word]
		switch {
		case isField && namesField(before, word, text[at[1]:]):
			word = flag
		case commandWords[word] != "":
			word = commandWords[word]
		case word[0] == ';':
			word = ""
		case word[0] == '/' && Exists(word[1:]):
			word = "hmmd " + word[1:]
		}
		out.WriteString(word)
		copied = at[1]
	}
	return strings.ReplaceAll(out.String()+text[copied:], "--states (or --states)", "--states")
}

func namesField(before, word, after string) bool {
	switch {
	case strings.HasSuffix(before, "=") || strings.HasSuffix(before, "."): // a value, or a part of another field
		return false
	case strings.Contains(word, "_") || strings.HasPrefix(after, "="):
		return true
	case clauseStart.MatchString(before) && afterField.MatchString(after):
		return true
	}
	return beforeField.MatchString(before) && !notAField.MatchString(word+after) || slices.Contains(unmistakable, word)
}

// unmistakable are the plain words that messages use for nothing but their fields.
var unmistakable = []string{"delimiter", "stickiness", "pseudocounts", "regularization", "horizon"}
