// Package network says which links work, and what becomes of a message on one that does.
package network

import (
	"slices"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/fault"
)

// Links says which links work. The scripted partition, the random one and the incidents lie
// over each other, and a link works only if none separates its ends and nothing has cut it.
type Links struct {
	neighbours [][]node.Link
	// Each of these has a number for every replica, or is empty if it separates none.
	scripted, drawn []int // its group
	incidents       []int // how many cut it off alone; logs may overlap
	groups          []int // all three together

	cuts   []Cut
	mended []Cut // the memory of what Mend returns
}

// Cut is one direction of a link that does not work.
type Cut struct {
	From, To int
	by       fault.Sources
}

// Init takes each replica's links, which all work.
func (l *Links) Init(neighbours [][]node.Link) { l.neighbours = neighbours }

// Of returns a replica's links, working or not.
func (l *Links) Of(replica int) []node.Link { return l.neighbours[replica] }

// Connects reports whether a message gets from a replica to its neighbour.
func (l *Links) Connects(from, to int) bool {
	return (len(l.groups) == 0 || l.groups[from] == l.groups[to]) && (len(l.cuts) == 0 || l.findCut(from, to) < 0)
}

// ConnectsBothWays reports whether an answer gets back too.
func (l *Links) ConnectsBothWays(a, b int) bool { return l.Connects(a, b) && l.Connects(b, a) }

func (l *Links) findCut(from, to int) int {
	for i, cut := range l.cuts {
		if cut.From == from && cut.To == to {
			return i
		}
	}
	return -1
}

// Cut breaks one direction of a link, and reports whether it was not cut already.
func (l *Links) Cut(from, to int, by fault.Sources) (isNew bool) {
	if i := l.findCut(from, to); i >= 0 {
		l.cuts[i].by |= by
		return false
	}
	l.cuts = append(l.cuts, Cut{from, to, by})
	return true
}

// Mend ends the cuts of some sources. It returns those that no other source keeps up, valid until the next call.
func (l *Links) Mend(by fault.Sources) []Cut {
	kept := l.cuts[:0]
	l.mended = l.mended[:0]
	for _, cut := range l.cuts {
		cut.by &^= by
		if cut.by != 0 {
			kept = append(kept, cut)
		} else {
			l.mended = append(l.mended, cut)
		}
	}
	l.cuts = kept
	return l.mended
}

// BeginIncident cuts a replica off alone, from the next call of [Links.Partition] on.
func (l *Links) BeginIncident(replica int) {
	if len(l.incidents) == 0 {
		l.incidents = make([]int, len(l.neighbours))
	}
	l.incidents[replica]++
}

// EndIncident undoes one BeginIncident in the same way, and reports whether that was the replica's last.
func (l *Links) EndIncident(replica int) (wasLast bool) {
	l.incidents[replica]--
	return l.incidents[replica] == 0
}

// Partition replaces the partition of some sources, and heals it if no groups are named.
// With no source, it only takes in what has changed of the incidents.
func (l *Links) Partition(by fault.Sources, named [][]int) {
	replicas := len(l.neighbours)
	if by&fault.ByScript != 0 {
		l.scripted = NumberGroups(l.scripted, named, replicas)
	}
	if by&fault.ByChance != 0 {
		l.drawn = NumberGroups(l.drawn, named, replicas)
	}
	if by&fault.ByLog != 0 {
		clear(l.incidents)
	}
	l.groups = l.groups[:0]
	if len(l.scripted)+len(l.drawn) == 0 && !slices.ContainsFunc(l.incidents, func(count int) bool { return count > 0 }) {
		return
	}
	l.groups = zeros(l.groups, replicas)
	for i, group := range l.scripted {
		l.groups[i] = 2 * group // a drawn partition has two sides
	}
	for i, side := range l.drawn {
		l.groups[i] += side
	}
	for i, count := range l.incidents {
		if count > 0 {
			l.groups[i] = -1 - i
		}
	}
}

// NumberGroups returns each replica's group, in the memory of the old ones. Those not named
// form group 0. If no groups are named, it returns none.
func NumberGroups(old []int, named [][]int, replicas int) []int {
	if len(named) == 0 {
		return old[:0]
	}
	groups := zeros(old, replicas)
	for i, group := range named {
		for _, replica := range group {
			groups[replica] = i + 1
		}
	}
	return groups
}

// zeros returns so many, in the memory of an old list.
func zeros(old []int, count int) []int { return append(old[:0], make([]int, count)...) }

// Partitioned reports that some partition is in force.
func (l *Links) Partitioned() bool { return len(l.groups) > 0 }

// Groups lists the replicas of each group, in order of their first member. With no partition, there is one.
func (l *Links) Groups() [][]int {
	var lists [][]int
	places := map[int]int{}
	for replica := range l.neighbours {
		group := 0
		if l.Partitioned() {
			group = l.groups[replica]
		}
		place, seen := places[group]
		if !seen {
			place = len(lists)
			places[group] = place
			lists = append(lists, nil)
		}
		lists[place] = append(lists[place], replica)
	}
	return lists
}

// Islands numbers from 1, in the memory of the old numbers, the sets of active replicas that
// can reach each other both ways. A replica that is not active is an island to itself.
func (l *Links) Islands(old []int, active func(replica int) bool) (islands []int, count int) {
	islands = zeros(old, len(l.neighbours))
	var frontier []int
	for first := range islands {
		if islands[first] != 0 {
			continue
		}
		count++
		islands[first] = count
		if active(first) {
			frontier = append(frontier, first)
		}
		for len(frontier) > 0 {
			from := frontier[len(frontier)-1]
			frontier = frontier[:len(frontier)-1]
			for _, link := range l.neighbours[from] {
				if to := link.Peer; islands[to] == 0 && active(to) && l.ConnectsBothWays(from, to) {
					islands[to] = count
					frontier = append(frontier, to)
				}
			}
		}
	}
	return islands, count
}
