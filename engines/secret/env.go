package secret

import (
	"os"
	"slices"
	"strings"

	"pillion/workspace/credential"
)

// IsKeyName reports whether an environment variable is named like a credential.
func IsKeyName(name string) bool { return credential.Named(name) }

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
		// A name such as SORT_KEY says too little without its value.
		isKey := credential.SurelyNamed(name) || credential.Named(name) && !credential.Ordinary(value)
		if !isKey && !HoldsKey(value) {
			clean = append(clean, entry)
		}
	}
	return clean
}

// Environ is this process's environment as a child may see it.
func Environ() []string { return CleanEnv(os.Environ()) }
