package tune

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/protocol/policy"
)

// gather lists the families to search: those that were named, or else the scenario's own and the safe ones that a report lists.
func (s *search) gather(ctx context.Context) error {
	own, err := s.bench.Own(ctx)
	if err != nil {
		return err
	}
	s.own = s.admit(own)
	names := s.Compare
	named := len(s.Compare) > 0
	if !named {
		if isSafe(own) {
			s.addFamily(own, "")
		}
		for _, row := range compare.DefaultRows() {
			design, _, _ := strings.Cut(row, "/")
			if entry, _ := designs.Find(design); entry.Safe && !slices.Contains(names, design) {
				names = append(names, design)
			}
		}
	}
	for _, name := range names {
		for _, row := range withEachPolicy(name) {
			switch e, err := s.bench.Parse(ctx, row); {
			case err != nil && (named || ctx.Err() != nil):
				return err
			case err != nil:
				s.assume("%s is left out: %v.", row, err)
			case !isSafe(e):
				return fmt.Errorf("%s can oversell, and tune picks only among safe designs; escrowsim report compares it", e.Family())
			default:
				s.addFamily(e, row)
			}
		}
	}
	return nil
}

// isSafe takes a design from outside for safe, until one of its runs fails a check.
func isSafe(e compare.Candidate) bool { return e.Entry().Safe || e.Entry().Name == "" }

// withEachPolicy spells out a design that has budgets and is named without a policy.
func withEachPolicy(name string) (rows []string) {
	design, settings, _ := strings.Cut(name, ":")
	entry, err := designs.Find(strings.TrimSpace(design))
	// Any setting but the split belongs to one policy, which is then the scenario's.
	isForAll := settings == "" || strings.HasPrefix(strings.ToLower(settings), compare.SplitSetting+"=") && !strings.Contains(settings, ":")
	if err != nil || entry.NoBudgets || !isForAll {
		return []string{name}
	}
	policies := []string{policy.OnDemand} // under static, all designs with budgets do the same
	if entry.AllPolicies {
		policies = policy.Names()
	}
	for _, p := range policies {
		rows = append(rows, entry.Name+"/"+p+name[len(design):])
	}
	return rows
}

func (s *search) addFamily(e compare.Candidate, name string) {
	start := s.admit(e)
	if !slices.ContainsFunc(s.families, func(f *family) bool { return f.start == start }) {
		s.families = append(s.families, &family{start: start, members: []*candidate{start}, fixed: strings.ToLower(name)})
	}
}

// admit returns the one candidate that the search has for a choice.
func (s *search) admit(e compare.Candidate) *candidate {
	name := e.String()
	if s.seen[name] == nil {
		s.seen[name] = &candidate{Candidate: e}
	}
	return s.seen[name]
}
