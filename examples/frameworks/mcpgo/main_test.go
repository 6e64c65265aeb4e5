package main

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/policy"
)

// user answers each ask as soon as it is stored.
type user struct {
	broker *approval.Broker
	says   string
}

func (u *user) Notify(ctx context.Context, _ *approval.Request) error {
	_, err := u.broker.Reply(ctx, approval.Reply{By: approval.Person{Name: "ada"}, Text: u.says})
	return err
}

func connect(t *testing.T, rules string) (*server.MCPServer, *client.Client, *user) {
	set, err := policy.New(policy.Bytes("shop.yaml", []byte(rules)))
	require.NoError(t, err)
	ada := &user{}
	ada.broker = approval.New(set, new(approval.Memory), approval.Options{Notifier: ada})
	shop := newShop(set, ada.broker)
	session, err := client.NewInProcessClient(shop)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, session.Close()) })
	require.NoError(t, session.Start(t.Context()))
	_, err = session.Initialize(t.Context(), mcp.InitializeRequest{})
	require.NoError(t, err)
	return shop, session, ada
}

func TestADeniedToolIsHidden(t *testing.T) {
	_, session, _ := connect(t, rules)
	list, err := session.ListTools(t.Context(), mcp.ListToolsRequest{})
	require.NoError(t, err)
	require.Len(t, list.Tools, 1)
	require.Equal(t, "refund", list.Tools[0].Name)

	_, err = session.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "close_account"}})
	require.ErrorContains(t, err, "not found")
}

func TestEachCallIsDecided(t *testing.T) {
	_, session, ada := connect(t, rules)
	for _, step := range []struct {
		arguments, answer, want string
		refused                 bool
	}{
		{`{"amount": 20}`, "no", "refunded 20", false},
		{`{"amount": 200}`, "yes", "refunded 200", false},
		{`{"amount": 200}`, "no", "ada refused it", true},
		{`{"amount": 900}`, "yes", "Refunds over 500 go through finance.", true},
		{`{"amount": 20, "amount": 900}`, "yes", "Refunds over 500 go through finance.", true},
	} {
		ada.says = step.answer
		result, err := session.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "refund", Arguments: json.RawMessage(step.arguments)}})
		require.NoError(t, err)
		require.Contains(t, mcp.GetTextFromContent(result.Content[0]), step.want)
		require.Equal(t, step.refused, result.IsError, step.arguments)
	}
}

func TestATaskCannotSkipItsApproval(t *testing.T) {
	shop, session, _ := connect(t, "tools: {default: ask}")
	shop.AddTaskTool(mcp.NewTool("export", mcp.WithTaskSupport(mcp.TaskSupportRequired)),
		func(context.Context, mcp.CallToolRequest) (*mcp.CreateTaskResult, error) {
			return &mcp.CreateTaskResult{}, nil
		})
	_, err := session.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "export", Task: &mcp.TaskParams{}}})
	require.ErrorContains(t, err, "'export' not found")
}
