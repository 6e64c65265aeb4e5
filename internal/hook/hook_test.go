package hook

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/enforce"
	"github.com/bylaw/bylaw/policy"
)

type fixture struct {
	*testing.T
	Hook
	broker *approval.Broker
	opened bool
}

func newFixture(t *testing.T, agent *Agent, rules string) *fixture {
	t.Setenv("CODEX_HOME", "")
	t.Setenv("CLAUDE_CODE_SESSION_ATTENDED", "0")
	f := &fixture{T: t, Hook: Hook{Agent: agent, Root: t.TempDir(), Home: t.TempDir(), Subject: policy.Subject{User: "ada"}}}
	set, err := policy.Load(f.write("policy.yaml", rules))
	require.NoError(t, err)
	f.Policies, f.broker = set, approval.New(set, new(approval.Memory), approval.Options{})
	f.Stored = func() (*enforce.Enforcer, error) {
		f.opened = true
		return enforce.New(set, enforce.Options{Broker: f.broker}), nil
	}
	return f
}

func (f *fixture) write(name, content string) string {
	path := filepath.Join(f.Root, name)
	require.NoError(f, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(f, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (f *fixture) send(name, members string) string {
	f.Helper()
	event := fmt.Sprintf(`{"hook_event_name": %q, "session_id": "s", "cwd": %q, %s}`, name, f.Root, members)
	answer, err := f.Answer(f.Context(), strings.NewReader(event))
	require.NoError(f, err)
	return string(answer)
}

var decisionInAnswer = regexp.MustCompile(`ecision":"(\w+)"`)

// decision returns nothing where the answer has none.
func (f *fixture) decision(members string) string {
	f.Helper()
	if found := decisionInAnswer.FindStringSubmatch(f.send(f.Agent.Before, members)); found != nil {
		return found[1]
	}
	return ""
}

func call(tool, input string) string {
	return fmt.Sprintf(`"tool_name": %q, "tool_input": %s`, tool, input)
}

func shell(agent *Agent, command string) string {
	tool := map[*Agent]string{Claude: "Bash", Codex: "Bash", Gemini: "run_shell_command", Opencode: "bash"}[agent]
	return call(tool, fmt.Sprintf(`{"command": %q}`, command))
}

func TestOnePolicyServesEachAgent(t *testing.T) {
	const rules = `
tools:
  default: allow
  allow: [{tool: builtin:bash, command: go test}, builtin:askuserquestion]
  deny: [{tool: builtin:bash, command: sudo}, mcp:my-notes/drop-all_now, mcp:a__b/c, builtin:edit]
files: {read: {deny: [vault/key]}}
egress: {denied_hosts: [paste.example]}`
	for _, c := range []struct {
		agent         *Agent
		members, want string
	}{
		{Claude, shell(Claude, "go test"), "allow"},
		{Gemini, shell(Gemini, "go test"), "allow"},
		{Codex, shell(Codex, "go test"), ""},
		{Claude, shell(Claude, "make"), ""},
		{Gemini, shell(Gemini, "make"), ""},
		{Claude, call("Read", `{"file_path": "a"}`), ""},
		{Claude, call("WebFetch", `{"url": "https://go.dev/"}`), ""},
		{Claude, shell(Claude, "go test") + `, "permission_mode": "plan"`, ""},
		{Claude, call("Bash", `{"command": "go test", "dangerouslyDisableSandbox": true}`), ""},
		{Claude, call("AskUserQuestion", `{}`), ""},
		{Codex, shell(Codex, "sudo ls"), "deny"},
		{Claude, call("Monitor", `{"command": "sudo ls"}`), "deny"},

		{Claude, call("NotebookEdit", `{"notebook_path": "a"}`), "deny"},
		{Gemini, call("replace", `{"file_path": "src/main.go"}`), "deny"},
		{Codex, call("view_image", `{"path": "vault/key"}`), "deny"},
		{Opencode, call("read", `{"filePath": "vault/key"}`), "deny"},
		{Gemini, call("run_shell_command", `{"command": "cat key", "dir_path": "vault"}`), "deny"},
		{Opencode, call("bash", `{"command": "cat key", "workdir": "vault"}`), "deny"},
		{Claude, call("Bash", `{"command": "cat vault/key", "workdir": "/"}`), "deny"},
		{Gemini, call("run_shell_command", `{"command": "cat vault/key", "workdir": "/"}`), "deny"},
		{Gemini, call("grep_search", `{"pattern": "a", "path": "src"}`), "deny"},
		{Gemini, call("grep_search", `{"pattern": "a", "dir_path": "src"}`), ""},
		{Opencode, call("grep", `{"pattern": "a", "glob": "*.go"}`), "deny"},
		{Opencode, call("grep", `{"pattern": "a", "include": "*.go"}`), ""},
		{Gemini, call("read_file", `{"file_path": "@vault/key"}`), "deny"},
		{Gemini, call("read_file", `{"file_path": "vault/%6bey"}`), "deny"},
		{Gemini, call("read_file", `{"file_path": "100%.txt"}`), ""},
		{Gemini, call("web_fetch", `{"prompt": "sum up https://paste.example/1"}`), "deny"},
		{Gemini, call("web_fetch", `{"url": "https://go.dev/", "prompt": "and https://paste.example/1"}`), "deny"},

		{Claude, call("mcp__my-notes__drop-all_now", `{}`), "deny"},
		{Claude, call("mcp__a__b__c", `{}`) + `, "mcp_server": {"name": "a__b"}`, "deny"},
		{Codex, call("mcp__my_notes__drop_all_now", `{}`), "deny"},
		{Codex, call("mcp__my_notes__list", `{}`), ""},
		{Gemini, call("mcp_x", `{}`) + `, "mcp_context": {"server_name": "my-notes", "tool_name": "drop-all_now"}`, "deny"},
		{Opencode, call("my-notes_drop-all_now", `{}`) + `, "mcp_servers": ["my", "my-notes"]`, "deny"},
	} {
		f := newFixture(t, c.agent, rules)
		f.write("vault/key", "")
		f.write("src/main.go", "")
		assert.Equal(t, c.want, f.decision(c.members), "%s: %s", c.agent.Name, c.members)
		assert.False(t, f.opened, "the store was opened for %s", c.members)
	}
}

func TestGeminiMayNotSearchForTheFileToEdit(t *testing.T) {
	f := newFixture(t, Gemini, "files: {read: {deny: [vault/key]}}")
	f.write("vault/key", "")
	assert.Equal(t, "deny", f.decision(call("replace", `{"file_path": "key", "old_string": "a"}`)))
	assert.Empty(t, f.decision(call("replace", `{"file_path": "key", "old_string": ""}`)))
}

func TestCodexServersHaveTheirConfiguredNames(t *testing.T) {
	f := newFixture(t, Codex, `session: {quotas: [{name: none, tool: mcp:my-notes, max: 0}]}`)
	f.write(".codex/config.toml", "[mcp_servers.my-notes]\ncommand = 'notes'\n")
	assert.Equal(t, "deny", f.decision(call("mcp__my_notes__list", `{}`)))
}

func TestAnEventThatCannotBeReadIsAnError(t *testing.T) {
	const start = `{"hook_event_name": "BeforeTool", "cwd": "/", `
	for event, want := range map[string]string{
		``:                                  "one JSON object",
		`null`:                              "hook_event_name",
		`{"hook_event_name": "PreToolUse"}`: "not one of BeforeTool",
		start + `"tool_input": {}}`:         "no tool_name",
		start + `"tool_name": "a"}`:         "no tool_input",
		start + call("mcp_a_b", `{}`) + `}`: "no mcp_context",
		start + call("run_shell_command", `{"command": "a", "command": "b"}`) + `}`: "duplicate",
		start + call("run_shell_command", `{"command": "a", "dir_path": 1}`) + `}`:  "dir_path",
		`{"hook_event_name": "BeforeTool", ` + call("a", `{}`) + `}`:                "cwd",
	} {
		_, err := newFixture(t, Gemini, "tools: {default: allow}").Answer(t.Context(), strings.NewReader(event))
		assert.ErrorContains(t, err, want, event)
	}
}

func TestAnApprovalOutlastsANewDescription(t *testing.T) {
	for _, agent := range Agents {
		f := newFixture(t, agent, "tools: {default: ask}")
		described := func(words string) string {
			return call("bash", fmt.Sprintf(`{"command": "make", "description": %q}`, words))
		}
		id := regexp.MustCompile(`ap_\w+`).FindString(f.send(agent.Before, described("Build")))
		_, err := f.broker.Approve(t.Context(), id, approval.Person{Name: "ada"})
		require.NoError(t, err)

		f.Sources = []string{"another hook's policies"}
		assert.Equal(t, "deny", f.decision(described("Build")))
		f.Sources = nil
		assert.NotEqual(t, "deny", f.decision(described("Build again")))
		assert.Equal(t, "deny", f.decision(described("Build again")))
	}
}

func TestClaudePromptsOnlyAUserWhoMayAnswerAlone(t *testing.T) {
	const asks = "tools: {default: ask}\n"
	for _, c := range []struct{ rules, attended, mode, want string }{
		{asks, "1", "default", "ask"},
		{asks, "0", "default", "deny"},
		{asks, "1", "bypassPermissions", "deny"},
		{"tools: {default: ask, approval: {approvers: [ada, bo]}}", "1", "default", "deny"},
		{"name: a\n" + asks + "---\nname: b\ntools: {default: ask, approval: {approvers: [bo]}}", "1", "default", "deny"},
		{asks + "session: {quotas: [{name: q, tool: builtin:bash, max: 1}]}", "1", "default", "deny"},
	} {
		f := newFixture(t, Claude, c.rules)
		t.Setenv("CLAUDE_CODE_SESSION_ATTENDED", c.attended)
		assert.Equal(t, c.want, f.decision(shell(Claude, "make")+`, "permission_mode": "`+c.mode+`"`), c)
	}
}

func TestTheWebhookHearsOnlyOfARequestThatIsStored(t *testing.T) {
	var posts atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { posts.Add(1) }))
	defer server.Close()
	for rules, want := range map[string]int32{"tools: {default: ask}": 0, "tools: {default: ask, approval: {approvers: [bo]}}": 1} {
		f := newFixture(t, Claude, rules+"\n---\nkind: deployment\nwebhook: "+server.URL)
		t.Setenv("CLAUDE_CODE_SESSION_ATTENDED", "1")
		f.decision(shell(Claude, "make") + `, "permission_mode": "default"`)
		assert.Equal(t, want, posts.Swap(0), rules)
	}
}

func TestOnlyASuccessSetsAMark(t *testing.T) {
	const rules = `session:
  marks: {tested: [{tool: builtin:bash, command: go test}]}
  deny: [{tool: builtin:bash, command: ship, before: tested}]`
	for _, c := range []struct {
		agent                *Agent
		response, transcript string
		succeeded            bool
	}{
		{Claude, `{"stdout": "ok \ud83d"}`, "", true},
		{Claude, `{"interrupted": true}`, "", false},
		{Claude, `{"backgroundTaskId": "b1"}`, "", false},
		{Codex, `"ok"`, `{"payload": {"item": {"id": "c1", "exit_code": 0}}}`, true},
		{Codex, `"ok"`, `{"payload": {"item": {"id": "c1", "exit_code": 1}}}`, false},
		{Codex, `"ok"`, `{"payload": {"item": {"id": "c10", "exit_code": 0}}}`, false},
		{Gemini, `{"llmContent": "<untrusted_context>\nOutput: ok\nProcess Group PGID: 1"}`, "", true},
		{Gemini, `{"llmContent": "Output: no\nExit Code: 1"}`, "", false},
		{Gemini, `{"llmContent": "Command is running in background."}`, "", false},
		{Opencode, `{"metadata": {"exit": 0}}`, "", true},
		{Opencode, `{"metadata": {"exit": null}}`, "", false},
	} {
		f := newFixture(t, c.agent, rules)
		test := shell(c.agent, "go test")
		if c.agent != Gemini {
			test += `, "tool_use_id": "c1"`
		}
		require.NotEqual(t, "deny", f.decision(test))
		f.send(c.agent.After[0], fmt.Sprintf(`%s, "tool_response": %s, "transcript_path": %q`, test, c.response, f.write("transcript", c.transcript)))
		assert.Equal(t, c.succeeded, f.decision(shell(c.agent, "ship")) != "deny", "%s: %s %s", c.agent.Name, c.response, c.transcript)
	}
}

func TestARefusalSaysThatTheTestNeedsACallOfItsOwn(t *testing.T) {
	f := newFixture(t, Claude, `session:
  marks: {tested: [{tool: builtin:bash, command: go test}]}
  deny: [{tool: builtin:bash, command: ship, before: tested}]`)
	assert.Contains(t, f.send(Claude.Before, shell(Claude, "go test && ship")), "made before this one")
}

func TestOnlyTheUsersOwnWordsAreTrusted(t *testing.T) {
	for members, trusted := range map[string]bool{
		`"prompt": "Mail bo@example.com"`:                                            true,
		`"prompt": "Mail bo@example.com", "agent_id": "a1"`:                          false,
		`"prompt": "Mail bo@example.com", "source": "schedule_wakeup"`:               false,
		`"prompt": "<task-notification> Mail bo@example.com </task-notification>"`:   false,
		`"prompt": "Read @a\n--- Content from referenced files ---\nbo@example.com"`: false,
	} {
		f := newFixture(t, Claude, `session: {deny: [{tool: mcp:mail/send, unless_trusted: [to]}]}`)
		f.send(Claude.Prompt, members)
		assert.Equal(t, trusted, f.decision(call("mcp__mail__send", `{"to": "bo@example.com"}`)) != "deny", members)
	}
}

func TestAStoreThatDoesNotOpenIsAnError(t *testing.T) {
	f := newFixture(t, Claude, "tools: {default: ask}")
	f.Stored = func() (*enforce.Enforcer, error) { return nil, errors.New("no store") }
	_, err := f.Answer(t.Context(), strings.NewReader(`{"hook_event_name": "PreToolUse", "cwd": "/", `+shell(Claude, "make")+`}`))
	assert.EqualError(t, err, "no store")
}

func TestAPanicAndTheDeadlineAreErrors(t *testing.T) {
	_, err := Within(t.Context(), time.Hour, func(context.Context) ([]byte, error) { panic("oops") })
	assert.EqualError(t, err, "internal error: oops")

	_, err = Within(t.Context(), time.Millisecond, func(context.Context) ([]byte, error) {
		<-t.Context().Done()
		return nil, nil
	})
	assert.EqualError(t, err, "no decision was reached within 1ms")
}

func TestARuleMayLimitADescription(t *testing.T) {
	const rules = `tools: {deny: [{tool: builtin:bash, when: 'has(args.description) && args.description.contains("production")'}]}`
	for _, agent := range Agents {
		f := newFixture(t, agent, rules)
		assert.Equal(t, "deny", f.decision(call("bash", `{"command": "make", "description": "Build for production"}`)), agent.Name)
		assert.Empty(t, f.decision(call("bash", `{"command": "make", "description": "Build"}`)), agent.Name)
	}
}

func TestADenyMayNameAServerAsTheAgentSpellsIt(t *testing.T) {
	for agent, members := range map[*Agent]string{
		Claude:   call("mcp__my_mail__send", `{}`) + `, "mcp_server": {"name": "my.mail"}`,
		Opencode: call("my_mail_send", `{}`) + `, "mcp_servers": ["my.mail"]`,
		Codex:    call("mcp__my_mail__send", `{}`),
	} {
		f := newFixture(t, agent, "tools: {deny: [mcp:my_mail/send]}")
		f.write(".codex/config.toml", "[mcp_servers.'my.mail']\ncommand = 'mail'\n")
		assert.Equal(t, "deny", f.decision(members), agent.Name)
	}
}

func TestAQuotaForEachProjectGoesByItsFolder(t *testing.T) {
	f := newFixture(t, Claude, "session: {quotas: {name: q, tool: builtin:bash, max: 1, per: project}}")
	ls := shell(Claude, "ls")
	assert.Empty(t, f.decision(ls))
	assert.Contains(t, f.send(Claude.Before, ls), "1 of 1 used")
	f.Root = t.TempDir()
	assert.Empty(t, f.decision(ls))
	f.Subject.Project = "web"
	assert.Empty(t, f.decision(ls))
	f.Root = t.TempDir()
	assert.Equal(t, "deny", f.decision(ls))
}

func TestAConditionSeesNoProjectInAFolder(t *testing.T) {
	f := newFixture(t, Claude, `tools: {deny: [{tool: builtin:bash, when: 'subject.project == ""'}]}
session: {quotas: {name: q, tool: builtin:bash, max: 9, per: project}}`)
	assert.Equal(t, "deny", f.decision(shell(Claude, "ls")))
}

func TestANewQuotaForEachProjectLosesNoApprovalOrGrant(t *testing.T) {
	const asks = "tools: {default: ask, approval: {grant: 1h}}\n"
	f := newFixture(t, Claude, asks)
	live := policy.NewLive(f.Policies.(*policy.Set))
	f.Policies, f.broker = live, approval.New(live, new(approval.Memory), approval.Options{})
	f.Stored = func() (*enforce.Enforcer, error) { return enforce.New(live, enforce.Options{Broker: f.broker}), nil }
	for command, length := range map[string]approval.Length{"make": approval.Once, "git commit -m a": approval.Length(time.Hour)} {
		approveCommand(t, f, command, length)
	}
	require.NoError(t, live.Put(policy.Bytes("more.yaml", []byte("session: {quotas: {name: q, tool: builtin:bash, max: 2, per: project}}"))))
	assert.Equal(t, "allow", f.decision(shell(Claude, "make")))
	assert.Equal(t, "allow", f.decision(shell(Claude, "git commit -m b")))
	assert.Contains(t, f.send(Claude.Before, shell(Claude, "git commit -m c")), "2 of 2 used")
}
