package llm

import "time"

// Settings are the model keys at the top level of the config file.
type Settings struct {
	DefaultAPI    string         `yaml:"default-api,omitempty" doc:"A built-in provider or an entry of apis. Default: the first usable one."`
	DefaultModel  string         `yaml:"default-model,omitempty" doc:"A model name or alias. Empty picks the API's default."`
	APIs          map[string]API `yaml:"apis,omitempty" doc:"Endpoints by name. One named after a built-in provider inherits its defaults."`
	Fallback      []string       `yaml:"fallback,omitempty" doc:"Models to try in turn if the default fails: api/model, an API or an alias."`
	HTTPProxy     string         `yaml:"http-proxy,omitempty" doc:"Proxy URL for API calls. Empty follows HTTPS_PROXY and HTTP_PROXY."`
	MaxRetries    int            `yaml:"max-retries" doc:"How often a rate-limited, overloaded or broken request is sent again."`
	Think         bool           `yaml:"think,omitempty" doc:"Let the model reason before it answers."`
	MaxInputChars int            `yaml:"max-input-chars,omitempty" doc:"Context window in characters, for models that do not set their own."`
	MaxTokens     int            `yaml:"max-tokens,omitempty" doc:"Longest reply in tokens. Zero leaves it to the model."`
	StallTimeout  time.Duration  `yaml:"stall-timeout,omitempty" doc:"Longest silence in a reply. Default: 3m; 10m if local or with think."`
	// ProjectModel is a repository's choice of model. It replaces the model,
	// but has no say in which API is used.
	ProjectModel string `yaml:"-"`
	// Overridden says that the model was chosen for this run, in place of the file's default.
	Overridden bool `yaml:"-"`
	// LessonsDir is the folder that keeps what servers have shown of their models. Empty keeps nothing.
	LessonsDir string `yaml:"-"`
}

// DefaultSettings returns what applies when the config file says nothing.
func DefaultSettings() Settings { return Settings{MaxRetries: 5} }

// API is one endpoint and the way to sign in to it.
type API struct {
	Type    string            `yaml:"api-type,omitempty" doc:"Wire protocol: openai (default), anthropic, google, ollama or azure."`
	BaseURL string            `yaml:"base-url,omitempty" doc:"Where the API is served."`
	Key     string            `yaml:"api-key,omitempty" doc:"The key, or several separated by commas. Prefer api-key-env."`
	KeyEnv  string            `yaml:"api-key-env,omitempty" doc:"Environment variable that holds the key."`
	KeyCmd  string            `yaml:"api-key-cmd,omitempty" doc:"Command that prints the key. It runs in a shell, for at most 10 seconds."`
	Profile string            `yaml:"provider-profile,omitempty" doc:"Dialect: openai, deepseek, qwen, glm, kimi, minimax or openrouter."`
	Version string            `yaml:"version,omitempty" doc:"Azure api-version. Empty uses the v1 API, which needs none."`
	User    string            `yaml:"user,omitempty" doc:"End-user id sent to OpenAI-style and Anthropic APIs."`
	Proxy   string            `yaml:"proxy,omitempty" doc:"Proxy URL for this API alone, or direct for none."`
	Headers map[string]string `yaml:"headers,omitempty" doc:"HTTP headers for every request. ${NAME} is read from the environment."`
	Models  map[string]Model  `yaml:"models,omitempty" doc:"Settings by model name. A model need not be listed to be used."`
}

// Model holds the settings of one model of an API.
type Model struct {
	Aliases            []string       `yaml:"aliases,omitempty" doc:"Other names for this model."`
	Fallback           string         `yaml:"fallback,omitempty" doc:"Model of the same API to try when this one fails."`
	Endpoint           string         `yaml:"endpoint,omitempty" doc:"For OpenAI-style APIs: responses or chat-completions."`
	Profile            string         `yaml:"provider-profile,omitempty" doc:"Dialect for this model, in place of the API's."`
	ExtraParams        map[string]any `yaml:"extra-params,omitempty" doc:"Merged into the request body. A null removes a field."`
	ThinkingType       string         `yaml:"thinking-type,omitempty" doc:"How think works: adaptive, enabled (a budget) or disabled."`
	ThinkingBudget     int            `yaml:"thinking-budget,omitempty" doc:"Reasoning tokens, where think takes a budget. Default: 8192."`
	ReasoningEffort    string         `yaml:"reasoning-effort,omitempty" doc:"Effort with think, such as low, medium or high."`
	ReasoningEffortOff string         `yaml:"reasoning-effort-off,omitempty" doc:"Effort without think, such as none or minimal."`
	ThoughtFields      []string       `yaml:"thought-fields,omitempty" doc:"Further stream fields that carry reasoning text."`
	ThinkTag           string         `yaml:"think-tag,omitempty" doc:"Tag that wraps reasoning at the start of an answer. Default: think."`
	MaxInputChars      int            `yaml:"max-input-chars,omitempty" doc:"Context window in characters. For Ollama it also sets num_ctx."`
	MaxTokens          int            `yaml:"max-tokens,omitempty" doc:"Longest reply in tokens."`
	Vision             *bool          `yaml:"vision,omitempty" doc:"Whether the model sees images. Default: as it is known to."`
	Tools              *bool          `yaml:"tools,omitempty" doc:"Set to false to offer this model no tools."`
}
