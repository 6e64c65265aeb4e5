package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheProxyServesEachCredentialAndStopsOnASignal(t *testing.T) {
	origin, folder := httptest.NewServer(http.NotFoundHandler()), t.TempDir()
	defer origin.Close()
	for name, content := range map[string]string{
		"p.yaml":       "{scope: {tenant: acme}, egress: {}}\n---\n{kind: deployment, network: {allow: {cidr: 127.0.0.1}}}",
		"clients.yaml": "clients: [{user: a, password: s3cret, subject: {tenant: acme}}, {user: g, password: s3cret, subject: {tenant: globex}}]",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	cmd := exec.CommandContext(t.Context(), "bylaw", "proxy", "-p", "p.yaml", "--credentials", "clients.yaml", "--listen", ":0")
	cmd.Dir = folder
	stderr, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	log := bufio.NewReader(stderr)
	first, _ := log.ReadString('\n')
	address := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(first)
	require.NotEmpty(t, address, first)

	for credential, want := range map[string]int{"a:s3cret": 404, "g:s3cret": 403, "a:guess": 407, "b:": 407} {
		proxy, _ := url.Parse(fmt.Sprintf("http://%s@%s", credential, address))
		response, err := (&http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy), DisableKeepAlives: true}}).Get(origin.URL + "/s3cret")
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.Equal(t, want, response.StatusCode, credential)
	}
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	rest, _ := io.ReadAll(log)
	require.NoError(t, cmd.Wait())
	require.Regexp(t, "tenant=globex .*no_policy", string(rest))
	require.NotContains(t, string(rest), "s3cret")
}
