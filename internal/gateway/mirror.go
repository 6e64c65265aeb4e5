package gateway

import (
	"context"
	"net/http"
)

// maxPages bounds the gateway's own reading of a tool list.
const maxPages = 1000

// headers returns those of a request that stands alone. They are made from the body
// that was decided, and never taken from the client.
func (s *remote) headers(m *message) http.Header {
	header := http.Header{}
	if m.version() == "" {
		return header
	}
	for name, value := range routing(m) {
		header.Set(name, encodeHeader(value))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.standalone = header.Get(headerVersion); m.method == methodCall {
		s.tools[m.params.text("name")].set(header, m.params.get("arguments"))
	}
	return header
}

// learn finds out which arguments the server's tools want repeated in headers, after
// it has refused a call for lack of them. If that fails, it refuses the call again.
func (s *remote) learn(ctx context.Context, call *message) {
	tools := map[string]mirrored{}
	list := call.with(quote(methodList), "method")
	params := object{}.with(call.meta.with(nil, "progressToken").bytes(), "_meta")
	for range maxPages {
		raw := list.with(params.bytes(), "params").bytes()
		m, _ := readMessage(raw) // it is the gateway's own
		response, err := s.do(ctx, http.MethodPost, raw, s.headers(m))
		if err != nil {
			return
		}
		var page object
		readBody(response, new(events), func(body []byte) {
			answer, _ := readObject(body) // what it cannot read, it leaves out
			page = append(page, members(answer.get("result"))...)
		})
		eachItem(page.get("tools"), func(_ []byte, tool object) {
			wanted := mirrored{}
			wanted.find(tool.get("inputSchema"), nil)
			tools[tool.text("name")] = wanted
		})
		if page.text("nextCursor") == "" {
			break
		}
		params = params.with(page.get("nextCursor"), "cursor")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tools = tools
}
