package hook

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/approval"
)

func TestARuleMayUseAnotherNameOfTheTool(t *testing.T) {
	const askForPush = "default: deny, allow: [builtin:bash], ask: [{tool: builtin:shell, command: git push}]"
	const resource = `{"server": "wiki", "uri": "wiki://hr/pay"}`
	fetch := call("WebFetch", `{"url": "https://go.dev/"}`)
	for _, c := range []struct {
		agent          *Agent
		rules, members string
		want           string
	}{
		{Claude, "deny: [builtin:WebFetch]", fetch, "deny"},
		{Gemini, "deny: [builtin:webfetch]", call("web_fetch", `{"prompt": "https://go.dev/"}`), "deny"},
		{Claude, "deny: [{tool: builtin:webfetch, host: go.dev}]", fetch, "deny"},
		{Claude, "deny: [{tool: builtin:webfetch, host: example.com}]", fetch, ""},
		{Claude, "deny: [builtin:notebookedit]", call("NotebookEdit", `{"notebook_path": "a"}`), "deny"},
		{Claude, "deny: [builtin:notebookedit]", call("Edit", `{"file_path": "a"}`), ""},
		{Gemini, "ask: [builtin:run_shell_command]", shell(Gemini, "ls"), "deny"},
		{Codex, "deny: [{tool: builtin:shell, command: rm}]", shell(Codex, "ls && rm a"), "deny"},
		{Gemini, "deny: [builtin:websearch]", call("google_web_search", `{"query": "a"}`), "deny"},
		{Opencode, "deny: [builtin:agent]", call("task", `{}`), "deny"},
		{Claude, "deny: [builtin:task]", call("Agent", `{}`), "deny"},

		{Claude, "deny: [skill:deploy]", call("Skill", `{"skill": "/deploy"}`), "deny"},
		{Claude, "deny: [skill], allow: [skill:review]", call("Skill", `{"skill": "review"}`), ""},
		{Claude, "deny: [skill]", call("Skill", `{"skill": "a\u0000b"}`), "deny"},
		{Gemini, "deny: [skill:deploy]", call("activate_skill", `{"name": "deploy"}`), "deny"},
		{Opencode, "deny: [skill:deploy]", call("skill", `{"name": "deploy", "skill": "review"}`), "deny"},
		{Claude, "deny: [mcp:wiki]", call("ReadMcpResourceTool", resource), "deny"},
		{Claude, "deny: [mcp:plugin_hr_wiki]", call("ReadMcpResourceTool", `{"server": "plugin:hr:wiki"}`), "deny"},
		{Claude, "deny: [mcp:hr.wiki]", call("ReadMcpResourceTool", `{"server": "hr_wiki"}`), "deny"},
		{Claude, "deny: [mcp], allow: [mcp:hr.wiki]", call("ReadMcpResourceTool", `{"server": "hr.wiki"}`), ""},
		{Codex, "deny: [mcp:wiki/resources/read]", call("read_mcp_resource", resource), "deny"},
		{Codex, "deny: [mcp:mail]", call("read_mcp_resource", resource), ""},
		{Gemini, "deny: [mcp:mail]", call("read_mcp_resource", resource), "deny"},
		{Gemini, "deny: [mcp]", call("read_mcp_resource", resource), "deny"},
		{Gemini, "deny: [mcp:mail/send]", call("read_mcp_resource", resource), ""},

		// A stricter default for the rest of the line hides no rule.
		{Claude, askForPush, shell(Claude, "git push; ls"), "deny"},
		{Claude, askForPush, shell(Claude, `git "$verb"`), "deny"},
		{Claude, askForPush, shell(Claude, "ls"), "allow"},
		{Gemini, "default: deny, allow: [builtin:read_many_files], ask: [{tool: builtin:read, when: args.limit > 9}]", call("read_many_files", `{"include": ["a"]}`), "deny"},
		{Claude, "deny: [{tool: builtin:shell, command: rm}]", call("PowerShell", `{"command": "Remove-Item a"}`), "deny"},

		// Another name never loosens an answer, and meets no default.
		{Claude, "default: deny, allow: [builtin:webfetch]", fetch, "deny"},
		{Claude, "default: deny, allow: [builtin:fetch]", fetch, "allow"},
		{Claude, "deny: [builtin], allow: [builtin:fetch]", fetch, "allow"},
	} {
		f := newFixture(t, c.agent, "tools: {"+c.rules+"}")
		assert.Equal(t, c.want, f.decision(c.members), "%s: %s under %s", c.agent.Name, c.members, c.rules)
	}
}

func TestSessionRulesHoldUnderEachNameAtOnce(t *testing.T) {
	f := newFixture(t, Claude, `session:
  quotas:
    - {name: pages, tool: [builtin:fetch, builtin:webfetch], max: 2}
    - {name: pushes, tool: builtin:shell, command: git push, max: 1}
  marks: {web: builtin:webfetch}
  deny: [{tool: skill:deploy, after: web}]`)
	fetch, deploy := call("WebFetch", `{"url": "https://go.dev/"}`), call("Skill", `{"skill": "deploy"}`)
	var got []string
	for _, members := range []string{deploy, fetch, deploy, fetch, fetch, shell(Claude, "git push; git push"), shell(Claude, "git push")} {
		got = append(got, f.decision(members))
	}
	assert.Equal(t, []string{"", "", "deny", "", "deny", "deny", ""}, got)
}

