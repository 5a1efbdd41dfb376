package scenario

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
)

// The spellings of the constants in step.go, in their order.
var (
	actionNames = []string{
		"spend", "deposit", "grant", "partition", "cut", "heal", "crash", "restart", "pause", "resume",
		"backup", "restore", "wipe", "retry", "clock_jump", "clock_drift", "drop", "duplicate", "delay", "corrupt", "lose",
	}
	damageNames   = []string{"bit", "zeros", "garbage", "from"}
	outcomeNames  = []string{"", "served", "refused"}
	trafficNames  = []string{"any", "gossip", "request", "transfer"}
	momentNames   = []string{"now", "after-store", "before-send", "after-send", "after-answer"}
	unsyncedNames = []string{"random", "lost", "torn", "kept"}
)

func stepReplica(s *Step) *int      { return &s.Replica }
func stepAmount(s *Step) *int64     { return &s.Amount }
func stepTraffic(s *Step) *Traffic  { return &s.Traffic }
func stepBy(s *Step) *time.Duration { return &s.By }

var (
	trafficForm = oneOf[Traffic](trafficNames...)

	atKey      = field("at", durationForm, func(s *Step) *time.Duration { return &s.At }, "the time of the step, such as 2s").must()
	replicaKey = field("replica", replicaForm, stepReplica, "the replica that the step is for").must()
	fromKey    = field("from", replicaForm, stepReplica, "the sender").must()
	toKey      = field("to", replicaForm, func(s *Step) *int { return &s.To }, "the receiver").must()
	byKey      = field("by", durationForm, stepBy, "how much later it arrives")
	skipKey    = field("skip", wholeForm, func(s *Step) *int64 { return &s.Skip }, "let so many pass first")
	whileKey   = field("lasts", durationForm, func(s *Step) *time.Duration { return &s.Lasts }, "take every such message for this long, and not only the next")
	expectKey  = field("expect", oneOf[Outcome](outcomeNames...), func(s *Step) *Outcome { return &s.Expect }, "how the request must end")
)

// verb is the key that names an action.
func verb[V any](action Action, f form[V], part func(*Step) *V, doc string) key[Step] {
	return field(actionNames[action], f, part, doc).must()
}

// stepKeys holds the keys of each action.
var stepKeys = []mapping[Step]{
	Spend:     {atKey, replicaKey, verb(Spend, spendForm, stepAmount, "an amount, or all that the replica holds"), expectKey},
	Deposit:   {atKey, replicaKey, verb(Deposit, wholeForm, stepAmount, "an amount to add"), expectKey},
	Grant:     {atKey, replicaKey, verb(Grant, wholeForm, stepAmount, "an amount of budget to hand over"), toKey, expectKey},
	Partition: {atKey, verb(Partition, groupsForm, func(s *Step) *[][]int { return &s.Groups }, "groups of replicas; those not named form one more")},
	Cut:       {atKey, verb(Cut, replicaForm, stepReplica, "lose what this replica sends to the other"), toKey},
	Heal:      {atKey, section("heal", healForm(), "end the scripted partition and cuts").must()},
	Crash: {
		atKey, verb(Crash, replicaForm, stepReplica, "stop this replica"),
		field("when", oneOf[Moment](momentNames...), func(s *Step) *Moment { return &s.When }, "wait for this to happen next"),
		section("traffic", field("", trafficForm, stepTraffic, "").writtenIf(selectsSends), "the send to wait for"),
		field("unsynced", oneOf[Unsynced](unsyncedNames...), func(s *Step) *Unsynced { return &s.Unsynced }, "the fate of writes that are not yet durable"),
		field("lasts", durationForm, func(s *Step) *time.Duration { return &s.Lasts }, "restart after this long"),
		skipKey, field("writes", wholeForm, func(s *Step) *int64 { return &s.Writes }, "how many of the last unsynced writes are lost or torn"),
	},
	Restart: {atKey, verb(Restart, replicaForm, stepReplica, "start this replica from its disk")},
	Pause:   {atKey, verb(Pause, replicaForm, stepReplica, "freeze this replica")},
	Resume:  {atKey, verb(Resume, replicaForm, stepReplica, "end this replica's pause")},
	Backup:  {atKey, verb(Backup, replicaForm, stepReplica, "copy this replica's disk")},
	Restore: {atKey, verb(Restore, replicaForm, stepReplica, "restart this replica from its last backup"), announcedKey,
		field("witnessed", boolForm, func(s *Step) *bool { return &s.Witnessed }, "strike only if a neighbour can tell, and excuse what the replica does until it is told")},
	Wipe:       {atKey, verb(Wipe, replicaForm, stepReplica, "restart this replica with an empty disk"), announcedKey},
	Retry:      {atKey, verb(Retry, replicaForm, stepReplica, "send this replica's unanswered requests again")},
	JumpClock:  {atKey, replicaKey, verb(JumpClock, durationForm, stepBy, "move the wall clock, such as -5s")},
	DriftClock: {atKey, replicaKey, verb(DriftClock, chanceForm, func(s *Step) *Chance { return &s.Drift }, "run the clocks fast or slow, such as -2%")},
	Drop:       {atKey, verb(Drop, trafficForm, stepTraffic, "lose the next such message"), fromKey, toKey, skipKey, whileKey},
	Duplicate:  {atKey, verb(Duplicate, trafficForm, stepTraffic, "deliver the next such message twice"), fromKey, toKey, byKey, skipKey, whileKey},
	Delay:      {atKey, verb(Delay, trafficForm, stepTraffic, "hold back the next such message"), fromKey, toKey, byKey.must(), skipKey, whileKey},
	Corrupt: {
		atKey, verb(Corrupt, replicaForm, stepReplica, "damage this replica's file, and restart it; by default one bit flips"),
		damageKey(FlippedBit, wholeForm, stepAmount, "flip this bit, counted from 1 at the end of the file"),
		damageKey(ZeroTail, wholeForm, stepAmount, "add this many zero bytes"),
		damageKey(GarbageTail, wholeForm, stepAmount, "add this many bytes of noise"),
		damageKey(ForeignFile, replicaForm, func(s *Step) *int { return &s.To }, "put this replica's file in its place"),
	},
	Lose: {atKey, verb(Lose, replicaForm, stepReplica, "stop this replica for good, and strand its budget")},
}

