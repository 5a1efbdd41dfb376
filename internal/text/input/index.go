package input

import "strings"

// Index numbers names from 0 as they come.
type Index struct {
	// Fold, if set, makes one of the names that it spells alike. Otherwise each spelling is a name.
	Fold func(string) string
	// Names has the first spelling of each.
	Names   []string
	numbers map[string]int32
}

// Key returns what all spellings of a name have in common.
func (x *Index) Key(name string) string {
	if x.Fold == nil {
		return name
	}
	return x.Fold(name)
}

// Find returns the number of a name that was added.
func (x *Index) Find(name string) (number int32, found bool) {
	number, found = x.numbers[x.Key(name)]
	return number, found
}

// Add returns the number of a name, which may be new.
func (x *Index) Add(name string) int32 {
	if number, found := x.Find(name); found {
		return number
	}
	if x.numbers == nil {
		x.numbers = map[string]int32{}
	}
	name = strings.Clone(name) // a cell would keep its whole row in memory
	number := int32(len(x.Names))
	x.Names = append(x.Names, name)
	x.numbers[x.Key(name)] = number
	return number
}
