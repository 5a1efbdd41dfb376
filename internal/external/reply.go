package external

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	quickjson "github.com/segmentio/encoding/json"

	"github.com/escrowsim/escrowsim/internal/external/lockstep"
	"github.com/escrowsim/escrowsim/model/node"
)

// The errors of this file complete the sentence "the program ...".

// parse reads the reply to the input with a seq. It refuses unknown fields, since
// a misspelt "sends" would otherwise pass for a node with nothing to say.
func parse(line []byte, seq int64, reply *lockstep.Reply) error {
	line = bytes.TrimPrefix(line, []byte("\ufeff")) // .NET begins its UTF-8 so
	reply.Reset()
	if rest, err := quickjson.Parse(line, reply, quickjson.DisallowUnknownFields); err != nil || len(rest) > 0 {
		// The standard decoder is slower, and says better what is wrong.
		*reply = lockstep.Reply{}
		decoder := json.NewDecoder(bytes.NewReader(line))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(reply); err != nil || len(bytes.TrimSpace(line[decoder.InputOffset():])) > 0 {
			return explain(line, err)
		}
	}
	switch {
	case reply.Seq == nil:
		return errors.New(`left "seq" out of its reply; copy it from the input`)
	case int64(*reply.Seq) == seq-1:
		return errors.New("replied twice to the input before this one, or did not copy \"seq\"; print one line for each input")
	case int64(*reply.Seq) != seq:
		return fmt.Errorf(`replied with "seq":%d; print one line for each input, and copy its "seq"`, *reply.Seq)
	}
	return nil
}

func explain(line []byte, err error) error {
	var mismatch *json.UnmarshalTypeError
	line = bytes.TrimSpace(line)
	switch {
	case len(line) == 0:
		return errors.New("printed an empty line; print nothing but replies, one line each, and log to stderr")
	case line[0] != '{' || !json.Valid(line):
		return errors.New("printed a line that is not a JSON object; print nothing but replies, one line each, and log to stderr")
	case errors.As(err, new(base64.CorruptInputError)):
		return errors.New(`wrote "data" that is not base64 with padding`)
	case errors.As(err, &mismatch):
		wanted := map[reflect.Kind]string{
			reflect.Slice: "an array", reflect.Struct: "an object", reflect.String: "a string", reflect.Bool: "true or false",
		}[mismatch.Type.Kind()]
		if strings.HasSuffix(mismatch.Field, "data") {
			wanted = "base64"
		}
		return fmt.Errorf("replied with a JSON %s in %q, where %s belongs", mismatch.Value, mismatch.Field, wanted)
	}
	return fmt.Errorf("gave a reply that the protocol does not allow: %s", printable(strings.TrimPrefix(err.Error(), "json: "), maxShownRunes))
}

var errStrayEffects = errors.New("gave effects in a reply that cannot have any; they belong in the reply to a start, request, message, timer or synced")

func hasEffects(reply *lockstep.Reply) bool {
	return len(reply.Writes)+len(reply.Sends)+len(reply.Answers)+len(reply.Timers)+len(reply.Debits) > 0
}

func failure(reply *lockstep.Reply) error {
	return fmt.Errorf("failed: %s", printable(reply.Error, maxShownRunes))
}

// message is what one replica of a program says to another.
type message struct {
	json []byte
	text string
}

// Describe implements [node.Describer].
func (m *message) Describe(func(node.Identity) string) string {
	const fitsAStory = 200
	return printable(cmp.Or(m.text, string(m.json)), fitsAStory)
}

// take enters the reply to a step, and adds its effects to out.
func (n *proxy) take(reply *lockstep.Reply, out *node.Effects) error {
	if reply.Error != "" {
		return failure(reply)
	}
	if reply.Balance == nil {
		return errors.New(`left "balance" out of its reply`)
	}
	n.balance = int64(*reply.Balance)
	if reply.Halted != "" {
		n.halted = errors.New(printable(reply.Halted, maxShownRunes))
	}
	if n.halted != nil && n.balance != 0 {
		return errors.New(`gave a "balance" other than 0 after it had "halted"`)
	}
	for _, write := range reply.Writes {
		if write.Data == nil {
			return errors.New(`left "data" out of a write`)
		}
		out.Writes = append(out.Writes, node.Write(write))
	}
	for _, timer := range reply.Timers {
		if timer.ID == nil || timer.After == nil {
			return errors.New(`set a timer without both "id" and "after_ns"`)
		}
		n.lastTimer++
		n.timers[n.lastTimer] = timer.ID
		out.Timers = append(out.Timers, node.Timer{ID: n.lastTimer, After: time.Duration(*timer.After)})
	}
	return cmp.Or(n.takeSends(reply.Sends, out), n.takeAnswers(reply.Answers, out), n.takeAccounts(reply.Accounts), n.takeDebits(reply.Debits, out))
}

