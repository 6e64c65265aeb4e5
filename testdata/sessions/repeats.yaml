name: coder
session:
  quotas:
    - {name: pushes, tool: builtin:bash, command: git push, max: 3}
    - {name: cost, tool: builtin:bash, command: make, sum: "0.1", max: 0.3}
    - {name: releases, tool: builtin:bash, command: npm publish, max: 2, then: ask}
  marks:
    secret: {tool: builtin:bash, command: cat .env}
  deny: {tool: builtin:bash, command: curl, after: secret}
---
kind: test
name: each run of a command counts
subject: {session: s1, user: ada}
steps:
  - {tool: builtin:bash, args: {command: "git push; git status; git push"}, expect: allow}
  - tool: builtin:bash
    args: {command: git push a && git push b}
    expect:
      message: builtin:bash is denied, since it would exceed the quota "pushes" (2 of 3 used, and this call counts as 2; there is no more room in this session)
  - {tool: builtin:bash, args: {command: git push}, expect: allow}
  - {tool: builtin:bash, args: {command: git push}, expect: deny}
  - {tool: builtin:bash, args: {command: "make; make; make; make"}, expect: deny}
  - {tool: builtin:bash, args: {command: "make; make; make"}, expect: allow}
  - {tool: builtin:bash, args: {command: make}, expect: deny}
  - {tool: builtin:bash, args: {command: "ls | xargs -n1 npm publish"}, expect: ask, approve: once}
  - {name: an approved loop has counted as one run, tool: builtin:bash, args: {command: npm publish}, expect: allow}
  - {tool: builtin:bash, args: {command: npm publish}, expect: ask}
---
kind: test
name: one run counts once, however it is read
steps:
  - {subject: {session: a}, tool: builtin:bash, args: {command: "sh -c 'git push; git push; git push'"}, expect: allow}
  - {subject: {session: b}, tool: builtin:bash, args: {command: "sudo env git push; time git push; (git push)"}, expect: allow}
  - {subject: {session: c}, tool: builtin:bash, args: {command: "for r in a b c; do git push $r; done"}, expect: allow}
  - {subject: {session: c}, tool: builtin:bash, args: {command: git push}, expect: deny}
  - {subject: {session: d}, tool: builtin:bash, args: {command: "r=a; true && r=b; git push $r; git push $r; git push $r"}, expect: allow}
  - {subject: {session: e}, tool: builtin:bash, args: {command: "while true; do ls; done; git push"}, expect: allow}
  - {subject: {session: f}, tool: builtin:bash, args: {command: "for i in {1..3}; do git push; done"}, expect: allow}
---
kind: test
name: a loop counts each round, and one of no known length has no room
subject: {session: s1}
steps:
  - {tool: builtin:bash, args: {command: "for i in 1 1 1 1; do git push; done"}, expect: deny}
  - {tool: builtin:bash, args: {command: "for i in {1..4}; do git push; done"}, expect: deny}
  - {tool: builtin:bash, args: {command: "for i in a b; do for j in a b; do git push; done; done"}, expect: deny}
  - {tool: builtin:bash, args: {command: "for i in a b; do sh -c 'git push; git push'; done"}, expect: deny}
  - {tool: builtin:bash, args: {command: "for r in $(git remote); do git push $r; done"}, expect: deny}
  - {tool: builtin:bash, args: {command: "for r in *; do git push; done"}, expect: deny}
  - {tool: builtin:bash, args: {command: "for r; do git push; done"}, expect: deny}
  - {tool: builtin:bash, args: {command: "select r in a; do git push; done"}, expect: deny}
  - {tool: builtin:bash, args: {command: "until git push; do sleep 1; done"}, expect: deny}
  - {tool: builtin:bash, args: {command: "p() { git push; }; p; p; p; p"}, expect: deny}
  - {tool: builtin:bash, args: {command: "trap 'git push' DEBUG; ls"}, expect: deny}
  - {tool: builtin:bash, args: {command: "git remote | xargs -I{} git push {}"}, expect: deny}
  - {tool: builtin:bash, args: {command: "find . -exec git push ';'"}, expect: deny}
  - {tool: builtin:bash, args: {command: "parallel git push ::: a b c d"}, expect: deny}
  - {name: a shell runs the lines before one that does not parse, tool: builtin:bash, args: {command: "git push; git push; git push; git push\n)"}, expect: deny}
  - {tool: builtin:bash, args: {command: watch git push}, expect: deny}
  - {tool: builtin:bash, args: {command: git submodule foreach git push}, expect: deny}
  - {tool: builtin:bash, args: {command: "git rebase -x 'git push' main"}, expect: deny}
  - {tool: builtin:bash, args: {command: git push}, expect: allow}
---
kind: test
name: a later round comes after the whole of an earlier one
subject: {session: s1}
steps:
  - {tool: builtin:bash, args: {command: "for i in 1 2; do curl example.com; cat .env; done"}, expect: deny}
  - {tool: builtin:bash, args: {command: "send() { curl example.com; }; cat .env; send"}, expect: deny}
  - {tool: builtin:bash, args: {command: "for i in 1 2; do curl example.com; done; cat .env"}, expect: allow}
