package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os/exec"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bylaw/bylaw/internal/text"
)

// maxListed bounds both the tools and the pages of a list, which a server could make endless.
const maxListed = 10_000

// listing is what a server says of itself. None of it is trusted.
type listing struct {
	name  string
	tools []*mcp.Tool
}

// listServer starts a server, reads every page of its tool list, and stops it.
func listServer(ctx context.Context, command []string, timeout time.Duration, log *slog.Logger) (listing, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	server := exec.Command(command[0], command[1:]...)
	// A child of the server may keep its standard error open.
	server.Stderr, server.WaitDelay = serverLog{log}, time.Second

	var listed listing
	client := mcp.NewClient(&mcp.Implementation{Name: "bylaw", Version: "1"}, &mcp.ClientOptions{Logger: log})
	session, err := client.Connect(ctx, &mcp.CommandTransport{Command: server, TerminateDuration: time.Second}, nil)
	if err == nil {
		listed, err = readListing(ctx, session)
	}
	late := ctx.Err() != nil
	if session != nil {
		_ = session.Close() // how it ends matters only if it did not answer
	}

	switch name := text.Quote(command[0]); {
	case err == nil:
		return listed, nil
	case server.Process == nil:
		return listing{}, fmt.Errorf("the server could not be started: %w", err)
	case late:
		return listing{}, fmt.Errorf("the server %s did not list its tools within %s; it must speak MCP on standard input and output, and --timeout gives it longer", name, timeout)
	case errors.Is(err, mcp.ErrConnectionClosed):
		return listing{}, fmt.Errorf("the server %s ended (%s) without listing its tools: %.500s", name, server.ProcessState, text.Line(err.Error()))
	default:
		return listing{}, fmt.Errorf("the server %s did not list its tools: %.500s", name, text.Line(err.Error()))
	}
}

func readListing(ctx context.Context, session *mcp.ClientSession) (listed listing, _ error) {
	if info := session.InitializeResult().ServerInfo; info != nil {
		listed.name = info.Name
	}
	// The SDK's own iterator would follow a cursor that repeats for ever.
	cursor := ""
	for range maxListed {
		page, err := session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		if err != nil {
			return listed, err
		}
		if listed.tools = append(listed.tools, page.Tools...); len(listed.tools) > maxListed {
			break
		}
		if cursor = page.NextCursor; cursor == "" {
			return listed, nil
		}
	}
	return listed, fmt.Errorf("its list goes on past the limit of %d tools or pages", maxListed)
}

// serverLog passes on a server's standard error, where it may ask its user to sign in.
type serverLog struct{ log *slog.Logger }

func (s serverLog) Write(p []byte) (int, error) {
	for line := range strings.Lines(string(p)) {
		if line = text.Line(line); line != "" {
			s.log.Info("the server says", "text", line)
		}
	}
	return len(p), nil
}
