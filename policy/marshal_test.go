package policy_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/egress"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/tools"
)

func documents(set *policy.Set) (all []policy.Document) {
	for e := range set.Entries() {
		d, _ := e.Open()
		all = append(all, d)
	}
	return all
}

// stored returns a set as it loads from its own YAML, and from its JSON.
func stored(t *testing.T, set *policy.Set) []*policy.Set {
	asYAML, err := policy.YAML(documents(set)...)
	require.NoError(t, err)
	asJSON, err := json.Marshal(documents(set))
	require.NoError(t, err)
	return []*policy.Set{load(t, policy.Bytes("stored.yaml", asYAML)), load(t, policy.Bytes("stored.json", asJSON))}
}

func TestStoredTablesStillPass(t *testing.T) {
	for _, path := range append(tables(t), "../examples/policies", "../examples/coding-agent", "../examples/assistant") {
		set := load(t, policy.Files(path))
		for _, again := range stored(t, set) {
			require.Equal(t, set.Revision(), again.Revision(), path)
			results := again.RunTests()
			require.Len(t, results, len(set.RunTests()))
			for _, result := range results {
				for _, failure := range result.Failures {
					require.Regexp(t, "^source: ", failure, path)
				}
			}
		}
	}
}

func TestAwkwardTextSurvivesStoring(t *testing.T) {
	texts := []string{"no", "007", "1e3", "null", "~", "<<", "a: b", "a, b", "- a", "-a", "!a", "! a", "#a", "a #b", "&a", "[a]", "a:", "“a”", "é\u00a0é", "2027-01-02", `a"\b`}
	own := policy.Policy{
		Name: "true", Description: "two\nlines\u2028\x1b \t", Scope: policy.Scope{Group: texts}, Inherit: new(false),
		Tools:  &tools.Rules{Deny: []tools.Rule{{Tools: []string{"*"}, When: `args.a == "b: c" && !has(args.d)`}}},
		Egress: &egress.Rules{AllowedHosts: []string{}},
	}
	set := load(t, own)
	for _, again := range stored(t, set) {
		require.Equal(t, documents(set), documents(again))
	}
	got := documents(set)[0].(policy.Policy)
	require.ElementsMatch(t, texts, got.Scope.Group)
	got.Scope = own.Scope
	require.Equal(t, own, got)
}

func TestAStoredUploadKeepsItsScopeAndName(t *testing.T) {
	set := load(t, policy.Within(policy.Scope{Tenant: []string{"acme"}}, []policy.Kind{policy.KindPolicy}, file("tools: {deny: [mcp:a, mcp:b]}")))
	asYAML, err := policy.YAML(documents(set)...)
	require.NoError(t, err)
	require.Equal(t, "kind: policy\nversion: 1\nname: p\nscope:\n  tenant:\n    - acme\ntools:\n  deny:\n    - mcp:a\n    - mcp:b\n", string(asYAML))
}

func TestRevisionsFollowWhatIsSaid(t *testing.T) {
	revision := func(yaml string) string { return load(t, file(yaml)).Revision() }
	a, b := "{name: a, tools: {deny: mcp}}\n", "{name: b, code: {enabled: false}}\n"
	require.Regexp(t, "^[0-9a-f]{8}$", revision(a))
	require.Equal(t, revision(a+"---\n"+b), revision("# reordered\n"+b+"---\n"+a+"---\n{kind: test, cases: {code: {}, expect: deny}}"))
	require.NotEqual(t, revision(a), revision("{name: a, tools: {ask: mcp}}"))
}

// A large file is hashed while it is being compiled, and a document from Go before that.
func TestALargeFileHasTheRevisionOfItsDocument(t *testing.T) {
	rules := &tools.Rules{}
	for i := range 500 {
		rules.Deny = append(rules.Deny, tools.Rule{Tools: []string{"builtin:Bash"}, Command: []string{fmt.Sprint("program", i, "  run")}})
	}
	document := policy.Policy{Name: "large", Tools: rules}
	file, err := policy.YAML(document)
	require.NoError(t, err)
	fromFile, err := policy.New(policy.Bytes("large.yaml", file))
	require.NoError(t, err)
	fromGo, err := policy.New(document)
	require.NoError(t, err)
	require.Equal(t, fromGo.Revision(), fromFile.Revision())

	replaced, err := fromFile.With(policy.Bytes("large.yaml", file))
	require.NoError(t, err)
	require.Equal(t, fromGo.Revision(), replaced.Revision())
}
