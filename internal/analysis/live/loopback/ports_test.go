package loopback

import (
	"net"
	"testing"
)

func TestAPortThatIsHandedOverIsFreeForItsMemberAlone(t *testing.T) {
	p, err := openPort()
	check(t, err)
	defer p.close()
	p.handOver()
	if rival, err := listenAt(p.tcp.Addr().(*net.TCPAddr).Port); err == nil {
		rival.close()
		t.Error("another cluster took it")
	}
	member, err := net.Listen("tcp", p.address())
	check(t, err)
	check(t, member.Close())
}
