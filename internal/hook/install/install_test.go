package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/internal/hook"
)

func commandFor(agent *hook.Agent) []string { return []string{"/my bin/it's", "hook", agent.Name} }

func TestSettingsAreKeptAsTheyWere(t *testing.T) {
	const theirs = `{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint $(pwd)"}]}`
	for settings, agent := range map[string]*hook.Agent{
		`{"z":1.50,"a":"\u00e9<"}`:                                         hook.Codex,
		"{\r\n\t\"model\": \"x\"\r\n}\r\n":                                 hook.Codex,
		"\ufeff{\n    \"model\": \"x\"\n}":                                 hook.Claude,
		`{"hooks": {"PreToolUse": [` + theirs + `]}, "b": []}`:             hook.Claude,
		"// top\n{\n  /* a */ \"a\": 1 // about a\n  // last\n}\n// end\n": hook.Gemini,
		"{\n  // nothing yet\n}\n":                                         hook.Gemini,
		"{\"hooks\": {\"BeforeTool\": [\n" + theirs + " // mine\n]}}":      hook.Gemini,
	} {
		installed, err := withHook(agent, []byte(settings), commandFor(agent))
		require.NoError(t, err, settings)
		d, err := parseDocument(installed)
		require.NoError(t, err, "%s", installed)
		require.NoError(t, checkReadable(agent, d), "%s", installed)
		handlers, err := findHandlers(agent, d)
		require.NoError(t, err)
		require.NoError(t, checkEvents(agent, handlers))
		assert.Equal(t, commandFor(agent), commandOf(agent, handlers[0].Command))
		if strings.Contains(settings, "\r\n") {
			assert.NotRegexp(t, "[^\r]\n|\n ", string(installed))
		}

		again, err := withHook(agent, installed, commandFor(agent))
		require.NoError(t, err)
		assert.Equal(t, string(installed), string(again))

		moved, err := withHook(agent, again, []string{"bylaw", "hook", agent.Name})
		require.NoError(t, err)
		assert.NotContains(t, string(moved), "my bin")
		removed, err := withoutHook(agent, moved)
		require.NoError(t, err)
		assert.Equal(t, settings, string(removed))
	}
}

func TestAHandlerBesideBylawsIsKept(t *testing.T) {
	const settings = `{"hooks": {"PreToolUse": [{"hooks": [{"command": "lint"} , {"command": "bylaw hook claude"}]}]}}`
	removed, err := withoutHook(hook.Claude, []byte(settings))
	require.NoError(t, err)
	assert.JSONEq(t, `{"hooks": {"PreToolUse": [{"hooks": [{"command": "lint"}]}]}}`, string(removed))
}

func TestSettingsThatAnAgentCannotReadAreRefused(t *testing.T) {
	for settings, want := range map[string]string{
		"\ufeff{}":                      "byte order mark",
		"\xff\xfe{\x00}\x00":            "UTF-8",
		"{} // note":                    "comments",
		`{"a": [1,]}`:                   "comma",
		"{\n\"a\" 1}":                   "line 2",
		`[]`:                            "object",
		`{"hooks": {}, "hooks": {}}`:    "duplicate",
		`{"hooks": []}`:                 "not an object",
		`{"hooks": {"PreToolUse": {}}}`: "not a list",
	} {
		_, err := withHook(hook.Codex, []byte(settings), commandFor(hook.Codex))
		assert.ErrorContains(t, err, want, settings)
	}
}

func TestALinkAndAModeAreKept(t *testing.T) {
	scope := Scope{Project: t.TempDir()}
	link, target := scope.File(hook.Claude), filepath.Join(t.TempDir(), "shared.json")
	require.NoError(t, os.Mkdir(filepath.Dir(link), 0o700))
	require.NoError(t, os.Symlink(target, link))
	_, err := scope.Add(hook.Claude, commandFor(hook.Claude))
	require.ErrorContains(t, err, "leads nowhere")

	require.NoError(t, os.WriteFile(target, nil, 0o600))
	applyAndRead := func(change Change, err error) string {
		require.NoError(t, err)
		require.NoError(t, change.Apply())
		_, err = os.Readlink(link)
		require.NoError(t, err)
		info, err := os.Stat(target)
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o600), info.Mode())
		content, err := os.ReadFile(target)
		require.NoError(t, err)
		return string(content)
	}
	assert.Contains(t, applyAndRead(scope.Add(hook.Claude, commandFor(hook.Claude))), "hook claude")
	assert.Equal(t, "{}\n", applyAndRead(scope.Remove(hook.Claude)))
}

func TestAFileInAReadOnlyFolderIsRefusedBeforeAnyChange(t *testing.T) {
	if os.Geteuid() <= 0 {
		t.Skip("a folder's mode does not stop this user")
	}
	scope, folder := Scope{Project: t.TempDir()}, t.TempDir()
	link, target := scope.File(hook.Claude), filepath.Join(folder, "managed.json")
	require.NoError(t, os.WriteFile(target, []byte("{}"), 0o600))
	require.NoError(t, os.Mkdir(filepath.Dir(link), 0o700))
	require.NoError(t, os.Symlink(target, link))
	require.NoError(t, os.Chmod(folder, 0o500))
	defer func() { assert.NoError(t, os.Chmod(folder, 0o700)) }()

	_, err := scope.Add(hook.Claude, commandFor(hook.Claude))
	require.ErrorIs(t, err, os.ErrPermission)
	_, err = scope.Remove(hook.Claude)
	require.NoError(t, err, "a file that needs no change need not be writable")
}
