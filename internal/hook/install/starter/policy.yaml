# What coding agents may do. A change holds from their next call; try it with "bylaw test" on this folder.
name: coding

tools:
  default: ask                     # whatever no rule names waits for a person
  approval: {grant: session}       # who may also approve the same command or folder for the whole session
  allow:
    # Reading and editing, within the limits under "files".
    - tool: [builtin:read, builtin:read_many_files, builtin:grep, builtin:glob, builtin:ls]
    - tool: [builtin:write, builtin:edit, builtin:apply_patch]
    # Commands that change nothing, such as ls and git log.
    - {tool: builtin:bash, read_only: true}
    # The usual builds, in any folder: "cd ../other && npm test" runs too. No rule can see into the code
    # that they run, so keep only those you need.
    - tool: builtin:bash
      command: [go build, go test, go vet, cargo build, cargo check, cargo clippy, cargo test,
                npm test, npm run test, npm run build, npm run lint, npm run typecheck,
                pytest, .venv/bin/pytest, python -m pytest, python3 -m pytest, python -m unittest, python3 -m unittest,
                uv run pytest, poetry run pytest, ruff check]
      env: &settings [CI, NO_COLOR, CGO_ENABLED, GOOS, GOARCH, NODE_ENV, RUST_BACKTRACE, RUST_LOG]
    - tool: builtin:bash
      command: [make build, make test, pnpm build, pnpm test, pnpm lint, pnpm run build, pnpm run test, pnpm run lint,
                yarn build, yarn test, yarn lint, mvn test, ./gradlew test, tsc --noEmit, golangci-lint run]
      env: *settings
      exact: true                  # a further word could name another target
    # The agents' plans, questions and subagents. Each call that a subagent makes is decided too.
    - tool: [builtin:todoread, builtin:todowrite, builtin:write_todos, builtin:update_plan, builtin:update_topic, builtin:toolsearch]
    - tool: [builtin:enterplanmode, builtin:exitplanmode, builtin:enter_plan_mode, builtin:exit_plan_mode]
    - tool: [builtin:askuserquestion, builtin:ask_user, builtin:question, builtin:request_user_input]
    - tool: [builtin:agent, builtin:task, builtin:invoke_agent, builtin:complete_task, builtin:spawn_agent, builtin:wait_agent]
    - tool: [builtin:taskcreate, builtin:taskget, builtin:tasklist, builtin:taskupdate, builtin:taskoutput, builtin:taskstop]
  deny:
    - tool: builtin:bash
      command: [sudo, git push --force, git push -f]
      reason: The user runs this themselves.

# These hold for every tool, and for every command of a shell line.
files:
  read:
    default: ask
    allow:
      - path: ["**", /tmp/**]      # "**" is the project
      - path: [~/go/pkg/mod/**, ~/.cargo/registry/src/**]   # the source of dependencies
      - path: [~/.claude/plans/**, ~/.gemini/tmp/**]        # the agents' plans
    ask:
      - path: ["*.env", .dev.vars, .npmrc, secrets/, .secrets/, "{secret,secrets,credentials}.{json,toml,yaml,yml,ini,txt}",
               "*.{key,pem,p8,p12,pfx,ppk,jks,keystore,kdbx}", "*.tfstate{,.backup}", "{terraform,*.auto,secret*}.tfvars",
               kubeconfig, "*.kubeconfig", "{client_secret,service-account,service_account}*.json", .htpasswd]
        except: ["**/{testdata,node_modules,site-packages}/**", "**/{example,sample}.env", "**/*.{go,rs,java}"]
        reason: Such a file often holds a secret.
    deny:
      - path: [.env, .env.*, .envrc, .netrc, .git-credentials, ~/.npmrc, ~/.ssh, ~/.aws, ~/.gnupg, ~/.kube, ~/.config/gh,
               "id_{rsa,dsa,ecdsa,ed25519}{,_sk}", .pgpass, .my.cnf, .pypirc, .s3cfg, .vault-token, ".vault{-,_}pass*",
               ~/.azure, ~/.config/gcloud, ~/.docker/config.json, ~/.password-store, "~/.{cargo,gem,terraform.d}/credentials*",
               ~/.claude/.credentials.json, ~/.codex/auth.json, ~/.gemini/oauth_creds.json, ~/.local/share/opencode/auth.json]
        except: ["**/.env.example", "**/.env.sample"]
        reason: Secrets stay out of the model's context.
  write:
    default: ask
    allow: ["**", /tmp/**, ~/.claude/plans/**, ~/.gemini/tmp/**]
    ask:                           # Git and the user's shell run what these hold
      - path: [.git/, .githooks/, .husky/, "~/.{gitconfig,profile,bashrc,bash_profile,zshenv,zprofile,zshrc}", "~/.config/{fish,git}"]
    deny:
      - path:
          - "**/.claude/{*.json,agents,commands,hooks,plugins,skills}"
          - "**/.codex/{*.json,*.toml,agents,hooks,plugins,rules,skills}"
          - "**/.gemini/{*.json,agents,commands,extensions,hooks,policies,skills}"
          - "**/{.bylaw,.claude.json,.mcp.json,.opencode,opencode.json,opencode.jsonc}"
          - ~/.config/{bylaw,opencode}
        reason: Only the user changes what agents may do.
