package fault

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Mention is a place where a message names a field of a request. The command line puts a flag there, and the page a label.
//
// Messages write advice as field=value, in a clause after the first semicolon. Settings that go together are joined by "with"
// or "and", as in "; try emission_type=mixed with column_types=gamma,von_mises". Since mentions are found in the text,
// stored messages have them too.
type Mention struct {
	Field      string
	Value      string // as a query takes it, or empty if only the field is named
	Start, End int    // bytes of the message, including any value
	Remedy     int    // from 1, and shared by settings that go together; 0 if this is not advice
}

const quotedPattern = `"(?:\\.|[^"\\])*"`

var (
	// token matches what a message quotes of a user's text, a path, or a word.
	token = regexp.MustCompile(quotedPattern + `|\B/[a-z.]*[a-z]|[\w-]+|; `)
	// item matches one of the values of a list, with the sign before it.
	item = regexp.MustCompile(`^[=,](` + quotedPattern + `|[\w.+-]*\w)`)

	// A field whose name is a plain word, such as index, is told from that word by what stands around it.
	beforeField = regexp.MustCompile("(?:`|\\b(?:[Ss]end|[Pp]ass|see|check|try|in|choose with|empty|their)\\s)$")
	nextInList  = regexp.MustCompile(`^(?:,|,? and|,? or) $`)
	clauseStart = regexp.MustCompile(`(?:^|[;,:] |, (?:and|so) )$`)
	afterField  = regexp.MustCompile(`^(?:[:\[]| (?:is|has|must|needs|names|chooses|labels|splits|says|gives|would|(?:and|or) [a-z]+_))`)
	notAField   = regexp.MustCompile(`^(?:order|\w+ \d)`) // as "in order" and "in columns 1 and 2"
)

// unmistakable are the plain words that messages use for nothing but their fields.
var unmistakable = []string{"delimiter", "stickiness", "pseudocounts", "regularization", "horizon"}

// Mentions finds those of a message, in order. What is in quotes is the user's own text, and has none.
func Mentions(text string, isField func(name string) bool) (found []Mention) {
	var last Mention
	remedies, advising := 0, false
	for _, at := range token.FindAllStringIndex(text, -1) {
		word := text[at[0]:at[1]]
		advising = advising || word == "; "
		if at[0] < last.End || !isField(word) {
			continue
		}
		between := text[last.End:at[0]]
		if !namesField(text, at[0], at[1], last.Field != "" && last.Value == "" && nextInList.MatchString(between)) {
			continue
		}
		value, length := readValue(text[at[1]:])
		m := Mention{Field: word, Value: value, Start: at[0], End: at[1] + length}
		if advising && value != "" {
			if last.Remedy == 0 || between != " with " && between != " and " {
				remedies++
			}
			m.Remedy = remedies
		}
		found, last = append(found, m), m
	}
	return found
}

// namesField reports whether a word that is the name of a field stands for it here.
func namesField(text string, start, end int, followsField bool) bool {
	const context = 48 // bytes, which hold any cue
	before, word, after := text[max(start-context, 0):start], text[start:end], text[end:]
	switch {
	case strings.HasSuffix(before, "=") || strings.HasSuffix(before, "."): // a value, or a part of another field
		return false
	case strings.Contains(word, "_") || strings.HasPrefix(after, "="):
		return true
	case clauseStart.MatchString(before) && afterField.MatchString(after):
		return true
	}
	return (followsField || beforeField.MatchString(before)) && !notAField.MatchString(text[start:]) || slices.Contains(unmistakable, word)
}

// readValue reads any =value that a text begins with, and gives its length there. Quoted items become those of a CSV record.
func readValue(text string) (value string, length int) {
	var items []string
	for sign := "="; strings.HasPrefix(text[length:], sign); sign = "," {
		match := item.FindStringSubmatch(text[length:])
		if match == nil {
			break
		}
		if unquoted, err := strconv.Unquote(match[1]); err == nil {
			match[1] = `"` + strings.ReplaceAll(unquoted, `"`, `""`) + `"`
		}
		items = append(items, match[1])
		length += len(match[0])
	}
	return strings.Join(items, ","), length
}
