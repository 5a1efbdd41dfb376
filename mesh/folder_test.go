package mesh

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

func TestAWipedFolderIsNotCreditedAgain(t *testing.T) {
	t.Parallel()
	r := started(t, "us", "eu", "asia")
	r.deposit("us", 100)
	r.must(r.spend("eu", 60, ""))
	r.stop("us", "eu", "asia")
	r.must(os.RemoveAll(r.dir("eu")))
	r.adjust = replacing

	r.members["us"], r.members["eu"] = r.open(r.config("us")), r.open(r.config("eu"))
	r.eventually("eu waits for asia alone", func() bool {
		s := r.members["eu"].Stats()
		return s.State == Joining && len(s.Peers) == 2 && !s.Peers[0].Awaited && s.Peers[1].Awaited
	})
	r.start("asia")
	r.sellOut("eu", 40)
}

func TestWhatAWipedMemberGaveAwayIsStillKnown(t *testing.T) {
	t.Parallel()
	r := started(t, "us", "eu")
	r.deposit("us", 100)
	r.must(r.members["us"].Drain(t.Context()))
	r.stop("us", "eu")
	r.must(os.RemoveAll(r.dir("us")))
	r.list("asia")
	r.adjust = replacing
	r.start("us", "eu", "asia")
	r.sellOut("asia", 100)
}

// spendAfterBackup leaves us with 30 of one counter, where the backup has 100, and eu with 5.
func spendAfterBackup(r *rig) (backup string) {
	backup = r.dir("backup")
	r.deposit("us", 101)
	r.deposit("eu", 5)
	r.must(r.spend("us", 1, "before"))
	r.stop("us")
	r.copyDir(r.dir("us"), backup)
	r.start("us")
	r.must(r.spend("us", 70, "after"))
	r.awaitValue(35)
	return backup
}

func TestAnUndeclaredRestoreHaltsBeforeItSells(t *testing.T) {
	t.Parallel()
	r := started(t, "us", "eu")
	backup := spendAfterBackup(r)
	r.stop("us", "eu") // eu must not forget
	r.copyDir(backup, r.dir("us"))
	r.reboot()
	for range 45 { // so that its count of runs passes the one that eu has heard
		r.must(r.open(r.config("us")).Close())
	}
	us := r.open(r.config("us"))
	r.members["eu"] = r.open(r.config("eu"))
	r.is(us.Spend(t.Context(), "stock", 100, ""), ErrUnavailable, ErrRolledBack)
	r.awaitFault(us, ErrRolledBack)
	_, err := Open(r.config("us"))
	r.is(err, ErrRolledBack)

	r.must(r.declareRestored("us"))
	r.start("us")
	r.must(r.spend("us", 1, "before"))
	r.sellOut("us", 5)
}

func TestACopiedFolderHaltsAndTheOriginalGoesOn(t *testing.T) {
	t.Parallel()
	r := started(t, "us", "eu")
	backup := spendAfterBackup(r)
	r.addresses["us"] = freeAddress(t) // to which eu sends nothing of itself
	config := r.config("us")
	config.Dir = backup
	_, err := Open(config)
	r.is(err, ErrRolledBack)
	config.RuntimeDir = t.TempDir()
	twin := r.open(config)
	r.is(twin.Spend(t.Context(), "stock", 100, ""), ErrUnavailable, ErrRolledBack)
	r.awaitFault(twin, ErrRolledBack)
	r.sellOut("us", 35)
}

func TestOfTwoCopiesThatAreUpToDateOneHalts(t *testing.T) {
	t.Parallel()
	r := started(t, "us", "eu")
	r.deposit("us", 10)
	r.stop("us")
	r.copyDir(r.dir("us"), r.dir("copy"))
	r.start("us")
	r.addresses["us"] = freeAddress(t)
	config := r.config("us")
	config.Dir = r.dir("copy")
	config.RuntimeDir = t.TempDir()
	r.awaitFault(r.open(config), ErrRolledBack)
	r.sellOut("us", 10)
}

// contents returns the files of a folder by path.
func contents(r *rig, dir string) map[string]string {
	files := map[string]string{}
	r.must(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		files[path] = string(data)
		return err
	}))
	return files
}

// The store's own tests flip bits all over its files.
func TestAFlippedBitInTheLastSpendIsDamage(t *testing.T) {
	t.Parallel()
	r := started(t, "us", "eu")
	r.deposit("us", 10)
	r.deposit("eu", 5)
	r.must(r.spend("us", 10, "the last order"))
	r.stop("us")
	for path, data := range contents(r, r.dir("us")) {
		r.must(os.WriteFile(path, []byte(strings.Replace(data, "last order", "last ordes", 1)), 0o600))
	}
	found := contents(r, r.dir("us"))
	_, err := Open(r.config("us"))
	r.is(err, ErrDamaged)
	if !maps.Equal(found, contents(r, r.dir("us"))) {
		t.Error("the folder has changed")
	}
	r.must(r.declareRestored("us"))
	r.start("us")
	r.sellOut("us", 5)
}

