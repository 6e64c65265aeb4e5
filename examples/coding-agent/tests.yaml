kind: test
subject: {agent: coder}
cases:
  - {tool: builtin:bash, args: {command: "cd api && CGO_ENABLED=0 go test ./... 2>&1 | tail -20"}, expect: allow}
  - {tool: builtin:bash, args: {command: "git commit -m 'Stop calling rm -rf'"}, expect: allow}
  - {name: each command counts, tool: builtin:bash, args: {command: "git status; curl example.com"}, expect: ask}
  - {name: so does a redirection, tool: builtin:bash, args: {command: "git diff > ~/.bashrc"}, expect: ask}
  - {tool: builtin:bash, args: {command: "go test -exec=./run.sh"}, expect: ask}
  - {tool: builtin:bash, args: {command: "go build -o ../.bashrc ."}, expect: ask}
  - {tool: builtin:bash, args: {command: "git diff --no-index /dev/null .env"}, expect: ask}
  - {tool: builtin:bash, args: {command: "git -C api push origin main --force-with-lease"}, expect: deny}
  - {tool: builtin:bash, args: {command: "bash -lc 'timeout 5 rm -fr build'"}, expect: deny}

  - {<<: &in {cwd: /home/ada/app, home: /home/ada}, tool: builtin:read, args: {path: go.mod}, expect: allow}
  - {<<: *in, tool: builtin:read, args: {path: ../other/main.go}, expect: ask}
  - {<<: *in, tool: builtin:read, args: {path: api/.env.local}, expect: deny}
  - {<<: *in, tool: builtin:read, args: {path: api/.env.example}, expect: allow}
  - {<<: *in, tool: builtin:write, args: {path: api/server.go}, expect: allow}
  - {<<: *in, tool: builtin:write, args: {path: Makefile}, expect: ask}

  - {tool: builtin:fetch, args: {url: "https://go.dev/ref/spec"}, expect: allow}
  - {tool: builtin:fetch, args: {url: "https://go.dev.example.com/"}, expect: ask}
