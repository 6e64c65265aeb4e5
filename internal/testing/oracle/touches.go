package oracle

import (
	"slices"
	"strings"

	"github.com/bylaw/bylaw/tools"
)

// touches is the files and hosts of a call, or of one command.
type touches struct {
	files []touchedFile
	hosts []destination
	// These are set where an argument that should name some cannot be read.
	filesUnreadable, hostsUnreadable bool
}

type touchedFile struct {
	file
	written bool
	// onlyIfListed is set for a word of an unknown program, to which no default applies.
	onlyIfListed bool
}

var (
	builtInTools = map[string]tools.Description{
		"bash":  {Shell: []string{"command"}},
		"read":  {Reads: []string{"file_path", "path"}},
		"write": {Writes: []string{"file_path", "path"}},
		"edit":  {Reads: []string{"file_path", "path"}, Writes: []string{"file_path", "path"}},
		"fetch": {Reaches: []string{"url"}},

		"apply_patch": {Patch: patchArguments},
		"patch":       {Patch: patchArguments},
	}
	patchArguments     = []string{"patch", "command", "input", "patchText"}
	usualPathArguments = []string{"path", "paths", "file_path", "filePath", "filename", "directory", "source", "destination"}
	networkSchemes     = []string{"http", "https", "ws", "wss", "ftp"}
)

// A description says which arguments of a tool name what it touches.
type description struct {
	tools.Description
	builtIn, guessed bool
}

// describe takes the deployment's most specific description, then a built-in one, then a guess.
func (s Set) describe(call toolSet, servers catalog) description {
	var best *toolSet
	var found description
	for name, d := range s.Deployment.Tools {
		names := servers.place(readToolSet(name))
		if names.contains(call) && (best == nil || best.contains(names)) {
			best, found = &names, description{Description: d}
		}
	}
	if best != nil {
		return found
	}
	if d, ok := builtInTools[call.tool]; ok && call.kind == "builtin" {
		return description{Description: d, builtIn: true}
	}
	guess := tools.Description{Reads: usualPathArguments, Writes: usualPathArguments, Reaches: []string{"url", "urls", "uri"}}
	return description{Description: guess, guessed: true}
}

// touches works out what a call touches. The rules are those that name its tool, since one about
// commands makes it a shell.
func (u use) touches(rules []toolRule) (t touches) {
	d := u.description
	var unreadable bool
	for _, text := range u.texts(d.Reads, &unreadable) {
		t.files = append(t.files, touchedFile{file: u.folders().fileOf(text)})
	}
	for _, text := range u.texts(d.Writes, &unreadable) {
		t.files = append(t.files, touchedFile{file: u.folders().fileOf(text), written: true})
	}
	for _, text := range u.texts(d.Reaches, &unreadable) {
		scheme, rest, isURL := strings.Cut(text, "://")
		switch {
		case scheme == "file":
			t.files = append(t.files, touchedFile{file: u.folders().fileOf(rest)})
		case !d.guessed || !isURL || slices.Contains(networkSchemes, scheme):
			t.reach(text)
		}
	}
	missing := d.builtIn && d.Shell == nil && len(t.files)+len(t.hosts) == 0
	if unreadable || missing {
		t.filesUnreadable = len(d.Reads)+len(d.Writes) > 0
		t.hostsUnreadable = len(d.Reaches) > 0
	}

	patched, patchUnreadable := u.patched()
	t.filesUnreadable = t.filesUnreadable || patchUnreadable
	for _, f := range patched {
		t.files = append(t.files, touchedFile{file: u.folders().fileOf(f.path), written: true})
		if f.reads {
			t.files = append(t.files, touchedFile{file: u.folders().fileOf(f.path)})
		}
	}

	if len(d.Shell) > 0 {
		t.run(u.values(input{"command", strings.Join(d.Shell, " ")}))
	}
	for _, rule := range rules {
		if in := u.inputOf(rule.condition); in.kind == "command" {
			t.run(u.givenValues(in))
		}
	}
	if u.Args == nil {
		t.hostsUnreadable = false
	}
	return t
}

// texts lists what some arguments hold. In a guess, what is no text is no path or host either.
func (u use) texts(args []string, unreadable *bool) (texts []string) {
	for _, arg := range args {
		if u.description.guessed {
			// A usual name counts in any letter case.
			if i := slices.IndexFunc(u.args, func(m member) bool { return lower(m.key) == lower(arg) }); i >= 0 {
				arg = u.args[i].key
			}
		}
		written, present := u.args.get(arg)
		if present == unevaluable {
			*unreadable = true
		}
		for _, item := range asList(written) {
			if text, ok := item.(string); ok {
				texts = append(texts, text)
			} else if item != nil && !u.description.guessed {
				*unreadable = true
			}
		}
	}
	return texts
}

func asList(written any) []any {
	if list, ok := written.([]any); ok {
		return list
	}
	return []any{written}
}

func (t *touches) run(commands []value) {
	for _, v := range commands {
		c, ok := v.(command)
		if !ok {
			t.filesUnreadable, t.hostsUnreadable = true, true
			continue
		}
		more := c.touches()
		t.files, t.hosts = append(t.files, more.files...), append(t.hosts, more.hosts...)
		t.hostsUnreadable = t.hostsUnreadable || more.hostsUnreadable
	}
}

func (t *touches) reach(text string) {
	if to, ok := readNamedHost(text); ok {
		t.hosts = append(t.hosts, to)
	} else {
		t.hostsUnreadable = true
	}
}
