package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	reloaded    = "reloaded the secrets"
	notReloaded = "cannot reload"
)

// reload sends SIGHUP, and waits for the log to say something once more.
func (p *process) reload(saying string) {
	p.t.Helper()
	before := strings.Count(p.output.String(), saying)
	check(p.t, p.Process.Signal(syscall.SIGHUP))
	eventually(p.t, "the log says "+saying, func() bool { return strings.Count(p.output.String(), saying) > before })
}

func TestTheSecretAndTheTokenAreChangedWhileMembersRun(t *testing.T) {
	s := newSite(t, 2)
	all := s.serveAll("us", "eu")
	oldSecret, newSecret := s.read("mesh.key"), strings.Repeat("B", 42)+"A="
	oldToken, newToken := s.token, "open-sesame"
	trade := func() {
		t.Helper()
		s.expect("us", deposit, `{"amount": 5}`, "200")
		s.await("eu", spend, `{"amount": 5}`, "200 ")
	}

	s.write("mesh.key", newSecret+"\n"+oldSecret)
	s.write("api.token", newToken+"\n"+oldToken)
	for _, p := range all {
		p.reload(reloaded)
		trade()
	}
	s.token = newToken
	s.write("mesh.key", newSecret)
	s.write("api.token", newToken)
	for _, p := range all {
		p.reload(reloaded)
		trade()
	}
	all["eu"].kill()
	eu := s.serveAll("eu")["eu"] // which has never had the old secret
	trade()

	s.write("api.token", oldToken)
	s.write("mesh.key", newSecret[:20])
	eu.reload(notReloaded)
	s.write("mesh.key", oldSecret)
	s.edit("token_file", "# token_file")
	eu.reload(notReloaded)
	trade()
	s.token = oldToken
	s.expect("eu", status, "", "401")
	for _, secret := range []string{oldSecret, newSecret[:20], oldToken, newToken} {
		if strings.Contains(eu.output.String()+all["us"].output.String(), secret) {
			t.Error("a secret was logged")
		}
	}
}

// certify writes a certificate that is valid between two times from now.
func (s *site) certify(from, until time.Duration) *x509.Certificate {
	public, private, err := ed25519.GenerateKey(nil)
	check(s.t, err)
	template := &x509.Certificate{NotBefore: time.Now().Add(from), NotAfter: time.Now().Add(until), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	check(s.t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	check(s.t, err)
	s.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})))
	s.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	certificate, err := x509.ParseCertificate(signed)
	check(s.t, err)
	return certificate
}

// awaitCertificate waits until us serves under a certificate, and checks that its metrics have that one's end.
func (s *site) awaitCertificate(want *x509.Certificate) {
	s.t.Helper()
	trust := &tls.Config{RootCAs: x509.NewCertPool(), Time: func() time.Time { return want.NotBefore }}
	trust.RootCAs.AddCert(want)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: trust, DisableKeepAlives: true}}
	line := fmt.Sprint("\nescrowd_certificate_expiry_timestamp_seconds ", float64(want.NotAfter.Unix()), "\n")
	eventually(s.t, "the metrics say "+line, func() bool {
		response, err := client.Get(fmt.Sprintf("https://127.0.0.1:%d/metrics", s.httpPort))
		if err != nil {
			return false
		}
		defer func() { _ = response.Body.Close() }()
		page, _ := io.ReadAll(response.Body)
		return strings.Contains(string(page), line)
	})
}

func TestLoadTrustsTheClustersOwnCertificate(t *testing.T) {
	s := newSite(t, 1)
	s.edit("policy:", "tls: {cert_file: cert.pem, key_file: key.pem}\npolicy:")
	s.certify(-time.Hour, time.Hour)
	s.write("us.1.json", `{"operations": [{"type": "deposit", "counter": "a", "amount": 1}]}`)
	s.serve("us")
	s.exits(0, "Loaded 1 operation,", "load", "cluster.yaml", ".")
}

func TestACertificateIsTakenOnlyWhileValidAndItsEndIsTold(t *testing.T) {
	const day = 24 * time.Hour
	s := newSite(t, 1)
	s.edit("timeout: 2s", "tls: {cert_file: cert.pem, key_file: key.pem}")
	s.certify(-day, -time.Minute)
	s.serve("us").exits(2, "the certificate expired at")
	s.certify(time.Hour, day)
	s.serve("us").exits(1, "check this machine's clock")

	first := s.certify(-day, day)
	us := s.serve("us")
	s.awaitCertificate(first)
	s.certify(-day, -time.Minute)
	us.reload("the certificate expired at")
	s.write("key.pem", "")
	us.reload(notReloaded)
	s.awaitCertificate(first)
	if strings.Contains(us.output.String(), "expires soon") {
		t.Error("it warns in the middle of a certificate's life")
	}

	s.certify(-day, time.Hour)
	us.reload(reloaded)
	us.awaitLog("the certificate expires soon")
	last := s.certify(-day, 4*time.Second)
	us.reload(reloaded)
	us.awaitLog("the certificate has expired")
	s.awaitCertificate(last)

	s.edit("tls:", "# tls:")
	us.reload("that takes a restart")
}
