package paths_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/internal/match/maybe"
	"github.com/bylaw/bylaw/internal/match/paths"
	"github.com/bylaw/bylaw/internal/match/touch"
	"github.com/bylaw/bylaw/internal/testing/allocations"
)

const yes, no, doubt = maybe.Yes, maybe.No, maybe.Unknown

// index takes entries written as a pattern and its exceptions, with spaces between.
func index(t testing.TB, wide bool, written ...string) *paths.Index {
	t.Helper()
	var entries []paths.Entry
	for _, s := range written {
		patterns := strings.Fields(s)
		entry, _, complaint := paths.CompileEntry(patterns[0], patterns[1:], wide)
		require.Empty(t, complaint, s)
		entries = append(entries, entry)
	}
	return paths.NewIndex(entries)
}

var (
	project = paths.Folders{Cwd: "/home/u/app", Root: "/home/u/app", Home: "/home/u"}
	secrets = []string{".env* **/.env.example", "~/.ssh", "config/secrets/"}
	all     = &touch.Filter{}
	ripgrep = &touch.Filter{SkipsHidden: true, SkipsIgnored: true}
)

type file = touch.File

func TestCatchByText(t *testing.T) {
	denied := index(t, true, secrets...)
	for _, c := range []struct {
		folders paths.Folders
		file    file
		want    maybe.Truth
		entry   int
		why     error
	}{
		{project, file{Path: "src/../.ENV"}, yes, 0, nil},
		{project, file{Path: ".env.example"}, no, -1, nil},
		{project, file{Path: "secrets/key", Dir: "config"}, yes, 2, nil},
		{project, file{Path: "id", Dir: "~/.ssh"}, yes, 1, nil},
		{project, file{Path: "/etc/hosts", Dir: "~/.ssh"}, no, -1, nil},
		{project, file{Path: "./~/.ssh"}, no, -1, nil},
		{project, file{Path: "src/*.go", Glob: true}, no, -1, nil},
		{project, file{Path: "src/*.go", Glob: true, Dots: true}, doubt, 0, paths.ErrGlob},
		{project, file{Path: ".e*", Glob: true}, doubt, 0, paths.ErrGlob},
		{project, file{Path: ".[[:alpha:]]nv", Glob: true}, doubt, 0, paths.ErrGlob},
		{project, file{Path: ".git*", Glob: true}, no, -1, nil},
		{project, file{Path: "src/*/.env.example", Glob: true}, no, -1, nil},
		{project, file{Path: "~/.ssh/*", Glob: true}, yes, 1, nil},
		{project, file{Path: "../../*/.ssh/id", Glob: true}, doubt, 1, paths.ErrGlob},
		{project, file{Path: "src/*/../../config/secrets", Glob: true}, doubt, 0, paths.ErrGlob},
		{project, file{Path: "src", Below: ripgrep}, no, -1, nil},
		{project, file{Path: ".", Below: ripgrep}, doubt, 2, paths.ErrBelow},
		{project, file{Path: ".", Below: all}, doubt, 0, paths.ErrBelow},
		{project, file{Path: "config/secrets", Below: ripgrep}, yes, 2, nil},
		{project, file{Path: ".", Below: &touch.Filter{Exclude: []string{".env*"}, ExcludeDirs: []string{".*", "config"}}}, no, -1, nil},
		{project, file{Path: "src", Below: &touch.Filter{Include: []string{"[a-z]*.{go,md}"}, ExcludeDirs: []string{".*"}}}, no, -1, nil},
		{project, file{Path: "src/a.go", Below: all, Moved: true}, no, -1, nil},
		{project, file{Path: ".env", Below: all, Moved: true}, yes, 0, nil},
		{project, file{Path: "config", Below: all, Moved: true}, doubt, 2, paths.ErrBelow},
		{project, file{Computed: true}, doubt, 0, paths.ErrComputed},
		{project, file{Path: `config\secrets\key`}, doubt, 2, paths.ErrSpelling},
		{project, file{Path: "~/../config/secrets"}, doubt, 2, paths.ErrSpelling},
		{project, file{Path: " .env"}, doubt, 0, paths.ErrSpelling},
		{project, file{Path: "file:///home/u/%2essh/id"}, doubt, 1, paths.ErrSpelling},
		{project, file{Path: `a\nb `}, no, -1, nil},
		{project, file{Path: "~root/x"}, doubt, 0, paths.ErrNoFolder},
		{project, file{Path: "https://example.com/.env", Guessed: true}, no, -1, nil},
		{project, file{Path: strings.Repeat("a ", 9000), Guessed: true}, no, -1, nil},
		{project, file{Path: strings.Repeat("./", 9000) + ".env", Guessed: true}, yes, 0, nil},
		{paths.Folders{}, file{Path: "a.go"}, doubt, 0, paths.ErrNoFolder},
		{paths.Folders{}, file{Path: "config/secrets/a"}, yes, 2, nil},
		{paths.Folders{Cwd: "/app"}, file{Path: "/home/u/.ssh/id"}, doubt, 1, paths.ErrNoFolder},
		{paths.Folders{Cwd: "/app"}, file{Path: "a.go"}, no, -1, nil},
		{windows, file{Path: `secrets.\key`, Dir: "CONFIG"}, yes, 2, nil},
		{windows, file{Path: `ENV~1`}, doubt, 0, paths.ErrShortName},
		{windows, file{Path: `.\.e*`}, doubt, 0, paths.ErrGlob},
		{windows, file{Path: `src/*.go`, Glob: true}, no, -1, nil},
		{windows, file{Path: `C:/Users/*/.ssh`, Glob: true}, doubt, 1, paths.ErrGlob},
		{windows, file{Path: `/c/Users/Ada/.ssh/id`}, doubt, 1, paths.ErrSpelling},
		{windows, file{Path: `a <b>`, Guessed: true}, no, -1, nil},
	} {
		var call paths.Call
		call.Reset(c.folders.Clean(), false, []file{c.file})
		got := call.Catch(0, denied)
		assert.Equal(t, []any{c.want, c.entry, c.why}, []any{got.Truth, got.Entry, got.Why}, "%.200v", c.file)
	}
}

