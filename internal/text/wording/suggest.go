package wording

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Suggest is the remedy for a name that is not among known: the nearest of
// them if one is near, and otherwise a list.
func Suggest(name string, known []string) string {
	if nearest, ok := Nearest(name, known); ok {
		return "did you mean " + Quote(nearest) + "?"
	}
	return "use one of " + List(known)
}

// Nearest returns the first of known that the fewest slips of typing turn into
// name, if these are few for its length.
func Nearest(name string, known []string) (nearest string, ok bool) {
	typed := []rune(strings.ToLower(Shorten(strings.TrimSpace(name), 100)))
	fewest := (len(typed)+1)/3 + 1
	for _, candidate := range known {
		if slips := distance(typed, []rune(strings.ToLower(Shorten(candidate, 100)))); slips < fewest {
			nearest = candidate
			fewest = slips
			ok = true
		}
	}
	return nearest, ok
}

// distance counts insertions, deletions, replacements and swaps of neighbours.
func distance(a, b []rune) int {
	older := make([]int, len(b)+1)
	previous := make([]int, len(b)+1)
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range b {
			replace := previous[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}

// List joins names for a message, and counts those that would make it too long.
func List(names []string) string {
	const most = 20
	shown := slices.Clone(names[:min(len(names), most)])
	for i, name := range shown {
		if name == "" || strings.ContainsFunc(name, needsQuotes) {
			shown[i] = Quote(name)
		}
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(names)-most)
	}
	return strings.Join(shown, ", ")
}

func needsQuotes(r rune) bool {
	return r != '-' && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
}

// Join prints the values, with a separator between them.
func Join[T any](values []T, separator string) string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = fmt.Sprint(value)
	}
	return strings.Join(words, separator)
}
