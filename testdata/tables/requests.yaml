# Model-labelled. What cannot be read is denied, before anything else is asked.
name: open
scope: {tenant: acme}
tools: {deny: [mcp:a/x, "mcp:b/Create app"]}
---
kind: test
subject: {tenant: acme}
cases:
  - {tool: "mcp:a/x ", expect: &invalid {effect: deny, code: invalid_request}}
  - {tool: "mcp:a /x", expect: *invalid}
  - {tool: "mcp:a/x\u00a0", expect: *invalid}
  - {tool: "mcp:a/x\u200b", expect: *invalid}
  - {tool: "mcp:a/x\n", expect: *invalid}
  - {tool: "mcp:/x", expect: *invalid}
  - {tool: "skill:", expect: *invalid}
  - {tool: skill, expect: *invalid}
  - {tool: mcp_catalog:a, expect: *invalid}
  - {tool: app:a:issue, expect: *invalid}
  - {tool: "app:a:.close", expect: *invalid}
  - {tool: mcp:b/create APP, expect: {effect: deny, rule: mcp:b/Create app}}
  - {tool: mcp:a/é, expect: allow}
  - {tool: "mcp:a/\U0001F469\u200d\U0001F4BB", expect: allow}
  - {tool: "mcp:a/x\u200d", expect: *invalid}
  - {bind: "mcp:*", expect: *invalid}
  - {bind: "mcp:a/", expect: *invalid}
  - {bind: "mcp: a", expect: *invalid}
  - {bind: mcp_catalog:unknown, expect: *invalid}
  - {host: "a.com:", expect: *invalid}
  - {host: "a.com:0", expect: *invalid}
  - {host: "a.com:65536", expect: *invalid}
  - {host: "a.com:https", expect: *invalid}
  - {host: " a.com", expect: *invalid}
  - {host: .a.com, expect: *invalid}
  - {host: a.com.., expect: *invalid}
  - {host: "*.a.com", expect: *invalid}
  - {host: "8.8.8.8.", expect: *invalid}
  - {host: "8.8.2056", expect: *invalid}
  - {host: "010.8.8.8", expect: *invalid}
  - {host: a.0x1f, expect: *invalid}
  - {host: "[8.8.8.8]", expect: *invalid}
  - {host: "fe80::1%eth0", expect: *invalid}
  - {host: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa.com, expect: *invalid}
  - {host: _dmarc.1password.com, expect: allow}
  - {host: "2606:2800::443", expect: allow}
  - {url: "FILE://a.com/etc/passwd", expect: *invalid}
  - {url: a.com/x, expect: *invalid}
  - {url: "https:a.com", expect: *invalid}
  - {url: "https:///a.com", expect: *invalid}
  - {url: "https://a@b@c.com/", expect: *invalid}
  - {url: 'https://a.com\x', expect: *invalid}
  - {url: "https://a%2ecom/", expect: *invalid}
  - {url: "https://a.com/\tx", expect: *invalid}
  - {url: "https://2606:2800::1/", expect: *invalid}
  - {url: "https://a.com:/a b", expect: allow}
  - {code: {memory_mb: -1}, expect: *invalid}
  - {model: "a\tb", expect: *invalid}
  - {subject: {tenant: acme, run: batch}, model: m, expect: *invalid}
  - {subject: {}, tool: mcp:a, expect: *invalid}
  - {subject: {}, host: a..com, expect: *invalid}
  - {subject: {}, code: {}, expect: {effect: deny, code: no_policy}}
  - {subject: {}, bind: mcp, expect: {effect: deny, code: no_policy}}
