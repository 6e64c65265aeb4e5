package importer_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/internal/testing/long"
)

var effects = []string{"allow", "ask", "deny"}

type textRule struct{ pattern, effect string }

// matches is the agents' own way: a star is any text, and a final " *" may be left out.
func (r textRule) matches(s string) bool {
	expression := strings.ReplaceAll(regexp.QuoteMeta(r.pattern), `\*`, ".*")
	if head, optional := strings.CutSuffix(expression, " .*"); optional {
		expression = head + "( .*)?"
	}
	return regexp.MustCompile("^" + expression + "$").MatchString(s)
}

type dice struct{ *rand.Rand }

func (d dice) pick(options ...string) string { return options[d.IntN(len(options))] }

func (d dice) join(start, separator string, options ...string) string {
	for range d.IntN(4) {
		start += separator + d.pick(options...)
	}
	return start
}

func (d dice) command() string {
	return d.join(d.pick("git", "git", "npm", "env git", "nice npm"), " ", "push", "run", "main", "--force", "-f", "-C api", "pushed")
}

func (d dice) commandPattern() string {
	return d.join(d.pick("git", "git", "npm", "*", "g*"), " ", "push", "run", "main", "--force", "-f", "*", "pu*", "*n") + d.pick("", " *", "*")
}

func (d dice) path() string { return d.join(d.pick("a", "b", "a.md"), "/", "a", "b", "ab", "b.md") }

func (d dice) pathPattern() string {
	return d.join(d.pick("a", "b", "*", "*.md", "a*"), "/", "a", "b", "*", "*.md", "a*b")
}

func (d dice) rules(pattern func() string) (rules []textRule) {
	for range 1 + d.IntN(6) {
		r := textRule{pattern(), d.pick(effects...)}
		if !slices.ContainsFunc(rules, func(other textRule) bool { return other.pattern == r.pattern }) {
			rules = append(rules, r)
		}
	}
	return rules
}

// lastMatch returns the effect of the last rule that matches.
func lastMatch(rules []textRule, s, fallback string) string {
	for _, r := range rules {
		if r.matches(s) {
			fallback = r.effect
		}
	}
	return fallback
}

func opencodeFile(permission string, rules []textRule) string {
	var members []string
	for _, r := range rules {
		members = append(members, fmt.Sprintf("%q: %q", r.pattern, r.effect))
	}
	return fmt.Sprintf(`{"permission": {%q: {%s}}}`, permission, strings.Join(members, ","))
}

func TestRandomRulesAreNeverLooser(t *testing.T) {
	d, same, total := dice{rand.New(rand.NewPCG(1, 2))}, 0, 0
	compare := func(i imported, call, there string, rules []textRule) {
		here := i.decide(call)
		require.GreaterOrEqual(t, slices.Index(effects, here), slices.Index(effects, there), "%s under %v\n%s", call, rules, i.YAML)
		total++
		if here == there {
			same++
		}
	}
	for range long.Choose(30, 100) {
		commands, paths := d.rules(d.commandPattern), d.rules(d.pathPattern)
		byCommand := load(t, file("opencode.json", opencodeFile("bash", commands)))
		byPath := load(t, file("opencode.json", opencodeFile("edit", paths)))

		lists, strictestLast := object{}, []textRule{}
		for _, effect := range effects {
			var list []string
			for _, r := range commands {
				if r.effect == effect && strings.Count(r.pattern, "*") < 2 {
					list, strictestLast = append(list, "Bash("+r.pattern+")"), append(strictestLast, r)
				}
			}
			lists[effect] = list
		}
		claude := load(t, settings(lists))

		for range 40 {
			command, path := d.command(), d.path()
			compare(byCommand, "$ "+command, lastMatch(commands, command, "allow"), commands)
			compare(byPath, "write "+path, lastMatch(paths, path, "allow"), paths)
			compare(claude, "$ "+command, lastMatch(strictestLast, strings.TrimPrefix(command, "nice "), "ask"), strictestLast)
		}
	}
	t.Logf("%d of %d calls get the same answer", same, total)
	require.Greater(t, same, total*3/4, "to deny everything would be never looser too")
}

