package mesh

import (
	"github.com/escrowsim/escrowsim/internal/member"
	"github.com/escrowsim/escrowsim/mesh/internal/store"
)

// The errors of a request, for [errors.Is]. After any but ErrUnknown, the call took no effect.
// That speaks of this call only, not of an earlier one under the same key. (For a drain that is stuck, see [Member.Drain].)
var (
	// ErrSoldOut means that the whole counter has too little left, as far as this member knows.
	// That may lag a deposit elsewhere by about [Config.GossipEvery], or lack one at a peer that
	// is [Result.Unheard]. It is final for the request's key, so try again later under a new one.
	ErrSoldOut = member.ErrSoldOut
	// ErrUnavailable means that trying again, or at another member, may help: the budget is
	// out of reach, or this member is not ready, is too busy, drains or has stopped.
	// After an ErrUnknown under the same key it settles nothing: stay at this member.
	ErrUnavailable = member.ErrUnavailable
	// ErrDraining is the ErrUnavailable of a member that takes no more. It does settle the key:
	// that has taken no effect here, and never will, so go to another member.
	ErrDraining = member.ErrDraining
	// ErrInDoubt is the ErrUnavailable of a keyed deposit that a lost folder may have credited. Trying again will not help.
	ErrInDoubt = member.ErrInDoubt
	// ErrKeyReused means that the idempotency key has had its answer for a request of another kind, counter or amount.
	ErrKeyReused = member.ErrKeyReused
	// ErrLimit means that a name or key is too long, that there are too many counters, or that a
	// counter's totals would overflow.
	ErrLimit = member.ErrLimit
	// ErrInvalid means a mistake in the arguments or the config, such as an amount below 1.
	ErrInvalid = member.ErrInvalid
	// ErrExpired means that a hold has given its units back, or was in a folder that was declared restored.
	ErrExpired = member.ErrExpired
	// ErrNoHold means that this member took no hold under the key, or has dropped the key since.
	ErrNoHold = member.ErrNoHold
	// ErrLosesBudget means that a removal or a declared restore would give up budget, and was not forced.
	ErrLosesBudget = member.ErrLosesBudget
	// ErrUnknown means that the request may have taken effect, or may yet. It comes with the
	// error of the context, or with that which stopped the member. To find out, repeat the
	// request under its key at the same member until the answer is neither this nor
	// ErrUnavailable, or is ErrDraining. Going to another member before that can charge twice.
	ErrUnknown = member.ErrUnknown
	// ErrClosed means that the member has stopped. A request gets it with ErrUnavailable or ErrUnknown.
	ErrClosed = member.ErrClosed
)

// Why a member cannot run, from [Open] or [Member.Err]. A restart changes none but the first.
var (
	// ErrLocked means that another member, in this process or another, has the folder open.
	ErrLocked = store.ErrLocked
	// ErrForeign means that the folder was made for another cluster, name or slot, that the cluster has
	// given the name or the slot to another member, or that the folder is empty where the cluster
	// knows another: see [Config.Replace]. Correct the config.
	ErrForeign = member.ErrForeign
	// ErrDamaged means that the folder holds what no crash would leave. See [DeclareRestored].
	ErrDamaged = member.ErrDamaged
	// ErrLaterRelease means that a later release has written the folder. Run that release on it.
	ErrLaterRelease = member.ErrLaterRelease
	// ErrRolledBack means that a peer, or this machine, knows the folder to be an old copy, or one of two. See [DeclareRestored].
	ErrRolledBack = member.ErrRolledBack
	// ErrRemoved means that the member was removed with [Member.Remove] or [Member.ForceRemove].
	ErrRemoved = member.ErrRemoved
)
