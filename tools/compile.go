package tools

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/bylaw/bylaw/internal/fold"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Compile checks and indexes the rules of some policies. A nil one says nothing.
// Among equally strict rules, a decision names the policy that comes first. The
// error is a [verdict.Problems].
func Compile(deployment Deployment, policies ...*Rules) (*Index, error) {
	var problems verdict.Problems
	c := compiler{compileServers(deployment, &problems), &conditions{problems: &problems, whens: map[string]compiledWhen{}}}
	x := &Index{servers: c.servers, all: verdict.All(len(policies))}
	for bank := range slices.Chunk(policies, verdict.BankSize) {
		r := c.newReader()
		r.readAll(bank)
		x.tables = append(x.tables, r.build())
	}
	x.preferences = c.preferences(deployment.Preferences, deployment.Agents)
	x.all.Agency = verdict.FirstAgency(len(deployment.Agents), len(deployment.Preferences))
	x.readsSubject = c.conditions.readsSubject
	if problems != nil {
		return nil, problems
	}
	return x, nil
}

type compiler struct {
	servers    *servers
	conditions *conditions
}

func (c *compiler) newReader() *reader {
	return &reader{servers: c.servers, problems: c.conditions.problems, conditions: c.conditions}
}

// build makes a table of the entries read, and checks what only shows there.
func (r *reader) build() *table {
	t := &table{defaults: node{depth: defaultDepth}}
	t.exact.Reserve(len(r.entries))
	for i := range r.entries {
		t.mark(&r.entries[i])
	}
	t.link()
	t.fillReasons(r.entries, r.problems)
	t.addGuards(r.entries, r.problems)
	t.settle()
	t.loose, t.denies = sync.OnceValue(t.listLoose), sync.OnceValue(t.listDenies)
	reported := -1
	for _, i := range r.needCover {
		// One error a policy is enough, since one line mends them all.
		if e := &r.entries[i]; e.policy != reported && !t.covered(e, r.servers) {
			reported = e.policy
			r.problems.Add(e.place(), "allowing %s restricts nothing, since no rule here asks or denies it; %s", text.Quote(e.written), askForDefault)
		}
	}
	return t
}

// nodeFor finds or adds a pattern's node.
func (t *table) nodeFor(p pattern) *node {
	switch {
	case p.everything():
		return &t.defaults
	case p.kind == catalog:
		return t.catalog.Put(p.tool())
	case !p.broad() && !p.open:
		return t.exact.Put(p.text)
	case !p.broad():
		return t.groups.Put(p.text[:p.toolStart]).nodeFor(&t.prefixes, p.text, p.tool())
	}
	if t.kinds[p.kind] == nil {
		t.kinds[p.kind] = &broadRules{}
	}
	rules := t.kinds[p.kind]
	if !p.open {
		return rules.exact.Put(p.tool())
	}
	return rules.nodeFor(&rules.prefixes, p.tool(), p.tool())
}

func (g *group) nodeFor(prefixes *fold.Map[node], key, prefix string) *node {
	if prefix == "" {
		return &g.node
	}
	i, found := slices.BinarySearchFunc(g.lengths, len(prefix), func(l prefixLength, length int) int { return length - l.length })
	if !found {
		g.lengths = slices.Insert(g.lengths, i, prefixLength{length: len(prefix)})
	}
	g.lengths[i].ends |= endsBit(prefix)
	return prefixes.Put(key)
}

func (t *table) mark(e *entry) {
	n, bit := t.nodeFor(e.pattern), uint64(1)<<e.policy
	if e.condition == nil {
		n.add(bit, e.effect)
	} else if t.conditional |= bit; n.guards == 0 {
		n.guards = t.newGuards()
	}
	switch {
	case e.kind == catalog:
		t.catalogued |= bit
	case e.open:
		n.depth = int16(len(e.tool()))
	case !e.everything():
		n.depth = exactDepth
	}
}

func (n *node) add(bit uint64, effect verdict.Effect) {
	n.all |= bit
	if effect < verdict.Allow {
		n.notAllow |= bit
	}
	if effect < verdict.Ask {
		n.deny |= bit
	}
}

func (t *table) newGuards() uint32 {
	t.guards = append(t.guards, nodeGuards{})
	return uint32(len(t.guards))
}

// link joins the nodes into chains, once no map will move them again.
func (t *table) link() {
	for _, m := range t.maps() {
		m.Trim()
	}
	t.groups.Trim()
	if t.skillDefaults = t.defaults; t.defaults.guards != 0 {
		t.skillDefaults.guards = t.newGuards()
	}
	for k, rules := range t.kinds {
		if rules == nil {
			continue
		}
		rules.up = t.defaultsFor(kind(k))
		for key, n := range rules.prefixes.All() {
			n.up = rules.longest(&rules.prefixes, key[:len(key)-1], 0, rules.up)
		}
		for key, n := range rules.exact.All() {
			n.up = rules.longest(&rules.prefixes, key, 0, rules.up)
		}
	}
	for key, n := range t.prefixes.All() {
		start := len(key) - int(n.depth)
		n.up = t.groups.Get(key[:start]).longest(&t.prefixes, key[:len(key)-1], start, nil)
	}
	for key, n := range t.exact.All() {
		tool := name{text: key}
		tool.split()
		n.up, n.broad = t.chains(&tool)
	}
}

