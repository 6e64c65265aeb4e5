# Acme's security team owns this file. No project can loosen it.
name: company
scope: {tenant: acme}

tools:
  default: ask
  allow:
    - mcp:github
    - mcp:*/get_*
    - mcp:*/list_*
    - mcp:*/search_*
    - mcp:github/delete_pending_pull_request_review
    - skill:summarise
  ask:
    - mcp:github/merge_pull_request
    - mcp:github/actions_run_trigger
  deny:
    - mcp:*/delete_*
    - tool: mcp:github/create_gist
      reason: Gists sit outside the organisation's access controls.

egress:
  allowed_hosts:
    - api.github.com
    - raw.githubusercontent.com
    - api.stripe.com:443
    - api.anthropic.com:443
    - .slack.com
  denied_hosts:
    - hooks.slack.com

code:
  max_seconds: 60

routing:
  provider_types: [local, hyperscaler, frontier_lab]
  by_data:
    financial: {regions: [local]}