// geminiJSON is the text that Gemini CLI tries an argsPattern on: sorted members, each between two NULs.
func geminiJSON(args map[string]string) string {
	var members []string
	for _, name := range slices.Sorted(maps.Keys(args)) {
		value, _ := json.Marshal(args[name])
		members = append(members, fmt.Sprintf("\x00%q:%s\x00", name, value))
	}
	return "{" + strings.Join(members, ",") + "}"
}

// denyingWrites imports Gemini rules that allow any write, but for those that match a pattern.
func denyingWrites(t *testing.T, pattern string) imported {
	return load(t, file("p.toml", `rule = [{toolName = "write_file", decision = "allow"},
		{toolName = "write_file", argsPattern = '`+pattern+`', decision = "deny", priority = 9}]`))
}

// tally counts the writes that Gemini CLI and the import both deny, and both allow.
type tally struct{ denied, allowed int }

// add requires the import to deny a write that the original's pattern matches.
func (c *tally) add(t *testing.T, i imported, original *regexp.Regexp, args map[string]string) {
	encoded, err := json.Marshal(args)
	require.NoError(t, err)
	here := i.decide("write " + string(encoded))
	if original.MatchString(geminiJSON(args)) {
		require.Equal(t, "deny", here, "%s on %s\n%s", original, encoded, i.YAML)
		c.denied++
	} else if here == "allow" {
		c.allowed++
	}
}

func TestGeminisPatternsAreNeverLooser(t *testing.T) {
	d, both := dice{rand.New(rand.NewPCG(1, 2))}, new(tally)
	for range 150 {
		pattern := d.pick("", `"content":"`, `"file_path":"`) +
			d.join(d.pick("a", "b", "path", ".*"), "", "a", "b", "c", ".", ".*", ".+", `\S+`, `\s`, `[^"]*`, "(a|b.*c)", "(.c)?", "|c", ".{9,}")
		i := denyingWrites(t, pattern)
		for range 20 {
			args := map[string]string{"content": d.join("", "", "a", "b", "c", " ", "\n", `"`), "file_path": d.join(d.pick("a", "x"), "", "a", "b", "c")}
			both.add(t, i, regexp.MustCompile(pattern), args)
		}
	}
	t.Logf("of 3000 calls, both deny %d and both allow %d", both.denied, both.allowed)
	require.Greater(t, both.denied, 300)
	require.Greater(t, both.allowed, 1000, "to deny everything would be never looser too")
}

func TestGeminisPatternsReachEscapesAndSpaces(t *testing.T) {
	d, both := dice{rand.New(rand.NewPCG(3, 4))}, new(tally)
	asInJavaScript := strings.NewReplacer(`\s`, `[\s\x{a0}]`)
	for range long.Choose(150, 1500) {
		parts := []string{"n", "t", "a", "1b", "n?", "(t|an)", `\w+`, `\b`, `\B`, `\s`, "-", ",", `[^"]*`, `[^"]{2}`, "[Nn]{2}", ".*"}
		pattern := d.pick("", "", `"content":"`) + d.join(d.pick(parts...), "", parts...) + d.pick("a", "n", "-", ",")
		i := denyingWrites(t, pattern)
		there := regexp.MustCompile(asInJavaScript.Replace(pattern))
		for range 60 {
			letters := []string{"a", "a", "n", "-", "\n", "\n", "\t", "\u00a0", "\x1b", `\`}
			args := map[string]string{"content": d.join(d.pick(letters...), "", letters...), "file_path": "x"}
			both.add(t, i, there, args)
		}
	}
	t.Logf("both deny %d calls and both allow %d", both.denied, both.allowed)
	require.Greater(t, both.denied, 300)
	require.Greater(t, both.allowed, 3000, "to deny everything would be never looser too")
}
