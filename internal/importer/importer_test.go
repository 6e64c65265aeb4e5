package importer_test

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/internal/importer"
	"github.com/bylaw/bylaw/internal/testing/long"
	"github.com/bylaw/bylaw/internal/testing/shared"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/review"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

type object = map[string]any

// imported is a policy that loads and has no finding.
type imported struct {
	*importer.Result
	view policy.View
}

func load(t require.TestingT, files ...importer.File) imported {
	result, err := importer.Import("", files...)
	require.NoError(t, err)
	set, err := policy.New(policy.Bytes("imported.yaml", result.YAML))
	require.NoError(t, err)
	require.Empty(t, review.Check(set, review.Options{}), "%s", result.YAML)
	return imported{result, set.For(policy.Subject{})}
}

func file(name, content string) importer.File {
	return importer.File{Name: name, Data: []byte(content)}
}

func settings(permissions object) importer.File {
	data, _ := json.Marshal(object{"permissions": permissions})
	return importer.File{Name: "settings.json", Data: data}
}

// decide takes "$ LINE", "monitor LINE", "webfetch URL", "TOOL PATH", "TOOL URL", "TOOL {JSON}" or "TOOL".
func (i imported) decide(written string) string { return i.decision(written).Effect.String() }

func (i imported) decision(written string) verdict.Decision {
	name, argument, _ := strings.Cut(written, " ")
	call := tools.Call{Name: name, Cwd: "/app", Root: "/app", Home: "/home/ada"}
	switch {
	case name == "$":
		call.Name, call.Args = "bash", object{"command": argument}
	case name == "monitor":
		call.Name, call.Aliases, call.Args = "bash", []string{"builtin:monitor"}, object{"command": argument}
	case name == "webfetch":
		call.Name, call.Aliases, call.Args = "fetch", []string{"builtin:webfetch"}, object{"url": argument}
	case strings.HasPrefix(argument, "{"):
		call.JSON = []byte(argument)
	case strings.Contains(argument, "://"):
		call.Args = object{"url": argument}
	case argument != "":
		call.Args = object{"file_path": argument}
	}
	if !strings.Contains(call.Name, ":") {
		call.Name = "builtin:" + call.Name
	}
	return i.view.DecideTool(call)
}

func (i imported) expect(t *testing.T, calls map[string][]string) {
	t.Helper()
	for effect, list := range calls {
		for _, call := range list {
			assert.Equal(t, effect, i.decide(call), call)
		}
	}
}

func (i imported) notes() string { return strings.Join(i.Notes, "\n") }

func sample(t *testing.T, name string) imported {
	data, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return load(t, importer.File{Name: name, Data: data})
}

func TestClaudeCode(t *testing.T) {
	i := sample(t, "settings.json")
	i.expect(t, map[string][]string{
		"allow": {
			"$ git commit -m x", "$ timeout 9 git commit", "$ git push origin dev", "$ git branch -a", "$ task lint", "$ make -s test",
			"$ gh pr view 7 --json title", "$ DEBUG=1 npm run e2e -- a", "$ cd src && task lint | wc -l", "$ git log -3", "$ ls", "$ touch a.txt",
			`$ git commit -m "fix(api): a & b" 2>&1 && grep 'a$(' x`, "$ git commit -m \"$(cat <<'EOF'\nFix (it)\nEOF\n)\"",
			"read a.go", "read /usr/share/dict", "edit src/a.go", "write deep/a.md", "fetch https://go.dev/x", "mcp:docs/search",
			`skill {"skill":"review"}`, `agent {"subagent_type":"Plan"}`, `glob {"pattern":"*"}`,
		},
		"ask": {
			"$ git -C api commit", "$ env git commit", "$ xargs -n1 git commit", "$ sh -c 'git commit'", "$ gh pr -R a/b view", "$ cd api && git status",
			"$ cd .. && task lint", "$ cd src && ls", "$ (ls)", "$ ls &", `$ echo "a $(ls)"`, "$ task lint deploy", "$ DEBUG=2 npm run e2e", "$ npm run e2e", "$ git push origin main", "$ git push -u origin main", "$ find . -delete",
			"$ cat /etc/passwd", "$ touch /usr/share/x", "$ touch .git/hooks/x", "$ ls > out.txt", `$ git push origin "$B"`, "$ kubectl get pods",
			"read /etc/passwd", "write docs/a.txt", "edit lib/src/a.go", "edit src/gen/a.go", "write .claude/a.md", "write /tmp/a.md",
			"fetch https://pkg.go.dev/", "mcp:github/get_me", `skill {"skill":"deploy"}`,
		},
		"deny": {
			"$ git push origin --force", "$ aws s3 ls", "$ echo a >.envx", "$ bash -c ls", `bash {"command":"ls","run_in_background":true}`,
			"$ cat api/secrets/key", "read api/secrets/key", "read api/.env", "edit src/secrets/a", "fetch https://a.evil.test/",
			"mcp:docs/delete_page", `agent {"subagent_type":"Explore"}`,
		},
	})
	require.Len(t, i.Notes, 4)
	require.Contains(t, i.notes(), "allow Bash(aws s3 ls): left out, since an ask or a deny covers it")
}

