# The policies that wrote v1.jsonl. Neither file may change: every release must read them.
name: company
tools:
  default: ask
  allow:
    - mcp:github
    - {tool: builtin:bash, command: [git status, go test]}
  ask:
    - {tool: mcp:stripe/create_refund, approval: {approvers: [bob]}}
  deny:
    - mcp:*/delete_*
    - mcp:slack
    - {tool: mcp:stripe/create_refund, when: args.amount > 500}
egress:
  allowed_hosts: [api.github.com, "*.example.com"]
code: {max_seconds: 30}
routing: {configurations: [llama]}
---
name: no-pushes
mode: monitor
tools: {deny: [mcp:github/push_files]}
