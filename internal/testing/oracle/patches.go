package oracle

import (
	"strings"
)

// The model knows only patches in the "*** Begin Patch" form.

// A patchedFile is one header of a patch.
type patchedFile struct {
	path string
	// tool is the one that another agent would call for this file.
	tool  string
	reads bool
}

var patchHeaders = map[string]patchedFile{
	"*** Update File": {tool: "builtin:edit", reads: true},
	"*** Delete File": {tool: "builtin:edit"},
	"*** Add File":    {tool: "builtin:write"},
	"*** Move to":     {tool: "builtin:write"},
}

// readPatch also returns the files of a patch that is cut short.
func readPatch(text string) (files []patchedFile, whole bool) {
	for line := range strings.SplitSeq(text, "\n") {
		header, path, _ := strings.Cut(line, ": ")
		if f, isHeader := patchHeaders[header]; isHeader {
			f.path = path
			files = append(files, f)
		}
	}
	return files, files != nil && strings.HasSuffix(text, "*** End Patch")
}

// patched lists the files of a call's patches.
func (u use) patched() (files []patchedFile, unreadable bool) {
	for _, text := range u.texts(u.description.Patch, &unreadable) {
		more, whole := readPatch(text)
		files, unreadable = append(files, more...), unreadable || !whole
	}
	return files, unreadable || files == nil && u.description.Patch != nil
}

// fileCalls returns the edits and writes that a patch stands for.
func (u use) fileCalls() (calls []use) {
	standFor := func(tool string, args object) {
		one := u
		one.tool, one.args = readToolSet(tool), args
		calls = append(calls, one)
	}
	files, unreadable := u.patched()
	for _, f := range files {
		standFor(f.tool, object{{"file_path", f.path}})
	}
	if unreadable {
		standFor("builtin:edit", nil)
		standFor("builtin:write", nil)
	}
	return calls
}
