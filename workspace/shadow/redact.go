package shadow

import (
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pillion/workspace"
	"pillion/workspace/credential"
)

// redactor makes output plain text without secrets. A file that is absent from the
// view can still be printed from git's history, where it may also hold other values.
type redactor struct {
	ws      *workspace.Workspace
	secrets func() secretTexts
	hide    func() *strings.Replacer
	scrub   func(string) string

	inSecretDiff, inPrivateKey bool
	redacted                   bool // it has put a stand-in
}

func newRedactor(ws *workspace.Workspace, files secretFiles, scrub func(string) string) *redactor {
	if scrub == nil {
		scrub = func(s string) string { return s }
	}
	r := &redactor{ws: ws, scrub: scrub, secrets: sync.OnceValue(func() secretTexts { return readSecrets(ws, files) })}
	r.hide = sync.OnceValue(func() *strings.Replacer {
		with := r.secrets().replacements
		var pairs []string
		for _, s := range slices.SortedFunc(maps.Keys(with), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
			pairs = append(pairs, s, with[s])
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
	for _, value := range r.secrets().values {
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
	if strings.Contains(text, "\x1b") {
		text = escapes().ReplaceAllLiteralString(text, "")
	}
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString(r.line(line))
	}
	clean := r.scrub(r.hide().Replace(b.String()))
	if strings.Count(clean, credential.StandIn) > strings.Count(text, credential.StandIn) {
		r.redacted = true
	}
	return clean
}

func (r *redactor) line(line string) string {
	if strings.HasPrefix(line, "diff --") {
		r.inSecretDiff = slices.ContainsFunc(strings.Fields(line), r.namesSecret)
		if r.inSecretDiff {
			return line + "[the lines of this secret file are left out]\n"
		}
	}
	r.inSecretDiff = r.inSecretDiff && patchLine().MatchString(line)
	if r.inSecretDiff {
		return ""
	}
	opensOrCloses := strings.Contains(line, keyMark)
	if opensOrCloses || r.inPrivateKey {
		line = keyBody().ReplaceAllLiteralString(line, credential.StandIn)
	}
	if opensOrCloses {
		r.inPrivateKey = strings.Contains(line, "-----BEGIN") && !strings.Contains(line, "-----END")
	}
	if start, ok := keyLine(line); ok {
		line = line[:start] + credential.StandIn + "\n"
	}
	if before, _, ok := strings.Cut(line, "extraheader = "); ok { // where CI leaves its token in .git/config
		line = before + "extraheader = " + credential.StandIn + "\n"
	}
	if strings.Contains(line, "://") && strings.Contains(line, "@") {
		line = urlLogin().ReplaceAllStringFunc(line, redactLogin)
	}
	return line
}

// redactLogin replaces a match of urlLogin, unless its password is an ordinary word or is yet to be filled in.
func redactLogin(login string) string {
	_, password, hasUser := strings.Cut(strings.Trim(login, ":/@"), ":")
	if hasUser && (credential.Ordinary(password) || formatVerb().MatchString(password)) {
		return login
	}
	return "://" + credential.StandIn + "@"
}

// namesSecret reports whether a word of a patch's header names a secret file. Git's
// settings choose the letter before a path, and it quotes one that is not ASCII.
func (r *redactor) namesSecret(word string) bool {
	word = strings.Trim(word, `"`)
	if len(word) > 2 && word[1] == '/' {
		word = word[2:]
	}
	return r.ws.SecretName(word)
}

// keyLine finds a line of a key that grep or tail has parted from its header:
// base64 in the width of PEM or OpenSSH. Hexadecimal digests have only one case.
func keyLine(line string) (start int, ok bool) {
	const lower, upper, digits = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
	line = strings.TrimRight(line, "\r\n")
	start = len(strings.TrimRight(line, lower+upper+digits+"+/"))
	run := line[start:]
	if len(run) != 64 && len(run) != 70 {
		return 0, false
	}
	mixed := strings.ContainsAny(run, lower) && strings.ContainsAny(run, upper) && strings.ContainsAny(run, digits)
	return start, mixed && strings.Count(run, "/") < 5
}

// pattern compiles a regular expression when it is first used.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	// escapes are a terminal's control sequences: colours and movements, titles and links, and the short ones.
	escapes   = pattern(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(\a|\x1b\\)|[ -/]*[0-~])`)
	patchLine = pattern(`^([-+ @\\\n]|$|(index|new|deleted|old|mode|(dis)?similarity|rename|copy) )`)
	keyBody   = pattern(`[A-Za-z0-9+/]{40,}=*`)
	// formatVerb is where a program's source leaves room for a value.
	formatVerb = pattern(`^%(\(\w+\))?[sv]$`)
	// urlLogin is a password, or a token in place of the user, as in a remote's address.
	urlLogin = pattern(`://(?:[\w.%+-]*:[\w.%~+=!*&-][^\s/@"'<>]*|[\w-]{20,})@`)
)

// secretTexts is what the secret files hold.
type secretTexts struct {
	values       []string          // that look like secrets
	replacements map[string]string // for those, and for whole lines that set a password
	templates    string            // of the file that is being read
}

// add passes over a placeholder that was copied from a template, unless it looks random.
func (s *secretTexts) add(value string) {
	if strings.Contains(s.templates, value) && !credential.Secret("", value) {
		return
	}
	s.values = append(s.values, value)
	s.replacements[value] = credential.StandIn
}

// readSecrets reads the files as they are on disk and in an editor.
func readSecrets(ws *workspace.Workspace, files secretFiles) secretTexts {
	found := secretTexts{replacements: map[string]string{}}
	for _, rel := range slices.Concat(files.hidden, files.shown) {
		open, _ := ws.Read(rel)
		disk, _ := os.ReadFile(filepath.Join(ws.Root(), rel))
		if len(disk) > 1<<20 || workspace.NewContent(disk, 0).Binary() {
			continue
		}
		found.templates = readTemplates(ws, rel)
		printable := slices.Contains(files.shown, rel)
		for line := range strings.Lines(open.Text + "\n" + string(disk)) {
			found.addLine(strings.TrimSpace(line), printable)
		}
	}
	return found
}

// readTemplates returns the text of the files that a secret file may be a copy of, such as the .env.example beside it.
func readTemplates(ws *workspace.Workspace, rel string) string {
	dir := path.Dir(rel)
	stem, _, _ := strings.Cut(strings.TrimPrefix(path.Base(rel), "."), ".")
	var texts strings.Builder
	for _, e := range readDir(filepath.Join(ws.Root(), dir)) {
		other := path.Join(dir, e.Name())
		if e.Type().IsRegular() && strings.Contains(e.Name(), stem) && workspace.TemplateName(e.Name()) && !ws.SecretName(other) {
			data, _ := os.ReadFile(filepath.Join(ws.Root(), other))
			texts.Write(data)
		}
	}
	return texts.String()
}

// addLine finds the secrets in one line. If a command can print the file, a weak
// password or a doubtful value is hidden too, but only where it stands after its name.
func (s *secretTexts) addLine(line string, printable bool) {
	if len(line) < 6 || strings.HasPrefix(line, "-----") {
		return
	}
	i := strings.IndexAny(line, "=:")
	if i < 0 || strings.Trim(line[i:], "=") == "" {
		s.addWords(line)
		return
	}
	name, value := line[:i], unquote(line[i+1:])
	if printable && len(value) > 1 && (credential.Named(name) || !credential.Ordinary(value)) {
		s.replacements[line] = line[:i+1] + credential.StandIn
	}
	if login := urlLogin().FindString(value); login != "" {
		_, password, _ := strings.Cut(strings.Trim(login, ":/@"), ":")
		if credential.Secret("password", password) {
			s.add(password)
		}
	}
	if credential.Secret(name, value) {
		s.add(value)
	}
}

// addWords finds the secrets in a line that is no setting, as in a key or a .netrc.
func (s *secretTexts) addWords(line string) {
	previous := ""
	for word := range strings.FieldsSeq(line) {
		if credential.Secret(previous, word) {
			s.add(word)
		}
		previous = word
	}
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
