package external

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	maxLineBytes = 16 << 20
	// grace is how long a process has to exit by itself once its input has ended.
	grace = time.Second
)

// process is one running copy of the program, with all that it has started.
type process struct {
	stdin  *os.File
	lines  *bufio.Scanner
	stderr tail

	timeout  time.Duration
	watchdog *time.Timer
	turns    atomic.Int64 // odd during an exchange
	hung     atomic.Bool
	used     bool // by an earlier run

	kill   func()
	exited chan struct{}
	status *os.ProcessState // once it has exited
}

// spawn starts a process that dies when ctx ends, if not before.
func spawn(ctx context.Context, command string, timeout time.Duration) (*process, error) {
	// These pipes are not the command's own, which Wait would close with output unread.
	theirStdin, stdin, inErr := os.Pipe()
	stdout, theirStdout, outErr := os.Pipe()
	stderr, theirStderr, errErr := os.Pipe()
	defer closeAll(theirStdin, theirStdout, theirStderr)
	cmd := shell(command)
	cmd.Stdin = theirStdin
	cmd.Stdout = theirStdout
	cmd.Stderr = theirStderr
	var killAll func()
	err := cmp.Or(inErr, outErr, errErr)
	if err == nil {
		killAll, err = StartGroup(cmd)
	}
	if err != nil {
		closeAll(stdin, stdout, stderr)
		return nil, err
	}

	p := &process{stdin: stdin, lines: bufio.NewScanner(stdout), timeout: timeout, exited: make(chan struct{})}
	p.lines.Buffer(make([]byte, 64<<10), maxLineBytes)
	p.watchdog = time.AfterFunc(timeout, p.bark)
	p.kill = func() {
		killAll()
		closeAll(stdin, stdout) // which frees an exchange, even if something outside the group holds the other ends
	}
	forget := context.AfterFunc(ctx, p.kill)
	var logging sync.WaitGroup
	logging.Go(func() { _, _ = io.Copy(&p.stderr, stderr) })
	go func() {
		_ = cmd.Wait() // the status says all
		killAll()
		forget()
		time.AfterFunc(grace, p.kill) // a descendant outside the group may hold stdout open
		impatience := time.AfterFunc(grace, func() { closeAll(stderr) })
		logging.Wait()
		impatience.Reset(0)
		p.status = cmd.ProcessState
		close(p.exited)
	}()
	return p, nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// bark kills a process that is overdue. It looks twice, since after Ctrl-Z the
// reply may have been waiting for long.
func (p *process) bark() {
	turn := p.turns.Load()
	time.Sleep(grace / 5)
	if turn%2 == 1 && p.turns.Load() == turn {
		p.hung.Store(true)
		p.kill()
	}
}

// exchange writes a line, and returns the next that the process prints, which is
// valid until the next exchange. An error says what the program did in its place.
func (p *process) exchange(input []byte) ([]byte, error) {
	p.turns.Add(1)
	p.watchdog.Reset(p.timeout)
	var replied bool
	if len(input) <= fitsAPipe {
		_, _ = p.stdin.Write(input) // if the process is gone, what it printed last says more than this error
		replied = p.lines.Scan()
	} else {
		replied = p.writeWhileReading(input)
	}
	p.watchdog.Stop()
	p.turns.Add(1)
	switch {
	case p.hung.Load():
		return p.lines.Bytes(), hang(p.timeout)
	case replied:
		return p.lines.Bytes(), nil
	case errors.Is(p.lines.Err(), bufio.ErrTooLong):
		return nil, errLongLine
	case !p.stop():
		return nil, errors.New("closed its standard output")
	case p.status.Exited():
		return nil, fmt.Errorf("exited with status %d", p.status.ExitCode())
	}
	return nil, fmt.Errorf("was ended by %s", p.status)
}

// writeWhileReading lets a program begin its reply before it has read all of a long line.
func (p *process) writeWhileReading(input []byte) (replied bool) {
	var writing sync.WaitGroup
	defer writing.Wait()
	writing.Go(func() { _, _ = p.stdin.Write(input) })
	replied = p.lines.Scan()
	if !replied {
		_ = p.stdin.Close()
	}
	return replied
}

var errLongLine = fmt.Errorf("printed more than %d MiB without a newline", maxLineBytes>>20)

// hang is the time for which a program gave no reply.
type hang time.Duration

func (h hang) Error() string {
	return fmt.Sprintf("gave no reply within %s; end each reply with a newline and flush it, or raise --exec-timeout", time.Duration(h))
}

// stop ends the process, and reports whether it went by itself.
func (p *process) stop() (willingly bool) {
	_ = p.stdin.Close()
	select {
	case <-p.exited:
		willingly = true
	case <-time.After(grace):
	}
	p.kill()
	<-p.exited
	return willingly
}

// lastWords ends a process that has misbehaved, and returns the end of its stderr.
// The pipe keeps what was written before the kill.
func (p *process) lastWords() string {
	p.kill()
	<-p.exited
	return p.stderr.String()
}
