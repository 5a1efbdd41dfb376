package sim

import (
	"errors"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/external/guest"
	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/network"
	"github.com/escrowsim/escrowsim/sim/internal/situation"
)

// post takes a message from its sender, and puts it in the queue or loses it. Every message is
// recycled once, when it is dropped or has been delivered, unless it is on its way twice.
type post struct {
	run   *run
	fleet *fleet
	fates network.Fates

	bytes   int64  // of all messages, if they are counted
	encoded []byte // memory for encoding a message
	coder   varint.Coder
}

func (p *post) init(r *run, f *fleet) {
	*p = post{run: r, fleet: f, encoded: p.encoded}
	p.fates.Init(&r.sc.Network, r.partSeed)
}

func (p *post) send(h *host, send *node.Send) {
	r := p.run
	link, found := r.config.FindLink(h.replica, send.To)
	if !found || send.Class > node.Transfer {
		r.breach("%s sent a message of class %d to replica %d; send classes 0 to 2, on links only", r.name(h.replica), send.Class, send.To)
		return
	}
	r.messages++
	r.note(uint64(send.To)<<2 | uint64(send.Class))

	if r.countBytes {
		p.bytes += int64(p.sizeOf(h, send.Message))
	}
	if r.sc.Network.Encode {
		if err := p.passThroughBytes(h, send); err != nil {
			r.breach("a message of %s does not survive its encoding: %v", r.name(h.replica), err)
			return
		}
	}
	if !p.fleet.links.Connects(h.replica, send.To) {
		p.lose(h, send, "cut")
		return
	}
	fate := p.fates.Draw(r.now, h.replica, send)
	if fate.Lost {
		p.lose(h, send, "loss")
		return
	}

	due := r.now + r.config.Links[h.replica][link].There + fate.Delay
	t := r.queue.Add(due)
	t.setMessage(h, send, r.messages)
	t.repeated = fate.Repeated
	if r.observer != nil {
		p.emit(t, EventSend, fate.Delay, "")
	}
	if fate.Repeated {
		if r.observer != nil {
			p.emit(t, EventDuplicate, fate.CopyLags, "")
		}
		r.schedule(due+fate.CopyLags, *t)
	}
}

func (t *task) setMessage(from *host, send *node.Send, number int64) {
	t.kind = messageDue
	t.from, t.to = int32(from.replica), int32(send.To)
	t.epoch = from.epoch
	t.value = number
	t.class = send.Class
	t.message = send.Message
}

// lose ends a message that never enters the queue.
func (p *post) lose(h *host, send *node.Send, why string) {
	var t task
	t.setMessage(h, send, p.run.messages)
	if p.run.observer != nil {
		p.emit(&t, EventSend, 0, "")
	}
	p.drop(&t, why)
}

func (p *post) drop(t *task, why string) {
	p.run.situations.Notice(situation.LostGrant, t.class == node.Transfer)
	if p.run.observer != nil {
		p.emit(t, EventDrop, 0, why)
	}
	t.recycleMessage()
}

func (t *task) recycleMessage() {
	if pooled, ok := t.message.(node.Recyclable); ok && !t.repeated {
		pooled.Recycle()
	}
}

// emit tells the observer, of which there must be one, what happened to a message.
func (p *post) emit(t *task, kind EventKind, by time.Duration, reason string) {
	r := p.run
	r.told = Event{Kind: kind, Replica: int(t.from), Peer: int(t.to), Msg: t.value, Class: t.class, Message: t.message, By: by, Reason: reason}
	r.tell()
}

// sizeOf returns 0 for a message that has no encoding.
func (p *post) sizeOf(h *host, message any) int {
	if h.sizer != nil {
		return h.sizer.MessageSize(&p.coder, message)
	}
	if outside, ok := message.(guest.Message); ok {
		return outside.JSONSize()
	}
	codec, ok := h.node.(node.Codec)
	if !ok {
		return 0
	}
	p.run.inNode = true
	data, err := codec.AppendMessage(p.encoded[:0], message)
	p.run.inNode = false
	if err != nil {
		return 0 // network.encode is what checks encodings
	}
	p.encoded = data
	return len(data)
}

// passThroughBytes puts in a message's place what its encoding gives back, if it has one.
func (p *post) passThroughBytes(h *host, send *node.Send) error {
	codec, hasCodec := h.node.(node.Codec)
	_, alwaysBytes := h.node.(guest.Node)
	p.run.situations.Notice(situation.EncodedMessage, hasCodec || alwaysBytes)
	if !hasCodec {
		return nil
	}
	p.run.inNode = true
	decoded, err := p.roundTrip(codec, send.Message)
	p.run.inNode = false
	if err != nil {
		return err
	}
	if pooled, ok := send.Message.(node.Recyclable); ok {
		pooled.Recycle()
	}
	send.Message = decoded
	return nil
}

func (p *post) roundTrip(codec node.Codec, message any) (decoded any, err error) {
	p.encoded, err = codec.AppendMessage(p.encoded[:0], message)
	if err != nil {
		return nil, err
	}
	if pooler, ok := codec.(wire.PoolDecoder); ok {
		decoded, err = pooler.DecodePooled(&p.coder, p.encoded)
	} else {
		decoded, err = codec.DecodeMessage(slices.Clone(p.encoded))
	}
	if err != nil {
		return nil, err
	}
	if sent, ok := message.(interface{ Equal(any) bool }); ok && !sent.Equal(decoded) {
		return nil, errors.New("it decodes as another message")
	}
	return decoded, nil
}
