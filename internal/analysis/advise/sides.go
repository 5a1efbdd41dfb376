package advise

import (
	"fmt"
	"slices"
	"strings"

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
			replica, used, err := findReplica(sc, names, parts)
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

// findReplica takes the most parts that spell a name. Failing that, the first may
// stand for one as it would in a scenario.
func findReplica(sc *scenario.Scenario, names, parts []string) (replica, used int, err error) {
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
	matches := sc.MatchReplicas(name)
	switch len(matches) {
	case 0:
		return 0, 0, fmt.Errorf("there is no replica %q; %s", name, wording.Suggest(name, names))
	case 1:
		return matches[0], 1, nil
	}
	return 0, 0, fmt.Errorf("%q could be %q or %q; give the whole name", name, names[matches[0]], names[matches[1]])
}
