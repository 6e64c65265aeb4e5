package model

import (
	"github.com/bylaw/bylaw/policy"
)

// unnamed is a group or tool that no rule names. Its dot makes it an app's operation too.
const unnamed = "~.~"

func (s Set) bindActions(r policy.Request) (actions []action, ok bool) {
	binding, ok := readRequested(r.Bind)
	if !ok || binding.isCatalogEntry() && !s.listsEntry(binding.entries[0]) {
		return nil, false
	}
	servers := s.catalogOf(r.Subject.Tenant)
	book := s.rulebook(servers)
	if binding.isCatalogEntry() {
		servers["newly added "+unnamed] = binding.entries
	}
	for _, call := range everyCall(binding, book, servers) {
		if binding.contains(call) {
			actions = append(actions, book.call(call))
		}
	}
	return actions, true
}

// everyCall lists calls of a binding's kind. Any call that it leaves out matches
// the same rules as one that it lists.
func everyCall(binding toolSet, book rulebook, servers catalog) (calls []toolSet) {
	mentioned := []toolSet{binding}
	for _, rules := range book {
		for _, rule := range rules {
			if rule.names.kind == binding.kind {
				mentioned = append(mentioned, rule.names)
			}
		}
	}

	groups, names := []string{unnamed}, []string{unnamed}
	for server := range servers {
		groups = append(groups, server)
	}
	for _, set := range mentioned {
		if set.group != "" {
			groups = append(groups, set.group)
		}
		if set.exact {
			names = append(names, set.tool)
		} else {
			names = append(names, set.tool+unnamed)
		}
	}
	if groupSeparators[binding.kind] == "" {
		groups = []string{""}
	}

	names = distinct(names)
	for _, group := range distinct(groups) {
		for _, name := range names {
			calls = append(calls, servers.place(toolSet{kind: binding.kind, group: group, tool: name, exact: true}))
		}
	}
	return calls
}
