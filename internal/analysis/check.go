package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/bylaw/bylaw/internal/match/paths"
	"github.com/bylaw/bylaw/internal/read/location"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Finding is a refusal or a warning. Package review documents its fields.
type Finding struct {
	verdict.Problem
	Refuses, Existing bool
}

// Each check looks at one document. All refusals are found before any warning, so that no
// limit on the search for warnings can hide one.
var (
	refusalChecks = []func(*checker, *document){checkToolForbidden, checkAboveCeiling, checkNoModelPermitted}
	warningChecks = []func(*checker, *document){
		checkUnknownName, checkSkillsHidden, checkRuleOverridden, checkHostsUnlimited, checkHostsDisjoint,
		checkBanClosesTunnel, checkPublicSuffix, checkHostUnreachable, checkPathLinked,
		checkPathRuleBypassed, checkToolIsProgram, checkAllowNeverHolds, checkWhenOnCommandLine, checkSessionUnused,
		checkAliasNeverAllows, checkArgumentPrefixed, checkGrantNeverGiven,
	}
)

// Check returns the findings of a set, in file order. If the set is a draft, base is the
// set that it would replace. If disk is not nil, path patterns are looked up from there.
func Check(set, base *policy.Set, disk *paths.Folders) []Finding {
	c := newChecker(set, disk)
	if base != nil {
		c.base = newChecker(base, disk)
	}
	c.run()
	if base != nil && len(c.findings) > 0 {
		c.base.run()
		for key, i := range c.numbers {
			if _, existing := c.base.numbers[key]; existing {
				c.findings[i].Existing, c.findings[i].Refuses = true, false
			}
		}
	}
	slices.SortStableFunc(c.findings, func(a, b Finding) int { return a.At.Compare(b.At.Position) })
	return c.findings
}

type checker struct {
	*analyzer
	version *version
	base    *checker
	disk    *paths.Folders

	findings []Finding
	// numbers holds each finding's index, so that what several subjects show is reported once.
	numbers  map[findingKey]int
	warnings int
	// findingWarnings is set once all refusals are found. Only then do the spareVisits count.
	findingWarnings bool
	spareVisits     int

	// scopeViews holds the smallest subjects in the scope of the document being checked.
	scopeViews func() []*subjectView
	// These are made when first needed.
	names      func() knownNames
	described  func() describedTools
	skills     func() *bindingIndex
	byIdentity map[string]*document
}

// findingKey is equal for the same finding in two sets.
type findingKey struct {
	code            verdict.Code
	document, about string
}

func newChecker(set *policy.Set, disk *paths.Folders) *checker {
	c := &checker{analyzer: newAnalyzer(set), disk: disk, numbers: map[findingKey]int{}, spareVisits: 30_000}
	c.version = c.versions[0]
	c.names = sync.OnceValue(c.collectNames)
	c.described = sync.OnceValue(c.collectDescribed)
	c.skills = sync.OnceValue(func() *bindingIndex {
		return c.indexBindings(c.version, func(b binding) bool { return b.Kind == "skill" })
	})
	return c
}

func (c *checker) run() {
	c.runChecks(refusalChecks)
	c.findingWarnings = true
	c.runChecks(warningChecks)
	checkPinnedServers(c)
	checkSuspendedNames(c)
}

func (c *checker) runChecks(checks []func(*checker, *document)) {
	for _, d := range c.version.documents {
		if c.findingWarnings && c.full() {
			return
		}
		c.scopeViews = sync.OnceValue(func() []*subjectView { return c.viewsOfScope(d) })
		for _, check := range checks {
			check(c, d)
		}
	}
}

// full reports whether further warnings would be dropped.
func (c *checker) full() bool { return c.warnings >= location.MaxProblems }

// add reports a finding about one thing in a document, unless it has been reported.
func (c *checker) add(f Finding, in *document, about string) {
	key := findingKey{f.Code, in.identity(), about}
	if _, reported := c.numbers[key]; reported || !f.Refuses && c.full() {
		return
	}
	if !f.Refuses {
		c.warnings++
	}
	f.At = f.At.Detached()
	c.numbers[key] = len(c.findings)
	c.findings = append(c.findings, f)
}

func (c *checker) warn(code verdict.Code, in *document, about string, at verdict.Place, format string, args ...any) {
	c.add(Finding{Problem: verdict.Problem{At: at, Code: code, Message: fmt.Sprintf(format, args...)}}, in, about)
}

// identity is equal for a document and its edited form.
func (d *document) identity() string {
	if d.kind == policy.KindPreferences {
		return fmt.Sprintf("%s %q %q", d.kind, d.name, d.scope)
	}
	return fmt.Sprintf("%s %q %q", d.kind, d.name, d.scope.Tenant)
}

// inBase returns the form that a document has in the base, or else an empty one.
func (c *checker) inBase(d *document) *document {
	if c.base != nil && c.byIdentity == nil {
		c.byIdentity = map[string]*document{}
		for _, old := range c.base.version.documents {
			c.byIdentity[old.identity()] = old
		}
	}
	return cmp.Or(c.byIdentity[d.identity()], c.none)
}
