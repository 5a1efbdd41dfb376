package loopback

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"

	"github.com/escrowsim/escrowsim/internal/external"
)

type member struct {
	name       string
	path       string // of its folder, and with an extension, of its cluster file and its log
	mesh, http port
	client     *http.Client
	process    *process // nil while it is down
}

type process struct {
	*os.Process
	killed atomic.Bool
	ended  chan struct{}
}

// Restart starts a member on its folder, after killing it if it runs. It does not wait for it to serve.
func (c *Cluster) Restart(i int) error {
	c.Kill(i)
	m := c.members[i]
	log, err := os.Create(m.path + ".log")
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	cmd := exec.Command(c.server, "serve", m.path+".yaml", "--as="+m.name, "--data", m.path, "--runtime-dir", m.path+".run", "--listen-mesh", m.mesh.address())
	if c.hasJournals {
		cmd.Args = append(cmd.Args, "--journal", c.Journal(i))
	}
	cmd.Stderr = log
	killGroup, err := external.StartGroup(cmd)
	if err != nil {
		return err
	}
	p := &process{Process: cmd.Process, ended: make(chan struct{})}
	m.process = p
	go func() {
		defer close(p.ended)
		_ = cmd.Wait() // ProcessState says more
		if killGroup(); !p.killed.Load() {
			select {
			case c.failed <- fmt.Errorf("the server of %s stopped by itself (%s)%s", m.name, cmd.ProcessState, m.endOfLog()):
			default:
			}
		}
	}()
	return nil
}

func (m *member) endOfLog() string {
	const lines = 5
	log, _ := os.ReadFile(m.path + ".log") // it only adds to an error
	if len(log) == 0 {
		return ""
	}
	all := strings.Split(strings.TrimSpace(string(log)), "\n")
	return ":\n  " + strings.Join(all[max(len(all)-lines, 0):], "\n  ")
}

// Kill is kill -9. It returns once the process has ended.
func (c *Cluster) Kill(i int) {
	if p := c.members[i].process; p != nil {
		p.killed.Store(true)
		_ = p.Kill() // it may have ended already
		<-p.ended
		c.members[i].process = nil
		c.members[i].client.CloseIdleConnections() // or the next request might take one, and not learn that it had no effect
	}
}

// Pause freezes a member that runs, or lets it go on. It does nothing unless [CanPause].
func (c *Cluster) Pause(i int, paused bool) {
	if p := c.members[i].process; p != nil {
		pause(p.Process, paused)
	}
}
