package clusterfile

import (
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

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
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxFileBytes+1))
	if len(data) > maxFileBytes {
		return "", fmt.Errorf("%s is larger than the limit of %d KiB", path, maxFileBytes>>10)
	}
	return string(data), err
}

// file hands take what the file that a value names holds. Its errors must not repeat that.
func (r *reader) file(take func(text string) error) func(ast.Node) {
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

func parseSecret(text string) ([]byte, error) {
	secret, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
	if err != nil || len(secret) != memberlist.SecretSize {
		return nil, fmt.Errorf("the file does not hold %d bytes in base64; make one with: openssl rand -base64 %[1]d", memberlist.SecretSize)
	}
	return secret, nil
}

func parseToken(text string) (string, error) {
	if text == "" || len(text) > 1024 || strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", errors.New("the file must hold one word of up to 1,024 ASCII characters; make one with: openssl rand -hex 16")
	}
	return text, nil
}

func (r *reader) readTLS(n ast.Node) *tls.Certificate {
	var cert, key string
	before := len(r.mistakes)
	r.mapping(n, keys{
		"cert_file": r.file(func(text string) error { cert = text; return nil }),
		"key_file":  r.file(func(text string) error { key = text; return nil }),
	}, "cert_file", "key_file")
	pair, err := tls.X509KeyPair([]byte(cert), []byte(key))
	if err != nil && len(r.mistakes) == before {
		r.fail(n, "%v; give a certificate and its key, both in PEM", err)
	}
	return &pair
}
