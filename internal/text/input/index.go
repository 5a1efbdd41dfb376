package input

import "strings"

// Index numbers names from 0 as they come. Those that [FoldValue] makes alike are one.
type Index struct {
	// Names has the first spelling of each.
	Names   []string
	numbers map[string]int32
}

// Find returns the number of a name that was added.
func (x *Index) Find(name string) (number int32, found bool) {
	number, found = x.numbers[FoldValue(name)]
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
	x.numbers[FoldValue(name)] = number
	return number
}
