package lockstep

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/escrowsim/escrowsim/internal/base/identity"
	"github.com/escrowsim/escrowsim/model/node"
)

// run is what [Serve] keeps of one run.
type run struct {
	config  *node.Config
	newNode func() node.Node
	nodes   []served
	watched bool // its sends may be shown, and so need a text

	// Room for one step.
	input   node.Input
	effects node.Effects
	message []byte
}

type served struct {
	node.Node
	revision uint64
}

func (r *run) begin(design node.Design, in *input, reply *Reply) (err error) {
	r.nodes = nil
	if in.Config == nil {
		return errors.New("a cluster needs a config")
	}
	r.config = in.Config.decode()
	r.watched = in.Run == 0
	r.newNode, err = design(r.config)
	if err != nil {
		return err
	}
	first := r.newNode()
	r.nodes = make([]served, len(r.config.Names))
	reply.Claims = claimsOf(first)
	if pooler, ok := first.(node.Pooler); ok {
		keepers, quorum := pooler.Pool()
		reply.Pool = &Pool{keepers, quorum}
	}
	return nil
}

func (r *run) step(n *served, in *input, reply *Reply) error {
	step, err := r.decode(n.Node, in)
	if err != nil {
		return err
	}
	if step.Kind == node.Start {
		n.Node = r.newNode()
	}
	r.effects.Reset()
	n.Step(step, &r.effects)
	reply.Balance = new(Integer(n.Balance()))
	if halter, ok := n.Node.(node.Halter); ok && halter.Halted() != nil {
		reply.Halted = halter.Halted().Error()
	}
	if accountant, ok := n.Node.(node.Accountant); ok && (step.Kind == node.Start || accountant.Revision() != n.revision) {
		accounts := []Account{}
		for _, a := range accountant.AppendAccounts(nil) {
			accounts = append(accounts, Account{new(Integer(a.Peer)), Integer(a.Sent), Integer(a.Received)})
		}
		n.revision = accountant.Revision()
		reply.Accounts = &accounts
	}
	return r.encode(n.Node, &r.effects, reply)
}

func (r *run) decode(receiver node.Node, in *input) (step *node.Input, err error) {
	kind := slices.Index(kindNames[:], in.Kind)
	step = &r.input
	*step = node.Input{
		Kind: node.Kind(kind), Now: in.Now, Wall: in.Wall, Identity: in.Identity, Disk: in.Disk, From: in.From, Timer: in.ID, Synced: in.Count,
		Request: node.Request{Op: in.Op, Amount: in.Amount, To: in.To, Oldest: in.Oldest, Holds: in.Holds, Releases: in.Releases, Kept: in.Kept},
	}
	switch known := false; {
	case kind < 0:
		err = fmt.Errorf("unknown kind %q", in.Kind)
	case step.Kind == node.Start && (in.Identity < 0 || r.config.Replica(in.Identity) != in.Replica):
		err = fmt.Errorf("identity %d is not one of replica %d", in.Identity, in.Replica)
	case step.Kind == node.Received:
		step.Message, err = receiver.(node.Codec).DecodeMessage(in.Message)
	case step.Kind == node.Requested:
		step.Request.Type, known = Named(in.Type, node.Grant)
		if !known {
			err = fmt.Errorf("unknown type of request %q", in.Type)
		}
	}
	return step, err
}

func (r *run) encode(sender node.Node, out *node.Effects, reply *Reply) error {
	for _, w := range out.Writes {
		reply.Writes = append(reply.Writes, Write{append([]byte{}, w.Data...), w.Replace})
	}
	for _, send := range out.Sends {
		var err error
		r.message, err = sender.(node.Codec).AppendMessage(r.message[:0], send.Message)
		if err != nil {
			return err
		}
		encoded := Send{To: new(Integer(send.To)), Class: send.Class.String()}
		quoted := append(make([]byte, 0, base64.StdEncoding.EncodedLen(len(r.message))+2), '"')
		encoded.Message = append(base64.StdEncoding.AppendEncode(quoted, r.message), '"')
		if describer, ok := send.Message.(node.Describer); ok && r.watched {
			encoded.Text = describer.Describe(r.identityName)
		}
		reply.Sends = append(reply.Sends, encoded)
	}
	for _, a := range out.Answers {
		reply.Answers = append(reply.Answers, Answer{new(Integer(a.Op)), a.Outcome.String(), a.Reason, a.SoldOut})
	}
	for _, d := range out.Debits {
		reply.Debits = append(reply.Debits, Debit{Integer(d.Op), Integer(d.Epoch), Integer(d.Place)})
	}
	for _, t := range out.Timers {
		reply.Timers = append(reply.Timers, Timer{[]byte(`"` + strconv.FormatUint(t.ID, 10) + `"`), new(Integer(t.After))})
	}
	return nil
}

func (r *run) identityName(id node.Identity) string {
	return identity.Name(id, len(r.nodes), func(replica int) string { return r.config.Names[replica] })
}

func viewOf(n node.Node) []Holding {
	view := []Holding{}
	if viewer, ok := n.(node.Viewer); ok {
		for _, h := range viewer.AppendView(nil) {
			view = append(view, Holding{new(Integer(h.Identity)), new(Integer(h.Balance))})
		}
	}
	return view
}
