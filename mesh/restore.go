package mesh

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/escrowsim/escrowsim/internal/member"
	"github.com/escrowsim/escrowsim/mesh/internal/stamp"
	"github.com/escrowsim/escrowsim/mesh/internal/store"
)

// DeclareRestored is for a folder that was restored from a backup or copied, or that is refused
// with [ErrRolledBack] or [ErrDamaged]. Call it once, while no member has the folder open.
//
// The next Open then joins under a new identity, with no budget, when all other members have
// answered. What the old identity held is lost to the cluster, as nobody knows how much of it
// was spent. The folder's idempotency keys are kept, unless it is damaged: its files then
// move into a folder "damaged-N" within it.
//
// A folder that is no member's gets [ErrInvalid]. One that neither a peer nor this machine has shown to be
// out of date gets [ErrLosesBudget], with what it holds; see [Restore.Force]. Both are left alone.
func DeclareRestored(dir string) error { return Restore{Dir: dir}.Declare() }

// Restore is the arguments of [DeclareRestored], with two more.
type Restore struct {
	// Dir and RuntimeDir are as in the member's [Config].
	Dir, RuntimeDir string
	// Force gives up the folder's budget although the folder may be current.
	Force bool
}

// Declare is [DeclareRestored].
func (r Restore) Declare() error {
	if err := r.declare(); err != nil {
		return fmt.Errorf("%s: %w", r.Dir, err)
	}
	return nil
}

func (r Restore) declare() error {
	if isOurs, err := store.Recognize(r.Dir); err != nil {
		return err
	} else if !isOurs {
		return fmt.Errorf("%w: it is not a member's folder, which holds a file \"commits\" and a folder \"db\" of this library", ErrInvalid)
	}
	quiet := slog.New(slog.DiscardHandler)
	stamps, err := stamp.NewBook(r.RuntimeDir, quiet)
	if err != nil {
		return err
	}
	failed := make(chan error, 1)
	folder, err := lock(store.Options{FS: vfs.Default, Dir: r.Dir, Logger: quiet, Failed: func(err error) {
		select {
		case failed <- err:
		default:
		}
	}})
	if err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- errors.Join(r.renew(folder, stamps), stamps.Close(), folder.Close()) }()
	select {
	case err = <-failed:
	case err = <-ended:
	}
	return err
}

func (r Restore) renew(folder *store.Store, stamps *stamp.Book) error {
	err := folder.Load()
	if err == nil {
		err = folder.Scan(nil, nil, func(_, _ []byte) error { return nil }) // which checks every block
	}
	if err == nil {
		err = member.DeclareRestored(folder, stamps, nonce(), r.Force)
	}
	if !errors.Is(err, ErrDamaged) {
		return err
	}
	if err := folder.SetAside(); err != nil {
		return err
	}
	return member.DeclareRestored(folder, stamps, nonce(), true)
}
