package table

import "github.com/escrowsim/escrowsim/internal/text/wording"

// ahead is rows that another goroutine reads, in batches, while the caller works on those before.
type ahead struct {
	full, free chan *batch
	batch      *batch
	// row is the last that was returned, in the batch.
	row int
}

type batch struct {
	rows []bufferedRow
	// cells and places are those of all the rows, one after another.
	cells  []string
	places []position
}

type position struct{ line, column int }

// bufferedRow has the cells from one index to another. With none it is the end, or a mistake.
type bufferedRow struct {
	from, to  int
	isUnended bool
	mistake   *wording.Mistake
}

// ReadAhead has another core split the rows. No column may be asked for after it, and [Reader.Notes] must wait
// until [Reader.Next] has given the end or a mistake. The caller must stop it.
func (t *Reader) ReadAhead() (stop func()) {
	const batches = 4
	a := &ahead{full: make(chan *batch, batches), free: make(chan *batch, batches), batch: &batch{}}
	for range batches - 1 {
		a.free <- &batch{}
	}
	stopped := make(chan struct{})
	go func() {
		for hasMore := true; hasMore; {
			select {
			case b := <-a.free:
				hasMore = b.fill(t.rows)
				a.full <- b
			case <-stopped:
				return
			}
		}
	}()
	t.ahead = a
	return func() { close(stopped) }
}

func (b *batch) fill(from rows) (hasMore bool) {
	const mostCells, mostBytes = 8 << 10, 1 << 20
	b.rows, b.cells, b.places = b.rows[:0], b.cells[:0], b.places[:0]
	for bytes := 0; len(b.cells) < mostCells && bytes < mostBytes; {
		cells, mistake := from.next()
		b.rows = append(b.rows, bufferedRow{len(b.cells), len(b.cells) + len(cells), from.isUnended(), mistake})
		if len(cells) == 0 {
			return false
		}
		b.cells = append(b.cells, cells...)
		for i, cell := range cells {
			line, column := from.place(i)
			b.places = append(b.places, position{line, column})
			bytes += len(cell)
		}
	}
	return true
}

func (a *ahead) next() ([]string, *wording.Mistake) {
	a.row++
	if a.row >= len(a.batch.rows) {
		a.free <- a.batch
		a.batch = <-a.full
		a.row = 0
	}
	row := &a.batch.rows[a.row]
	if row.from == row.to {
		return nil, row.mistake
	}
	return a.batch.cells[row.from:row.to:row.to], nil
}

func (a *ahead) place(cell int) (line, column int) {
	row := &a.batch.rows[a.row]
	p := a.batch.places[min(row.from+cell, row.to-1)]
	return p.line, p.column
}

func (a *ahead) isUnended() bool { return a.batch.rows[a.row].isUnended }
