package oracle

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bylaw/bylaw/policy"
)

// aliasedWorld gives each call one or two aliases among the tools that its rules are about.
var aliasedWorld = rapid.Custom(func(t *rapid.T) world {
	w := worlds(pick(t, conditionTopic, layerTopic)).Draw(t, "world")
	// A capability's tool is one that an agent declares, and so is nobody's other name.
	names := slices.DeleteFunc(slices.Clone(crowdedTools), func(name string) bool { return strings.HasPrefix(name, "capability:") })
	for i := range w.Requests {
		w.Requests[i].Aliases = some(t, 1, 2, names...)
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
