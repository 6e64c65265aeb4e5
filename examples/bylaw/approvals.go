package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/internal/text"
)

// approver holds the flags that the approvals commands share.
type approver struct {
	out    *printer
	store  string
	by     approval.Person
	asJSON bool
	broker *approval.Broker
}

func approvalsCommand(out *printer) *cobra.Command {
	a := &approver{out: out}
	root := &cobra.Command{
		Use:   "approvals",
		Short: "List and answer the requests that wait for a person",
		Long:  "List and answer requests. Whoever may open the database vouches for --by, --group and --tenant.\nThe exit status is 1 when an answer is refused.",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return errors.New("say what to do; see bylaw approvals --help") },
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.store, "store", "", defaultStoreHelp)
	flags.StringVar(&a.by.Name, "by", "", "who answers; unless set, your login name")
	flags.StringArrayVar(&a.by.Groups, "group", nil, "the groups of who answers")
	flags.StringVar(&a.by.Tenant, "tenant", "", "the tenant of who answers; no other tenant's requests exist for them")
	flags.BoolVar(&a.asJSON, "json", false, "write each request as one JSON object")
	root.AddCommand(
		a.listCommand(), a.watchCommand(), a.replyCommand(), a.promptCommand(), a.purgeCommand(), a.denyCommand(), a.cancelCommand(),
		a.command("show ID", "Show a request in full, with its record", cobra.ExactArgs(1), a.show),
		a.approveCommand(), a.grantsCommand(), a.revokeCommand(),
	)
	return root
}

var refusals = []error{
	approval.ErrUnknown, approval.ErrEnded, approval.ErrAnswered, approval.ErrNotEntitled, approval.ErrUnclear, approval.ErrAmbiguous,
	approval.ErrGrantNotPermitted, approval.ErrNoGrant,
}

func (a *approver) command(use, short string, args cobra.PositionalArgs, run func(*cobra.Command, []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: showingForm(args), RunE: func(cmd *cobra.Command, args []string) error {
		if err := a.fillDefaults(cmd); err != nil {
			return err
		}
		if isMissingStore(a.store) {
			cmd.PrintErrf("bylaw: there is no database %s yet\n", text.Quote(a.store))
			a.broker = approval.New(nil, new(approval.Memory), approval.Options{})
		} else {
			store, err := openStore(cmd.Context(), a.store)
			if err != nil {
				return err
			}
			defer store.Close() //nolint:errcheck // every write is durable already
			a.broker = approval.New(nil, store, approval.Options{})
		}
		err := run(cmd, args)
		if !slices.ContainsFunc(refusals, func(refusal error) bool { return errors.Is(err, refusal) }) {
			return err
		}
		if errors.Is(err, approval.ErrNotEntitled) && !cmd.Flags().Changed("by") {
			err = fmt.Errorf("%w; you answered as %s, so say who answers with --by NAME", err, text.Quote(a.by.Name))
		}
		if errors.Is(err, approval.ErrUnknown) && !cmd.Flags().Changed("tenant") && a.by.Name != "" {
			err = fmt.Errorf("%w; for a tenant's request, give --tenant NAME", err)
		}
		cmd.PrintErrln("bylaw:", text.Line(err.Error()))
		return failed
	}}
}

// fillDefaults sets the store and the person where their flags were left out.
func (a *approver) fillDefaults(cmd *cobra.Command) (err error) {
	a.by.Groups = splitNames(a.by.Groups)
	if !cmd.Flags().Changed("by") {
		a.by.Name = defaultPerson()
	}
	if !cmd.Flags().Changed("store") {
		a.store, err = defaultStore()
	}
	return err
}

// viewer returns the person whose tenant bounds what a command sees. It is nil for the
// operator, who gives neither a name nor a tenant and sees all.
func (a *approver) viewer(cmd *cobra.Command) *approval.Person {
	if cmd.Flags().Changed("by") || cmd.Flags().Changed("tenant") {
		return &a.by
	}
	return nil
}

// get returns a request, unless it is another tenant's.
func (a *approver) get(cmd *cobra.Command, id string) (*approval.Request, error) {
	r, err := a.broker.Get(cmd.Context(), id)
	if viewer := a.viewer(cmd); err == nil && viewer != nil && !r.VisibleTo(*viewer) {
		return nil, approval.ErrUnknown
	}
	return r, err
}

