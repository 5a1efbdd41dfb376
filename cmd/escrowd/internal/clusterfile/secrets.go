package clusterfile

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/charset"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
	"github.com/escrowsim/escrowsim/mesh/memberlist"
)

// maxFileBytes is enough for a link between every two of 64 members.
const maxFileBytes = 256 << 10

// readText decodes UTF-8, or what a byte-order mark announces.
func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(charset.Text(file), maxFileBytes+1))
	if len(data) > maxFileBytes {
		return "", fmt.Errorf("%s is larger than the limit of %d KiB", path, maxFileBytes>>10)
	}
	return string(data), err
}

// file hands take what the file that a value names holds. Its errors must not repeat that.
func (r *reader) file(take func(text string) error) func(*yamltree.Node) {
	return r.scalar(func(path string) error {
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(r.path), path)
		}
		text, err := readText(path)
		if pathErr, ok := errors.AsType[*os.PathError](err); ok { // the path may be a secret that was pasted in its place
			return fmt.Errorf("the file named here cannot be read: %w; give its path, relative to the cluster file", pathErr.Err)
		} else if err != nil {
			return err
		}
		return take(strings.TrimSpace(text))
	})
}

// linesOf returns those that are not blank. A second one serves while a secret or a token is changed.
func linesOf(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if trimmed := strings.TrimSpace(line); trimmed != "" {
			lines = append(lines, trimmed)
		}
	}
	return lines
}

func (c *Cluster) readSecrets(text string) error {
	if secret := decodeSecret(text); secret != nil { // which may be wrapped over several lines
		c.Secret = secret
		return nil
	}
	if lines := linesOf(text); len(lines) == 2 {
		c.Secret, c.SecondSecret = decodeSecret(lines[0]), decodeSecret(lines[1])
	}
	if c.Secret == nil || c.SecondSecret == nil {
		return fmt.Errorf("the file does not hold %d bytes in base64, or two such lines; make one with: openssl rand -base64 %[1]d", memberlist.SecretSize)
	}
	return nil
}

// decodeSecret returns nil for what is no secret.
func decodeSecret(text string) []byte {
	secret, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
	if err != nil || len(secret) != memberlist.SecretSize {
		return nil
	}
	return secret
}

func (c *Cluster) readTokens(text string) error {
	tokens := linesOf(text)
	if len(tokens) == 0 || len(tokens) > 2 || slices.ContainsFunc(tokens, isBadToken) {
		return errors.New("the file must hold one word of up to 1,024 ASCII characters, or two such lines; make one with: openssl rand -hex 16")
	}
	c.Tokens = tokens
	return nil
}

func isBadToken(text string) bool {
	return len(text) > 1024 || strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}

func (r *reader) readTLS(n *yamltree.Node) *tls.Certificate {
	var cert, key string
	before := len(r.mistakes)
	r.mapping(n, keys{
		"cert_file": r.file(func(text string) error { cert = text; return nil }),
		"key_file":  r.file(func(text string) error { key = text; return nil }),
	}, "cert_file", "key_file")
	pair, err := tls.X509KeyPair([]byte(cert), []byte(key))
	if err == nil { // GODEBUG can keep X509KeyPair from doing so
		pair.Leaf, err = x509.ParseCertificate(pair.Certificate[0])
	}
	if err != nil && len(r.mistakes) == before {
		r.fail(n, "%v; give a certificate and its key, both in PEM", err)
	}
	return &pair
}
