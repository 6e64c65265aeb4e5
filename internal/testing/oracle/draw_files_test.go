package oracle

import (
	"maps"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/bylaw/bylaw/egress"
	"github.com/bylaw/bylaw/files"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

// fileTopic is about the files and hosts that a call touches, whichever tool it uses.
var fileTopic = topic{drawDescriptions, drawTouchSections, drawTouchPreferences, drawTouchingCall}

// These are data for decisions. Nothing runs, opens or fetches them.
var (
	filePatterns = []string{".env*", "**", "src/**", "/tmp/**", "~/.ssh", "**/*.go", "**/.env.example", "src/gen", "/etc/**"}
	fileNames    = []string{
		"src/a.go", ".env", "/tmp/out", "src/gen/b.go", "go.mod", "src/.env.example", "web/.ENV.local", "~/.ssh/id",
		"/home/u/app/src/a.go", "src/../.env", "/etc/hosts", "../other/a.go",
	}
	namedHostEntries = []string{"example.com", ".example.com", "*", "example.org", "api.example.com:443", "10.0.0.0/8"}
	namedURLs        = []string{
		"https://example.com/", "https://api.example.com/a", "https://example.org/", "https://example.com/evil/repo",
		"http://API.example.com./", "http://10.1.2.3/", "http://169.254.1.1/",
	}

	// In these forms FILE, OTHER and URL stand for drawn words.
	readingCommands = []string{
		"cat FILE", "cp FILE OTHER", "mytool FILE", "cat OTHER FILE", "cat < FILE", "mytool --config=FILE", "curl -T FILE URL",
	}
	writingCommands = []string{"echo hi > FILE", "cp OTHER FILE", "cat OTHER >> FILE", "curl -o FILE URL"}
	otherCommands   = []string{
		"curl URL", "echo FILE URL", "mytool URL", "curl -s URL https://example.com/", "cat FILE 2>/dev/null",
		`cat "$F"`, `echo hi > "$F"`, `curl "$U"`, `mytool "$F"`, `echo "$F"`, `"$CMD" FILE`,
	}
	shellTools = []string{"builtin:bash", "builtin:bash", "mcp:ci/run", "function:exec"}
)

// A toolForm is a tool, and the arguments in which it takes a file, a second file and a URL.
type toolForm struct{ tool, file, other, url string }

var toolForms = []toolForm{
	{tool: "builtin:read", file: "file_path"},
	{tool: "builtin:write", file: "file_path"},
	{tool: "builtin:edit", file: "path"},
	{tool: "builtin:fetch", url: "url"},
	{tool: "function:export", file: "template", other: "target"},
	{tool: "function:crawl", url: "site"},
	{tool: "mcp:git/get", file: "path", url: "url"},
	{tool: "mcp:git/del", file: "filename"},
	{tool: "mcp:jira/get", file: "source", other: "destination"},
	{tool: "skill:get", file: "filePath", url: "url"},
}

var descriptions = map[string]tools.Description{
	"function:export": {Reads: []string{"template"}, Writes: []string{"target"}},
	"function:crawl":  {Reaches: []string{"site"}},
	"mcp:ci/run":      {Shell: []string{"script"}},
	"mcp:git":         {},
	"mcp:git/get":     {Reads: []string{"path"}},
}

func drawDescriptions(t *rapid.T, d *policy.Deployment) {
	d.Tools = map[string]tools.Description{}
	for _, name := range slices.Sorted(maps.Keys(descriptions)) {
		if !oneIn(t, 4) {
			d.Tools[name] = descriptions[name]
		}
	}
	d.BannedURLs = nil
	if oneIn(t, 4) {
		d.BannedURLs = some(t, 1, 2, "https://example.com/evil", "example.org")
	}
	d.Network.DeniedCIDRs = nil
	if oneIn(t, 4) {
		d.Network.DeniedCIDRs = []string{"10.0.0.0/8"}
	}
}

func drawTouchSections(t *rapid.T, s Set, p *policy.Policy, mild bool) {
	p.Files, p.Egress = nil, nil
	if oneIn(t, 3) {
		p.Tools = drawShellRules(t)
		s.mend(t, p, mild)
	}
	if oneIn(t, 4) {
		p.Egress = &egress.Rules{AllowedHosts: []string{}, DeniedHosts: some(t, 0, 1, namedHostEntries...)}
		if !mild && oneIn(t, 2) {
			p.Egress.AllowedHosts = some(t, 1, 3, namedHostEntries...)
		}
	}
	if p.Tools == nil && p.Egress == nil || !oneIn(t, 3) {
		read, write := drawFileLists(t, mild), drawFileLists(t, mild)
		p.Files = pick(t, &files.Rules{Read: read, Write: write}, &files.Rules{Read: read}, &files.Rules{Write: write})
	}
}

func drawFileLists(t *rapid.T, mild bool) *files.Lists {
	if mild {
		return &files.Lists{Deny: []files.Entry{{Path: []string{pick(t, "/etc/**", "src/gen", ".env*")}}}}
	}
	// Each pattern is used once, since one under two effects does not load.
	unused := shuffled(t, filePatterns)
	entries := func(least int) (list []files.Entry) {
		for range least + upTo(t, 1) {
			entry := files.Entry{Path: []string{unused[0]}}
			unused = unused[1:]
			if oneIn(t, 4) {
				entry.Except = some(t, 1, 2, filePatterns...)
			}
			list = append(list, entry)
		}
		return list
	}
	if oneIn(t, 2) {
		return &files.Lists{Default: new(pick(t, verdict.Ask, verdict.Deny)), Allow: entries(2), Ask: entries(0), Deny: entries(0)}
	}
	return &files.Lists{Ask: entries(0), Deny: entries(1)}
}

func drawShellRules(t *rapid.T) *tools.Rules {
	list := func(effect verdict.Effect, least, most int) []tools.Rule {
		return several(t, least, most, func(t *rapid.T) tools.Rule {
			rule := tools.Rule{Command: some(t, 1, 3, "cat", "curl", "echo", "cp", "mytool")}
			var places []string
			switch upTo(t, 3) {
			case 0:
				if effect == verdict.Allow {
					rule = tools.Rule{ReadOnly: true}
				}
			case 1:
				rule.Path, places = some(t, 1, 2, filePatterns...), filePatterns
			case 2:
				rule.Command = distinct(append(rule.Command, "curl", "mytool"))
				rule.Host, places = some(t, 1, 2, namedHostEntries...), namedHostEntries
			}
			if places != nil && oneIn(t, 4) {
				rule.Except = some(t, 1, 1, places...)
			}
			rule.Tools = distinct(some(t, 1, 3, shellTools...))
			return rule
		})
	}
	return &tools.Rules{
		Default: new(pick(t, verdict.Ask, verdict.Allow, verdict.Deny)),
		Allow:   append(list(verdict.Allow, 1, 4), tools.Named("builtin:read", "builtin:write", "function:export", "mcp:git")...),
		Ask:     list(verdict.Ask, 0, 2),
		Deny:    list(verdict.Deny, 0, 2),
	}
}

func drawTouchPreferences(t *rapid.T, p *policy.Preferences) {
	if oneIn(t, 8) {
		p.Tools = drawShellRules(t)
	}
}

func drawTouchingCall(t *rapid.T, _ Set) policy.Request {
	file := pick(t, fileNames...)
	var r policy.Request
	if oneIn(t, 2) {
		r = pick(t, toolForms...).call(t, file)
	} else {
		commands := several(t, 1, 2, func(t *rapid.T) string {
			return drawCommand(t, pick(t, pick(t, readingCommands, otherCommands, writingCommands)...), file)
		})
		r = shellCall(pick(t, shellTools...), strings.Join(commands, pick(t, " && ", " | ")))
	}
	return sometimesOdd(t, r)
}

// sometimesOdd now and then takes a call's arguments or folders away, or moves it to a subfolder.
func sometimesOdd(t *rapid.T, r policy.Request) policy.Request {
	switch upTo(t, 29) {
	case 10:
		r.Args = nil
	case 11:
		r.Args = object{}.text()
	case 12:
		r.Cwd, r.Root = "", ""
	case 13:
		r.Home = ""
	case 14:
		r.Root = ""
	case 15:
		r.Cwd += "/src"
	}
	return r
}

func drawCommand(t *rapid.T, form, file string) string {
	words := strings.NewReplacer("FILE", file, "OTHER", pick(t, fileNames...), "URL", pick(t, namedURLs...))
	return pick(t, "", "", "", "", "timeout 5 ", "sudo ") + words.Replace(form)
}

func shellCall(tool, line string) policy.Request {
	if tool == "mcp:ci/run" {
		return callInProject(tool, object{{"script", line}})
	}
	return callInProject(tool, object{{"command", line}})
}

func (f toolForm) call(t *rapid.T, file string) policy.Request {
	url := pick(t, namedURLs...)
	if oneIn(t, 6) {
		url = "example.com"
	}
	args := object{{f.file, file}, {f.other, pick(t, fileNames...)}, {f.url, url}}
	return callInProject(f.tool, slices.DeleteFunc(args, func(m member) bool { return m.key == "" }))
}

func callInProject(tool string, args object) policy.Request {
	return policy.Request{Tool: tool, Args: args.text(), Cwd: "/home/u/app", Root: "/home/u/app", Home: "/home/u"}
}