func TestCoverByText(t *testing.T) {
	allowed := index(t, false, "src/** src/gen/", "/tmp/**", "**/*.md")
	for _, c := range []struct {
		file  file
		want  maybe.Truth
		entry int
	}{
		{file{Path: "src/a.md"}, yes, 0},
		{file{Path: "SRC/a.go"}, no, -1},
		{file{Path: "src/GEN/a.go"}, no, -1},
		{file{Path: "/tmp/x", Below: all}, yes, 1},
		{file{Path: "src/api", Below: all}, yes, 0},
		{file{Path: "src", Below: all}, doubt, 0},
		{file{Path: "docs/**/*.md", Glob: true}, yes, 2},
		{file{Path: "docs/*", Glob: true}, doubt, 2},
		{file{Path: "/etc/*", Glob: true}, no, -1},
		{file{Path: `src/api/..\..\..\x`}, doubt, -1},
		{file{Computed: true}, doubt, 0},
	} {
		var call paths.Call
		call.Reset(project.Clean(), false, []file{c.file})
		got := call.Cover(0, allowed)
		assert.Equal(t, []any{c.want, c.entry}, []any{got.Truth, got.Entry}, "%v", c.file)
	}
}

// tree makes files, written as "name", "name=content" or "name->target".
func tree(t *testing.T, files ...string) paths.Folders {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the trees have Unix links")
	}
	home, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	root := filepath.Join(home, "app")
	require.NoError(t, os.Mkdir(root, 0o700))
	for _, written := range files {
		name, target, isLink := strings.Cut(written, "->")
		name, content, _ := strings.Cut(name, "=")
		name = filepath.Join(root, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		if isLink {
			require.NoError(t, os.Symlink(target, name))
		} else {
			require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
		}
	}
	return paths.Folders{Cwd: root, Root: root, Home: home}.Clean()
}

