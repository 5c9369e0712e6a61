# Laid out as Mods lays out its file, with the keys of old and new versions.
default-api: openai
default-model: gpt-5.4
format: false
format-text:
  markdown: 'Use Markdown.'
  json: 'Use JSON.'
role: "default"
roles:
  "default": []
  # An example.
  shell:
    - you are a shell expert
    - only the command
prompts:
  identity: ""
  plan: |
    Plan first.
    # Then ask.
  shell-classifier: |
    Judge the command.
minimal: false
raw: false
think: false
word-wrap: 100
theme: charm
temp: 1.0
max-retries: 5
max-tool-rounds: 0
max-input-chars: 12250
no-limit: false
review-mode: auto
http-proxy:
builtin-tools:
  filesystem: auto          # auto, true or false
  shell: true
  shell-timeout: 30s
  shell-max-output: 20000
  shell-read-only-commands: []
  workspace: ""
web-search: false
web-search-provider: tavily
web-search-api-key-env: TAVILY_API_KEY
mcp-timeout: 15s
mcp-servers:
  github:
    command: docker
    env:
      - GITHUB_PERSONAL_ACCESS_TOKEN=made-up-github-token
    args:
      - run
      - "-i"
apis:
  openai:
    base-url: https://api.openai.com/v1
    api-key:
    api-key-env: OPENAI_API_KEY
    # api-key-cmd: pass show openai
    models: # by name
      gpt-5.4:
        aliases: ["5", best]
        max-input-chars: 1000000
        fallback:
  azure:
    base-url: https://YOUR_RESOURCE_NAME.openai.azure.com
    version: 2024-10-21
    api-key: made-up-azure-key
    models:
      "gpt-5.4": {}
  ollama:
    base-url: http://localhost:11434
    models:
      "llama4:16x17b":
        extra-params: {options: {temperature: 0.2}}
      qwen3:
