package explore

import "slices"

// pathTo returns the steps from the first state to one in the last layer. It needs
// only the layers, which saves storing a parent for each state.
func (s *search[W]) pathTo(end state) []step {
	path := make([]step, len(s.layers)-1)
	for depth := len(path) - 1; depth >= 0; depth-- {
		end, path[depth] = s.before(end, s.layers[depth])
	}
	return path
}

// before returns a state of the layer that leads to end, and the step that does so.
func (s *search[W]) before(end state, layer []batch[W]) (from state, by step) {
	current := make(state, len(end))
	for _, b := range layer {
		for _, tail := range b.tails {
			s.load(current, key[W]{b.head, tail})
			replica, single := soleDifference(current, end)
			if !single {
				continue
			}
			for _, step := range s.appendSteps(nil, current) {
				leads := int(step.replica) == replica && step.next == end[replica].number
				if leads && (from == nil || step.action < by.action) {
					from = slices.Clone(current)
					by = step
				}
			}
		}
	}
	return from, by
}

// soleDifference returns the replica in which two states differ, if there is just one.
func soleDifference(a, b state) (replica int, single bool) {
	differences := 0
	for i := range a {
		if a[i] != b[i] {
			replica = i
			differences++
		}
	}
	return replica, differences == 1
}
