package analysis

import (
	"strings"

	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
)

// ArgumentPrefixed is the code of [checkArgumentPrefixed].
const ArgumentPrefixed verdict.Code = "argument_prefixed"

// checkArgumentPrefixed warns of an argument that is named as in a when, where only its name
// belongs. The loader cannot refuse it, since a tool may have an argument called "args".
func checkArgumentPrefixed(c *checker, d *document) {
	check := func(key string, names []string, at verdict.Place) {
		for _, name := range names {
			if bare, isPrefixed := strings.CutPrefix(strings.TrimSpace(name), "args."); isPrefixed {
				c.warn(ArgumentPrefixed, d, key+name, at, `%s in %s does not name the argument %s, since only a when begins with "args."; write %[3]s`,
					text.Quote(name), key, text.Quote(bare))
			}
		}
	}
	for _, r := range d.session().Rules {
		check("unless_trusted", r.UnlessTrusted, r.At.Key("unless_trusted"))
	}
	for _, l := range d.toolNames() {
		if l.Rule != nil {
			check("arg", l.Rule.Arg, l.At)
		}
	}
}
