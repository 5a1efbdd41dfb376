package scenario

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// MarshalYAML writes a valid scenario as a file that needs no other, with the
// defaults left out. [Parse] reads it back to an equal Scenario, but for
// positions, Sources, Notes and fields that have no effect. Orders come back as
// script steps, after the other steps of their time. A log of incidents, a catalogue
// and the holds of Orders cannot be written, nor can periods whose lengths follow their dates.
func (s *Scenario) MarshalYAML() ([]byte, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	if len(s.Faults.Logs()) > 0 {
		return nil, &Error{Cause: "a log of incidents needs a file of its own", Remedy: "write the scenario without Faults.Outages"}
	}
	if len(s.Counters)+len(s.Holds) > 0 {
		return nil, &Error{Cause: "orders with counters or holds need a file of their own", Remedy: "write the scenario without Counters and Holds"}
	}
	s, ok := s.withPlainPeriods()
	if !ok {
		return nil, &Error{Cause: "periods of unequal length need a file of dated orders", Remedy: "write the scenario without Calendar"}
	}
	const shortestStepBytes = len("  - {at: 0s, heal: true}\n")
	if len(s.Script)+len(s.Orders) <= maxScenarioBytes/shortestStepBytes {
		scripted := s.withOrdersScripted()
		pairs := scenarioKeys.pairs(scripted, scripted, &defaults)
		if data := fmt.Appendf(nil, "version: %d\n%s\n", Version, strings.Join(pairs, "\n")); len(data) <= maxScenarioBytes {
			return data, nil
		}
	}
	return nil, &Error{
		Cause:  fmt.Sprintf("the scenario would take more than the limit of %d MiB", maxScenarioBytes>>20),
		Remedy: "write one with fewer steps, orders or links",
	}
}

func (s *Scenario) withOrdersScripted() *Scenario {
	scripted := *s
	scripted.Orders = nil
	scripted.Script = slices.Clone(s.Script)
	for _, order := range s.Orders {
		step := Step{At: order.At, Action: Spend, Replica: int(order.Replica), Amount: order.Amount}
		if order.Deposit {
			step.Action = Deposit
		}
		scripted.Script = append(scripted.Script, step)
	}
	slices.SortStableFunc(scripted.Script, func(a, b Step) int { return cmp.Compare(a.At, b.At) })
	return &scripted
}

// Schema returns a JSON Schema of the scenario file, for completion in editors.
// It knows the keys and their shapes; only [Parse] knows all the rules.
func Schema() ([]byte, error) {
	whole := scenarioKeys.schema()
	whole["$schema"] = "http://json-schema.org/draft-07/schema#"
	whole["title"] = "escrowsim scenario"
	data, err := json.MarshalIndent(whole, "", "  ")
	if err != nil {
		return nil, err
	}
	return append(data, '\n'), nil
}

// Spell returns the choice as a file gives it, on one line.
func (c Choice) Spell() string { return writeChoice(nil, &c) }

// SpellStep returns a valid step as the scenario's file would give it, on one line.
func (s *Scenario) SpellStep(step Step) string {
	return braces(stepKeys[step.Action].pairs(s, &step, &Step{}))
}
