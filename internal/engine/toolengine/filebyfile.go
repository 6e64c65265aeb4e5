package toolengine

import (
	"os"
	"slices"

	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/internal/match/fold"
	"github.com/bylaw/bylaw/internal/match/touch"
)

// Some agents change or read several files in one call, where others make a call for each.
// This file restates such a call as those others, so that a rule which names builtin:edit,
// builtin:write or builtin:read holds for every agent. That only ever tightens.

const (
	readTool  = "builtin:read"
	editTool  = "builtin:edit"
	writeTool = "builtin:write"

	applyPatchTool = "builtin:apply_patch"
	patchTool      = "builtin:patch"
	readManyTool   = "builtin:read_many_files"
)

// fileCall is the call that another agent would make for one file.
type fileCall struct {
	Call
	// file numbers the file, which may be both edited and written.
	file int
	// unsure is set where the call may not touch a file of that very name.
	unsure bool
	// guessed is set for a less likely reading of a name in a patch.
	guessed bool
}

var patchParts, readParts = []string{editTool, writeTool}, []string{readTool}

// standsFor returns the tools that a tool for several files may stand for, and nil for any other.
func standsFor(tool string) []string {
	switch {
	case firstLetter(tool) != 'b':
		return nil
	case fold.Equal(tool, applyPatchTool), fold.Equal(tool, patchTool):
		return patchParts
	case fold.Equal(tool, readManyTool):
		return readParts
	}
	return nil
}

// FileTools yields each tool that is about several files, with each tool that it may stand for.
func FileTools(yield func(whole, part Pattern) bool) {
	for _, tool := range [...]string{applyPatchTool, patchTool, readManyTool} {
		for _, other := range standsFor(tool) {
			whole, _ := ParsePattern(tool)
			part, _ := ParsePattern(other)
			if !yield(whole, part) {
				return
			}
		}
	}
}

func isAboutManyFiles(call *Call) bool {
	return firstLetter(call.Name) == 'b' && standsFor(call.Name) != nil
}

// fileCalls restates a call that is about several files, and returns nil for any other.
func (x *Index) fileCalls(q *query, selection *engine.Selection, call *Call) (calls []fileCall) {
	if !x.mayTouch(call) || !isAboutManyFiles(call) {
		return nil
	}
	e := x.evaluatorFor(q, selection, call)
	e.readDescribed()
	base := Call{ContextJSON: call.ContextJSON, Context: call.Context, Root: call.Root, Home: call.Home, FollowLinks: call.FollowLinks}
	for i := range e.described.Files {
		file := &e.described.Files[i]
		one := fileCall{Call: base, file: i, unsure: file.Guessed || file.Glob, guessed: file.Guessed}
		one.Args = map[string]any{"file_path": file.Path}
		one.Cwd = call.Cwd
		if file.Dir != "" {
			// A folder that cannot be told is left empty, which puts a relative path in doubt.
			one.Cwd, _ = e.folders.Resolve(file.Dir)
		}
		for _, one.Name = range e.toolsFor(file, one.Cwd) {
			calls = append(calls, one)
		}
	}
	if e.describedErr == nil {
		return calls
	}
	// What cannot be read could be any file, and a call with no path puts a rule about one in doubt.
	anyFile := fileCall{Call: base, file: len(e.described.Files), unsure: true}
	for _, anyFile.Name = range standsFor(call.Name) {
		calls = append(calls, anyFile)
	}
	return calls
}

// toolsFor goes by what the call says that it does to a file, and also by whether the file
// is there, if the disk may be looked at.
func (e *evaluator) toolsFor(file *touch.File, cwd string) []string {
	if file.Access&touch.Write == 0 {
		return []string{readTool}
	}
	edits := file.Access&touch.Read != 0 || file.Removed
	if e.followLinks && !file.Guessed {
		folders := e.folders
		folders.Cwd = cwd
		if path, err := folders.Clean().Resolve(file.Path); err == nil && isPresent(path) != edits {
			return []string{editTool, writeTool}
		}
	}
	if edits {
		return []string{editTool}
	}
	return []string{writeTool}
}

func isPresent(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// fileQuery returns the query of a call for one file, which must be released.
func (x *Index) fileQuery(selection *engine.Selection, one *fileCall) query {
	q := newQuery(one.Name)
	x.evaluatorFor(&q, selection, &one.Call).ownKind = kinds[builtin].word
	return q
}

// refuseFileCalls is [Index.refuseAs] for a call's files.
func (x *Index) refuseFileCalls(bank int, mask uint64, calls []fileCall, selection *engine.Selection) (strictest *decision.Reason) {
	for i := range calls {
		q := x.fileQuery(selection, &calls[i])
		strictest = strictest.Or(x.refuseAs(bank, mask, &q, selection, &calls[i].Call))
		q.release()
	}
	return strictest
}

// checkFileCalls is [Index.checkAs] for a call's files.
func (x *Index) checkFileCalls(calls []fileCall, selection *engine.Selection) (strictest *decision.Reason) {
	for i := range calls {
		q := x.fileQuery(selection, &calls[i])
		strictest = strictest.Or(x.checkAs(&q, selection, &calls[i].Call))
		q.release()
	}
	return strictest
}

// listFileCallAsks is [Index.listAsksAs] for a call's files. It adds to the call's own asks.
func (x *Index) listFileCallAsks(q *query, selection *engine.Selection, call *Call) (unevaluated bool) {
	e := x.evaluatorFor(q, selection, call)
	for _, one := range x.fileCalls(q, selection, call) {
		own := x.fileQuery(selection, &one)
		unevaluated = x.listAsksAs(&own, selection, &one.Call) || unevaluated
		for _, ask := range own.evaluator.asks {
			isListed := slices.ContainsFunc(e.asks, func(listed *decision.Reason) bool {
				return listed.Entry() == ask.Entry() && listed.Cause() == ask.Cause() && listed.Decide("", 0).Origin() == ask.Decide("", 0).Origin()
			})
			if !isListed {
				e.asks = append(e.asks, ask)
			}
		}
		own.release()
	}
	return unevaluated
}

// matchFileCalls adds to a call's matches the rules that do not name its tool, and match some
// of its files. Each file counts as one time.
func (r *Reading) matchFileCalls(m *Matcher, selection *engine.Selection, call *Call, found []Match) []Match {
	lastFile := map[int]int{} // that a rule has counted
	for _, one := range r.index.fileCalls(&r.query, selection, call) {
		reading := Reading{r.index, newQuery(one.Name)}
		reading.query.wellFormed()
		for _, match := range reading.matchOwn(m, selection, &one.Call, nil) {
			mode := m.rules[match.Rule].mode
			// One file is no ground to trust the whole result, and one that is unsure proves nothing.
			if r.isNamedBy(m, selection, match.Rule) || mode == Covered || mode == Proven && one.unsure {
				continue
			}
			at, isKnown := findMatch(found, match.Rule)
			if !isKnown {
				found = slices.Insert(found, at, Match{Rule: match.Rule, Doubt: match.Doubt})
			}
			// A name that is guessed is another reading of one that is counted.
			if last, counted := lastFile[match.Rule]; !one.guessed && (!counted || last != one.file) {
				lastFile[match.Rule] = one.file
				found[at].Times++
			}
		}
		reading.Release()
	}
	return found
}
