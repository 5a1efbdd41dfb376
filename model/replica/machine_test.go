package replica_test

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/escrowsim/escrowsim/internal/testutil/property"
	"github.com/escrowsim/escrowsim/model/node"
)

// machine drives real replicas by hand, beside a count of what their clients were told.
type machine struct {
	*rig
	all      []*process
	requests [][]node.Request // by replica, all that its identity was sent
	served   map[node.Op]bool
	lastOp   node.Op
	left     int64 // the budgets and served deposits, less served spends
	stranded bool
}

func (m *machine) pick(t *rapid.T) *process { return rapid.SampledFrom(m.all).Draw(t, "replica") }

func (m *machine) Request(t *rapid.T) {
	p := m.pick(t)
	m.lastOp++
	request := node.Request{
		Op: m.lastOp, Type: rapid.SampledFrom([]node.Type{node.Spend, node.Spend, node.Deposit, node.Grant}).Draw(t, "type"),
		Amount: rapid.Int64Range(1, 30).Draw(t, "amount"), To: m.pick(t).replica,
	}
	m.requests[p.replica] = append(m.requests[p.replica], request)
	p.ask(request)
}

func (m *machine) Retry(t *rapid.T) {
	if p := m.pick(t); len(m.requests[p.replica]) > 0 {
		p.ask(rapid.SampledFrom(m.requests[p.replica]).Draw(t, "request"))
	}
}

func (m *machine) Carry(t *rapid.T) {
	for count := rapid.IntRange(1, 6).Draw(t, "count"); count > 0 && len(m.flying) > 0; count-- {
		i := rapid.IntRange(0, len(m.flying)-1).Draw(t, "message")
		l := m.flying[i]
		switch fate := rapid.IntRange(0, 7).Draw(t, "fate"); fate {
		case 5: // a copy stays under way
			m.deliver(l)
		case 6: // it goes astray
			m.deliver(letter{m.pick(t).replica, m.pick(t).replica, l.data})
		default:
			m.flying = slices.Delete(m.flying, i, i+1)
			if fate != 7 {
				m.deliver(l)
			}
		}
	}
}

func (m *machine) Wait(t *rapid.T) {
	m.tick(rapid.SampledFrom([]time.Duration{time.Millisecond, 5 * time.Millisecond, 100 * time.Millisecond, time.Second}).Draw(t, "time"))
}

func (m *machine) Restart(t *rapid.T) {
	p := m.pick(t)
	m.all[p.replica] = p.restartOn(append(slices.Clip(p.disk), make([]byte, rapid.IntRange(0, 20).Draw(t, "zeros"))...))
	if got := m.all[p.replica].Balance(); got != p.Balance() {
		t.Fatalf("it held %d, and restarts with %d", p.Balance(), got)
	}
}

func (m *machine) Restore(t *rapid.T) {
	if rapid.IntRange(0, 3).Draw(t, "seldom") < 3 {
		t.Skip()
	}
	p := m.pick(t)
	m.all[p.replica] = p.stop().start(p.status().Identity+node.Identity(len(m.all)), p.disk)
	m.requests[p.replica] = nil
	m.stranded = true
}

func (m *machine) held() (sum int64) {
	for _, p := range m.all {
		sum += p.Balance()
	}
	return sum
}

func (m *machine) Check(t *rapid.T) {
	for _, p := range m.all {
		for _, answer := range p.answers {
			request := m.requests[p.replica][slices.IndexFunc(m.requests[p.replica], func(r node.Request) bool { return r.Op == answer.Op })]
			switch {
			case m.served[answer.Op] && answer.Outcome != node.Served:
				t.Fatalf("%+v was served, and is now answered %+v", request, answer)
			case !m.served[answer.Op] && answer.Outcome == node.Served:
				m.served[answer.Op] = true
				m.left += map[node.Type]int64{node.Spend: -request.Amount, node.Deposit: request.Amount}[request.Type]
			}
		}
		p.answers = nil
		if p.status().Halted != nil {
			t.Fatalf("%+v", p.status())
		}
	}
	if m.held() > m.left {
		t.Fatalf("the replicas hold %d, and only %d is left", m.held(), m.left)
	}
}

func TestReplicasDrivenByHand(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		config := meshOf(rapid.SliceOfN(rapid.Int64Range(0, 40), 2, 4).Draw(t, "budgets")...)
		config.NeighboursOnly = rapid.Bool().Draw(t, "neighbours")
		config.Policy.Name = rapid.SampledFrom([]string{"on-demand", "diffuse", "threshold"}).Draw(t, "policy")
		m := &machine{requests: make([][]node.Request, len(config.Budgets)), served: map[node.Op]bool{}}
		m.rig, m.all = rigOf(t, config)
		m.left = m.held()
		t.Repeat(rapid.StateMachineActions(m))

		// Once the links work, all that is held can be spent anywhere, even just after a hopeless spend.
		m.talk(10 * time.Second)
		m.Check(t)
		if !m.stranded && m.held() != m.left {
			t.Fatalf("the replicas hold %d, and %d is left", m.held(), m.left)
		}
		p, all := m.pick(t), m.held()
		p.ask(node.Request{Op: m.lastOp + 1, Amount: all + 1})
		m.talk(100 * time.Millisecond)
		p.ask(node.Request{Op: m.lastOp + 2, Amount: all})
		m.talk(time.Second)
		if len(p.answers) != 2 || !p.answers[0].SoldOut || all > 0 && p.answers[1].Outcome != node.Served {
			t.Fatalf("with %d in all, spends of one more and of that were answered %+v", all, p.answers)
		}
	})
}
