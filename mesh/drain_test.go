package mesh

import (
	"context"
	"strings"
	"testing"
)

func TestADrainWithNobodyLeftSaysSoAndEndsWhenOneIsAdded(t *testing.T) {
	t.Parallel()
	r := started(t, "us", "eu")
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	r.deposit("us", 10)
	r.deposit("eu", 5)
	r.awaitValue(15)
	r.stop("us", "eu")
	r.cut.Store(true)
	r.adjust = func(c *Config) { c.PeerWait = 1 }
	r.start("us", "eu")
	ended := make(chan error, 2)
	for _, m := range r.members {
		go func() { ended <- m.Drain(ctx) }()
		r.eventually("it drains", func() bool { return m.Stats().State == Draining })
	}
	r.cut.Store(false)
	r.is(<-ended, ErrInvalid)
	r.is(<-ended, ErrInvalid)
	r.is(r.members["us"].Drain(ctx), ErrInvalid)

	r.list("asia")
	r.start("asia")
	r.eventually("asia has it all", func() bool { return r.status("asia").Local == 15 })
	r.must(r.members["us"].Drain(ctx))
}

func TestADrainThatOverflowsNamesItsCounter(t *testing.T) {
	t.Parallel()
	r := started(t, "us", "eu", "asia")
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	r.deposit("us", 6e16)
	r.deposit("eu", 6e16)
	r.must(r.members["us"].Drain(ctx))
	err := r.members["eu"].Drain(ctx)
	if r.is(err, ErrLimit); !strings.Contains(err.Error(), `"stock"`) {
		t.Error(err)
	}
}
