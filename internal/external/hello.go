package external

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/external/lockstep"
	"github.com/escrowsim/escrowsim/model/node"
)

// greet starts a process, and has it say hello.
func (p *Program) greet() (*process, *lockstep.Reply, error) {
	started, err := spawn(p.ctx, p.options.Command, p.options.Timeout)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot start the program: %w", err)
	}
	var hello lockstep.Reply
	input := lockstep.AppendHello(lockstep.Open(nil, 0), p.options.Design)
	line, err := started.exchange(input)
	if err == nil {
		err = parse(line, 0, &hello)
	}
	if err == nil {
		err = checkHello(&hello)
	}
	if err != nil {
		stderr := started.lastWords()
		if p.ctx.Err() != nil {
			return nil, nil, p.whyEnded()
		}
		return nil, nil, fmt.Errorf("before any run, the program %w%s%s%s\nIt must speak the protocol of docs/node-protocol.md",
			err, exhibit("input:", input), exhibit("reply:", line), exhibitStderr(stderr))
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.all = append(p.all, started)
	return started, &hello, nil
}

// designName keeps a name fit to be part of a file's.
var designName = regexp.MustCompile(`^[a-z0-9][a-z0-9_.-]{0,63}$`)

func checkHello(hello *lockstep.Reply) error {
	switch {
	case hello.Error != "":
		return fmt.Errorf("refused: %s", printable(hello.Error, maxShownRunes))
	case hello.Version != lockstep.Version:
		return fmt.Errorf(`must reply to hello with "version":%d, the only one that this build speaks`, lockstep.Version)
	case !designName.MatchString(hello.Design):
		return errors.New(`must reply to hello with a "design": up to 64 of a-z, 0-9, "_", "." and "-", the first a letter or digit`)
	case hello.Runs != nil && *hello.Runs < 1:
		return fmt.Errorf(`offered to serve %d "runs" at once; give 1 or more, or leave it out`, *hello.Runs)
	case hasEffects(hello):
		return errStrayEffects
	}
	for _, report := range hello.Reports {
		if report != lockstep.Accounts && report != lockstep.View && report != lockstep.Debits {
			return fmt.Errorf(`offered the report %.40q; there are "accounts", "view" and "debits"`, report)
		}
	}
	_, err := readClaims(hello.Claims)
	return err
}

func readClaims(names *[]string) (claims node.Claims, err error) {
	if names == nil {
		return 0, nil
	}
	known := node.AllClaims.Names()
	for _, name := range *names {
		i := slices.Index(known, name)
		if i < 0 {
			return 0, fmt.Errorf("made the claim %.40q; there are %s", name, strings.Join(known, ", "))
		}
		claims |= 1 << i
	}
	return claims, nil
}
