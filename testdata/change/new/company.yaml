scope: {tenant: acme}
tools:
  default: ask
  allow:
    - mcp:github/delete_branch
    - {tool: builtin:bash, command: git status}
  deny:
    - mcp:*/delete_*
    - mcp:shell
code: {max_seconds: 60}
---
kind: agent
name: coder
scope: {tenant: acme}
bindings: [mcp:github, mcp:shell]
