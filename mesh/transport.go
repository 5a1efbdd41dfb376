package mesh

// Transport carries packets between the members of a cluster. It may lose, repeat and
// reorder them. It must deliver only whole, unchanged packets that a member sent: members
// trust each other, so a forged packet could make budget.
//
// Most packets are under 1,300 bytes, but there is no limit.
//
// A transport that keeps in touch with members by itself may also have a method Forget(name string),
// which must not block. It is called for each member that was removed, perhaps more than once.
type Transport interface {
	// Start begins to deliver packets, from any goroutines. receive does not block, and keeps
	// the packet. from is a return address that Send accepts. The sender's name will do, but
	// one that leads to the very process lets a copy at another address be told to halt.
	// That of a member which is not in [Config.Members] is stored, and used after a restart too.
	Start(receive func(from string, packet []byte)) error
	// Send sends a packet to the member of a name, or to a return address. It must not block.
	// It may keep the packet, and drops one that it cannot send.
	Send(to string, packet []byte)
	// Close is called once, if Start succeeded.
	Close() error
}