var requestID = regexp.MustCompile(`ap_\w+`)

func TestAnAskUnderAnotherNameKeepsItsTerms(t *testing.T) {
	f := newFixture(t, Claude, "tools: {ask: [builtin:fetch, {tool: builtin:webfetch, approval: {approvers: [bo]}}]}")
	fetch := call("WebFetch", `{"url": "https://go.dev/"}`)
	id := requestID.FindString(f.send(Claude.Before, fetch))
	for _, name := range []string{"ada", "bo"} {
		require.Equal(t, "deny", f.decision(fetch))
		_, err := f.broker.Approve(t.Context(), id, approval.Person{Name: name})
		require.NoError(t, err)
	}
	assert.Equal(t, "allow", f.decision(fetch))
}

// approveCommand has Claude Code ask for a command, which a person then approves for some length.
func approveCommand(t *testing.T, f *fixture, command string, length approval.Length) {
	id := requestID.FindString(f.send(Claude.Before, shell(Claude, command)))
	_, err := f.broker.ApproveFor(t.Context(), id, approval.Person{Name: "ada"}, length)
	require.NoError(t, err)
}

func TestAGrantSparesTheAgentsPrompt(t *testing.T) {
	f := newFixture(t, Claude, "tools: {default: ask, approval: {grant: session}}")
	approveCommand(t, f, "git commit -m a", approval.ForSession)
	assert.Equal(t, "allow", f.decision(shell(Claude, "git commit -m b")))
}

func TestADefaultForPartOfACallLeavesTheAgentsPrompt(t *testing.T) {
	f := newFixture(t, Claude, `tools:
  default: allow
  allow: [{tool: builtin:bash, command: ls}, {tool: mcp:disk/move, path: tmp/**}]
  ask: [{tool: builtin:bash, command: git commit}]
  approval: {grant: session}`)
	approveCommand(t, f, "git commit -m a", approval.ForSession)
	for members, want := range map[string]string{
		shell(Claude, "ls && git commit -m b"):                                 "allow",
		shell(Claude, "timeout 5 ls"):                                          "allow",
		shell(Claude, "ls && rm -r data"):                                      "",
		shell(Claude, "git commit -m b && rm -r data"):                         "",
		call("mcp__disk__move", `{"source": "tmp/a", "destination": "tmp/b"}`): "allow",
		call("mcp__disk__move", `{"source": "tmp/a", "destination": "b"}`):     "",
	} {
		assert.Equal(t, want, f.decision(members), members)
	}
	f = newFixture(t, Claude, "{kind: preferences, scope: {agent: claude, user: ada}, tools: {allow: [{tool: builtin:bash, command: ls}]}}")
	assert.Equal(t, "allow", f.decision(shell(Claude, "ls")))
	assert.Empty(t, f.decision(shell(Claude, "ls && rm -r data")))
}

func TestAGrantUnderAnotherNameGoesCommandByCommand(t *testing.T) {
	f := newFixture(t, Claude, "tools: {ask: [{tool: builtin:shell, command: [git push, rm]}], approval: {grant: session}}")
	approveCommand(t, f, "git push", approval.ForSession)
	assert.Equal(t, "allow", f.decision(shell(Claude, "git push")))
	assert.Empty(t, f.decision(shell(Claude, "git push; ls")))
	assert.Equal(t, "deny", f.decision(shell(Claude, "git push; rm a")))
}

func TestAnApprovalIsNotForAnotherToolOfTheSameName(t *testing.T) {
	f := newFixture(t, Claude, "tools: {ask: [builtin:bash, builtin:monitor]}")
	id := requestID.FindString(f.send(Claude.Before, shell(Claude, "make")))
	_, err := f.broker.Approve(t.Context(), id, approval.Person{Name: "ada"})
	require.NoError(t, err)
	assert.Equal(t, "deny", f.decision(call("Monitor", `{"command": "make"}`)))
	assert.Equal(t, "allow", f.decision(shell(Claude, "make")))
}

func TestAPathRuleReadsEachAgentsArgument(t *testing.T) {
	const rules = "tools: {default: deny, allow: [{tool: [builtin:edit, builtin:ls], path: src/**}]}"
	for _, c := range []struct {
		agent         *Agent
		members, want string
	}{
		{Opencode, call("edit", `{"filePath": "src/a"}`), "allow"},
		{Opencode, call("edit", `{"filePath": "Makefile", "path": "src/a"}`), "deny"},
		{Claude, call("NotebookEdit", `{"notebook_path": "src/a"}`), "allow"},
		{Gemini, call("list_directory", `{"dir_path": "src/a"}`), "allow"},
		{Gemini, call("list_directory", `{"dir_path": "/etc", "path": "src/a"}`), "deny"},
	} {
		assert.Equal(t, c.want, newFixture(t, c.agent, rules).decision(c.members), c.members)
	}
}
