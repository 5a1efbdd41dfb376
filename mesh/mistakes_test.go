package mesh

import (
	"errors"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

func TestAMemberThatIsNotListedIsAskedAfterARestart(t *testing.T) {
	t.Parallel()
	r := newRig(t, "us")
	configs := []Config{r.config("us"), r.config("us"), r.config("us")} // which lack eu
	r.members["us"] = r.open(configs[0])
	r.deposit("us", 100)
	r.list("eu")
	r.start("eu")
	r.awaitValue(100)
	r.stop("us")
	r.copyDir(r.dir("us"), r.dir("backup"))
	r.members["us"] = r.open(configs[1])
	r.sellOut("us", 100)
	r.stop("us")

	r.copyDir(r.dir("backup"), r.dir("us"))
	r.reboot()
	configs[2].PeerWait = time.Second
	us := r.open(configs[2])
	r.is(us.Spend(t.Context(), "stock", 100, ""), ErrUnavailable, ErrRolledBack)
}

func TestARestoreIsDeclaredOnlyForAMembersFolder(t *testing.T) {
	t.Parallel()
	r := started(t, "us")
	r.stop("us")
	r.must(os.MkdirAll(r.dir("app/db"), 0o700))
	r.must(os.WriteFile(r.dir("app/db/users.sql"), nil, 0o600))
	found := contents(r, r.root)
	for _, dir := range []string{r.root, r.dir("us/db"), r.dir("app"), t.TempDir()} {
		r.is(DeclareRestored(dir), ErrInvalid)
	}
	if !maps.Equal(found, contents(r, r.root)) {
		t.Error("a folder has changed")
	}
	for _, lost := range []string{"commits", "db"} {
		r.must(os.RemoveAll(r.dir("us/" + lost)))
		r.must(r.declareRestored("us"))
		r.start("us")
		r.stop("us")
	}
}

func TestEveryMemberWarnsWhenAFolderIsReplaced(t *testing.T) {
	t.Parallel()
	r, logs := newRig(t, "us", "eu", "asia"), map[string]*lines{"us": {}, "eu": {}, "asia": {}}
	r.adjust = func(c *Config) {
		c.Logger = slog.New(slog.NewTextHandler(logs[c.Name], &slog.HandlerOptions{Level: slog.LevelWarn}))
	}
	r.start("us", "eu", "asia")
	r.deposit("us", 100)
	r.deposit("eu", 5)
	r.awaitValue(105)
	r.stop("us")
	for name, log := range logs {
		if log.has("stranded") {
			t.Errorf("%s warns of a first start", name)
		}
	}
	wrong := r.config("us")
	wrong.Dir += "-new"
	wrong.Replace = true
	r.members["us"] = r.open(wrong)
	for name, log := range logs {
		r.eventually(name+" warns", func() bool { return log.has("stranded") && log.has("member=us") })
	}
	r.sellOut("eu", 5)
	r.stop("us")
	r.awaitFault(r.open(r.config("us")), ErrRolledBack)
}

func TestAMistypedFolderIsRefusedAndNothingChanges(t *testing.T) {
	t.Parallel()
	r := started(t, "us", "eu", "asia")
	r.deposit("us", 100)
	r.awaitValue(100)
	r.stop("us")
	r.must(os.Mkdir(r.dir("mount"), 0o700))
	for _, path := range []string{"typo/us", "mount"} {
		wrong := r.config("us")
		wrong.Dir = r.dir(path)
		r.awaitFault(r.open(wrong), ErrForeign)
	}
	left, err := os.ReadDir(r.dir("mount"))
	r.must(err)
	if _, err := os.Stat(r.dir("typo")); err == nil || len(left) > 0 {
		t.Errorf("the mistyped path is there, or the mount point holds %v", left)
	}
	r.start("us")
	r.sellOut("us", 100)
}

func TestMembersThatAreRestoredTogetherHalt(t *testing.T) {
	t.Parallel()
	r := started(t, "us", "eu")
	r.deposit("us", 100)
	r.stop("us", "eu")
	backup := t.TempDir()
	r.copyDir(r.root, backup)
	r.start("us", "eu")
	r.sellOut("us", 100)
	r.stop("us", "eu")
	r.copyDir(backup, r.root)
	for name := range r.slots {
		_, err := Open(r.config(name))
		r.is(err, ErrRolledBack)
		r.must(r.declareRestored(name))
	}
	r.start("us", "eu")
	r.is(r.spend("us", 1, ""), ErrSoldOut)
}

func TestARuntimeFolderThatOthersCanWriteToVouchesForNothing(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("stamps vouch only on Linux")
	}
	var log lines
	r := started(t, "us", "eu")
	r.stop("us", "eu")
	config := r.config("us")
	config.PeerWait = 1
	config.Timeout = 100 * time.Millisecond
	config.Logger = slog.New(slog.NewTextHandler(&log, nil))
	r.must(os.Chmod(config.RuntimeDir, 0o777))
	r.is(r.open(config).Deposit(t.Context(), "stock", 1, ""), ErrUnavailable)
	r.eventually("the log says why", func() bool { return log.has("only this user") })
}

