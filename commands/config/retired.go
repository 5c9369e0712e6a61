package config

// retiredKeys are top-level keys of Mods that load and do nothing.
var retiredKeys = []struct{ name, why string }{
	{"theme", "colours come from the terminal's palette"},
	{"shell-classify-prompt", "no model judges commands"},
	{"no-limit", "input is never cut short"},
	{"format-as", "name the format in format"},
	{"system", "put it in roles.default"},
	{"temp", isParameter}, {"topp", isParameter}, {"topk", isParameter}, {"stop", isParameter},
	{"max-completion-tokens", "use max-tokens"},
	{"quiet", "use hide-tool-status"},
	{"no-cache", "use ask --no-save"},
	{"fanciness", isOld}, {"status-text", isOld}, {"include-prompt", isOld}, {"include-prompt-args", isOld}, {"cache-path", isOld},
}

const (
	isParameter = "put it in the model's extra-params, as the API spells it"
	isOld       = "it belongs to an older Mods"
)

// retired says why a key does nothing, or "" if it is not one of retiredKeys.
func retired(path []string, key string) string {
	for _, r := range retiredKeys {
		if len(path) == 0 && r.name == key {
			return r.why
		}
	}
	return ""
}
