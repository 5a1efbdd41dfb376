// Package pluslist spells a setting that is a list as one string: its items parted by plus
// signs, as in "us+eu+asia", since commas part the rows of --compare. A backslash goes before
// a plus sign or a backslash within an item.
package pluslist

import "strings"

var escapes = strings.NewReplacer(`\`, `\\`, "+", `\+`)

// Join returns the list of some items.
func Join(items []string) string {
	escaped := make([]string, len(items))
	for i, item := range items {
		escaped[i] = escapes.Replace(item)
	}
	return strings.Join(escaped, "+")
}

// Split returns the items of a list.
func Split(value string) (items []string) {
	if value == "" {
		return nil
	}
	var item []byte
	for i := 0; i < len(value); i++ {
		switch {
		case value[i] == '+':
			items = append(items, string(item))
			item = item[:0]
		case value[i] == '\\' && i+1 < len(value):
			i++
			fallthrough
		default:
			item = append(item, value[i])
		}
	}
	return append(items, string(item))
}