func (t *table) maps() []*fold.Map[node] {
	maps := []*fold.Map[node]{&t.exact, &t.prefixes, &t.catalog}
	for _, rules := range t.kinds {
		if rules != nil {
			maps = append(maps, &rules.exact, &rules.prefixes)
		}
	}
	return maps
}

// fillReasons gives each bit of each node its reason, and so meets any name
// that a policy lists under two effects.
func (t *table) fillReasons(entries []entry, problems *verdict.Problems) {
	// Number 0 is left unused, to mean that a node has none yet.
	t.skillDefaults.first = 1
	count := 1 + uint32(bits.OnesCount64(t.defaults.all))
	owners := make([]*entry, int(count)+len(entries))
	for i := range entries {
		e := &entries[i]
		if e.condition != nil {
			continue
		}
		n := t.nodeFor(e.pattern)
		if n.first == 0 {
			n.first = count
			count += uint32(bits.OnesCount64(n.all))
		}
		switch owner := &owners[n.reason(e.policy)]; {
		case *owner == nil:
			*owner = e
		case (*owner).effect != e.effect:
			reportConflict(*owner, e, problems)
		}
	}
	t.reasons = make([]verdict.Reason, count)
	for number, e := range owners[:count] {
		if e == nil {
			continue
		}
		t.reasons[number] = e.reason(false)
		if e.everything() {
			t.reasons[t.skillDefaults.reason(e.policy)] = e.reason(true)
		}
	}
}

func reportConflict(a, b *entry, problems *verdict.Problems) {
	if cmp.Or(a.line-b.line, a.column-b.column) > 0 {
		a, b = b, a
	}
	describe := func(e *entry) string {
		if e.written == "" {
			return "default: " + e.effect.String()
		}
		return text.Quote(e.written) + " under " + e.effect.String()
	}
	problems.Add(b.place(), "%s names the same tools as %s (%s); keep one", describe(b), describe(a), a.place())
}

// covered reports whether a stricter rule of an allow's own policy names every
// tool that the allow does.
func (t *table) covered(e *entry, servers *servers) bool {
	inside, stricter := e.name, func(n *node) bool { return n != nil && n.notAllow>>e.policy&1 != 0 }
	// The plain rule of its own name covers a conditional one.
	if stricter(t.nodeFor(e.pattern)) {
		return true
	}
	if e.everything() {
		return false
	}
	if e.kind == catalog {
		inside = newPattern(mcp, anyGroup, "", true).name
	}
	narrow, broad := t.chains(&inside)
	for _, n := range []*node{narrow, broad} {
		for ; n != nil; n = n.up {
			if stricter(n) {
				return true
			}
		}
	}
	if inside.kind != mcp {
		return false
	}
	server := servers.byID.Get(inside.group())
	return server != nil && slices.ContainsFunc(server.slugs, func(slug string) bool { return stricter(t.catalog.Get(slug)) })
}

// each visits the node of every pattern but the defaults and catalog entries.
// Where the pattern's text is not stored with its node, stored is nil.
func (t *table) each(visit func(text string, n *node, broad bool, stored *looseRule)) {
	for _, entries := range [][]looseRule{t.exact.Entries(), t.prefixes.Entries()} {
		for i := range entries {
			visit(entries[i].Key, &entries[i].Value, false, &entries[i])
		}
	}
	for text, g := range t.groups.All() {
		visit(text, &g.node, false, nil)
	}
	for k, rules := range t.kinds {
		if rules == nil {
			continue
		}
		head := newPattern(kind(k), anyGroup, "", true).text
		visit(head, &rules.node, true, nil)
		for _, m := range []*fold.Map[node]{&rules.exact, &rules.prefixes} {
			for tool, n := range m.All() {
				visit(head+tool, n, true, nil)
			}
		}
	}
}

// settle works out each node's top answer.
func (t *table) settle() {
	for _, n := range []*node{&t.defaults, &t.skillDefaults} {
		n.settle(nil, n)
	}
	t.each(func(text string, n *node, broad bool, _ *looseRule) {
		switch {
		case broad:
			n.settle(nil, n)
		case n.broad != nil:
			n.settle(n, n.broad)
		default:
			k, _ := kindOf(text)
			n.settle(n, t.wholeKind(k))
		}
	})
}

func (n *node) settle(narrow, broad *node) {
	n.broad = broad
	for up := n; up != nil; up = up.up {
		n.guarded = n.guarded || up.guards != 0
	}
	n.top, n.topPolicy = resolve(narrow, broad, nil, math.MaxUint64)
}

// wholeKind returns the chain of the patterns that name every tool of a kind.
func (t *table) wholeKind(k kind) *node {
	if rules := t.kinds[k]; rules != nil && !rules.unused() {
		return &rules.node
	}
	return t.defaultsFor(k)
}
