package llm

import (
	"net/http"
	"os"
	"strings"

	"pillion/engines/httpx"
)

// Vendor is a provider that needs no entry in the config.
type Vendor struct {
	Name, Title string
	Type        string // its api-type
	BaseURL     string // empty if each customer has their own
	Model       string // the default; empty if the server is asked
	KeyVars     []string
	URLVars     []string
	KeyPage     string // where to get a key
	// International is the site outside China of a vendor whose default is in China. Each site has its own keys.
	International Site

	tokenVar   string // holds a bearer token, sent beside the key or in its place
	headersVar string // holds further headers, one "Name: value" a line
	profile    string
	families   []string // how the names of its models begin
}

// Site is an address of a vendor, and the page where its keys are made.
type Site struct{ BaseURL, KeyPage string }

// Vendors lists the built-in providers, in the order that their keys are looked for.
func Vendors() []Vendor {
	return []Vendor{{
		Name: "openai", Title: "OpenAI", Type: "openai", BaseURL: "https://api.openai.com/v1", Model: "gpt-6.2-sol",
		KeyVars: []string{"OPENAI_API_KEY"}, URLVars: []string{"OPENAI_BASE_URL"}, KeyPage: "platform.openai.com",
		profile:  "openai",
		families: []string{"gpt-3", "gpt-4", "gpt-5", "gpt-6", "gpt-7", "gpt-8", "gpt-9", "chatgpt", "o1", "o3", "o4", "ft:"},
	}, {
		Name: "anthropic", Title: "Anthropic", Type: "anthropic", BaseURL: "https://api.anthropic.com/v1", Model: "claude-sonnet-5-6",
		KeyVars: []string{"ANTHROPIC_API_KEY"}, URLVars: []string{"ANTHROPIC_BASE_URL"}, KeyPage: "console.anthropic.com",
		tokenVar: "ANTHROPIC_AUTH_TOKEN", headersVar: "ANTHROPIC_CUSTOM_HEADERS", families: []string{"claude"},
	}, {
		Name: "google", Title: "Google Gemini", Type: "google",
		BaseURL: "https://generativelanguage.googleapis.com/v1beta", Model: "gemini-3.8-flash",
		KeyVars: []string{"GOOGLE_API_KEY", "GEMINI_API_KEY"}, URLVars: []string{"GEMINI_BASE_URL", "GOOGLE_GEMINI_BASE_URL"},
		KeyPage: "aistudio.google.com", families: []string{"gemini", "models/gemini"},
	}, {
		// Its model is a deployment that the customer has made, so a newer default would not exist.
		Name: "azure", Title: "Azure OpenAI", Type: "azure", Model: "gpt-5.4",
		KeyVars: []string{"AZURE_OPENAI_KEY", "AZURE_OPENAI_API_KEY"}, URLVars: []string{"AZURE_OPENAI_ENDPOINT"},
		KeyPage: "portal.azure.com", profile: "openai",
	}, {
		Name: "deepseek", Title: "DeepSeek", Type: "openai", BaseURL: "https://api.deepseek.com", Model: "deepseek-flash",
		KeyVars: []string{"DEEPSEEK_API_KEY"}, URLVars: []string{"DEEPSEEK_BASE_URL"}, KeyPage: "platform.deepseek.com",
		profile:  "deepseek",
		families: []string{"deepseek-flash", "deepseek-pro", "deepseek-v4", "deepseek-v5", "deepseek-chat", "deepseek-reasoner"},
	}, {
		Name: "openrouter", Title: "OpenRouter", Type: "openai", BaseURL: "https://openrouter.ai/api/v1", Model: "anthropic/claude-sonnet-5.6",
		KeyVars: []string{"OPENROUTER_API_KEY"}, URLVars: []string{"OPENROUTER_BASE_URL"}, KeyPage: "openrouter.ai",
		profile: "openrouter",
	}, {
		Name: "glm", Title: "GLM", Type: "openai", BaseURL: "https://open.bigmodel.cn/api/paas/v4", Model: "glm-5.4",
		KeyVars: []string{"ZAI_API_KEY"}, URLVars: []string{"ZAI_BASE_URL"}, KeyPage: "open.bigmodel.cn",
		International: Site{"https://api.z.ai/api/paas/v4", "z.ai"},
		profile:       "glm", families: []string{"glm-"},
	}, {
		Name: "qwen", Title: "Qwen", Type: "openai", BaseURL: "https://dashscope.aliyuncs.com/compatible-mode/v1", Model: "qwen3.7-plus",
		KeyVars: []string{"DASHSCOPE_API_KEY"}, URLVars: []string{"DASHSCOPE_BASE_URL"}, KeyPage: "dashscope.console.aliyun.com",
		International: Site{"https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "modelstudio.console.alibabacloud.com"},
		profile:       "qwen", families: []string{"qwen", "qwq"},
	}, {
		Name: "kimi", Title: "Kimi", Type: "openai", BaseURL: "https://api.moonshot.cn/v1", Model: "kimi-k3.1-pro",
		KeyVars: []string{"MOONSHOT_API_KEY"}, URLVars: []string{"MOONSHOT_BASE_URL"}, KeyPage: "platform.moonshot.cn",
		International: Site{"https://api.moonshot.ai/v1", "platform.moonshot.ai"},
		profile:       "kimi", families: []string{"kimi-", "moonshot-"},
	}, {
		Name: "minimax", Title: "MiniMax", Type: "openai", BaseURL: "https://api.minimaxi.com/v1", Model: "MiniMax-M3",
		KeyVars: []string{"MINIMAX_API_KEY"}, URLVars: []string{"MINIMAX_BASE_URL"}, KeyPage: "www.minimaxi.com",
		International: Site{"https://api.minimax.io/v1", "platform.minimax.io"},
		profile:       "minimax", families: []string{"minimax-"},
	}, {
		Name: "ollama", Title: "Ollama", Type: "ollama", BaseURL: "http://127.0.0.1:11434", URLVars: []string{"OLLAMA_HOST"},
	}}
}

// serves reports whether an address is one of the vendor's own.
func (v Vendor) serves(address string) bool {
	return httpx.SameOrigin(address, v.BaseURL) || httpx.SameOrigin(address, v.International.BaseURL)
}

// KeyPage is where to get a key for the provider's address. It is empty for an endpoint of no known vendor.
func (p *Provider) KeyPage() string {
	if httpx.SameOrigin(p.BaseURL, p.Vendor.International.BaseURL) {
		return p.Vendor.International.KeyPage
	}
	return p.Vendor.KeyPage
}

// otherVendors are in the catalogue, though they need an entry in the config.
var otherVendors = map[string]string{"https://api.x.ai": "xai", "https://api.mistral.ai": "mistral", "https://api.groq.com": "groq"}

// catalogVendor is the name under which the catalogue lists the provider's models, or "".
func (p *Provider) catalogVendor() string {
	for address, name := range otherVendors {
		if httpx.SameOrigin(p.BaseURL, address) {
			return name
		}
	}
	if p.Vendor.Name != "" {
		return p.Vendor.Name
	}
	return p.Profile
}

// envHeaders returns the headers that the vendor's own variables ask for, as its SDK reads them.
func (v Vendor) envHeaders() map[string]string {
	headers := map[string]string{}
	if token := strings.TrimSpace(os.Getenv(v.tokenVar)); token != "" {
		headers["Authorization"] = "Bearer " + token
	}
	for line := range strings.Lines(os.Getenv(v.headersVar)) {
		if name, value, found := strings.Cut(line, ":"); found {
			headers[http.CanonicalHeaderKey(strings.TrimSpace(name))] = strings.TrimSpace(value)
		}
	}
	return headers
}
