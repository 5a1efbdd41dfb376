package input

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Labels finds names among the labels of a data file. The zero value finds none.
type Labels struct {
	folded []string
	// These give the indexes of the labels with a spelling, a folded one, or a word.
	byExact, byFolded, byWord map[string][]int
}

// NewLabels indexes labels.
func NewLabels(labels []string) Labels {
	l := Labels{make([]string, len(labels)), map[string][]int{}, map[string][]int{}, map[string][]int{}}
	for i, label := range labels {
		l.folded[i] = Fold(label)
		l.byExact[label] = append(l.byExact[label], i)
		l.byFolded[l.folded[i]] = append(l.byFolded[l.folded[i]], i)
		for _, word := range Words(l.folded[i]) {
			if holders := l.byWord[word]; len(holders) == 0 || holders[len(holders)-1] != i {
				l.byWord[word] = append(holders, i)
			}
		}
	}
	return l
}

// Match returns the indexes of the labels that are the name; failing that, that
// fold to it; failing that, that hold it as whole words.
func (l Labels) Match(name string) []int {
	if found := l.byExact[name]; found != nil {
		return found
	}
	folded := Fold(name)
	if found := l.byFolded[folded]; found != nil {
		return found
	}
	words := Words(folded)
	if len(words) == 0 {
		return nil
	}
	rarest := slices.MinFunc(words, func(a, b string) int { return len(l.byWord[a]) - len(l.byWord[b]) })
	return slices.DeleteFunc(slices.Clone(l.byWord[rarest]), func(i int) bool { return !holdsWords(l.folded[i], folded) })
}

// Words returns the words of a label, as [Labels.Match] bounds them.
func Words(label string) []string {
	return strings.FieldsFunc(label, func(r rune) bool { return !inWord(r) })
}

func holdsWords(label, words string) bool {
	for from := 0; words != ""; {
		offset := strings.Index(label[from:], words)
		if offset < 0 {
			break
		}
		start := from + offset
		before, _ := utf8.DecodeLastRuneInString(label[:start])
		after, _ := utf8.DecodeRuneInString(label[start+len(words):])
		if !inWord(before) && !inWord(after) {
			return true
		}
		from = start + 1
	}
	return false
}

// inWord counts hyphens in, so that eu-west is no word of eu-west-2.
func inWord(r rune) bool {
	return r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r)
}
