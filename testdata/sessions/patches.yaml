name: coder
scope: {tenant: acme}
session:
  quotas:
    - {name: edits, tool: builtin:edit, max: 3}
    - {name: calls, tool: "*", max: 8}
  marks:
    changed: {tool: [builtin:edit, builtin:write], path: src/**}
    noted: {tool: builtin:edit, path: NEWS}
    secret: {tool: builtin:read, path: .env}
  deny:
    - {tool: function:deploy, after: changed}
    - {tool: function:release, before: noted}
    - {tool: builtin:write, after: secret}
---
kind: test
name: each file of a patch counts
subject: {tenant: acme, session: s1}
steps:
  - {tool: builtin:apply_patch, cwd: /app, args: {patch: "*** Begin Patch\n*** Update File: a\n*** Delete File: b\n*** Add File: c\n*** End Patch"}, expect: allow}
  - {tool: builtin:apply_patch, cwd: /app, args: {patch: "*** Begin Patch\n*** Update File: a\n*** Update File: b\n*** End Patch"}, expect: {code: quota_exceeded}}
  - {tool: builtin:patch, cwd: /app, args: {patch: "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n"}, expect: allow}
  - {tool: builtin:edit, cwd: /app, args: {file_path: a}, expect: deny}
  - {tool: builtin:apply_patch, cwd: /app, args: {patch: nonsense}, expect: {code: quota_exceeded}}
  - {name: a new file is no edit, tool: builtin:apply_patch, cwd: /app, args: {patch: "--- /dev/null\n+++ b/y\n@@ -0,0 +1 @@\n+b\n"}, expect: allow}
  - {name: a patch is one call of all tools, tool: function:deploy, expect: allow}
---
kind: test
name: a patch sets marks, and comes after them
subject: {tenant: acme, session: s1}
steps:
  - {tool: builtin:apply_patch, cwd: /app, args: {patch: "*** Begin Patch\n*** Add File: a\n*** End Patch"}, expect: allow}
  - {tool: function:deploy, expect: allow}
  - {tool: function:release, expect: deny}
  - {tool: builtin:apply_patch, cwd: /app, args: {patch: "*** Begin Patch\n*** Update File: NEWS\n*** Add File: src/a\n*** End Patch"}, expect: allow}
  - {tool: function:deploy, expect: deny}
  - {tool: function:release, expect: allow}
  - {tool: builtin:read_many_files, cwd: /app, args: {paths: [README, .env]}, expect: allow}
  - {tool: builtin:apply_patch, cwd: /app, args: {patch: "*** Begin Patch\n*** Add File: b\n*** End Patch"}, expect: {code: session_forbidden}}
---
name: careful
scope: {tenant: globex}
tools:
  default: deny
  allow: [builtin:apply_patch]
---
name: guarded
scope: {tenant: globex}
tools:
  default: allow
  approval: {grant: session}
  ask: [builtin:edit]
  deny: [{tool: builtin:write, path: prod/**}]
---
kind: test
name: a tool rule holds for the files of a patch
subject: {tenant: globex, user: ada, session: s1}
steps:
  - {tool: builtin:apply_patch, cwd: /app, args: {patch: "*** Begin Patch\n*** Add File: a\n*** End Patch"}, expect: allow}
  - {tool: builtin:apply_patch, cwd: /app, args: {patch: "*** Begin Patch\n*** Add File: a\n*** Add File: prod/a\n*** End Patch"}, expect: {effect: deny, policy: guarded}}
  - {tool: builtin:apply_patch, cwd: /app, root: /app, args: {workdir: prod, patch: "*** Begin Patch\n*** Add File: a\n*** End Patch"}, expect: deny}
  - {tool: builtin:apply_patch, cwd: /app, args: {patch: "*** Begin Patch\n*** Update File: a\n*** End Patch"}, expect: ask, approve: session}
  - {name: the grant covers it, tool: builtin:apply_patch, cwd: /app, args: {patch: "*** Begin Patch\n*** Update File: b\n*** End Patch"}, expect: allow}
---
kind: test
name: a call with no arguments could be about any file
subject: {tenant: globex, user: ada, session: s1}
steps:
  - {tool: builtin:apply_patch, expect: {effect: deny, policy: guarded}}
  - {subject: {tenant: acme, session: s1}, tool: builtin:read_many_files, expect: allow}
  - {subject: {tenant: acme, session: s1}, tool: builtin:patch, expect: {code: session_forbidden}}
