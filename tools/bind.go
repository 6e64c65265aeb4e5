package tools

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/bylaw/bylaw/internal/fold"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Bind returns the loosest answer that any call under a tool, a group or a
// kind could get from all the index's policies.
func (x *Index) Bind(name string) verdict.Decision {
	if x == nil || x.all == nil {
		return verdict.Decision{}
	}
	return x.BindFor(x.all, name)
}

// BindFor is [Index.Bind] by the selected policies.
func (x *Index) BindFor(selection *verdict.Selection, binding string) verdict.Decision {
	if (&name{text: binding}).split() == wellFormed {
		return x.DecideFor(selection, &Call{Name: binding})
	}
	under, complaint := x.parseBinding(binding)
	if complaint != "" {
		return verdict.Malformed(func(verdict.Facts) string {
			return "the binding " + text.Quote(binding) + " " + complaint
		}).Decide(binding, 0)
	}
	if selection.Refusal != nil {
		return selection.Refusal.Decide(binding, 0)
	}
	found := x.loosest(under, selection)
	return selection.Try(found.reason, func(bank int, mask uint64) *verdict.Reason {
		tried := x.loosest(under, selection.Enforcing(bank, mask))
		if tried.reason.Effect() == found.reason.Effect() {
			return nil
		}
		// The monitor policy must be what is named, even where the next best call
		// is held back by another.
		if own := x.answer(bank, mask, &tried.call); own != nil && own.Effect() == tried.reason.Effect() {
			return own
		}
		return x.answer(bank, mask, &found.call)
	}).Decide(binding, 0)
}

// parseBinding reads a kind, a group or a catalog entry, as strictly as a call.
func (x *Index) parseBinding(s string) (p pattern, complaint string) {
	flaw := (&name{text: s}).split()
	k, known := kindOf(s)
	if !known || flaw == badText || flaw == hasStar {
		return p, flaw.describe(s)
	}
	_, rest, hasRest := strings.Cut(s, ":")
	switch {
	case k == catalog:
		return newPattern(catalog, "", rest, false), x.servers.checkSlug(fold.Lower(rest))
	case !hasRest:
		return newPattern(k, anyGroup, "", true), ""
	case !k.grouped() || rest == "" || strings.IndexByte(rest, kinds[k].separator) >= 0:
		return p, flaw.describe(s)
	case spaced(rest):
		return p, spacedPart.describe(s)
	}
	return newPattern(k, rest, "", true), ""
}

// looseRule is a pattern that some policy allows or asks for, by its text.
type looseRule = fold.Entry[node]

func (t *table) listLoose() (loose []*looseRule) {
	t.each(func(text string, n *node, _ bool, stored *looseRule) {
		if n.all == n.deny {
			return
		}
		if stored == nil {
			stored = &looseRule{Key: text, Value: *n}
		}
		loose = append(loose, stored)
	})
	slices.SortFunc(loose, func(a, b *looseRule) int {
		return cmp.Or(strings.Compare(a.Key, b.Key), int(a.Value.depth)-int(b.Value.depth))
	})
	return loose
}

// looseUnder returns the loose rules whose text has a prefix.
func (t *table) looseUnder(prefix string) []*looseRule {
	all := t.loose()
	from := all[sort.Search(len(all), func(i int) bool { return all[i].Key >= prefix }):]
	return from[:sort.Search(len(from), func(i int) bool { return !strings.HasPrefix(from[i].Key, prefix) })]
}

// search looks for the call with the loosest answer. Any call does as well as
// one made from the patterns of the rules that decide it, so only the patterns
// of rules looser than the best so far are tried.
type search struct {
	*Index
	selection *verdict.Selection

	reason *verdict.Reason
	call   query
}

func (x *Index) loosest(under pattern, selection *verdict.Selection) search {
	s := search{Index: x, selection: selection}
	switch {
	case under.kind == catalog:
		s.tryGroup(newPattern(mcp, anyGroup, "", true), []string{under.tool()})
		s.tryServers(func(slugs []string) bool { return slices.Contains(slugs, under.tool()) })
	case under.broad() && under.kind.grouped():
		s.tryGroup(under, nil)
		s.tryNamedGroups(under.kind)
		if under.kind == mcp {
			s.tryServers(func(slugs []string) bool { return len(slugs) > 0 })
		}
	default:
		s.tryGroup(under, nil)
	}
	return s
}

func (s *search) done() bool { return s.reason != nil && s.reason.Effect() == verdict.Allow }

// eachPromising visits the rules under a prefix that could better the search.
func (s *search) eachPromising(prefix string, visit func(*looseRule)) {
	for _, layer := range s.selection.Layers() {
		if s.done() {
			return
		}
		for _, rule := range s.tables[layer.Bank].looseUnder(prefix) {
			notLooser := rule.Value.deny
			if s.reason.Effect() == verdict.Ask {
				notLooser = rule.Value.notAllow
			}
			if rule.Value.all&^notLooser&layer.Enforced == 0 {
				continue
			}
			if visit(rule); s.done() {
				return
			}
		}
	}
}

func (s *search) tryServers(wanted func(slugs []string) bool) {
	for id, server := range s.servers.byID.All() {
		if !s.done() && server.existsFor(s.selection.Tenant) && wanted(server.slugs) {
			s.tryGroup(newPattern(mcp, id, "", true), nil)
		}
	}
}

func (s *search) tryNamedGroups(k kind) {
	head, last := kinds[k].word+":", anyGroup
	s.eachPromising(head, func(rule *looseRule) {
		if group, _, _ := strings.Cut(rule.Key[len(head):], string(kinds[k].separator)); group != last {
			last = group
			s.tryGroup(newPattern(k, group, "", true), nil)
		}
	})
}

// tryGroup tries the calls of one group. The group "*" is one that no rule names.
func (s *search) tryGroup(group pattern, slugs []string) {
	try := func(tool string, open bool) {
		s.try(query{name: name{group.text + tool, group.kind, group.toolStart, open}, slugs: slugs})
	}
	try("", true)
	for _, head := range slices.Compact([]string{group.text, newPattern(group.kind, anyGroup, "", true).text}) {
		s.eachPromising(head, func(rule *looseRule) { try(rule.Key[len(head):], rule.Value.depth != exactDepth) })
	}
}

func (s *search) try(q query) {
	q.hash, q.tenant = fold.Hash(q.text), s.selection.Tenant
	reason := unrestricted
	for _, layer := range s.selection.Layers() {
		reason = reason.Or(s.answer(layer.Bank, layer.Enforced, &q))
	}
	if s.reason == nil || reason.Effect() > s.reason.Effect() {
		s.reason, s.call = reason, q
	}
}
