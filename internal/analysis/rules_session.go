package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bylaw/bylaw/internal/engine/sessionengine"
	"github.com/bylaw/bylaw/internal/engine/toolengine"
	"github.com/bylaw/bylaw/internal/match/fold"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
)

func (d *document) session() *sessionengine.Listing {
	if d.sessionRules == nil {
		d.sessionRules = sessionengine.List(d.policy.Session, d.policy.Tools, d.at)
	}
	return d.sessionRules
}

// callSet is the calls that one tool name of a session section matches.
type callSet struct {
	listed *toolengine.Listed
	// when and otherKeys are compared as written.
	when, otherKeys string
	// targets is the sorted commands, paths or hosts, and targetKey says which.
	targetKey string
	targets   []string
	// servers names those under a catalog entry.
	servers string
	// rule is set under ask and deny, and its marks have the names that the draft gives them.
	rule *sessionengine.ListedRule
}

// wholeCallSets returns the sets of rules that match as an allow does. All of a call must fit
// one such rule, so its targets stay together.
func (v *version) wholeCallSets(names []toolengine.Listed) (all []callSet) {
	for i := range names {
		l := &names[i]
		c := callSet{listed: l, when: l.Rule.When, otherKeys: l.OtherKeys(), servers: v.serversUnder(l.Pattern)}
		// The paths or hosts beside a command are among the rule's other keys.
		switch {
		case l.Rule.Command != nil:
			c.targetKey, c.targets = "command", sortedSet(l.Rule.Command)
		case l.Rule.ReadOnly:
		case l.Rule.Path != nil:
			c.targetKey, c.targets = "path", sortedSet(l.Rule.Path)
		case l.Rule.Host != nil:
			c.targetKey, c.targets = "host", sortedKeysOf(l.Rule.Host, fold.Lower)
		}
		all = append(all, c)
	}
	return all
}

// callSets returns the sets of rules that match as a deny does, with one for each target.
func (v *version) callSets(names []toolengine.Listed) (all []callSet) {
	for _, whole := range v.wholeCallSets(names) {
		if whole.targets == nil {
			all = append(all, whole)
		}
		for _, target := range whole.targets {
			part := whole
			part.targets = []string{target}
			all = append(all, part)
		}
	}
	return all
}

// includes reports whether c is sure to match each call that other does and, for a rule, to be as strict.
func (c *callSet) includes(other *callSet) bool {
	own, others := c.listed.Pattern, other.listed.Pattern
	if !covers(own, others) || own.Kind == toolengine.CatalogKind && (own != others || c.servers != other.servers) {
		return false
	}
	if c.when != "" && c.when != other.when {
		return false
	}
	if own != others && c.mayMissAliases() || c.mayMissFilesOf(other) {
		return false
	}
	readsArguments := c.targets != nil || c.otherKeys != ""
	if readsArguments && (c.otherKeys != other.otherKeys || c.targetKey != other.targetKey || !isSubset(other.targets, c.targets)) {
		return false
	}
	return c.rule == nil || isAsStrict(c.rule, other.rule)
}

// mayMissAliases reports whether a narrower name could match a call that this set does not. A
// rule for a whole kind is not tried under a call's aliases, for which its when may hold.
func (c *callSet) mayMissAliases() bool {
	if !strings.Contains(c.when, "tool") {
		return false
	}
	return c.listed.Kind == "" || slices.Contains(toolengine.Kinds(), c.listed.Pattern)
}

// mayMissFilesOf reports whether this set's when reads the arguments of a patch, where the
// other's reads each of its files.
func (c *callSet) mayMissFilesOf(other *callSet) bool {
	if c.when == "" {
		return false
	}
	for whole, part := range toolengine.FileTools {
		if covers(other.listed.Pattern, part) && c.ruleNames(whole) && !other.ruleNames(whole) {
			return true
		}
	}
	return false
}

// ruleNames reports whether any name of the set's rule covers a tool.
func (c *callSet) ruleNames(tool toolengine.Pattern) bool {
	return slices.ContainsFunc(c.listed.Rule.Tools, func(name string) bool {
		pattern, _ := toolengine.ParsePattern(name) // the loader has checked it
		return covers(pattern, tool)
	})
}

