package toolargs_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/internal/match/toolargs"
	"github.com/bylaw/bylaw/internal/read/args"
	"github.com/bylaw/bylaw/internal/testing/allocations"
)

// tool takes a name, or a description as JSON.
func tool(t testing.TB, written string) *toolargs.Tool {
	t.Helper()
	if written[0] != '{' {
		return toolargs.ForName(written)
	}
	var d toolargs.Description
	require.NoError(t, json.Unmarshal([]byte(written), &d))
	compiled, problems := d.Compile()
	require.Empty(t, problems)
	return compiled
}

func show(touches *toolargs.Touches) string {
	var parts []string
	for _, f := range touches.Files {
		part := []string{"", "r ", "w ", "rw "}[f.Access] + strings.TrimPrefix(f.Dir+":", ":") + f.Path
		if f.Below != nil {
			part += "/..." + strings.Join(f.Below.Include, "|")
		}
		if f.Guessed {
			part += "?"
		}
		parts = append(parts, part)
	}
	for _, h := range touches.Hosts {
		parts = append(parts, "host "+h.Target)
	}
	for _, s := range touches.Scripts {
		parts = append(parts, []string{"bash ", "powershell "}[s.Dialect]+strings.TrimPrefix(s.Dir+":", ":")+s.Text+strings.Join(s.Words, "|"))
	}
	return strings.Join(parts, ", ")
}

func read(t testing.TB, tool *toolargs.Tool, raw string) (*toolargs.Touches, error) {
	t.Helper()
	var object args.Object
	require.NoError(t, object.Read([]byte(raw), nil))
	touches := new(toolargs.Touches)
	return touches, tool.Read(&object, touches)
}

func TestWhatACallTouches(t *testing.T) {
	for _, c := range [][3]string{
		{"builtin:Read", `{"file_path": "\u002eenv", "limit": 3}`, "r .env"},
		{"builtin:write", `{"filePath": "a", "content": "b"}`, "w a"},
		{"builtin:notebookedit", `{"notebook_path": "a", "new_source": "b"}`, "rw a"},
		{"builtin:ls", `{}`, "r ."},
		{"builtin:glob", `{"pattern": "*", "dir_path": "a"}`, "r a"},
		{"builtin:grep", `{"pattern": ".env", "path": ""}`, "r ./..."},
		{"builtin:grep", `{"path": "src", "glob": "*.go,.env"}`, "r src/...*.go,.env|*.go|.env"},
		{"builtin:grep", `{"include": "*.{a,b}"}`, "r ./...*.{a,b}"},
		{"builtin:grep", `{"include_pattern": "!*.go"}`, "r ./..."},
		{"builtin:read_many_files", `{"include": ["*.md", "src"]}`, "r *.md, r src/..."},
		{"builtin:bash", `{"command": "ls", "workdir": "a"}`, "bash a:ls"},
		{"builtin:shell", `{"command": ["echo", "", "a b"]}`, "bash echo||a b"},
		{"builtin:powershell", `{"command": "ls"}`, "powershell ls"},
		{"builtin:webfetch", `{"url": "a.example/x", "prompt": "is https://b.example there"}`, "host https://a.example/x"},
		{"builtin:webfetch", `{"prompt": "compare https://a.example\nHTTP://b.example"}`, "host https://a.example, host HTTP://b.example"},
		{"builtin:fetch", `{"url": "gopher://a.example"}`, "host gopher://a.example"},
		{"builtin:fetch", `{"url": " FI\tLE:///a/%2eenv"}`, "r /a/.env, r /a/%2eenv?"},
		{"builtin:apply_patch", `{"patchText": "*** Begin Patch\n*** Add File: a\n*** End Patch", "workdir": "b"}`, "w b:a"},
		{"mcp:disk/read_multiple_files", `{"paths": ["a", "b"]}`, "r a, r b"},
		{"mcp:disk/move_file", `{"source": "a", "destination": "b"}`, "rw a/..., w b/..."},
		{"mcp:disk/list_allowed_directories", `{}`, ""},
		{"mcp:other/read_file", `{"path": "a", "filename": "b"}`, "r a, rw b"},
		{"mcp:disk/resources/read", `{"uri": "file:///C:/a"}`, "r C:/a"},
		{"mcp:disk/resources/read", `{"uri": "file://config/key"}`, "r //config/key, r config/key?"},
		{"mcp:disk/resources/read", `{"uri": "wiki://hr/a"}`, ""},
		{"function:save", `{"outputPath": "a", "Source": {"id": 1}, "files": ["b", 2], "body": "c"}`, "rw b, rw a"},
		{"function:run", `{"source": "a\nb"}`, "rw a\nb?"},
		{"function:open", `{"url": "a.example:8080", "urls": ["b", "wss://c.example"], "uri": "spotify:track:1"}`, "host a.example:8080, host wss://c.example"},
		{"function:open", `{"url": ["/docs", "about:blank", "two words", "//a.example", "view-source:http://b.example", "http:80"]}`, "host https://a.example, host http://b.example, host http:80"},
		{`{}`, `{"path": "a"}`, ""},
		{`{"reads": ["a", "b"], "writes": ["b", "c"]}`, `{"a": "x", "b": "y", "c": null, "path": "z"}`, "r x, rw y"},
		{`{"searches": ["folder"], "reaches": ["site"]}`, `{"site": "a.example"}`, "r ./..., host a.example"},
		{`{"shell": ["script"], "dialect": "PowerShell"}`, `{"script": "ls"}`, "powershell ls"},
	} {
		touches, err := read(t, tool(t, c[0]), c[1])
		assert.NoError(t, err, c)
		assert.Equal(t, c[2], show(touches), c)
	}
}

