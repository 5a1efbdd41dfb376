//go:build unix

package replica_test

import (
	"maps"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/escrowsim/escrowsim/model/node"
)

// platter is what a power cut leaves of a folder: the names as of its last sync, and each
// file as of its own.
type platter struct {
	sync.Mutex
	names    map[string]uint64
	contents map[uint64][]byte
	held     []*os.File // so that no inode is used twice
}

func inodeOf(info os.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }

func (p *platter) sync(file *os.File) error {
	p.Lock()
	defer p.Unlock()
	info, err := file.Stat()
	check(err)
	if !info.IsDir() {
		held, err := os.Open(file.Name())
		check(err)
		p.held = append(p.held, held)
		p.contents[inodeOf(info)], err = os.ReadFile(file.Name())
		return err
	}
	for _, name := range []string{"a", "b"} {
		if info, err := os.Stat(filepath.Join(file.Name(), name)); err == nil {
			p.names[name] = inodeOf(info)
		}
	}
	return nil
}

func (p *platter) cutPower(folder string) {
	check(os.RemoveAll(folder))
	check(os.Mkdir(folder, 0o700))
	for name, inode := range maps.Clone(p.names) {
		path := filepath.Join(folder, name)
		check(os.WriteFile(path, p.contents[inode], 0o600))
		file, err := os.Open(path)
		check(err)
		check(p.sync(file))
		info, err := file.Stat()
		check(err)
		p.names[name] = inodeOf(info)
		check(file.Close())
	}
}

func TestTheExampleHostOutlivesPowerCuts(t *testing.T) {
	folder, p := t.TempDir(), &platter{names: map[string]uint64{}, contents: map[uint64][]byte{}}
	var sold int64
	for i, amount := range []int64{48, 48, 48, 4, 1} {
		if spendOnce(folder, p.sync, node.Request{Op: node.Op(i + 1), Amount: amount}) == node.Served {
			sold += amount
		}
		p.cutPower(folder)
	}
	for _, file := range p.held {
		check(file.Close())
	}
	if sold != 100 {
		t.Errorf("%d of 100 were sold", sold)
	}
}
