package audit_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/audit"
)

func load(t testing.TB, yaml string) *policy.Set {
	t.Helper()
	set, err := policy.New(policy.Bytes("p.yaml", []byte(yaml)))
	require.NoError(t, err)
	return set
}

// logOf decides requests, one a line, and returns their log.
func logOf(t testing.TB, set *policy.Set, options audit.Options, requests string) string {
	t.Helper()
	var out bytes.Buffer
	log := audit.New(&out, options)
	viewer := policy.Observe(set, log.Record)
	for line := range strings.Lines(strings.TrimSpace(requests)) {
		if request, err := policy.ParseRequest([]byte(line)); err != nil {
			log.Record(policy.Event{Answer: policy.Invalid(err.Error())})
		} else {
			policy.Decide(viewer, request)
		}
	}
	require.NoError(t, log.Close())
	return out.String()
}

// sum reads logs, and returns their summary and the complaints.
func sum(t testing.TB, set *policy.Set, logs ...string) (_ audit.Summary, complaints []string) {
	t.Helper()
	usage := audit.NewUsage(set)
	for _, log := range logs {
		require.NoError(t, usage.Read("log", strings.NewReader(log), func(e *audit.LineError) { complaints = append(complaints, e.Error()) }))
	}
	return usage.Summary(), complaints
}

// lineWith is a line of a log, with some members.
func lineWith(members string) string {
	return `{"log_version":1,"time":"2026-03-01T12:00:00Z",` + members + "}\n"
}

var plainLine = lineWith(`"question":"tool","target":"builtin:read","effect":"allow"`)