func TestAGuessIsNamed(t *testing.T) {
	touches, _ := read(t, tool(t, "mcp:other/save"), `{"filename": "a"}`)
	require.Equal(t, "filename", touches.Guessed)
	touches, _ = read(t, tool(t, "mcp:disk/write_file"), `{"path": "a"}`)
	require.Empty(t, touches.Guessed)
}

func TestUnreadableArguments(t *testing.T) {
	for _, c := range [][3]string{
		{"builtin:read", `{"file_path": 1}`, `"file_path" has the wrong type`},
		{"builtin:read", `{"path": "a", "path": "b"}`, `"path" appears twice`},
		{"builtin:read", `{"name": "a"}`, toolargs.ErrMissing.Error()},
		{"builtin:bash", `{"command": []}`, toolargs.ErrMissing.Error()},
		{"builtin:bash", `{"Command": "ls"}`, "another letter case"},
		{"builtin:bash", `{"command": "ls", "cwd": "a", "workdir": "b"}`, "two working folders"},
		{"builtin:grep", `{"glob": ["a"]}`, `"glob" has the wrong type`},
		{"builtin:apply_patch", `{"patch": "a"}`, "names no file"},
		{"function:save", `{"path": "a", "PATH": "b"}`, "appears twice"},
		{"function:open", `{"uri": "file:///%zz"}`, "file URL"},
		{"mcp:disk/read_multiple_files", `{"paths": [` + strings.Repeat(`"a",`, toolargs.MaxValues) + `"a"]}`, "limit"},
	} {
		_, err := read(t, tool(t, c[0]), c[1])
		assert.ErrorContains(t, err, c[2], c[0])
	}
}

func TestMistakesInADescription(t *testing.T) {
	_, problems := toolargs.Description{Reads: []string{"a", " "}, Writes: []string{"A"}, Dialect: "powershel"}.Compile()
	require.Len(t, problems, 4)
	for i, want := range []string{"reads 1 the argument's name is empty", `writes 0 the argument "A" is also spelt "a"`, `did you mean "powershell"`, "needs shell"} {
		assert.Contains(t, fmt.Sprint(problems[i]), want)
	}
}

func TestUsualCallsShareTheirMemory(t *testing.T) {
	for name, raw := range map[string]string{
		"builtin:edit": `{"file_path": "/app/a.go", "old_string": "a"}`, "builtin:bash": `{"command": "echo \"a\""}`,
		"builtin:grep": `{"pattern": "a"}`, "function:open": `{"url": "https://a.example/"}`, "mcp:disk/read_file": `{"path": "a"}`,
	} {
		var object args.Object
		require.NoError(t, object.Read([]byte(raw), nil))
		var touches toolargs.Touches
		var err error
		allocations.AssertNone(t, func() {
			touches.Reset()
			err = toolargs.ForName(name).Read(&object, &touches)
		}, name)

		require.NoError(t, err)
		require.NotEmpty(t, show(&touches))
	}
}

// A call touches the same whether its arguments come as JSON or as a map, and whatever was read before.
func FuzzJSONAndMapsTouchTheSame(f *testing.F) {
	tools := []string{"builtin:read", "builtin:grep", "builtin:bash", "builtin:webfetch", "builtin:apply_patch", "builtin:read_many_files", "mcp:a/move_file", "function:a"}
	names := []string{"path", "Path", "source", "url", "uri", "prompt", "command", "workdir", "glob", "include", "patch"}
	pieces := []string{"a", "/", "file:", "https:", "//", ":", "1", " ", "\n", "%", "!", "*", ",", "view-source:", "+++ ", "é", "?"}
	f.Add(byte(7), []byte{0, 0, 1, 0, 3, 3, 4, 0})
	f.Add(byte(1), []byte{8, 11, 12, 0, 0, 0, 0, 0})
	var reused toolargs.Touches
	f.Fuzz(func(t *testing.T, which byte, data []byte) {
		values := map[string]any{}
		for ; len(data) >= 4; data = data[4:] {
			var text string
			for _, b := range data[1:4] {
				text += pieces[int(b)%len(pieces)]
			}
			values[names[int(data[0])%len(names)]] = []any{text, text, []any{text, text[:1]}, 1, nil}[int(data[0])/len(names)%5]
		}
		raw, err := args.Marshal(values)
		if err != nil {
			return
		}
		reader := toolargs.ForName(tools[int(which)%len(tools)])
		want, wantErr := read(t, reader, string(raw))
		var object args.Object
		require.NoError(t, object.Read(nil, values))
		reused.Reset()
		require.Equal(t, wantErr, reader.Read(&object, &reused))
		require.Equal(t, show(want), show(&reused))
	})
}
