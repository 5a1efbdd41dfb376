package replica

// sizeClasses compares how large spends and the others have fared. A balance that small
// spends take as it comes never grows to cover a large one.
type sizeClasses struct {
	small, large struct{ asked, served int64 } // counts, in grains
	lastLarge    int64
	smallLeft    int64 // how many more small spends may pass before large ones count as over
}

// add counts a spend that has had its answer.
func (s *sizeClasses) add(amount int64, isLarge, served bool) {
	const remembered, usualGaps = 1024 * grains, 4
	class := &s.small
	s.smallLeft--
	if isLarge {
		class = &s.large
		s.lastLarge = amount
		s.smallLeft = usualGaps * (s.small.asked/(s.large.asked+grains) + 1)
	}
	class.asked += grains
	if served {
		class.served += grains
	}
	if s.small.asked+s.large.asked > remembered {
		s.small.asked /= 2
		s.small.served /= 2
		s.large.asked /= 2
		s.large.served /= 2
	}
}

// savingFor returns the size of a large spend, if such spends keep coming and are served less
// than half as often as the others. Otherwise it returns 0.
func (s *sizeClasses) savingFor() int64 {
	if s.smallLeft > 0 && s.large.asked > grains && 2*s.large.served*s.small.asked < s.small.served*s.large.asked {
		return s.lastLarge
	}
	return 0
}
