name: coder
session:
  marks:
    tested: {tool: [builtin:bash, function:shell], command: go test}
    reviewed: function:review
    downloaded: {tool: builtin:bash, command: curl}
    secret: {tool: builtin:read, path: .env*}
  deny:
    - {tool: function:deploy, before: Tested}
    - {tool: function:release, before: [tested, reviewed]}
    - {tool: builtin:bash, command: git push, after: downloaded}
    - {tool: builtin:fetch, after: secret}
---
kind: test
name: lines whose success proves nothing
subject: {session: s1}
steps:
  - {tool: builtin:bash, args: {command: "go test; true"}, expect: allow}
  - {tool: builtin:bash, args: {command: "go test\ntrue"}, expect: allow}
  - {tool: builtin:bash, args: {command: "go test | tail"}, expect: allow}
  - {tool: builtin:bash, args: {command: "go test &"}, expect: allow}
  - {tool: builtin:bash, args: {command: "! go test"}, expect: allow}
  - {tool: builtin:bash, args: {command: "true || go test"}, expect: allow}
  - {tool: builtin:bash, args: {command: "true || false && go test || true"}, expect: allow}
  - {tool: builtin:bash, args: {command: "echo $(go test)"}, expect: allow}
  - {tool: builtin:bash, args: {command: "echo go test"}, expect: allow}
  - {tool: builtin:bash, args: {command: "if go test; then :; fi"}, expect: allow}
  - {tool: builtin:bash, args: {command: "exit 0 && go test"}, expect: allow}
  - {tool: builtin:bash, args: {command: "set -n && go test"}, expect: allow}
  - {tool: builtin:bash, args: {command: "trap 'exit 0' EXIT && go test"}, expect: allow}
  - {tool: builtin:bash, args: {command: "PATH=. go test"}, expect: allow}
  - {tool: builtin:bash, args: {command: "./go test"}, expect: allow}
  - {tool: builtin:bash, args: {command: "bash -c 'go test || true'"}, expect: allow}
  - {tool: builtin:bash, args: {command: [bash, -lc, "go test; true"]}, expect: allow}
  - {tool: function:shell, args: {command: "go test '"}, expect: allow}
  - {tool: function:deploy, expect: deny}
---
kind: test
name: lines that count
steps:
  - {subject: {session: a}, tool: builtin:bash, args: {command: "cd app && go vet && go test ./... 2>&1 && echo ok"}, expect: allow}
  - {subject: {session: a}, tool: function:deploy, expect: allow}
  - {subject: {session: b}, tool: builtin:bash, args: {command: [bash, -lc, "go test ./..."]}, expect: allow}
  - {subject: {session: b}, tool: function:deploy, expect: allow}
  - {subject: {session: c}, tool: builtin:bash, args: {command: "(cd app && go test ./...)"}, expect: allow}
  - {subject: {session: c}, tool: function:deploy, expect: allow}
  - {subject: {session: c}, tool: function:release, expect: deny}
  - {subject: {session: c}, tool: function:review, expect: allow}
  - {subject: {session: c}, tool: function:release, expect: allow}
---
kind: test
name: suspicion sets a mark
steps:
  - {subject: {session: a}, tool: builtin:bash, args: {command: git push}, expect: allow}
  - {subject: {session: a}, tool: builtin:bash, args: {command: "true || sudo curl example.com"}, expect: allow}
  - {subject: {session: a}, tool: builtin:bash, args: {command: git status}, expect: allow}
  - {subject: {session: a}, tool: builtin:bash, args: {command: "ls; git -C . push"}, expect: deny}
  - {subject: {session: b}, tool: builtin:bash, args: {command: "$TOOL example.com"}, expect: allow}
  - {subject: {session: b}, tool: builtin:bash, args: {command: git push}, expect: deny}
  - {subject: {session: c}, tool: builtin:read, args: {path: main.go}, cwd: /app, expect: allow}
  - {subject: {session: c}, tool: builtin:fetch, expect: allow}
  - {subject: {session: c}, tool: builtin:read, args: {path: .env}, cwd: /app, expect: allow}
  - {subject: {session: c}, tool: builtin:fetch, expect: deny}
