package incidents

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// maxUnknown keeps a column of free text from filling the memory.
const maxUnknown = 200

// everywhere, as a whole cell, stands for all replicas. Among other words it is part of a name, as in Global Accelerator.
const everywhere = "global"

// names finds the replicas that a cell lists.
type names struct {
	replicas []string
	labels   input.Labels
	// exact and folded index the keys of map and the replicas' names. A folded spelling that two share has -1.
	exact, folded map[string]int
	all           []int
	unknown       []string
}

func newNames(o *Options) *names {
	n := &names{replicas: o.Replicas, labels: o.Labels, exact: map[string]int{}, folded: map[string]int{}}
	for replica, name := range o.Replicas {
		n.exact[name] = replica
		n.all = append(n.all, replica)
		if _, shared := n.folded[input.FoldValue(name)]; shared {
			replica = -1
		}
		n.folded[input.FoldValue(name)] = replica
	}
	for _, entry := range o.Map {
		n.exact[entry.Key.Text], n.folded[input.FoldValue(entry.Key.Text)] = entry.Value, entry.Value
	}
	return n
}

// in tries the whole cell first, then its parts between commas, and then their words, since a name may hold spaces.
func (n *names) in(cell string) (replicas []int, mistake *wording.Mistake) {
	if mistake := input.Garbled(cell); mistake != nil {
		return nil, mistake
	}
	parts := []string{cell}
	if _, isWhole := n.find(cell); !isWhole {
		parts = partsOf(cell)
	}
	for _, part := range parts {
		found := n.inPart(part)
		switch {
		case slices.Contains(found, -1):
			return nil, wording.Wrong(wording.Quote(part)+" matches more than one replica", "add it to map")
		case found == nil && len(parts) == 1 && strings.EqualFold(part, everywhere):
			return n.all, nil
		}
		replicas = append(replicas, found...)
	}
	slices.Sort(replicas)
	return slices.Compact(replicas), nil
}

func partsOf(cell string) (parts []string) {
	for part := range strings.FieldsFuncSeq(cell, func(r rune) bool { return strings.ContainsRune(",;|\n[]{}\"'", r) }) {
		part = strings.TrimSpace(part)
		if part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

// phraseBreak sets a name of several words apart from other text, as in "Storage - East US and West Europe."
var phraseBreak = regexp.MustCompile(` (?:[-–&]|and|in) |[/()]|[.:](?: |$)`)

// initial is a letter whose full stop ends no phrase, as in N. Virginia.
var initial = regexp.MustCompile(`((?:^|[ (])\p{Lu}\.) `)

func phrasesOf(part string) []string {
	const unbroken = "$1\u00a0" // which names match as they do a space
	return phraseBreak.Split(initial.ReplaceAllString(part, unbroken), -1)
}

func (n *names) inPart(part string) (replicas []int) {
	if replica, found := n.find(part); found {
		return []int{replica}
	}
	phrases := strings.Fields(part)
	if !slices.ContainsFunc(phrases, n.hasBreakInName) {
		phrases = phrasesOf(part)
	}
	var others []string
	for _, phrase := range phrases {
		if replica, found := n.findPiece(strings.TrimSpace(phrase)); found && strings.TrimSpace(phrase) != "" {
			replicas = append(replicas, replica)
			continue
		}
		for word := range strings.FieldsSeq(phrase) {
			if replica, found := n.findPiece(word); found {
				replicas = append(replicas, replica)
			} else {
				others = append(others, word)
			}
		}
	}
	if replicas == nil && !slices.ContainsFunc(others, isCode) {
		others = []string{part} // a name such as West Europe
	}
	for _, name := range others {
		if len(n.unknown) < maxUnknown && !slices.Contains(n.unknown, name) && !strings.EqualFold(name, everywhere) {
			n.unknown = append(n.unknown, strings.Clone(name))
		}
	}
	return replicas
}

// hasBreakInName reports a name such as eu/1, which is not to be cut.
func (n *names) hasBreakInName(word string) bool {
	_, isName := n.findListed(word)
	return isName && phraseBreak.MatchString(word)
}

// findPiece takes a word or a phrase among others. It names a label only if it is a code, or stands in the label's
// brackets as a city does: West Europe is not North Europe.
func (n *names) findPiece(piece string) (replica int, found bool) {
	if replica, found := n.findListed(piece); found {
		return replica, true
	}
	return onlyOf(slices.DeleteFunc(slices.Clone(n.labels.Match(piece)), func(replica int) bool {
		return !isCode(piece) && !strings.Contains(input.Fold(n.replicas[replica]), "("+input.Fold(piece)+")")
	}))
}

// isCode reports a word such as eu-west-2 or nyc3.
func isCode(word string) bool {
	return strings.ContainsAny(word, "0123456789-_") && strings.ContainsFunc(word, unicode.IsLetter)
}

func (n *names) find(name string) (replica int, found bool) {
	replica, found = n.findListed(name)
	if found || strings.EqualFold(name, everywhere) {
		return replica, found
	}
	return onlyOf(n.labels.Match(name))
}

func (n *names) findListed(name string) (replica int, found bool) {
	replica, found = n.exact[name]
	if !found {
		replica, found = n.folded[input.FoldValue(name)]
	}
	return replica, found
}

// onlyOf returns -1 for several.
func onlyOf(matches []int) (replica int, found bool) {
	if len(matches) == 1 {
		return matches[0], true
	}
	return -1, len(matches) > 1
}

// mentionsEverywhere reports a cell with the word global.
func mentionsEverywhere(cell string) bool {
	return slices.ContainsFunc(input.Words(cell), func(word string) bool { return strings.EqualFold(word, everywhere) })
}
