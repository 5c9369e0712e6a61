package shadow

import (
	"cmp"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pillion/workspace"
)

const redacted = "[redacted]"

// redactor removes secrets from output. A file that is absent from the view
// can still be printed from git's history, where it may also hold other values.
type redactor struct {
	ws     *workspace.Workspace
	values func() map[string]string // see secretValues
	hide   func() *strings.Replacer
	scrub  func(string) string

	inSecretDiff, inPrivateKey bool
}

func newRedactor(ws *workspace.Workspace, secretFiles []string, scrub func(string) string) *redactor {
	if scrub == nil {
		scrub = func(s string) string { return s }
	}
	r := &redactor{ws: ws, scrub: scrub, values: sync.OnceValue(func() map[string]string { return secretValues(ws, secretFiles) })}
	r.hide = sync.OnceValue(func() *strings.Replacer {
		var pairs []string
		for _, s := range slices.SortedFunc(maps.Keys(r.values()), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
			pairs = append(pairs, s, r.values()[s])
		}
		return strings.NewReplacer(pairs...)
	})
	return r
}

// leaks returns the paths of the changes that gain a secret, which the model
// could then read with a file tool. A value that one of the changed files held
// before is no gain: it has only moved.
func (r *redactor) leaks(changes []workspace.Change) (paths []string) {
	held := func(holds func(text string) bool) bool {
		return slices.ContainsFunc(changes, func(c workspace.Change) bool { return holds(c.Before.Text) })
	}
	tests := []func(string) bool{func(text string) bool { return r.scrub(text) != text }}
	for value := range r.values() {
		tests = append(tests, func(text string) bool { return strings.Contains(text, value) })
	}
	tests = slices.DeleteFunc(tests, held)
	for _, c := range changes {
		if slices.ContainsFunc(tests, func(holds func(string) bool) bool { return holds(c.After.Text) }) {
			paths = append(paths, c.Path)
		}
	}
	return paths
}

func (r *redactor) lines(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString(r.line(line))
	}
	return r.scrub(r.hide().Replace(b.String()))
}

func (r *redactor) line(line string) string {
	plain := line
	if strings.Contains(line, "\x1b[") {
		plain = colours().ReplaceAllLiteralString(line, "")
	}
	if strings.HasPrefix(plain, "diff --") {
		if r.inSecretDiff = slices.ContainsFunc(strings.Fields(plain), r.namesSecret); r.inSecretDiff {
			return line + "[the lines of this secret file are left out]\n"
		}
	}
	if r.inSecretDiff = r.inSecretDiff && patchLine().MatchString(plain); r.inSecretDiff {
		return ""
	}
	if opensOrCloses := strings.Contains(line, keyMark); opensOrCloses || r.inPrivateKey {
		if opensOrCloses {
			r.inPrivateKey = strings.Contains(line, "-----BEGIN") && !strings.Contains(line, "-----END")
		}
		line = keyBody().ReplaceAllLiteralString(line, redacted)
	}
	if start, ok := keyLine(line); ok {
		line = line[:start] + redacted + "\n"
	}
	if before, _, ok := strings.Cut(line, "extraheader = "); ok { // where CI leaves its token in .git/config
		line = before + "extraheader = " + redacted + "\n"
	}
	if strings.Contains(line, "://") && strings.Contains(line, "@") {
		line = urlLogin().ReplaceAllLiteralString(line, "://"+redacted+"@")
	}
	return line
}

// namesSecret judges a word of a patch's header. Git's settings choose the letter
// before a path, and it quotes one that is not ASCII.
func (r *redactor) namesSecret(word string) bool {
	if word = strings.Trim(word, `"`); len(word) > 2 && word[1] == '/' {
		word = word[2:]
	}
	return r.ws.SecretName(word)
}

// keyLine finds a line of a key that grep or tail has parted from its header:
// base64 in the width of PEM or OpenSSH. Hexadecimal digests have only one case.
func keyLine(line string) (start int, ok bool) {
	const lower, upper = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	line = strings.TrimRight(line, "\r\n")
	start = len(strings.TrimRight(line, lower+upper+"0123456789+/"))
	run := line[start:]
	return start, (len(run) == 64 || len(run) == 70) && strings.ContainsAny(run, lower) && strings.ContainsAny(run, upper) &&
		strings.ContainsAny(run, "0123456789") && strings.Count(run, "/") < 5
}

var (
	colours   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;]*m`) })
	patchLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([-+ @\\\n]|$|(index|new|deleted|old|mode|(dis)?similarity|rename|copy) )`)
	})
	keyBody = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Za-z0-9+/]{40,}=*`) })
	// A password, or a token in place of the user, as in a remote's address.
	urlLogin = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`://(?:[\w.%+-]*:[\w.%~+=!*&-][^\s/@"'<>]*|[\w-]{20,})@`)
	})
	keyName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)key|token|secret|pass|pwd|auth|credential`) })
)

// secretValues maps what the files hold, on disk and in an editor, to what is
// shown instead: each line, and each value that is not a plain word or a small
// number. Hiding "true" or "3000" wherever it occurs would garble other output.
func secretValues(ws *workspace.Workspace, files []string) map[string]string {
	with := map[string]string{}
	for _, rel := range files {
		f, _ := ws.Read(rel)
		disk, _ := os.ReadFile(ws.Abs(rel))
		if f.Binary() || len(disk) > 1<<20 {
			continue
		}
		for line := range strings.Lines(f.Text + "\n" + string(disk)) {
			if line = strings.TrimSpace(line); len(line) < 6 || strings.HasPrefix(line, "-----") {
				continue
			}
			i := strings.IndexAny(line, "=:")
			if i < 0 || strings.Trim(line[i:], "=") == "" {
				if len(line) >= 12 {
					with[line] = redacted
				}
				continue
			}
			name, value := line[:i+1], unquote(line[i+1:])
			if value == "" || value == "{" || value == "[" {
				continue
			}
			with[line] = name + redacted
			plain := strings.Trim(strings.ToLower(value), "abcdefghijklmnopqrstuvwxyz") == "" && len(value) < 16
			if len(value) >= 6 && keyName().MatchString(name) || len(value) >= 8 && !plain {
				with[value] = redacted
			}
		}
	}
	return with
}

// unquote returns the value of a setting without its quotes or comment.
func unquote(value string) string {
	value = strings.TrimSpace(value)
	if value != "" && (value[0] == '"' || value[0] == '\'') {
		inner, _, _ := strings.Cut(value[1:], value[:1])
		return inner
	}
	value, _, _ = strings.Cut(value, " #")
	return strings.TrimSpace(value)
}
