// Package routing decides which models may be used.
//
// A model must satisfy every list that any policy sets. Most hosts reach this
// through package policy, but it works alone: [Compile] some [Rules] and call
// [Index.Decide].
package routing

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/bylaw/bylaw/internal/fold"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Rules is what one policy says of models. A nil list is unset, and an empty
// one is an error.
type Rules struct {
	// ProviderTypes holds "local", "frontier_lab", "hyperscaler" or "aggregator".
	ProviderTypes []string `json:"provider_types,omitzero"`
	// Regions holds "eu", "us", "local", "other" or country codes.
	Regions []string `json:"regions,omitzero"`
	// Configurations holds model ids, or prefixes that end in "*".
	Configurations []string `json:"configurations,omitzero"`
	// ByData adds lists for requests that carry a category of data.
	ByData map[string]Lists `json:"by_data,omitzero"`

	// At optionally names the policy and says where this was written.
	At verdict.Place `json:"-"`
}

// Lists are the lists of [Rules], for one category of data.
type Lists struct {
	ProviderTypes  []string `json:"provider_types,omitzero"`
	Regions        []string `json:"regions,omitzero"`
	Configurations []string `json:"configurations,omitzero"`
}

type policy struct {
	lists
	byData fold.Map[lists]
}

// lists is a compiled [Lists]. A list is set where its refusal is not nil.
type lists struct {
	typeBits uint8
	regions  []string
	// ids holds whole ids and prefixes, which are told apart by their value.
	ids           map[string]idMatch
	prefixLengths []int

	wrongType, wrongRegion, wrongID *verdict.Reason
	// permitted is the answer when every list is satisfied.
	permitted *verdict.Reason
}

type idMatch uint8

const (
	wholeID idMatch = iota + 1
	idPrefix
)

type compiler struct {
	models   *models
	problems *verdict.Problems
}

func (c compiler) policy(rules *Rules) *policy {
	p := &policy{lists: c.lists(Lists{rules.ProviderTypes, rules.Regions, rules.Configurations}, "", rules.At)}
	for _, written := range slices.Sorted(maps.Keys(rules.ByData)) {
		category, at := strings.TrimSpace(written), rules.At.Key("by_data").Key(written)
		from := rules.ByData[written]
		switch {
		case text.Flaw(category) != "":
			c.problems.Add(at, "the category %s %s", text.Quote(category), text.Flaw(category))
		case strings.ContainsAny(category, "*,"):
			c.problems.Add(at, `the category %s cannot hold "*" or ","; write each category in full`, text.Quote(category))
		case p.byData.Get(fold.Unicode(category)) != nil:
			c.problems.Add(at, "the category %s is repeated, as categories compare without case; keep one", text.Quote(category))
		case from.ProviderTypes == nil && from.Regions == nil && from.Configurations == nil:
			c.problems.Add(at, "the category %s sets no list; give it provider_types, regions or configurations", text.Quote(category))
		default:
			*p.byData.Put(fold.Unicode(category)) = c.lists(from, category, at)
		}
	}
	return p
}

func (c compiler) lists(from Lists, category string, section verdict.Place) lists {
	var l lists
	// read checks one list's items, and returns its refusal.
	read := func(key string, items []string, fault func(*model) string, add func(item string, at verdict.Place)) *verdict.Reason {
		if items == nil {
			return nil
		}
		at := section.Key(key)
		if len(items) == 0 {
			c.problems.Add(at, "%s is empty, which could mean all or none; list some, or remove it to permit all", key)
		}
		for i, item := range items {
			add(item, at.Index(i))
		}
		permit, refuse := c.origins(key, category, items, fault)
		l.permitted = cmp.Or(l.permitted, permit.At(at))
		return refuse.At(at)
	}
	l.wrongType = read("provider_types", from.ProviderTypes, typeFault, func(item string, at verdict.Place) {
		_, bit := parseProviderType(item, at, c.problems)
		l.typeBits |= bit
	})
	l.wrongRegion = read("regions", from.Regions, regionFault, func(item string, at verdict.Place) {
		if word, complaint := parseRuleRegion(item); complaint != "" {
			c.problems.Add(at, "%s in regions %s", text.Quote(item), complaint)
		} else if !slices.Contains(l.regions, word) {
			l.regions = append(l.regions, word)
		}
	})
	l.wrongID = read("configurations", from.Configurations, nil, func(item string, at verdict.Place) {
		if complaint := l.addID(strings.TrimSpace(item)); complaint != "" {
			c.problems.Add(at, "%s in configurations %s", text.Quote(item), complaint)
		}
	})
	return l
}

func (l *lists) addID(item string) (complaint string) {
	id, isPrefix := strings.CutSuffix(item, "*")
	if strings.Contains(id, "*") {
		return `may have a "*" only at its end`
	}
	if l.ids == nil {
		l.ids = map[string]idMatch{}
	}
	if !isPrefix {
		l.ids[id] = max(l.ids[id], wholeID)
		return text.Flaw(item)
	}
	l.ids[id] = idPrefix
	if i, found := slices.BinarySearch(l.prefixLengths, len(id)); !found {
		l.prefixLengths = slices.Insert(l.prefixLengths, i, len(id))
	}
	return text.Flaw(item)
}

func (l *lists) answer(id string, m *model) *verdict.Reason {
	switch {
	case l.wrongType != nil && l.typeBits&m.typeBit == 0:
		return l.wrongType
	case l.wrongRegion != nil && !slices.Contains(l.regions, m.region.group) && !slices.Contains(l.regions, m.region.country):
		return l.wrongRegion
	case l.wrongID != nil && !l.hasID(id):
		return l.wrongID
	}
	return l.permitted
}

func (l *lists) hasID(id string) bool {
	return l.ids[id] != 0 || slices.ContainsFunc(l.prefixLengths, func(n int) bool { return n < len(id) && l.ids[id[:n]] == idPrefix })
}

func (p *policy) answer(id string, m *model, data []string) *verdict.Reason {
	if p == nil {
		return nil
	}
	reason := p.lists.answer(id, m)
	for _, category := range data {
		if l := p.byData.Get(fold.Unicode(strings.TrimSpace(category))); l != nil {
			reason = reason.Or(l.answer(id, m))
		}
	}
	return reason
}
