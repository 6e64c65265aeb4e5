package importer_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/internal/importer"
)

func TestAFileWithNoRulesMayStandBesideOthers(t *testing.T) {
	for _, c := range [][2]importer.File{
		{file("hooks.json", `{"hooks": {}}`), settings(object{"allow": []string{"Bash(make:*)"}})},
		{file("empty.rules", "\n"), file("a.rules", "prefix_rule(['make'])")},
		{file("off.toml", "# [[rule]]"), file("a.toml", "[[rule]]\ncommandPrefix = 'make'\ndecision = 'allow'")},
	} {
		i := load(t, c[0], c[1])
		i.expect(t, map[string][]string{"allow": {"$ make"}})
		assert.Contains(t, i.notes(), c[0].Name+": left out, since it has no rules")

		_, err := importer.Import("", c[0], c[0])
		require.ErrorContains(t, err, c[0].Name)
	}
	_, err := importer.Import("", file("a.toml", "[[rule]]\ndecision = 'deny'"), file("b.toml", "[[rules]]\ndecision = 'deny'"))
	require.ErrorContains(t, err, "b.toml")
}

func TestAnEscapeInAPathIsItsLetter(t *testing.T) {
	load(t, settings(object{"allow": []string{"Bash"}, "deny": []string{`Read(my\ keys/**)`, `Edit(app/\[id\]/**)`, `Read(\#{a})`}})).
		expect(t, map[string][]string{
			"allow": {"read a", "$ touch app/i/a", "read #a"},
			"deny":  {"$ cat 'my keys/a'", "$ touch 'app/[id]/a'", "$ cat '#{a}'"},
		})
}

func TestAPathThatCannotBeStatedLimitsEveryFile(t *testing.T) {
	i := load(t, settings(object{"allow": []string{"Bash", "Edit"}, "deny": []string{`Read(keys[)`}}))
	i.expect(t, map[string][]string{"allow": {"$ pwd"}, "deny": {"read keys[", "$ cat 'keys['", "edit keys["}})
	assert.Contains(t, i.notes(), "holds for every file")
}

func TestOpencodesVariablesAreNotTakenAsText(t *testing.T) {
	load(t, file("opencode.json", `{"permission": {"external_directory": "allow", "read": {"{env:HOME}/keys/*": "deny"}}}`)).
		expect(t, map[string][]string{"allow": {"read ~/a"}, "deny": {"read ~/keys/a"}})
	load(t, file("opencode.json", `{"permission": {"bash": {"{env:TOOL} *": "deny"}, "edit": {"{file:./kept}": "deny"}}}`)).
		expect(t, map[string][]string{"allow": {"read a"}, "deny": {"$ make", "write a"}})
	load(t, file("opencode.json", `{"permission": {"external_directory": {"*": "allow", "{env:KEYS}/*": "deny"}}}`)).
		expect(t, map[string][]string{"deny": {"read /keys/a", "$ cat /keys/a", "write /keys/a"}})
}

func TestACommandMayNotLeaveOpencodesProject(t *testing.T) {
	in := func(folder string) string { return `bash {"command": "make", "workdir": "` + folder + `"}` }
	load(t, file("opencode.json", `{"permission": {"external_directory": {"/srv/*": "allow"}}}`)).expect(t, map[string][]string{
		"allow": {"$ make", "$ cd api && make", "$ pushd api && make && popd", "$ echo cd /", in("/app"), in("api"), in("/srv/a")},
		"ask":   {"$ cd ../other && make", "$ cd /etc; make", "$ cd; make", "$ pushd /etc && make", "$ chdir ..; make", in("/other"), in("..")},
	})
	load(t, file("opencode.json", `{"permission": {"external_directory": {"*": "allow", "~/keys/*": "deny"}}}`)).expect(t, map[string][]string{
		"allow": {"$ make", in("/other")},
		"deny":  {"$ cd ~/keys && make", in("/home/ada/keys")},
	})
	load(t, file("opencode.json", `{"permission": {"external_directory": "allow"}}`)).
		expect(t, map[string][]string{"allow": {"$ cd /other && make", in("/other")}})
}
