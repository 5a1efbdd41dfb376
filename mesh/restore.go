package mesh

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/escrowsim/escrowsim/internal/member"
	"github.com/escrowsim/escrowsim/mesh/internal/store"
)

// DeclareRestored is for a folder that was restored from a backup or copied, or that is refused
// with [ErrRolledBack] or [ErrDamaged]. Call it once, while no member has the folder open.
//
// The next Open then joins under a new identity, with no budget, when all other members have
// answered. What the old identity held is lost to the cluster, as nobody knows how much of it
// was spent. The folder's idempotency keys are kept, unless it is damaged: its files then
// move into a folder "damaged-N" within it. A folder that is no member's gets [ErrInvalid], and is left alone.
func DeclareRestored(dir string) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", dir, err)
		}
	}()
	if isOurs, err := store.Recognize(dir); err != nil {
		return err
	} else if !isOurs {
		return fmt.Errorf("%w: it is not a member's folder, which holds a file \"commits\" and a folder \"db\" of this library", ErrInvalid)
	}
	failed, ended := make(chan error, 1), make(chan error, 1)
	folder, err := lock(store.Options{FS: vfs.Default, Dir: dir, Logger: slog.New(slog.DiscardHandler), Failed: func(err error) {
		select {
		case failed <- err:
		default:
		}
	}})
	if err != nil {
		return err
	}
	go func() { ended <- errors.Join(renew(folder), folder.Close()) }()
	select {
	case err = <-failed:
	case err = <-ended:
	}
	return err
}

func renew(folder *store.Store) error {
	err := folder.Load()
	if err == nil {
		err = folder.Scan(nil, nil, func(_, _ []byte) error { return nil }) // which checks every block
	}
	if err == nil {
		err = member.DeclareRestored(folder, nonce())
	}
	if errors.Is(err, ErrDamaged) {
		return folder.SetAside()
	}
	return err
}