var announcedKey = section("announced", form[Step]{
	boolForm.schema,
	func(r *reader, n *node, s *Step) {
		announced := true
		boolForm.read(r, n, &announced)
		s.Unannounced = !announced
	},
	func(sc *Scenario, s *Step) string { return boolForm.write(sc, new(!s.Unannounced)) },
}, "false keeps its identity, as when nobody tells it what happened")

// damageKey is a key that chooses a kind of damage, and gives its one value.
func damageKey[V any](damage Damage, f form[V], part func(*Step) *V, doc string) key[Step] {
	k := field(damageNames[damage], f, part, doc)
	read := k.read
	k.form = k.writtenIf(func(s *Step) bool { return s.Damage == damage })
	k.read = func(r *reader, n *node, s *Step) {
		s.Damage = damage
		read(r, n, s)
	}
	return k
}

func aimsAtSend(s *Step) bool { return s.When == BeforeSend || s.When == AfterSend }

func selectsSends(s *Step) bool { return aimsAtSend(s) && s.Traffic != AnyTraffic }

var spendForm = scalar(spelled(5, "all"), "5", parseSpend, func(amount int64) string {
	if amount == All {
		return "all"
	}
	return formatWhole(amount)
})

func parseSpend(text string) (int64, error) {
	if strings.EqualFold(text, "all") {
		return All, nil
	}
	amount, err := quantity.ParseWhole(text)
	if amount < 0 { // the validator would take -1 for All
		err = wording.Wrong("spend is "+formatWhole(amount), "use an amount above zero, or a deposit")
	}
	return amount, err
}

func healForm() form[Step] {
	f := checked[Step](schema{"const": true}, "true", func(text string) error {
		if yes, _ := parseBool(text); !yes {
			return wording.Wrong("heal is "+wording.Quote(text), "write heal: true, which ends the partition and all cuts")
		}
		return nil
	})
	f.write = func(*Scenario, *Step) string { return "true" }
	return f
}

var (
	replicaListForm = listOf(replicaForm)
	groupListForm   = listOf(replicaListForm)
	groupsForm      = form[[][]int]{arrayOf(arrayOf(replicaForm.schema)), readGroups, groupListForm.write}
)

// readGroups refuses [a, b], which could be one group or two.
func readGroups(r *reader, n *node, groups *[][]int) {
	if n.Kind != yamltree.List || slices.ContainsFunc(n.Items, func(group *node) bool { return group.Kind != yamltree.List }) {
		r.fail(n, "a partition is a list of groups, each a list", "write [[a, b]] for one group, or [[a], [b]] for two")
		return
	}
	groupListForm.read(r, n, groups)
}

var scriptForm = form[Scenario]{scriptSchema(), readScript, writeScript}

func scriptSchema() schema {
	var steps []schema
	for _, keys := range stepKeys {
		steps = append(steps, keys.schema())
	}
	return arrayOf(anyOf(steps...))
}

// readScript keeps the steps that it can read, sorted.
func readScript(r *reader, n *node, s *Scenario) {
	type placedStep struct {
		Step
		node *node
	}
	var steps []*placedStep
	for _, item := range r.items(n) {
		step := &placedStep{Step{Source: r.position(item)}, item}
		if r.try(item, func() { readStep(r, item, &step.Step) }) {
			steps = append(steps, step)
		}
	}
	slices.SortStableFunc(steps, func(a, b *placedStep) int { return cmp.Compare(a.At, b.At) })
	for _, step := range steps {
		s.Script = append(s.Script, step.Step)
		r.nodes[inScript] = append(r.nodes[inScript], step.node)
	}
}

func readStep(r *reader, n *node, step *Step) {
	if n.Kind != yamltree.Map {
		r.wrongShape(n, "a step", "write it like {at: 1s, replica: a, spend: 5}")
		return
	}
	action := slices.Index(actionNames, r.atMostOne(n, actionNames...))
	if action < 0 {
		refuseActionless(r, n)
		return
	}
	step.Action = Action(action)
	if !r.try(n, func() { stepKeys[action].read(r, n, step) }) {
		return
	}
	if step.Action == Corrupt {
		r.atMostOne(n, damageNames...)
	}
	if traffic := n.Get("traffic"); traffic != nil && !aimsAtSend(step) {
		r.fail(traffic, "traffic selects a send, and this crash waits for none", "add when: before-send or when: after-send")
	}
}

func refuseActionless(r *reader, n *node) {
	for _, entry := range n.Entries {
		isKnown := func(keys mapping[Step]) bool { return slices.Contains(keys.names(), entry.Key.Text) }
		if !slices.ContainsFunc(stepKeys, isKnown) {
			r.unknownKey(entry.Key, actionNames)
			return
		}
	}
	r.fail(n, "the step does nothing", "add one of "+wording.List(actionNames))
}

func writeScript(_, s *Scenario) string {
	lines := make([]string, len(s.Script))
	for i := range lines {
		step := &s.Script[i]
		lines[i] = braces(stepKeys[step.Action].pairs(s, step, &Step{}))
	}
	return indented("  - ", lines)
}
