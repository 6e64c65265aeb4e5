package toolengine

import (
	"cmp"
	"slices"
	"sync"

	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/internal/engine/fileengine"
	"github.com/bylaw/bylaw/internal/match/cond"
	"github.com/bylaw/bylaw/internal/match/paths"
	"github.com/bylaw/bylaw/internal/match/programs"
	"github.com/bylaw/bylaw/internal/match/shell"
	"github.com/bylaw/bylaw/internal/match/toolargs"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
)

// document is the rules of one policy or preference that match a tool's name.
type document struct {
	table  *table
	number int // within the table
	matches
	// entries is the catalog entries over the tool's server.
	entries []*node
}

func (d *document) hasConditions() bool {
	return hasBit(d.table.conditionalPolicies(d.matches, d.entries), d.number)
}

// strictest returns the answer of the document's plain rules.
func (d *document) strictest() *decision.Reason {
	return d.table.strictest(d.matches, d.entries, 1<<d.number)
}

// maxDocuments is how many can be asked in turn for one answer: four layers of
// preferences, the agent's document and the built-in defaults.
const maxDocuments = 6

// evaluator decides one call by conditional rules.
//
// Each command, path or host of the call has an outcome: the rules that hold for it. A rule
// that holds takes the place of its pattern's plain rule, and the name is resolved as usual.
// The strictest answer over all the outcomes wins.
type evaluator struct {
	// binding is set where there are no arguments, and the loosest answer is wanted.
	binding     bool
	in          cond.Input
	folders     paths.Folders
	followLinks bool
	disk        paths.Disk // set once links have been followed
	files       *fileengine.Index
	programs    *programs.Table

	// index, asked and tenant are what prepare needs. The index is nil once that has run.
	index  *Index
	asked  query
	tenant string

	// ownKind is the kind of the call's tool while the call is decided under another name, and
	// alias is that name if it is one of the call's aliases.
	ownKind string
	alias   query

	// tools is the tool's descriptions, and described is what they say that the call touches.
	tools        []*toolargs.Tool
	hasDescribed bool
	described    toolargs.Touches
	describedErr error
	touched      fileengine.Touched
	// refusals is kept here, since on the stack it would escape and each call would allocate.
	refusals engine.Refusals
	scripts  []*script
	// shellRules says which further arguments are scripts, since command rules read them.
	shellRules []shellRule

	// These keep what has been read and evaluated, which all policies share.
	read   []readInput
	values []value
	whens  map[*cond.Condition]evaluated
	// unevaluated lists the rules that could not be evaluated, for the message.
	unevaluated []unevaluatedRule
	// doubtful holds the refusals that rules have given because they may hold.
	doubtful []doubtfulRule
	// cause is the command for which decide gave its answer, if one was.
	cause *value
	// asks collects the rules that ask, if listsAsks is set.
	listsAsks bool
	asks      []*decision.Reason
	// only, if set, is the one command of the call that is decided.
	only *shell.Command

	// documents is what decide asks: one policy, or the layers of preferences in order.
	documents []document
	patterns  []conditionalPattern
	outcomes  []outcome

	// The rest is memory that one call leaves for the next.
	inputOutcomes, combined []outcome
	candidates              []int
	nodes                   []node
	block                   text.Block
}

type unevaluatedRule struct {
	reason *decision.Reason
	why    error
	value  *value
}

// conditionalPattern is a matching pattern for which a document has conditional rules.
type conditionalPattern struct {
	*policyConditions
	document int
	node     *node
	// held is the reason of the loosest rule that has held here. Stricter ones are kept
	// in [outcome.floors].
	held uint32
}

var evaluators = sync.Pool{New: func() any { return &evaluator{whens: map[*cond.Condition]evaluated{}} }}

var noSubject verdict.Subject

// evaluatorFor returns the evaluator of a well-formed query's call, or with a nil call of its binding.
func (x *Index) evaluatorFor(q *query, selection *engine.Selection, call *Call) *evaluator {
	if q.evaluator != nil {
		return q.evaluator
	}
	e := evaluators.Get().(*evaluator)
	q.evaluator = e
	e.binding = call == nil
	if e.binding || !q.wellFormed() {
		return e
	}
	e.in.Args.JSON, e.in.Args.Map = call.JSON, call.Args
	e.in.Context.JSON, e.in.Context.Map = call.ContextJSON, call.Context
	e.setTool(&q.name)
	e.in.Subject = &noSubject
	if selection.Documents != nil && selection.Documents.Subject != nil {
		e.in.Subject = selection.Documents.Subject
	}
	e.files, e.programs = x.files, x.descriptions.programs
	e.followLinks = call.FollowLinks
	e.index, e.tenant = x, selection.Tenant
	e.asked.name, e.asked.hash = q.name, q.hash
	e.folders.Cwd, e.folders.Root, e.folders.Home = call.Cwd, call.Root, call.Home
	return e
}

// setTool sets the name that expressions see, and forgets what they said of another.
func (e *evaluator) setTool(n *name) {
	e.in.Kind, e.in.Group, e.in.Name = kinds[n.kind].word, n.group(), n.tool()
	if len(e.whens) > 0 {
		clear(e.whens)
	}
}

