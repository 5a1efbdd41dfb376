package netfile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/table"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

const placeWord = `(id|name|node|region|site|city|host|zone|dc|replica)?$`

// The headers of a list, as [input.FoldHeader] gives them.
var (
	fromHeader    = regexp.MustCompile(`^(from|src|source|origin)` + placeWord)
	toHeader      = regexp.MustCompile(`^(to|dst|dest|destination|target)` + placeWord)
	tripHeader    = regexp.MustCompile(`rtt|roundtrip|^ping`)
	latencyHeader = regexp.MustCompile(tripHeader.String() + `|latency|delay|oneway`)
)

func columnsLike(header []string, pattern *regexp.Regexp) (columns []int) {
	for i, cell := range header {
		if pattern.MatchString(input.FoldHeader(cell)) {
			columns = append(columns, i)
		}
	}
	return columns
}

// role is what a column of a list is for.
type role struct {
	key string
	// given is the header that the scenario names, if any, and usual matches those that need no naming.
	given string
	usual *regexp.Regexp
}

func (c Columns) roles() [3]role {
	return [...]role{{"from", c.From, fromHeader}, {"to", c.To, toHeader}, {"rtt", cmp.Or(c.RTT, c.Latency), latencyHeader}}
}

func (r role) isIn(header []string) bool {
	if r.given == "" {
		return columnsLike(header, r.usual) != nil
	}
	return slices.ContainsFunc(header, func(cell string) bool { return input.FoldHeader(cell) == input.FoldHeader(r.given) })
}

func (r role) find(rows *table.Reader) (int, *wording.Mistake) {
	if r.given != "" {
		return rows.Column(r.given, "the list")
	}
	columns := columnsLike(rows.Header, r.usual)
	if exact := slices.IndexFunc(rows.Header, func(cell string) bool { return input.Fold(cell) == r.key }); exact >= 0 {
		columns = []int{exact}
	}
	remedy := "name the one to read in network.columns, as in {" + r.key + ": HEADER}"
	if r.key == "rtt" {
		remedy += " for round trips, or {latency: HEADER} for one way"
	}
	switch len(columns) {
	case 0:
		return 0, wording.Wrong("this list of links has no column "+r.key+" among "+wording.List(rows.Header), remedy)
	case 1:
		rows.Ask(columns[0])
		return columns[0], nil
	}
	return 0, wording.Wrong(wording.Quote(rows.Header[columns[0]])+" and "+wording.Quote(rows.Header[columns[1]])+" may both be the column "+r.key, remedy)
}

// rateHeader gives 0 to a row that is no header of a list.
func (c Columns) rateHeader(cells []string) (rating int) {
	for i, role := range c.roles() {
		if role.isIn(cells) {
			rating++
		} else if isEnd := i < 2; isEnd && c == (Columns{}) {
			return 0
		}
	}
	return rating
}

// list is a table with one direction of a link in each row.
type list struct {
	graph
	rows              *table.Reader
	from, to, latency int // the columns
	// unit is that of a cell which names none.
	unit                   string
	roundTrips             bool
	names                  input.Index
	listed                 map[[2]string]bool
	gaps, repeats, noLinks table.Tally
}

func readList(rows *table.Reader, options Options) (*Network, *wording.Mistake) {
	l := &list{graph: newGraph(options), rows: rows, names: input.Index{Fold: input.FoldValue}, listed: map[[2]string]bool{}}
	l.Mark = rows.Mark(options.Mark)
	if mistake := l.readHeader(); mistake != nil {
		return nil, mistake.At(rows.HeaderLine, 0)
	}
	for {
		cells, mistake := rows.Next()
		if cells == nil && mistake == nil {
			return l.finish()
		}
		if mistake == nil {
			mistake = l.readRow(cells)
		}
		if mistake != nil {
			return nil, mistake
		}
	}
}

