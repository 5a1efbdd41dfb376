package loopback

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
)

// Request is a spend or a deposit.
type Request struct {
	Counter string
	Amount  int64
	Deposit bool
	Key     string
}

// Outcome is how one attempt at a request ended.
type Outcome uint8

// The outcomes. Only the first two can have taken effect.
const (
	Served      Outcome = iota
	Unknown             // there was no answer, or a 504
	SoldOut             // 409
	Unavailable         // 503
	Down                // the connection was refused, or reset as it was made
)

func newClient() *http.Client {
	// It has no proxy, and no limit on connections, which would be a queue that no lag shows.
	return &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 2048}}
}

// Address returns the "host:port" at which a member takes requests.
func (c *Cluster) Address(i int) string { return c.members[i].http.address() }

func (c *Cluster) do(ctx context.Context, i int, method, path, body, key string) (code int, answer []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+c.Address(i)+path, strings.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	// Package http would else send it again by itself, and an attempt that took effect could pass for a refused one.
	request.GetBody = nil
	request.Header.Set("Authorization", "Bearer "+c.Token)
	if key != "" {
		request.Header.Set("Idempotency-Key", key)
	}
	response, err := c.members[i].client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err = io.ReadAll(response.Body)
	return response.StatusCode, answer, err
}

// Send makes one attempt. The error is for an answer that no sound request gets, or for a
// connection that this machine could not make.
func (c *Cluster) Send(ctx context.Context, i int, r Request) (Outcome, error) {
	path := counterPath(r.Counter) + "/spend"
	if r.Deposit {
		path = counterPath(r.Counter) + "/deposit"
	}
	code, answer, err := c.do(ctx, i, http.MethodPost, path, fmt.Sprintf(`{"amount":%d}`, r.Amount), r.Key)
	failed, _ := errors.AsType[*net.OpError](err)
	switch inDial := failed != nil && failed.Op == "dial"; {
	case code == http.StatusOK:
		return Served, nil
	case code == http.StatusConflict:
		return SoldOut, nil
	case code == http.StatusServiceUnavailable:
		return Unavailable, nil
	case inDial && (errors.Is(err, errRefused) || errors.Is(err, errReset)):
		return Down, nil
	case inDial && ctx.Err() == nil:
		return Unknown, fmt.Errorf("this machine could not connect to %s: %w", c.members[i].name, failed.Err)
	case code == 0 || code == http.StatusGatewayTimeout:
		return Unknown, nil
	}
	return Unknown, fmt.Errorf("%s answered %s with %d %.200q", c.members[i].name, path, code, answer)
}

func counterPath(name string) string { return "/v1/counters/" + url.PathEscape(name) }

// Status returns a member's estimate of a counter, and what it holds of it.
func (c *Cluster) Status(ctx context.Context, i int, counter string) (value, local int64, err error) {
	var status struct{ Value, Local int64 }
	err = c.get(ctx, i, counterPath(counter), &status)
	return status.Value, status.Local, err
}

func (c *Cluster) get(ctx context.Context, i int, path string, into any) error {
	code, answer, err := c.do(ctx, i, http.MethodGet, path, "", "")
	if err != nil {
		return err
	} else if code != http.StatusOK {
		return fmt.Errorf("%s answered %s with %d %.200q", c.members[i].name, path, code, answer)
	}
	return json.Unmarshal(answer, into)
}