// prepare finds the tool's descriptions and cleans the call's folders. It must come before any
// command, path or host is read. A call that meets only a when needs neither.
func (e *evaluator) prepare() {
	if e.index == nil {
		return
	}
	e.tools = e.index.describe(&e.asked, e.tenant, e.tools[:0])
	e.folders = paths.Folders{Cwd: e.folders.Cwd, Root: e.folders.Root, Home: e.folders.Home}.Clean()
	e.index = nil
}

// release drops what the evaluator holds of the call, and keeps its memory for the next.
func (e *evaluator) release() {
	for _, s := range e.scripts {
		s.release()
	}
	e.scripts = e.scripts[:0]
	e.shellRules = e.shellRules[:0]
	if e.hasDescribed {
		e.described.Reset()
		e.hasDescribed, e.describedErr, e.touched.Files = false, nil, nil
	}
	clear(e.values)
	e.in.Reset()
	e.read = e.read[:0]
	e.values = e.values[:0]
	e.doubtful = e.doubtful[:0]
	e.documents = e.documents[:0]
	e.listsAsks, e.asks = false, nil
	e.index, e.ownKind = nil, ""
	evaluators.Put(e)
}

// decide returns the answer of the first of the evaluator's documents that has one.
func (e *evaluator) decide() (reason *decision.Reason) {
	e.unevaluated, e.cause = e.unevaluated[:0], nil
	e.findPatterns()
	if e.binding {
		return e.loosest()
	}
	e.outcomes = append(e.outcomes[:0], outcome{})
	tried := make([]*rulesForInput, 0, 4)
	for i := range e.patterns {
		for _, rules := range e.patterns[i].inputs {
			if !slices.ContainsFunc(tried, func(other *rulesForInput) bool { return e.readAlike(other.input, rules.input) }) {
				tried = append(tried, rules)
				e.findOutcomes(rules.input)
				e.combineOutcomes()
			}
		}
	}
	for i := range e.outcomes {
		if own := e.answer(&e.outcomes[i]); own != reason && reason.Or(own) == own {
			reason, e.cause = own, e.outcomes[i].command
		}
	}
	return reason
}

func (e *evaluator) findPatterns() {
	e.patterns = e.patterns[:0]
	for i := range e.documents {
		d := &e.documents[i]
		add := func(n *node) {
			if rules := d.table.conditionalRulesAt(n, d.number); rules != nil {
				e.patterns = append(e.patterns, conditionalPattern{policyConditions: rules, document: i, node: n})
			}
		}
		for n := range d.all {
			add(n)
		}
		for _, n := range d.entries {
			add(n)
		}
	}
}

// answer returns what the first document with a rule says of an outcome, no
// looser than the floors of that document and those before it.
func (e *evaluator) answer(o *outcome) (reason *decision.Reason) {
	for i := range e.documents {
		reason = reason.Or(o.floors[i])
		own := e.resolve(i, o.held)
		if !e.settles(own) {
			continue
		}
		if e.counts(own) {
			reason = reason.Or(own)
		}
		break
	}
	return reason
}

// resolve decides by a document, with the conditional rules that hold.
func (e *evaluator) resolve(number int, held uint64) *decision.Reason {
	d := &e.documents[number]
	if held == 0 {
		return d.strictest()
	}
	m, entries := e.withHeldRules(number, held, make([]*node, 0, 2))
	winner, _ := resolve(m, entries, 1<<d.number)
	return d.table.reason(winner)
}

// withHeldRules copies a document's matches into e.nodes, with each rule that holds in the
// place of its pattern's plain one.
func (e *evaluator) withHeldRules(number int, held uint64, entries []*node) (matches, []*node) {
	d := &e.documents[number]
	e.nodes = e.nodes[:0]
	add := func(n *node) {
		e.nodes = append(e.nodes, *n)
		for i := range e.patterns {
			if p := &e.patterns[i]; p.node == n && p.document == number && hasBit(held, i) {
				e.nodes[len(e.nodes)-1] = node{all: 1 << d.number, first: p.held, depth: n.depth}
			}
		}
	}
	for n := d.broad; n != nil; n = n.up {
		add(n)
	}
	narrowStart := len(e.nodes)
	for n := d.narrow; n != nil; n = n.up {
		add(n)
	}
	entriesStart := len(e.nodes)
	for _, n := range d.entries {
		add(n)
	}
	for i := entriesStart; i < len(e.nodes); i++ {
		entries = append(entries, &e.nodes[i])
	}
	return matches{chain(e.nodes[narrowStart:entriesStart]), chain(e.nodes[:narrowStart])}, entries
}

// chain links nodes in their order, and returns the first.
func chain(nodes []node) (head *node) {
	for i := len(nodes) - 1; i >= 0; i-- {
		nodes[i].up = head
		head = &nodes[i]
	}
	return head
}

// loosest answers a binding. It lets every allow hold, and then every ask too, which may lift a deny.
func (e *evaluator) loosest() *decision.Reason {
	var allows, asks outcome
	for i := range e.patterns {
		p := &e.patterns[i]
		p.held = cmp.Or(p.first[verdict.Allow], p.first[verdict.Ask])
		switch {
		case p.first[verdict.Allow] != 0:
			allows.held |= 1 << i
		case p.first[verdict.Ask] != 0:
			asks.held |= 1 << i
			asks.floors[p.document] = &e.documents[p.document].table.reasons[p.held]
		}
	}
	asks.held |= allows.held
	reason := e.answer(&allows)
	if other := e.answer(&asks); reason != nil && other.Effect() > reason.Effect() {
		return other
	}
	return reason
}
