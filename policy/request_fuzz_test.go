package policy_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/internal/text/texttest"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

// A line is either denied as invalid, or means what encoding/json reads. Its answer is one plain line.
func FuzzRequestLines(f *testing.F) {
	set := examples(f)
	for request := range malformedRequests {
		f.Add([]byte(request))
	}
	for _, question := range []string{
		`"\u0074ool":"mcp:github/get_me","args":{"a":[1,null],"a":2},"context":null,"cwd":"/a","root":"/","home":"/h","call_id":"c"`,
		`"url":"https://api.github.com/\u202e","addresses":"140.82.112.6"`, `"host":"a\n.com"`, `"bind":"mcp:\u009b"`, `"tool":"mcp:a/x","approval":"ap_1"`,
		`"code":{"seconds":30.0,"memory_mb":-0}`, `"model":"llama","data":["pii"]`, `"start":{"attempt":2}`, `"host":"0","addresses":[]`,
	} {
		f.Add([]byte(`{"subject":{"tenant":"acme","project":"p","agent":"support","user":"ada","groups":"a","via":["b"],"run":"Chat"},` + question + "}"))
	}
	f.Add([]byte(`{"subject":{"tenant":"acme","agent":"\u001b","capability":"\u2028"},"host":"a.com"}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		answer := set.DecideJSON(line)
		var written struct{ Effect, Code, Message string }
		require.NoError(t, json.Unmarshal(answer.AppendJSON(nil), &written))
		require.Equal(t, []string{answer.Effect.String(), string(answer.Code())}, []string{written.Effect, written.Code})
		texttest.Plain(t, string(answer.AppendJSON(nil)), written.Message, answer.String())

		request, err := policy.ParseRequest(line)
		if err != nil {
			require.Equal(t, verdict.InvalidRequest, answer.Code())
			require.Equal(t, verdict.Deny, answer.Effect)
			return
		}
		require.True(t, json.Valid(line))
		want := readByGo(t, line)
		require.Equal(t, marshalled(t, want), marshalled(t, request))
		require.Equal(t, set.Decide(want).AppendJSON(nil), answer.AppendJSON(nil))
	})
}

func marshalled(t *testing.T, value any) string {
	out, err := json.Marshal(value)
	require.NoError(t, err)
	return string(out)
}

// readByGo reads a request with the standard library, after undoing the spellings that only
// bylaw takes: a null for a key left out, one text for a list, and 30.0 for 30. An empty list is none.
func readByGo(t *testing.T, line []byte) (request policy.Request) {
	var plain func(key string, raw json.RawMessage) string
	plain = func(key string, raw json.RawMessage) string {
		switch {
		case key == "args" || key == "context":
			return string(raw)
		case raw[0] == '[' && bytes.TrimSpace(raw[1:])[0] == ']':
			return "null"
		case raw[0] == '"' && (key == "groups" || key == "via" || key == "addresses" || key == "data"):
			return "[" + string(raw) + "]"
		case raw[0] == '{':
			var members map[string]json.RawMessage
			require.NoError(t, json.Unmarshal(raw, &members))
			var kept []string
			for key, value := range members {
				if string(value) != "null" {
					kept = append(kept, marshalled(t, key)+":"+plain(key, value))
				}
			}
			return "{" + strings.Join(kept, ",") + "}"
		}
		return strings.TrimSuffix(string(raw), ".0")
	}
	decoder := json.NewDecoder(strings.NewReader(plain("", bytes.TrimSpace(line))))
	decoder.DisallowUnknownFields()
	require.NoError(t, decoder.Decode(&request))
	return request
}
