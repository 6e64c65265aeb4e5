// Package install_test installs bylaw as its users do, outside the checkout.
package install_test

import (
	"bytes"
	"debug/buildinfo"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

// release is what the working tree is published as.
var release = module.Version{Path: "github.com/bylaw/bylaw", Version: "v0.0.1"}

const (
	baseline = `package main

import "fmt"

func main() { fmt.Println("allow") }
`
	consumer = `package main

import (
	"fmt"
	"log"
	"os"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/tools"
)

func main() {
	set, err := policy.Load(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	for _, name := range os.Args[2:] {
		fmt.Println(set.For(policy.Subject{}).DecideTool(tools.Call{Name: name}).Effect)
	}
}
`
)

// shell runs commands in a folder, with some variables added to the environment.
type shell struct {
	t      *testing.T
	folder string
	env    []string
}

func (s shell) run(name string, args ...string) string {
	s.t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(s.t.Context(), name, args...)
	cmd.Dir, cmd.Stderr = s.folder, &stderr
	cmd.Env = append(cmd.Environ(), s.env...)
	out, err := cmd.Output()
	require.NoError(s.t, err, "%s\n%s%s", cmd, out, &stderr)
	return strings.TrimSpace(string(out))
}

func (s shell) write(name string, content []byte) {
	s.t.Helper()
	path := filepath.Join(s.folder, name)
	require.NoError(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(s.t, os.WriteFile(path, content, 0o600))
}

func fileURL(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }

// commit makes a repository of the working tree, tagged with the release.
func commit(t *testing.T, checkout string) (repository string) {
	git := shell{t, t.TempDir(), []string{"GIT_CONFIG_GLOBAL=" + os.DevNull}}
	git.run("git", "init")
	git.run("git", "--work-tree", checkout, "add", "--all")
	git.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--message", "Release")
	git.run("git", "tag", release.Version)
	return git.folder
}

// publish makes a module proxy in a folder, which serves the release as a zip.
func publish(t *testing.T, checkout, repository string) (proxy string) {
	var archive bytes.Buffer
	require.NoError(t, zip.CreateFromVCS(&archive, release, repository, release.Version, ""))
	goMod, err := os.ReadFile(filepath.Join(checkout, "go.mod"))
	require.NoError(t, err)

	proxy = t.TempDir()
	versions := shell{t: t, folder: filepath.Join(proxy, release.Path, "@v")}
	versions.write("list", []byte(release.Version+"\n"))
	versions.write(release.Version+".info", []byte(`{"Version": "`+release.Version+`"}`))
	versions.write(release.Version+".mod", goMod)
	versions.write(release.Version+".zip", archive.Bytes())
	return proxy
}

func TestInstalling(t *testing.T) {
	if os.Getenv("BYLAW_INSTALL") == "" {
		t.Skip("set BYLAW_INSTALL=1 to install bylaw outside the checkout, which needs git and compiles everything anew")
	}
	checkout, err := filepath.Abs("../../..")
	require.NoError(t, err)
	// The real module cache serves the dependencies, which go.sum has checked. Nothing
	// below reaches a network, or writes to that cache.
	inCheckout := shell{t: t, folder: checkout}
	inCheckout.run("go", "mod", "download")
	dependencies := fileURL(filepath.Join(inCheckout.run("go", "env", "GOMODCACHE"), "cache", "download"))
	repository := commit(t, checkout)

	for name, source := range map[string][]string{
		"from a module zip": {"GOPROXY=" + fileURL(publish(t, checkout, repository)) + "," + dependencies, "GONOPROXY=none"},
		"from a git URL": {
			"GOPROXY=" + dependencies, "GONOPROXY=" + release.Path,
			"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url." + fileURL(repository) + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + release.Path,
		},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			user := shell{t, home, slices.Concat(source, []string{
				"GOMODCACHE=" + t.TempDir(), "GOBIN=" + home, "GOSUMDB=off", "GOWORK=off", "GIT_ALLOW_PROTOCOL=file", "CGO_ENABLED=0",
				// Without -trimpath, the build cache would miss for each new module cache.
				"GOFLAGS=-modcacherw -trimpath",
			})}
			user.run("go", "install", release.Path+"/examples/bylaw@latest")
			bylaw := filepath.Join(home, "bylaw")
			user.run(bylaw, "init")
			require.Regexp(t, `^[1-9]\d* passed, 0 failed$`, user.run(bylaw, "test", "policies"))
			command := inspect(t, bylaw)
			require.Equal(t, release.Version, command.Main.Version)

			empty, program := build(user, "baseline", baseline), build(user, "consumer", consumer)
			require.Equal(t, "allow\nask\ndeny",
				user.run(program.path, "policies", "mcp:github/get_issue", "mcp:github/create_issue", "mcp:github/delete_file"))

			var linked []string
			for _, dependency := range program.Deps {
				linked = append(linked, dependency.Path)
			}
			require.Contains(t, linked, release.Path)
			t.Logf("the command is %.1f MB", command.megabytes)
			t.Logf("importing policy adds %.1f MB to a program of %.1f MB, and links %d modules: %s",
				program.megabytes-empty.megabytes, empty.megabytes, len(linked), strings.Join(linked, " "))
			t.Logf("its module graph has %d modules", program.graph)
		})
	}
}

type binary struct {
	*buildinfo.BuildInfo
	path      string
	megabytes float64
	// graph counts the other modules whose go.mod has a say in the build.
	graph int
}

func inspect(t *testing.T, path string) binary {
	info, err := buildinfo.ReadFile(path)
	require.NoError(t, err)
	file, err := os.Stat(path)
	require.NoError(t, err)
	return binary{BuildInfo: info, path: path, megabytes: float64(file.Size()) / 1e6}
}

// build makes a new module of one file.
func build(user shell, name, source string) binary {
	user.folder = filepath.Join(user.folder, name)
	user.write("main.go", []byte(source))
	user.run("go", "mod", "init", "example.com/"+name)
	// "go mod tidy" would also want what the dependencies' own tests import, which the cache may lack.
	user.run("go", "get", ".")
	user.run("go", "build")
	built := inspect(user.t, filepath.Join(user.folder, name))
	// With -e, a module is listed although the cache lacks its date.
	built.graph = strings.Count(user.run("go", "list", "-m", "-e", "all"), "\n")
	return built
}
