package lockstep

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/identity"
	"github.com/escrowsim/escrowsim/model/node"
)

// Served is a design that [Serve] can serve.
type Served struct {
	Name string
	// Design builds nodes that are each a [node.Codec], if they send anything.
	Design node.Design
}

type server struct {
	choose func(asked string) (Served, error)
	Served
	config  *node.Config
	newNode func() node.Node
	nodes   []served
	effects node.Effects
}

type served struct {
	node.Node
	revision uint64
}

// Serve replies to inputs until they end. choose is told which design the simulator asks for.
func Serve(inputs io.Reader, replies io.Writer, choose func(asked string) (Served, error)) error {
	s := &server{choose: choose}
	lines, encoder := bufio.NewScanner(inputs), json.NewEncoder(replies)
	lines.Buffer(nil, math.MaxInt)
	for number := 1; lines.Scan(); number++ {
		var in input
		reply := Reply{Seq: &in.Seq}
		err := json.Unmarshal(lines.Bytes(), &in)
		if err == nil {
			err = s.handle(&in, &reply)
		}
		if err != nil {
			return fmt.Errorf("input line %d: %w", number, err)
		}
		if err := encoder.Encode(&reply); err != nil {
			return err
		}
	}
	return lines.Err()
}

func (s *server) handle(in *input, reply *Reply) error {
	var refusal error
	switch {
	case in.Kind == "hello":
		refusal = s.hello(in, reply)
	case s.Design == nil:
		return errors.New("the first input must be a hello")
	case in.Kind == "cluster":
		refusal = s.cluster(in.Config, reply)
	case uint(in.Replica) >= uint(len(s.nodes)):
		return fmt.Errorf("there is no cluster with a replica %d", in.Replica)
	case in.Kind != kindNames[node.Start] && s.nodes[in.Replica].Node == nil:
		return fmt.Errorf("replica %d has not been started", in.Replica)
	case in.Kind == View:
		reply.View = viewOf(s.nodes[in.Replica].Node)
	default:
		return s.step(&s.nodes[in.Replica], in, reply)
	}
	if refusal != nil {
		reply.Error = refusal.Error()
	}
	if rejected, named := errors.AsType[*node.SettingError](refusal); named {
		reply.Setting = rejected.Setting
	}
	return nil
}

func (s *server) hello(in *input, reply *Reply) (err error) {
	if s.Served, err = s.choose(in.Design); err != nil {
		return err
	}
	// What a design reports shows only in the type of its nodes.
	alone := config{Replicas: []replica{{Name: "a"}}, Timeout: time.Second, GossipEvery: time.Second}
	newNode, err := s.Design(alone.decode())
	if err != nil {
		return err
	}
	reply.Version, reply.Design, reply.Claims = Version, s.Name, claimsOf(newNode())
	if _, ok := newNode().(node.Accountant); ok {
		reply.Reports = append(reply.Reports, Accounts)
	}
	if _, ok := newNode().(node.Viewer); ok {
		reply.Reports = append(reply.Reports, View)
	}
	return nil
}

func claimsOf(n node.Node) []string {
	if claimer, ok := n.(node.Claimer); ok {
		return claimer.Claims().Names()
	}
	return nil
}

func (s *server) cluster(c *config, reply *Reply) (err error) {
	if s.nodes = nil; c == nil {
		return errors.New("a cluster needs a config")
	}
	s.config = c.decode()
	if s.newNode, err = s.Design(s.config); err != nil {
		return err
	}
	first := s.newNode()
	s.nodes, reply.Claims = make([]served, len(c.Replicas)), claimsOf(first)
	if pooler, ok := first.(node.Pooler); ok {
		keepers, quorum := pooler.Pool()
		reply.Pool = &Pool{keepers, quorum}
	}
	return nil
}

func (s *server) step(n *served, in *input, reply *Reply) error {
	step, err := s.decode(n.Node, in)
	if err != nil {
		return err
	}
	if step.Kind == node.Start {
		n.Node = s.newNode()
	}
	s.effects.Reset()
	n.Step(step, &s.effects)
	reply.Balance = new(Integer(n.Balance()))
	if halter, ok := n.Node.(node.Halter); ok && halter.Halted() != nil {
		reply.Halted = halter.Halted().Error()
	}
	if accountant, ok := n.Node.(node.Accountant); ok && (step.Kind == node.Start || accountant.Revision() != n.revision) {
		n.revision, reply.Accounts = accountant.Revision(), []Account{}
		for _, a := range accountant.AppendAccounts(nil) {
			reply.Accounts = append(reply.Accounts, Account{new(Integer(a.Peer)), Integer(a.Sent), Integer(a.Received)})
		}
	}
	return s.encode(n.Node, &s.effects, reply)
}

func (s *server) decode(receiver node.Node, in *input) (step *node.Input, err error) {
	kind := slices.Index(kindNames[:], in.Kind)
	step = &node.Input{
		Kind: node.Kind(kind), Now: in.Now, Wall: in.Wall, Identity: in.Identity, Disk: in.Disk, From: in.From, Timer: in.ID, Synced: in.Count,
		Request: node.Request{Op: in.Op, Amount: in.Amount, To: in.To, Oldest: in.Oldest},
	}
	switch known := false; {
	case kind < 0:
		err = fmt.Errorf("unknown kind %q", in.Kind)
	case step.Kind == node.Start && (in.Identity < 0 || s.config.Replica(in.Identity) != in.Replica):
		err = fmt.Errorf("identity %d is not one of replica %d", in.Identity, in.Replica)
	case step.Kind == node.Received:
		step.Message, err = receiver.(node.Codec).DecodeMessage(in.Message)
	case step.Kind == node.Requested:
		if step.Request.Type, known = Named(in.Type, node.Grant); !known {
			err = fmt.Errorf("unknown type of request %q", in.Type)
		}
	}
	return step, err
}

func (s *server) encode(sender node.Node, out *node.Effects, reply *Reply) error {
	for _, w := range out.Writes {
		reply.Writes = append(reply.Writes, Write{append([]byte{}, w.Data...), w.Replace})
	}
	for _, send := range out.Sends {
		data, err := sender.(node.Codec).AppendMessage(nil, send.Message)
		if err != nil {
			return err
		}
		encoded := Send{To: new(Integer(send.To)), Class: send.Class.String()}
		encoded.Message, _ = json.Marshal(data) // bytes always encode
		if describer, ok := send.Message.(node.Describer); ok {
			encoded.Text = describer.Describe(s.identityName)
		}
		reply.Sends = append(reply.Sends, encoded)
	}
	for _, a := range out.Answers {
		reply.Answers = append(reply.Answers, Answer{new(Integer(a.Op)), a.Outcome.String(), a.Reason, a.SoldOut})
	}
	for _, t := range out.Timers {
		reply.Timers = append(reply.Timers, Timer{fmt.Appendf(nil, `"%d"`, t.ID), new(Integer(t.After))})
	}
	return nil
}

func (s *server) identityName(id node.Identity) string {
	return identity.Name(id, len(s.nodes), func(replica int) string { return s.config.Names[replica] })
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
