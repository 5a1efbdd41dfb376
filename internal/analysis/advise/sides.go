package advise

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// ParseSides reads one side from each list of names, which commas separate. A name
// that holds commas itself is taken whole.
func ParseSides(sc *scenario.Scenario, lists []string) ([][]int, error) {
	var names []string
	for _, replica := range sc.Replicas {
		names = append(names, replica.Name)
	}
	sides, named := make([][]int, len(lists)), map[int]bool{}
	for i, list := range lists {
		for parts := strings.Split(list, ","); len(parts) > 0; {
			replica, used, err := findReplica(names, parts)
			if err != nil {
				return nil, err
			}
			if named[replica] {
				return nil, fmt.Errorf("%q is named twice; put each replica on one side", names[replica])
			}
			sides[i] = append(sides[i], replica)
			named[replica] = true
			parts = parts[used:]
		}
	}
	return sides, nil
}

// findReplica takes the most parts that spell a name. Failing that, the first may be
// whole words of just one name, in any letter case, as in a scenario.
func findReplica(names, parts []string) (replica, used int, err error) {
	const mostParts = 8
	for used = min(len(parts), mostParts); used > 0; used-- {
		replica = slices.Index(names, strings.TrimSpace(strings.Join(parts[:used], ",")))
		if replica >= 0 {
			return replica, used, nil
		}
	}
	name := strings.TrimSpace(parts[0])
	if name == "" {
		return 0, 0, fmt.Errorf("a name is missing; list replicas like %s", strings.Join(names[:min(len(names), 2)], ","))
	}
	wanted := words(name)
	matches := slices.DeleteFunc(slices.Clone(names), func(other string) bool { return words(other) != wanted })
	if len(matches) == 0 {
		matches = slices.DeleteFunc(slices.Clone(names), func(other string) bool { return !strings.Contains(words(other), wanted) })
	}
	switch len(matches) {
	case 0:
		return 0, 0, fmt.Errorf("there is no replica %q; %s", name, wording.Suggest(name, names))
	case 1:
		return slices.Index(names, matches[0]), 1, nil
	}
	return 0, 0, fmt.Errorf("%q could be %q or %q; give the whole name", name, matches[0], matches[1])
}

// words returns a name's words in lower case, each between spaces.
func words(name string) string {
	isGap := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) && r != '-' && r != '_' }
	return " " + strings.Join(strings.FieldsFunc(norm.NFC.String(strings.ToLower(name)), isGap), " ") + " "
}
