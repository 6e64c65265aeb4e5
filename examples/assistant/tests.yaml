kind: test
subject: {tenant: acme, agent: assistant, user: bob}
cases:
  - {tool: capability:mail/search, expect: allow}
  - {tool: capability:mail/send, args: {to: [ada@acme.example]}, expect: ask}
  - {tool: capability:mail/delete, expect: {effect: deny, code: tool_blocked}}
  - {tool: capability:mail/forward, expect: {effect: deny, code: tool_undeclared}}
  - {start: {}, expect: {effect: allow, level: guarded}}
  - subject: {tenant: acme, agent: assistant, user: bob, capability: web}
    url: https://en.wikipedia.org/
    expect: {effect: deny, code: egress_capability_denied}
---
kind: test
subject: {tenant: acme, agent: assistant, user: ada}
cases:
  - {tool: capability:mail/send, args: {to: [bob@acme.example]}, expect: allow}
  - name: no override loosens a policy
    tool: capability:mail/send
    args: {to: [bob@acme.example, eve@example.com]}
    expect: {effect: ask, policy: company}
  - {tool: builtin:memory_remember, expect: {effect: deny, code: tool_blocked}}
  - {subject: &web {tenant: acme, agent: assistant, user: ada, capability: web}, url: "https://en.wikipedia.org/", expect: allow}
  - {subject: *web, host: ad.doubleclick.net, expect: deny}
