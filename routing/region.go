package routing

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/bylaw/bylaw/internal/text"
)

// region is where a model runs: a country, if that is known, and the group that
// it falls in. The zero value is unknown, and satisfies no rule.
type region struct {
	country, group string
}

var groups = []string{"eu", "us", "local", "other"}

// regions holds every word that a model's region may be.
var regions = sync.OnceValue(func() map[string]region {
	known := map[string]region{"": {}, "unknown": {}, "global": {}, "local": {group: "local"}, "eu": {group: "eu"}}
	for country := range strings.FieldsSeq(countryCodes) {
		known[country] = region{country, "other"}
	}
	for country := range strings.FieldsSeq(euMembers) {
		known[country] = region{country, "eu"}
	}
	known["us"], known["uk"] = region{"us", "us"}, known["gb"]
	for country, names := range cloudRegions {
		for name := range strings.FieldsSeq(names) {
			known[name] = known[country]
		}
	}
	return known
})

func parseModelRegion(written string) (r region, complaint string) {
	r, ok := regions()[strings.ToLower(strings.TrimSpace(written))]
	if !ok {
		return r, "is not local, eu, a country code or a cloud region known here; write its country code instead" +
			text.Suggest(written, slices.Sorted(maps.Keys(regions())))
	}
	return r, ""
}

// parseRuleRegion returns the group or country that a rule names.
func parseRuleRegion(written string) (word, complaint string) {
	if i := text.Word(written, groups); i >= 0 {
		return groups[i], ""
	}
	word = strings.ToLower(strings.TrimSpace(written))
	switch country := regions()[word].country; {
	case country == "":
		return "", "is not eu, us, local, other or a country code" + text.Suggest(word, groups)
	case len(word) > len(country):
		return "", "is a cloud region, but rules go by country; write " + text.Quote(country)
	default:
		return country, ""
	}
}

func (r region) String() string {
	switch {
	case r.group == "":
		return "unknown"
	case r.country == "" || r.country == r.group:
		return r.group
	}
	return r.country + " (" + r.group + ")"
}
