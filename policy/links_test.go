package policy_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

func TestFollowingLinksDecidesWhereAPathLeads(t *testing.T) {
	disk := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(disk, "actual/src"), 0o700))
	for link, target := range map[string]string{
		"project": "actual", "actual/src/secret": "../.env", "actual/src/out": disk, "actual/src/same": "main.go", "actual/src/loop": "loop",
		"actual/src/far": "out/actual/src/secret",
	} {
		require.NoError(t, os.Symlink(target, filepath.Join(disk, link)))
	}
	view := load(t, file("tools: {default: ask, allow: {tool: builtin:write, path: src/**}, deny: {tool: builtin:write, path: .env}}")).For(policy.Subject{})
	for path, want := range map[string]verdict.Effect{
		"src/new/main.go": verdict.Allow, "src/same": verdict.Allow, "src/out/new": verdict.Ask,
		"src/secret": verdict.Deny, "src/far": verdict.Deny, "src/loop": verdict.Deny,
	} {
		call := tools.Call{Name: "builtin:write", Args: map[string]any{"path": path}, Cwd: filepath.Join(disk, "project")}
		require.Equal(t, verdict.Allow, view.DecideTool(call).Effect, path)
		call.FollowLinks = true
		require.Equal(t, want, view.DecideTool(call).Effect, path)
	}
}
