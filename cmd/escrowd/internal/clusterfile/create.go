package clusterfile

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/yamltree"
	"github.com/escrowsim/escrowsim/mesh"
	"github.com/escrowsim/escrowsim/mesh/memberlist"
)

const (
	starter = `# Every member reads this file. docs/server.md lists its keys.
version: %d
cluster: %s
secret_file: mesh.key   # encrypts what members send each other; whoever has it can make budget
token_file: api.token   # the bearer token that requests need
%smembers:                # a member keeps its name and its slot for good
`
	usualKeys = `policy: diffuse         # when budget moves, as in a scenario
timeout: 2s             # the longest that a spend waits for budget
`
)

// Draft is a cluster on loopback, whose members' ports count up from those given.
type Draft struct {
	Cluster            string
	Names              []string
	MeshPort, HTTPPort int
	// Keys say how the members behave. Nil stands for the usual ones.
	Keys map[string]any
	// Files are written beside the cluster's own.
	Files []File
}

// File is one to be written, by its path from the working folder.
type File struct {
	Name, Text string
	Mode       fs.FileMode
}

// UsualNames returns names for a number of members.
func UsualNames(count int) ([]string, error) {
	if count < 1 || count > mesh.Slots {
		return nil, fmt.Errorf("a cluster has 1 to %d members, not %d", mesh.Slots, count)
	}
	names := []string{"us", "eu", "asia"}
	for len(names) < count {
		names = append(names, fmt.Sprint("member-", len(names)+1))
	}
	return names[:count], nil
}

// Create writes cluster.yaml, mesh.key, api.token and the draft's files in the working folder, and returns
// what a server will read from them. It writes all or none, and replaces no file.
func (d Draft) Create() (*Cluster, error) {
	text, err := d.text()
	if err != nil {
		return nil, err
	}
	secret := make([]byte, memberlist.SecretSize)
	_, _ = rand.Read(secret) // it never fails
	files := append([]File{
		{"cluster.yaml", text, 0o644},
		{"mesh.key", base64.StdEncoding.EncodeToString(secret) + "\n", 0o600},
		{"api.token", rand.Text() + "\n", 0o600},
	}, d.Files...)
	for i, file := range files {
		if err := file.create(); err != nil {
			return nil, errors.Join(err, remove(files[:i]))
		}
	}
	cluster, err := Load("cluster.yaml")
	if err != nil {
		return nil, errors.Join(fmt.Errorf("nothing was written, as a server would refuse it:\n%w", err), remove(files))
	}
	return cluster, nil
}

func (d Draft) text() (string, error) {
	count := len(d.Names)
	low, high := min(d.MeshPort, d.HTTPPort), max(d.MeshPort, d.HTTPPort)
	if low < 1 || high > 65536-count || high-low < count {
		return "", fmt.Errorf("%d members need two runs of as many ports, from 1 to 65535, that do not overlap", count)
	}
	keys := usualKeys
	if d.Keys != nil {
		keys = spellKeys(d.Keys)
	}
	text := fmt.Sprintf(starter, Version, yamltree.Quote(d.Cluster), keys)
	for slot, name := range d.Names {
		text += fmt.Sprintf("  - {name: %s, slot: %d, mesh: \"127.0.0.1:%d\", http: \"127.0.0.1:%d\"}\n", yamltree.Quote(name), slot, d.MeshPort+slot, d.HTTPPort+slot)
	}
	return text, nil
}

// spellKeys gives each key a line, and each item of a list of mappings too.
func spellKeys(keys map[string]any) (text string) {
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		switch value := keys[name].(type) {
		case map[string]any:
			text += name + ":\n"
			for line := range strings.Lines(spellKeys(value)) {
				text += "  " + line
			}
		case []any:
			if len(value) > 0 {
				text += name + ":\n"
			}
			for _, item := range value {
				text += "  - " + spell(item) + "\n"
			}
		default:
			text += name + ": " + spell(value) + "\n"
		}
	}
	return text
}

func spell(value any) string {
	switch value := value.(type) {
	case map[string]string:
		return spellPairs(value)
	case map[string][]string:
		return spellPairs(value)
	case []string:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = spell(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	text := fmt.Sprint(value)
	if plainQuantity.MatchString(text) {
		return text
	}
	return yamltree.Quote(text)
}

var plainQuantity = regexp.MustCompile(`^[0-9][0-9a-z.]*$`)

func spellPairs[T any](values map[string]T) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, yamltree.Quote(name)+": "+spell(values[name]))
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}

func (f File) create() error {
	if err := os.MkdirAll(filepath.Dir(f.Name), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(f.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.Mode)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and a cluster may depend on it; run init in another folder", f.Name)
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(f.Text)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(f.Name))
	}
	return nil
}

func remove(files []File) (err error) {
	for _, file := range files {
		err = errors.Join(err, os.Remove(file.Name))
		if dir := filepath.Dir(file.Name); dir != "." {
			_ = os.Remove(dir) // which fails unless it is empty
		}
	}
	return err
}
