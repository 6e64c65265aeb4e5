package analysis

import (
	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/policy/verdict"
)

// GrantNeverGiven is the code of [checkGrantNeverGiven].
const GrantNeverGiven verdict.Code = "grant_never_given"

// checkGrantNeverGiven warns of a session rule or a quota that permits a grant in terms of its
// own. One that it takes from tools.approval is meant for the other asks.
func checkGrantNeverGiven(c *checker, d *document) {
	for _, r := range d.session().Refusing() {
		first := r.Tools[0]
		hasOwnGrant := first.Rule.Approval != nil && first.Rule.Approval.Grant != ""
		if hasOwnGrant && first.Terms.Grant != decision.Once {
			c.warn(GrantNeverGiven, d, r.Setting, r.At.Key("approval").Key("grant"),
				"no grant lifts an ask of the session section, so each call is approved alone; remove grant")
		}
	}
}
