package store

import (
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/escrowsim/escrowsim/internal/member"
)

const dir = "/data/us"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func lock(t *testing.T, files vfs.FS) *Store {
	t.Helper()
	s, err := Lock(Options{FS: files, Dir: dir, Logger: slog.New(slog.DiscardHandler), Failed: func(err error) { t.Error(err) }})
	must(t, err)
	return s
}

// readAll returns what a store holds for the core.
func readAll(t *testing.T, files vfs.FS) (map[string]string, error) {
	s, all := lock(t, files), map[string]string{}
	defer func() { _ = s.Close() }() // it repeats any damage
	if err := s.Load(); err != nil {
		return nil, err
	}
	return all, s.Scan([]byte{1}, nil, func(key, value []byte) error {
		all[string(key)] = string(value)
		return nil
	})
}

// progress is what a store must hold as of its last commit, and as of the one that is under way.
type progress struct{ want, next map[string]string }

// fill makes commits over two runs, so that some are in tables and some in the log.
func fill(t *testing.T, files vfs.FS, tell func(progress)) map[string]string {
	want := map[string]string{}
	for run := range 2 {
		s := lock(t, files)
		must(t, s.Load())
		for commit := range 6 {
			changed := maps.Clone(want)
			for _, key := range []string{"counter", fmt.Sprint("key", run, commit)} {
				changed[key] = fmt.Sprint("value", run, commit)
				s.Put([]byte(key), []byte(changed[key]))
			}
			if run == 1 && commit == 3 {
				s.Drop([]byte("key0 0"), []byte("key0 2"))
				delete(changed, "key0 0")
				delete(changed, "key0 1")
			}
			tell(progress{want, changed})
			must(t, s.Commit())
			want = changed
			tell(progress{want, want})
		}
		must(t, s.Close())
	}
	return want
}

func TestAFlushThatFailsIsNotTriedAgain(t *testing.T) {
	var tries atomic.Int64
	failed := make(chan error, 100)
	files := errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpCreate && strings.HasSuffix(op.Path, ".sst") {
			tries.Add(1)
			return syscall.ENOSPC
		}
		return nil
	}))
	s, err := Lock(Options{FS: files, Dir: dir, Logger: slog.New(slog.DiscardHandler), Failed: func(err error) { failed <- err }})
	must(t, err)
	s.Put([]byte("key"), nil)
	must(t, s.Commit())
	_, err = s.db.AsyncFlush()
	must(t, err)
	if err := <-failed; !errors.Is(err, syscall.ENOSPC) {
		t.Fatal(err)
	}
	time.Sleep(50 * time.Millisecond)
	if tries.Load() != 1 {
		t.Errorf("it was tried %d times", tries.Load())
	}
}

func TestAPowerCutAtAnyStepKeepsEveryCommitAndIsNoDamage(t *testing.T) {
	type cut struct {
		files vfs.FS
		progress
	}
	disk, cuts := vfs.NewCrashableMem(), make(chan cut, 10_000)
	var now progress
	var mu sync.Mutex
	fill(t, errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		mu.Lock()
		defer mu.Unlock()
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
			for _, kept := range []int{0, 50} { // of what was not synced
				config := vfs.CrashCloneCfg{UnsyncedDataPercent: kept, RNG: rand.New(rand.NewPCG(1, uint64(len(cuts))))}
				cuts <- cut{disk.CrashClone(config), now}
			}
		}
		return nil
	})), func(p progress) { mu.Lock(); now = p; mu.Unlock() })
	close(cuts)
	for c := range cuts {
		got, err := readAll(t, c.files)
		if err != nil || !maps.Equal(got, c.want) && !maps.Equal(got, c.next) {
			t.Fatalf("got %v, %v; want %v, in\n%v", got, err, c.want, c.files)
		}
		s := lock(t, c.files)
		must(t, errors.Join(s.Load(), s.Commit(), s.Close()))
	}
}

func filesOf(t *testing.T, disk vfs.FS) (paths []string) {
	names, err := disk.List(dir + "/db")
	must(t, err)
	for _, name := range names {
		paths = append(paths, dir+"/db/"+name)
	}
	return append(paths, dir+"/"+witnessName)
}

func TestAFlippedBitOrALostFileIsDamageOrChangesNothing(t *testing.T) {
	disk, damaged := vfs.NewCrashableMem(), 0
	want := fill(t, disk, func(progress) {})
	try := func(what string, spoil func(vfs.FS)) {
		files := disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 100, RNG: rand.New(rand.NewPCG(1, 1))})
		spoil(files)
		if got, err := readAll(t, files); errors.Is(err, member.ErrDamaged) {
			damaged++
		} else if err != nil || !maps.Equal(got, want) {
			t.Fatalf("%s: got %v, %v", what, got, err)
		}
	}
	for _, path := range filesOf(t, disk) {
		file, err := disk.Open(path)
		must(t, err)
		data, err := io.ReadAll(file)
		must(t, errors.Join(err, file.Close()))
		rewrite := func(data []byte) func(vfs.FS) {
			return func(files vfs.FS) {
				file, err := files.Create(path, vfs.WriteCategoryUnspecified)
				must(t, err)
				_, err = file.Write(data)
				must(t, errors.Join(err, file.Close()))
			}
		}
		try(path+" lost", func(files vfs.FS) { must(t, files.Remove(path)) })
		for eighths := range 8 {
			try(fmt.Sprint(path, " cut to ", eighths, "/8"), rewrite(slices.Clone(data[:len(data)*eighths/8])))
		}
		step := *stride
		if strings.Contains(path, "OPTIONS") { // which is long, and holds no data
			step *= 20
		}
		for bit := 0; bit < 8*len(data); bit += step {
			flipped := slices.Clone(data)
			flipped[bit/8] ^= 1 << (bit % 8)
			try(fmt.Sprint(path, " bit ", bit), rewrite(flipped))
		}
	}
	if damaged == 0 {
		t.Error("nothing was found")
	}
}

var stride = flag.Int("stride", 37, "flip every so many bits")

func TestALaterLayoutIsNotTakenForDamage(t *testing.T) {
	disk := vfs.NewMem()
	must(t, disk.MkdirAll(dir, 0o700))
	file, err := disk.Create(dir+"/"+witnessName, vfs.WriteCategoryUnspecified)
	must(t, err)
	data := []byte("escm\x02 and longer than this one")
	_, err = file.Write(binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)))
	must(t, errors.Join(err, file.Close()))
	if _, err := readAll(t, disk); err == nil || errors.Is(err, member.ErrDamaged) || !strings.Contains(err.Error(), "later release") {
		t.Error(err)
	}
}
