package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/cmd/escrowd/internal/clusterfile"
	"github.com/escrowsim/escrowsim/cmd/escrowd/internal/journal"
	"github.com/escrowsim/escrowsim/cmd/escrowd/internal/server"
	"github.com/escrowsim/escrowsim/mesh"
	"github.com/escrowsim/escrowsim/mesh/memberlist"
)

type serveFlags struct {
	name, dir, listenMesh, listenHTTP string
	runtimeDir, journal               string
	replace, alone                    bool
	logLevel                          slog.Level
	logJSON                           bool
}

func serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:     "serve CLUSTER_FILE --as NAME --data DIR",
		Short:   "Run one member, until SIGTERM or Ctrl-C",
		Long:    "Run one member, until SIGTERM or Ctrl-C. SIGHUP reloads its secrets, tokens and certificate, and reopens its journal.",
		Example: "  escrowd serve cluster.yaml --as us --data data/us",
		Args:    takes(1, "one cluster file"),
		RunE:    func(cmd *cobra.Command, args []string) error { return f.serve(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.name, "as", "", "the `name` of the member to run")
	flags.StringVar(&f.dir, "data", "", "its `folder`, which is made if there is none")
	flags.BoolVar(&f.replace, "replace", false, "for one start: let an empty folder take the place of the member's lost one, and give up its budget")
	flags.BoolVar(&f.alone, "alone", false, "for one start: serve without the peers, although nothing shows that the folder is no old copy")
	flags.StringVar(&f.journal, "journal", "", "append every change to this `file`, for escrowsim audit; while that fails, changes are refused")
	addRuntimeDirFlag(cmd, &f.runtimeDir)
	flags.Func("listen-mesh", "listen for peers on this `host:port`, if that is not where they reach it", setAddress(&f.listenMesh))
	flags.Func("listen-http", "listen for clients on this `host:port`, in place of the file's", setAddress(&f.listenHTTP))
	flags.TextVar(&f.logLevel, "log-level", slog.LevelInfo, "the lowest `level` to log: debug, info, warn or error")
	flags.BoolVar(&f.logJSON, "log-json", false, "log in JSON lines")
	return cmd
}

func addRuntimeDirFlag(cmd *cobra.Command, into *string) {
	cmd.Flags().StringVar(into, "runtime-dir", "", "a private `folder`, outside the member's and its backups, for the stamp that shows "+
		"that one to be current (default /dev/shm/escrowsim-UID)")
}

func setAddress(into *string) func(string) error {
	return func(text string) error {
		*into = text
		if text == "" {
			return nil
		}
		_, err := clusterfile.HostOf(text)
		return err
	}
}

func (f *serveFlags) serve(cmd *cobra.Command, path string) error {
	if f.name == "" || f.dir == "" {
		return usageError(cmd, errors.New("serve needs --as NAME and --data DIR"))
	}
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP) // before the files are read, so that no change to them is missed
	cluster, err := clusterfile.Load(path)
	if err != nil {
		return err
	}
	self, err := cluster.Find(f.name)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	logger := f.logger(cmd)
	credentials, err := server.NewCredentials(cluster.Tokens, cluster.Certificate)
	if errors.Is(err, server.ErrNotYetValid) {
		return stopped(logger, err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	address, err := net.ResolveTCPAddr("tcp", cmp.Or(f.listenHTTP, self.HTTP))
	if err != nil {
		return stopped(logger, err) // the name server may be back soon
	}
	if len(cluster.Tokens) == 0 && !address.IP.IsLoopback() {
		return fmt.Errorf("%s: token_file is missing, and %s is not on loopback, so anyone could spend; add it", path, address)
	}
	transport, err := f.transport(cluster, logger)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return stopped(logger, err)
	}
	member, err := f.open(cluster, transport, logger)
	if err != nil {
		return stopped(logger, errors.Join(err, listener.Close()))
	}
	history, err := f.openJournal(logger)
	if err != nil {
		return stopped(logger, errors.Join(err, listener.Close(), member.Close()))
	}
	go reloader{path, credentials, transport, history, logger}.run(cmd.Context(), hangups)
	// A member's heap can be so small that requests set off dozens of collections a second.
	// This is never touched, and only makes the collector wait for as much more garbage.
	ballast := make([]byte, 32<<20)
	defer runtime.KeepAlive(ballast)
	logger.Info("listening", "http", listener.Addr().String(), "tls", cluster.Certificate != nil, "mesh", cmp.Or(f.listenMesh, self.Mesh), "data", f.dir)
	if cluster.Certificate == nil && !address.IP.IsLoopback() {
		logger.Warn("the token crosses the network in the clear; set tls, unless a proxy encrypts it")
	}
	host, _ := clusterfile.HostOf(self.HTTP) // which Load has checked
	err = server.Run(cmd.Context(), listener, member, server.Options{
		Name: f.name, Credentials: credentials, Host: host, Logger: logger, Journal: history,
		Timeout: cluster.Config.Timeout, ClientTime: 10 * time.Second, MaxConnections: cluster.MaxConnections,
	})
	if history != nil {
		err = errors.Join(err, history.Close())
	}
	return stopped(logger, err)
}