func TestCatchOnDisk(t *testing.T) {
	denied := index(t, true, secrets...)
	here, search := file{Path: ".", Below: all}, file{Path: ".", Below: ripgrep}
	const both = touch.Read | touch.Write
	for name, c := range map[string]struct {
		tree  string
		files []file
		want  maybe.Truth
		file  string
	}{
		"nothing there":            {"a.go .env.example", []file{here}, no, ""},
		"a secret below":           {"a/b/.env", []file{here}, yes, "a/b/.env"},
		"a plain file":             {"a.go", []file{{Path: "a.go", Below: all}}, no, ""},
		"an absent folder":         {"", []file{{Path: "out", Below: all, Access: touch.Write}}, no, ""},
		"a glob":                   {".editorconfig", []file{{Path: ".e*", Glob: true}}, no, ""},
		"a glob that matches":      {".env", []file{{Path: ".e*", Glob: true}}, yes, ".env"},
		"a link":                   {"a->.env", []file{{Path: "a"}}, yes, ".env"},
		"a glob's link":            {"src/a.go->../.env", []file{{Path: "src/*.go", Glob: true}}, yes, ".env"},
		"a linked folder":          {"config/secrets/k l->config", []file{{Path: "l", Below: ripgrep}}, yes, "config/secrets"},
		"a link left alone":        {"src/l->../../.ssh", []file{{Path: "src", Below: all}}, no, ""},
		"a link followed":          {"src/loop->. src/l->../../.ssh", []file{{Path: "src", Below: &touch.Filter{FollowsLinks: true}}}, yes, "../.ssh"},
		"excluded":                 {".env", []file{{Path: ".", Below: &touch.Filter{Exclude: []string{".env"}}}}, no, ""},
		"excluded in another case": {"a/.ENV", []file{{Path: "a", Below: &touch.Filter{Exclude: []string{".env*"}, ExcludeDirs: []string{".env*"}}}}, yes, "a/.ENV"},
		"ignored":                  {".git/x .gitignore=secrets/\r\n config/secrets/k .env", []file{search}, no, ""},
		"ignored, and included":    {".ignore=secrets config/secrets/k", []file{{Path: ".", Below: &touch.Filter{SkipsIgnored: true, Include: []string{"*"}}}}, yes, "config/secrets/k"},
		"no repository":            {".gitignore=secrets/ config/secrets/k", []file{search}, yes, "config/secrets"},
		"brought back":             {".git/x .gitignore=secrets .ignore=!/config/* config/secrets/k", []file{search}, yes, "config/secrets"},
		"hidden, brought back":     {".ignore=!.env src/.env", []file{{Path: "src", Below: ripgrep}}, yes, "src/.env"},
		"an ignore file written":   {"src/.env", []file{{Path: "src", Below: ripgrep}, {Path: ".ignore", Access: touch.Write}}, yes, "src/.env"},
		"written by the call":      {"", []file{{Path: "a/b", Below: all}, {Path: "a", Access: touch.Write}}, doubt, "a/b"},
		"two readings of a target": {"", []file{{Path: "b/a", Word: "b", Below: all, Access: touch.Write}, {Path: "b", Word: "b", Below: all, Access: touch.Write}}, no, ""},
		"written by a glob":        {"a/b/c", []file{{Path: "a/b", Below: all}, {Path: "?", Glob: true, Access: touch.Write}}, doubt, "a/b"},
		"written elsewhere":        {"a/b", []file{{Path: "a", Below: all}, {Path: "*.go", Glob: true, Access: touch.Write}}, no, ""},
		"moved with a secret":      {"a/.env", []file{{Path: "a", Below: all, Moved: true, Access: both}}, no, ""},
		"copied into place":        {"a/secrets/k", []file{{Path: "config", Below: all, Access: touch.Write}, {Path: "a", Below: all, Access: touch.Read}}, doubt, "config/secrets"},
		"copied harmlessly":        {"a/k", []file{{Path: "config", Below: all, Access: touch.Write}, {Path: "a", Below: all, Access: touch.Read}}, no, ""},
	} {
		folders := tree(t, strings.FieldsFunc(c.tree, func(r rune) bool { return r == ' ' })...)
		var call paths.Call
		call.Reset(folders, true, c.files)
		got := call.Catch(0, denied)
		assert.Equal(t, c.want, got.Truth, name)
		if c.file != "" {
			assert.Equal(t, filepath.Join(folders.Root, c.file), got.File(), name)
		}
	}
}

