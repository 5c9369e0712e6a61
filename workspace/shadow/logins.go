package shadow

import (
	"strings"

	"pillion/workspace/credential"
)

// A sealed command gets the user's settings for build tools, in a dozen formats. Rather than parse
// each, this file removes whatever is named like a login. Losing an ordinary setting is the lesser harm.

var (
	// logicalLine is a line with those that a backslash joins to it.
	logicalLine = pattern(`(?:.*\\\r?\n)*.*\n?`)
	// settingName starts a line that sets something. npm's names begin with a registry's address.
	settingName = pattern(`^\s*(?:-\s+)?["']?(//[^\s="']+|[\w.@-]+)["']?(?:\s*[=:]|[ \t]+[^\s{(])`)
	// quotedSetting and bareSetting lie within a line, as in a table or a script.
	quotedSetting = pattern(`([\w.-]+)(["']?\s*[=:(]\s*|[ \t]+)("[^"\n]*"|'[^'\n]*')`)
	bareSetting   = pattern(`([\w.-]+)(=)([^\s"';&,=]+)`)
	xmlSetting    = pattern(`(?s)<([\w.-]+)>(?:\s*<!\[CDATA\[.*?\]\]>\s*|[^<]*)</[\w.-]+>`)
	addressLogin  = pattern(`(https?://)[^\s/@"'<>]+@|(://)[^\s/:@"'<>]*:[^\s@"'<>]*[^\s/@"'<>]@`)
	condaToken    = pattern(`(https?://[^\s/]+)/t/[\w-]+`)
	hump          = pattern(`([a-z])([A-Z])`)
)

// withoutLogins returns the text of a settings file without its passwords and tokens.
func withoutLogins(settings string) string {
	settings = xmlSetting().ReplaceAllStringFunc(settings, func(element string) string {
		if name := xmlSetting().FindStringSubmatch(element)[1]; name == "value" || namesLogin(name) {
			return ""
		}
		return element
	})
	settings = logicalLine().ReplaceAllStringFunc(settings, func(line string) string {
		if match := settingName().FindStringSubmatch(line); match != nil && namesLogin(match[1]) {
			return ""
		}
		return line
	})
	settings = quotedSetting().ReplaceAllStringFunc(settings, func(setting string) string {
		if match := quotedSetting().FindStringSubmatch(setting); namesLogin(match[1]) {
			return match[1] + match[2] + `""`
		}
		return setting
	})
	settings = bareSetting().ReplaceAllStringFunc(settings, func(setting string) string {
		if name, _, _ := strings.Cut(setting, "="); namesLogin(name) {
			return name + "="
		}
		return setting
	})
	return condaToken().ReplaceAllString(addressLogin().ReplaceAllString(settings, "$1$2"), "$1")
}

func namesLogin(name string) bool {
	lower := strings.ReplaceAll(strings.ToLower(name), "author", "")
	return credential.Named(hump().ReplaceAllString(name, "${1}_$2")) ||
		strings.Contains(lower, "auth") || strings.Contains(lower, "extraheader") || strings.HasSuffix(lower, "pwd")
}

// WithoutAddressLogins returns an environment without the secrets in its URLs, for which a command with no network has no use.
func WithoutAddressLogins(env []string) []string {
	clean := make([]string, len(env))
	for i, entry := range env {
		if strings.Contains(entry, "://") && strings.Contains(entry, "@") {
			entry = urlLogin().ReplaceAllStringFunc(entry, func(login string) string {
				return strings.Replace(redactLogin(login), credential.StandIn+"@", "", 1)
			})
		}
		clean[i] = entry
	}
	return clean
}
