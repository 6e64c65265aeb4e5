package analysis

import (
	"cmp"
	"slices"

	"github.com/bylaw/bylaw/internal/engine/toolengine"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

// diffTools looks into the tool rules with no condition: the asks and denies that only the
// stricter document has, and the exceptions that only the looser has.
func diffTools(p *pair) {
	stricter, looser := p.stricter.tools(), p.looser.tools()
	for i := range stricter.listed {
		if l := &stricter.listed[i]; l.Effect != verdict.Allow {
			p.diffRestriction(l, looser.plain(l.Pattern))
		}
	}
	for i := range looser.listed {
		if l := &looser.listed[i]; stricter.plain(l.Pattern) == nil && looser.plain(l.Pattern) == l {
			p.diffException(l)
		}
	}
}

// diffRestriction compares an ask or a deny with the looser document's rule for its tools, which may be nil.
// It passes over one that has a condition, or repeats another.
func (p *pair) diffRestriction(l, other *toolengine.Listed) {
	newTerms := other != nil && l.Effect == verdict.Ask && other.Effect == verdict.Ask && describeTerms(l.Terms) != describeTerms(other.Terms)
	if other != nil && other.Effect <= l.Effect && !newTerms || p.stricter.tools().plain(l.Pattern) != l {
		return
	}
	t := &toolSearch{patterns: []toolengine.Pattern{l.Pattern}, floor: l.Effect}
	if newTerms {
		t.floor = verdict.Deny
	}
	t.explains = func(strict verdict.Decision) bool {
		// An agent's rules are single tools, and whichever layer refuses one, the agent is why.
		by, _ := toolengine.ParsePattern(strict.Rule())
		return decidedBy(strict, p.stricter) && (by == l.Pattern || p.stricter.kind == policy.KindAgent)
	}
	shown := l
	if other != nil && p.strict == before {
		shown = other // The draft's line is the one to show.
	}
	p.add(p.stricter, shown.Name, shown.At, t.try)
}

// diffException looks into a rule for tools that the stricter document has no rule for.
func (p *pair) diffException(l *toolengine.Listed) {
	// A declared deny is an exception too, since a preference can lift it.
	if l.Effect == verdict.Deny && p.looser.kind != policy.KindAgent {
		return
	}
	if p.stricter.isPolicy() && (l.Kind == "" || l.Effect <= p.stricter.tools().strictest) {
		return // The stricter policy has nothing that this could be an exception to.
	}
	t := &toolSearch{patterns: []toolengine.Pattern{l.Pattern}}
	t.explains = func(strict verdict.Decision) bool {
		// An exception does not reach into the document's more specific rules.
		by, _ := toolengine.ParsePattern(strict.Rule())
		inner := p.stricter.tools().plain(by)
		byInnerRule := inner != nil && by.Kind != "" && covers(l.Pattern, by) && (p.stricter.isPolicy() || inner.At.Position == strict.Source())
		return decidedBy(strict, p.stricter) && !byInnerRule
	}
	p.add(p.looser, l.Name, l.At, t.try)
}

// toolSearch looks for a call under one of some patterns.
type toolSearch struct {
	patterns []toolengine.Pattern
	// floor is the strictest that the rule can make a call.
	floor verdict.Effect
	// explains reports whether the stricter answer is the rule's doing.
	explains func(strict verdict.Decision) bool
	// slug is set if the servers under a catalog entry changed.
	slug string
	// Each of these is reported for review once.
	reportedConditions, reportedTerms bool
}

func (t *toolSearch) try(s *search, v *subjectView) (wanted expansion) {
	for _, p := range t.patterns {
		a := toolAttempt{toolSearch: t, search: s, v: v, pattern: p}
		if v.anyToolFrom(p, a.leastEffect(), a.tryTool) || a.tryCatalogEntries() || a.tryFileTools() || v.anyAliasedCall(p, a.tryAliasedCall) {
			return noExpansion
		}
		if a.conditionalTool != "" && !t.reportedConditions {
			t.reportedConditions = !s.dryRun
			s.needsReview(policy.Request{Subject: v.subject, Tool: a.conditionalTool}, "the rule changed, and conditions decide which calls it reaches")
		}
		wanted |= a.wanted
		if t.slug != "" || v.tenantMatters(p) {
			wanted |= withOwningTenant
		}
	}
	if !s.in.isPolicy() {
		wanted |= withAgentsTenant
	}
	return wanted
}

// toolAttempt is a [toolSearch] under one pattern, for one subject.
type toolAttempt struct {
	*toolSearch
	*search
	v       *subjectView
	pattern toolengine.Pattern

	wanted expansion
	// conditionalTool is a tool for which conditions may hide the change.
	conditionalTool string
}

// leastEffect gives, for each document, the effect below which its rules leave the changed one nothing to show.
func (a *toolAttempt) leastEffect() func(*document) verdict.Effect {
	if a.pattern.Single() {
		return nil // There is only one tool to try.
	}
	// If the layers below the policies restrict only single tools, those are all that they can change.
	onlySingleTools := !a.in.isPolicy() && !slices.ContainsFunc(a.v.applying(), func(d *document) bool { return !d.isPolicy() && d.tools().restrictsMany })
	hasTerms := a.v.hasTerms()
	return func(d *document) verdict.Effect {
		switch {
		case d.isPolicy() && onlySingleTools:
			return verdict.Allow + 1
		case !d.isEnforcedPolicy() || !d.isUnchanged():
			return verdict.Deny
		case hasTerms:
			return verdict.Ask // An ask that stays may still change in its terms.
		}
		return a.floor + 1
	}
}

// tryTool returns true to end the attempt.
func (a *toolAttempt) tryTool(tool toolengine.Pattern) bool {
	if !a.budget.spend() {
		return true
	}
	name, strictView, looseView := tool.String(), a.v.views[a.strict], a.v.views[a.loose]
	strict, loose := strictView.DecideTool(tools.Call{Name: name}), looseView.DecideTool(tools.Call{Name: name})
	request := policy.Request{Tool: name}
	if refusesAnyFile(strict, tool) || refusesAnyFile(loose, tool) {
		// A call that lacks its arguments could be about any file, while a binding ignores files.
		request, strict, loose = policy.Request{Bind: name}, strictView.Bind(name), looseView.Bind(name)
	}
	if a.compare(request, strict, loose) {
		return true
	}
	a.compareTermsOnce(policy.Request{Subject: a.v.subject, Tool: name}, strict, loose)
	// With no arguments a conditional rule may hide the change, which a binding sees past.
	strictBinding, looseBinding := strictView.Permission(name), looseView.Permission(name)
	if !strictBinding.Conditional && !looseBinding.Conditional {
		return false
	}
	if a.conditionalTool == "" && looseBinding.Decision.Effect > a.floor {
		a.conditionalTool = name
	}
	return a.compare(policy.Request{Bind: name}, strictBinding.Decision, looseBinding.Decision)
}

// refusesAnyFile reports whether a call with no arguments was decided by a files section, or by a
// rule for a tool that it stands for.
func refusesAnyFile(d verdict.Decision, tool toolengine.Pattern) bool {
	for whole, part := range toolengine.FileTools {
		if whole != tool {
			continue
		}
		if by, _ := toolengine.ParsePattern(d.Rule()); covers(by, part) && !covers(by, whole) {
			return true
		}
	}
	return byFiles(d)
}

// compareTermsOnce compares the terms of a call that both versions ask for, until a change is reported.
func (a *toolAttempt) compareTermsOnce(request policy.Request, strict, loose verdict.Decision) {
	if strict.Effect == verdict.Ask && loose.Effect == verdict.Ask && !a.reportedTerms && a.compareTerms(a.v, request) {
		a.reportedTerms = !a.dryRun
	}
}

// tryFileTools tries the tools for several files that stand for one under the pattern. A rule
// holds for those only where it names that tool, so they can change while the tool itself does not.
func (a *toolAttempt) tryFileTools() bool {
	for whole, part := range toolengine.FileTools {
		// A default, or a rule for a whole kind, names no tool.
		if a.pattern.Tool == "" || !covers(a.pattern, part) {
			continue
		}
		if !a.mayEvaluate(a.v, whole) {
			a.conditionalTool = cmp.Or(a.conditionalTool, whole.String())
			continue
		}
		request := manyFilesCall(whole, part).request(a.v.subject, exampleFolders)
		strict, loose := a.v.sets[a.strict].Decide(request).Decision, a.v.sets[a.loose].Decide(request).Decision
		if a.compare(request, strict, loose) {
			return true
		}
		if !loose.Allowed() && !byPolicy(loose) {
			// A user may allow the tool for several files, and say nothing of the other.
			a.wanted |= withPreferences
		}
		// Another file, or other arguments, may get past what refuses the sample.
		by, _ := toolengine.ParsePattern(loose.Rule())
		isRefusedByName := by.Tool != "" && covers(by, part) && !a.v.views[a.loose].Permission(part.String()).Conditional
		if loose.Effect <= a.floor && !isRefusedByName && a.v.views[a.loose].Bind(whole.String()).Effect > a.floor {
			a.conditionalTool = cmp.Or(a.conditionalTool, whole.String())
		}
	}
	return false
}

// tryAliasedCall returns true to end the attempt.
func (a *toolAttempt) tryAliasedCall(call aliasedCall) bool {
	if !a.budget.spend() {
		return true
	}
	if !a.v.mayRefuseByAlias(a.strict, call) {
		return false
	}
	if !a.mayEvaluate(a.v, call.tool) {
		a.conditionalTool = cmp.Or(a.conditionalTool, call.tool.String())
		return false
	}
	request := call.request(a.v.subject)
	strict, loose := a.v.sets[a.strict].Decide(request).Decision, a.v.sets[a.loose].Decide(request).Decision
	if a.compare(request, strict, loose) {
		return true
	}
	a.compareTermsOnce(request, strict, loose)
	if !loose.Allowed() && !byPolicy(loose) {
		// A user may allow the tool, and say nothing of its alias.
		a.wanted |= withPreferences
	}
	// Other arguments may get past what refuses the sample.
	mayBeHidden := strict.Effect == loose.Effect && a.v.views[a.loose].Bind(request.Tool).Effect > loose.Effect
	if mayBeHidden && !call.isDecidedByAlias(loose) && !a.v.deniesAlias(a.loose, call) {
		a.conditionalTool = cmp.Or(a.conditionalTool, request.Tool)
	}
	return false
}

// tryCatalogEntries binds each entry under the pattern, which also stands for the servers yet to be added from it.
func (a *toolAttempt) tryCatalogEntries() bool {
	var slugs []string
	if a.slug != "" {
		slugs = []string{a.slug}
	} else if a.pattern.Group != toolengine.AnyGroup && a.pattern.Group != "" {
		return false
	}
	for _, slug := range append(slugs, a.v.namedSlugs(a.pattern)...) {
		name := catalogEntry(slug).String()
		strict, loose := a.v.views[a.strict].Bind(name), a.v.views[a.loose].Bind(name)
		if strict.Effect < loose.Effect && (a.pattern.Kind != toolengine.CatalogKind || a.pattern.Tool == slug) {
			a.finish(policy.Request{Bind: name})
			return true
		}
		a.wanted |= a.expansionsPast(strict, loose)
	}
	return false
}

// compare ends the search if the two answers to a request show the rule, and reports whether they do.
func (a *toolAttempt) compare(r policy.Request, strict, loose verdict.Decision) bool {
	if strict.Effect < loose.Effect && (strict.Code() == verdict.NoPolicy || a.explains(strict)) {
		a.finish(r)
		return true
	}
	a.wanted |= a.expansionsPast(strict, loose)
	return false
}

func (a *toolAttempt) finish(r policy.Request) {
	if a.strict == after && a.slug != "" {
		a.noteNarrowed(catalogEntry(a.slug), a.v)
	} else if a.strict == after {
		a.noteNarrowed(a.pattern, a.v)
	}
	r.Subject = a.v.subject
	a.found(r)
}

// expansionsPast returns what could lift a refusal that hides the change.
func (a *toolAttempt) expansionsPast(strict, loose verdict.Decision) (wanted expansion) {
	undeclared := func(d verdict.Decision) bool { return d.Code() == verdict.ToolUndeclared }
	switch {
	case strict.Code() == verdict.OtherTenant || loose.Code() == verdict.OtherTenant:
		return withOwningTenant
	case strict.Allowed() || byPolicy(loose) && loose.Effect <= a.floor:
		return noExpansion
	case !a.in.isPolicy() && undeclared(strict) == undeclared(loose):
		return noExpansion // A user's rule would decide the same in both versions.
	case !a.in.isPolicy():
		return withPreferences
	}
	for _, d := range [...]verdict.Decision{strict, loose} {
		if undeclared(d) {
			wanted |= withCapabilities
		} else if !d.Allowed() && !byPolicy(d) {
			wanted |= withPreferences
		}
	}
	return wanted
}
