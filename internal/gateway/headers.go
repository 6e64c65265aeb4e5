package gateway

import (
	"encoding/base64"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const (
	headerSession = "Mcp-Session-Id"
	headerVersion = "Mcp-Protocol-Version"
	headerMethod  = "Mcp-Method"
	headerName    = "Mcp-Name"

	typeJSON   = "application/json"
	typeEvents = "text/event-stream"

	encodedPrefix, encodedSuffix = "=?base64?", "?="
)

// routing returns what the headers of a request that stands alone repeat of its body.
func routing(m *message) map[string]string {
	values := map[string]string{headerVersion: m.version(), headerMethod: m.method}
	switch m.method {
	case methodCall, "prompts/get":
		values[headerName] = m.params.text("name")
	case "resources/read":
		values[headerName] = m.params.text("uri")
	}
	return values
}

// contradicts returns a header that says other than the body, if one does. Whatever
// stands before the gateway may have acted on it.
func contradicts(header http.Header, m *message) string {
	for name, value := range routing(m) {
		if slices.ContainsFunc(header.Values(name), func(given string) bool { return decodeHeader(given) != value }) {
			return name
		}
	}
	return ""
}

func encodeHeader(value string) string {
	if strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' }) || strings.TrimSpace(value) != value || strings.HasPrefix(value, encodedPrefix) {
		return encodedPrefix + base64.StdEncoding.EncodeToString([]byte(value)) + encodedSuffix
	}
	return value
}

func decodeHeader(value string) string {
	if encoded, ok := strings.CutPrefix(value, encodedPrefix); ok && strings.HasSuffix(encoded, encodedSuffix) {
		if decoded, err := base64.StdEncoding.DecodeString(strings.TrimSuffix(encoded, encodedSuffix)); err == nil {
			return string(decoded)
		}
	}
	return value
}

// mirrored maps the headers that a tool wants to the paths of their arguments.
type mirrored map[string][]string

// maxMirrorDepth bounds the work on a schema, which is read again at each level.
const maxMirrorDepth = 16

func (m mirrored) find(schema []byte, path []string) {
	if len(path) == maxMirrorDepth {
		return
	}
	for _, property := range members(members(schema).get("properties")) {
		here := append(slices.Clip(path), property.name)
		if name := members(property.value).text("x-mcp-header"); name != "" {
			m["Mcp-Param-"+name] = here
		}
		m.find(property.value, here)
	}
}

func (m mirrored) set(header http.Header, arguments []byte) {
	for name, path := range m {
		raw := members(arguments).get(path...)
		if s, ok := readString(raw); ok {
			header.Set(name, encodeHeader(s))
		} else if n, err := strconv.ParseFloat(string(raw), 64); err == nil && n == math.Trunc(n) && math.Abs(n) < 1<<53 {
			header.Set(name, strconv.FormatInt(int64(n), 10))
		} else if string(raw) == "true" || string(raw) == "false" {
			header.Set(name, string(raw))
		}
	}
}
