package schema_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/schema"
)

// compile also checks the schema against its draft's own.
func compile(t *testing.T) *jsonschema.Schema {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(schema.JSON))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("bylaw.schema.json", document))
	compiled, err := compiler.Compile("bylaw.schema.json")
	require.NoError(t, err)
	return compiled
}

// parse reads a file as an editor does, with the types that YAML guesses.
func parse(t *testing.T, content string) (documents []any) {
	t.Helper()
	for decoder := yaml.NewDecoder(strings.NewReader(content)); ; {
		var document any
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return documents
		}
		require.NoError(t, err)
		documents = append(documents, document)
	}
}

func validate(t *testing.T, compiled *jsonschema.Schema, content string) (err error) {
	t.Helper()
	for _, document := range parse(t, content) {
		err = errors.Join(err, compiled.Validate(document))
	}
	return err
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func TestExamplesTablesAndTheManualAreValid(t *testing.T) {
	compiled, block := compile(t), regexp.MustCompile("(?s)```yaml\r?\n(.*?)```")
	for _, root := range []string{"../README.md", "../docs", "../examples", "../testdata/conformance", "../testdata/tables", "testdata"} {
		count := 0
		require.NoError(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			var contents []string
			switch {
			case err != nil:
				return err
			case entry.Name() == "invalid" || entry.Name() == "node_modules":
				return fs.SkipDir
			case filepath.Ext(path) == ".yaml":
				contents = []string{read(t, path)}
			case filepath.Ext(path) == ".md":
				for _, match := range block.FindAllStringSubmatch(read(t, path), -1) {
					contents = append(contents, match[1])
				}
			}
			for _, content := range contents {
				count++
				require.NoError(t, validate(t, compiled, content), path)
			}
			return nil
		}))
		require.NotZero(t, count, root)
	}
}

func TestPeoplesSpellingsAreValid(t *testing.T) {
	compiled := compile(t)
	for _, content := range []string{
		"tools: {deny: mcp:github}",
		"tools: {deny: {tool: MCP:GitHub, when: true}}",
		`tools: {default: " Block ", allow: ["mcp : github", "Skill"], ask: [{tool: "*", when: args.big}]}`,
		"{kind: POLICY, version: '1', mode: Monitor, inherit: Off, run: {level: STRICT}}",
		"{version: 1.0, code: {enabled: yes, network: 'False', max_seconds: '30', memory_mb: 256.0}}",
		"{name: 007, description: '', scope: {tenant: 42, user: [true, 1.5]}, routing: {regions: [EU, no, UK]}}",
		"{kind: Agent, capabilities: web}",
		"{kind: agent, certified: Open, capabilities: {id: web, tools: [1, search]}}",
		"{kind: test, cases: {tool: 'mcp:*', subject: {run: never}, expect: {code: invalid_request}}}",
		"---\n---\ncode: &off {enabled: no}\n---\n{name: second, code: {<<: *off}}\n---\n",
		`[{"code": {"enabled": false}}, {"kind": "deployment"}]`,
	} {
		name := "spelling.yaml"
		if content[0] == '[' {
			name = "spelling.json"
		}
		_, err := policy.New(policy.Bytes(name, []byte(content)))
		require.NoError(t, err, content)
		require.NoError(t, validate(t, compiled, content), content)
	}
}

func TestStructuralMistakesAreRefused(t *testing.T) {
	compiled := compile(t)
	for name, place := range map[string]string{
		"key-without-value": "at '/egress/allowed_hosts'",
		"monitor-typo":      "at '/mode'",
		"newer-version":     "at '/version'",
		"unknown-key":       "'alowed_hosts' not allowed",
		"unknown-kind":      "at '/tools/deny/0'",
		"unknown-region":    "at '/routing/regions/0'",
	} {
		require.ErrorContains(t, validate(t, compiled, read(t, "../testdata/conformance/invalid/"+name+".yaml")), place, name)
	}
	for content, place := range map[string]string{
		"cases: []":                       "'cases' not allowed",
		"{kind: agent, tools: {}}":        "'tools' not allowed",
		"[{kind: test}, {kind: agnet}]":   "at '/1/kind'",
		"[[{kind: test}]]":                "at '/0'",
		"tools: {deny: [{when: args.a}]}": "missing property 'tool'",
	} {
		require.ErrorContains(t, validate(t, compiled, content), place, content)
	}
}
