package main

import (
	"context"
	"log/slog"
	"os"

	"github.com/escrowsim/escrowsim/cmd/escrowd/internal/clusterfile"
	"github.com/escrowsim/escrowsim/cmd/escrowd/internal/journal"
	"github.com/escrowsim/escrowsim/cmd/escrowd/internal/server"
	"github.com/escrowsim/escrowsim/mesh/memberlist"
)

// reloader reads the secrets, the tokens and the certificate that a cluster file names again, and reopens the journal.
type reloader struct {
	path        string
	credentials *server.Credentials
	transport   *memberlist.Transport
	journal     *journal.Journal // or nil
	logger      *slog.Logger
}

// run reloads at each signal, until ctx ends.
func (r reloader) run(ctx context.Context, signals <-chan os.Signal) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
		}
		if r.journal != nil {
			r.journal.Reopen()
		}
		if err := r.reload(); err != nil {
			r.logger.Error("cannot reload, so the old secrets, tokens and certificate stay", "error", err)
		}
	}
}

// reload changes all or nothing.
func (r reloader) reload() error {
	cluster, err := clusterfile.Load(r.path)
	if err != nil {
		return err
	}
	if err := r.credentials.Replace(cluster.Tokens, cluster.Certificate); err != nil {
		return err
	}
	if err := r.transport.SetSecrets(cluster.Secret, cluster.SecondSecret); err != nil {
		return err // which Load has ruled out
	}
	r.logger.Info("reloaded the secrets, tokens and certificate; any other change takes a restart",
		"second_secret", cluster.SecondSecret != nil, "tokens", len(cluster.Tokens))
	return nil
}
