//go:build unix

package replica_test

import (
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
)

// server hosts one replica, with a real clock and a real file. Channels stand in
// for its sockets.
type server struct {
	self    int
	path    string
	sync    func(*os.File) error // is (*os.File).Sync, unless a test watches it
	inbox   chan node.Input
	network chan<- packet
	answers chan<- node.Answer
}

type packet struct {
	from, to int
	data     []byte
}

// serve is a host's loop: it gives the node one input at a time, and carries out the
// effects. docs/internals/hosting.md lists what else a real host must do.
func (s *server) serve(config *node.Config, stop <-chan struct{}) {
	newNode, err := replica.Design(config)
	check(err)
	disk, err := os.ReadFile(s.path)
	if !errors.Is(err, fs.ErrNotExist) {
		check(err)
	}
	// After a lost or restored file, the identity must be len(config.Budgets) higher.
	in := node.Input{Kind: node.Start, Identity: node.Identity(s.self), Disk: disk}
	n := newNode()
	began := time.Now()
	var written int64
	for {
		var out node.Effects
		in.Now, in.Wall = time.Since(began), time.Duration(time.Now().UnixNano())
		n.Step(&in, &out)
		if status, _ := replica.StatusOf(n); status.Halted != nil {
			log.Print(status.Halted) // it serves nothing until an operator has seen to it
		}
		for _, write := range out.Writes {
			check(s.store(write)) // a failed sync must end the process: a second try can succeed without the data
		}
		for _, send := range out.Sends {
			data, err := replica.EncodeMessage(send.Message)
			check(err)
			s.network <- packet{s.self, send.To, data}
		}
		for _, answer := range out.Answers {
			s.answers <- answer
		}
		for _, timer := range out.Timers {
			time.AfterFunc(timer.After, func() { s.inbox <- node.Input{Kind: node.TimerFired, Timer: timer.ID} })
		}
		if len(out.Writes) > 0 {
			written += int64(len(out.Writes))
			in = node.Input{Kind: node.WritesSynced, Synced: written}
			continue
		}
		select {
		case in = <-s.inbox:
		case <-stop:
			return
		}
	}
}

// store returns once the write is durable. A rename is so only when its folder has been synced.
func (s *server) store(write node.Write) error {
	if !write.Replace {
		return s.writeAndSync(s.path, os.O_WRONLY|os.O_APPEND, write.Data)
	}
	if err := s.writeAndSync(s.path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, write.Data); err != nil {
		return err
	}
	if err := os.Rename(s.path+".new", s.path); err != nil {
		return err
	}
	return s.writeAndSync(filepath.Dir(s.path), os.O_RDONLY, nil)
}

func (s *server) writeAndSync(path string, mode int, data []byte) error {
	file, err := os.OpenFile(path, mode, 0o600)
	if err != nil {
		return err
	}
	if len(data) > 0 {
		_, err = file.Write(data)
	}
	return errors.Join(err, s.sync(file), file.Close())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// spendOnce starts two servers from their files, asks the first to spend, and stops them.
func spendOnce(folder string, sync func(*os.File) error, request node.Request) node.Outcome {
	config := &node.Config{
		Names: []string{"a", "b"}, Budgets: []int64{50, 50}, Links: [][]node.Link{{{Peer: 1}}, {{Peer: 0}}},
		Timeout: time.Minute, GossipEvery: 10 * time.Millisecond, Jitter: 10 * time.Second,
	}
	network, answers := make(chan packet, 100), make(chan node.Answer, 1)
	stop, stopped := make(chan struct{}), make(chan struct{})
	var servers []*server
	for i, name := range config.Names {
		s := &server{i, filepath.Join(folder, name), sync, make(chan node.Input, 100), network, answers}
		servers = append(servers, s)
		go func() { s.serve(config, stop); stopped <- struct{}{} }()
	}
	defer func() { close(stop); <-stopped; <-stopped }()

	servers[0].inbox <- node.Input{Kind: node.Requested, Request: request}
	for {
		select {
		case p := <-network:
			if message, err := replica.DecodeMessage(p.data); err == nil {
				servers[p.to].inbox <- node.Input{Kind: node.Received, From: p.from, Message: message}
			}
		case answer := <-answers:
			return answer.Outcome
		}
	}
}

// The replica that is simulated can be shipped. Here two of them, with 50 each,
// run with no simulator, and are restarted between spends.
func Example_host() {
	folder, err := os.MkdirTemp("", "escrow")
	check(err)
	defer func() { check(os.RemoveAll(folder)) }()

	for i, amount := range []int64{70, 40, 30} {
		fmt.Println("spend", amount, spendOnce(folder, (*os.File).Sync, node.Request{Op: node.Op(i + 1), Type: node.Spend, Amount: amount}))
	}
	// Output:
	// spend 70 served
	// spend 40 refused
	// spend 30 served
}
