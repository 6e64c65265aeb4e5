package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTheGatewayGuardsTheReferenceFilesystemServer(t *testing.T) {
	modules := os.Getenv("BYLAW_NODE_MODULES")
	if modules == "" {
		t.Skip("the TypeScript client and the filesystem server are not at hand: set BYLAW_NODE_MODULES to a node_modules with both, as .ci/run does")
	}
	script, err := filepath.Abs("../../testdata/mcp/filesystem.cjs")
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "node", script)
	cmd.Dir, cmd.WaitDelay = t.TempDir(), 5*time.Second
	cmd.Env = append(cmd.Environ(), "NODE_PATH="+modules)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	require.Contains(t, string(out), "all held")
	require.Contains(t, string(out), "Filesystem Server running on stdio", "the server's standard error passes on")
}
