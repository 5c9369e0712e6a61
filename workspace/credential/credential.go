// Package credential tells names and values that are secrets from ordinary ones.
//
// Hiding an ordinary value such as "postgres" or "127.0.0.1" wherever it occurs
// would garble what a model reads, so a value counts only if it looks like a secret.
package credential

import (
	"slices"
	"strings"
	"unicode"
)

// StandIn takes the place of a secret in text.
const StandIn = "[redacted]"

// Named reports whether a variable or setting is named like a credential.
func Named(name string) bool { return SurelyNamed(name) || maybeNamed(name) }

// SurelyNamed is Named without the names that ordinary settings have too, such as SORT_KEY.
func SurelyNamed(name string) bool {
	words := wordsOf(name)
	for i, word := range words {
		if slices.Contains([]string{"CREDENTIAL", "CREDENTIALS", "AUTHORIZATION", "SECRETS"}, word) {
			return true
		}
		for _, suffix := range []string{"APIKEY", "ACCESSKEY", "SECRETKEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE"} {
			if strings.HasSuffix(word, suffix) {
				return true
			}
		}
		if word == "KEY" && i > 0 && slices.Contains([]string{"API", "ACCESS", "PRIVATE", "SIGNING", "ENCRYPTION", "MASTER"}, words[i-1]) {
			return true
		}
	}
	if len(words) < 2 {
		return false
	}
	return slices.Contains([]string{"AUTH", "PASS"}, words[len(words)-1]) || strings.EqualFold(name, "MYSQL_PWD")
}

func maybeNamed(name string) bool {
	if strings.HasPrefix(strings.ToUpper(name), "GIT_CONFIG_KEY_") { // the name of a git setting; git fails without it
		return false
	}
	return slices.ContainsFunc(wordsOf(name), func(word string) bool {
		return slices.Contains([]string{"KEY", "KEYS", "PAT", "PASS", "PIN", "COOKIE"}, word)
	})
}

func wordsOf(name string) []string {
	return strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return r < 'A' || r > 'Z' })
}

// Secret reports whether the value of a setting looks like a secret. Under a name
// that is not a credential's, it must look random.
func Secret(name, value string) bool {
	if random(value) {
		return true
	}
	return Named(name) && !describesCredential(name) && len(value) >= 6 && !Ordinary(value)
}

// describesCredential reports whether a name such as TOKEN_TTL is about a credential, and holds none.
func describesCredential(name string) bool {
	words := " " + strings.Join(wordsOf(name), " ")
	return slices.ContainsFunc(attributes, func(attribute string) bool { return strings.HasSuffix(words, " "+attribute) })
}

var attributes = []string{
	"TTL", "EXPIRY", "EXPIRATION", "EXPIRES", "EXPIRES IN", "LIFETIME", "TIMEOUT", "AGE", "MS", "SECONDS", "LENGTH", "SIZE", "LIMIT",
	"NAME", "TYPE", "ALGORITHM", "DOMAIN", "ISSUER", "AUDIENCE", "ENDPOINT", "FILE", "PATH", "DIR",
}

// Ordinary reports whether a value is a word or two, a small number or a path:
// something that other text holds by chance.
func Ordinary(value string) bool {
	const (
		longestNumber = 7
		longestWords  = 15
	)
	switch {
	case random(value):
		return false
	case strings.Trim(value, "0123456789.") == "":
		return len(value) <= longestNumber || strings.Contains(value, ".")
	case strings.HasPrefix(value, "/"), strings.HasPrefix(value, "./"), strings.HasPrefix(value, "~/"), strings.HasPrefix(value, "${"):
		return true
	}
	onlyWords := !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune("_-., ", r) })
	return onlyWords && len(value) <= longestWords
}

// random reports whether a value has a run of letters and digits that is no word,
// because it keeps changing between digits, small letters and capitals.
func random(value string) bool {
	const shortestRun = 8
	for run := range strings.FieldsFuncSeq(value, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if len(run) < shortestRun {
			continue
		}
		digitChanges, caseChanges := changes(run, unicode.IsDigit), changes(run, unicode.IsUpper)
		if digitChanges >= 3 || len(run) >= 2*shortestRun && caseChanges > len(run)*2/5 {
			return true
		}
	}
	return false
}

// changes counts how often the answer of is differs from one character to the next.
func changes(run string, is func(rune) bool) int {
	count := 0
	previous := false
	for i, r := range run {
		if i > 0 && is(r) != previous {
			count++
		}
		previous = is(r)
	}
	return count
}
