package live

import (
	"context"
	"fmt"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/escrowsim/escrowsim/internal/analysis/live/loopback"
)

func (p *Plan) config(server string) loopback.Config {
	return loopback.Config{Server: server, Names: p.servers.Listed[:len(p.sc.Replicas)], Settings: p.servers.Keys()}
}

func counterName(index int) string { return strconv.Itoa(index) }

// stock deposits the first budgets, and waits until every member has heard of all, as a simulated replica has at time 0.
func (p *Plan) stock(ctx context.Context, cluster *loopback.Cluster) error {
	err := p.eachHolding(ctx, func(ctx context.Context, counter, member int) error {
		first := p.counters[counter].budgets[member]
		if first.Budget == 0 {
			return nil
		}
		outcome, err := cluster.Send(ctx, member, loopback.Request{Counter: counterName(counter), Amount: first.Budget, Deposit: true})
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
			value, _, err := cluster.Status(ctx, member, counterName(counter))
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
