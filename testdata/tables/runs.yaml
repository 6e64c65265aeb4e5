# Model-labelled. Scopes, code, models and starts at their edges.
name: everyone
code: {max_seconds: 30}
routing: {by_data: {financial: {regions: [local]}, santé: {configurations: [gpt, all*]}}}
---
{name: interns, scope: {group: interns}, code: {enabled: false}}
---
{name: planner, scope: {agent: planner}, code: {enabled: false}}
---
{name: no-mail, scope: {project: mail}, tools: {deny: [app:gmail]}}
---
{kind: agent, name: certified, certified: [open]}
---
kind: deployment
connectors: []
models:
  - {id: llama, provider_type: local}
  - {id: llama, tenant: hosted, provider_type: hyperscaler, region: us}
---
kind: test
cases:
  - {code: {seconds: 30}, expect: {effect: allow, limits: {seconds: 30}}}
  - {code: {seconds: 31}, expect: {effect: allow, limits: {seconds: 30}}}
  - {code: {seconds: -1}, expect: &invalid {effect: deny, code: invalid_request}}
  - {subject: {groups: [a, b, c, interns]}, code: {}, expect: {effect: deny, policy: interns}}
  - {subject: {agent: d, via: [a, b, c, planner]}, code: {}, expect: {effect: deny, policy: planner}}
  - {model: llama, data: [financial], expect: allow}
  - {subject: {tenant: hosted}, model: llama, data: [financial], expect: deny}
  - {model: gpt, data: [SANTÉ], expect: allow}
  - {name: a whole id is no prefix, model: gpt-4, data: [SANTÉ], expect: deny}
  - {subject: {tenant: hosted}, model: llama, data: ["health,financial"], expect: *invalid}
  - {subject: {tenant: hosted}, model: llama, data: ["financial\u200b"], expect: *invalid}
  - {subject: {agent: certified}, start: {}, expect: allow}
  - {subject: {agent: certified}, start: {attempt: -1}, expect: *invalid}
  - {name: no run is gated as a workflow, subject: {agent: other}, start: {}, expect: {effect: deny, code: not_certified}}
  - {name: an empty list of connectors has no app, subject: {agent: certified, project: mail}, start: {}, expect: {effect: deny, code: rules_unreadable}}
