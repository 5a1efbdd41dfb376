package causal

import "slices"

// seek returns the first index of id in ids at or after from, or len(ids). It
// tests equality alone, which is cheaper than ordering strings.
func seek(ids []string, from int, id string) int {
	for from < len(ids) && ids[from] != id {
		from++
	}
	return from
}

// union returns the ids of two ascending lists, ascending. Once every process
// has been heard of, one list holds the other and is returned itself.
func union(a, b []string) []string {
	if len(a) < len(b) {
		a, b = b, a
	}
	if containsAll(a, b) {
		return a
	}
	both := make([]string, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0] == b[0]:
			both = append(both, a[0])
			a, b = a[1:], b[1:]
		case a[0] < b[0]:
			both = append(both, a[0])
			a = a[1:]
		default:
			both = append(both, b[0])
			b = b[1:]
		}
	}
	return append(append(both, a...), b...)
}

// containsAll reports whether ids holds all of wanted. Both are ascending.
func containsAll(ids, wanted []string) bool {
	at := 0
	for _, id := range wanted {
		at = seek(ids, at, id)
		if at == len(ids) {
			return false
		}
		at++
	}
	return true
}

// inserted is slices.Insert that never writes to the array behind s.
func inserted[E any](s []E, at int, element E) []E {
	return slices.Concat(s[:at], []E{element}, s[at:])
}
