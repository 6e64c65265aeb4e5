scope: {tenant: acme}
tools:
  default: ask
  deny:
    - mcp:*/delete_*
code: {max_seconds: 30}
---
kind: agent
name: coder
scope: {tenant: acme}
bindings: [mcp:github, mcp:shell]
