package verdict

import (
	"slices"
	"strings"
	"sync/atomic"
)

// Monitored lists, by name, what each monitor policy would have decided where
// that is stricter.
func (d Decision) Monitored() []Decision {
	var trials []Decision
	for r := d.about.reason; r != nil && r.extra != nil && r.extra.trial != nil; r = r.extra.before {
		trials = append(trials, r.extra.trial.Decide(d.about.target, d.detail.value()))
	}
	slices.SortStableFunc(trials, func(a, b Decision) int { return strings.Compare(a.Policy(), b.Policy()) })
	return trials
}

// Try returns the reason with each monitor policy that would have been stricter
// noted on it. The function gives the answer of the policies in a mask, or nil.
func (s *Selection) Try(reason *Reason, answer func(bank int, mask uint64) *Reason) *Reason {
	for _, layer := range s.Layers() {
		for rest := layer.Monitor; rest != 0; rest &= rest - 1 {
			if trial := answer(layer.Bank, rest&-rest); trial != nil && trial.Effect() < reason.Effect() {
				reason = reason.with(trial)
			}
		}
	}
	return reason
}

// pairs keeps the latest reasons that were made for an origin's trials. Its size
// is fixed, and it spares a repeated decision an allocation.
type pairs [64]atomic.Pointer[Reason]

func (r *Reason) with(trial *Reason) *Reason {
	recent := &trial.origin.made.recent
	if recent.Load() == nil {
		recent.CompareAndSwap(nil, new(pairs))
	}
	slot := &recent.Load()[uint32(r.line*31+r.column+trial.line*7+trial.column*3)%uint32(len(pairs{}))]
	if known := slot.Load(); known != nil && known.extra.before == r && known.extra.trial == trial {
		return known
	}
	paired := *r
	paired.extra = &extra{before: r, trial: trial}
	if r.extra != nil {
		paired.extra.note, paired.extra.remark = r.extra.note, r.extra.remark
	}
	slot.Store(&paired)
	return &paired
}
