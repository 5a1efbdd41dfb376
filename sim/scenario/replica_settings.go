package scenario

import (
	"maps"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/pluslist"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// SpellOut returns a setting of a design or a policy with each replica's whole name in
// place of a word of it, such as us-east-1. The settings that name replicas are primary,
// leader, standby, voters and weights. A word that matches no replica is left as it is,
// and one that matches several is an error.
func (s *Scenario) SpellOut(setting, value string) (string, string, error) {
	names := s.replicaNames()
	return spellOut(names, input.NewLabels(names), setting, value)
}

// MatchReplicas returns the replicas that a name may stand for in a scenario's file: the one that
// has it; failing that, those that differ only in case or accents; failing that, those that hold
// it as whole words.
func (s *Scenario) MatchReplicas(name string) []int {
	return input.NewLabels(s.replicaNames()).Match(name)
}

func (s *Scenario) replicaNames() []string {
	names := make([]string, len(s.Replicas))
	for i, replica := range s.Replicas {
		names[i] = replica.Name
	}
	return names
}

func spellOut(names []string, labels input.Labels, setting, value string) (_, _ string, err error) {
	whole := func(word string) string {
		matches := labels.Match(word)
		if len(matches) == 1 {
			return names[matches[0]]
		}
		if len(matches) > 1 {
			err = ambiguous(word, pick(names, matches))
		}
		return word
	}
	switch word, isWeight := strings.CutPrefix(setting, "weights."); {
	case isWeight:
		setting = "weights." + whole(word)
	case setting == "primary" || setting == "leader" || setting == "standby":
		value = whole(value)
	case setting == "voters":
		voters := pluslist.Split(value)
		for i, word := range voters {
			voters[i] = whole(word)
		}
		value = pluslist.Join(voters)
	}
	return setting, value, err
}

func ambiguous(word string, matches []string) *wording.Mistake {
	return wording.Wrong(wording.Quote(word)+" matches "+wording.List(matches), "use a name that matches one")
}

// spellOutSettings lets a choice refer to the labels of a network file as the rest of the scenario does.
func (r *reader) spellOutSettings(choice *Choice) {
	given := maps.Clone(choice.Settings)
	clear(choice.Settings)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		setting, value, err := spellOut(r.names, r.labels, name, given[name])
		if _, repeated := choice.Settings[setting]; repeated {
			err = wording.Wrong("the setting "+wording.Quote(setting)+" is given twice", "keep one")
		}
		if mistake := input.From(err); mistake != nil {
			r.failAt(choice.At, mistake.Cause, mistake.Remedy)
		}
		choice.Settings[setting] = value
	}
}
