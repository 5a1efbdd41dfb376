package live

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/escrowsim/escrowsim/internal/analysis/live/loopback"
	"github.com/escrowsim/escrowsim/internal/member"
)

func (p *Plan) config(server string) loopback.Config {
	return loopback.Config{Server: server, Names: p.servers.Listed[:len(p.sc.Replicas)], Settings: p.servers.Keys()}
}

// awaitStart returns time 0. The periods of quotas follow the calendar, so it waits until as much is left
// of one as the scenario's first lasts, unless the run has only one and fits in what is left of the present one.
func (p *Plan) awaitStart(ctx context.Context) time.Time {
	now := time.Now()
	period, err := member.ParsePeriod(p.quotaPeriod)
	if err != nil { // there are no quotas
		return now
	}
	next := period.End(now)
	if p.sc.Periods() <= 1 && max(p.Length, p.settleAt)+p.sc.Timeout < next.Sub(now) {
		return now
	}
	start := next
	if first := p.sc.Expiry(); p.sc.Periods() > 1 && first < p.sc.Period {
		start = period.End(now.Add(first)).Add(-first)
	}
	sleep(ctx, start.Sub(now))
	return start
}

// stock deposits the first budgets, and waits until every member has heard of all, as a simulated replica has at time 0.
func (p *Plan) stock(ctx context.Context, cluster *loopback.Cluster) error {
	if p.quotaPeriod != "" {
		return nil
	}
	err := p.eachHolding(ctx, func(ctx context.Context, counter, member int) error {
		first := p.counters[counter].budgets[member]
		if first.Budget == 0 {
			return nil
		}
		outcome, err := cluster.Send(ctx, member, loopback.Request{Counter: p.counters[counter].name, Amount: first.Budget, Deposit: true})
		if err == nil && outcome != loopback.Served {
			err = fmt.Errorf("%s did not take its first budget", first.Name)
		}
		return err
	})
	if err != nil {
		return err
	}
	return p.eachHolding(ctx, func(ctx context.Context, counter, member int) error {
		return cluster.Await(ctx, p.sc.Replicas[member].Name+" has not heard of the first budgets", func(ctx context.Context) bool {
			value, _, err := cluster.Status(ctx, member, p.counters[counter].name)
			return err == nil && value == p.counters[counter].total()
		})
	})
}

// eachHolding visits every counter at every member, several at a time, until one visit fails.
func (p *Plan) eachHolding(ctx context.Context, visit func(ctx context.Context, counter, member int) error) error {
	group, visits := errgroup.WithContext(ctx)
	group.SetLimit(64)
	for counter := 0; counter < len(p.counters) && visits.Err() == nil; counter++ {
		for member := range p.sc.Replicas {
			group.Go(func() error { return visit(visits, counter, member) })
		}
	}
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return ctx.Err()
}
