package scenario

import (
	"maps"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
)

type node = yamltree.Node

// schema is a JSON Schema.
type schema map[string]any

// form is how a T is spelled in a file. The reader, the writer and the JSON
// Schema all come from the one tree of forms in format.go, so they cannot drift.
type form[T any] struct {
	schema schema
	// read reports what it cannot read, and then leaves the default in place.
	// Whether a value makes sense is the validator's business.
	read func(r *reader, n *node, into *T)
	// write returns "" for what is to be left out.
	write func(s *Scenario, value *T) string
}

// key is one key of a mapping that is read into a T.
type key[T any] struct {
	form[T]
	name, doc string
	required  bool
	// unless names a key that makes a required one needless.
	unless string
}

// field is a key that sets one part of a T.
func field[T, V any](name string, f form[V], part func(*T) *V, doc string) key[T] {
	return key[T]{name: name, doc: doc, form: form[T]{
		schema: f.schema,
		read:   func(r *reader, n *node, into *T) { f.read(r, n, part(into)) },
		write:  func(s *Scenario, value *T) string { return f.write(s, part(value)) },
	}}
}

// section is a key that may set any part of a T.
func section[T any](name string, f form[T], doc string) key[T] {
	return key[T]{form: f, name: name, doc: doc}
}

func (k key[T]) must() key[T] {
	k.required = true
	return k
}

func (k key[T]) mustUnless(other string) key[T] {
	k.required = true
	k.unless = other
	return k
}

// writtenIf leaves out the values that have no effect.
func (f form[T]) writtenIf(matters func(*T) bool) form[T] {
	write := f.write
	f.write = func(s *Scenario, value *T) string {
		if !matters(value) {
			return ""
		}
		return write(s, value)
	}
	return f
}

// mapping is a set of keys, which are read and written in this order.
type mapping[T any] []key[T]

// form spells the mapping in braces, and leaves out what is as in defaults.
func (m mapping[T]) form(defaults T) form[T] {
	return form[T]{m.schema(), m.read, func(s *Scenario, value *T) string {
		return braces(m.pairs(s, value, &defaults))
	}}
}

// fresh is like form, but also starts from defaults when it reads.
func (m mapping[T]) fresh(defaults T) form[T] {
	f := m.form(defaults)
	f.read = func(r *reader, n *node, into *T) {
		*into = defaults
		m.read(r, n, into)
	}
	return f
}

func (m mapping[T]) names() []string {
	names := make([]string, len(m))
	for i, k := range m {
		names[i] = k.name
	}
	return names
}

func (m mapping[T]) read(r *reader, n *node, into *T) {
	if n.Kind != yamltree.Map && !n.Null {
		r.wrongShape(n, "keys and values", "write key: value, with a space after the colon; the keys here are "+wording.List(m.names()))
		return
	}
	misspelled := m.refuseUnknown(r, n)
	for _, k := range m {
		switch value := n.Get(k.name); {
		case value != nil:
			r.try(value, func() { k.read(r, value, into) })
		case k.unless != "" && n.Get(k.unless) != nil:
		case k.required && !slices.Contains(misspelled, k.name):
			r.fail(n, k.name+" is missing", "add it: "+k.doc)
		}
	}
}

// refuseUnknown reports the unknown keys, and returns those probably meant.
func (m mapping[T]) refuseUnknown(r *reader, n *node) (meant []string) {
	for _, entry := range n.Entries {
		name := entry.Key.Text
		if !slices.ContainsFunc(m, func(k key[T]) bool { return k.name == name }) {
			meant = append(meant, r.unknownKey(entry.Key, m.names()))
		}
	}
	return meant
}

// pairs returns "key: value" for each key that is required or not as in defaults.
func (m mapping[T]) pairs(s *Scenario, value, defaults *T) (pairs []string) {
	for _, k := range m {
		text := k.write(s, value)
		if text == "" || !k.required && text == k.write(s, defaults) {
			continue
		}
		if !strings.HasPrefix(text, "\n") {
			text = " " + text
		}
		pairs = append(pairs, k.name+":"+text)
	}
	return pairs
}

func (m mapping[T]) schema() schema {
	properties, required := schema{}, []string{}
	for _, k := range m {
		property := schema{"description": k.doc}
		maps.Copy(property, k.schema)
		properties[k.name] = property
		if k.required && k.unless == "" {
			required = append(required, k.name)
		}
	}
	object := schema{"type": "object", "properties": properties, "additionalProperties": false}
	if len(required) > 0 {
		object["required"] = required
	}
	return object
}

// listOf spells a slice in brackets. A lone scalar is read as a list of one.
func listOf[T any](item form[T]) form[[]T] {
	return form[[]T]{
		schema: anyOf(item.schema, arrayOf(item.schema)),
		read: func(r *reader, n *node, into *[]T) {
			items := []*node{n}
			if n.Kind != yamltree.Scalar {
				items = r.items(n)
			}
			*into = make([]T, len(items))
			for i, n := range items {
				item.read(r, n, &(*into)[i])
			}
		},
		write: func(s *Scenario, values *[]T) string {
			texts := make([]string, len(*values))
			for i := range texts {
				texts[i] = item.write(s, &(*values)[i])
			}
			return brackets(texts)
		},
	}
}

// entriesOf reads a mapping whose keys the user chooses, in the file's order.
func entriesOf[T any](value form[T]) form[[]yamltree.Named[T]] {
	return form[[]yamltree.Named[T]]{
		schema: schema{"type": "object", "additionalProperties": value.schema},
		read: func(r *reader, n *node, into *[]yamltree.Named[T]) {
			if n.Kind != yamltree.Map && !n.Null {
				r.wrongShape(n, "keys and values", "write it like {key: value}")
			}
			for _, entry := range n.Entries {
				next := yamltree.Named[T]{Key: entry.Key}
				r.try(entry.Value, func() { value.read(r, entry.Value, &next.Value) })
				*into = append(*into, next)
			}
		},
	}
}

func anyOf(choices ...schema) schema { return schema{"anyOf": choices} }
func arrayOf(item schema) schema     { return schema{"type": "array", "items": item} }

func braces(pairs []string) string   { return "{" + strings.Join(pairs, ", ") + "}" }
func brackets(items []string) string { return "[" + strings.Join(items, ", ") + "]" }

// indented puts each line below its key, after the prefix.
func indented(prefix string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return "\n" + prefix + strings.Join(lines, "\n"+prefix)
}
