package external

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/external/lockstep"
	"github.com/escrowsim/escrowsim/model/node"
)

// The test binary is also the program: "BINARY serve" serves the design that it is asked for.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) > 1 && os.Args[1] == "serve":
		fmt.Fprintln(os.Stderr, lockstep.Serve(os.Stdin, os.Stdout, choose))
	case len(os.Args) > 1 && os.Args[1] == "alone": // the same, without the offer
		fmt.Fprintln(os.Stderr, lockstep.Serve(os.Stdin, withoutOffer{}, choose))
	default:
		m.Run()
	}
}

type withoutOffer struct{}

func (withoutOffer) Write(line []byte) (int, error) {
	return os.Stdout.Write(bytes.Replace(line, fmt.Appendf(nil, `,"runs":%d`, lockstep.MaxRuns), nil, 1))
}

func choose(name string) (lockstep.Served, error) {
	if flaw, ok := flaws[name]; ok {
		return lockstep.Served{Name: name, Design: flaw}, nil
	}
	if leak, ok := leaks[name]; ok {
		return lockstep.Served{Name: name, Design: leak}, nil
	}
	entry, err := designs.Find(name)
	return lockstep.Served{Name: entry.Name, Design: entry.Design}, err
}

func start(t testing.TB, command, name string) *Program {
	t.Helper()
	p, err := Start(t.Context(), Options{Command: strings.ReplaceAll(command, "BINARY", `"`+os.Args[0]+`"`), Design: name, Timeout: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

// leaky sets a timer, at each start, whose id comes from where it should not.
type leaky func(node.Identity) uint64

func (l leaky) Balance() int64 { return 0 }

func (l leaky) Step(in *node.Input, out *node.Effects) {
	if in.Kind == node.Start {
		out.Timers = append(out.Timers, node.Timer{ID: l(in.Identity)})
	}
}

func leak(id func(memory map[node.Identity]uint64, self node.Identity) uint64) node.Design {
	return func(*node.Config) (func() node.Node, error) {
		memory := map[node.Identity]uint64{} // of one run
		return func() node.Node { return leaky(func(self node.Identity) uint64 { return id(memory, self) }) }, nil
	}
}

var leaks = map[string]node.Design{
	"nothing": leak(func(map[node.Identity]uint64, node.Identity) uint64 { return 1 }),
	"process": leak(func(map[node.Identity]uint64, node.Identity) uint64 { return uint64(os.Getpid()) }),
	"restart": leak(func(memory map[node.Identity]uint64, self node.Identity) uint64 { memory[self]++; return memory[self] }),
	"replicas": leak(func(memory map[node.Identity]uint64, self node.Identity) uint64 {
		memory[self] = 1
		return uint64(len(memory))
	}),
}
