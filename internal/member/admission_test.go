package member

import (
	"testing"
	"time"
)

// sellAfterBackup leaves a backup with 100 that the member has since sold.
func sellAfterBackup(s *script, c *machine) {
	s.gets(nil, c, deposit(100, ""))
	s.runFor(time.Second)
	c.backUp()
	s.gets(nil, c, spend(100, ""))
	s.runFor(time.Second)
}

func TestAFolderThatMayBeOldWaitsAndSaysForWhom(t *testing.T) {
	s, all := newScript(t, 3)
	a, b, c := all[0], all[1], all[2]
	sellAfterBackup(s, a)
	s.kill(b, c)
	s.restore(a)
	for range 3 { // a start that has waited vouches for no later one
		s.kill(a)
		s.start(a)
		s.runFor(10 * time.Second)
		s.says(s.gets(ErrUnavailable, a, spend(100, "")).Err.Error(), b.name+", "+c.name, "--alone")
		s.gets(ErrUnavailable, a, deposit(1, ""))
	}
	s.says(s.log.String(), "not serving", "--alone")
	s.start(b)
	s.halts(a, ErrRolledBack)
}

func TestWhatLetsAMemberServeWithoutAllItsPeers(t *testing.T) {
	for name, c := range map[string]struct {
		members, peersUp int
		prepare          func(*machine)
		want             error
	}{
		"a crash":                 {3, 0, func(*machine) {}, nil},
		"a reboot":                {3, 0, func(c *machine) { c.stamps = &stamps{stale: c.fresh} }, ErrUnavailable},
		"a reboot, with one peer": {3, 1, func(c *machine) { c.stamps = newStamps() }, nil},
		"half of the members":     {4, 1, func(c *machine) { c.stamps = newStamps() }, ErrUnavailable},
		"no other member":         {1, 0, func(c *machine) { c.stamps = newStamps() }, nil},
		"the operator's word":     {3, 0, func(c *machine) { c.stamps, c.alone = newStamps(), true }, nil},
		"a stamp that is behind": {3, 0, func(c *machine) {
			mark := c.fresh[c.meta().Folder]
			mark.Writes -= 2
			c.fresh[c.meta().Folder] = mark
		}, ErrUnavailable},
	} {
		t.Run(name, func(t *testing.T) {
			s, all := newScript(t, c.members)
			a := all[0]
			s.gets(nil, a, deposit(10, ""))
			s.kill(a)
			s.kill(all[1+c.peersUp:]...)
			c.prepare(a)
			s.start(a)
			s.runFor(time.Second)
			s.gets(c.want, a, spend(1, ""))

			s.kill(all...)
			a.alone = false
			s.start(a)
			s.runFor(time.Second)
			s.gets(c.want, a, spend(1, ""))
		})
	}
}

func TestABackupFromBeforeItsPeersAsksThoseThatAreListed(t *testing.T) {
	s, all := newScript(t, 1)
	a := all[0]
	sellAfterBackup(s, a)
	b := s.addMachine()
	s.start(b)
	s.kill(b)
	s.restore(a)
	s.start(a)
	s.runFor(5 * time.Second)
	s.gets(ErrUnavailable, a, spend(100, ""))
	s.start(b)
	s.halts(a, ErrRolledBack)
}

func TestManyStartsThatNoPeerHeardOf(t *testing.T) {
	for _, want := range []error{ErrRolledBack, nil} {
		s, all := newScript(t, 3)
		a := all[0]
		sellAfterBackup(s, a)
		s.kill(all...)
		if want != nil {
			s.restore(a)
		}
		for range 45 {
			s.kill(a)
			s.start(a)
		}
		s.start(all[1:]...)
		s.runFor(time.Second)
		s.halts(a, want)
		if want == nil {
			s.gets(nil, a, deposit(5, ""))
			s.gets(nil, all[1], spend(5, ""))
		}
	}
}

func TestMembersThatAreRestoredTogetherHaltForGood(t *testing.T) {
	s, all := newScript(t, 3)
	s.gets(nil, all[0], deposit(100, ""))
	s.runFor(time.Second)
	for _, c := range all {
		c.backUp()
	}
	s.gets(nil, all[0], spend(100, ""))
	s.runFor(time.Second)
	s.kill(all...)
	for _, c := range all {
		c.disk = c.backup
	}
	for range 2 {
		s.start(all...)
		for _, c := range all {
			s.halts(c, ErrRolledBack)
			c.stamps = newStamps()
		}
	}
}

func TestTheMarkOfARunThatHasNotGreetedCounts(t *testing.T) {
	s, all := newScript(t, 2)
	a, b := all[0], all[1]
	s.gets(nil, a, deposit(100, ""))
	s.runFor(time.Second)
	s.kill(a)
	a.backUp()
	s.isolate(a)
	s.start(a)
	s.runFor(time.Second)
	s.gets(nil, a, spend(100, ""))
	batch := a.member.batchHead(b.slot)
	b.take(input{envelope: &envelope{packet: batch, from: a, to: b, testimony: a.testify(b.slot)}})
	s.runFor(time.Second)

	s.restore(a)
	s.drops = nil
	s.start(a)
	s.halts(a, ErrRolledBack)
}

