package wording

// Mistake is something wrong in what a user wrote. Line and Column are 0 where they are not known.
type Mistake struct {
	Line, Column  int
	Cause, Remedy string
}

// Wrong returns a Mistake with no place.
func Wrong(cause, remedy string) *Mistake { return &Mistake{Cause: cause, Remedy: remedy} }

func (m *Mistake) Error() string { return m.Cause + "; " + m.Remedy }

// At places the mistake, and returns it.
func (m *Mistake) At(line, column int) *Mistake {
	m.Line, m.Column = line, column
	return m
}
