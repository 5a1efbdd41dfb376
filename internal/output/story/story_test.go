package story_test

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/output/story"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// tell returns the story of an invariant's violation, or of the whole run if that holds.
func tell(t *testing.T, sc *scenario.Scenario, seed uint64, invariant sim.Invariant, all bool) string {
	t.Helper()
	entry, err := designs.Find(sc.Design.Name)
	if err != nil {
		t.Fatal(err)
	}
	run := sim.Options{Seed: seed}
	result, err := sim.Run(t.Context(), sc, entry.Design, run)
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	options := story.Options{Violation: story.Choose(result, invariant), All: all}
	if err := story.Tell(t.Context(), &text, sc, entry.Design, run, options); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func tellText(t *testing.T, text string, invariant sim.Invariant) string {
	t.Helper()
	told := tell(t, simtest.Parse(t, text), 1, invariant, false)
	return told
}

func lastLine(told string) string {
	told = strings.TrimSpace(told)
	return told[strings.LastIndex(told, "\n")+1:]
}

var markedLine = regexp.MustCompile(`(?m)^ .* \* (.*)$`)

func marked(told string) string {
	var lines []string
	for _, match := range markedLine.FindAllStringSubmatch(told, -1) {
		lines = append(lines, match[1])
	}
	slices.Sort(lines)
	return strings.Join(lines, " | ")
}

func mustTell(t *testing.T, told string, want bool, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(told, phrase) != want {
			t.Errorf("is %q told? want %v:\n%s", phrase, want, told)
		}
	}
}

func TestShrunkOverdraftsEndWithWhoCountedWhat(t *testing.T) {
	const twice = " So 1 of a's budget is counted twice: "
	for name, want := range map[string]struct{ ending, marked string }{
		"reservation-timeout": {
			"b has received 1 from a, but a has taken 1 of it back." + twice + "by a and by b.",
			"a takes back 1 from b | b takes in 1 from a",
		},
		"naive-lww": {"b gained 2, while a gave up only 1." + twice + "both times by b.", ""},
		"naive-max": {"b gained 1, while a gave up nothing." + twice + "by b and a.", ""},
		"borrower-writes": {
			"b has received 1 from a, but a has given it nothing." + twice + "by a and by b.",
			"a is asked to spend 1 | b takes in 1 from a",
		},
		"answer-before-sync": {
			"a has served 1 and holds 1, but was given only 1." + twice + "by a before its crash, and by a again after its restart.",
			"a is asked to spend 1 | a restarts from its disk",
		},
		"send-before-sync": {
			"b has received 1 from a, but a has forgotten in a crash that it gave 1 of it." + twice + "by a and by b.",
			"a gives 1 to b | a has forgotten giving 1 to b",
		},
		"add-deltas": {"b has received 2 from a, but a has given it only 1, in a message that arrived twice." + twice + "both times by b.", ""},
		"reuse-identity": {
			"a#2 has served 0 and holds 1, but was given nothing." + twice + "by a before its disk was replaced, and by a#2 after.",
			"a is asked to spend 1 | a restarts with its disk wiped, and is told that it is now a#2",
		},
		"optimistic": {
			"From the start, a could spend 1 more than its budget. So 1 of b's budget is counted twice: by b and a.",
			"a is asked to spend 1 | b is asked to spend 1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			sc, err := scenario.Load(filepath.Join("..", "..", "..", "testdata", "shrunk", name+"-floor.yaml"))
			if err != nil {
				t.Fatal(err)
			}
			told := tell(t, sc, 1, sim.Floor, false)
			if lastLine(told) != want.ending || marked(told) != want.marked {
				t.Errorf("want %q marked, and the ending %q:\n%s", want.marked, want.ending, told)
			}
			if strings.Count(told, "the spend of 1 is served") != 2 || strings.Count(told, "\n") > 40 {
				t.Errorf("want both spends in 40 lines:\n%s", told)
			}
			mustTell(t, told, true, "Clients were served 2, where only 1 ever existed: 1 too much.")
			mustTell(t, told, want.marked != "", "* marks")
		})
	}
}

const concurrentBorrow = `
	initial: 40
	replicas: {a: 0, b: 30, c: 0, far: 10}
	design: naive-lww
	network: {links: [{between: [a, b]}, {between: [b, c]}]}
	script:
	  - {at: 0s, replica: far, spend: 7}
	  - {at: 1s, replica: a, spend: 20}
	  - {at: 1s, replica: c, spend: 20}
	  - {at: 2s, replica: b, spend: 9}`

func TestOnlyTheCausalPastIsTold(t *testing.T) {
	told := tellText(t, concurrentBorrow, sim.Rights)
	mustTell(t, told, false, "spend 7", "spend 9", "disk")
	mustTell(t, told, true, "a gained 20 and c gained 20, while b gave up only 20. So 20 of b's budget is counted twice: by a and c.")
	if want := `a → b: "set your budget to 10" | c → b: "set your budget to 10"`; marked(told) != want {
		t.Errorf("want %s marked:\n%s", want, told)
	}
	all := tell(t, simtest.Parse(t, concurrentBorrow), 1, sim.Rights, true)
	mustTell(t, all, true, "far is asked to spend 7", "b is asked to spend 9", "b writes to its disk", lastLine(told))
}

