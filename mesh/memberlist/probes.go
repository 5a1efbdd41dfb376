package memberlist

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"time"
)

// Anyone can record a message and send it again, so an address in one is only a claim. What
// counts is a fresh echo. The bodies of the messages that find members are:
//
//	probe  8 bytes that say when it was sent, and the address that it was sent to
//	echo   the body of the probe that it answers
//	query  the name of a member that is sought
//	hint   1 if the sender reaches that member where it advertises, else 0; and its return address
const (
	probeTick = 250 * time.Millisecond
	// echoLife is how long after its probe an echo counts.
	echoLife = 10 * time.Second
)

// probeClock stamps probes. Its random offset makes the stamps of another process look stale.
type probeClock struct {
	start  time.Time
	offset uint64
}

func (c probeClock) stamp(at time.Time) uint64 { return c.offset + uint64(at.Sub(c.start)) }

func (c probeClock) read(stamp uint64, now time.Time) (at time.Time, isFresh bool) {
	age := c.stamp(now) - stamp
	return c.start.Add(time.Duration(stamp - c.offset)), age <= uint64(echoLife)
}

// probe sends the probes and queries that are due.
func (t *Transport) probe() {
	now := time.Now()
	for _, due := range t.book.due(now) {
		for _, address := range due.addresses {
			body := address.AppendTo(binary.LittleEndian.AppendUint64(nil, t.clock.stamp(now)))
			// A peer uses the last key that it has heard and has too, so the first goes last.
			for _, k := range slices.Backward(*t.keys.Load()) {
				t.sendTo(due.name, address, k, probeKind, body)
			}
		}
		for _, other := range due.ask {
			t.send(other, queryKind, []byte(due.name))
		}
	}
}

func (t *Transport) takeEcho(from string, body []byte) {
	if len(body) < 8 {
		return
	}
	probedAt, isFresh := t.clock.read(binary.LittleEndian.Uint64(body), time.Now())
	via, err := netip.ParseAddrPort(string(body[8:]))
	if !isFresh || err != nil {
		return
	}
	name, advertised := splitAddress(from)
	switch t.book.echoed(name, echo{via, advertised, probedAt}) {
	case moved:
		t.log.logger.Info("a member has a new address", "member", name, "address", via)
	case movedOffList:
		t.log.logger.Warn("a member is not at its listed address, and is reached where it advertises", "member", name, "listed", t.listed[name].String(), "address", via)
	}
}

func (t *Transport) answerQuery(from, name string) {
	advertised, isDirect := t.book.hint(name)
	if !advertised.IsValid() {
		return
	}
	body := []byte{0}
	if isDirect {
		body[0] = 1
	}
	t.send(from, hintKind, append(body, returnAddress(name, advertised)...))
}

func (t *Transport) takeHint(body []byte) {
	if len(body) == 0 {
		return
	}
	name, advertised := splitAddress(string(body[1:]))
	// One that is behind a relay for another member has not moved just because its relay here is silent.
	if _, isListed := t.listed[name]; body[0] == 1 || !isListed {
		t.book.hinted(name, advertised)
	}
}
