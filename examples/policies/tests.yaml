kind: test
subject: {tenant: acme, project: support}
cases:
  - {tool: mcp:github/get_file_contents, expect: {effect: allow, monitored: []}}
  - {tool: mcp:github/merge_pull_request, expect: ask}
  - {tool: mcp:github/delete_repository, expect: {effect: deny, policy: company}}
  - {tool: mcp:stripe/cancel_subscription, expect: {effect: deny, policy: support}}
  - name: a project cannot loosen the company
    tool: mcp:stripe/create_refund
    expect: {effect: ask, policy: company}
  - {tool: mcp:github/push_files, expect: {effect: allow, monitored: [support-no-pushes]}}

  - {url: "https://api.stripe.com/v1/refunds", expect: allow}
  - {url: "https://hooks.slack.com/services/T0", expect: deny}
  - name: lists intersect
    host: raw.githubusercontent.com
    expect: {effect: deny, policy: support}

  - {code: {seconds: 300}, expect: {effect: allow, limits: {seconds: 30, memory_mb: 256}}}

  - {model: claude-ireland, expect: allow}
  - {name: London is not in the EU, model: claude-london, expect: deny}
  - {model: claude-ireland, data: [financial], expect: {effect: deny, policy: company}}
