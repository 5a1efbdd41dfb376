package member

import (
	"errors"
	"fmt"
	"math/big"
)

// DeclareRestored makes a folder a new one, which may take the place of the old. It keeps only
// the idempotency keys. The counters may hold grants that were made after a rollback, which no peer
// must ever hear of, holds may have been settled since, and the roster may be from before all other members began anew.
//
// Unless it is forced, it refuses a folder that nothing has shown to be out of date.
func DeclareRestored(disk Disk, stamps Stamps, newFolder uint64, force bool) error {
	f := &folder{disk: disk, stamps: stamps}
	if err := f.read(newFolder); err != nil {
		return err
	}
	if !force {
		if err := f.checkOutOfDate(); err != nil {
			return err
		}
	}
	f.meta = meta{
		Version: f.Version, Cluster: f.Cluster, Name: f.Name, Slot: f.Slot, Keys: f.Keys, Tries: f.Tries, Clock: f.Clock,
		Folder: newFolder, Runs: history{{}},
		Declared: true,
		Claim:    max(f.Claim, f.Roster[f.Slot].Lives+1, 2), // above 1, which is how version 1 says Declared
	}
	for _, prefix := range []byte{counterPrefix, quotaPrefix, holdPrefix, runPrefix} {
		disk.Drop([]byte{prefix}, []byte{prefix + 1})
	}
	f.rewrite()
	return f.commit()
}

func (f *folder) checkOutOfDate() error {
	if f.RolledBack || f.Declared {
		return nil
	}
	isVouched, err := f.checkStamp()
	if errors.Is(err, errBehindStamp) {
		return nil
	} else if err != nil {
		return err
	}
	if f.joining() {
		return fmt.Errorf("%w: the folder has never joined, and would replace the member's real one, with all that that holds", ErrLosesBudget)
	}
	units, counters, err := f.holdings()
	if err != nil {
		return err
	}
	why := "nothing shows that the folder is out of date, and its peers check that when it starts"
	if isVouched {
		why = "the folder is sound, and is what the member last wrote"
	}
	return fmt.Errorf("%w: %s; units that it holds: %d, in %d of its counters", ErrLosesBudget, why, units, counters)
}

// holdings adds up the balances of all counters, which together can pass any int64.
func (f *folder) holdings() (units *big.Int, counters int, err error) {
	units = new(big.Int)
	self := f.Roster[f.Slot].identity(f.Slot)
	err = scanRecords(f.disk, func(_ string, r *record) error {
		if balance := BalanceOf(self, r.Cells); balance > 0 {
			units.Add(units, big.NewInt(balance))
			counters++
		}
		return nil
	})
	return units, counters, err
}
