name: company
scope: {tenant: acme}

tools:
  default: deny
  allow: [function:find_order, builtin:fetch, builtin:run_script]
  ask:
    - {tool: function:refund, approval: {approvers: [group:finance]}}

code:
  max_seconds: 1

routing:
  regions: [eu, local]
  by_data:
    financial: {regions: [local]}
