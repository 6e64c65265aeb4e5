# The support project handles European customers' data.
name: support
scope: {tenant: acme, project: support}

tools:
  allow:
    - mcp:stripe/list_*
    - mcp:stripe/create_refund
  deny:
    - mcp_catalog:stripe

egress:
  allowed_hosts: [api.github.com, api.stripe.com, .slack.com]

code:
  max_seconds: 30
  memory_mb: 256

routing:
  regions: [eu, local]
---
# A trial: decisions report what it would have changed, and nothing more.
name: support-no-pushes
scope: {tenant: acme, project: support}
mode: monitor
tools:
  deny: [mcp:github/push_files, mcp:github/create_or_update_file]
