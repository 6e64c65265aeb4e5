package policy_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/internal/engine/pinengine"
	"github.com/bylaw/bylaw/internal/pipeline"
	"github.com/bylaw/bylaw/internal/testing/allocations"
	"github.com/bylaw/bylaw/policy"
)

func TestWrongPinsDoNotLoad(t *testing.T) {
	deep := strings.Repeat("[", 101) + strings.Repeat("]", 101)
	for written, want := range map[string]string{
		"tools: []":                                                        "the name of the pinned server is empty",
		"server: mcp:a":                                                    "has a kind",
		"server: a\nscope: {user: ada}":                                    "cannot be scoped to a user",
		"server: a\n---\nkind: pins\nserver: A":                            `"A" is pinned already`,
		"server: a\ntools: [{name: t}, {name: t}]":                         `"t" is pinned twice`,
		"server: a\ntools: [{description: unnamed}]":                       "the name of a pinned tool is empty",
		"server: a\ntools: [{name: t, input_schema: '{'}]":                 "its input schema is not valid JSON",
		"server: a\ntools: [{name: t, output_schema: '" + deep + "'}]":     "limit of 100 levels",
		"server: a\ntools: [{name: t, input_schema: '{\"a\":1,\"a\":2}'}]": "has a key twice",
	} {
		_, err := policy.New(policy.Bytes("pins.yaml", []byte("kind: pins\n"+written)))
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, "pins.yaml:")
	}
}

func TestOnlyWhatPinsSayCountsInTheRevision(t *testing.T) {
	revision := func(server string, tools ...policy.PinnedTool) string {
		set, err := policy.New(policy.Pins{Server: server, Tools: tools})
		require.NoError(t, err)
		return set.Revision()
	}
	a, b := policy.PinnedTool{Name: "a", InputSchema: `{"x":1,"y":2}`}, policy.PinnedTool{Name: "b"}
	require.Equal(t, revision("notes", a, b), revision("Notes", b, policy.PinnedTool{Name: "a", InputSchema: `{"y": 2, "x": 1.0}`}))
	require.NotEqual(t, revision("notes", a, b), revision("notes", a, policy.PinnedTool{Name: "b", Description: "Other."}))
}

func TestATenantsPinsOnlyTighten(t *testing.T) {
	common := policy.Pins{Server: "notes", Tools: []policy.PinnedTool{{Name: "read"}, {Name: "write"}}}
	set, err := policy.New(common)
	require.NoError(t, err)
	upload, acme := policy.Pins{Server: "notes", Tools: []policy.PinnedTool{{Name: "read"}, {Name: "export"}}}, policy.Scope{Tenant: []string{"acme"}}
	_, err = set.With(policy.Within(acme, []policy.Kind{policy.KindPolicy}, upload))
	require.ErrorContains(t, err, "kind pins is not allowed")
	_, err = set.With(policy.Within(policy.Scope{}, []policy.Kind{policy.KindPins}, upload))
	require.ErrorContains(t, err, "cannot replace it")

	set, err = set.With(policy.Within(acme, []policy.Kind{policy.KindPins}, upload))
	require.NoError(t, err)
	offered := func(tenant string) (names []string) {
		for _, name := range []string{"read", "write", "export"} {
			if pipeline.Pins(set, &policy.Subject{Tenant: tenant}, "Notes").CheckName(name) == nil {
				names = append(names, name)
			}
		}
		return names
	}
	require.Equal(t, []string{"read"}, offered("acme"))
	require.Equal(t, []string{"read", "write"}, offered("other"))

	set, err = set.Without(common)
	require.NoError(t, err)
	require.Equal(t, []string{"read", "export"}, offered("acme"))
	allocations.AssertNone(t, func() { pipeline.Pins(set, &policy.Subject{}, "notes") })
}

func TestPinsFollowTheirFile(t *testing.T) {
	watching(t, func(w *watched) { w.write("company.yaml", "tools: {default: ask}") }, func(w *watched) {
		for _, tools := range [][2]string{{"read", "write"}, {"write", "read"}} {
			w.write("notes.pins.yaml", "kind: pins\nserver: notes\ntools: [{name: "+tools[0]+"}]")
			require.NoError(w, w.settled())
			pins := pipeline.Pins(pipeline.Fixed{View: w.view}, &policy.Subject{}, "notes")
			require.Nil(w, pins.CheckName(tools[0]))
			require.NotNil(w, pins.CheckName(tools[1]))
		}
	})
}

func TestASchemaThatCannotBeReadMatchesNoPin(t *testing.T) {
	set := load(t, policy.Pins{Server: "notes", Tools: []policy.PinnedTool{{Name: "read"}}})
	pins := pipeline.Pins(set, &policy.Subject{}, "notes")
	listed := pinengine.Listed{Definition: pinengine.Definition{Name: "read"}}
	require.Nil(t, pins.Check(listed))
	listed.InputSchema = `{"a": 1, "a": 2}`
	require.NotNil(t, pins.Check(listed))
}
