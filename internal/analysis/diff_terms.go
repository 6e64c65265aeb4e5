package analysis

import (
	"slices"
	"strings"

	"github.com/bylaw/bylaw/internal/engine/toolengine"
	"github.com/bylaw/bylaw/internal/match/paths"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

// compareTerms reports a call that both versions ask for, if not on the same terms, and returns whether it did.
func (s *search) compareTerms(v *subjectView, request policy.Request) bool {
	if !v.hasTerms() {
		return false
	}
	oldAsks, draftAsks := asksOfCall(v.views[before], request), asksOfCall(v.views[after], request)
	old, draft := termsOfAsks(oldAsks, describeTerms), termsOfAsks(draftAsks, describeTerms)
	isWider := s.reportLongerGrant(request, grantOfAsks(oldAsks), grantOfAsks(draftAsks))
	onlyGrantsDiffer := termsOfAsks(oldAsks, describeWithoutGrant) == termsOfAsks(draftAsks, describeWithoutGrant)
	if old != draft && (!isWider || !onlyGrantsDiffer) {
		s.needsReview(request, describeNewTerms(old, draft))
	}
	return old != draft
}

func (v *subjectView) hasTerms() bool {
	return slices.ContainsFunc(v.applying(), func(d *document) bool { return d.tools().hasTerms })
}

func asksOfCall(view policy.View, request policy.Request) []verdict.Decision {
	call, _ := request.Call()
	_, asks := view.Asks(call)
	// Beside a policy's ask, a preference counts only if it names approvers.
	if slices.ContainsFunc(asks, byPolicy) {
		asks = slices.DeleteFunc(asks, func(ask verdict.Decision) bool { return !byPolicy(ask) && ask.Terms().Approvers == nil })
	}
	return asks
}

func termsOfAsks(asks []verdict.Decision, describe func(*verdict.Terms) string) string {
	return strings.Join(sortedKeysOf(asks, func(ask verdict.Decision) string { return describe(new(ask.Terms())) }), ", and by ")
}

func describeWithoutGrant(t *verdict.Terms) string {
	without := *t
	without.Grant = 0
	return describeTerms(&without)
}

func describeNewTerms(old, draft string) string {
	return "it needed approval by " + old + "; now by " + draft
}

// diffTermsInDoubt reports new terms under tools where a deny that is in doubt asks on them.
func diffTermsInDoubt(p *pair) {
	policies := [2]*document{}
	policies[p.strict], policies[1-p.strict] = p.stricter, p.looser
	old, draft := describeTerms(policies[before].sectionTerms()), describeTerms(policies[after].sectionTerms())
	if old == draft || p.stricter.callInDoubt() == nil || p.looser.callInDoubt() == nil {
		return
	}
	in := policies[after]
	p.add(in, "tools.approval", in.at.Key("tools").Key("approval"), func(s *search, v *subjectView) expansion {
		s.needsReview(in.callInDoubt().request(v.subject, paths.Folders{}), "where a deny is in doubt, "+describeNewTerms(old, draft))
		s.done = true
		return noExpansion
	})
}

// callInDoubt returns a call that some deny of a policy may or may not cover, or nil if it has no such deny.
func (d *document) callInDoubt() *sampleCall {
	switch {
	case d.files().strictest == verdict.Deny:
		return new(shellCall(`touch "$file"`))
	case d.policy.Egress != nil:
		return &computedHost
	case d.isPolicy() && slices.ContainsFunc(d.tools().listed, deniesCommands):
		return new(shellCall(`"$program"`))
	}
	return nil
}

func deniesCommands(l toolengine.Listed) bool {
	return l.Effect == verdict.Deny && looksAtCommands(l.Rule)
}

// diffDeniesInDoubt looks for a command in doubt that only the stricter version denies. Such a
// command asks where its policy asks about the tool, so turning an allow into an ask loosens it.
func diffDeniesInDoubt(p *pair) {
	if !p.stricter.isPolicy() || !slices.ContainsFunc(p.looser.tools().listed, deniesCommands) {
		return
	}
	if !p.looser.asksPlainly() {
		return
	}
	searched := set[[2]string]{}
	for _, l := range p.stricter.tools().listed {
		if !deniesCommands(l) {
			continue
		}
		arg := "command"
		if l.Rule.Arg != nil {
			arg = l.Rule.Arg[0]
		}
		if !searched.add([2]string{l.String(), arg}) {
			continue
		}
		p.add(p.stricter, l.Name, l.At, func(s *search, v *subjectView) expansion {
			v.anyTool(l.Pattern, func(tool toolengine.Pattern) bool { return s.foundIfOnlyDoubtIsStricter(v, tool, arg) })
			return noExpansion
		})
	}
}

// asksPlainly reports whether a document has an ask with no condition, which may be its default.
func (d *document) asksPlainly() bool {
	return slices.ContainsFunc(d.tools().listed, func(l toolengine.Listed) bool {
		return l.Effect == verdict.Ask && !toolengine.Conditional(l.Rule)
	})
}

// foundIfOnlyDoubtIsStricter leaves to the other searches a tool whose every command is stricter.
func (s *search) foundIfOnlyDoubtIsStricter(v *subjectView, tool toolengine.Pattern, arg string) bool {
	plain := sampleCall{tool, arg, "example"}.request(v.subject, paths.Folders{})
	if v.sets[s.strict].Decide(plain).Effect == verdict.Deny {
		return false
	}
	inDoubt := sampleCall{tool, arg, `"$program"`}.request(v.subject, paths.Folders{})
	return v.sets[s.loose].Decide(inDoubt).Effect == verdict.Ask && s.foundIfStricter(v, inDoubt)
}
