package oracle

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

// aliasedWorld gives each call one or two aliases among the tools that its rules are about.
var aliasedWorld = rapid.Custom(func(t *rapid.T) world {
	w := worlds(pick(t, conditionTopic, layerTopic)).Draw(t, "world")
	// A capability's tool is one that an agent declares, and so is nobody's other name.
	names := slices.DeleteFunc(slices.Clone(crowdedTools), func(name string) bool { return strings.HasPrefix(name, "capability:") })
	// Most of the drawn tools are refused by their own name, which would hide what an alias does.
	const allowed = "function:allowed"
	if !oneIn(t, 3) {
		ask := drawCondition(t, verdict.Ask, upTo(t, 3))
		ask.Tools = []string{"mcp:git", "builtin:memory_*"}
		rules := &tools.Rules{Default: new(verdict.Deny), Allow: tools.Named(allowed), Ask: []tools.Rule{ask}}
		w.Set = w.with(policy.Policy{Name: "strict", Tools: rules})
	}
	for i := range w.Requests {
		r := &w.Requests[i]
		r.Aliases = some(t, 1, 2, names...)
		if r.Tool != "" && !oneIn(t, 3) {
			r.Tool = allowed
		}
	}
	return w
})

func TestAliasesOnlyTightenAndAgreeWithTheModel(t *testing.T) {
	check(t, func(t *rapid.T) {
		w := aliasedWorld.Draw(t, "world")
		set := load(t, w.sources())
		for _, r := range w.Requests {
			got, want, plain := set.Decide(r), w.Decide(r), set.Decide(withoutAliases(r))
			if got.Effect > plain.Effect || got.Effect != want.Effect || !slices.Equal(monitoredNames(got), want.Monitored) {
				t.Fatalf("\nrequest %s\naliases %s\ngot     %s\nwithout %s\nmodel   %s", show(r), r.Aliases, show(got), show(plain), show(want))
			}
		}
	})
}

func withoutAliases(r policy.Request) policy.Request {
	r.Aliases = nil
	return r
}
