package catalog

import (
	"strconv"
	"strings"
)

// family is a line of models whose names begin alike.
type family struct {
	prefix, maker string
	// A model of this version or later that is not listed is taken to behave like the model named by like.
	since int
	like  string
	// open says that others serve its weights too, with their own limits and prices.
	open bool
}

// families are searched in order. Each like names a model that is asked in the
// way that its successors are most likely to accept.
var families = []family{
	{prefix: "gpt-", maker: "openai", since: 500, like: "gpt-6.2-sol"},
	{prefix: "claude-", maker: "anthropic", since: 500, like: "claude-sonnet-5-6"},
	{prefix: "claude-", maker: "anthropic", since: 406, like: "claude-sonnet-4-6"},
	{prefix: "claude-", maker: "anthropic", since: 307, like: "claude-sonnet-4-5"},
	{prefix: "gemini-", maker: "google", since: 300, like: "gemini-3.8-flash"},
	{prefix: "deepseek-", maker: "deepseek", since: 400, like: "deepseek-flash", open: true},
	{prefix: "glm-", maker: "glm", since: 503, like: "glm-5.4", open: true},
	{prefix: "qwen", maker: "qwen", since: 305, like: "qwen3.7-plus", open: true},
	{prefix: "kimi-", maker: "kimi", since: 300, like: "kimi-k3.1-pro", open: true},
	{prefix: "minimax-", maker: "minimax", since: 301, like: "MiniMax-M3.1-Flash", open: true},
}

// Match says how a description was arrived at.
type Match int

// The ways to match a name.
const (
	Unknown Match = iota
	Guessed       // from an older model of its family; it has no price
	Listed
)

// Describe returns what is known of a model that a vendor serves. The vendor is
// empty for a gateway, and a router's prefix on the name is ignored.
func Describe(vendor, name string) (Model, Match) {
	if model, found := Find(vendor, name); found {
		return model, Listed
	}
	name = BaseName(name)
	if model, found := Find("openai", name); found { // not all of whose names begin alike
		return model, Listed
	}
	for _, f := range families {
		if !f.has(name) {
			continue
		}
		atMaker := vendor == f.maker || !f.open
		if model, found := Find(f.maker, name); found {
			if !atMaker {
				model.Prices, model.Retires = nil, ""
			}
			return model, Listed
		}
		version := Version(name)
		if atMaker && (version == 0 || version >= f.since) {
			return f.guess(name), Guessed
		}
	}
	return Model{}, Unknown
}

func (f family) has(name string) bool {
	return strings.HasPrefix(name, f.prefix) && !strings.HasPrefix(name, "gpt-oss") && !strings.HasPrefix(name, "gpt-35")
}

func (f family) guess(name string) Model {
	model, _ := Find(f.maker, f.like)
	model.Name, model.Prices, model.Retires, model.Current = name, nil, "", false
	model.Sees = model.Sees && !f.open // the open families mix models that see with models that do not
	return model
}

// BaseName is a model's name in lower case, without the prefix that a router or a cloud gives it.
func BaseName(name string) string {
	name = strings.ToLower(name[strings.LastIndexByte(name, '/')+1:])
	if start := strings.Index(name, "claude-"); start > 0 {
		return name[start:]
	}
	return name
}

// Version reads the first version in a name as 100*major + minor, so that 4.6 and 4-6 both give 406. It is 0 if there is none.
func Version(name string) int {
	numbers := strings.FieldsFunc(name, func(r rune) bool { return r < '0' || r > '9' })
	if len(numbers) == 0 || len(numbers[0]) > 2 {
		return 0
	}
	major, _ := strconv.Atoi(numbers[0])
	if len(numbers) == 1 || len(numbers[1]) > 2 {
		return major * 100
	}
	dotted := strings.Contains(name, numbers[0]+"."+numbers[1])
	dashed := strings.Contains(name+"-", numbers[0]+"-"+numbers[1]+"-")
	if !dotted && !dashed {
		return major * 100
	}
	minor, _ := strconv.Atoi(numbers[1])
	return major*100 + minor
}
