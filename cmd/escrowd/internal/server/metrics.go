package server

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/valyala/fasthttp"
	"github.com/valyala/fasthttp/fasthttpadaptor"

	"github.com/escrowsim/escrowsim/cmd/escrowd/internal/journal"
	"github.com/escrowsim/escrowsim/mesh"
)

// metrics holds no counter's name or value, so its page needs no token, and no
// client can add to its labels.
type metrics struct {
	page       fasthttp.RequestHandler
	requests   *prometheus.CounterVec
	seconds    *prometheus.HistogramVec
	turnedAway prometheus.Counter
}

func newMetrics(member *mesh.Member, credentials *Credentials, j *journal.Journal) *metrics {
	registry := prometheus.NewRegistry()
	m := &metrics{
		page:     fasthttpadaptor.NewFastHTTPHandler(promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 8})),
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "escrowd_requests_total", Help: "HTTP requests that were answered."}, []string{"route", "code"}),
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "escrowd_request_duration_seconds", Help: "How long answers took.", Buckets: prometheus.ExponentialBuckets(0.00025, 2, 16),
		}, []string{"route"}),
		turnedAway: prometheus.NewCounter(prometheus.CounterOpts{Name: "escrowd_connections_refused_total", Help: "Connections that were closed to stay under the limit."}),
	}
	registry.MustRegister(m.requests, m.seconds, m.turnedAway, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		memberCollector{member})
	if credentials.certificate() != nil {
		registry.MustRegister(prometheus.NewGaugeFunc(
			prometheus.GaugeOpts{Name: "escrowd_certificate_expiry_timestamp_seconds", Help: "When the certificate expires, in Unix time."},
			func() float64 { return float64(credentials.certificate().Leaf.NotAfter.Unix()) },
		))
	}
	if j != nil {
		registry.MustRegister(prometheus.NewGaugeFunc(
			prometheus.GaugeOpts{Name: "escrowd_journal_failing", Help: "1 while changes are refused, as the journal cannot be written."},
			func() float64 { return map[bool]float64{true: 1}[j.Err() != nil] },
		))
	}
	return m
}

func (m *metrics) observe(route string, code int, took time.Duration) {
	m.requests.WithLabelValues(route, strconv.Itoa(code)).Inc()
	m.seconds.WithLabelValues(route).Observe(took.Seconds())
}

type memberCollector struct{ member *mesh.Member }

// Describe says nothing, as peers come and go.
func (memberCollector) Describe(chan<- *prometheus.Desc) {}

func (c memberCollector) Collect(out chan<- prometheus.Metric) {
	s := c.member.Stats()
	add := func(kind prometheus.ValueType, name, help string, value float64, labels prometheus.Labels) {
		if metric, err := prometheus.NewConstMetric(prometheus.NewDesc("escrowd_"+name, help, nil, labels), kind, value); err == nil {
			out <- metric // else a peer that is a Go program has a name that is not UTF-8
		}
	}
	total := func(name, help string, count uint64) {
		add(prometheus.CounterValue, name+"_total", help, float64(count), nil)
	}
	gauge := func(name, help string, value int, labels prometheus.Labels) {
		add(prometheus.GaugeValue, name, help, float64(value), labels)
	}
	oneIf := map[bool]int{true: 1}
	for _, state := range []mesh.State{mesh.Joining, mesh.Checking, mesh.Serving, mesh.Draining, mesh.Drained, mesh.Stopped} {
		gauge("state", "1 for the state that the member is in.", oneIf[s.State == state], prometheus.Labels{"state": string(state)})
	}
	gauge("counters", "Counters that are stored.", s.Counters, nil)
	gauge("counters_limit", "The most counters that may be stored.", s.MaxCounters, nil)
	total("counters_refused", "Deposits in a new counter that were refused at that limit.", s.OverLimit)
	gauge("counters_awake", "Counters that have lately been in use.", s.Awake, nil)
	gauge("holds", "Holds that are open.", s.Holds, nil)
	gauge("stranded_counters", "Counters of which a member or a folder that is gone held some.", s.StrandedCounters, nil)
	add(prometheus.GaugeValue, "stranded_units", "What those held in all, as last heard.", s.StrandedUnits, nil)
	gauge("requests_waiting", "Requests that wait for the disk or for budget.", s.Waiting, nil)
	total("spends", "Spends that took effect.", s.Spends)
	total("deposits", "Deposits that took effect.", s.Deposits)
	total("sold_out", "Spends that were refused as sold out.", s.SoldOut)
	total("unavailable", "Requests that were refused for budget out of reach, or for a drain.", s.Unavailable)
	total("repeats", "Requests that were answered from a stored idempotency key.", s.Repeats)
	total("syncs", "Writes to disk, each of which is synced.", s.Syncs)
	add(prometheus.CounterValue, "sync_seconds_total", "Time spent in those writes.", s.SyncTime.Seconds(), nil)
	add(prometheus.GaugeValue, "sync_pending_seconds", "How long the write that is under way has taken.", s.Writing.Seconds(), nil)
	total("packets_sent", "Packets sent to peers.", s.PacketsSent)
	total("packets_received", "Packets received from peers.", s.PacketsReceived)
	total("packets_dropped", "Packets that came when too many waited.", s.PacketsDropped)
	total("packets_rejected", "Packets of another cluster or release, or for another slot.", s.PacketsRejected)
	total("sent_bytes", "Bytes sent to peers.", s.BytesSent)
	total("received_bytes", "Bytes received from peers.", s.BytesReceived)
	for _, p := range s.Peers {
		peer := prometheus.Labels{"peer": p.Name}
		gauge("peer_awaited", "1 if the member needs this peer's answer to join, to have its folder checked, or to end its drain.", oneIf[p.Awaited], peer)
		gauge("peer_silent", "1 if this peer has not answered for some seconds: it is down, or cut off from this member.", oneIf[p.Silent], peer)
		gauge("peer_backlog", "Counters that have overdue news for this peer.", p.Backlog, peer)
	}
}