func (n *proxy) takeSends(sends []lockstep.Send, out *node.Effects) error {
	for _, send := range sends {
		class, known := lockstep.Named(send.Class, node.Transfer)
		switch {
		case send.To == nil || send.Message == nil:
			return errors.New(`made a send without both "to" and "message"`)
		case !known:
			return fmt.Errorf(`made a send of class %.40q; use "transfer", "request" or "gossip"`, send.Class)
		}
		to := int(*send.To)
		if _, linked := n.config.FindLink(n.replica, to); !linked || lockstep.Integer(to) != *send.To {
			return fmt.Errorf("sent to replica %d, to which it has no link", *send.To)
		}
		out.Sends = append(out.Sends, node.Send{To: to, Class: class, Message: &message{send.Message, send.Text}})
	}
	return nil
}

func (n *proxy) takeAnswers(answers []lockstep.Answer, out *node.Effects) error {
	const longestReason = 64
	for _, answer := range answers {
		outcome, known := lockstep.Named(answer.Outcome, node.Unknown)
		switch {
		case answer.Op == nil:
			return errors.New(`left "op" out of an answer`)
		case !known:
			return fmt.Errorf(`answered with the outcome %.40q; use "served", "refused" or "unknown"`, answer.Outcome)
		}
		op := node.Op(*answer.Op)
		if !n.pending[op] {
			return fmt.Errorf("answered request %d twice, or without being given it since its start; answer each request once", op)
		}
		delete(n.pending, op)
		out.Answers = append(out.Answers, node.Answer{Op: op, Outcome: outcome, Reason: printable(answer.Reason, longestReason), SoldOut: answer.SoldOut})
	}
	return nil
}

func (n *proxy) takeDebits(debits []lockstep.Debit, out *node.Effects) error {
	if len(debits) > 0 && !n.program.debits {
		return errors.New(`gave "debits", which its reply to hello did not list in "reports"`)
	}
	for _, d := range debits {
		out.Debits = append(out.Debits, node.Debit{Op: node.Op(d.Op), Epoch: int64(d.Epoch), Place: int64(d.Place)})
	}
	return nil
}

func (n *proxy) takeAccounts(accounts *[]lockstep.Account) error {
	if accounts == nil {
		return nil
	}
	if !n.program.accounts {
		return errors.New(`gave "accounts", which its reply to hello did not list in "reports"`)
	}
	fresh := make([]node.Account, len(*accounts))
	for i, a := range *accounts {
		if a.Peer == nil {
			return errors.New(`left "peer" out of an account`)
		}
		fresh[i] = node.Account{Peer: node.Identity(*a.Peer), Sent: int64(a.Sent), Received: int64(a.Received)}
	}
	slices.SortFunc(fresh, func(a, b node.Account) int { return cmp.Compare(a.Peer, b.Peer) })
	for i := 1; i < len(fresh); i++ {
		if fresh[i].Peer == fresh[i-1].Peer {
			return fmt.Errorf("gave two accounts for identity %d", fresh[i].Peer)
		}
	}
	if !slices.Equal(fresh, n.accounts) {
		n.accounts = fresh
		n.revision++
	}
	return nil
}

func appendView(view []node.Holding, reply *lockstep.Reply) ([]node.Holding, error) {
	switch {
	case reply.Error != "":
		return nil, failure(reply)
	case hasEffects(reply):
		return nil, errStrayEffects
	case reply.View == nil:
		return nil, errors.New(`left "view" out of its reply`)
	}
	for _, holding := range *reply.View {
		if holding.Identity == nil || holding.Balance == nil {
			return nil, errors.New(`gave a view with an entry that lacks "identity" or "balance"`)
		}
		view = append(view, node.Holding{Identity: node.Identity(*holding.Identity), Balance: int64(*holding.Balance)})
	}
	return view, nil
}

// JSONSize implements [guest.Message].
func (m *message) JSONSize() int { return len(m.json) }
