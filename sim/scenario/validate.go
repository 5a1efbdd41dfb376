package scenario

import "fmt"

// Validate holds a Scenario that was built in Go to the rules that [Parse] holds
// a file to: indexes in range, steps and orders sorted and within Duration, and
// every limit. It fills in no default, and ignores Design, Policy and the fields
// of a step that its action does not read. It is cheap when all is well.
func (s *Scenario) Validate() error {
	breaches := s.breaches()
	if len(breaches) == 0 {
		return nil
	}
	list := &errorList{}
	for _, b := range breaches {
		e := &Error{Cause: b.cause, Remedy: b.remedy}
		if b.at.list != inRoot {
			e.Cause = fmt.Sprintf("%s[%d]: %s", listFields[b.at.list], b.at.index, b.cause)
		}
		if b.at.list == inScript {
			e.Position = s.Script[b.at.index].Source
		}
		list.add(e)
	}
	return list
}

// listID is one of the slices of a Scenario.
type listID uint8

const (
	inRoot listID = iota
	inReplicas
	inLinks
	inStreams
	inOrders
	inScript
	inHolds
	listCount
)

var listFields = [listCount]string{"", "Replicas", "Network.Links", "Streams", "Orders", "Script", "Holds"}

// place is a value of a Scenario: the dotted key that sets it in a file, below
// the root or below an element of a list.
type place struct {
	list  listID
	index int
	key   string
}

func root(key string) place { return place{key: key} }

func (p place) dot(key string) place {
	p.key = key
	return p
}

// breach is a broken rule.
type breach struct {
	at            place
	cause, remedy string
}

func (s *Scenario) breaches() []breach {
	v := validator{Scenario: s}
	v.checkCounter()
	v.checkCounters()
	v.checkHolds()
	v.checkTimes()
	v.checkPeriod()
	v.checkNetwork()
	v.checkStreams()
	v.checkOrders()
	v.checkClients()
	v.checkFaults()
	v.checkOutages()
	v.checkScript()
	v.checkExpect()
	return v.found
}