func TestCoverOnDisk(t *testing.T) {
	allowed := index(t, false, "** gen/")
	var call paths.Call
	call.Reset(tree(t, "src/a.go", "out/l->/etc", "gen/x"), true, []file{
		{Path: "*/a.go", Glob: true}, {Path: "out/l/x"}, {Path: "out/*", Glob: true}, {Path: ".", Below: all},
	})
	for i, want := range []maybe.Truth{yes, no, no, no} {
		assert.Equal(t, want, call.Cover(i, allowed).Truth, i)
	}
}

func TestTheDiskIsLookedAtOnce(t *testing.T) {
	folders := tree(t, "a/.env")
	var call paths.Call
	call.Reset(folders, true, []file{{Path: ".", Below: all}})
	require.Equal(t, no, call.Catch(0, index(t, true, "*.pem")).Truth)
	require.NoError(t, os.Remove(filepath.Join(folders.Root, "a/.env")))
	got := call.Catch(0, index(t, true, secrets...))
	require.Equal(t, yes, got.Truth)
	require.True(t, got.Found)
}

func TestALookPastItsLimitIsInDoubt(t *testing.T) {
	// Links multiply a small tree.
	var files []string
	for depth := range 2 {
		for i := range 20 {
			files = append(files, fmt.Sprintf("d%d/l%d->../d%d", depth, i, depth+1))
		}
	}
	for i := range 300 {
		files = append(files, fmt.Sprint("d2/f", i))
	}
	var call paths.Call
	call.Reset(tree(t, files...), true, []file{{Path: "d0", Below: &touch.Filter{FollowsLinks: true}}})
	got := call.Catch(0, index(t, true, secrets...))
	require.Equal(t, doubt, got.Truth)
	require.ErrorIs(t, got.Why, paths.ErrLookLimit)
}

func manyPatterns(n int) (patterns []string) {
	forms := []string{"services/s%d/secrets/**", "**/*.ext%d", "**/.key%d*", "/srv/data%d/**", "src/**/gen%d/*.go"}
	for i := range n {
		patterns = append(patterns, fmt.Sprintf(forms[i%len(forms)], i))
	}
	return patterns
}

var plainFiles = []file{{Path: "./src/api/Handler.go"}, {Path: "/home/u/app/services/s95/secrets/key"}}

func TestAPlainFileAllocatesNothing(t *testing.T) {
	denied, allowed := index(t, true, manyPatterns(100)...), index(t, false, "**")
	var call paths.Call
	var caught, covered maybe.Truth
	allocations.AssertNone(t, func() {
		call.Reset(project.Clean(), false, plainFiles)
		caught = max(call.Catch(0, denied).Truth, call.Catch(1, denied).Truth)
		covered = call.Cover(0, allowed).Truth
	})

	require.Equal(t, []maybe.Truth{yes, yes}, []maybe.Truth{caught, covered})
}

func TestMatchingOnePatternAllocatesNothing(t *testing.T) {
	for file, wide := range map[string]bool{"/home/u/app/src/A.go": false, "/home/u/app/src/a.go": true} {
		p, _ := paths.Compile("src/*.go", wide)
		var truth maybe.Truth
		allocations.AssertNone(t, func() { truth = p.Match(file, project) }, file)
		require.Equal(t, yes, truth)
	}
}

func BenchmarkCatch(b *testing.B) {
	for _, n := range []int{100, 10_000} {
		patterns := manyPatterns(n)
		denied, folders := index(b, true, patterns...), project.Clean()
		for name, files := range map[string][]file{
			"miss": plainFiles[:1], "hit": plainFiles[1:], "glob": {{Path: "docs/*.md", Glob: true}}, "folder": {{Path: "docs", Below: ripgrep}},
		} {
			b.Run(fmt.Sprint(n, "/", name), func(b *testing.B) {
				var call paths.Call
				b.ReportAllocs()
				for b.Loop() {
					call.Reset(folders, false, files)
					call.Catch(0, denied)
				}
			})
		}
		b.Run(fmt.Sprint(n, "/doublestar"), func(b *testing.B) {
			for b.Loop() {
				for _, pattern := range patterns {
					doublestar.MatchUnvalidated(pattern, "src/api/Handler.go")
				}
			}
		})
	}
}
