package secret

import (
	"os"
	"slices"
	"strings"
)

// IsKeyName reports whether an environment variable is named like a credential.
func IsKeyName(name string) bool {
	name = strings.ToUpper(name)
	if strings.HasPrefix(name, "GIT_CONFIG_KEY_") { // the name of a git setting; git fails without it
		return false
	}
	for _, word := range strings.FieldsFunc(name, func(r rune) bool { return r < 'A' || r > 'Z' }) {
		switch word {
		case "KEY", "KEYS", "PAT", "PASS", "CREDENTIAL", "CREDENTIALS", "COOKIE", "AUTHORIZATION", "SECRETS":
			return true
		}
		for _, suffix := range []string{"APIKEY", "ACCESSKEY", "SECRETKEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE"} {
			if strings.HasSuffix(word, suffix) {
				return true
			}
		}
	}
	return name == "MYSQL_PWD" || strings.HasSuffix(name, "_AUTH")
}

// HoldsKey reports whether a variable's value is a remembered key, or a
// comma-separated list with one.
func HoldsKey(value string) bool {
	keys := known()
	return slices.ContainsFunc(strings.Split(value, ","), func(part string) bool {
		return slices.Contains(keys, strings.TrimSpace(part))
	})
}

// CleanEnv returns env, a list of NAME=value, without the variables that are
// named like a credential or hold a remembered key. The result is never nil,
// which os/exec would take for the whole environment.
func CleanEnv(env []string) []string {
	clean := make([]string, 0, len(env))
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if !HoldsKey(value) && !IsKeyName(name) {
			clean = append(clean, entry)
		}
	}
	return clean
}

// Environ is this process's environment as a child may see it.
func Environ() []string { return CleanEnv(os.Environ()) }
