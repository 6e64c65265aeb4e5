package policy

import (
	"slices"
	"strings"

	"github.com/bylaw/bylaw/files"
	"github.com/bylaw/bylaw/internal/match/cond"
	"github.com/bylaw/bylaw/internal/match/paths"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

// A few kilobytes of aliases, lists that multiply or repeats in a regular expression can compile
// to gigabytes. So what a tenant uploads is measured first, in items of some hundred bytes each.
const (
	maxUploadItems   = 500_000
	maxOverrideItems = 20_000

	instructionsInItem = 4
)

// uploadKey is equal for what shares one limit: a whole bundle, or else one file.
type uploadKey struct{ tenant, user, file string }

// countItems adds to the size of the upload being read, and reports whether that is still
// within its limit. The operator's documents have none.
func (l *loader) countItems(at verdict.Place, count func() int) bool {
	key := uploadKey{tenant: l.confinements.tenant()}
	if key.tenant == "" {
		return true
	}
	if !l.confinements.inBundle() {
		key.user, key.file = l.confinements.user(), at.File
	}
	limit := maxUploadItems
	if key.user != "" {
		limit = maxOverrideItems
	}
	if l.items[key] > limit {
		return false
	}
	if l.items == nil {
		l.items = map[uploadKey]int{}
	}
	l.items[key] += count()
	if l.items[key] > limit {
		l.problems.Add(at, "here the upload expands to more than the limit of %d items; use fewer aliases, braces and repeats in patterns, and name tools by a prefix", limit)
		return false
	}
	return true
}

func (p Policy) items() int {
	items := itemsOfScope(p.Scope) + itemsOfSection(p.Tools)
	if p.Files != nil {
		items += itemsOfFileLists(p.Files.Read) + itemsOfFileLists(p.Files.Write)
	}
	if p.Session == nil {
		return items
	}
	items += itemsOfRules(p.Session.Trusted...)
	for _, rules := range p.Session.Marks {
		items += itemsOfRules(rules...)
	}
	for _, rule := range slices.Concat(p.Session.Ask, p.Session.Deny) {
		items += itemsOfRules(rule.Rule)
	}
	for _, quota := range p.Session.Quotas {
		items += itemsOfRules(quota.Rule) + cond.PatternSize(quota.Sum)/instructionsInItem
	}
	return items
}

func (p Preferences) items() int { return itemsOfSection(p.Tools) }

// itemsOfScope counts the combinations of a scope's values, as far as [scopeTree] indexes them.
func itemsOfScope(scope Scope) int {
	combinations, values := 1, 0
	for _, list := range scope.lists() {
		values += len(*list)
		combinations = min(combinations*max(1, len(*list)), max(1, nodesPerValue*values))
	}
	return combinations
}

func itemsOfSection(section *tools.Rules) int {
	if section == nil {
		return 0
	}
	return itemsOfRules(section.Allow...) + itemsOfRules(section.Ask...) + itemsOfRules(section.Deny...)
}

// itemsOfRules counts each pair of a tool and a command, path or host.
func itemsOfRules(rules ...tools.Rule) (items int) {
	for _, rule := range rules {
		targets := len(rule.Command) + len(rule.Host) + countPatterns(rule.Path) + countPatterns(rule.Except)
		items += len(rule.Tools)*max(1, targets) + cond.PatternSize(rule.When)/instructionsInItem
	}
	return items
}

// itemsOfFileLists counts each pair of a path and an exception.
func itemsOfFileLists(lists *files.Lists) (items int) {
	if lists == nil {
		return 0
	}
	for _, entry := range slices.Concat(lists.Allow, lists.Ask, lists.Deny) {
		items += countPatterns(entry.Path) + len(entry.Path)*countPatterns(entry.Except)
	}
	return items
}

// countPatterns returns at least as many patterns as the braces of some paths stand for.
func countPatterns(written []string) (total int) {
	for _, path := range written {
		patterns := 1
		for afterBrace := range strings.SplitSeq(path, "{") {
			patterns = min(paths.MaxChoices, patterns*(1+strings.Count(afterBrace, ",")))
		}
		total += patterns
	}
	return total
}
