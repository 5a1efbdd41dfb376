package sim

import (
	"slices"
	"time"
)

// connectivity says which links work. The scripted partition, the random one and the
// incidents lie over each other, and a link works only if none separates its ends.
type connectivity struct {
	scripted, drawn []int         // each replica's group; empty if there is no such partition
	groups          []int         // all of them together
	splitAt         time.Duration // when they last changed
	cuts            []cut
	// islands numbers the sets of running replicas that can reach each other. It
	// is empty until it is needed, after each change.
	islands     []int
	islandCount int
	budgets     []int64 // within each island; likewise empty until needed
	keepers     []int   // of the pool, likewise
}

type cut struct {
	from, to int
	by       culprits
}

func (c *connectivity) changed() {
	c.islands, c.budgets, c.keepers = c.islands[:0], c.budgets[:0], c.keepers[:0]
}

func (c *connectivity) connects(from, to int) bool {
	return (len(c.groups) == 0 || c.groups[from] == c.groups[to]) && (len(c.cuts) == 0 || c.findCut(from, to) < 0)
}

func (c *connectivity) findCut(from, to int) int {
	return slices.IndexFunc(c.cuts, func(c cut) bool { return c.from == from && c.to == to })
}

// partition replaces one source's partition. With no groups named, it heals it.
// With no source, it takes in a change of the incidents.
func (w *world) partition(by culprits, named [][]int) {
	c, n := &w.network.connectivity, len(w.hosts)
	if by&byScript != 0 {
		c.scripted = numberGroups(c.scripted, named, n)
	}
	if by&byChance != 0 {
		c.drawn = numberGroups(c.drawn, named, n)
	}
	if by&byLog != 0 {
		clear(w.incidents.cutOff)
	}
	wasWhole := len(c.groups) == 0
	w.notice(outageOfHours, !wasWhole && w.now-c.splitAt >= 2*time.Hour)
	c.splitAt = w.now
	c.groups = c.groups[:0]
	if len(c.scripted)+len(c.drawn) > 0 || slices.ContainsFunc(w.incidents.cutOff, func(count int) bool { return count > 0 }) {
		c.groups = append(c.groups, make([]int, n)...)
		for i, group := range c.scripted {
			c.groups[i] = 2 * group
		}
		for i, side := range c.drawn {
			c.groups[i] += side
		}
		for i, count := range w.incidents.cutOff {
			if count > 0 {
				c.groups[i] = -1 - i
			}
		}
	}
	c.changed()
	switch {
	case w.Observe == nil:
	case len(c.groups) > 0:
		w.emit(Event{Kind: EventPartition, Groups: members(c.groups)})
	case !wasWhole:
		w.emit(Event{Kind: EventHeal, Groups: members(make([]int, len(w.hosts)))})
	}
}

// numberGroups returns each replica's group, in the memory of the old ones. Those not named form group 0.
func numberGroups(groups []int, named [][]int, replicas int) []int {
	if groups = groups[:0]; len(named) > 0 {
		groups = append(groups, make([]int, replicas)...)
	}
	for i, group := range named {
		for _, replica := range group {
			groups[replica] = i + 1
		}
	}
	return groups
}

// members lists the replicas of each group, in order of their first member.
func members(groups []int) [][]int {
	var lists [][]int
	places := map[int]int{}
	for replica, group := range groups {
		place, seen := places[group]
		if !seen {
			place, places[group], lists = len(lists), len(lists), append(lists, nil)
		}
		lists[place] = append(lists[place], replica)
	}
	return lists
}

func (w *world) cut(from, to int, by culprits) {
	c := &w.network.connectivity
	if i := c.findCut(from, to); i >= 0 {
		c.cuts[i].by |= by
		return
	}
	c.cuts = append(c.cuts, cut{from, to, by})
	c.changed()
	w.emit(Event{Kind: EventCut, Replica: from, Peer: to})
}

// mend ends one source's cuts.
func (w *world) mend(by culprits) {
	c := &w.network.connectivity
	kept := c.cuts[:0]
	for _, cut := range c.cuts {
		if cut.by &^= by; cut.by != 0 {
			kept = append(kept, cut)
		} else {
			w.emit(Event{Kind: EventMend, Replica: cut.from, Peer: cut.to})
		}
	}
	c.cuts = kept
	c.changed()
}

// islands returns each replica's island, and how many there are. Budget moves
// only where both an ask and its answer get through, and a replica that is down,
// halted or paused is an island to itself.
func (w *world) islands() ([]int, int) {
	c := &w.network.connectivity
	if len(c.islands) > 0 {
		return c.islands, c.islandCount
	}
	c.islands, c.islandCount = append(c.islands, make([]int, len(w.hosts))...), 0
	active := func(replica int) bool { return !w.hosts[replica].ignored && !w.hosts[replica].paused() }
	var frontier []int
	for first := range w.hosts {
		if c.islands[first] != 0 {
			continue
		}
		c.islandCount++
		c.islands[first] = c.islandCount
		for frontier = append(frontier[:0], first); len(frontier) > 0 && active(first); {
			from := frontier[len(frontier)-1]
			frontier = frontier[:len(frontier)-1]
			for _, link := range w.config.Links[from] {
				if to := link.Peer; c.islands[to] == 0 && active(to) && c.connects(from, to) && c.connects(to, from) {
					c.islands[to], frontier = c.islandCount, append(frontier, to)
				}
			}
		}
	}
	return c.islands, c.islandCount
}
