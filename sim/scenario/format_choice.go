package scenario

import (
	"maps"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/pluslist"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
)

var choiceForm = form[Choice]{
	schema: anyOf(textForm.schema, schema{
		"type": "object", "required": []string{"name"}, "properties": schema{"name": textForm.schema},
		"additionalProperties": anyOf(textForm.schema, arrayOf(textForm.schema), entriesOf(textForm).schema),
	}),
	read:  readChoice,
	write: writeChoice,
}

func readChoice(r *reader, n *node, choice *Choice) {
	choice.At = r.position(n)
	if n.Kind != yamltree.Map {
		textForm.read(r, n, &choice.Name)
		return
	}
	if n.Get("name") == nil {
		r.fail(n, "name is missing", "write it like {name: "+choice.Name+", setting: value}")
	}
	for _, entry := range n.Entries {
		switch {
		case entry.Key.Text == "name":
			textForm.read(r, entry.Value, &choice.Name)
		case entry.Value.Kind == yamltree.Map:
			for _, inner := range entry.Value.Entries {
				readSetting(r, entry.Key.Text+".", inner, choice)
			}
		default:
			readSetting(r, "", entry, choice)
		}
	}
}

func readSetting(r *reader, prefix string, entry yamltree.Entry, choice *Choice) {
	name := prefix + entry.Key.Text
	value := ""
	if _, repeated := choice.Settings[name]; repeated {
		r.fail(entry.Key, "the setting "+wording.Quote(name)+" is given twice", "keep one")
	}
	if prefix == "" && entry.Value.Kind == yamltree.List {
		var items []string
		listOf(textForm).read(r, entry.Value, &items)
		value = pluslist.Join(items)
	} else {
		textForm.read(r, entry.Value, &value)
	}
	if choice.Settings == nil {
		choice.Settings = map[string]string{}
	}
	choice.Settings[name] = value
}

func writeChoice(sc *Scenario, choice *Choice) string {
	if choice.Name == "" {
		return ""
	}
	if len(choice.Settings) == 0 {
		return yamltree.Quote(choice.Name)
	}
	values, nested := map[string]string{}, map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(choice.Settings)) {
		value := choice.Settings[name]
		outer, inner, dotted := strings.Cut(name, ".")
		if items := pluslist.Split(value); len(items) > 1 && !dotted && pluslist.Join(items) == value {
			value = listOf(textForm).write(sc, &items)
		} else if !plainQuantity.MatchString(value) {
			value = yamltree.Quote(value)
		}
		if _, taken := choice.Settings[outer]; dotted && !taken && outer != "name" {
			nested[outer] = append(nested[outer], yamltree.Quote(inner)+": "+value)
		} else {
			values[name] = value
		}
	}
	for outer, pairs := range nested {
		values[outer] = braces(pairs)
	}
	pairs := []string{"name: " + yamltree.Quote(choice.Name)}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, yamltree.Quote(name)+": "+values[name])
	}
	return braces(pairs)
}
