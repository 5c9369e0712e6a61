# pillion's settings. Nothing here is required: with a provider's key in the
# environment, or Ollama or llama.cpp running, pillion finds a model by itself.
# Remove a line's "# " to use it. Editors pick up each save at once.
#
#   pillion setup          choose a model, step by step
#   pillion config show    every value that applies, and where it is from
#   pillion config schema  every key, as a JSON Schema

## The model, and those to try in order when it fails.
# default-api: anthropic
default-api: mine
# default-model: claude-sonnet-4-6
default-model: m
# fallback: [ollama/qwen3]
fallback:
  - ollama/qwen3:8b
  - anthropic

## Endpoints of your own. Built-in providers need no entry, only their usual
## variable. api-type is openai, anthropic, google, ollama or azure. The key is
## in a variable (api-key-env), printed by a command (api-key-cmd) or here (api-key).
# apis:
#   mine:
#     api-type: openai
#     base-url: http://127.0.0.1:8080/v1
#     api-key-env: MY_KEY
#     models:
#       my-model: {aliases: [m], max-input-chars: 120000}
apis: {mine: {base-url: "http://127.0.0.1:8080/v1?tenant=a", api-key: "made-up-key-1,made-up-key-2", models: {"qwen3:8b": {extra-params: {temperature: 1e-3}}}}}

## auto: you approve edits and risky commands. always: every tool call.
## never: nothing, and edits are applied when a turn ends well.
# review-mode: auto

## Run on a copy of the workspace before you see a proposal. A project can set
## its own in .pillion.yml.
# check: go test ./...

## The agent's tools.
# builtin-tools:
#   filesystem: true
#   shell: true
#   shell-timeout: 1m
# web-search: false
# mcp-servers:
#   files: {command: npx, args: [-y, "@modelcontextprotocol/server-filesystem", /srv/docs]}

## Paths that the agent does not search, and secret files that it may read.
# ignore: [testdata/]
ignore:
  - "*.log"
  - gen/
# allow-secrets: [.env.test]

## Your own code actions: a prompt, or a command whose changes you review.
# actions:
#   - {title: Add table tests, prompt: Write table-driven tests for this., languages: [go]}
#   - {title: Tidy modules, run: go mod tidy}

## System prompts for ask --role NAME.
# roles:
#   shell: [Answer with one shell command and nothing else.]
roles:
  brief:
    - Is it short? Keep it so.

## Answers in a terminal.
# word-wrap: 80
# show-token-usage: false

## Search works with no key. "pillion config set tavily.api-key" asks for one.
# search:
#   engine: tavily
#   engines:
#     firecrawl: {enabled: false}

## The provider that reads images first.
# vision:
#   provider: gemini-api
vision:
  providers:
    openai:
      model: m-1.10
  saved:
    openai:
      work:
        model: m-1.10
prompts:
  plan: |-
    Plan first.
    # Then ask?
