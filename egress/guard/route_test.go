package guard_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/egress/guard"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

func TestAnAllowedSiteIsDecidedAgainForAnotherRequestOrSet(t *testing.T) {
	w := newWorld(t, exampleOnly)
	w.serve(public, site)
	w.answer("example.com", public)
	live := policy.NewLive(w.set.Load())
	client := w.client(guard.New(live, w.options(&policy.Subject{})))
	send := func(change func(*http.Request)) error {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://example.com/", nil)
		require.NoError(t, err)
		change(request)
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		return response.Body.Close()
	}
	unchanged := func(*http.Request) {}
	require.NoError(t, send(unchanged))

	requireRefusal(t, send(func(r *http.Request) { r.Host = "evil.test" }), verdict.EgressHostDenied)
	requireRefusal(t, send(func(r *http.Request) { r.Method = http.MethodConnect }), verdict.InvalidRequest)
	requireRefusal(t, send(func(r *http.Request) { r.URL.Opaque = "//evil.test/" }), verdict.InvalidRequest)

	require.NoError(t, send(unchanged))
	require.NoError(t, live.Put(policy.Bytes("later.yaml", []byte("egress: {denied_hosts: example.com}"))))
	requireRefusal(t, send(unchanged), verdict.EgressHostDenied)
}

func TestANewAnswerGetsANewPool(t *testing.T) {
	w := newWorld(t, exampleOnly)
	w.serve(private, site)
	w.serve(public, site)
	client := w.client(guard.New(w, w.options(nil)))
	w.answer("example.com", private)
	_, err := get(guard.WithSubject(t.Context(), policy.Subject{Run: "cycle"}), client, "http://example.com:81/")
	require.ErrorContains(t, err, "connection refused")

	w.answer("example.com", public)
	_, err = get(guard.WithSubject(t.Context(), policy.Subject{}), client, "http://example.com/")
	require.NoError(t, err)
	_, dials := w.seen()
	require.Equal(t, []string{private + ":81", public + ":80"}, dials)
}

func TestANameIsResolvedHereWhenThereIsNoUpstream(t *testing.T) {
	w := newWorld(t, exampleOnly)
	w.answer("example.com", private)
	options := w.options(&policy.Subject{})
	options.UpstreamResolves = true
	_, err := guard.New(w, options).DialContext(t.Context(), "tcp", "example.com:80")
	requireRefusal(t, err, verdict.EgressAddressDenied)
}
