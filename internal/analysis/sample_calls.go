package analysis

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/bylaw/bylaw/internal/engine/toolengine"
	"github.com/bylaw/bylaw/internal/match/paths"
	"github.com/bylaw/bylaw/internal/match/toolargs"
	"github.com/bylaw/bylaw/internal/match/touch"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

// This file makes calls that touch a file or name a host. Any tool may be denied, so there are several.

func builtInTool(name string) toolengine.Pattern {
	return toolengine.Pattern{Kind: "builtin", Tool: name}
}

// sampleCall is a tool with one argument.
type sampleCall struct {
	tool       toolengine.Pattern
	arg, value string
}

func shellCall(line string) sampleCall { return sampleCall{builtInTool("bash"), "command", line} }

func (c sampleCall) request(subject policy.Subject, folders paths.Folders) policy.Request {
	return policy.Request{
		Subject: subject, Tool: c.tool.String(), Args: marshalObject(map[string]any{c.arg: c.value}),
		Cwd: folders.Cwd, Root: folders.Root, Home: folders.Home,
	}
}

func shellWord(s string) string {
	quoted, _ := syntax.Quote(s, syntax.LangBash) // Only a NUL fails, and no rule has one.
	return quoted
}

// fileCalls returns calls that read or write a file.
func (v *subjectView) fileCalls(access touch.Access, file string) []sampleCall {
	calls := []sampleCall{{builtInTool("read"), "path", file}, shellCall("cat " + shellWord(file))}
	if access == touch.Write {
		calls = []sampleCall{{builtInTool("write"), "path", file}, {builtInTool("edit"), "path", file}, shellCall("touch " + shellWord(file))}
	}
	for _, tool := range v.permittedTools() {
		calls = append(calls, sampleCall{tool, "path", file})
	}
	// The words of an unknown program meet the listed asks and denies, and no default.
	return append(calls, shellCall("example "+shellWord(file)))
}

var exampleFolders = paths.Folders{Cwd: "/project", Root: "/project", Home: "/home/user"}

const addingPatch = "*** Begin Patch\n*** Add File: example\n+text\n*** End Patch"

// manyFilesCall returns a call of a tool for several files that stands for one call of another.
func manyFilesCall(whole, part toolengine.Pattern) sampleCall {
	switch part.Tool {
	case "edit":
		return sampleCall{whole, "patch", "*** Begin Patch\n*** Delete File: example\n*** End Patch"}
	case "write":
		return sampleCall{whole, "patch", addingPatch}
	}
	return sampleCall{whole, "include", "example"}
}

// urlCalls returns calls that name a URL.
func (v *subjectView) urlCalls(url string) []sampleCall {
	calls := []sampleCall{{builtInTool("fetch"), "url", url}, shellCall("curl " + shellWord(url))}
	for _, tool := range v.permittedTools() {
		calls = append(calls, sampleCall{tool, "url", url})
	}
	return calls
}

// permittedTools returns a few tools that neither version denies, and that are not shells.
func (v *subjectView) permittedTools() []toolengine.Pattern {
	const mostTried, mostFound = 64, 4
	if v.permitted != nil {
		return v.permitted
	}
	v.permitted = []toolengine.Pattern{}
	tried := 0
	v.anyToolFrom(toolengine.Pattern{}, func(*document) verdict.Effect { return verdict.Ask }, func(tool toolengine.Pattern) bool {
		denies := func(view policy.View) bool { return view.Bind(tool.String()).Effect == verdict.Deny }
		if !slices.ContainsFunc(v.views[:], denies) && !toolargs.ForName(tool.String()).IsShell() {
			v.permitted = append(v.permitted, tool)
		}
		tried++
		return tried == mostTried || len(v.permitted) == mostFound
	})
	return v.permitted
}

// commandFor returns a command that a rule's own matches. That is empty for a rule with only read_only.
func commandFor(written string) string {
	if written == "" {
		return "cat"
	}
	return wildcardsToWords.Replace(strings.TrimSpace(written))
}

// foundIfCallIsStricter ends the search with the first call that the strict version answers more
// strictly, by a decision that passes a test. It reports whether there was one.
func (s *search) foundIfCallIsStricter(v *subjectView, calls []sampleCall, folders paths.Folders, explains func(verdict.Decision) bool) bool {
	return slices.ContainsFunc(calls, func(call sampleCall) bool {
		if !s.budget.spend() || !s.mayEvaluate(v, call.tool) {
			return false
		}
		r := call.request(v.subject, folders)
		strict := v.sets[s.strict].Decide(r).Decision
		return !strict.Allowed() && explains(strict) && s.foundIfStricter(v, r)
	})
}

// reviewOnce returns a function that reports for review only the first time. The search goes
// on, since another subject may still show the change.
func reviewOnce() func(s *search, r policy.Request, note string) {
	reported := false
	return func(s *search, r policy.Request, note string) {
		if !reported {
			reported = !s.dryRun
			s.needsReview(r, note)
		}
	}
}

// anyEnforced tests the policies of a version that are in force for the subject.
func (v *subjectView) anyEnforced(version int, test func(*document) bool) bool {
	return slices.ContainsFunc(v.applying(), func(d *document) bool { return d.inVersion[version] && d.isEnforcedPolicy() && test(d) })
}
