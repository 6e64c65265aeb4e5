package analysis

import (
	"slices"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

// search looks for one request that shows a rule to make one version stricter than the other.
type search struct {
	*differ
	// strict is the number of the version that may be stricter, and loose that of the other.
	strict, loose int
	// The rule is in a document of either version.
	in   *document
	rule string
	at   verdict.Place
	try  attempt
	// alsoUnadmitted is set for a search that is also tried where only one version admits the subject.
	alsoUnadmitted bool

	budget *budget
	done   bool
}

// attempt looks for a search's request in one view. If it finds none, it returns the ways
// in which a larger subject might still show one.
type attempt func(*search, *subjectView) expansion

func (d *differ) newSearch(strict int, in *document, rule string, at verdict.Place, try attempt) *search {
	return &search{differ: d, strict: strict, loose: 1 - strict, in: in, rule: rule, at: at, try: try, budget: d.newBudget()}
}

// found ends the search with the request that shows the change.
func (s *search) found(r policy.Request) expansion {
	s.done = true
	s.report(Change{Direction: directionWhenStricter[s.strict], Request: r, Rule: s.rule, At: s.at, Scope: s.in.scope})
	return noExpansion
}

// foundIfStricter ends the search if the strict version gives a request a stricter effect, and reports whether it did.
func (s *search) foundIfStricter(v *subjectView, r policy.Request) bool {
	r.Subject = v.subject
	stricter := v.sets[s.strict].Decide(r).Effect < v.sets[s.loose].Decide(r).Effect
	if stricter {
		s.found(r)
	}
	return stricter
}

// needsReview reports what cannot be proved either way. The search goes on.
func (s *search) needsReview(r policy.Request, note string) {
	s.report(Change{Direction: NeedsReview, Request: r, Rule: s.rule, At: s.at, Scope: s.in.scope, Note: note})
}

func (s *search) giveUp(subject policy.Subject) {
	s.done = true
	s.needsReview(startRequest(subject), "there are too many combinations of subjects and rules to prove what this changes")
}

// pair is a document of the version that may be stricter, and its counterpart in the other.
// Either may be empty. It collects the searches for what they do not share.
type pair struct {
	*differ
	strict           int
	stricter, looser *document
	searches         []*search
}

// searchesFor returns the searches that some functions add for a pair of documents.
func (d *differ) searchesFor(strict int, stricter, looser *document, diffs ...func(*pair)) []*search {
	p := &pair{differ: d, strict: strict, stricter: stricter, looser: looser}
	for _, diff := range diffs {
		diff(p)
	}
	return p.searches
}

// add adds a search for a rule of one of the two documents.
func (p *pair) add(in *document, rule string, at verdict.Place, try attempt) *search {
	s := p.newSearch(p.strict, in, rule, at, try)
	p.searches = append(p.searches, s)
	return s
}

// addSetting adds a search for a setting that both documents may have. It points at the draft's line, if there is one.
func (p *pair) addSetting(section, key string, try attempt) {
	at := p.stricter.at.Key(section).Key(key)
	if draftAt := p.looser.at.Key(section).Key(key); p.strict == before && draftAt.Written() {
		at = draftAt
	}
	p.add(p.stricter, section+"."+key, at, try)
}

// searchEachPolicy runs the searches that a function adds for each policy in force, in both versions.
func (d *differ) searchEachPolicy(diff func(*pair)) {
	for strict, v := range d.versions {
		for _, in := range v.documents {
			if in.isEnforcedPolicy() {
				d.runInScope(in, d.searchesFor(strict, in, d.none, diff))
			}
		}
	}
}

// runInScope runs searches from each of the smallest subjects in a document's scope.
func (d *differ) runInScope(in *document, searches []*search) {
	for subject := range d.smallestSubjects(in) {
		if len(searches) == 0 {
			return
		}
		searches = d.run(d.view(subject), searches)
	}
}

// run tries searches on a subject, and on the larger ones that they ask for. It returns those that are not done.
func (d *differ) run(v *subjectView, searches []*search) []*search {
	waiting := map[expansion][]*search{}
	for _, s := range searches {
		wanted := s.step(v)
		for e := withPolicy; e < endOfExpansions; e <<= 1 {
			if wanted&e != 0 {
				waiting[e] = append(waiting[e], s)
			}
		}
	}
	for e := withPolicy; e < endOfExpansions; e <<= 1 {
		open := notDone(waiting[e])
		if len(open) == 0 {
			continue
		}
		visited := set[string]{} // Many documents have the same scope.
		v.anyLarger(e, func(subject policy.Subject) bool {
			if visited.add(DescribeSubject(subject)) {
				open = d.run(d.view(subject), open)
			}
			return len(open) == 0
		})
	}
	return notDone(searches)
}

func notDone(searches []*search) []*search {
	return slices.DeleteFunc(slices.Clone(searches), func(s *search) bool { return s.done })
}

// step tries the search on one subject, if that can show anything, and returns the expansions to go on with.
func (s *search) step(v *subjectView) expansion {
	if v.hasUnlistedTenant() {
		return noExpansion
	}
	wanted := withPolicy
	switch {
	case s.done || !s.budget.spend():
	case v.admitted[before] && v.admitted[after], s.alsoUnadmitted && (v.admitted[before] || v.admitted[after]):
		wanted = s.try(s, v)
	case !s.alsoUnadmitted && v.assumeAdmitted() != nil:
		// Only if the rule would show for an admitted subject is it worth looking for one.
		s.dryRun, s.wouldReport = true, false
		wanted = s.try(s, v.assumeAdmitted())
		s.dryRun, s.done = false, false
		if s.wouldReport {
			wanted = withPolicy
		}
	}
	if s.budget.exhausted && !s.done {
		s.giveUp(v.subject)
	}
	return wanted
}