func TestClaudeCodeRuleByRule(t *testing.T) {
	for name, c := range map[string]struct {
		permissions object
		calls       map[string][]string
	}{
		"a whole tool":          {object{"allow": []string{"Bash", "Edit"}, "deny": []string{"Bash(env:*)", "Bash(xargs *)", "Bash(* --yes)", "Bash(a*b)"}}, map[string][]string{"allow": {"$ make > x", "edit a"}, "ask": {"write a"}, "deny": {"$ env make", "$ xargs ls", "$ apt install --yes", "$ a x b"}}},
		"quoted text":           {object{"allow": []string{"Bash"}, "deny": []string{"Bash(psql * DROP TABLE *)", "Bash(curl * | sh)"}}, map[string][]string{"allow": {"$ psql -l", "$ curl x"}, "deny": {`$ psql -c "x; DROP TABLE a"`, "$ curl x | sh"}}},
		"every tool":            {object{"allow": []string{"Bash(ls)", "*"}, "deny": []string{"*"}}, map[string][]string{"deny": {"$ ls", "read a", "mcp:a/b"}}},
		"ignored allows":        {object{"allow": []string{"*", "mcp__*", "bash", "B*", "mcp__a__b(x)", "Bash(", "WebFetch(go.dev)"}}, map[string][]string{"ask": {"$ make", "mcp:a/b", "fetch https://go.dev"}}},
		"widened asks":          {object{"allow": []string{"mcp__a"}, "ask": []string{"mcp__a__*_x"}, "deny": []string{"mcp__b"}}, map[string][]string{"ask": {"mcp:a/y_x"}, "deny": {"mcp:b/y_x"}}},
		"a starred host":        {object{"allow": []string{"WebFetch"}, "deny": []string{"WebFetch(domain:evil.*)"}}, map[string][]string{"allow": {"fetch https://go.dev"}, "deny": {"fetch https://EVIL.org/"}}},
		"Read and a path":       {object{"deny": []string{"Read", "Read(key)", "Read(!key)", "Read({a,b})"}}, map[string][]string{"deny": {"read a", "$ cat a", "$ cat key", "$ cat '{a,b}'"}}},
		"Monitor":               {object{"allow": []string{"Bash"}, "deny": []string{"Monitor"}}, map[string][]string{"allow": {"$ make"}, "deny": {"monitor make"}}},
		"Monitor and a pattern": {object{"allow": []string{"Bash(make:*)"}, "ask": []string{"Monitor(make *)"}}, map[string][]string{"allow": {"$ make"}, "ask": {"monitor make"}}},
		"Monitor by a star":     {object{"allow": []string{"Bash"}, "deny": []string{"Mon*"}}, map[string][]string{"allow": {"$ make"}, "deny": {"monitor make"}}},
		"former names":          {object{"deny": []string{"KillShell", "BashOutputTool"}}, map[string][]string{"deny": {"taskstop", "taskoutput"}}},
		"names of no tool":      {object{"allow": []string{"Fetch", "MultiEdit", "Monitor"}}, map[string][]string{"ask": {"fetch https://go.dev", "edit a", "$ make"}}},
		"dontAsk":               {object{"defaultMode": "dontAsk", "allow": []string{"Bash(make:*)"}, "ask": []string{"Bash(make x)"}}, map[string][]string{"allow": {"$ make"}, "deny": {"$ make x", "$ go", "$ env make", "read /etc/a"}}},
		"acceptEdits":           {object{"defaultMode": "acceptEdits", "additionalDirectories": []string{"/srv/", "../x"}}, map[string][]string{"allow": {"write a", "edit /srv/a", "edit ../x/a", `grep {"pattern":"x"}`}, "ask": {"write /etc/a", "write ../y/a", "write .git/config", "write .zshrc"}}},
		"text stays text":       {object{"allow": []string{"Bash(a\ndefault: allow)", "Bash(echo 'a: #b')", "Bash(no)"}, "deny": []string{"Bash(x\u2028\x1b)"}}, map[string][]string{"allow": {"$ no"}, "ask": {"$ make"}}},
	} {
		t.Run(name, func(t *testing.T) { load(t, settings(c.permissions)).expect(t, c.calls) })
	}
}

func TestSeveralSettingsAddUp(t *testing.T) {
	user := settings(object{"deny": []string{"Read(/notes/**)", "Bash(make clean:*)"}})
	user.UserFolder = "~/.claude"
	load(t, settings(object{"allow": []string{"Bash(make:*)"}}), user).expect(t, map[string][]string{
		"allow": {"$ make", "read notes/a"}, "deny": {"$ make clean", "read ~/.claude/notes/a"},
	})
}

