package oracle

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bylaw/bylaw/files"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

func TestPatchesAgreeWithTheModel(t *testing.T) { checkAgreement(t, worlds(patchTopic)) }

// patchTopic has rules about edits, writes and files, and asks about patches.
var patchTopic = topic{func(*rapid.T, *policy.Deployment) {}, drawEditSections, drawEditPreferences, drawPatchCall}

func drawEditSections(t *rapid.T, s Set, p *policy.Policy, mild bool) {
	if oneIn(t, 4) {
		p.Files = &files.Rules{Read: drawFileLists(t, mild), Write: drawFileLists(t, mild)}
		return
	}
	p.Tools = drawEditRules(t)
	s.mend(t, p, mild)
}

// drawEditPreferences has no rule for all built-in tools, which the engine lets hide a lower layer's rule for edits.
func drawEditPreferences(t *rapid.T, p *policy.Preferences) {
	rules := drawEditRules(t)
	forAll := func(r toolRule) bool { return r.names.tool == "" }
	p.Tools = &tools.Rules{Allow: without(rules.Allow, forAll), Ask: without(rules.Ask, forAll), Deny: without(rules.Deny, forAll)}
	dropContradictions(p.Tools)
}

func drawEditRules(t *rapid.T) *tools.Rules {
	list := func(most int) []tools.Rule {
		return several(t, 0, most, func(t *rapid.T) (rule tools.Rule) {
			rule.Tools = []string{pick(t, "builtin:edit", "builtin:write", "builtin:e*", "builtin:edit", "builtin:write", "builtin", "*", "builtin:patch")}
			if !oneIn(t, 4) {
				rule.Path = some(t, 1, 2, filePatterns...)
			}
			if rule.Path != nil && oneIn(t, 4) {
				rule.Except = some(t, 1, 1, filePatterns...)
			}
			if oneIn(t, 6) {
				rule.When = pick(t, expressions...)
			}
			return rule
		})
	}
	rules := &tools.Rules{Default: maybe(t, verdict.Ask, verdict.Deny, verdict.Allow), Allow: list(2), Ask: list(2), Deny: list(1)}
	// A patch that is refused by its own name would hide what its files do.
	if !oneIn(t, 4) {
		rules.Allow = append(rules.Allow, tools.Named("builtin:apply_patch")...)
	}
	return rules
}

func drawPatchCall(t *rapid.T, _ Set) policy.Request {
	lines := []string{"*** Begin Patch"}
	for _, file := range shuffled(t, fileNames)[:1+upTo(t, 2)] {
		form := pick(t, "*** Update File: %s\n@@\n-a\n+b", "*** Add File: %s\n+a", "*** Delete File: %s", "*** Update File: old.txt\n*** Move to: %s")
		lines = append(lines, fmt.Sprintf(form, file))
	}
	if !oneIn(t, 12) {
		lines = append(lines, "*** End Patch")
	}
	// The amount is the patch's own argument, which the calls that it stands for lack.
	args := object{{pick(t, "patch", "command", "input", "patchText"), strings.Join(lines, "\n")}, {"amount", 20}}
	r := callInProject(anyCase(t, pick(t, "builtin:apply_patch", "builtin:apply_patch", "builtin:patch")), args)
	r.Context = pick(t, nil, object{{"team", "ops"}}.text(), object{{"team", "web"}}.text())
	return sometimesOdd(t, r)
}
