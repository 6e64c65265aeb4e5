package audit_test

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/bylaw/bylaw/policy/audit"
)

var richLine = lineWith(`"subject":{"agent":"a\"b","groups":["x","y"]},"question":"tool","target":"builtin:read","effect":"allow",` +
	`"monitored":[{"effect":"deny","policy":"trial","rule":"builtin"}],"limits":{"seconds":3,"network":false}`)

func TestALineTornAnywhereIsReportedAndSkipped(t *testing.T) {
	for cut := 1; cut < len(richLine)-1; cut++ {
		torn := richLine[:cut]
		for log, complaint := range map[string]string{
			plainLine + torn:        "log:2: skipped a torn last line",
			torn + "\n" + plainLine: "log:1: skipped a line that is torn, or is not a record in JSON",
			torn + plainLine:        "log:1: skipped a line that is torn, or is not a record in JSON",
		} {
			summary, complaints := sum(t, nil, log)
			require.Equal(t, []string{complaint}, complaints, log)
			require.Equal(t, audit.Counts{Calls: 1, Allowed: 1}, summary.Total, log)
			require.EqualValues(t, 1, summary.Skipped)
		}
		_, complaints := sum(t, nil, torn)
		require.Equal(t, []string{"log:1: skipped a torn last line"}, complaints)
	}
}

func TestADamagedLineIsSkipped(t *testing.T) {
	for bad, cause := range map[string]string{
		"text\n": "JSON", "[]\n": "JSON", "null\n": "log_version", `{"effect":"allow"}` + "\n": "log_version",
		strings.Repeat("x", 9<<20) + "\n":            "limit of 4 MiB",
		lineWith(`"effect":"maybe"`):                 "effect",
		lineWith(`"effect":"deny","time":"noon"`):    "time",
		lineWith(`"effect":"deny","target":7`):       "JSON",
		lineWith(`"effect":"deny","monitored":[{}]`): "JSON",
		lineWith(`"effect":"deny","other":[1,}`):     "JSON",
		lineWith(`"effect":"deny"}`):                 "JSON",
	} {
		summary, complaints := sum(t, nil, plainLine+bad+plainLine+"{")
		require.Equal(t, audit.Counts{Calls: 2, Allowed: 2}, summary.Total)
		require.Len(t, complaints, 2)
		require.Regexp(t, "^log:2: skipped .*"+cause, complaints[0])
		require.Contains(t, complaints[1], "log:4: skipped")
	}
}

func TestOtherSpellingsGiveTheSameSummary(t *testing.T) {
	want, _ := sum(t, nil, richLine+richLine)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(richLine + richLine)
	require.NoError(t, err)
	var object map[string]any
	require.NoError(t, json.Unmarshal([]byte(richLine), &object))
	object["policy"], object["later"] = nil, map[string]any{"effect": "deny", "list": []any{1.5, "}", nil}}
	sorted, err := json.MarshalIndent(object, "", "\t")
	require.NoError(t, err)
	for _, log := range []string{
		utf16,
		"\ufeff" + richLine + "\ufeff" + richLine,
		strings.ReplaceAll("\n"+richLine+"\n"+richLine, "\n", "\r\n"),
		richLine + strings.TrimSpace(richLine),
		strings.TrimSpace(richLine) + richLine,
		strings.ReplaceAll(richLine+richLine, "\n", "\r"),
		strings.Replace(richLine, ":1,", ":1.0,", 1) + strings.Replace(richLine, ":1,", `:"1",`, 1),
		richLine + strings.ReplaceAll(string(sorted), "\n", " "),
		richLine + strings.ReplaceAll(richLine, "b", `\u0062`),
	} {
		got, _ := sum(t, nil, log)
		require.Equal(t, want, got, log)
	}
}

func TestANewerFormatStopsTheReading(t *testing.T) {
	err := audit.NewUsage(nil).Read("log", strings.NewReader(plainLine+`{"log_version":2,"effect":{"of":"another shape"}}`), nil)
	require.EqualError(t, err, "log:2: the log has format version 2, and this release reads up to 1; upgrade bylaw")
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(e)}, len(p))), nil
}

func TestWhatIsNoLogIsAnError(t *testing.T) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = io.WriteString(packer, strings.Repeat(plainLine, 100))
	require.NoError(t, packer.Close())
	for _, in := range []io.Reader{
		strings.NewReader("tools: {deny: mcp}\n"), strings.NewReader(`{"effect":"allow"}`), strings.NewReader("{\n\"version\": 3\n}"),
		&packed, rand.Reader, endless(0),
	} {
		err := audit.NewUsage(nil).Read("log", in, func(e *audit.LineError) { t.Error(e) })
		require.ErrorContains(t, err, "this is not a decision log")
	}
	summary, _ := sum(t, nil, "", "\n")
	require.Zero(t, summary.Decisions+summary.Skipped)
}

func TestAFailedReadIsReturned(t *testing.T) {
	in := io.MultiReader(strings.NewReader(plainLine), iotest.ErrReader(errFull))
	require.ErrorIs(t, audit.NewUsage(nil).Read("log", in, nil), errFull)
}

// The reader scans for itself, so it is held to the standard library.
func FuzzAnyMemberIsReadAsJSONSays(f *testing.F) {
	for _, value := range []string{`"a"`, `"\\"`, `"\"}"`, `"\ud83d\ude00"`, `null`, ` {"a":[1,"]"]} `, `-1e3`, `"a`, `tru`, `"\x"`} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		summary, _ := sum(t, nil, plainLine+lineWith(`"other":`+value+`,"effect":"deny"`))
		if !json.Valid([]byte(value)) || strings.ContainsAny(value, "\r\n") {
			return
		}
		require.EqualValues(t, 1, summary.Total.Denied)
		var name string
		if json.Unmarshal([]byte(value), &name) == nil && len(name) < 1000 {
			summary, _ = sum(t, nil, lineWith(`"subject":{"agent":`+value+`},"effect":"deny"`))
			require.Equal(t, name, string([]rune(summary.Agents.Rows[0].Name)))
		}
	})
}
