package story

import (
	"bufio"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rivo/uniseg"

	"github.com/escrowsim/escrowsim/internal/base/fifo"
	"github.com/escrowsim/escrowsim/internal/mirror"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// line is one sentence of a step.
type line struct {
	step       int64
	time       time.Duration
	replica    int
	text       string
	weight     weight
	concurrent bool
	request    node.Op // if it is about one
}

const (
	concurrentMark = "*"
	// Balances get a column each if that takes no more than this many characters.
	maxColumnsWidth = 64
)

// page lays steps out beside what each replica could spend after them.
type page struct {
	out    *bufio.Writer
	sc     *scenario.Scenario
	mirror *mirror.Mirror
	widths []int // nil if there are too many replicas for columns

	// keepLast, if set, is how many rows are printed at each flush. Of the steps
	// before those, only the marked and the needed ones are.
	keepLast, keptRows int
	kept               fifo.Queue[passage]
	omitted            int64
	begun, marked      bool
}

// passage is the rows of one step.
type passage struct {
	rows           []string
	marked, needed bool
}

func newPage(out *bufio.Writer, sc *scenario.Scenario, m *mirror.Mirror) *page {
	p := &page{out: out, sc: sc, mirror: m}
	digits, total := len(strconv.FormatInt(sc.Initial-sc.Floor, 10)), 0
	for _, replica := range sc.Replicas {
		width := 2 + max(uniseg.StringWidth(replica.Name), digits, len("down"))
		p.widths = append(p.widths, width)
		total += width
	}
	if total > maxColumnsWidth {
		p.widths = nil
	}
	return p
}

// begin prints the heading, once. It is best left until the replicas have started,
// since a design need not start from the budgets.
func (p *page) begin() {
	if p.begun {
		return
	}
	p.begun = true
	names := p.columns(func(replica int) string { return p.sc.Replicas[replica].Name })
	p.print(p.row("step", "time", names, "", ""))
	if p.widths != nil {
		p.print(p.row("", "", p.columns(p.balance), "", "what each replica could spend"))
	}
}

func (p *page) write(lines []line, needed bool) {
	p.begin()
	rows := make([]string, len(lines))
	for i, l := range lines {
		step := ""
		at := ""
		balances := p.columns(func(int) string { return "" })
		mark := ""
		if i == 0 {
			step = strconv.FormatInt(l.step, 10)
			at = l.time.Round(time.Microsecond).String()
			balances = p.columns(p.balance)
			if p.widths == nil && l.replica >= 0 && !p.mirror.Replicas[l.replica].Crashed {
				l.text += fmt.Sprintf("  [%s holds %d]", p.sc.Replicas[l.replica].Name, p.mirror.Replicas[l.replica].Balance)
			}
		}
		if l.concurrent {
			mark = concurrentMark
		}
		rows[i] = p.row(step, at, balances, mark, l.text)
	}
	p.kept.Push(passage{rows, slices.ContainsFunc(lines, func(l line) bool { return l.concurrent }), needed})
	p.keptRows += len(rows)
	if p.keepLast == 0 {
		p.flush(0)
	}
	for p.keptRows > p.keepLast && p.kept.Len() > 1 {
		if oldest := p.pop(); oldest.marked || oldest.needed {
			p.printPassage(oldest)
		} else {
			p.omitted += int64(len(oldest.rows))
		}
	}
}

func (p *page) pop() passage {
	oldest := p.kept.Pop()
	p.keptRows -= len(oldest.rows)
	return oldest
}

// flush prints the steps that are kept, and from then on keeps no more than so many rows.
func (p *page) flush(keepLast int) {
	for p.kept.Len() > 0 {
		p.printPassage(p.pop())
	}
	p.keepLast = min(p.keepLast, keepLast)
}

func (p *page) printPassage(step passage) {
	if p.omitted > 0 {
		p.print(fmt.Sprintf("     … %s left out", figures.Count(p.omitted, "line")))
	}
	for _, row := range step.rows {
		p.print(row)
	}
	p.omitted = 0
	p.marked = p.marked || step.marked
}

func (p *page) balance(replica int) string {
	if p.mirror.Replicas[replica].Crashed {
		return "down"
	}
	return strconv.FormatInt(p.mirror.Replicas[replica].Balance, 10)
}

func (p *page) columns(cell func(replica int) string) string {
	var cells strings.Builder
	for replica, width := range p.widths {
		text := cell(replica)
		cells.WriteString(strings.Repeat(" ", max(width-uniseg.StringWidth(text), 1)) + text)
	}
	return cells.String()
}

func (p *page) row(step, at, balances, mark, text string) string {
	return strings.TrimRight(fmt.Sprintf("%6s %11s%s  %1s %s", step, at, balances, mark, text), " ")
}

// print leaves errors to the writer's Flush.
func (p *page) print(row string) { _, _ = p.out.WriteString(wording.Escaped(row) + "\n") }
