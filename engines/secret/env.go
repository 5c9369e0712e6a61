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

// CleanEnv returns env, a list of NAME=value, without the variables that are
// named like a credential or hold a remembered key. The result is never nil,
// which os/exec would take for the whole environment.
func CleanEnv(env []string) []string {
	keys := known()
	clean := make([]string, 0, len(env))
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		holdsKey := slices.ContainsFunc(strings.Split(value, ","), func(part string) bool {
			return slices.Contains(keys, strings.TrimSpace(part))
		})
		if !holdsKey && !IsKeyName(name) {
			clean = append(clean, entry)
		}
	}
	return clean
}

// Environ is this process's environment as a child may see it.
func Environ() []string { return CleanEnv(os.Environ()) }
