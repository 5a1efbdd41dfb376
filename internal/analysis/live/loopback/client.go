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
	"time"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
)

// Request is a spend, a deposit, or the settlement of the hold that has its key.
type Request struct {
	Counter         string
	Amount          int64
	Deposit, Settle bool
	Key             string
	// A spend may be a hold, and of a quota.
	Hold   time.Duration
	Limit  int64
	Period string
}

func (r *Request) path() string {
	switch {
	case r.Settle:
		return "/v1/holds/" + url.PathEscape(r.Key) + "/settle"
	case r.Deposit:
		return counterPath(r.Counter) + "/deposit"
	}
	return counterPath(r.Counter) + "/spend"
}

func (r *Request) body() string {
	body := fmt.Sprintf(`{"amount":%d`, r.Amount)
	if r.Hold > 0 {
		body += fmt.Sprintf(`,"hold":%q`, quantity.FormatDuration(r.Hold))
	}
	if r.Period != "" {
		body += fmt.Sprintf(`,"limit":%d,"period":%q`, r.Limit, r.Period)
	}
	return body + "}"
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
	Expired             // 410
)

func newClient() *http.Client {
	// It has no proxy, and no limit on connections, which would be a queue that no lag shows.
	return &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 2048}}
}

// Address returns the "host:port" at which a member takes requests.
func (c *Cluster) Address(i int) string { return c.members[i].http.address() }

// Folder returns the path of a member's.
func (c *Cluster) Folder(i int) string { return c.members[i].path }

// Journal returns the path of a member's, if it keeps one.
func (c *Cluster) Journal(i int) string { return c.members[i].path + ".jsonl" }

// Do sends any request, once, under a key unless that is "".
func (c *Cluster) Do(ctx context.Context, i int, method, path, body, key string) (code int, answer []byte, err error) {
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
	return c.Post(ctx, i, r.path(), r.body(), r.Key, nil)
}

// Post is Send for any change. It reads the answer to one that was served into a value, unless that is nil.
func (c *Cluster) Post(ctx context.Context, i int, path, body, key string, into any) (Outcome, error) {
	code, answer, err := c.Do(ctx, i, http.MethodPost, path, body, key)
	failed, _ := errors.AsType[*net.OpError](err)
	switch inDial := failed != nil && failed.Op == "dial"; {
	case code == http.StatusOK && into == nil:
		return Served, nil
	case code == http.StatusOK && err == nil:
		return Served, json.Unmarshal(answer, into)
	case code == http.StatusGone:
		return Expired, nil
	case code == http.StatusConflict:
		return SoldOut, nil
	case code == http.StatusServiceUnavailable:
		return Unavailable, nil
	case inDial && (errors.Is(err, errRefused) || errors.Is(err, errReset)):
		return Down, nil
	case inDial && ctx.Err() == nil:
		return Unknown, fmt.Errorf("this machine could not connect to %s: %w", c.members[i].name, failed.Err)
	case code == 0 || code == http.StatusGatewayTimeout || code == http.StatusOK: // the last was cut short
		return Unknown, nil
	}
	return Unknown, fmt.Errorf("%s answered %s with %d %.200q", c.members[i].name, path, code, answer)
}

func counterPath(name string) string { return "/v1/counters/" + url.PathEscape(name) }

// Status returns a member's estimate of a counter, and what it holds of it.
func (c *Cluster) Status(ctx context.Context, i int, counter string) (value, local int64, err error) {
	var status struct{ Value, Local int64 }
	err = c.Get(ctx, i, counterPath(counter), &status)
	return status.Value, status.Local, err
}

// Get reads the answer at a path into a value.
func (c *Cluster) Get(ctx context.Context, i int, path string, into any) error {
	code, answer, err := c.Do(ctx, i, http.MethodGet, path, "", "")
	if err != nil {
		return err
	} else if code != http.StatusOK {
		return fmt.Errorf("%s answered %s with %d %.200q", c.members[i].name, path, code, answer)
	}
	return json.Unmarshal(answer, into)
}
