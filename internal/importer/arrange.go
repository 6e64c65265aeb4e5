package importer

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

var effectNames = map[string]verdict.Effect{"allow": verdict.Allow, "ask": verdict.Ask, "deny": verdict.Deny}

// effects is in order of strictness.
var effects = []verdict.Effect{verdict.Allow, verdict.Ask, verdict.Deny}

func rank(effect verdict.Effect) int { return slices.Index(effects, effect) }

func sortStrictestFirst(rules []rule) {
	slices.SortStableFunc(rules, func(a, b rule) int { return cmp.Compare(rank(b.effect), rank(a.effect)) })
}

// entry is a rule of the policy. Under files, it has only paths, exceptions and a reason.
type entry struct {
	tools.Rule
	comment string
	// written is that of the rule which it came from.
	written string
}

// lists holds entries by their effect.
type lists map[verdict.Effect][]entry

// arranged is the policy, before it is written.
type arranged struct {
	from     *original
	fallback verdict.Effect
	main     lists
	// apart holds the asks and denies that match more than their originals did. Within one
	// policy they could take the place of a stricter rule, so each effect gets its own.
	apart lists
	files map[string]lists
	// unconditional holds the rules that match every call of their tools, and are ever reached.
	unconditional []rule
}

// arrange restates rules of which the first match decides. In a policy the most specific
// name decides, which is the same once the rules that are never reached are gone. A
// conditional ask or deny always holds there, which is at worst stricter.
func arrange(from *original) *arranged {
	a := &arranged{from: from, fallback: from.fallback, main: lists{}, apart: lists{}, files: map[string]lists{"read": {}, "write": {}}}
	var reached, widened []rule
	for _, r := range from.rules {
		r, usable := from.loadable(r)
		if usable {
			r, usable = a.reach(r)
		}
		if !usable {
			continue
		}
		reached = append(reached, r)
		if r.always {
			a.unconditional = append(a.unconditional, r)
		}
		if r.effect != verdict.Allow && slices.ContainsFunc(r.wide, holdsAlways) {
			widened = append(widened, r)
		}
	}
	if i := slices.IndexFunc(a.unconditional, func(r rule) bool { return r.tool == everyTool }); i >= 0 {
		a.fallback = a.unconditional[i].effect
	}
	// earlier has the conditional rules so far, by effect.
	earlier := map[verdict.Effect][]rule{}
	for _, r := range reached {
		overriding := slices.IndexFunc(widened, func(w rule) bool { return r.effect == verdict.Allow && covers(w.tool, r.tool) })
		switch {
		case r.always && r.tool == everyTool:
		case overriding >= 0:
			from.note(r.written, "left out, since "+widened[overriding].written+" now holds for all its calls")
		case r.always:
			a.main.add(r.effect, r, tools.Rule{}, builtInComment(r, from))
		case r.effect == verdict.Allow:
			a.allow(r)
		default:
			a.limit(r, earlier)
		}
		if !r.always {
			earlier[r.effect] = append(earlier[r.effect], r)
		}
	}
	a.holdAllowsToTheirText()
	a.limitOddWordEnds()
	a.dropOverruled()
	a.questionAllowedTools(widened)
	a.limitLeaving(widened)
	a.limitFiles()
	return a
}

func holdsAlways(r tools.Rule) bool { return reflect.ValueOf(r).IsZero() }

func builtInComment(r rule, from *original) string {
	if r.written == "" && r.effect == verdict.Allow {
		return from.title + " allows these with no rule."
	}
	return ""
}

func (l lists) add(effect verdict.Effect, r rule, condition tools.Rule, comment string) {
	condition.Tools = []string{r.tool}
	if r.tool == everyTool {
		condition.Tools = []string{"builtin", "mcp"}
	}
	if effect != verdict.Allow {
		condition.Reason = text.Line(r.reason)
	}
	l[effect] = append(l[effect], entry{condition, comment, r.written})
}

// reach returns what is left of a rule, given the earlier ones that decide every call of their tools.
func (a *arranged) reach(r rule) (_ rule, reached bool) {
	i := slices.IndexFunc(a.unconditional, func(earlier rule) bool { return covers(earlier.tool, r.tool) })
	if i < 0 {
		return r, true
	}
	earlier := a.unconditional[i]
	// A limit on a file also holds for other tools, so only a looser rule undoes it. But it
	// no longer lets any call by.
	if r.access != "" && r.effect != verdict.Allow && rank(earlier.effect) >= rank(r.effect) {
		r.narrow, r.loss = nil, ""
		return r, true
	}
	if earlier.effect != r.effect {
		a.from.note(r.written, "left out, since "+cmp.Or(earlier.written, "another rule")+" always comes first")
	}
	return r, false
}

