# The deployment's denied blocks hold for tool calls, though no policy has an egress section.
kind: deployment
network:
  cycle: {denied_cidrs: [10.0.0.0/8]}
---
tools: {default: allow}
---
kind: test
cases:
  - {subject: &chat {run: chat}, tool: builtin:bash, args: {command: "curl http://10.1.2.3/"}, expect: &denied {effect: deny, code: egress_address_denied, rule: network.cycle.denied_cidrs}}
  - {subject: *chat, tool: builtin:bash, args: {command: "ssh ada@10.1.2.3"}, expect: *denied}
  - {subject: *chat, tool: builtin:fetch, args: {url: "http://[::ffff:10.1.2.3]/"}, expect: *denied}
  - {subject: *chat, tool: mcp:web/get, args: {url: "http://10.1.2.3/"}, expect: *denied}
  - {subject: *chat, tool: builtin:fetch, args: {url: "http://0xa.1.2.3/"}, expect: {effect: deny, code: invalid_request}}
  - {subject: *chat, tool: builtin:bash, args: {command: "curl 'http://10.1.2.3/"}, expect: deny}
  - {subject: *chat, tool: builtin:bash, args: {command: "curl http://10.1.2.$n/"}, expect: {effect: ask, rule: network.cycle.denied_cidrs}}

  - {subject: *chat, tool: builtin:bash, args: {command: "curl http://192.168.0.1/ http://localhost:3000/"}, expect: allow}
  - {subject: *chat, tool: builtin:bash, args: {command: 'curl "https://example.com/$page"'}, expect: allow}
  - {subject: *chat, tool: builtin:bash, args: {command: 'git push origin main && npm install && ls "$dir"'}, expect: allow}
  - {subject: *chat, tool: mcp:web/search, args: {query: 10.1.2.3}, expect: allow}
  - {name: another run has no denied block, tool: builtin:bash, args: {command: 'curl http://10.1.2.3/ "$url"'}, expect: allow}
