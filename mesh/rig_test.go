package mesh

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/mesh/memberlist"
)

// rig is a cluster in this process, on real folders and on memberlist over loopback.
type rig struct {
	testing.TB
	root      string
	runtimes  string // a runtime folder for each member, as if on a machine of its own
	slots     map[string]int
	addresses map[string]string
	secret    []byte
	members   map[string]*Member
	logger    *slog.Logger // of the transports
	adjust    func(*Config)
	cut       atomic.Bool // no packet passes
}

// patience is how long a test waits for what must come, on however busy a machine.
const patience = 20 * time.Second

func newRig(t testing.TB, names ...string) *rig {
	r := &rig{
		TB: t, root: t.TempDir(), runtimes: t.TempDir(), slots: map[string]int{}, addresses: map[string]string{},
		secret: bytes.Repeat([]byte{7}, memberlist.SecretSize), members: map[string]*Member{},
	}
	for _, name := range names {
		r.list(name)
	}
	return r
}

// started returns a rig whose members all serve.
func started(t testing.TB, names ...string) *rig {
	r := newRig(t, names...)
	r.start(names...)
	return r
}

// list gives a member the next slot, in the configs that are made from here on.
func (r *rig) list(name string) { r.slots[name], r.addresses[name] = len(r.slots), freeAddress(r) }

var nextPort atomic.Int32

// freeAddress returns one below the ports that the system and package loopback hand out, and above
// those of the tests of escrowd, so that it stays free while its member is down.
func freeAddress(t testing.TB) string {
	for range 1000 {
		address := fmt.Sprint("127.0.0.1:", 12_000+(os.Getpid()*200+int(nextPort.Add(1)))%8_000)
		if listener, err := net.Listen("tcp", address); err == nil {
			_ = listener.Close()
			return address
		}
	}
	t.Fatal("no port is free")
	return ""
}

func (r *rig) dir(name string) string { return filepath.Join(r.root, name) }

func (r *rig) config(name string) Config {
	transport, err := memberlist.New(memberlist.Config{Name: name, Addresses: r.addresses, Secret: r.secret, Logger: r.logger})
	r.must(err)
	config := Config{
		Cluster: "shop", Name: name, Members: maps.Clone(r.slots), Dir: r.dir(name), Transport: cuttable{transport, &r.cut},
		RuntimeDir:  filepath.Join(r.runtimes, name),
		GossipEvery: 10 * time.Millisecond, Timeout: 10 * time.Second, PeerWait: Forever,
	}
	if r.adjust != nil {
		r.adjust(&config)
	}
	return config
}

// reboot loses the stamps of us, as a move to another machine does too.
func (r *rig) reboot() { r.must(os.RemoveAll(filepath.Join(r.runtimes, "us"))) }

func (r *rig) declareRestored(name string) error {
	return Restore{Dir: r.dir(name), RuntimeDir: filepath.Join(r.runtimes, name)}.Declare()
}

func replacing(c *Config) { c.Replace = true }

type cuttable struct {
	Transport
	cut *atomic.Bool
}

func (c cuttable) Send(to string, packet []byte) {
	if !c.cut.Load() {
		c.Transport.Send(to, packet)
	}
}

func (r *rig) open(config Config) *Member {
	r.Helper()
	m, err := Open(config)
	r.must(err)
	r.Cleanup(func() { _ = m.Close() })
	return m
}

func (r *rig) start(names ...string) {
	r.Helper()
	for _, name := range names {
		r.members[name] = r.open(r.config(name))
	}
	for _, name := range names {
		r.awaitReady(r.members[name])
	}
}

func (r *rig) awaitReady(m *Member) {
	r.Helper()
	select {
	case <-m.Ready():
	case <-m.Done():
		r.Fatal(m.Err())
	case <-time.After(patience):
		r.Fatalf("not ready: %+v", m.Stats())
	}
}

// awaitFault checks that a member stops for a reason.
func (r *rig) awaitFault(m *Member, want error) {
	r.Helper()
	r.eventually("the member stops", func() bool { return isClosed(m.Done()) })
	r.is(m.Err(), want)
	r.is(m.Close(), want)
}

func (r *rig) stop(names ...string) {
	r.Helper()
	for _, name := range names {
		r.must(r.members[name].Close())
		delete(r.members, name)
	}
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) is(err error, wanted ...error) {
	r.Helper()
	for _, want := range wanted {
		if !errors.Is(err, want) {
			r.Fatalf("got %v, want %v", err, want)
		}
	}
}

func (r *rig) eventually(what string, holds func() bool) {
	r.Helper()
	for start := time.Now(); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Since(start) > patience {
			r.Fatalf("it never came that %s", what)
		}
	}
}

func (r *rig) deposit(at string, amount int64) {
	r.Helper()
	r.must(r.members[at].Deposit(r.Context(), "stock", amount, ""))
}

// spend tries again while that may help.
func (r *rig) spend(at string, amount int64, key string) (err error) {
	r.Helper()
	r.eventually("the spend is decided", func() bool {
		err = r.members[at].Spend(r.Context(), "stock", amount, key)
		return !errors.Is(err, ErrUnavailable)
	})
	return err
}

func (r *rig) status(at string) Status {
	r.Helper()
	status, err := r.members[at].Status(r.Context(), "stock")
	r.must(err)
	return status
}

// awaitValue waits until all members that run agree on a value.
func (r *rig) awaitValue(value int64) {
	r.Helper()
	for name := range r.members {
		r.eventually(fmt.Sprintf("%s sees %d", name, value), func() bool { return r.status(name).Value == value })
	}
}

// sellOut checks that exactly so much is left, by spending it.
func (r *rig) sellOut(at string, left int64) {
	r.Helper()
	r.awaitValue(left)
	r.must(r.spend(at, left, ""))
	r.awaitValue(0)
	for name := range r.members {
		r.is(r.spend(name, 1, ""), ErrSoldOut)
	}
}

func (r *rig) copyDir(from, to string) {
	r.Helper()
	r.must(os.RemoveAll(to))
	r.must(os.CopyFS(to, os.DirFS(from)))
}