// isAsStrict reports whether a rule holds whenever another does, with an answer that is no looser.
func isAsStrict(r, other *sessionengine.ListedRule) bool {
	switch {
	case r.Effect > other.Effect, r.Effect == verdict.Ask && termsOf(r.Refusing) != termsOf(other.Refusing):
		return false
	case r.Before != nil && (other.Before == nil || !isSubset(other.Before, r.Before)):
		return false
	case r.UnlessTrusted != nil && !slices.Equal(r.UnlessTrusted, other.UnlessTrusted):
		// A further argument may lift the rule by itself, or keep the others from lifting it.
		return false
	}
	return isSubset(r.After, other.After)
}

// termsOf leaves out the grant, which never lifts an ask of the section.
func termsOf(r sessionengine.Refusing) string {
	return describeWithoutGrant(cmp.Or(r.Tools[0].Terms, &verdict.Terms{}))
}

// mayBeFormOf reports whether one set could be an edit of the other.
func (c *callSet) mayBeFormOf(other *callSet) bool {
	if c.rule != nil && (!slices.Equal(c.rule.After, other.rule.After) || !slices.Equal(c.rule.Before, other.rule.Before)) {
		return false
	}
	if c.targetKey == "command" && other.targetKey == "command" && firstWord(c.targets[0]) != firstWord(other.targets[0]) {
		return false
	}
	return covers(c.listed.Pattern, other.listed.Pattern) || covers(other.listed.Pattern, c.listed.Pattern)
}

func firstWord(command string) string {
	word, _, _ := strings.Cut(command, " ")
	return word
}

// String words the set, as in `the deny of builtin:bash with the command "rm" after "web"`.
func (c *callSet) String() string {
	words := phrases{c.listed.Name}.addAny("with the "+c.targetKey, quoteAll(c.targets))
	if c.when != "" {
		words = words.add("when", text.Quote(c.when))
	}
	words = words.add("with", c.otherKeys)
	if c.listed.Kind == toolengine.CatalogKind {
		words = append(words, fmt.Sprintf("(servers: %s)", cmp.Or(c.servers, "none")))
	}
	if c.rule == nil {
		return strings.Join(words, " ")
	}
	words = words.addAll("after", quoteAll(c.rule.After)).addAll("before", quoteAll(c.rule.Before))
	words = words.addAll("without trusted text in", quoteAll(c.rule.UnlessTrusted))
	if c.rule.Effect == verdict.Ask && c.listed.Terms != nil {
		words = append(words, "(for approval by "+termsOf(c.rule.Refusing)+")")
	}
	return fmt.Sprintf("the %s of %s", c.rule.Effect, strings.Join(words, " "))
}

func quoteAll(names []string) (quoted []string) {
	for _, name := range names {
		quoted = append(quoted, text.Quote(name))
	}
	return quoted
}

// callIndex finds, among some sets, those that may share a tool with another.
type callIndex struct {
	all, ofManyTools []*callSet
	ofOneTool        map[toolengine.Pattern][]*callSet
}

func indexCalls(sets []callSet) *callIndex {
	x := &callIndex{ofOneTool: map[toolengine.Pattern][]*callSet{}}
	for i := range sets {
		c := &sets[i]
		x.all = append(x.all, c)
		if c.listed.Single() {
			x.ofOneTool[c.listed.Pattern] = append(x.ofOneTool[c.listed.Pattern], c)
		} else {
			x.ofManyTools = append(x.ofManyTools, c)
		}
	}
	return x
}

// find returns the first set that may share a tool with c and passes a test, or nil.
func (x *callIndex) find(c *callSet, test func(*callSet) bool) *callSet {
	lists := [][]*callSet{x.all}
	if c.listed.Single() {
		lists = [][]*callSet{x.ofOneTool[c.listed.Pattern], x.ofManyTools}
	}
	for _, list := range lists {
		if i := slices.IndexFunc(list, test); i >= 0 {
			return list[i]
		}
	}
	return nil
}

// notIncluded returns the sets that none of some others is sure to include.
func notIncluded(sets, others []callSet) []callSet {
	x := indexCalls(others)
	return slices.DeleteFunc(slices.Clone(sets), func(c callSet) bool {
		return x.find(&c, func(other *callSet) bool { return other.includes(&c) }) != nil
	})
}

// toolNames returns each tool name of a document's rules, with those of its session section.
func (d *document) toolNames() []toolengine.Listed {
	if d.policy.Session == nil {
		return d.tools().listed
	}
	return slices.Concat(d.tools().listed, d.session().Tools())
}
