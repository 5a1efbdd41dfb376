package scenario

import (
	"slices"
	"strconv"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
)

var (
	budgetsForm  = entriesOf(wholeForm)
	replicasForm = form[Scenario]{
		schema: anyOf(schema{"type": "integer", "minimum": 1, "maximum": maxReplicas}, arrayOf(textForm.schema), budgetsForm.schema),
		read:   readReplicas,
		write:  writeReplicas,
	}
)

func readReplicas(r *reader, n *node, s *Scenario) {
	switch n.Kind {
	case yamltree.Map:
		var budgets []yamltree.Named[int64]
		budgetsForm.read(r, n, &budgets)
		var names []string
		for i, entry := range budgets {
			names = append(names, entry.Key.Text)
			r.nodes[inReplicas] = append(r.nodes[inReplicas], n.Entries[i].Value)
		}
		r.setReplicas(n, names)
		for i := range s.Replicas {
			s.Replicas[i].Budget = budgets[i].Value
		}
	case yamltree.List:
		var names []string
		if r.try(n, func() { listOf(textForm).read(r, n, &names) }) {
			r.nodes[inReplicas] = n.Items
			r.setReplicas(n, names)
		}
	default:
		readReplicaCount(r, n)
	}
}

func readReplicaCount(r *reader, n *node) {
	count, err := quantity.ParseWhole(n.Text)
	if err != nil {
		r.wrongShape(n, "a count, a list or budgets", "write it like 3, [a, b, c] or {a: 10, b: 20}")
		return
	}
	if mistake := replicaCountMistake(count); mistake != nil {
		r.refuse(n, mistake)
		return
	}
	names := make([]string, count)
	for i := range names {
		names[i] = numberedName(i)
	}
	r.setReplicas(n, names)
}

func numberedName(index int) string { return "r" + strconv.Itoa(index) }

// setReplicas gives the scenario its replicas, with an even split.
func (r *reader) setReplicas(at *node, names []string) {
	if mistake := replicaCountMistake(int64(len(names))); mistake != nil {
		r.refuse(at, mistake)
		return
	}
	r.names = names
	r.indexes = make(map[string]int, len(names))
	for i, name := range names {
		r.indexes[input.Tidy(name)] = i
	}
	for i, name := range names { // a name as it is spelled comes before a look-alike
		r.indexes[name] = i
	}
	r.s.Replicas = evenSplit(names, r.s.Initial-r.s.Floor)
}

func evenSplit(names []string, slack int64) []Replica {
	replicas := make([]Replica, len(names))
	for i, name := range names {
		replicas[i].Name = name
	}
	splitEvenly(replicas, slack)
	return replicas
}

// readReplica reads a reference to a replica. Where the replicas are the labels
// of a file, a word of one will do.
func (r *reader) readReplica(n *node, into *int) {
	if n.Kind != yamltree.Scalar {
		r.wrongShape(n, "one replica", "write its name")
		return
	}
	index, ok := r.indexes[n.Text]
	if !ok {
		index, ok = r.indexes[input.Tidy(n.Text)]
	}
	if ok {
		*into = index
		return
	}
	if r.names == nil || r.errors.overflowed() {
		r.failQuietly()
		return
	}
	switch matches := r.labels.Match(n.Text); len(matches) {
	case 0:
		r.fail(n, "unknown replica "+wording.Quote(n.Text), wording.Suggest(n.Text, r.names))
	case 1:
		*into, r.indexes[n.Text] = matches[0], matches[0]
	default:
		r.fail(n, wording.Quote(n.Text)+" matches "+wording.List(pick(r.names, matches)), "use a name that matches one")
	}
}

func pick(names []string, indexes []int) []string {
	picked := make([]string, len(indexes))
	for i, index := range indexes {
		picked[i] = names[index]
	}
	return picked
}

func writeReplicas(_, s *Scenario) string {
	var names, quoted, budgets []string
	numbered := true
	for i, replica := range s.Replicas {
		numbered = numbered && replica.Name == numberedName(i)
		names = append(names, replica.Name)
		quoted = append(quoted, yamltree.Quote(replica.Name))
		budgets = append(budgets, yamltree.Quote(replica.Name)+": "+formatWhole(replica.Budget))
	}
	switch {
	case len(names) == 0 || !slices.Equal(s.Replicas, evenSplit(names, s.Initial-s.Floor)):
		return braces(budgets)
	case numbered:
		return strconv.Itoa(len(names))
	}
	return brackets(quoted)
}
