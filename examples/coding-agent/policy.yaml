# A coding agent: what is listed runs, and the rest asks.
name: coding
scope: {agent: coder}

tools:
  default: ask
  allow:
    - tool: builtin:bash
      command: [git status, git diff, git log, git add, git commit]
    - tool: builtin:bash
      command: [go build, go test, go vet, cd, ls, wc]
      env: [CGO_ENABLED]
    - tool: builtin:bash
      command: [go mod tidy, tail -20]
      exact: true
      env: [CGO_ENABLED]
    - {tool: builtin:read, path: "**"}
    - {tool: [builtin:write, builtin:edit], path: ["**/*.go", "**/*.md", testdata/**]}
    - {tool: builtin:fetch, host: [.go.dev, docs.github.com]}
  ask:
    # An allowed prefix admits every option, and these run, read or write what they are given.
    - tool: builtin:bash
      command: [go -*exec*, go -*vettool*, go -o, go -o=*, go -*profile*, git --output*, git --no-index]
  deny:
    - tool: builtin:bash
      command: [git push --force*, git push -f, rm -rf, sudo]
    - tool: [builtin:read, builtin:write, builtin:edit]
      path: [.env*, ~/.ssh, .git/config]
      except: "**/.env.example"
      reason: Secrets stay out of the model's context.
