package scenario

import (
	"cmp"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// validate reports the broken rules where the file breaks them.
func (r *reader) validate() {
	hadMistakes := r.errors.count > 0
	for _, b := range r.s.breaches() {
		if n := r.locate(b.at); !hadMistakes || !r.failed[n] && !r.restsOnUnread(b.at) {
			r.fail(n, b.cause, b.remedy)
		}
	}
}

// restsOnUnread reports whether the rule at a place rests on a value that was not read.
func (r *reader) restsOnUnread(at place) bool {
	unread := func(key string) bool { return r.failed[r.root.Get(key)] }
	switch {
	case at.list == inScript && at.key == "to":
		step := &r.s.Script[at.index]
		return r.linksUnknown && step.To != step.Replica
	case at.list == inStreams && (at.key == "" || at.key == "from"):
		return !r.durationGiven
	case at == root("replicas") || at == root("initial") || at.key == "budget":
		return r.root.Get("initial") == nil || unread("initial") || unread("floor")
	}
	return false
}

// impliedBy is the key that gives rise to the elements that a file does not list.
var impliedBy = [listCount]string{inReplicas: "network.file", inLinks: "network.latency", inOrders: "workload"}

// locate returns the value at a place, or the nearest that the file has above it.
func (r *reader) locate(at place) *node {
	n, path := r.root, at.key
	if nodes := r.nodes[at.list]; at.index < len(nodes) {
		n = nodes[at.index]
	} else if at.list != inRoot {
		path = impliedBy[at.list]
	}
	for name := range strings.SplitSeq(path, ".") {
		next := n.Get(name)
		if next == nil {
			break
		}
		n = next
	}
	return n
}

// report sorts the mistakes, the scenario's first, and adds their lines of text.
func (r *reader) report(text string) error {
	lines := strings.Split(text, "\n")
	order := func(e *Error) int {
		if e.Position.File != r.file {
			return len(lines) + 1
		}
		return e.Position.Line
	}
	slices.SortStableFunc(r.errors.first, func(a, b *Error) int { return cmp.Compare(order(a), order(b)) })
	for _, e := range r.errors.first {
		if line := order(e); 1 <= line && line <= len(lines) {
			e.sourceLine = strings.TrimRight(wording.Printable(wording.Shorten(lines[line-1], 120)), " ")
		}
	}
	return &r.errors
}
