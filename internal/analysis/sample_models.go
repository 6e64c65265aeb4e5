package analysis

import (
	"slices"
	"strings"

	"github.com/bylaw/bylaw/internal/engine/routingengine"
)

// allModels selects every id.
var allModels = routingengine.Selector{Prefix: true}

// exampleProvider begins an id that no deployment lists, and that an exclusion sees through.
const exampleProvider = "example/"

// anyModel tests one id for each way in which the view's lists can match one under a
// selector. The configured models come first.
func (v *subjectView) anyModel(under routingengine.Selector, test func(id string) bool) bool {
	if under.Excludes {
		return v.anyExcludedModel(under, test)
	}
	if !under.Prefix {
		return test(under.Name)
	}
	named := []routingengine.Selector{under}
	for _, version := range slices.Backward(v.versions) {
		for _, id := range forTenant(version.models, v.subject.Tenant) {
			if strings.HasPrefix(id, under.Name) && test(id) {
				return true
			}
			named = append(named, routingengine.Selector{Name: id})
		}
	}
	for _, d := range v.applying() {
		for _, list := range d.modelLists() {
			for i := 0; list.ByID && i < len(list.Items); i++ {
				named = append(named, list.Items[i].Selector)
			}
		}
	}
	nameOf := func(s routingengine.Selector) string { return s.Name }
	slices.SortStableFunc(named, func(a, b routingengine.Selector) int { return strings.Compare(a.Name, b.Name) })
	return slices.ContainsFunc(withPrefix(named, nameOf, under.Name), func(s routingengine.Selector) bool {
		if !s.Prefix {
			// The name itself may be refused anyway, as another tenant's.
			return test(s.Name) || s.Excludes && under == allModels && test(exampleProvider+s.Name)
		}
		word := unusedWord(func(word string) bool {
			longer := withPrefix(named, nameOf, s.Name+word[:1])
			return slices.ContainsFunc(longer, func(other routingengine.Selector) bool { return strings.HasPrefix(s.Name+word, other.Name) })
		})
		// After a "/" or a dot, an exclusion could take the word for the start of a model's name.
		return test(s.Name+word) || test(s.Name+"_"+word)
	})
}

// anyExcludedModel is anyModel for an exclusion, which also matches in the middle of an id.
func (v *subjectView) anyExcludedModel(exclusion routingengine.Selector, test func(id string) bool) bool {
	asWritten := routingengine.Selector{Name: exclusion.Name, Prefix: exclusion.Prefix}
	excludes := exclusion.AsExclusion()
	testIfExcluded := func(id string) bool { return excludes(id) && test(id) }
	if v.anyModel(asWritten, test) || v.anyModel(allModels, testIfExcluded) {
		return true
	}
	// A prefix that is permitted has ids under it that end in the excluded name.
	for _, d := range v.applying() {
		for _, list := range d.modelLists() {
			for _, item := range list.Items {
				if !list.ByID || !item.Prefix || item.Excludes {
					continue
				}
				id := item.Name + "_example/" + exclusion.Name
				if test(id) || exclusion.Prefix && test(id+"_example") {
					return true
				}
			}
		}
	}
	return test(exampleProvider + exclusion.Name)
}
