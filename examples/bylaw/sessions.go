package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/approval/sqlstore"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/session"
)

// sessionsTool holds the flags that the sessions commands share, and their open store.
type sessionsTool struct {
	out             *printer
	address, tenant string
	asJSON          bool
	store           *sqlstore.Store
}

func sessionsCommand(out *printer) *cobra.Command {
	s := &sessionsTool{out: out}
	root := &cobra.Command{
		Use:   "sessions",
		Short: "List, show and end the sessions that a database remembers",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return errors.New("say what to do; see bylaw sessions --help") },
	}
	flags := root.PersistentFlags()
	flags.StringVar(&s.address, "store", "", defaultStoreHelp)
	flags.StringVar(&s.tenant, "tenant", "", "the tenant whose sessions are meant")
	flags.BoolVar(&s.asJSON, "json", false, "write each result as one JSON object")
	root.AddCommand(
		s.listCommand(), s.purgeCommand(),
		s.command("show [ID]", "Show what a session has used, its marks and its grants; with no ID, the counts that span sessions", cobra.MaximumNArgs(1), s.show),
		s.command("end ID", "Forget a session's counts, marks and grants", cobra.ExactArgs(1), s.end),
	)
	return root
}

func (s *sessionsTool) command(use, short string, args cobra.PositionalArgs, run func(*cobra.Command, []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: showingForm(args), RunE: func(cmd *cobra.Command, args []string) (err error) {
		if !cmd.Flags().Changed("store") {
			s.address, err = defaultStore()
			if err != nil {
				return err
			}
		}
		if isMissingStore(s.address) {
			return fmt.Errorf("there is no database %s", text.Quote(s.address))
		}
		s.store, err = openStore(cmd.Context(), s.address)
		if err != nil {
			return err
		}
		defer s.store.Close() //nolint:errcheck // every write is durable already
		return run(cmd, args)
	}}
}

func (s *sessionsTool) listCommand() *cobra.Command {
	var limit int
	cmd := s.command("list", "List the sessions, the last used first", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		if limit < 0 {
			return errors.New("--limit takes a number of sessions, or 0 for all")
		}
		found, err := s.store.Sessions().List(cmd.Context(), session.Filter{Tenant: s.tenant, Limit: limit})
		if err != nil {
			return err
		}
		s.printList(found)
		if len(found) == 0 {
			cmd.PrintErrln("there is no session")
		} else if len(found) == limit {
			cmd.PrintErrln("there may be more; to list all, add --limit 0")
		}
		return nil
	})
	cmd.Flags().IntVar(&limit, "limit", tableRows, "list this many, or with 0 all")
	return cmd
}

func (s *sessionsTool) printList(found []session.Summary) {
	table := [][]string{{"SESSION", "TENANT", "LAST USED"}}
	for _, one := range found {
		if s.asJSON {
			s.out.json(one)
		} else {
			table = append(table, []string{one.Session, one.Tenant, one.UsedAt.UTC().Format(time.RFC3339)})
		}
	}
	if len(table) > 1 {
		s.out.table(table)
	}
}

func (s *sessionsTool) show(cmd *cobra.Command, args []string) error {
	id := session.ID{Tenant: s.tenant, Session: strings.Join(args, "")}
	own, err := session.Show(cmd.Context(), s.store.Sessions(), id, time.Now())
	if err != nil {
		return err
	}
	granted, err := s.grantsOf(cmd, id)
	if err != nil {
		return err
	}
	lines := describeSession(own)
	for _, r := range granted {
		lines = append(lines, describeGrant(r))
	}
	if lines == nil {
		return s.unknown(cmd, id)
	}
	if s.asJSON {
		return s.printJSON(own, granted)
	}
	for _, line := range lines {
		s.out.printf("%s\n", text.Line(line))
	}
	return nil
}

func (s *sessionsTool) grantsOf(cmd *cobra.Command, id session.ID) ([]*approval.Request, error) {
	if id.Session == "" {
		return nil, nil
	}
	broker := approval.New(nil, s.store, approval.Options{})
	return broker.Grants(cmd.Context(), approval.GrantFilter{Session: &id})
}

func (s *sessionsTool) printJSON(state session.State, granted []*approval.Request) error {
	record, err := json.Marshal(struct {
		session.State
		Grants []*approval.Request `json:"grants,omitempty"`
	}{state, granted})
	if err == nil {
		s.out.printf("%s\n", text.VisibleJSON(string(record)))
	}
	return err
}

// unknown says that nothing is kept for a session, and fails.
func (s *sessionsTool) unknown(cmd *cobra.Command, id session.ID) error {
	message := "nothing is kept for the session " + text.Quote(id.Session)
	if id.Session == "" {
		message = "no count spans sessions"
	}
	if s.tenant == "" {
		message += "; for a tenant's, give --tenant NAME"
	}
	cmd.PrintErrln("bylaw:", message)
	return failed
}

func describeSession(state session.State) (lines []string) {
	for _, count := range state.Counts {
		line := fmt.Sprintf("quota %s of %s: %s used", count.Quota, describeOwner(count.Policy, count.Monitor), count.Used)
		if count.Window != "" {
			line += " in " + count.Window
		}
		var sharers []string
		for _, key := range slices.Sorted(maps.Keys(count.Per)) {
			sharers = append(sharers, key+" "+count.Per[key])
		}
		if sharers != nil {
			line += ", for " + strings.Join(sharers, ", ")
		}
		lines = append(lines, line)
	}
	for _, mark := range state.Marks {
		how := "was let through"
		if mark.Succeeded {
			how = "succeeded"
		}
		at := mark.At.UTC().Format(time.RFC3339)
		lines = append(lines, fmt.Sprintf("mark %s of %s: %s %s at %s", mark.Name, describeOwner(mark.Policy, mark.Monitor), mark.Tool, how, at))
	}
	if state.TrustedWords > 0 {
		lines = append(lines, fmt.Sprintf("trusted words: %d", state.TrustedWords))
	}
	if state.OpenCalls > 0 {
		lines = append(lines, fmt.Sprintf("calls not yet reported: %d", state.OpenCalls))
	}
	return lines
}

func describeOwner(policy string, monitor bool) string {
	if monitor {
		return "monitor policy " + policy
	}
	return "policy " + policy
}

func (s *sessionsTool) end(cmd *cobra.Command, args []string) error {
	id := session.ID{Tenant: s.tenant, Session: args[0]}
	known, err := s.store.Sessions().End(cmd.Context(), id)
	switch {
	case err != nil:
		return err
	case !known:
		return s.unknown(cmd, id)
	case s.asJSON:
		s.out.json(id)
	default:
		s.out.printf("%s has ended\n", text.Line(id.Session))
	}
	return nil
}

func (s *sessionsTool) purgeCommand() *cobra.Command {
	var age time.Duration
	cmd := s.command("purge", "End the sessions that have long been unused", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("tenant") {
			return errors.New("purge ends the old sessions of every tenant, so it takes no --tenant")
		}
		if age < 0 {
			return errors.New("--older-than takes a time that is not negative")
		}
		count, err := s.store.Sessions().Purge(cmd.Context(), time.Now().Add(-age))
		s.out.count(count, "purged", s.asJSON)
		return err
	})
	addAgeFlag(cmd, &age, "how long ago they must have been used last")
	return cmd
}
