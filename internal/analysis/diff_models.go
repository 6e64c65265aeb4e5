package analysis

import (
	"fmt"
	"slices"

	"github.com/bylaw/bylaw/internal/engine/routingengine"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

// diffModels looks into each list of the stricter policy that may refuse what the looser permits.
func diffModels(p *pair) {
	looserLists := map[string]routingengine.ModelList{}
	for _, list := range p.looser.modelLists() {
		looserLists[routingengine.CategoryKey(list.Setting)] = list
	}
	for _, list := range p.stricter.modelLists() {
		looser, inBoth := looserLists[routingengine.CategoryKey(list.Setting)]
		mayPermitMore := permitsMore(looser, list)
		switch {
		case !inBoth:
			p.addModelSearch(p.stricter, list.Setting, list.At, list, allModels)
		case list.ByID:
			p.diffModelIDs(list, looser)
		case mayPermitMore && p.strict == before:
			// The draft's line is the one to show.
			p.addModelSearch(p.stricter, list.Setting, looser.At, list, allModels)
		case mayPermitMore:
			p.addModelSearch(p.stricter, list.Setting, list.At, list, allModels)
		}
	}
}

// permitsMore reports whether a list of types, regions or providers may permit what a stricter one does not.
func permitsMore(looser, stricter routingengine.ModelList) bool {
	// A list of providers is also loosened by an item that it loses, such as an exclusion.
	return itemsMissingFrom(stricter, looser) != nil || looser.ByProvider && itemsMissingFrom(looser, stricter) != nil
}

// itemsMissingFrom returns the items of another list that a list lacks.
func itemsMissingFrom(list, other routingengine.ModelList) (missing []routingengine.ListedItem) {
	has := set[routingengine.Selector]{}
	for _, item := range list.Items {
		has.add(item.Selector)
	}
	for _, item := range other.Items {
		if !has[item.Selector] {
			missing = append(missing, item)
		}
	}
	return missing
}

// diffModelIDs looks under what only the looser list permits, and what only the stricter excludes.
func (p *pair) diffModelIDs(stricter, looser routingengine.ModelList) {
	permits := func(item routingengine.ListedItem) bool { return !item.Excludes }
	for _, item := range itemsMissingFrom(stricter, looser) {
		if permits(item) {
			p.addModelSearch(p.looser, item.Written, item.At, stricter, item.Selector)
		}
	}
	for _, item := range itemsMissingFrom(looser, stricter) {
		if item.Excludes {
			p.addModelSearch(p.stricter, item.Written, item.At, stricter, item.Selector)
		}
	}
	// A list of only exclusions permits all the rest.
	if slices.ContainsFunc(stricter.Items, permits) && !slices.ContainsFunc(looser.Items, permits) {
		p.addModelSearch(p.stricter, stricter.Setting, stricter.At, stricter, allModels)
	}
}

// addModelSearch looks for a model under a selector that a list of the stricter policy refuses.
func (p *pair) addModelSearch(in *document, rule string, at verdict.Place, list routingengine.ModelList, under routingengine.Selector) {
	p.add(in, rule, at, func(s *search, v *subjectView) expansion {
		finished := v.anyModel(under, func(id string) bool {
			strict := v.views[s.strict].DecideModel(id, list.Data...)
			refusedByList := !strict.Allowed() && strict.Policy() == p.stricter.name && strict.Rule() == list.Setting
			return !s.budget.spend() || refusedByList && s.foundIfStricter(v, policy.Request{Model: id, Data: list.Data})
		})
		if finished {
			return noExpansion
		}
		return withOwningTenant
	})
}

// diffConfiguredModels tries each name of each changed model against every list. Even a list of
// ids may answer differently, since a model's aliases decide which of its items match.
func diffConfiguredModels(d *differ) {
	changed := d.changedModelNames()
	if changed == nil {
		return
	}
	d.searchEachPolicy(func(p *pair) {
		for _, list := range p.stricter.modelLists() {
			// An exclusion covers each name of its model, also with a provider's prefix.
			excludes := list.ByID && slices.ContainsFunc(list.Items, func(item routingengine.ListedItem) bool { return item.Excludes })
			for _, model := range changed {
				if p.stricter.mayUse(model.tenant) {
					p.addModelSearch(p.stricter, list.Setting, list.At, list, routingengine.Selector{Name: model.name, Excludes: excludes})
				}
			}
		}
	})
}

// modelName is an id or an alias, and the only tenant that it is listed for, if any.
type modelName struct{ name, tenant string }

// changedModelNames returns the names of each model that only one deployment has as it is.
func (d *differ) changedModelNames() (changed []modelName) {
	all := slices.Concat(d.versions[before].deployment.deployment.Models, d.versions[after].deployment.deployment.Models)
	count := map[string]int{}
	// A tenant's model shares the aliases of the common model with its id, so names are gathered by id.
	namesByID := map[string][]string{}
	for _, model := range all {
		count[modelKey(model)]++
		if model.Tenant == "" {
			namesByID[model.ID] = append(namesByID[model.ID], model.Aliases...)
		}
	}
	seen := set[modelName]{}
	for _, model := range all {
		if count[modelKey(model)] != 1 {
			continue
		}
		for _, name := range slices.Concat(namesOfModel(model), namesByID[model.ID]) {
			if key := (modelName{name, model.Tenant}); seen.add(key) {
				changed = append(changed, key)
			}
		}
	}
	return changed
}

// modelKey is equal for models that say the same.
func modelKey(model routingengine.Model) string { return fmt.Sprintf("%q", model) }

func namesOfModel(model routingengine.Model) []string {
	return append([]string{model.ID}, model.Aliases...)
}
