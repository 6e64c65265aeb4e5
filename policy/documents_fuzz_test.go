package policy_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/internal/text/texttest"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

// A file is refused whole, in plain lines with places, or else it loads, and
// decides the same once it has been written out and loaded again.
func FuzzDocuments(f *testing.F) {
	for _, pattern := range []string{"../testdata/conformance/*/*.yaml", "../examples/*/*.yaml"} {
		files, _ := filepath.Glob(pattern)
		require.NotEmpty(f, files)
		for _, file := range files {
			content, err := os.ReadFile(file)
			require.NoError(f, err)
			for document := range strings.SplitSeq(string(content), "\n---\n") {
				f.Add(document[:strings.LastIndexByte(document[:min(len(document), 600)]+"\n", '\n')], false)
			}
		}
	}
	f.Add(`{"name": "a\u001b[2J", "tools": {"deny": [{"tool": "mcp", "reason": "b\n\u202e", "when": "args.a == '\u0007'"}]}}`, true)
	f.Add(`[{"code": {"max_seconds": 1}, "routing": {"by_data": {"a\n": {"regions": "eu"}}}}]`, true)
	f.Add(`{"kind": "test", "cases": [{"name": "\r", "tool": "mcp:a/x", "expect": {"effect": "ask", "rule": "\u009b"}}]} {"code": {}}`, true)
	f.Fuzz(func(t *testing.T, content string, isJSON bool) {
		set, err := policy.New(policy.Bytes(map[bool]string{true: "p.json", false: "p.yaml"}[isJSON], []byte(content)))
		if problems, refused := errors.AsType[verdict.Problems](err); refused {
			require.Nil(t, set)
			for _, problem := range problems {
				texttest.Plain(t, problem.Error())
				require.Regexp(t, `^p\.\w+:\d+:\d+: `, problem.Error())
			}
			return
		}
		require.NoError(t, err)
		var documents []policy.Document
		for entry := range set.Entries() {
			document, _ := entry.Open()
			documents = append(documents, document)
		}
		written, err := policy.YAML(documents...)
		require.NoError(t, err)
		again, err := policy.New(file(string(written)))
		require.NoError(t, err, "%s", written)
		require.Equal(t, sampleAnswers(t, set), sampleAnswers(t, again), "%s", written)
	})
}

func sampleAnswers(t *testing.T, set *policy.Set) (codes []verdict.Code) {
	for _, subject := range []policy.Subject{{}, {Tenant: "acme", Agent: "assistant", User: "ada", Capability: "web"}} {
		requests := []policy.Request{
			{Bind: "mcp"}, {Tool: "mcp:a/x"}, {URL: "https://api.github.com/"}, {Model: "llama", Data: []string{"financial"}}, {Start: &policy.Attempt{}},
			{Tool: "builtin:bash", Args: []byte(`{"command": "git status"}`)}, {Tool: "builtin:read", Args: []byte(`{"path": ".env"}`), Cwd: "/app"},
		}
		for _, tool := range set.For(subject).KnownTools() {
			requests = append(requests, policy.Request{Tool: tool})
		}
		for _, request := range requests {
			request.Subject = subject
			answer := set.Decide(request)
			texttest.Plain(t, answer.String())
			codes = append(codes, answer.Code())
		}
	}
	for _, refusal := range set.Refusals() {
		texttest.Plain(t, refusal.Error())
	}
	set.RunTests()
	return codes
}
