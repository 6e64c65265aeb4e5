# Model-labelled. The addresses are data for decisions; nothing connects to them.
name: listed
scope: {project: listed}
egress: {allowed_hosts: [example.com, localhost]}
---
name: anyone
egress: {denied_hosts: ["plain.test:8080", 151.101.0.0/16]}
---
kind: agent
name: fetcher
capabilities: [{id: web, network: {mode: any}}]
---
kind: preferences
scope: {agent: fetcher}
network: {web: {deny: [93.184.216.0/24]}}
---
kind: deployment
banned_urls: [github.com/evil/repo, .example.org/wide, www.example.org/narrow]
network: {allow: [{cidr: 10.9.0.0/24}]}
---
kind: test
cases:
  # Every address must pass.
  - {host: a.test, addresses: [8.8.8.8, 8.8.4.4, 10.0.0.1], expect: &address {effect: deny, code: egress_address_denied}}
  - {host: a.test, addresses: [10.9.0.1], expect: allow}
  - {name: an opened address vouches for no other, host: a.test, addresses: [10.9.0.1, 10.8.0.1], expect: *address}
  - {host: a.test, addresses: ["::ffff:10.0.0.1"], expect: *address}
  - {host: a.test, addresses: ["::ffff:151.101.0.1"], expect: &host {effect: deny, code: egress_host_denied}}
  - {host: a.test, addresses: ["fd00::1%eth0"], expect: &invalid {effect: deny, code: invalid_request}}
  - {name: a guess at an embedded address opens nothing, host: "64:ff9b:1::808:808", expect: *address}
  - {host: "64:ff9b:1::a09:1", expect: *address}
  - {host: a.LOCALHOST, expect: *address}
  # A name that a policy lists is still read in full.
  - {subject: &listed {project: listed}, host: "example.com:443", expect: allow}
  - {subject: *listed, host: "example.com:65536", expect: *invalid}
  - {subject: *listed, host: localhost, expect: *address}
  - {subject: *listed, url: "https://evil.test#@example.com/", expect: *host}
  - {url: "ws://plain.test/", expect: allow}
  - {url: "ws://plain.test:8080/", expect: *host}
  - {url: "https://github.com/evil/repo ", expect: *invalid}
  - {host: 127.0x, expect: *invalid}
  - {host: "stra\u1e9ee.test", expect: *invalid}
  # Bans.
  - {name: a browser sends /evil/repo, url: "https://github.com/evil//%2E%2E/repo", expect: &banned {effect: deny, code: egress_banned_url}}
  - {name: a browser sends /evil%2frepo/x, url: "https://github.com/evil%2frepo//../x", expect: *banned}
  - {url: "https://www.example.org/wide", expect: *banned}
  - {url: "https://www.example.org/narrow", expect: *banned}
  - {url: "https://www.example.org/other", expect: allow}
  # Capabilities.
  - {subject: &web {agent: fetcher, capability: web}, host: a.test, addresses: [8.8.8.8], expect: allow}
  - {subject: *web, host: a.test, addresses: [93.184.216.34], expect: &capability {effect: deny, code: egress_capability_denied}}
  - {subject: {agent: unknown, capability: web}, host: a.test, expect: *capability}
