package lockstep

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/segmentio/encoding/json"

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
	runs  [MaxRuns + 1]run
	reply Reply
}

// Serve replies to inputs until they end. choose is told which design the simulator asks for.
func Serve(inputs io.Reader, replies io.Writer, choose func(asked string) (Served, error)) error {
	s := &server{choose: choose}
	lines := bufio.NewScanner(inputs)
	lines.Buffer(make([]byte, 64<<10), math.MaxInt)
	var batch []input
	var out []byte
	for number := 1; lines.Scan(); number++ {
		var err error
		batch = emptied(batch)
		if line := lines.Bytes(); bytes.HasPrefix(line, []byte("[")) {
			err = json.Unmarshal(line, &batch)
			if err == nil {
				out, err = s.appendReplies(append(out[:0], '['), batch)
				out = append(out, ']')
			}
		} else {
			batch = append(batch, input{})
			err = json.Unmarshal(line, &batch[0])
			if err == nil {
				out, err = s.appendReplies(out[:0], batch)
			}
		}
		if err != nil {
			return fmt.Errorf("input line %d: %w", number, err)
		}
		out = append(out, '\n')
		if _, err := replies.Write(out); err != nil {
			return err
		}
	}
	return lines.Err()
}

func (s *server) appendReplies(out []byte, batch []input) (_ []byte, err error) {
	reply := &s.reply
	for i := range batch {
		if i > 0 {
			out = append(out, ',')
		}
		reply.Reset()
		reply.Seq = (*Integer)(&batch[i].Seq)
		err = s.handle(&batch[i], reply)
		if err != nil {
			return nil, err
		}
		out, err = json.Append(out, reply, json.TrustRawMessage)
		if err != nil {
			return nil, err
		}
	}
	return out, nil
}

func (s *server) handle(in *input, reply *Reply) error {
	if uint(in.Run) > MaxRuns {
		return fmt.Errorf("there is no run %d", in.Run)
	}
	var refusal error
	switch r := &s.runs[in.Run]; {
	case in.Kind == "hello":
		refusal = s.hello(in, reply)
	case s.Design == nil:
		return errors.New("the first input must be a hello")
	case in.Kind == "cluster":
		refusal = r.begin(s.Design, in, reply)
	case uint(in.Replica) >= uint(len(r.nodes)):
		return fmt.Errorf("there is no cluster with a replica %d", in.Replica)
	case in.Kind != kindNames[node.Start] && r.nodes[in.Replica].Node == nil:
		return fmt.Errorf("replica %d has not been started", in.Replica)
	case in.Kind == View:
		reply.View = new(viewOf(r.nodes[in.Replica].Node))
	default:
		return r.step(&r.nodes[in.Replica], in, reply)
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
	s.Served, err = s.choose(in.Design)
	if err != nil {
		return err
	}
	// What a design reports shows only in the type of its nodes.
	alone := config{Replicas: []replica{{Name: "a"}}, Timeout: time.Second, GossipEvery: time.Second}
	newNode, err := s.Design(alone.decode())
	if err != nil {
		return err
	}
	reply.Version = Version
	reply.Design = s.Name
	reply.Claims = claimsOf(newNode())
	reply.Runs = new(Integer(MaxRuns))
	if _, ok := newNode().(node.Accountant); ok {
		reply.Reports = append(reply.Reports, Accounts)
	}
	if _, ok := newNode().(node.Viewer); ok {
		reply.Reports = append(reply.Reports, View)
	}
	if debtor, ok := newNode().(node.Debtor); ok && debtor.ListsDebits() {
		reply.Reports = append(reply.Reports, Debits)
	}
	return nil
}

func claimsOf(n node.Node) *[]string {
	if claimer, ok := n.(node.Claimer); ok {
		return new(claimer.Claims().Names())
	}
	return nil
}
