version: "2"
linters:
  default: standard
  enable: [errorlint, gocyclo, lll, misspell, nolintlint, unconvert]
  settings:
    gocyclo:
      min-complexity: 20
    lll:
      line-length: 140
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
