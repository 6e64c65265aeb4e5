# The admin's defaults.
kind: preferences
scope: {agent: assistant}
tools: {ask: [builtin:set_schedule]}
network:
  web: {access: deny}
---
# Ada's overrides loosen those, but not the company's policy.
kind: preferences
scope: {agent: assistant, user: ada}
tools:
  allow: [capability:calendar, capability:mail/send]
  deny: [builtin:memory_*]
network:
  web: {access: allow, deny: [.doubleclick.net]}
