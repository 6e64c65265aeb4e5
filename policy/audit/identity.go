package audit

import (
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"

	"github.com/bylaw/bylaw/policy/verdict"
)

// A decision's rule is a tool's name or a list's key, which many rules of one
// policy can share. Its entry and condition tell them apart without their lines.

// entryOf returns the item of a host list that decided, if one did.
func entryOf(d verdict.Decision) string {
	// A ban would give away the path of the URL that fell under it.
	if d.Rule() == "" || d.Code() == verdict.EgressBannedURL {
		return ""
	}
	return d.As(verdict.Origin{Explain: func(f verdict.Facts) string { return f.Entry }}).Message()
}

var verbs = [...]string{verdict.Deny: " is denied", verdict.Ask: " needs approval", verdict.Allow: " is allowed"}

// conditionOf returns the digest of the tool rule that decided, if it is conditional.
// Only the message says so, and only the policy's own words in it are read.
func conditionOf(d verdict.Decision) string {
	rest, _ := strings.CutPrefix(d.Message(), d.Target())
	rest, ok := strings.CutPrefix(rest, verbs[min(d.Effect, verdict.Allow)])
	if !ok {
		return ""
	}
	if strings.HasPrefix(rest, " on a condition") {
		return digest(d.Effect, "", "")
	}
	if rest, ok = strings.CutPrefix(rest, " for the "); !ok {
		return ""
	}
	key, rest, _ := strings.Cut(rest, " ")
	quoted, _ := strconv.QuotedPrefix(rest)
	return digest(d.Effect, key, quoted)
}

// digest stands for one command or path of a rule, whose text would give away the
// argument that it matched. Stored logs depend on it, so it can never change.
func digest(effect verdict.Effect, key, quoted string) string {
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(effect.String()+" "+key+" "+quoted)))
}