func TestAnEmptyFolderReplacesNoMemberUnlessItIsToldTo(t *testing.T) {
	s, all := newScript(t, 3)
	a, b := all[0], all[1]
	s.gets(nil, a, deposit(100, ""))
	s.runFor(time.Second)
	s.kill(a)
	s.runFor(time.Second)
	right, before := a.disk, b.copy()
	a.disk = newDisk()
	s.start(a)
	s.halts(a, ErrForeign)
	s.says(a.stopped.Error(), "--replace")
	if !before.equals(b.disk) {
		t.Error("a peer's folder has changed")
	}
	a.disk = right
	s.start(a)
	s.gets(nil, a, spend(60, ""))
	s.replace(a)
	s.sees(a, 0)
}

func TestOnlyAFolderThatIsKnownToBeOldIsDeclaredRestoredUnforced(t *testing.T) {
	s, all := newScript(t, 2)
	a := all[0]
	s.gets(nil, a, deposit(30, ""))
	a.backUp()
	s.gets(nil, all[1], spend(5, ""))
	s.kill(a)
	for _, c := range []struct {
		*disk
		*stamps
		says string
	}{
		{a.disk, a.stamps, "is what the member last wrote; units that it holds: 25, in 1 of"},
		{a.backup, newStamps(), "nothing shows that the folder is out of date"},
		{newDisk(), a.stamps, "never joined"},
	} {
		before := c.copy()
		err := DeclareRestored(c.disk, c.stamps, 1, false)
		if err == nil || !before.equals(c.disk) {
			t.Fatalf("it was declared, where %s", c.says)
		}
		s.says(err.Error(), ErrLosesBudget.Error(), c.says)
	}
	a.disk = a.backup
	if err := DeclareRestored(a.disk, a.stamps, 1, false); err != nil {
		t.Fatal(err)
	}
	s.start(a)
	s.sees(a, 0)
}

func TestACopyThatNeverServesLeavesTheRightFolderAlone(t *testing.T) {
	s, all := newScript(t, 3)
	a, b := all[0], all[1]
	s.gets(nil, a, deposit(100, ""))
	s.runFor(time.Second)
	a.backUp()
	twin := a.newTwin(a.backup.copy())
	s.start(twin)
	s.runFor(10 * time.Second)
	s.gets(ErrUnavailable, twin, Request{Kind: Status, Name: "stock"})
	s.endTwin()

	s.kill(b)
	s.gets(nil, a, spend(1, ""))
	s.runFor(time.Second)
	s.kill(a)
	s.start(b)
	right := a.disk
	s.restore(a)
	s.start(a)
	s.halts(a, ErrRolledBack)
	a.disk = right
	s.start(a)
	s.gets(nil, a, spend(99, ""))
}

func TestARunThatNeverServesStillTellsHowFarItsFolderHadCome(t *testing.T) {
	s, all := newScript(t, 3)
	a, b, c := all[0], all[1], all[2]
	s.gets(nil, a, deposit(100, ""))
	s.runFor(time.Second)
	a.backUp()
	s.kill(b, c)
	s.gets(nil, a, spend(100, ""))
	s.kill(a)
	s.start(b, a) // which waits a second for c
	s.restore(a)
	s.start(a)
	s.halts(a, ErrRolledBack)
}

func TestNewFoldersVouchForNoOldOne(t *testing.T) {
	s, all := newScript(t, 3)
	a := all[0]
	sellAfterBackup(s, a)
	s.kill(all...)
	s.restore(a)
	s.start(a)
	s.replace(all[1])
	s.replace(all[2])
	s.says(s.gets(ErrUnavailable, a, spend(100, "")).Err.Error(), "all peers are newer", "--alone")
	s.runFor(5 * time.Second) // nor once all have greeted each other again
	s.gets(ErrUnavailable, a, spend(100, ""))
}

func TestAFolderThatMayBeOldRemovesNoPeer(t *testing.T) {
	s, all := newScript(t, 3)
	a := all[0]
	sellAfterBackup(s, a)
	s.kill(all...)
	s.restore(a)
	s.start(a)
	s.gets(ErrUnavailable, a, Request{Kind: ForceRemove, Name: all[1].name})
}

func TestAReplacementThatWasGivenUpLeavesNoTrap(t *testing.T) {
	s, all := newScript(t, 3)
	a, b, c := all[0], all[1], all[2]
	s.gets(nil, a, deposit(100, ""))
	s.kill(a, c)
	right := a.disk
	s.replace(a) // which waits for c
	s.kill(a)
	a.replaces = false
	s.start(c, a)
	s.halts(a, ErrForeign)

	a.disk = right
	s.start(a)
	s.gets(nil, a, Request{Kind: Drain})
	s.runFor(5 * time.Second)
	s.gets(nil, b, Request{Kind: Remove, Name: a.name})
	s.gets(nil, b, spend(100, ""))
}

func TestABackupFromBeforeAllMembersBeganAnewJoins(t *testing.T) {
	s, all := newScript(t, 2)
	a := all[0]
	a.backUp()
	s.kill(all...)
	for _, c := range all {
		c.disk = newDisk()
	}
	s.ledger = ledger{world: s.world, branches: map[int][]*books{}} // of another cluster
	s.start(all...)
	s.kill(a)
	a.disk = a.backup
	if err := DeclareRestored(a.disk, a.stamps, 1, true); err != nil {
		t.Fatal(err)
	}
	s.start(a)
	s.gets(nil, a, deposit(1, ""))
}
