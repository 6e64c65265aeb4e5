// Package review tells what is wrong with a policy set, and what a change to it would do.
//
// [Check] finds what loads but should not be saved, and rules that can never matter.
// [Diff] compares two sets by meaning, and shows each change with a request. [Activate]
// makes a draft the live set, if it brings in no refusal.
package review

import (
	"slices"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

// The codes of findings. The first three are refusals.
const (
	AboveCeiling                  = verdict.AboveCeiling
	NoModelPermitted verdict.Code = "no_model_permitted"
	BindingForbidden              = verdict.ToolForbidden

	SkillsHidden    verdict.Code = "skills_hidden"
	HostsDisjoint   verdict.Code = "hosts_disjoint"
	HostsUnlimited  verdict.Code = "hosts_unlimited"
	PublicSuffix    verdict.Code = "public_suffix"
	HostUnreachable verdict.Code = "host_unreachable"
	BanClosesTunnel verdict.Code = "ban_closes_tunnel"
	RuleOverridden  verdict.Code = "rule_overridden"
	UnknownName     verdict.Code = "unknown_name"
	PathLinked      verdict.Code = "path_linked"
)

// Finding is a refusal or a warning, at the line that it is about.
type Finding struct {
	verdict.Problem
	// Refuses is set for what should keep the set from being saved.
	Refuses bool
	// Existing is set for what the base has too. It never refuses.
	Existing bool

	// about is equal for the same finding in two sets.
	about string
}

// Findings is in file order.
type Findings []Finding

// Err returns the refusals as a [verdict.Problems], or nil if there is none.
func (fs Findings) Err() error {
	var refusals verdict.Problems
	for _, f := range fs {
		if f.Refuses {
			refusals = append(refusals, f.Problem)
		}
	}
	if refusals == nil {
		return nil
	}
	return refusals
}

// Report is the review of a draft.
type Report struct {
	// Findings has only what the draft brings in, and so not those of other tenants' documents.
	Findings Findings
	// Changes also lists the existing bindings that the draft forbids.
	Changes []Change
}

// Activate makes a draft of the current set, reviews it, and makes it the live set, with
// no other update in between. It is all or nothing: if the draft does not load or brings
// in a refusal, the error is a [verdict.Problems], and nothing has changed.
func Activate(live *policy.Live, draft func(current *policy.Set) (*policy.Set, error)) (report Report, err error) {
	err = live.Update(func(current *policy.Set) (*policy.Set, error) {
		next, err := draft(current)
		if err != nil {
			return nil, err
		}
		brought := slices.DeleteFunc(Check(next, Options{Base: current}), func(f Finding) bool { return f.Existing })
		report = Report{brought, Diff(current, next)}
		return next, report.Findings.Err()
	})
	return report, err
}
