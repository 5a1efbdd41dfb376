package scenario

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/table"
	"github.com/escrowsim/escrowsim/internal/text/timestamp"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
	"github.com/escrowsim/escrowsim/sim/scenario/internal/incidents"
)

// outagesSpec is an entry of faults.outages.
type outagesSpec struct {
	incidents.Options
	file *node
	as   Action
}

var outagesKeys = mapping[outagesSpec]{
	field("file", nodeForm, func(o *outagesSpec) **node { return &o.file }, "a table of incidents, one in a row").must(),
	field("columns", incidentColumnKeys.form(incidents.Columns{}), func(o *outagesSpec) *incidents.Columns { return &o.Columns },
		"the headers of the columns to read, such as {start: Began, end: Ended, replica: Regions}").must(),
	field("where", matchForm, func(o *outagesSpec) *table.Match { return &o.Selection.Where }, whereDoc),
	field("except", exceptForm, func(o *outagesSpec) *[]table.Match { return &o.Selection.Except }, exceptDoc),
	field("as", oneOf[Action]([]string{Partition: "partition", Crash: "crash"}...), func(o *outagesSpec) *Action { return &o.as }, "what an incident does to each of its replicas"),
	field("start", nodeForm, func(o *outagesSpec) **node { return &o.Start }, "the time in the log that is time 0; by default each seed draws one"),
	field("map", entriesOf(replicaForm), func(o *outagesSpec) *[]yamltree.Named[int] { return &o.Map }, "the replica for a name in the log"),
	field("times", oneOf[timestamp.Style](timestamp.StyleNames...), func(o *outagesSpec) *timestamp.Style { return &o.Times }, "the order of day, month and year, or the unit of times that are numbers"),
	field("zone", zoneForm, func(o *outagesSpec) **time.Location { return &o.Zone }, zoneDoc),
	field("encoding", encodingForm, func(o *outagesSpec) *input.Encoding { return &o.Encoding }, encodingDoc),
}

var incidentColumnKeys = mapping[incidents.Columns]{
	field("start", nodeForm, func(c *incidents.Columns) **node { return &c.Start }, "the column of the times at which incidents began").must(),
	field("end", nodeForm, func(c *incidents.Columns) **node { return &c.End }, "the column of the times at which they ended").must(),
	field("replica", nodeForm, func(c *incidents.Columns) **node { return &c.Replica }, "the column that lists their replicas, or says global").must(),
}

var outagesForm = form[Faults]{
	schema: arrayOf(outagesKeys.schema()),
	read: func(r *reader, n *node, f *Faults) {
		for _, item := range r.items(n) {
			spec := outagesSpec{as: Partition}
			if r.try(item, func() { outagesKeys.read(r, item, &spec) }) && r.names != nil && !r.errors.overflowed() {
				r.readOutages(&spec, f)
			}
		}
	},
	write: func(*Scenario, *Faults) string { return "" }, // MarshalYAML refuses them
}

func (r *reader) readOutages(spec *outagesSpec, f *Faults) {
	o := spec.Options
	o.File = spec.file.Text
	o.Replicas = r.names
	o.Labels = r.labels
	o.MaxIncidents = maxIncidents
	o.MaxBytes = maxIncidentBytes
	o.MaxSpan = maxTime
	if len(f.Logs()) == maxLogs {
		r.fail(spec.file, "there are more logs than the limit of "+formatWhole(maxLogs), "join some into one file")
		return
	}
	file, mistakes := incidents.Read(r.dataPath(spec.file), o)
	r.failInTable(spec.file, mistakes)
	if file == nil {
		return
	}
	log := IncidentLog{Name: wording.Printable(o.File), As: spec.as, Start: Range[time.Duration]{file.Start, file.Start}}
	if o.Start == nil {
		log.Period = file.Span // until fitOutages knows the duration
	}
	for _, incident := range file.Incidents {
		log.Incidents = append(log.Incidents, Incident(incident))
	}
	f.Outages = new(append(f.Logs(), log))
	r.s.Sources = append(r.s.Sources, incidentsSource(o.File, file))
	r.noteAbout(o.File, file.Notes)
}

func incidentsSource(name string, file *incidents.Log) Source {
	source := Source{File: name, Kind: "incidents", RowsKept: file.Kept, Start: file.First, Span: file.Span}
	source.setDates(file.Date)
	source.skip(RowCount{"where", file.ByWhere}, RowCount{"except", file.ByExcept}, RowCount{"no replica", file.Elsewhere}, RowCount{"no length", file.Instant}, RowCount{"no incident", file.NoIncident})
	return source
}

// fitOutages lets a run take any stretch that lies within a log. A log that is too short for that repeats.
func (r *reader) fitOutages() {
	logs := r.s.Faults.Logs()
	for i := range logs {
		switch log := &logs[i]; {
		case log.Period == 0:
		case log.Period >= r.s.Duration:
			log.Start.Max = log.Period - max(r.s.Duration, 0)
			log.Period = 0
		default:
			log.Start.Max = log.Period - 1
			log.endWithPeriod()
			r.note("%s: the log spans %s, which is less than the duration, so it repeats; give it a start to play it once", log.Name, quantity.FormatDuration(log.Period))
		}
	}
}

// endWithPeriod ends what has not ended where the log begins again.
func (log *IncidentLog) endWithPeriod() {
	for i := range log.Incidents {
		log.Incidents[i].Until = min(log.Incidents[i].Until, log.Period)
	}
	log.Incidents = slices.DeleteFunc(log.Incidents, func(incident Incident) bool { return incident.From == incident.Until })
}
