# The operator owns this file: what exists, and the ceilings for everyone.
kind: deployment
tenants: [acme]

catalog:
  github: {url: "https://api.githubcopilot.com/mcp/"}
  stripe: {url: "https://mcp.stripe.com"}
servers:
  github:
    catalog: github
    tools: [get_file_contents, issue_read, issue_write, list_pull_requests, create_pull_request,
            merge_pull_request, push_files, delete_file, delete_repository, create_or_update_file,
            create_gist, actions_run_trigger, delete_pending_pull_request_review]
  stripe:
    catalog: stripe
    tools: [list_invoices, create_refund, cancel_subscription]

banned_urls: [pastebin.com]
network:
  denied_cidrs: [10.20.0.0/16]
  allow:
    - host: localhost:11434
  workflow:
    mode: closed
    allow:
      - host: api.github.com:443

code:
  max_seconds: 120
  memory_mb: 512

models:
  - {id: llama, provider_type: local}
  - {id: claude-ireland, provider_type: hyperscaler, region: eu-west-1}
  - {id: claude-london, provider_type: hyperscaler, region: eu-west-2}
  - {id: gpt-sweden, provider_type: hyperscaler, region: swedencentral}
  - {id: gemini-iowa, provider_type: hyperscaler, region: us-central1}
  - {id: router, provider_type: aggregator}
