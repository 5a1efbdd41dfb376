// Package policy lists the built-in policies, and reads their settings.
package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/model/node"
)

// The names of the policies.
const (
	Static        = "static"
	OnDemand      = "on-demand"
	Diffuse       = "diffuse"
	RefuseThenAsk = "refuse-then-ask"
	Threshold     = "threshold"
)

// Entry is a policy with its description.
type Entry struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
}

// All returns the policies.
func All() []Entry {
	return []Entry{
		{Static, "no budget moves; a spend that is short is refused"},
		{OnDemand, "a spend that is short waits while the nearest surplus is fetched"},
		{Diffuse, "on-demand, and budget flows ahead of time to where demand is"},
		{RefuseThenAsk, "after AntidoteDB: refuses at once, and asks peers for the deficits every 100 ms"},
		{Threshold, "after Balegas et al.: on-demand, and below a low-water mark asks the richest peer for half"},
	}
}

// Names returns the names of [All].
func Names() (names []string) {
	for _, entry := range All() {
		names = append(names, entry.Name)
	}
	return names
}

// NameOf returns the policy that a choice names in any letter case: on-demand, if it names none.
func NameOf(choice node.Policy) (string, error) {
	name := cmp.Or(strings.ToLower(choice.Name), OnDemand)
	if name != OnDemand && !slices.Contains(Names(), name) {
		return "", reject("policy", "unknown policy %q; use one of %s", choice.Name, strings.Join(Names(), ", "))
	}
	return name, nil
}

// Borrows is for a design that has only the policies on-demand and static. It
// reports whether a spend that is short waits while budget is fetched.
func Borrows(choice node.Policy) (bool, error) {
	name, err := NameOf(choice)
	if err != nil {
		return false, err
	}
	if name != OnDemand && name != Static {
		return false, reject("policy", "this design has no policy %s; use %s or %s", name, OnDemand, Static)
	}
	return name == OnDemand, NewSettings(name, choice.Settings).Err()
}

func reject(setting, format string, args ...any) error {
	return &node.SettingError{Setting: setting, Err: fmt.Errorf(format, args...)}
}
