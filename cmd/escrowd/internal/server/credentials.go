package server

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"
)

// ErrNotYetValid is for a certificate whose time has not come, which a clock that is not yet set causes too.
var ErrNotYetValid = errors.New("the certificate is not yet valid")

// Credentials are a server's tokens and certificate. They may be replaced while it runs.
type Credentials struct {
	current atomic.Pointer[credentials]
}

type credentials struct {
	tokenHashes [][sha256.Size]byte
	certificate *tls.Certificate
}

// NewCredentials takes no tokens if requests need none, and a nil certificate for plain HTTP.
// It refuses a certificate that is not valid now.
func NewCredentials(tokens []string, certificate *tls.Certificate) (*Credentials, error) {
	if certificate != nil {
		switch leaf, now := certificate.Leaf, time.Now(); {
		case now.After(leaf.NotAfter):
			return nil, fmt.Errorf("the certificate expired at %s, so clients would refuse it; renew it", leaf.NotAfter.Format(time.RFC3339))
		case now.Before(leaf.NotBefore):
			return nil, fmt.Errorf("%w: it starts at %s; check this machine's clock", ErrNotYetValid, leaf.NotBefore.Format(time.RFC3339))
		}
	}
	current := &credentials{certificate: certificate}
	for _, token := range tokens {
		current.tokenHashes = append(current.tokenHashes, sha256.Sum256([]byte(token)))
	}
	c := &Credentials{}
	c.current.Store(current)
	return c, nil
}

// Replace applies to later requests and connections. After an error nothing has changed.
func (c *Credentials) Replace(tokens []string, certificate *tls.Certificate) error {
	switch {
	case c.needsToken() && len(tokens) == 0:
		return errors.New("token_file is gone; to serve without a token, restart the member")
	case (c.certificate() == nil) != (certificate == nil):
		return errors.New("tls was added or taken out; that takes a restart")
	}
	next, err := NewCredentials(tokens, certificate)
	if err != nil {
		return err
	}
	c.current.Store(next.current.Load())
	return nil
}

func (c *Credentials) certificate() *tls.Certificate { return c.current.Load().certificate }

func (c *Credentials) needsToken() bool { return len(c.current.Load().tokenHashes) > 0 }

// accepts compares hashes, so that the time tells nothing of a token or its length.
func (c *Credentials) accepts(authorization []byte) bool {
	scheme, token, _ := bytes.Cut(authorization, []byte(" "))
	given := sha256.Sum256(bytes.TrimSpace(token))
	matches := 0
	for _, hash := range c.current.Load().tokenHashes {
		matches += subtle.ConstantTimeCompare(given[:], hash[:])
	}
	return matches > 0 && bytes.EqualFold(scheme, []byte("Bearer"))
}

// watchCertificate logs each hour that the certificate has expired or soon will, until ctx ends.
func (c *Credentials) watchCertificate(ctx context.Context, logger *slog.Logger) {
	var told string
	var toldAt time.Time
	for ctx.Err() == nil {
		certificate := c.certificate()
		level, news := expiry(certificate, time.Now())
		if news != "" && (news != told || time.Since(toldAt) > time.Hour) {
			logger.Log(ctx, level, news, "expiry", certificate.Leaf.NotAfter, "remedy", "renew it, and send SIGHUP")
			toldAt = time.Now()
		}
		told = news
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

// expiry has news from the last tenth of a certificate's life on, but for two weeks at most before its end.
func expiry(certificate *tls.Certificate, now time.Time) (_ slog.Level, news string) {
	leaf := certificate.Leaf
	notice := min(leaf.NotAfter.Sub(leaf.NotBefore)/10, 14*24*time.Hour)
	switch left := leaf.NotAfter.Sub(now); {
	case left < 0:
		return slog.LevelError, "the certificate has expired"
	case left < notice:
		return slog.LevelWarn, "the certificate expires soon"
	}
	return slog.LevelInfo, ""
}
