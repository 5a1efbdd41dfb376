package pool

import "slices"

// Seekers are the replicas that wait to hear who leads, each with its last commands in doubt.
type Seekers []Seeker

// Seeker is one of the [Seekers].
type Seeker struct {
	Replica  int
	Commands []Command
}

// Add notes a seeker, in place of what it said before.
func (s *Seekers) Add(replica int, commands []Command) {
	*s = append(slices.DeleteFunc(*s, func(old Seeker) bool { return old.Replica == replica }), Seeker{replica, commands})
}