func TestAStampVouchesForNoBackup(t *testing.T) {
	t.Parallel()
	r := started(t, "us", "eu")
	r.deposit("us", 10)
	r.stop("us", "eu")
	r.adjust = func(c *Config) { c.PeerWait, c.Timeout = 1, 100*time.Millisecond }
	config := r.config("us")
	r.must(os.Symlink(config.Dir, r.dir("link")))
	for _, config.RuntimeDir = range []string{config.Dir, r.dir("us/run"), r.dir("link/a/b")} {
		_, err := Open(config)
		r.is(err, ErrInvalid)
	}

	r.copyDir(r.dir("us"), r.dir("backup"))
	config.RuntimeDir = t.TempDir()
	config.Alone = true
	us := r.open(config)
	r.awaitReady(us)
	r.must(errors.Join(us.Spend(t.Context(), "stock", 10, ""), us.Close()))
	r.copyDir(r.dir("backup"), r.dir("us"))
	r.is(r.open(r.config("us")).Spend(t.Context(), "stock", 10, ""), ErrUnavailable)
}

func TestAStampThatIsDeletedOrDamagedHarmsNoFolder(t *testing.T) {
	t.Parallel()
	r := started(t, "us", "eu")
	r.deposit("us", 10)
	r.reboot()
	var stamps []string
	r.eventually("the stamp is back", func() bool {
		stamps, _ = filepath.Glob(filepath.Join(r.runtimes, "us", "????????????????"))
		return len(stamps) == 1
	})
	r.stop("us")
	data, err := os.ReadFile(stamps[0])
	r.must(err)
	data[20] ^= 1
	r.must(os.WriteFile(stamps[0], data, 0o600))
	r.start("us")
	r.sellOut("us", 10)
}

func TestOnlyDamageIsCalledDamage(t *testing.T) {
	t.Parallel()
	r := started(t, "us")
	r.deposit("us", 1004)
	r.stop("us")
	isRefused := func(want error) {
		found := contents(r, r.dir("us"))
		_, ofOpen := Open(r.config("us"))
		for _, err := range []error{ofOpen, Restore{Dir: r.dir("us"), Force: true}.Declare()} {
			if r.is(err, want); errors.Is(err, ErrDamaged) || !maps.Equal(found, contents(r, r.dir("us"))) {
				t.Fatalf("%v: it is called damaged, or has changed", err)
			}
		}
	}
	lock, err := vfs.Default.Lock(r.dir("us/db/LOCK"))
	r.must(err)
	isRefused(ErrLocked)
	r.must(lock.Close())

	markers, err := filepath.Glob(r.dir("us/db/marker.format-version.*"))
	r.must(err)
	later := strings.TrimSuffix(markers[0], filepath.Ext(markers[0])) + ".099"
	r.must(os.Rename(markers[0], later))
	isRefused(ErrLaterRelease)
	r.must(os.Rename(later, markers[0]))

	r.is(r.declareRestored("us"), ErrLosesBudget)
	r.start("us")
	r.sellOut("us", 1004)
}

func TestAMemberThatIsNotReadyAnswersFromItsKeys(t *testing.T) {
	t.Parallel()
	r := started(t, "us", "eu")
	r.deposit("us", 10)
	r.must(r.spend("us", 3, "order"))
	r.stop("us", "eu")
	r.adjust = func(c *Config) { c.Timeout = 10 * time.Millisecond }
	us := r.open(r.config("us"))
	r.must(us.Spend(t.Context(), "stock", 3, "order"))
	r.is(us.Spend(t.Context(), "stock", 1, "next"), ErrUnavailable)
	r.members["us"], r.adjust = us, nil
	r.start("eu")
	r.must(r.spend("us", 1, "next"))
	r.sellOut("us", 6)
}
