// Package escrowd is the design that runs the server's own member as a node of the simulator.
//
// It stands in only for what package mesh gives a member: the store, the stamps, the transport and
// the loop. Two things differ from a real server, so that a run can fall silent: keys are kept for
// ever, and heartbeats stop a while after a member's last request.
package escrowd

import (
	"errors"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"

	"github.com/escrowsim/escrowsim/internal/member"
)

// The design's settings. All but the first two put a member under the strain of many counters.
const (
	PeerWaitSetting = "peer_wait"
	// RestartSetting is "crash" or "reboot". A reboot loses the member's stamp.
	RestartSetting = "restart"
	// LingerSetting is how long an unused counter stays awake, and PlacesSetting how many are at once.
	LingerSetting = "linger"
	PlacesSetting = "places"
	// BystandersSetting is a number of other counters, one of which is used with each request.
	BystandersSetting = "bystanders"
)

// Settings lists them.
func Settings() []string {
	return []string{PeerWaitSetting, RestartSetting, LingerSetting, PlacesSetting, BystandersSetting}
}

// design is what the servers of one cluster share.
type design struct {
	*Cluster
	replicas   *node.Config
	reboots    bool
	bystanders int64
	claims     node.Claims
}

// Design is a [node.Design].
func Design(config *node.Config) (func() node.Node, error) {
	newReplica, err := replica.Design(config) // which checks the policy in the scenario's own terms
	if err != nil {
		return nil, err
	}
	d := &design{replicas: config, claims: newReplica().(node.Claimer).Claims()}
	if d.Cluster, err = Translate(config); err != nil {
		return nil, err
	}
	d.KeyLifetime = member.Never
	d.Designs = member.Designs{}
	if err := d.readSettings(config.Settings); err != nil {
		return nil, err
	}
	return func() node.Node { return &server{design: d, timerAt: member.Never} }, nil
}

func (d *design) readSettings(given map[string]string) error {
	var restartErr error
	switch given[RestartSetting] {
	case "", "crash":
	case "reboot":
		d.reboots = true
	default:
		restartErr = settingError(RestartSetting, errors.New("give crash or reboot"))
	}
	places := int64(d.MaxAwake)
	err := errors.Join(
		restartErr,
		read(given, LingerSetting, quantity.ParseDuration, &d.Linger),
		read(given, PlacesSetting, quantity.ParseWhole, &places),
		read(given, BystandersSetting, quantity.ParseWhole, &d.bystanders),
	)
	d.MaxAwake = int(min(max(places, 1), int64(d.MaxCounters)))
	if d.bystanders >= int64(d.MaxAwake) {
		d.claims &^= node.Available // a peer with no place free drops what it is asked
	}
	return err
}

func read[T time.Duration | int64](given map[string]string, name string, parse func(string) (T, error), into *T) (err error) {
	text, isGiven := given[name]
	if !isGiven {
		return nil
	}
	if *into, err = parse(text); err == nil && *into < 0 {
		err = errors.New("it is below zero")
	}
	return settingError(name, err)
}