func TestAnotherMembersFolderIsRefusedAndLeftAlone(t *testing.T) {
	t.Parallel()
	r := started(t, "us", "eu")
	r.stop("us", "eu")
	found := contents(r, r.dir("us"))
	for _, spoil := range []func(*Config){
		func(c *Config) { c.Cluster = "staging" },
		func(c *Config) { c.Name = "eu" },
		func(c *Config) { c.Members["us"] = 7 },
	} {
		config := r.config("us")
		spoil(&config)
		_, err := Open(config)
		r.is(err, ErrForeign)
	}
	if !maps.Equal(found, contents(r, r.dir("us"))) {
		t.Error("the folder has changed")
	}
}

func TestASecondProcessOnOneFolderIsRefused(t *testing.T) {
	const variable = "MESH_TEST_FOLDER"
	t.Parallel()
	r := newRig(t, "us")
	config := r.config("us")
	if config.Dir = os.Getenv(variable); config.Dir != "" {
		_, err := Open(config)
		r.is(err, ErrLocked)
		return
	}
	r.must(os.Symlink(r.root, r.dir("link")))
	r.adjust = func(c *Config) { c.Dir = r.dir("link/us") } // which is not there yet
	r.start("us")
	r.deposit("us", 3)
	for _, config.Dir = range []string{r.dir("link/us"), r.dir("us")} {
		_, err := Open(config)
		r.is(err, ErrLocked)
	}
	r.copyDir(r.dir("us"), r.dir("backup")) // which opens and closes the lock's file
	r.is(DeclareRestored(r.dir("us")), ErrLocked)

	second := exec.Command(os.Args[0], "-test.v", "-test.run", t.Name())
	second.Env = append(os.Environ(), variable+"="+r.dir("us"))
	if out, err := second.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS") {
		t.Fatalf("%v: %s", err, out)
	}
	r.sellOut("us", 3)
}

// The disk fills up at each kind of operation in turn, and the machine then loses power.
func TestAFullDiskStopsTheMemberAndLosesNoAnswer(t *testing.T) {
	t.Parallel()
	for _, failing := range []errorfs.OpKind{errorfs.OpFileWrite, errorfs.OpFileWriteAt, errorfs.OpFileSyncData} {
		r, disk := newRig(t, "us"), vfs.NewCrashableMem()
		var full atomic.Bool
		us, err := open(r.config("us"), errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
			if full.Load() && op.Kind == failing {
				return syscall.ENOSPC
			}
			return nil
		})))
		r.must(err)
		r.must(us.Deposit(t.Context(), "stock", 10, ""))
		r.must(us.Spend(t.Context(), "stock", 3, "first"))
		full.Store(true)
		r.is(us.Spend(t.Context(), "stock", 2, "second"), ErrUnknown, syscall.ENOSPC)
		full.Store(false)
		r.is(us.Spend(t.Context(), "stock", 1, ""), ErrUnavailable, ErrClosed)
		r.awaitFault(us, syscall.ENOSPC)

		r.reboot()
		r.members["us"], err = open(r.config("us"), disk.CrashClone(vfs.CrashCloneCfg{}))
		r.must(err)
		if left := r.status("us").Local; left != 7 && left != 5 {
			t.Errorf("%d is left", left)
		}
		r.must(errors.Join(r.spend("us", 3, "first"), r.spend("us", 2, "second")))
		r.sellOut("us", 5)
		r.stop("us")
	}
}

func TestKeysAreDroppedAfterTheirLifetime(t *testing.T) {
	t.Parallel()
	r := newRig(t, "us")
	const lifetime = 100 * time.Millisecond
	r.adjust = func(c *Config) { c.KeyLifetime = lifetime }
	r.start("us")
	r.deposit("us", 10)
	start := time.Now()
	r.must(r.spend("us", 1, "order"))
	r.eventually("the key is free", func() bool { return r.spend("us", 2, "order") == nil })
	if kept := time.Since(start); kept < lifetime {
		t.Errorf("it was kept for %v", kept)
	}
}

// testdata/folder-1 has the first format, and is never written again. It is that of a lone
// member with 10 deposited in "stock" and 3 spent, under the keys "delivery" and "order".
func TestAFolderOfTheFirstFormatOpens(t *testing.T) {
	t.Parallel()
	r := newRig(t, "us")
	r.copyDir("testdata/folder-1", r.dir("us"))
	r.start("us")
	r.must(r.spend("us", 3, "order"))
	r.is(r.spend("us", 10, "delivery"), ErrKeyReused)
	r.sellOut("us", 7)
}

func TestARestoreCannotBeDeclaredForAFolderThatIsNotThere(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.is(DeclareRestored(r.dir("typo")), fs.ErrNotExist)
}
