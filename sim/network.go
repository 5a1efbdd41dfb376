package sim

import (
	"errors"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/internal/external/guest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// network carries messages over links.
type network struct {
	connectivity
	random          random.Stream
	loss, duplicate scenario.Chance
	rules           []rule
	sent, bytes     int64
	encoded         []byte // memory for encoding a message
	lost            event  // stands in for a message that never enters the queue
}

// rule is a step that waits for the next message that it selects.
type rule struct {
	*scenario.Step
	passed int64 // messages that it has selected
}

func (r *rule) selects(from int, send *node.Send) bool {
	return r.Replica == from && r.To == send.To && selects(r.Traffic, send.Class)
}

func (n *network) init(w *world) {
	n.random = random.New(w.luck, networkStream)
	n.loss, n.duplicate = w.sc.Network.Loss, w.sc.Network.Duplicate
}

// fate is what the network does with one message.
type fate struct {
	lost, repeated  bool
	why             string // it is lost, if it is
	delay, copyLags time.Duration
}

func (n *network) drawFate(f *fate, jitter time.Duration) {
	f.lost, f.why = n.random.Chance(int64(n.loss)), "loss"
	f.delay = random.Between(&n.random, 0, jitter)
	if f.repeated = n.random.Chance(int64(n.duplicate)); f.repeated {
		other := random.Between(&n.random, 0, jitter)
		f.delay, f.copyLags = min(f.delay, other), max(f.delay-other, other-f.delay)
	}
}

// applyRules gives a message to the first waiting step that selects it. If that
// duplicates it, the next may delay both copies.
func (n *network) applyRules(f *fate, from int, send *node.Send) {
	for i := range n.rules {
		if n.rules[i].selects(from, send) {
			n.rules[i].passed++
		}
	}
	for duplicated := false; ; duplicated = true {
		i := slices.IndexFunc(n.rules, func(r rule) bool { return r.selects(from, send) && r.passed > r.Skip })
		if i < 0 || duplicated && n.rules[i].Action != scenario.Delay {
			return
		}
		rule := n.rules[i]
		n.rules = slices.Delete(n.rules, i, i+1)
		switch rule.Action {
		case scenario.Duplicate:
			f.repeated, f.copyLags = true, rule.By
		case scenario.Delay:
			f.delay += rule.By
			return
		default:
			f.lost = true
			return
		}
	}
}

func (w *world) send(h *host, send *node.Send) {
	n := &w.network
	link, found := w.config.FindLink(h.replica, send.To)
	if !found || send.Class > node.Transfer {
		w.breach("%s sent a message of class %d to replica %d; send classes 0 to 2, on links only", w.name(h.replica), send.Class, send.To)
		return
	}
	n.sent++
	w.note(uint64(send.To)<<2 | uint64(send.Class))

	if w.CountBytes {
		n.bytes += int64(w.sizeOf(h, send.Message))
	}
	if w.sc.Network.Encode && !w.throughBytes(h, send) {
		return
	}
	f := fate{lost: true, why: "cut"}
	if n.connects(h.replica, send.To) {
		if n.drawFate(&f, w.sc.Network.Jitter); len(n.rules) > 0 && !f.lost {
			n.applyRules(&f, h.replica, send)
		}
	}
	e, due := &n.lost, w.now+w.config.Links[h.replica][link].There+f.delay
	if f.lost {
		f.delay = 0
	} else {
		e = w.queue.add(due)
	}
	e.kind, e.class, e.repeated = messageDue, send.Class, f.repeated && !f.lost
	e.from, e.to, e.epoch, e.value, e.message = int32(h.replica), int32(send.To), h.epoch, n.sent, send.Message
	if w.Observe != nil {
		w.emitMessage(e, Event{Kind: EventSend, By: f.delay})
	}
	if f.lost {
		w.drop(e, f.why)
	} else if f.repeated {
		w.emitMessage(e, Event{Kind: EventDuplicate, By: f.copyLags})
		*w.queue.add(due + f.copyLags) = *e
	}
}

// sizeOf returns 0 for a message that has no encoding.
func (w *world) sizeOf(h *host, message any) int {
	if outside, ok := message.(guest.Message); ok {
		return outside.JSONSize()
	}
	codec, ok := h.node.(node.Codec)
	if !ok {
		return 0
	}
	w.inNode = true
	data, err := codec.AppendMessage(w.network.encoded[:0], message)
	if w.inNode = false; err != nil {
		return 0 // network.encode is what checks encodings
	}
	w.network.encoded = data
	return len(data)
}

// throughBytes puts in a message's place what its encoding gives back, and reports whether that worked.
func (w *world) throughBytes(h *host, send *node.Send) bool {
	codec, ok := h.node.(node.Codec)
	_, alwaysBytes := h.node.(guest.Node)
	if w.notice(encodedMessage, ok || alwaysBytes); !ok {
		return true
	}
	w.inNode = true
	var decoded any
	data, err := codec.AppendMessage(w.network.encoded[:0], send.Message)
	if w.network.encoded = data; err == nil {
		decoded, err = codec.DecodeMessage(slices.Clone(data))
	}
	if sent, ok := send.Message.(interface{ Equal(any) bool }); ok && err == nil && !sent.Equal(decoded) {
		err = errors.New("it decodes as another message")
	}
	if w.inNode = false; err != nil {
		w.breach("a message of %s does not survive its encoding: %v", w.name(h.replica), err)
		return false
	}
	recycle(&event{message: send.Message})
	send.Message = decoded
	return true
}

func (w *world) deliver(e *event) {
	if !w.network.connects(int(e.from), int(e.to)) {
		w.notice(partitionMidRoute, e.class != node.Gossip)
		w.drop(e, "cut")
		return
	}
	w.handOver(e)
}

func (w *world) handOver(e *event) {
	h := &w.hosts[e.to]
	switch {
	case h.node == nil:
		w.drop(e, "down")
	case h.paused():
		w.notice(transferToPaused, e.class == node.Transfer)
		arrival := *e
		w.postpone(h, func() { w.handOver(&arrival) })
	case w.rollbacks != nil && !w.admit(e):
		w.drop(e, "down")
	default:
		if w.Observe != nil {
			w.emitMessage(e, Event{Kind: EventDeliver})
		}
		h.wakeups++
		w.notice(duplicateGrant, e.repeated && e.class == node.Transfer)
		w.notice(messageFromTheDead, w.hosts[e.from].epoch-e.epoch > 1)
		w.input.Kind, w.input.From, w.input.Message = node.Received, int(e.from), e.message
		w.feed(h)
		recycle(e)
	}
}

func (w *world) drop(e *event, why string) {
	w.notice(lostGrant, e.class == node.Transfer)
	if w.Observe != nil {
		w.emitMessage(e, Event{Kind: EventDrop, Reason: why})
	}
	recycle(e)
}

func recycle(e *event) {
	if pooled, ok := e.message.(node.Recyclable); ok && !e.repeated {
		pooled.Recycle()
	}
}

func (w *world) emitMessage(e *event, told Event) {
	told.Replica, told.Peer, told.Msg, told.Class, told.Message = int(e.from), int(e.to), e.value, e.class, e.message
	w.emit(told)
}
