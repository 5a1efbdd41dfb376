package causal_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/escrowsim/escrowsim/internal/testutil/property"
	"github.com/escrowsim/escrowsim/model/causal"
	"pgregory.net/rapid"
)

// permute calls visit with every order of items.
func permute[E any](items []E, visit func([]E)) {
	var from func(int)
	from = func(fixed int) {
		if fixed == len(items) {
			visit(items)
		}
		for i := fixed; i < len(items); i++ {
			items[fixed], items[i] = items[i], items[fixed]
			from(fixed + 1)
			items[fixed], items[i] = items[i], items[fixed]
		}
	}
	from(0)
}

// latest is the definition of a register: the writes that are before no other.
func latest(writes []causal.Stamped[string]) []causal.Stamped[string] {
	return slices.DeleteFunc(slices.Clone(writes), func(w causal.Stamped[string]) bool {
		return slices.ContainsFunc(writes, func(other causal.Stamped[string]) bool {
			return w.Clock.Compare(other.Clock) == causal.Before
		})
	})
}

func TestMergeLawsHoldInEveryOrder(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		copies := rapid.SliceOfN(anyRegister, 4, 4).Draw(t, "copies")
		var writes []causal.Stamped[string]
		for _, r := range copies {
			writes = append(writes, r.Branches()...)
			wantText(t, r.Merge(r), r.String())
			wantText(t, r.Merge(causal.MvReg[string]{}), r.String())
		}
		all := applied(writes...)
		wantBranches(t, all, latest(writes))
		want := string(must(all.MarshalText()))
		permute(copies, func(p []causal.MvReg[string]) {
			wantText(t, p[0].Merge(p[1]).Merge(p[2]).Merge(p[3]), want)
			wantText(t, p[0].Merge(p[1].Merge(p[2].Merge(p[3]))), want)
			wantText(t, p[0].Merge(p[1]).Merge(p[2].Merge(p[3])).Merge(p[0]), want)
		})
	})
}

func TestApplyInEveryOrder(t *testing.T) {
	writes := []causal.Stamped[string]{
		write("a:1", "overwritten"),
		write("a:2", "x"), write("a:2", "y"), // one id, equal clocks
		write("a:2", "x"), // delivered twice
		write("b:1", "x"), // concurrent, of equal value
		write("a:1,c:1", "z"),
	}
	orders := 0
	permute(writes, func(p []causal.Stamped[string]) {
		orders++
		wantText(t, applied(p...), "mvr1{a:1,c:1=z;a:2=x;a:2=y;b:1=x}")
	})
	if orders != 720 {
		t.Errorf("tried %d orders", orders)
	}
}

// A site is a register together with what it should hold, kept without clocks
// as one bit for each write.
type site struct {
	register           causal.MvReg[int]
	heard, overwritten uint64
}

func (s site) merge(other site) site {
	shipped := must(parse[int](string(must(other.register.MarshalText()))))
	return site{s.register.Merge(shipped), s.heard | other.heard, s.overwritten | other.overwritten}
}

func (s site) check(t *rapid.T) {
	var held uint64
	for _, value := range s.register.Values() {
		held += 1 << value
	}
	if want := s.heard &^ s.overwritten; held != want {
		t.Fatalf("%v holds the writes %b, want %b", s.register, held, want)
	}
}

// Each site writes on the strength of its last read, which merges may since
// have outdated.
func TestSitesHoldExactlyTheWritesThatNoneHasSeen(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var sites, lastRead [3]site
		anySite := rapid.IntRange(0, len(sites)-1)
		for step := range 40 {
			i := anySite.Draw(t, "site")
			s, read := &sites[i], &lastRead[i]
			switch rapid.SampledFrom([]string{"merge", "write", "read"}).Draw(t, "action") {
			case "merge":
				*s = s.merge(sites[anySite.Draw(t, "from")])
			case "read":
				*read = *s
			case "write":
				for _, view := range []*site{s, read} {
					view.register = must(view.register.Set(strconv.Itoa(i), step, read.register.Clock()))
					view.overwritten |= read.heard
					view.heard |= 1 << step
				}
			}
			s.check(t)
		}
		forward, backward := sites[0].merge(sites[1]).merge(sites[2]), sites[2].merge(sites[1]).merge(sites[0])
		forward.check(t)
		wantText(t, backward.register, forward.register.String())
	})
}

func TestCopiesUnderOneIDConverge(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		copies := make([]causal.MvReg[string], 3)
		anyCopy := rapid.IntRange(0, len(copies)-1)
		var writes []causal.Stamped[string]
		for step := range rapid.IntRange(1, 10).Draw(t, "steps") {
			i := anyCopy.Draw(t, "copy")
			if rapid.Bool().Draw(t, "merges") {
				copies[i] = copies[i].Merge(copies[anyCopy.Draw(t, "from")])
				continue
			}
			copies[i] = must(copies[i].Resolve("shared", strconv.Itoa(step)))
			writes = append(writes, copies[i].Branches()...)
		}
		want := copies[0].Merge(copies[1]).Merge(copies[2])
		wantBranches(t, want, latest(writes))
		permute(copies, func(p []causal.MvReg[string]) {
			wantText(t, p[0].Merge(p[1].Merge(p[2])), want.String())
		})
	})
}