// unconditionalEffect is what a call of a tool gets when no condition holds. For a pattern
// of tools, it is that of the rule which covers them all.
func (a *arranged) unconditionalEffect(tool string) verdict.Effect {
	for _, r := range a.unconditional {
		if covers(r.tool, tool) {
			return r.effect
		}
	}
	return a.fallback
}

func (a *arranged) allow(r rule) {
	if r.narrow == nil && r.loss != "" && a.unconditionalEffect(r.tool) == verdict.Deny {
		a.from.note(r.written, "stays denied, since "+r.loss)
	}
	// Over an allowed tool it adds nothing, and a patch has no argument that is a path.
	if a.unconditionalEffect(r.tool) == verdict.Allow || r.tool == patchTool && r.access != "" {
		return
	}
	for _, narrow := range r.narrow {
		if narrow.Command != nil && narrow.When == "" {
			narrow.When = a.from.heldToText(narrow.Command[0], narrow.Exact)
		}
		a.main.add(verdict.Allow, r, narrow, builtInComment(r, a.from))
	}
}

// limit adds a conditional ask or deny.
func (a *arranged) limit(r rule, earlier map[verdict.Effect][]rule) {
	looser := earlier[verdict.Allow]
	if r.effect == verdict.Deny {
		looser = slices.Concat(looser, earlier[verdict.Ask])
	}
	overDeny := r.effect == verdict.Ask && (a.unconditionalEffect(r.tool) == verdict.Deny ||
		slices.ContainsFunc(a.unconditional, func(u rule) bool { return u.effect == verdict.Deny && covers(r.tool, u.tool) }))
	if overDeny {
		// The main policy must let the call by, for the ask to be reached.
		a.allow(r)
	}
	for _, wide := range r.wide {
		wide.Except = a.exceptions(r, wide, looser)
		switch {
		case wide.Path != nil:
			wide.Reason = text.Line(r.reason)
			a.files[r.access][r.effect] = append(a.files[r.access][r.effect], entry{Rule: wide})
		case holdsAlways(wide):
			a.from.note(r.written, "holds for every call of "+r.tool+", since "+r.loss)
			a.apart.add(r.effect, r, wide, "")
		case overDeny || r.tool == everyTool:
			a.apart.add(r.effect, r, wide, "")
		default:
			a.main.add(r.effect, r, wide, "")
			a.holdExceptionsToTheirText(r, wide)
		}
	}
}

// holdExceptionsToTheirText keeps "git -C api status" and "git 'status'" out of an exception for "git status".
func (a *arranged) holdExceptionsToTheirText(r rule, wide tools.Rule) {
	const comment = "An exception holds only as it is spelt, and with no option before its subcommand."
	for _, exception := range wide.Except {
		if loose := a.from.looseMatches(exception, false); loose != "" {
			a.main.add(r.effect, r, tools.Rule{When: lineMatches(commandStart + "(" + loose + ")")}, comment)
		}
	}
}

// exceptions returns the commands or paths within an ask or a deny that looser rules come first for.
func (a *arranged) exceptions(r rule, wide tools.Rule, looser []rule) []string {
	var except orderedSet
	for _, first := range looser {
		if !covers(first.tool, r.tool) {
			continue
		}
		for _, narrow := range first.narrow {
			switch {
			case wide.Path != nil && narrow.Path != nil && isPathWithin(narrow.Path[0], wide.Path[0]):
				except.add(narrow.Path...)
			case wide.Command == nil || narrow.Command == nil || !strings.HasPrefix(narrow.Command[0], strings.TrimSuffix(wide.Command[0], "*")):
			case narrow.Exact || narrow.When != "":
				a.from.note(first.written, "does not override "+r.written+" here, since an exception cannot be exact")
			default:
				except.add(narrow.Command...)
			}
		}
		if wide.When != "" && first.tool == r.tool {
			a.from.note(r.written, "also holds where a looser rule came first, since a when takes no exception")
		}
	}
	return except.items
}

// isPathWithin reports whether one pattern, read as a path, is at or below another.
func isPathWithin(inner, outer string) bool {
	return doublestar.MatchUnvalidated(outer, inner) || doublestar.MatchUnvalidated(outer+"/**", inner)
}
