version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, gocritic, nilerr, nolintlint, revive, unconvert, unparam, wastedassign]
  settings:
    revive:
      rules:
        - {name: exported, arguments: [disableChecksOnMethods]}
        - name: package-comments
        - name: redefines-builtin-id
        - name: var-naming
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
