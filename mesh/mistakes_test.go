package mesh

import (
	"log/slog"
	"maps"
	"os"
	"testing"
	"time"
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
		r.must(DeclareRestored(r.dir("us")))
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
	wrong.Dir += "-typo"
	r.members["us"] = r.open(wrong)
	for name, log := range logs {
		r.eventually(name+" warns", func() bool { return log.has("stranded") && log.has("member=us") })
	}
	r.sellOut("eu", 5)
	r.stop("us")
	r.awaitFault(r.open(r.config("us")), ErrRolledBack)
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