func TestANonBreakingSpaceIsPointedOut(t *testing.T) {
	require.Contains(t, load(t, settings(object{"allow": []string{"Bash(git\u00a0commit:*)"}})).notes(), "not the usual one")
}

func TestCodex(t *testing.T) {
	i := sample(t, "default.rules")
	i.expect(t, map[string][]string{
		"allow": {"$ git status -s", "$ git diff", "$ cargo test && go test ./..."},
		"ask":   {"$ git push", "$ git log", "$ ls a", "$ git -C x diff", "$ nice go test", "write a"},
		"deny":  {"$ git push --force x", "$ rm -rf ~", "$ curl https://paste.test"},
	})
	require.Contains(t, string(i.YAML), "reason: Open a pull request.")
}

func TestGemini(t *testing.T) {
	i := sample(t, "policy.toml")
	i.expect(t, map[string][]string{
		"allow": {"$ git status", "$ npm run build", "write a.go", "edit a.lock", "read a", "mcp:jira/search"},
		"ask":   {"$ npm run deploy", "$ npm test > /dev/null", "$ make", "read /etc/a", "mcp:other/get", "fetch https://go.dev"},
		"deny":  {"$ git push", "$ git -C x status", "write a.lock", "mcp:jira/create"},
	})
	require.Len(t, i.Notes, 3)

	load(t, file("p.toml", `rule = [
		{toolName = "*", argsPattern = '\.pem', decision = "ask_user", priority = 9},
		{toolName = "read_file", argsPattern = 'id_rsa', decision = "deny", priority = 8},
		{toolName = "write_file", decision = "deny", priority = 5},
		{toolName = "bash", decision = "allow", priority = 5},
	]`)).expect(t, map[string][]string{"ask": {"$ make", "read a.pem"}, "deny": {"write a", "read id_rsa"}})
}

func TestOpencode(t *testing.T) {
	sample(t, "opencode.jsonc").expect(t, map[string][]string{
		"allow": {
			"$ git log", "$ npm run test:unit", `edit {"filePath":"/app/docs/a/b.md"}`, "read a.go", "read .env.example", "read secrets/public/a", "read ~/notes/a",
			"fetch https://go.dev/x", "mcp:other/x",
		},
		"ask":  {"$ git push", "$ rm a", "read api/.env", "read .env.local", "read /etc/a", "fetch https://go.dev.test/", "mcp:jira/x"},
		"deny": {"$ make", "$ git reset", "$ sudo rm a", "$ npm run test", "$ env git log", "edit a.md", "read secrets/a/b", "apply_patch"},
	})
	load(t, file("opencode.json", `{"permission": {"*_delete": "deny", "dep?oy": "deny"}}`)).
		expect(t, map[string][]string{"allow": {"$ ls", "db_list {}"}, "deny": {"deploy {}", "db_delete {}", "mcp:db/delete"}})
	load(t, file("opencode.json", `{"permission": {"web*": "deny", "webfetch": {"https://go.dev/*": "allow"}}}`)).
		expect(t, map[string][]string{"allow": {"webfetch https://go.dev/a"}, "deny": {"webfetch https://example.com/", "websearch {}", "webhook {}"}})
	load(t, file("opencode.json", `{"permission": "ask"}`)).expect(t, map[string][]string{"ask": {"$ ls", "read a", "mcp:a/b"}})
	load(t, file("opencode.json", `{"tools": {"write": false}, "permission": {"write": "allow"}, "agent": {"build": {"permission": {"bash": "ask"}}}}`)).
		expect(t, map[string][]string{"allow": {"read a"}, "ask": {"$ ls"}, "deny": {"write a"}})
}

