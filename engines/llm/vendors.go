package llm

import (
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

	profile  string
	families []string // how the names of its models begin
}

// Vendors lists the built-in providers, in the order that their keys are looked for.
func Vendors() []Vendor {
	words := strings.Fields
	return []Vendor{
		{"openai", "OpenAI", "openai", "https://api.openai.com/v1", "gpt-5.4", words("OPENAI_API_KEY"), words("OPENAI_BASE_URL"), "platform.openai.com", "openai", words("gpt-3 gpt-4 gpt-5 gpt-6 chatgpt o1 o3 o4")},
		{"anthropic", "Anthropic", "anthropic", "https://api.anthropic.com/v1", "claude-sonnet-4-6", words("ANTHROPIC_API_KEY"), words("ANTHROPIC_BASE_URL"), "console.anthropic.com", "", words("claude")},
		{"google", "Google Gemini", "google", "https://generativelanguage.googleapis.com/v1beta", "gemini-3.6-flash", words("GOOGLE_API_KEY GEMINI_API_KEY"), words("GEMINI_BASE_URL GOOGLE_GEMINI_BASE_URL"), "aistudio.google.com", "", words("gemini")},
		{"azure", "Azure OpenAI", "azure", "", "gpt-5.4", words("AZURE_OPENAI_KEY AZURE_OPENAI_API_KEY"), words("AZURE_OPENAI_ENDPOINT"), "portal.azure.com", "openai", nil},
		{"deepseek", "DeepSeek", "openai", "https://api.deepseek.com", "deepseek-flash", words("DEEPSEEK_API_KEY"), words("DEEPSEEK_BASE_URL"), "platform.deepseek.com", "deepseek", words("deepseek-flash deepseek-v4 deepseek-chat deepseek-reasoner")},
		{"openrouter", "OpenRouter", "openai", "https://openrouter.ai/api/v1", "anthropic/claude-sonnet-4.6", words("OPENROUTER_API_KEY"), words("OPENROUTER_BASE_URL"), "openrouter.ai", "openrouter", nil},
		{"glm", "GLM", "openai", "https://open.bigmodel.cn/api/paas/v4", "glm-5.2", words("ZAI_API_KEY"), words("ZAI_BASE_URL"), "open.bigmodel.cn", "glm", words("glm-")},
		{"qwen", "Qwen", "openai", "https://dashscope.aliyuncs.com/compatible-mode/v1", "qwen-plus", words("DASHSCOPE_API_KEY"), words("DASHSCOPE_BASE_URL"), "dashscope.console.aliyun.com", "qwen", words("qwen qwq")},
		{"kimi", "Kimi", "openai", "https://api.moonshot.cn/v1", "kimi-k3", words("MOONSHOT_API_KEY"), words("MOONSHOT_BASE_URL"), "platform.moonshot.cn", "kimi", words("kimi- moonshot-")},
		{"minimax", "MiniMax", "openai", "https://api.minimaxi.com/v1", "MiniMax-M3", words("MINIMAX_API_KEY"), words("MINIMAX_BASE_URL"), "www.minimaxi.com", "minimax", words("minimax-")},
		{"ollama", "Ollama", "ollama", "http://127.0.0.1:11434", "", nil, words("OLLAMA_HOST"), "", "", nil},
	}
}

// otherSite is the international address of a vendor whose default is in China.
func (v Vendor) otherSite() string {
	return map[string]string{
		"glm":     "https://api.z.ai/api/paas/v4",
		"qwen":    "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
		"kimi":    "https://api.moonshot.ai/v1",
		"minimax": "https://api.minimax.io/v1",
	}[v.Name]
}

// serves reports whether an address is one of the vendor's own.
func (v Vendor) serves(address string) bool {
	return httpx.SameOrigin(address, v.BaseURL) || httpx.SameOrigin(address, v.otherSite())
}
