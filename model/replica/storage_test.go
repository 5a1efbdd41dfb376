package replica_test

import (
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
)

// memory is a host's own storage.
type memory struct {
	cells   map[model.Cell]model.Cell // by owner and column
	boots   uint64
	settled bool
	err     error
}

func (m *memory) Load(*node.Input) (replica.Saved, error) {
	m.boots++
	return replica.Saved{Boots: m.boots - 1, Cells: slices.Collect(maps.Values(m.cells)), Settled: m.settled}, m.err
}

func (m *memory) Put(cell model.Cell) {
	m.cells[model.Cell{Owner: cell.Owner, Column: cell.Column}] = cell
}

// hostOn puts a process on a storage in the place of another.
func hostOn(old *process, storage *memory) *process {
	newReplica, err := replica.WithStorage(old.config)
	if err != nil {
		old.t.Fatalf("%v", err)
	}
	return old.stop().run(newReplica(storage), node.Identity(old.replica), nil)
}

func hostedRig(t *testing.T) (r *rig, a, b *process, storage *memory) {
	config := meshOf(10, 100)
	config.Retries = false
	r, all := rigOf(t, config)
	storage = &memory{cells: map[model.Cell]model.Cell{}}
	return r, hostOn(all[0], storage), all[1], storage
}

func TestAHostsStorageHearsOfTheWholeViewAndGivesItBack(t *testing.T) {
	r, a, b, storage := hostedRig(t)
	b.serves(1, 7)
	a.ask(node.Request{Op: 1, Amount: 30})
	r.talk(time.Second)
	want := []model.Cell{{Owner: 0, Column: model.Spent, Total: 30}, {Owner: 1, Column: model.Spent, Total: 7}, {Owner: 1, Column: 0, Total: 20}}
	for _, cell := range want {
		if got := storage.cells[model.Cell{Owner: cell.Owner, Column: cell.Column}]; got != cell {
			t.Errorf("it holds %+v, want %+v", got, cell)
		}
	}
	if len(a.answers) != 1 || a.answers[0].Outcome != node.Served || a.writes != 0 {
		t.Errorf("it answered %+v, after %d writes", a.answers, a.writes)
	}
	for _, storage.settled = range []bool{true, false} {
		a = hostOn(a, storage)
		if a.status().Value != 73 || (len(r.flying) == 0) != storage.settled {
			t.Errorf("with settled %v, it restarts as %+v and sends %d messages", storage.settled, a.status(), len(r.flying))
		}
	}
}

func TestAHostSeesALinkSettleWithoutAllocating(t *testing.T) {
	r, a, _, _ := hostedRig(t)
	hosted, links := a.Node.(replica.Hosted), make([]replica.LinkStatus, 0, 1)
	a.ask(node.Request{Op: 1, Type: node.Grant, To: 1, Amount: 4})
	if l := hosted.AppendLinks(links)[0]; l.Settled || l.InTransit != 4 {
		t.Errorf("after the grant: %+v", l)
	}
	r.talk(time.Second)
	if l := hosted.AppendLinks(links)[0]; !l.Settled || l.InTransit != 0 {
		t.Errorf("after the exchange: %+v", l)
	}
	if allocations := testing.AllocsPerRun(10, func() { hosted.AppendLinks(links) }); allocations > 0 {
		t.Errorf("it takes %v allocations", allocations)
	}
}

func TestAStorageThatCannotLoadHaltsTheReplica(t *testing.T) {
	_, a, _, storage := hostedRig(t)
	storage.err = errors.New("no such table")
	a = hostOn(a, storage)
	if !errors.Is(a.status().Halted, storage.err) || a.serves(1, 1) {
		t.Errorf("it is %+v", a.status())
	}
}

func TestAHostsStorageIsRefusedWithRetries(t *testing.T) {
	if _, err := replica.WithStorage(meshOf(1, 1)); err == nil {
		t.Error("it was accepted")
	}
}