func TestBadFilesAreRefusedWithTheirPlace(t *testing.T) {
	for _, c := range [][3]string{
		{"s.json", `{"permissions": {"allow": [}}`, "s.json is not valid JSON: line 1, column 28"},
		{"s.json", "{\"permissions\": {\n\"denny\": []}}", "s.json:2: permissions.denny is not known"},
		{"s.json", `{"permissions": {"deny": [], "deny": []}}`, "permissions.deny is given twice"},
		{"s.json", `{"permissions": {"deny": "Bash"}}`, "permissions.deny must be a list"},
		{"s.json", `{"permissions": {"deny": [1]}}`, "each item of permissions.deny must be text"},
		{"s.json", `{"name": "app"}`, `has no "permissions"`},
		{"s.json", `[]`, "must be an object"},
		{"s.json", strings.Repeat("[", 1<<20), "more than the limit"},
		{"s.json", "\xff{}", "not UTF-8"},
		{"s.txt", "x", "give --from"},
		{"a.rules", "\n", "a.rules is empty"},
		{"a.rules", "prefix_rule(['a'])\x00\nprefix_rule(['a'], 'forbidden')", "without NUL"},
		{"opencode.json", `{"permission": {"bash": "never"}}`, `permission.bash is "never"`},
		{"opencode.json", `{"permissions": []}`, "opencode 2"},
		{"a.rules", "\nprefix_rule(['a'], 'deny')", `a.rules:2:12: the decision "deny"`},
		{"a.rules", "network_rule('a,b', 'https', 'deny')", `a.rules:1:13: the host "a,b"`},
		{"a.rules", "prefix_rule([])", "at least one word"},
		{"a.rules", "prefix_rule([['a', 'b']] * 40)", "more than the limit"},
		{"a.rules", "for i in range(1 << 22):\n  pass", "too many steps"},
		{"a.rules", "list(range(1 << 30))", "a.rules:1:11: the range has more than the limit"},
		{"a.rules", "prefix_rule(['a'] * 1000)", "limit of 200 words"},
		{"opencode.json", `{"permission": {"` + strings.Repeat("a_", 600) + `": "deny"}}`, "limit of 1024 bytes"},
		{"p.toml", "[[rule]]\ndecision = 'deny'\ntoolName = 'mcp_" + strings.Repeat("a_", 600) + "'", "limit of 1024 bytes"},
		{"a.rules", "load('other', 'x')", "load not implemented"},
		{"p.toml", "[[rule]]\ntoolName = 'a'\ndecision = 'no'", `rule 1 of p.toml has the decision "no"`},
		{"p.toml", "[[rule]]\ntoolName = 'a'\ncommandPrefx = 'a'\ndecision = 'allow'", `"rule.commandPrefx" is not known`},
		{"p.toml", "model = 'a'", "has no [[rule]]"},
	} {
		_, err := importer.Import("", file(c[0], c[1]))
		assert.ErrorContains(t, err, c[2])
	}
}

// exampleOf returns a call that one of Claude Code's rules matches.
func exampleOf(rule string) string {
	tool, pattern, _ := strings.Cut(strings.TrimSuffix(rule, ")"), "(")
	example := strings.NewReplacer("domain:*", "x.test", "domain:", "", ":*", " x", "**", "a/b", "*", "x").Replace(pattern)
	switch server, isMCP := strings.CutPrefix(tool, "mcp__"); {
	case isMCP:
		return "mcp:" + strings.NewReplacer("__", "/", "*", "x").Replace(server)
	case tool == "Bash":
		return "$ " + example
	case tool == "WebFetch":
		return "fetch https://" + example
	case tool == "NotebookEdit":
		return `edit {"notebook_path":"a.ipynb"}`
	case tool == "Skill":
		return `skill {"skill":"` + strings.ReplaceAll(pattern, "*", "x") + `"}`
	case example == "" || strings.HasSuffix(example, "/"):
		example += "x"
	}
	return tool + " " + strings.TrimPrefix(example, "/")
}

func TestEveryRealRuleImports(t *testing.T) {
	long.Only(t, "it imports each of 446 rules by itself")
	repositories, outcomes := map[string]object{}, map[string]int{}
	ignoredThere := regexp.MustCompile(`^Write\(/`)
	for _, row := range shared.Table(t, "tools/shell-rules.tsv") {
		repository, effect, rule := row[0], row[1], row[2]
		if repositories[repository] == nil {
			repositories[repository] = object{}
		}
		sofar, _ := repositories[repository][effect].([]string)
		repositories[repository][effect] = append(sofar, rule)

		// Each rule must make a difference: an ask or a deny to an allowed tool, an allow to the default.
		permissions := object{effect: []string{rule}}
		if effect != "allow" {
			permissions["allow"] = []string{"Bash", "Edit", "Write"}
		}
		i := load(t, settings(permissions))
		got := i.decide(exampleOf(rule))
		switch {
		case effect == "allow" && ignoredThere.MatchString(rule):
			assert.Contains(t, i.notes(), "matches paths only for Read and Edit")
			outcomes["ignored there too"]++
		case effect == "allow" && got == "ask" && strings.HasPrefix(i.decision(exampleOf(rule)).Rule(), "files."):
			assert.Regexp(t, ` /tmp/|^Bash\((rm -rf|mv|xargs)\b`, rule)
			outcomes["asks, since a file may be protected or outside the project"]++
		default:
			assert.Equal(t, effect, got, "%s: %s", rule, exampleOf(rule))
			assert.NotContains(t, i.notes(), "left out", rule)
			outcomes["decides as there"]++
		}
	}
	for _, permissions := range repositories {
		load(t, settings(permissions))
	}
	t.Log(outcomes)
	require.Greater(t, outcomes["decides as there"], 400)
}
