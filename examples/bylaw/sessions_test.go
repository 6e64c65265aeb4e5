package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWrongOperandsGetTheCommandsForm(t *testing.T) {
	for line, want := range map[string]string{
		"sessions end":          "bylaw sessions end ID",
		"sessions list s1":      "bylaw sessions list",
		"approvals approve a b": "bylaw approvals approve ID",
		"approvals revoke":      "bylaw approvals revoke ID...",
	} {
		var out bytes.Buffer
		require.Equal(t, 2, run(strings.Fields(line), strings.NewReader(""), &out, &out))
		require.Contains(t, out.String(), "; write: "+want+"\n")
	}
}

func TestSessionRulesInTheCommand(t *testing.T) {
	folder := t.TempDir()
	rules, logPath := filepath.Join(folder, "p.yaml"), filepath.Join(folder, "log.jsonl")
	require.NoError(t, os.WriteFile(rules, []byte("session: {quotas: {name: q, tool: function:a, max: 1000}}"), 0o600))
	bylaw := func(input string, args ...string) string {
		var out bytes.Buffer
		run(args, strings.NewReader(input), &out, &out)
		return out.String()
	}
	const call = `{"subject": {"session": "s1"}, "tool": "function:a"}` + "\n"

	// This is enough input to be shared among the cores, were its order of no account.
	answers := strings.Split(bylaw(strings.Repeat(call, 2000), "decide", "-p", rules, "--json"), "\n")
	require.Len(t, answers, 2001)
	for i, answer := range answers[:2000] {
		require.Equal(t, i >= 1000, strings.Contains(answer, "quota_exceeded"), "line %d: %s", i+1, answer)
	}

	bylaw(call+`{"subject": {"session": "s1"}, "trust": "my secret"}`, "decide", "-p", rules, "--json", "--log", logPath)
	logged, err := os.ReadFile(logPath)
	require.NoError(t, err)
	require.Contains(t, string(logged), `"subject":{"session":"s1"}`)
	require.Equal(t, 1, bytes.Count(logged, []byte("\n")), "a report is no decision")

	alone := bylaw("", "decide", "-p", rules, "--session", "s1", "--tool", "function:a")
	require.Contains(t, alone, "session_needed")
	require.Contains(t, alone, "--store DB")
	require.Contains(t, bylaw("", "mcp", "-p", rules, "--server", "s", "--context", "[1]", "--", "true"), "--context takes a JSON object")
}
