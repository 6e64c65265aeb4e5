package policy

import (
	"slices"

	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
)

// finder finds a set's documents.
type finder struct {
	*Set
	numbers [len(listKinds)]map[identity]int // plus one; made when first needed
}

func (f *finder) find(id identity) (e *Entry, number int) {
	list := slices.Index(listKinds[:], id.kind)
	entries := f.documents[list].entries
	switch index := f.agents.Get(id.name); {
	case len(entries) == 0:
	case list == preferenceList && index != nil:
		number = index.preferences.Get(id.owner)
	case list == agentList && index != nil:
		number = index.documents.Get(id.owner)
	case list != preferenceList && list != agentList:
		if f.numbers[list] == nil {
			f.numbers[list] = map[identity]int{}
			for number, e := range entries.All() {
				if e != nil {
					f.numbers[list][e.identity()] = number + 1
				}
			}
		}
		number = f.numbers[list][id]
	}
	if number == 0 {
		return nil, 0
	}
	return *entries.At(number - 1), number - 1
}

// edited is a set whose engines have had one change.
type edited struct {
	// set must not be used if there are problems.
	set      *Set
	problems verdict.Problems
	// dropped lists the documents that were removed or replaced.
	dropped []*Entry
}

// edit compiles some documents into a copy of the set, and drops some others. With
// recompilePolicies, changed policies are compiled together with the rest, to decide fastest.
func (s *Set) edit(added []opened, gone []identity, recompilePolicies bool) (result edited) {
	f := finder{Set: s}
	var edits [len(listKinds)]edit
	drop := func(e *Entry, number int) {
		edits[e.listNumber()].drop(number)
		result.dropped = append(result.dropped, e)
	}
	for _, id := range gone {
		if e, number := f.find(id); e != nil {
			drop(e, number)
		}
	}
	for _, o := range added {
		if old, number := f.find(o.identity()); old != nil && o.mayReplace(old) {
			drop(old, number)
		}
		edit := &edits[o.listNumber()]
		edit.added = append(edit.added, o)
	}
	fromScratch := s == empty || edits[deploymentList].changes()
	next := new(*s)
	if fromScratch {
		next = &Set{documents: s.documents, sum: s.sum}
	}
	var compiled [len(listKinds)][]opened
	var from [len(listKinds)]int
	for list := range edits {
		from[list] = next.documents[list].entries.End()
		if fromScratch || edits[list].changes() {
			compiled[list], from[list] = next.applyEdit(list, edits[list], fromScratch || recompilePolicies && list == policyList)
			checkNames(&next.documents[list], edits[list].added, &result.problems)
		}
	}
	numbers := engine.Numbers{Policies: from[policyList], Agents: from[agentList], Preferences: from[preferenceList]}
	result.problems = append(result.problems, next.compile(fromScratch, numbers, compiled)...)
	// This comes last, since the digests may still be in the making.
	for _, o := range added {
		next.sum += o.revisionShare()
	}
	next.revision = max(1, next.sum)
	result.set = next
	return result
}

// checkNames reports the added documents whose name one that stays has already.
func checkNames(s *documentList, added []opened, problems *verdict.Problems) {
	if len(added) == 0 || len(added) == s.count || added[0].kind == KindPreferences {
		return
	}
	names := make(map[documentID]*opened, len(added))
	for i, o := range added {
		for _, tenant := range orCommon(o.scope.Tenant) {
			names[documentID{o.kind, tenant, o.name}] = &added[i]
		}
	}
	for _, e := range s.entries.All() {
		if e == nil || e.name == "" {
			continue
		}
		for _, tenant := range orCommon(e.scope.Tenant) {
			if o := names[documentID{e.kind, tenant, e.name}]; o != nil && o.Entry != e {
				reportNameTaken(*o, problems)
			}
		}
	}
}

func reportNameTaken(o opened, problems *verdict.Problems) {
	problems.Add(o.at.Key("name"), "another %s is named %s, and this cannot replace it, since it has other tenants or another author; give this its own name",
		o.kind, text.Quote(o.name))
}
