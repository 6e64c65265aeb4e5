package review

import (
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bylaw/bylaw/internal/analysis"
	"github.com/bylaw/bylaw/internal/match/paths"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Options are the settings of [Check].
type Options struct {
	// Base, if set, makes the set a draft of it, which only a refusal that it brings in
	// refuses. Existing bindings that it forbids, and existing limits that its ceilings
	// clamp, are then warnings.
	Base *policy.Set
	// Disk, if set, has path patterns looked up on this machine, for links.
	Disk *Folders
}

// Folders are where relative patterns, and those with "~/", begin.
type Folders struct{ Root, Home string }

// Check returns the refusals and warnings of a set. It lists every refusal, and up to
// 10,000 warnings.
func Check(set *policy.Set, options Options) (findings Findings) {
	var disk *paths.Folders
	if options.Disk != nil {
		disk = new(paths.Folders{Cwd: filepath.ToSlash(options.Disk.Root), Home: filepath.ToSlash(options.Disk.Home)}.Clean())
	}
	for _, f := range analysis.CheckByTenant(set, options.Base, disk) {
		findings = append(findings, Finding(f))
	}
	return findings
}

// The codes of findings. The first three are refusals.
const (
	AboveCeiling     = verdict.AboveCeiling
	NoModelPermitted = analysis.NoModelPermitted
	BindingForbidden = verdict.ToolForbidden

	SkillsHidden    = analysis.SkillsHidden
	HostsDisjoint   = analysis.HostsDisjoint
	HostsUnlimited  = analysis.HostsUnlimited
	PublicSuffix    = analysis.PublicSuffix
	HostUnreachable = analysis.HostUnreachable
	BanClosesTunnel = analysis.BanClosesTunnel
	RuleOverridden  = analysis.RuleOverridden
	UnknownName     = analysis.UnknownName
	PathLinked      = analysis.PathLinked

	PathRuleBypassed  = analysis.PathRuleBypassed
	ToolIsProgram     = analysis.ToolIsProgram
	AllowNeverHolds   = analysis.AllowNeverHolds
	WhenOnCommandLine = analysis.WhenOnCommandLine
	AliasNeverAllows  = analysis.AliasNeverAllows
	ArgumentPrefixed  = analysis.ArgumentPrefixed

	MarkNeverSet     = analysis.MarkNeverSet
	MarkNeverRead    = analysis.MarkNeverRead
	TrustedNeverRead = analysis.TrustedNeverRead
	GrantNeverGiven  = analysis.GrantNeverGiven
)

// Finding is a refusal or a warning, at the line that it is about.
type Finding struct {
	verdict.Problem
	// Refuses is set for what should keep the set from being saved.
	Refuses bool
	// Existing is set for what the base has too. It never refuses.
	Existing bool
}

// Severity is "refusal" or "warning", or "error" for a load error, which has no code.
func (f Finding) Severity() string {
	switch {
	case f.Code == "":
		return "error"
	case f.Refuses:
		return "refusal"
	}
	return "warning"
}

// MarshalJSON gives the finding as the object that "bylaw check --json" prints.
func (f Finding) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Source   string       `json:"source"`
		Severity string       `json:"severity"`
		Code     verdict.Code `json:"code,omitzero"`
		Message  string       `json:"message"`
		Existing bool         `json:"existing,omitzero"`
	}{f.At.String(), f.Severity(), f.Code, f.Message, f.Existing}, jsontext.AllowInvalidUTF8(true))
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
