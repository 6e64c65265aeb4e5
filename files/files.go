// Package files decides which files may be read and written, whichever tool touches them.
//
// The strictest list that matches a file decides, and otherwise the default. Most hosts
// reach this through package policy, which works out the files that each call touches. It
// also works alone: [Compile] some [Rules] and call [Index.Decide].
package files

import (
	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/internal/engine/fileengine"
	"github.com/bylaw/bylaw/internal/match/paths"
	"github.com/bylaw/bylaw/internal/match/touch"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Rules is what one policy says of files: the [Lists] for Read and for Write. A listed
// ask or deny of Read holds for writing too.
type Rules = fileengine.Rules

// Lists has a Default effect, which is allow when unset, and the entries under Allow, Ask and Deny.
type Lists = fileengine.Lists

// Entry names files by the patterns in Path, less those in Except. It may have a Reason
// and, under Ask, an Approval.
type Entry = fileengine.Entry

// Named returns a list of one entry with some patterns.
func Named(patterns ...string) []Entry { return []Entry{{Path: patterns}} }

// Own is bylaw's own files: the files and folders of its Policies, its Stores, its Logs, its Secrets,
// and the Settings that could turn it off.
type Own = fileengine.Own

// Protected is bylaw's own files, ready to be given with each call on this machine. No such
// call may then write them, read a store or a secret, or run bylaw to answer or change anything.
type Protected = fileengine.Protected

// Protect looks up where bylaw's own files are.
func Protect(own Own) (*Protected, error) { return fileengine.Protect(own) }

// Use is one use of one file.
type Use struct {
	Path string
	// Write is set for creating, changing, moving or deleting it.
	Write bool
	// These are where relative paths and patterns begin, as in a tool call.
	Cwd, Root, Home string
	// FollowLinks also decides the file that the path leads to on this machine.
	FollowLinks bool
}

// Index holds compiled rules. It is immutable and safe for concurrent use. A nil
// or zero Index denies.
type Index struct {
	compiled *fileengine.Index
	all      *engine.Selection
}

// Compile checks and indexes the rules of some policies. A nil one says nothing.
// The error is a [verdict.Problems].
func Compile(policies ...*Rules) (*Index, error) {
	sections := make([]fileengine.Section, len(policies))
	for i, rules := range policies {
		sections[i].Rules = rules
	}
	compiled, err := new(fileengine.Index).With(engine.Numbers{}, sections...)
	if err != nil {
		return nil, err
	}
	return &Index{compiled, engine.All(len(policies), 0, 0)}, nil
}

var unrestricted = decision.Origin{Effect: verdict.Allow}.At(verdict.Place{}).WithWording("is allowed, since no rule restricts it", "")

// Decide answers by all the index's policies.
func (x *Index) Decide(use Use) verdict.Decision {
	if x == nil || x.compiled == nil {
		return verdict.Decision{}
	}
	file := touch.File{Path: use.Path, Access: touch.Read}
	if use.Write {
		file.Access = touch.Write
	}
	touched := fileengine.Touched{Files: []touch.File{file}}
	touched.Begin(paths.Folders{Cwd: use.Cwd, Root: use.Root, Home: use.Home}.Clean(), use.FollowLinks)
	var refusals engine.Refusals
	for _, layer := range x.all.Layers() {
		x.compiled.Check(layer.Bank, layer.Enforced, &touched, &refusals)
	}
	return verdict.Decision(unrestricted.Or(refusals.Strictest).Decide("the call", 0))
}
