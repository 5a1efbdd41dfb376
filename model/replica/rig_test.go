package replica_test

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
)

// rig hosts real replicas without the simulator. Their disks take no time, and their
// messages wait, as bytes, until the test delivers them.
type rig struct {
	t      simtest.T
	config *node.Config
	now    time.Duration
	noWall bool // its machines have no wall clock
	// running holds the processes in order of start. A replica may have two.
	running []*process
	flying  []letter
}

type process struct {
	node.Node
	*rig
	replica int
	began   time.Duration
	disk    []byte
	writes  int64
	timers  []node.Timer // After is the rig's time
	answers []node.Answer
}

type letter struct {
	from, to int
	data     []byte
}

func meshOf(budgets ...int64) *node.Config {
	config := &node.Config{Budgets: budgets, Links: make([][]node.Link, len(budgets)), Timeout: time.Second, GossipEvery: 100 * time.Millisecond, Retries: true}
	for from := range budgets {
		for to := range budgets {
			if to != from {
				config.Links[from] = append(config.Links[from], node.Link{Peer: to, There: time.Millisecond, Back: time.Millisecond})
			}
		}
	}
	return config
}

// newRig starts each replica of a mesh.
func newRig(t simtest.T, budgets ...int64) (*rig, []*process) { return rigOf(t, meshOf(budgets...)) }

func rigOf(t simtest.T, config *node.Config) (*rig, []*process) {
	r := &rig{t: t, config: config}
	for id := range config.Budgets {
		r.start(node.Identity(id), nil)
	}
	return r, slices.Clone(r.running)
}

func (r *rig) start(id node.Identity, disk []byte) *process {
	newNode, err := replica.Design(r.config)
	if err != nil {
		r.t.Fatalf("%v", err)
	}
	return r.run(newNode(), id, disk)
}

func (r *rig) run(n node.Node, id node.Identity, disk []byte) *process {
	r.now += time.Microsecond
	p := &process{Node: n, rig: r, replica: r.config.Replica(id), began: r.now, disk: slices.Clone(disk)}
	r.running = append(r.running, p)
	p.step(node.Input{Kind: node.Start, Identity: id, Disk: disk})
	return p
}

func (p *process) stop() *process {
	p.running = slices.DeleteFunc(p.running, func(other *process) bool { return other == p })
	return p
}

func (p *process) restartOn(disk []byte) *process { return p.stop().start(p.status().Identity, disk) }

func (p *process) status() replica.Status {
	status, _ := replica.StatusOf(p.Node)
	return status
}

func (p *process) step(in node.Input) {
	var out node.Effects
	in.Now = p.now - p.began
	if !p.noWall {
		in.Wall = p.now
	}
	p.Step(&in, &out)
	for _, write := range out.Writes {
		p.writes++
		if write.Replace {
			p.disk = nil
		}
		p.disk = append(p.disk, write.Data...)
	}
	for _, send := range out.Sends {
		data, err := replica.EncodeMessage(send.Message)
		if err != nil {
			p.t.Fatalf("%v", err)
		}
		p.flying = append(p.flying, letter{p.replica, send.To, data})
	}
	p.answers = append(p.answers, out.Answers...)
	for _, timer := range out.Timers {
		p.timers = append(p.timers, node.Timer{ID: timer.ID, After: p.now + timer.After})
	}
	if len(out.Writes) > 0 {
		p.step(node.Input{Kind: node.WritesSynced, Synced: p.writes})
	}
}

// ask returns the answers that come at once.
func (p *process) ask(request node.Request) []node.Answer {
	before := len(p.answers)
	p.step(node.Input{Kind: node.Requested, Request: request})
	return p.answers[before:]
}

func (p *process) serves(op node.Op, amount int64) bool {
	answers := p.ask(node.Request{Op: op, Amount: amount})
	return len(answers) == 1 && answers[0].Outcome == node.Served
}

func (p *process) hear(from int, data []byte) {
	message, err := replica.DecodeMessage(data)
	if err != nil {
		p.t.Fatalf("%v", err)
	}
	p.step(node.Input{Kind: node.Received, From: from, Message: message})
}

func (r *rig) deliver(l letter) {
	for _, p := range r.running {
		if p.replica == l.to {
			p.hear(l.from, l.data)
		}
	}
}

// tick moves time on, and fires the timers that are due.
func (r *rig) tick(by time.Duration) {
	r.now += by
	for _, p := range r.running {
		timers := p.timers
		p.timers = nil
		for _, timer := range timers {
			if timer.After > r.now {
				p.timers = append(p.timers, timer)
			} else {
				p.step(node.Input{Kind: node.TimerFired, Timer: timer.ID})
			}
		}
	}
}

// talk runs the cluster for some time, over links that work.
func (r *rig) talk(length time.Duration) {
	for end := r.now + length; r.now < end; r.tick(time.Millisecond) {
		flying := r.flying
		r.flying = nil
		for _, l := range flying {
			r.deliver(l)
		}
	}
}

// overhear returns the first message that a replica sends by itself, and loses the rest.
func (r *rig) overhear(from int) []byte {
	r.tick(r.config.GossipEvery)
	data := r.flying[slices.IndexFunc(r.flying, func(l letter) bool { return l.from == from })].data
	r.flying = nil
	return data
}