func TestALongStoryKeepsItsCauseAndItsEnd(t *testing.T) {
	told := tellText(t, `
		initial: 1000
		replicas: [a]
		design: reuse-identity
		duration: 100s
		workload: [{rate: 20/s, spend: 1}]
		script: [{at: 20s, wipe: a}]`, sim.Floor)
	mustTell(t, told, true, "* a restarts with its disk wiped", "✗ floor breaks", "The first excess arose at step ")
	if strings.Count(told, "lines left out") != 2 || strings.Count(told, "\n") > 100 {
		t.Errorf("want two gaps, and 100 lines at most:\n%s", told)
	}
}

func TestSwarmFailuresAreExplained(t *testing.T) {
	causes := map[string]string{
		"answer-before-sync": "was served, before its write of step", "send-before-sync": `", before its write of step`,
		"add-deltas": "arrived twice", "reuse-identity": "before its disk was replaced",
	}
	for _, entry := range designs.All() {
		for seed, left := uint64(1), 3; !entry.Safe && left > 0 && seed <= 1000; seed++ {
			sc := entry.Enter(sim.Swarm(seed), seed)
			if result, err := sim.Run(t.Context(), sc, entry.Design, sim.Options{Seed: seed}); err != nil || !result.Broke(sim.Rights) {
				continue
			}
			left--
			told := tell(t, sc, seed, sim.Rights, false)
			if !strings.Contains(lastLine(told), " is counted ") || !strings.Contains(told, causes[entry.Name]) || strings.Count(told, "\n") > 120 {
				t.Errorf("%s, seed %d:\n%s", entry.Name, seed, told)
			}
		}
	}
}

// With a disk that takes no time, the replicas' starts are steps of their own.
func TestAFaultFromTheStart(t *testing.T) {
	for _, sync := range []string{"0s", "1ms"} {
		told := tellText(t, "initial: 10\nreplicas: [a, b]\ndesign: optimistic\ndisk: {sync: "+sync+"}", sim.Rights)
		mustTell(t, lastLine(told), true, "From the start, a ", "counted twice")
	}
}

func TestNoMoreIsCountedTwiceThanExists(t *testing.T) {
	for replicas, want := range map[string]string{"{a: 6, b: 4, c: 0}": "the 10 of a and b", "{a: 0, b: 10, c: 0}": "the 10 of b"} {
		told := tellText(t, "initial: 10\ndesign: optimistic\ndisk: {sync: 0s}\nreplicas: "+replicas+"\nscript: [{at: 1s, replica: a, spend: 1}]", sim.Rights)
		mustTell(t, lastLine(told), true, "So "+want+" is counted several times over.")
	}
}

func TestAnIdentityThatHasEndedHoldsNothing(t *testing.T) {
	told := tellText(t, `{initial: 10, replicas: [a], design: reuse-identity,
  script: [{at: 1s, wipe: a}, {at: 2s, replica: a, spend: 4}, {at: 3s, wipe: a}]}`, sim.Rights)
	mustTell(t, told, true, "a#2 had served 4 and held 6", "a#3 has served 0 and holds 10, but was given nothing. So 10 of a's budget")
}

func TestAViolationThatIsNoSumEndsWithItsDetail(t *testing.T) {
	told := tellText(t, `
		initial: 5
		replicas: {a: 5, b: 0}
		design: add-deltas
		script: [{at: 0s, drop: transfer, from: a, to: b}, {at: 0s, replica: a, grant: 5, to: b}]`, sim.Converged)
	mustTell(t, told, true, `a → b: "+5" is lost`)
	mustTell(t, lastLine(told), true, "converged broke: ", "5 is still in transit from a to b")
}

func TestAPassingRunIsToldWhole(t *testing.T) {
	told := tellText(t, `
		initial: 10
		replicas: [a, b]
		script:
		  - {at: 1s, replica: a, spend: 8}
		  - {at: 2s, partition: [[a]]}
		  - {at: 3s, replica: a, spend: 1}
		  - {at: 6s, heal: true}
		  - {at: 7s, pause: b}
		  - {at: 8s, resume: b}
		  - {at: 9s, replica: b, clock_jump: -5s}
		  - {at: 9s, replica: b, clock_drift: 2%}`, "")
	mustTell(t, told, true, "b gives 3 to a", "a takes in 3 from b", "partition: a | b", "enough existed, but out of its reach",
		"the partition heals", "b is paused", "b resumes", "b's wall clock jumps by -5s", "b's clocks now drift by +2%")
	mustTell(t, told, false, "✗", "disk", "left out")
}

func TestManyReplicasGetNoColumns(t *testing.T) {
	told := tellText(t, "initial: 500\nreplicas: 50\nscript: [{at: 1s, replica: r7, spend: 4}]", "")
	mustTell(t, told, true, "r7 is asked to spend 4  [r7 holds 6]")
	mustTell(t, told, false, "r49")
}

func TestChooseTakesTheGravestOfOneStory(t *testing.T) {
	for _, c := range []struct {
		floorStep   int64
		asked, want sim.Invariant
	}{{20, "", sim.Floor}, {5000, "", sim.Rights}, {5000, sim.Floor, sim.Floor}, {20, sim.Rights, sim.Rights}, {20, sim.Answered, ""}} {
		var got sim.Invariant
		result := &sim.Result{Violations: []sim.Violation{{Invariant: sim.Rights, Step: 10}, {Invariant: sim.Floor, Step: c.floorStep}}}
		if v := story.Choose(result, c.asked); v != nil {
			got = v.Invariant
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
