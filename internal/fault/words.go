package fault

import (
	"fmt"
	"strings"
)

// Noun gives a regular noun in the number that a count calls for.
func Noun(count int, noun string) string {
	if count == 1 {
		return noun
	}
	if stem, found := strings.CutSuffix(noun, "ry"); found {
		return stem + "ries"
	}
	return noun + "s"
}

// Count gives a count with its noun, as "1 state" or "2 entries".
func Count(count int, noun string) string { return fmt.Sprintf("%d %s", count, Noun(count, noun)) }

// List writes the first items, up to a limit, with commas between them, and counts the others.
func List[T any](items []T, limit int, name func(T) string) string {
	var names []string
	for _, item := range items[:min(len(items), limit)] {
		names = append(names, name(item))
	}
	text := strings.Join(names, ", ")
	if len(items) > limit {
		text += fmt.Sprintf(" and %d more", len(items)-limit)
	}
	return text
}

// Names lists a user's names in quotes, and stays short however many or long they are.
func Names(names []string) string {
	const maxNames = 20
	if len(names) == 0 {
		return "none"
	}
	return List(names, maxNames, func(name string) string { return fmt.Sprintf("%.40q", name) })
}
