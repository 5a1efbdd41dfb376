package loopback

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"syscall"
	"testing"
)

func TestOnlyARefusedConnectionIsAMemberThatIsDown(t *testing.T) {
	closed, err := openPort()
	check(t, err)
	closed.handOver()
	defer closed.close()
	m := &member{name: "us", http: closed, client: newClient()}
	c, spend := &Cluster{members: []*member{m}}, Request{Counter: "a", Amount: 1}
	if outcome, err := c.Send(t.Context(), 0, spend); outcome != Down || err != nil {
		t.Errorf("a closed port gave %d, %v", outcome, err)
	}
	m.client.Transport.(*http.Transport).DialContext = func(context.Context, string, string) (net.Conn, error) {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("socket", syscall.EMFILE)}
	}
	if _, err := c.Send(t.Context(), 0, spend); !errors.Is(err, syscall.EMFILE) {
		t.Errorf("too many open files gave %v", err)
	}
}
