package verdict

import "time"

// GroupPrefix marks an approver as a group.
const GroupPrefix = "group:"

// Terms say who must approve an ask. The zero value leaves it to the subject's user.
type Terms struct {
	// Approvers lists users, and groups as "group:<name>".
	Approvers []string `json:"approvers,omitempty"`
	// Count is how many different approvers it takes. Zero means one.
	Count int `json:"count,omitzero"`
	// Self lets the subject's own user be one of the approvers.
	Self bool `json:"self,omitzero"`
	// Expires, if set, is how long after asking the approval must be redeemed.
	Expires time.Duration `json:"expires,omitzero"`
}

// Terms returns the terms of the deciding ask, which the caller must not change.
func (d Decision) Terms() Terms {
	if terms := d.origin().Terms; terms != nil {
		return *terms
	}
	return Terms{}
}

// As returns a decision that points at the same rule, and answers by another origin.
func (d Decision) As(o Origin) Decision {
	if d.about.reason == nil {
		return o.At(Place{}).Decide(d.about.target, 0).In(d.revision)
	}
	reason := d.about.reason.As(o)
	if e := d.about.reason.extra; e != nil && e.trial != nil {
		reason.extra = &extra{before: e.before, trial: e.trial}
	}
	return reason.Decide(d.about.target, d.detail.value()).In(d.revision)
}
