package mcpguard_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/policy"
)

func TestADialogOffersAGrantOnlyWhereTermsPermitIt(t *testing.T) {
	const granting = "tools: {ask: [mcp:files/pay, {tool: mcp:files/write, approval: {grant: session}}]}"
	for name, hasBroker := range map[string]bool{"with a broker": true, "without": false} {
		t.Run(name, func(t *testing.T) {
			everywhere(t, func(w *world) {
				set, err := policy.New(policy.Bytes("p.yaml", []byte(granting)))
				require.NoError(w, err)
				w.live = policy.NewLive(set)
				// Guards that have no store share their memory, so each world has its own user.
				w.options.Subject.User = rand.Text()
				if !hasBroker {
					w.options.Broker = nil
				}
				w.clientOptions.ElicitationHandler = func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
					form, err := json.Marshal(r.Params.RequestedSchema)
					w.note(&w.dialogs, string(form))
					return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": true, "for": "session"}}, err
				}
				w.connect()
				for _, args := range []string{`{"a":1}`, `{"a":2}`} {
					require.Equal(w, "done", w.call("write", args))
					require.Equal(w, "done", w.call("pay", args))
				}
				forms := w.noted(&w.dialogs)
				require.Len(w, forms, 3)
				require.Contains(w, forms[0], `["once","15m","1h","session"]`)
				require.Contains(w, forms[0], `"required":["approve"]`)
				require.NotContains(w, forms[1], `"for"`)
			})
		})
	}
}
