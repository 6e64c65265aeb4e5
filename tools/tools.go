// Package tools decides tool calls, by name and by their arguments.
//
// Within one policy the most specific rule decides; across policies the
// strictest answer wins. Most hosts reach it through package policy, but it
// works alone: [Compile] some [Rules] and call [Index.Decide].
package tools

import (
	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/engine/toolengine"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Call is one use of a tool. Its fields are:
//
//	Name                  the tool's full name, such as "mcp:github/create_issue"
//	JSON or Args          the arguments, as bytes or as a map
//	ContextJSON, Context  the host's own attributes, for conditions
//	Cwd, Root, Home       where relative paths and patterns begin
//	FollowLinks           set where the tool runs on this machine, so that bylaw may look at the disk
//	Protected             bylaw's own files, from package files, which the call must leave alone
//	Aliases               other names of the tool, for which an ask, a deny, a quota or a mark holds too
type Call = toolengine.Call

// Rules is what one policy says of tools: a Default effect, the lists Allow, Ask and
// Deny of [Rule], and the [Approval] of all its asks.
type Rules = toolengine.Rules

// Rule names Tools, such as "mcp:github", "mcp:github/get_*" or "mcp:*/delete_file". Its
// other fields are those of a rule in YAML: the conditions When, Command, ReadOnly, Path and
// Host, with Except, Arg, Env and Exact; an ask's Approval; and a Reason.
type Rule = toolengine.Rule

// Named returns a list of one rule that names the tools.
func Named(tools ...string) []Rule { return toolengine.Named(tools...) }

// Approval sets the terms of an ask: its Approvers, their Count, whether the user may be
// one (Self), when it Expires, and the longest Grant that it may be. On a rule, what it leaves
// out comes from its section's.
type Approval = toolengine.Approval

// Deployment is what an index knows besides its policies: the Catalog, the Servers, and the
// Agents and Preferences, of which the first agent and the first four preferences count.
type Deployment = toolengine.Deployment

// CatalogEntry is a known MCP server that can be added. Its URL, where that is fixed, also
// puts servers added by hand under the entry.
type CatalogEntry = toolengine.CatalogEntry

// Server is an MCP server that has been added: the Catalog entry that it came from, its URL,
// whether it is Detached from that entry, the only Tenant that may use it, and its Tools.
type Server = toolengine.Server

// Description says what a tool touches, by the names of the arguments that it Reads, Writes,
// Searches or Reaches, or that hold a Patch or a Shell line in some Dialect.
type Description = toolengine.Description

// Program says what a program does with its words: whether it is ReadOnly, and its Operands,
// Options, Subcommands and Traits. The manual's reference on programs has the terms.
type Program = toolengine.Program

// Agent is the Capabilities that an agent's author declares, and its Bindings.
type Agent = toolengine.Agent

// Capability is a group of an agent's own Tools, under an ID.
type Capability = toolengine.Capability

// Declared is one tool of a capability: its Name, and its RecommendedPolicy or whether it
// RequiresConfirmation. With neither, it is denied.
type Declared = toolengine.Declared

// Preferences are the Rules of an admin's defaults or, if Personal, of a user's overrides.
type Preferences = toolengine.Preferences

// Permission is a tool's row on a permissions screen: the Decision of its binding, the Loosest
// effect that the user's override could give, and whether arguments may make it stricter
// (Conditional). Its method CanLoosen says whether an override could change anything.
type Permission = toolengine.Permission

// Index holds compiled rules. It is immutable and safe for concurrent use. A nil
// or zero Index denies.
type Index struct {
	compiled *toolengine.Index
	all      *engine.Selection
}

// Compile checks and indexes the rules of some policies. A nil one says nothing.
// Among equally strict rules, a decision names the policy that comes first. The
// error is a [verdict.Problems].
func Compile(deployment Deployment, policies ...*Rules) (*Index, error) {
	compiled, err := toolengine.Compile(deployment, policies...)
	if err != nil {
		return nil, err
	}
	return &Index{compiled, engine.All(len(policies), len(deployment.Agents), len(deployment.Preferences))}, nil
}

// Decide answers a call by all the index's policies.
func (x *Index) Decide(call Call) verdict.Decision {
	if x == nil || x.compiled == nil {
		return verdict.Decision{}
	}
	return verdict.Decision(x.compiled.Decide(x.all, &call))
}

// Bind returns the loosest answer that any call under a tool, a group or a kind could get.
func (x *Index) Bind(name string) verdict.Decision {
	if x == nil || x.compiled == nil {
		return verdict.Decision{}
	}
	return verdict.Decision(x.compiled.Bind(x.all, name))
}
