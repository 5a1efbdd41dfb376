package stock

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/escrowsim/escrowsim/cmd/escrowd/internal/clusterfile"
)

// Loaded counts the operations that took effect now, and those that had done so before.
type Loaded struct{ New, Repeated int }

// ErrUnfinished means that a member did not take all of a batch in time, and may yet.
var ErrUnfinished = errors.New("the load did not finish")

// Load posts every batch in a folder to its member until all of it has taken effect.
// It gives up on a batch of which no more has for a while, its patience.
func Load(ctx context.Context, cluster *clusterfile.Cluster, dir string, patience time.Duration) (Loaded, error) {
	batches, err := readBatches(cluster, dir)
	if err != nil {
		return Loaded{}, err
	}
	l := newLoader(cluster, patience)
	defer l.client.CloseIdleConnections()
	for _, b := range batches {
		if err := l.load(ctx, b); err != nil {
			return l.Loaded, fmt.Errorf("%s: %w", b.path, err)
		}
	}
	return l.Loaded, nil
}

type batch struct {
	path   string
	member clusterfile.Member
}

func readBatches(cluster *clusterfile.Cluster, dir string) (batches []batch, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		b := batch{path: filepath.Join(dir, entry.Name())}
		if filepath.Ext(b.path) != ".json" {
			continue
		}
		name, err := memberOf(b.path)
		if err == nil {
			b.member, err = cluster.Find(name)
		}
		if err != nil {
			return nil, fmt.Errorf("%s is not named like MEMBER.1.json: %w", b.path, err)
		}
		batches = append(batches, b)
	}
	if len(batches) == 0 {
		return nil, fmt.Errorf("%s holds no batch; escrowd init --scenario writes them", dir)
	}
	return batches, nil
}

type loader struct {
	Loaded
	client        *http.Client
	scheme, token string
	patience      time.Duration
}

func newLoader(cluster *clusterfile.Cluster, patience time.Duration) *loader {
	transport := &http.Transport{} // with no proxy, which would see the token
	l := &loader{client: &http.Client{Transport: transport, Timeout: cluster.Config.Timeout + patience}, scheme: "http", patience: patience}
	if len(cluster.Tokens) > 0 {
		l.token = cluster.Tokens[0]
	}
	if cluster.Certificate != nil {
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		roots.AddCert(cluster.Certificate.Leaf)
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
		l.scheme = "https"
	}
	return l
}

// result is how an operation ended, or a whole request that was refused.
type result struct {
	Status         int
	Replayed       bool
	Reason, Detail string
	InDoubt        bool `json:"in_doubt"`
	Draining       bool
}

func (r result) Error() string { return fmt.Sprintf("%d %s: %s", r.Status, r.Reason, r.Detail) }

func (r result) isFinal() bool {
	return r.Status < http.StatusInternalServerError || r.InDoubt || r.Draining
}

func (l *loader) load(ctx context.Context, b batch) error {
	body, err := os.ReadFile(b.path)
	if err != nil {
		return err
	}
	done := map[int]bool{}
	for lastGain := time.Now(); ; {
		before := len(done)
		results, err := l.post(ctx, b.member, body)
		if err == nil {
			err = l.count(results, done)
		}
		if len(done) > before {
			lastGain = time.Now()
		}
		if refusal, isRefusal := errors.AsType[result](err); err == nil || isRefusal && refusal.isFinal() {
			return err
		}
		if ctx.Err() != nil || time.Since(lastGain) > l.patience {
			return fmt.Errorf("%w: %w; see that every member serves, and run it again", ErrUnfinished, err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// count adds to the operations that are done. It returns why another is not, and a final reason if there is one.
func (l *loader) count(results []result, done map[int]bool) (err error) {
	for i, r := range results {
		switch {
		case done[i]:
		case r.Status == http.StatusOK && r.Replayed:
			done[i] = true
			l.Repeated++
		case r.Status == http.StatusOK:
			done[i] = true
			l.New++
		case err == nil || r.isFinal():
			err = fmt.Errorf("operation %d got %w", i, r)
		}
	}
	return err
}

func (l *loader) post(ctx context.Context, to clusterfile.Member, body []byte) ([]result, error) {
	host, port, _ := net.SplitHostPort(to.HTTP) // which the cluster file's reader has checked
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host, _, _ = net.SplitHostPort(to.Mesh)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, l.scheme+"://"+net.JoinHostPort(host, port)+"/v1/batch", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+l.token)
	// So that an operation which someone has added without a key is as safe to repeat.
	request.Header.Set("Idempotency-Key", fmt.Sprintf("load/%x", sha256.Sum256(append([]byte(to.Name+"\n"), body...))))
	response, err := l.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	var answer struct {
		result
		Results []result
	}
	err = json.NewDecoder(response.Body).Decode(&answer)
	if response.StatusCode != http.StatusOK {
		answer.Status = response.StatusCode
		return nil, fmt.Errorf("%s answered %w", to.Name, answer.result)
	}
	return answer.Results, err
}