// openJournal returns nil if there is to be none. It comes after the member's folder, in which it may lie.
func (f *serveFlags) openJournal(logger *slog.Logger) (*journal.Journal, error) {
	if f.journal == "" {
		return nil, nil
	}
	return journal.Open(f.journal, f.name, logger)
}

func (f *serveFlags) logger(cmd *cobra.Command) *slog.Logger {
	options := &slog.HandlerOptions{Level: f.logLevel}
	var handler slog.Handler = slog.NewTextHandler(cmd.ErrOrStderr(), options)
	if f.logJSON {
		handler = slog.NewJSONHandler(cmd.ErrOrStderr(), options)
	}
	return slog.New(handler).With("as", f.name)
}

func (f *serveFlags) transport(cluster *clusterfile.Cluster, logger *slog.Logger) (*memberlist.Transport, error) {
	addresses := map[string]string{}
	for _, m := range cluster.Members {
		addresses[m.Name] = m.Mesh
	}
	return memberlist.New(memberlist.Config{
		Name: f.name, Addresses: addresses, Listen: f.listenMesh, Secret: cluster.Secret, SecondSecret: cluster.SecondSecret, Logger: logger,
	})
}

func (f *serveFlags) open(cluster *clusterfile.Cluster, transport mesh.Transport, logger *slog.Logger) (*mesh.Member, error) {
	config := cluster.Config
	config.Name = f.name
	config.Dir = f.dir
	config.RuntimeDir = f.runtimeDir
	config.Replace = f.replace
	config.Alone = f.alone
	config.Transport = transport
	config.Logger = logger
	return mesh.Open(config)
}

// stopped logs why the server ends and what to do about it, and returns its exit code.
func stopped(logger *slog.Logger, err error) error {
	code, remedy := exitHalted, ""
	switch {
	case err == nil:
		logger.Info("stopped")
		return nil
	case errors.Is(err, mesh.ErrDamaged), errors.Is(err, mesh.ErrRolledBack):
		remedy = "check --data, and that no other copy runs; if there is no better folder, see escrowd declare-restored --help"
	case errors.Is(err, mesh.ErrForeign):
		remedy = "check --as, --data, and the names and slots in the cluster file"
	case errors.Is(err, mesh.ErrLaterRelease):
		remedy = "run the release that wrote it, or a later one"
	case errors.Is(err, mesh.ErrRemoved):
		remedy = "to come back, it needs a new name, a new slot and an empty folder"
	case errors.Is(err, mesh.ErrInvalid):
		code, remedy = exitBadInput, "correct the command or the cluster file"
	case errors.Is(err, journal.ErrUnfit):
		code, remedy = exitBadInput, "give each member a --journal of its own"
	case errors.Is(err, mesh.ErrLocked):
		code, remedy = exitFault, "stop the other process that has it open, or give this one its own --data"
	default:
		code, remedy = exitFault, "mend the cause and start it again; nothing that was answered is lost"
	}
	logger.Error("cannot serve", "error", err, "remedy", remedy)
	return exitCode(code)
}
