package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"

	"github.com/bylaw/bylaw/enforce/token"
	"github.com/bylaw/bylaw/files"
	"github.com/bylaw/bylaw/internal/mcp/gateway"
	"github.com/bylaw/bylaw/internal/read/args"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy"
)

// mcpGateway holds the flags of "bylaw mcp".
type mcpGateway struct {
	enforcement
	config    gateway.Config
	listening listening
	url       string
	context   string
	headers   []string
}

// mcpCommand takes the standard streams unbuffered, since another program waits on each.
func mcpCommand(stdout, stderr io.Writer) *cobra.Command {
	g := &mcpGateway{config: gateway.Config{Stderr: stderr}}
	cmd := &cobra.Command{
		Use:   "mcp -p PATH... --server NAME {-- COMMAND... | --url URL}",
		Short: "Run a gateway that enforces tool rules in front of an MCP server",
		Long: "Run a gateway in front of an MCP server, on standard input and output or, with --listen, by streamable HTTP.\n" +
			"The server's tools are mcp:NAME/<tool> in rules. The exit status is 1 when the server fails.",
		RunE: func(cmd *cobra.Command, args []string) error { return g.run(cmd, args, stdout) },
	}
	g.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&g.config.Server, "server", "", "the server's name in rules")
	flags.StringVar(&g.url, "url", "", "the server's streamable HTTP endpoint, in place of a command")
	flags.StringArrayVar(&g.headers, "header", nil, "a header for --url, as 'Name: value', where ${VAR} is read from the environment")
	g.listening.register(cmd, "", "serve streamable HTTP on this address")
	flags.BoolVar(&g.config.NoDialog, "no-dialog", false, "leave every ask to the store, even where the client has dialogs (default true with --listen)")
	flags.StringVar(&g.context, "context", "", "the host's attributes for conditions, as a JSON object")
	flags.StringVar(&g.config.Base.Cwd, "cwd", "", "the folder that the server takes relative paths to begin at")
	flags.StringVar(&g.config.Base.Root, "root", "", "the project's folder; --cwd if left out")
	flags.StringVar(&g.config.Base.Home, "home", "", "the folder that ~ stands for; for a command, your own if left out")
	return cmd
}

func (g *mcpGateway) run(cmd *cobra.Command, args []string, stdout io.Writer) (err error) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		args, g.config.Command = args[:dash], args[dash:]
	}
	if err := g.configure(); err != nil {
		return err
	}
	if err := g.configureTokens(cmd); err != nil {
		return err
	}
	// A listener's client may be any program, and would approve its own calls.
	g.config.NoDialog = g.config.NoDialog || cmd.Flags().Changed("listen") && !cmd.Flags().Changed("no-dialog")
	g.hasOneSubject = !cmd.Flags().Changed("listen")
	g.needsStore = func(view policy.View) bool { return outlastsGateway(view, g.config.Server) }
	end, err := g.open(cmd, args)
	if err != nil {
		return err
	}
	defer finish(end, &err)
	if g.config.Base.FollowLinks {
		if g.config.Base.Protected, err = g.ownFiles(files.Own{Policies: args, Secrets: g.listening.secretFiles()}); err != nil {
			return err
		}
	}
	log := diagnosticLog(cmd)
	g.config.Policies, g.config.Broker, g.config.Subject, g.config.Log = g.viewer, g.broker, g.subject, log
	front, err := gateway.New(g.config)
	if err != nil {
		return err
	}
	// No signal may end the gateway before it has ended its server.
	ctx, stop := g.untilSignal(cmd, 0)
	defer stop()

	if !cmd.Flags().Changed("listen") {
		in, undo := relayOnOneThread(cmd.InOrStdin())
		defer undo()
		err = front.ServeStdio(ctx, in, stdout)
	} else if listener, url, failure := g.listening.listen(ctx); failure != nil {
		return failure
	} else {
		log.Info("listening on " + url + "/mcp")
		err = front.Serve(ctx, listener)
	}
	if err != nil {
		cmd.PrintErrln("bylaw:", text.Line(err.Error()))
		return failed
	}
	return nil
}

func (g *mcpGateway) configureTokens(cmd *cobra.Command) (err error) {
	if !cmd.Flags().Changed("listen") && countGiven(cmd, listeningFlags...) > 0 {
		return errors.New("--tokens, --tls-cert, --tls-key and --plain-http go only with --listen")
	}
	// An empty name, as an unset variable gives, must fail and not leave the listener open.
	if cmd.Flags().Changed("tokens") {
		g.config.Tokens, err = g.listening.loadTokens(token.Decide)
	}
	return err
}

func (g *mcpGateway) configure() (err error) {
	if g.context != "" {
		g.config.Base.Context = []byte(g.context)
		if new(args.Object).Read(g.config.Base.Context, nil) != nil {
			return errors.New(`--context takes a JSON object, such as '{"env": "prod"}'`)
		}
	}
	switch runs := len(g.config.Command) > 0; {
	case g.config.Server == "":
		return errors.New("name the server with --server NAME, as its rules do in mcp:NAME/<tool>")
	case runs == (g.url != ""):
		return errors.New("give either the server's command after --, or its --url")
	case runs && g.headers != nil:
		return errors.New("--header goes only with --url")
	case g.config.NoDialog && g.store == "":
		return errors.New("with --no-dialog nobody could approve a call; add --store DB")
	case runs:
		g.config.Base.FollowLinks = true
		err = g.localFolders()
	default:
		err = g.configureURL()
	}
	return cmp.Or(err, g.checkRun())
}

// localFolders guesses no cwd: a server may begin relative paths anywhere, and a
// wrong guess would judge another file than the one that it opens.
func (g *mcpGateway) localFolders() (err error) {
	if g.config.Base.Home == "" {
		g.config.Base.Home, _ = os.UserHomeDir() // without one, rules about ~ cannot be evaluated
	}
	for _, folder := range []*string{&g.config.Base.Cwd, &g.config.Base.Root, &g.config.Base.Home} {
		if strings.HasPrefix(*folder, "~") {
			return errors.New("--cwd, --root and --home take no ~; write the folder in full")
		} else if *folder != "" && err == nil {
			*folder, err = filepath.Abs(*folder)
		}
	}
	return err
}

var variable = text.Regexp(`\$\{\w+\}`)

// configureURL never quotes a header's value, which may be a secret.
func (g *mcpGateway) configureURL() (err error) {
	g.config.URL, err = parseHTTPURL("--url", g.url)
	if err != nil {
		return err
	}
	g.config.Header = http.Header{}
	for i, header := range g.headers {
		name, value, found := strings.Cut(header, ":")
		value = strings.TrimSpace(variable().ReplaceAllStringFunc(value, func(reference string) string {
			content, set := os.LookupEnv(strings.Trim(reference, "${}"))
			if !set {
				err = fmt.Errorf("--header uses %s, which is not set", reference)
			}
			return content
		}))
		if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("--header number %d is not of the form 'Name: value', on one line", i+1)
		}
		g.config.Header.Add(name, value)
	}
	return err
}
