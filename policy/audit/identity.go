package audit

import (
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/bylaw/bylaw/policy/verdict"
)

// A decision's rule is a tool's name or a list's key, which many rules of one
// policy can share. Its entry and condition tell them apart without their lines.

// entryOf returns the item of a host list that decided, if one did.
func entryOf(d verdict.Decision) string {
	// A ban would give away the path of the URL that fell under it.
	if d.Code() == verdict.EgressBannedURL {
		return ""
	}
	return d.Entry()
}

func conditionOf(d verdict.Decision) string {
	match, when := d.Condition()
	if d.Code() == verdict.SkillCannotAsk {
		return digest(verdict.Ask, match, when)
	}
	return digest(d.Effect, match, when)
}

// digest stands for a condition, whose text would give away the argument that it
// matched. A plain rule has none. Stored logs depend on it, so it can never change.
func digest(effect verdict.Effect, match, when string) string {
	if match == "" && when == "" {
		return ""
	}
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(effect.String()+" "+conditionText(match, when))))
}

func conditionText(match, when string) string {
	if when != "" {
		match += " when " + when
	}
	return strings.Join(strings.Fields(match), " ")
}
