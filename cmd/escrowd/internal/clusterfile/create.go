package clusterfile

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/escrowsim/escrowsim/mesh"
	"github.com/escrowsim/escrowsim/mesh/memberlist"
)

const starter = `# Every member reads this file. docs/server.md lists its keys.
version: %d
cluster: shop
secret_file: mesh.key   # encrypts what members send each other; whoever has it can make budget
token_file: api.token   # the bearer token that requests need
policy: diffuse         # when budget moves, as in a scenario
timeout: 2s             # the longest that a spend waits for budget
members:                # a member keeps its name and its slot for good
`

// Create writes cluster.yaml, mesh.key and api.token in the working folder, for members on
// loopback whose ports count up from those given. It writes all three or none, and replaces no file.
func Create(count, meshPort, httpPort int) (members []Member, err error) {
	switch {
	case count < 1 || count > mesh.Slots:
		return nil, fmt.Errorf("a cluster has 1 to %d members, not %d", mesh.Slots, count)
	case min(meshPort, httpPort) < 1 || max(meshPort, httpPort) > 65536-count || max(meshPort-httpPort, httpPort-meshPort) < count:
		return nil, fmt.Errorf("%d members need two runs of as many ports, from 1 to 65535, that do not overlap", count)
	}
	text := fmt.Sprintf(starter, Version)
	for slot := range count {
		m := Member{fmt.Sprint("member-", slot+1), fmt.Sprint("127.0.0.1:", meshPort+slot), fmt.Sprint("127.0.0.1:", httpPort+slot)}
		if regions := []string{"us", "eu", "asia"}; slot < len(regions) {
			m.Name = regions[slot]
		}
		members = append(members, m)
		text += fmt.Sprintf("  - {name: %s, slot: %d, mesh: %q, http: %q}\n", m.Name, slot, m.Mesh, m.HTTP)
	}
	secret := make([]byte, memberlist.SecretSize)
	_, _ = rand.Read(secret) // it never fails
	return members, createAll([]newFile{
		{"cluster.yaml", text, 0o644},
		{"mesh.key", base64.StdEncoding.EncodeToString(secret) + "\n", 0o600},
		{"api.token", rand.Text() + "\n", 0o600},
	})
}

type newFile struct {
	name, text string
	mode       fs.FileMode
}

func createAll(files []newFile) error {
	if len(files) == 0 {
		return nil
	}
	first := files[0]
	file, err := os.OpenFile(first.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, first.mode)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and a cluster may depend on it; run init in another folder", first.name)
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(first.text)
	err = errors.Join(err, file.Sync(), file.Close())
	if err == nil {
		err = createAll(files[1:])
	}
	if err != nil {
		return errors.Join(err, os.Remove(first.name))
	}
	return nil
}
