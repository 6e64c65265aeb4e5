package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/enforce"
	"github.com/bylaw/bylaw/files"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/audit"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tenant"
)

// enforcement is what a command that keeps deciding runs on: its policies, and what
// --watch, --log and --store add to them.
type enforcement struct {
	asker
	watch          bool
	logArguments   bool
	logPath, store string

	live     *policy.Live
	viewer   policy.Viewer
	broker   *approval.Broker // nil without a store
	enforcer *enforce.Enforcer
	// openStore makes the broker, and an enforcer on that. A command that seldom
	// needs them sets opensStoreLater, and calls it itself.
	openStore       func(context.Context) error
	opensStoreLater bool
	// tenants keeps live up to date with the store. It is nil without a store, and for a
	// command whose one subject has no tenant.
	tenants *tenant.Registry
	// hasOneSubject is set by a command that asks only about the subject of its flags, so
	// that no other tenant's policies are read. opensStoreLater implies it.
	hasOneSubject bool
	// needsStore, if set, says whether the subject's policies hold only with a store. The user's
	// own then stands in for a missing --store.
	needsStore func(policy.View) bool
	// ended is closed once the log and the store are.
	ended chan struct{}
}

func (s *enforcement) register(cmd *cobra.Command) {
	s.registerWithoutStore(cmd)
	cmd.Flags().StringVar(&s.store, "store", "", storeHelp+"; its tenants' policies apply, and asks and sessions are kept there")
}

func (s *enforcement) registerWithoutStore(cmd *cobra.Command) {
	s.asker.register(cmd)
	cmd.Flags().StringVar(&s.logPath, "log", "", "append each decision to this file, as JSON Lines")
	cmd.Flags().BoolVar(&s.logArguments, "log-arguments", false, "keep each call's arguments, context and folders, and whole URLs, in the log; they may hold secrets")
	cmd.Flags().BoolVar(&s.watch, "watch", false, "reload the policies when their files change; SIGHUP accepts that one has gone")
}

// open loads the policies, and opens the log and the store. Its end must be called, and reports what could not be logged.
func (s *enforcement) open(cmd *cobra.Command, morePaths []string) (end func() error, err error) {
	if s.logArguments && !cmd.Flags().Changed("log") {
		return nil, errors.New("--log-arguments needs --log FILE")
	}
	ctx, stop := context.WithCancel(cmd.Context())
	var closers []func() error
	s.ended = make(chan struct{})
	end = func() (err error) {
		defer close(s.ended)
		defer stop()
		for _, closer := range slices.Backward(closers) {
			err = errors.Join(err, closer())
		}
		return err
	}
	if err := s.openPolicies(ctx, morePaths, diagnosticLog(cmd)); err != nil {
		return nil, errors.Join(err, end())
	}
	usesStore := cmd.Flags().Changed("store") || s.opensStoreLater
	if !usesStore && s.needsStore != nil && s.needsStore(s.viewer.For(s.subject)) {
		usesStore = true
		if s.store, err = defaultStore(); err != nil {
			return nil, errors.Join(err, end())
		}
	}
	only, needsTenants := s.tenantToRead()
	needsTenants = needsTenants && usesStore
	if needsTenants {
		s.viewer = s.live
	}
	if cmd.Flags().Changed("log") {
		log, err := audit.Open(s.logPath, audit.Options{
			Arguments: s.logArguments,
			URLs:      s.logArguments,
			OnError:   func(err error) { diagnosticLog(cmd).Error(err.Error()) },
		})
		if err != nil {
			return nil, errors.Join(err, end())
		}
		s.viewer = policy.Observe(s.viewer, log.Record)
		closers = append(closers, log.Close)
	}
	s.openStore = func(ctx context.Context) error {
		if s.broker != nil {
			return nil
		}
		if needsTenants && isMissingStore(s.store) {
			if err := checkNotMistyped(ctx, s.store, only); err != nil {
				return err
			}
			if only != "" && cmd.Flags().Changed("store") {
				diagnosticLog(cmd).Warn("the database is new, so it has no policies of the tenant", "store", s.store)
			}
		}
		store, err := openStore(ctx, s.store)
		if err != nil {
			return err
		}
		closers = append(closers, store.Close)
		if needsTenants {
			s.tenants, err = followTenants(ctx, s.live, store.Tenants(), only, diagnosticLog(cmd))
			if err != nil {
				return err
			}
			closers = append(closers, s.tenants.Close)
		}
		s.broker = approval.New(s.viewer, store, approval.Options{})
		s.enforcer = enforce.New(s.viewer, enforce.Options{Broker: s.broker})
		return nil
	}
	if !usesStore || s.opensStoreLater && !needsTenants {
		s.enforcer = enforce.New(s.viewer, enforce.Options{})
	} else if err := s.openStore(ctx); err != nil {
		return nil, errors.Join(err, end())
	}
	return end, nil
}

// tenantToRead returns the one tenant whose stored policies may be needed, or nothing for all.
func (s *enforcement) tenantToRead() (only string, needed bool) {
	if s.hasOneSubject || s.opensStoreLater {
		return s.subject.Tenant, s.subject.Tenant != ""
	}
	return "", true
}

// ownFiles adds the policies, store and log to some files, for the calls that run on this machine.
func (s *enforcement) ownFiles(own files.Own) (*files.Protected, error) {
	own.Policies = slices.Concat(s.paths, own.Policies)
	if s.store != "" && !isURL(s.store) {
		own.Stores = []string{s.store}
	}
	if s.logPath != "" {
		own.Logs = []string{s.logPath}
	}
	return files.Protect(own)
}

// finish calls the end that open gave. If a decision could not be logged, that error replaces the command's own.
func finish(end func() error, err *error) {
	if failure := end(); failure != nil {
		*err = failure
	}
}

func (s *enforcement) openPolicies(ctx context.Context, morePaths []string, log *slog.Logger) error {
	if !s.watch {
		set, err := s.load(morePaths)
		s.live, s.viewer = policy.NewLive(set), set
		return err
	}
	source, err := s.files(morePaths)
	if err != nil {
		return err
	}
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	context.AfterFunc(ctx, func() { signal.Stop(hangUps) })
	s.live, err = policy.Watch(ctx, policy.WatchOptions{Confirm: hangUps, OnReload: func(set *policy.Set, err error) {
		problems, _ := errors.AsType[verdict.Problems](err)
		for _, problem := range problems {
			log.Error(problem.Error())
		}
		// The whole set's revision would read every stored tenant, and no decision carries it.
		revision := set.OfTenant("").Revision()
		if err != nil {
			log.Warn("the policies were not reloaded, and the last good set stays", "revision", revision)
		} else {
			log.Info("the policies were reloaded", "revision", revision)
		}
	}}, source)
	s.viewer = s.live
	return err
}

type logKey struct{}

// diagnosticLog writes to standard error at once, from any goroutine.
func diagnosticLog(cmd *cobra.Command) *slog.Logger {
	return cmd.Context().Value(logKey{}).(*slog.Logger)
}