func (l *list) readHeader() *wording.Mistake {
	header := l.rows.Header
	var columns [3]int
	for i, role := range l.Columns.roles() {
		column, mistake := role.find(l.rows)
		if mistake != nil {
			return mistake
		}
		if slices.Contains(columns[:i], column) {
			return wording.Wrong("the column "+wording.Quote(header[column])+" would be read twice", "name three different ones in network.columns")
		}
		columns[i] = column
	}
	l.from, l.to, l.latency = columns[0], columns[1], columns[2]
	l.roundTrips = l.Columns.RTT != "" || l.Columns.Latency == "" && tripHeader.MatchString(input.FoldHeader(header[l.latency]))
	unit := cornerUnit.FindStringSubmatch(header[l.latency])
	if unit == nil {
		unit = titleUnit.FindStringSubmatch(l.rows.Title)
	}
	if unit != nil {
		l.unit = unit[1]
	}
	return nil
}

func (l *list) readRow(cells []string) *wording.Mistake {
	line := l.rows.Line()
	mistake := l.rows.CheckWidth(cells, 1+max(l.from, l.to, l.latency))
	if mistake == nil && (cells[l.from] == "" || cells[l.to] == "") {
		mistake = wording.Wrong("the row lacks one end of its link", "name both, or remove the row").At(line, 0)
	}
	if mistake != nil || cells[l.from] == l.rows.Header[l.from] && cells[l.to] == l.rows.Header[l.to] {
		if l.rows.IsNoData(cells, l.from) || slices.ContainsFunc(cells, summaryLabel.MatchString) {
			l.noLinks.Add(line)
			return nil
		}
		return mistake
	}
	var ends [2]string
	for i, column := range [...]int{l.from, l.to} {
		number := l.names.Add(input.Tidy(cells[column]))
		ends[i] = l.names.Names[number]
		if int(number) == len(l.nodes) {
			mistake = cmp.Or(mistake, l.addNode(graphNode{id: ends[i], line: line}))
		}
	}
	value := cells[l.latency]
	if mistake != nil || quantity.IsGap(value) {
		l.gaps.Add(line)
		return mistake
	}
	if l.listed[ends] {
		l.repeats.Add(line)
	}
	l.listed[ends] = true
	if _, unit := cutUnit(value); unit == "" {
		value += l.unit
	}
	edge := graphEdge{attributes{oneWay: value}, ends[0], ends[1], true, line}
	if l.roundTrips {
		edge.attributes = attributes{roundTrip: value}
	}
	return l.addEdge(edge)
}

func (l *list) finish() (*Network, *wording.Mistake) {
	if len(l.nodes) == 0 {
		return nil, wording.Wrong("the list holds no link", "check that this is the right file")
	}
	n, mistake := l.network(List)
	if mistake != nil {
		return nil, mistake
	}
	column := l.rows.Header[l.latency]
	unit := cmp.Or(l.unit, "ms")
	switch plain, reading := input.FoldHeader(column), "the column "+wording.Quote(column)+" is read "; {
	case l.Columns.RTT+l.Columns.Latency != "":
		if l.unit == "" {
			n.Notes = append(n.Notes, reading+"in ms; for another unit, end its header like _us")
		}
	case !l.roundTrips:
		n.Notes = append(n.Notes, reading+"as one way, in "+unit+"; if it holds round trips, name it as rtt in network.columns")
	case plain != "rtt" && plain != "rtt"+unit:
		n.Notes = append(n.Notes, reading+"as round trips, in "+unit+"; for another column or unit, name it like rtt (us)")
	}
	n.Notes = append(n.Notes, lookAlikes(n.Labels)...)
	n.SkippedRows = l.gaps.Rows + l.noLinks.Rows
	n.KeptRows = len(l.edges)
	n.Notes = slices.Concat(n.Notes, l.gaps.Note("rows with no latency, which are skipped"), l.noLinks.Note(table.NoData),
		l.repeats.Note("rows that repeat a pair, and are parallel links, of which messages take the fastest"), l.rows.Notes())
	return n, nil
}

// lookAlikes notes a likely slip of typing, which in a list makes a replica of its own.
func lookAlikes(labels []string) []string {
	first := map[string]string{}
	for _, label := range labels {
		letters := strings.Join(input.Words(input.FoldHeader(label)), "")
		if other, taken := first[letters]; taken && strings.ContainsFunc(letters, unicode.IsLetter) {
			return []string{wording.Quote(other) + " and " + wording.Quote(label) + " differ only in punctuation, and are two nodes"}
		}
		first[letters] = label
	}
	return nil
}