// checkMayEnd lets the operator end any request or grant, and a person who is named only one
// that they may answer, or that was asked for them.
func (a *approver) checkMayEnd(cmd *cobra.Command, id string) error {
	r, err := a.get(cmd, id)
	if err != nil || !cmd.Flags().Changed("by") {
		return err
	}
	isOwn := r.Subject.User != "" && r.Subject.User == a.by.Name
	if !isOwn && !r.MayAnswer(a.by) {
		return fmt.Errorf("%w: it needs %s", approval.ErrNotEntitled, r.Needs())
	}
	return nil
}

func (a *approver) denyCommand() *cobra.Command {
	var reason string
	cmd := a.command("deny ID", "Refuse a request", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		return a.report(a.broker.DenyWithReason(cmd.Context(), args[0], a.by, reason))
	})
	cmd.Flags().StringVar(&reason, "reason", "", "why, for the record and for the model")
	return cmd
}

func (a *approver) report(r *approval.Request, err error) error {
	switch {
	case err != nil:
	case a.asJSON:
		var record []byte
		record, err = json.Marshal(r)
		a.out.printf("%s\n", text.VisibleJSON(string(record)))
	case r.State == approval.Pending:
		a.out.printf("%s is still pending: it needs %s\n", r.ID, r.Needs())
	default:
		a.out.printf("%s is %s\n", r.ID, a.out.word(string(r.State), 0))
		if r.Grant.StandsAt(time.Now()) {
			a.out.printf("%s\n", describeGrant(r))
		}
	}
	return err
}

func (a *approver) show(cmd *cobra.Command, args []string) error {
	r, err := a.get(cmd, args[0])
	if err != nil || a.asJSON {
		return a.report(r, err)
	}
	a.out.printf("%s is %s\n%s\n", r.ID, a.out.word(string(r.State), 0), r.Describe(0))
	event := func(at time.Time, what string) { a.out.printf("%s  %s\n", at.Format(time.RFC3339), text.Visible(what)) }
	event(r.OpenedAt, "opened")
	for _, answer := range r.Answers {
		switch {
		case answer.Approved:
			event(answer.At, "approved by "+answer.By.Name)
		case answer.Reason == "":
			event(answer.At, "denied by "+answer.By.Name)
		default:
			event(answer.At, "denied by "+answer.By.Name+": "+answer.Reason)
		}
	}
	if !r.Live() && r.State != approval.Denied {
		event(r.EndsAt, string(r.State))
	}
	if r.CoveredBy != nil {
		event(r.EndsAt, "let through by the grant "+strings.Join(r.CoveredBy, ", "))
	}
	if g := r.Grant; g != nil {
		event(g.GivenAt, describeGrant(r))
		if g.Ended != "" {
			event(g.EndsAt, "the grant ended: "+g.Ended)
		}
	}
	return nil
}

func (a *approver) replyCommand() *cobra.Command {
	var reply approval.Reply
	cmd := a.command("reply [ID] [TEXT...]", "Answer by a message, which is read from standard input if not given", cobra.ArbitraryArgs,
		func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && approval.IsID(args[0]) {
				reply.ID, args = args[0], args[1:]
			}
			reply.By, reply.Text = a.by, strings.Join(args, " ")
			if len(args) == 0 {
				message, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), approval.MaxReplySize+1))
				if err != nil {
					return err
				}
				reply.Text = string(message)
			}
			return a.report(a.broker.Reply(cmd.Context(), reply))
		})
	cmd.Flags().BoolVar(&reply.AnyReply, "any-reply", false, "let any reply approve that is not a refusal")
	return cmd
}

func (a *approver) promptCommand() *cobra.Command {
	return a.command("prompt ID", "Show a request, and ask for the answer", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		terminal := approval.Terminal{In: flushFirst{cmd.InOrStdin(), a.out.Writer}, Out: a.out, By: a.by}
		return a.report(terminal.Ask(cmd.Context(), a.broker, args[0]))
	})
}

func (a *approver) purgeCommand() *cobra.Command {
	var age time.Duration
	cmd := a.command("purge", "Delete the requests that have ended, and their record", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		if a.viewer(cmd) != nil {
			return errors.New("purge deletes the ended requests of every tenant, so it takes neither --tenant nor --by")
		}
		count, err := a.broker.Purge(cmd.Context(), age)
		a.out.count(count, "purged", a.asJSON)
		return err
	})
	addAgeFlag(cmd, &age, "how long ago they must have ended")
	return cmd
}
