// Package loopback runs a cluster of real escrowd processes on this machine, behind relays
// that delay, lose and cut what they send each other.
package loopback

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"time"
)

// Config describes a cluster.
type Config struct {
	// Server is the path of escrowd.
	Server string
	Names  []string
	// Settings are further keys of cluster.yaml.
	Settings map[string]any
	// Journals has each member keep one.
	Journals bool
}

// Cluster is the members, which are numbered as in Config.Names. It is safe for many
// goroutines, except that only one at a time may kill, restart, pause or close.
type Cluster struct {
	Network
	// Token is the bearer token of requests.
	Token string

	server, dir string
	hasJournals bool
	removeDir   func() error
	members     []*member
	ports       []port
	failed      chan error
}

// Start returns once every member serves, with links that pass all at once. The members' folders are temporary.
func Start(ctx context.Context, config Config) (_ *Cluster, err error) {
	c := &Cluster{Token: rand.Text(), server: config.Server, hasJournals: config.Journals, failed: make(chan error, 1)}
	if c.dir, c.removeDir, err = tempDir(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, c.Close())
		}
	}()
	secret := make([]byte, 32)
	_, _ = rand.Read(secret) // it never fails
	if err := errors.Join(c.write("mesh.key", []byte(base64.StdEncoding.EncodeToString(secret))), c.write("api.token", []byte(c.Token))); err != nil {
		return nil, err
	}
	if err := c.layOut(config); err != nil {
		return nil, err
	}
	for i, m := range c.members {
		m.mesh.handOver()
		m.http.handOver()
		if err := c.Restart(i); err != nil {
			return nil, err
		}
	}
	for i := range c.members {
		if err := c.AwaitServing(ctx, i); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *Cluster) write(name string, data []byte) error {
	return os.WriteFile(filepath.Join(c.dir, name), data, 0o600)
}

func (c *Cluster) takePort() (port, error) {
	p, err := openPort()
	if err == nil {
		c.ports = append(c.ports, p)
	}
	return p, err
}

// layOut gives each member a cluster file of its own, in which the others' addresses are its
// relays to them. Its own address there, which it advertises, is a port that nobody reads,
// so that nothing can get round the relays.
func (c *Cluster) layOut(config Config) (err error) {
	for i, name := range config.Names {
		m := &member{name: name, path: filepath.Join(c.dir, fmt.Sprint(i)), client: newClient()}
		if m.mesh, err = c.takePort(); err != nil {
			return err
		}
		if m.http, err = c.takePort(); err != nil {
			return err
		}
		c.members = append(c.members, m)
	}
	for from := range c.members {
		var entries []map[string]string
		for to, m := range c.members {
			p, err := c.takePort()
			if err != nil {
				return err
			}
			if r := (relay{&c.Network, p, from, to, m.mesh.udp.LocalAddr()}); from != to {
				go r.carryPackets()
				go r.carryStreams()
			}
			entries = append(entries, map[string]string{"name": m.name, "mesh": p.address(), "http": m.http.address()})
		}
		file := map[string]any{"version": 1, "cluster": "loopback", "secret_file": "mesh.key", "token_file": "api.token", "members": entries}
		maps.Copy(file, config.Settings)
		text, err := json.MarshalIndent(file, "", " ") // which is YAML too
		if err == nil {
			err = c.write(fmt.Sprint(from, ".yaml"), text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Failed gives an error, with the end of its log, for the first member that stops by itself.
func (c *Cluster) Failed() <-chan error { return c.failed }

// AwaitServing waits for a member's health check to pass.
func (c *Cluster) AwaitServing(ctx context.Context, i int) error {
	return c.Await(ctx, c.members[i].name+" is not serving", func(ctx context.Context) bool {
		return c.Get(ctx, i, "/healthz", new(any)) == nil
	})
}

// Await asks until a condition holds. It gives up when a member fails, or after half a minute, with the complaint.
func (c *Cluster) Await(ctx context.Context, complaint string, holds func(context.Context) bool) error {
	const patience = 30 * time.Second
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("%s after %s", complaint, patience))
	defer cancel()
	for !holds(ctx) {
		select {
		case err := <-c.failed:
			return err
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

// Close kills the members, and removes their folders.
func (c *Cluster) Close() error {
	for i := range c.members {
		c.Kill(i)
	}
	for _, p := range c.ports {
		p.close()
	}
	return c.removeDir()
}
