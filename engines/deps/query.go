package deps

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"pillion/engines/prose"
	"pillion/engines/secret"
)

const (
	// maxText is how much of an error or a file is looked at, in bytes.
	maxText = 64 << 10
	// maxQuery is how much of it is searched for, in characters.
	maxQuery = 300
)

// Query turns an error or a piece of code into a search query. It keeps the
// line that says what went wrong; drops local paths, ids and the names of
// private packages; and adds the public library concerned, with its version.
func (p *Project) Query(text string, origin Origin) string {
	text = ansi.Strip(text)
	return p.WithLibrary(p.Scrub(gist(text)), text, origin)
}

// WithLibrary adds to a query the public library that a text belongs to, unless the query gives its version.
func (p *Project) WithLibrary(query, text string, origin Origin) string {
	library, found := p.Library(text, origin)
	if !found || strings.Contains(query, strings.TrimPrefix(library.Version, "v")) {
		return query
	}
	return strings.TrimSpace(query + " " + library.String())
}

type queryPatterns struct {
	frame, verdict, placed, raised, heading                                         *regexp.Regexp
	spacedPath, noise, word, id, prefixedID, host, namedHost, sourceFile, leftovers *regexp.Regexp
}

var queryWording = sync.OnceValue(func() queryPatterns {
	return queryPatterns{
		frame: regexp.MustCompile(`^\s*(at |File "|-->|\d*\s*\||goroutine \d|Traceback |Error Trace:|note: run with|\^)`),
		verdict: regexp.MustCompile(`^\W*([\w.]*(Error|Exception)\b|(?i:error|panic|fatal)\b)|` +
			`: (fatal )?error\b| - error |^E {3,}\S| panicked at `),
		// A compiler's message that has no word such as "error".
		placed: regexp.MustCompile(`^\s*\S+\.\w+:\d+(:\d+)?: \S`),
		// The line that ends a Python traceback. An exception may have any name.
		raised: regexp.MustCompile(`(?m)^[A-Za-z_][\w.]*(: .*)?\r?$`),
		// A line that only announces what the next ones say.
		heading: regexp.MustCompile(`[:\[{]\s*$|^ERROR in |\d validation errors? for |Failed to compile\.?\s*$`),
		// Outside quotes, a path goes on past a space where capitalised words lead to another separator.
		spacedPath: regexp.MustCompile(`(?:\B/|\b[A-Z]:\\)[^\s:]+(?:(?: [A-Z(][^\s:/\\]*)+[/\\][^\s:]*)+`),
		noise: regexp.MustCompile(strings.Join([]string{
			`\b[a-z][a-z+]*://[^\s"'<>)]+`,
			// A path in quotes may have spaces.
			`"(?:~|[A-Za-z]:)?[/\\][^"\n]*[/\\][^"\n]*"|'(?:~|[A-Za-z]:)?[/\\][^'\n]*[/\\][^'\n]*'`,
			`\B'[^'\s][^'\n]*/[^'\n]* [^'\n]*\.\w+'|\B"[^"\s][^"\n]*/[^"\n]* [^"\n]*\.\w+"`,
			`\$\{?\w+\}?/[^\s"':]*|%\w+%\\[^\s"':]*|\barn:aws[^\s"']+|\bcommit [[:xdigit:]]{7,}\b`,
			`\b[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}\b`,
			`(?i:\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b)`,
			`\b\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d(?::\d\d)?[.,\d]*(?:Z|[+-]\d\d:?\d\d)?`,
			`\b\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?\b|\[[\da-f]*:[\da-f:]+\](?::\d+)?`,
			`\b(?:[23][\da-f]{3}|f[cd][\da-f]{2}|fe80)(?::[\da-f]{1,4})*::[\da-f:]*|\b(?:[\da-f]{1,4}:){7}[\da-f:]+`,
			`["'][^"'\n/]+\.(?:xlsx?|csv|tsv|pdf|docx?|pptx?|parquet|ipynb)["']`,
			// A failed command's secret arguments, and the data that Pydantic refused.
			`--(?:password|token|secret|api-key)(?:["'], ["'][^"']*| [^\s-]\S*)|, input_value=.*`,
			`\b[\w.-]+\.(?:internal|corp|lan|intranet|(?:svc\.)?cluster\.local)\b(?::\d+)?`,
			`(?i:\b(?:line|column|pid|goroutine|id)[ :=#]+\d+\b)|:\d{6,}\b`,
		}, "|")),
		word: regexp.MustCompile(`(?:\b[A-Za-z]:\\)?[\pL\pN_@~./\\+-]+(?::\d+\b){0,2}(?:\(\d+,\d+\))?`),
		id: regexp.MustCompile(`^\+?(0x[[:xdigit:]]{9,}|[[:xdigit:]-]{12,}|\d{6,}|` +
			`[a-z]+[_-]([[:xdigit:]]{8,}|[[:alnum:]]{14,})|[[:alnum:]_-]{24,}|[a-z-]+-[[:alnum:]]{8,10}-[[:alnum:]]{5})$`),
		prefixedID: regexp.MustCompile(`^[a-z]{2,5}_([[:alnum:]]{14,})$`),
		// Only the words before it tell a host under any other domain from code such as config.dev.
		namedHost: regexp.MustCompile(`(?i)\b(?:ENOTFOUND|EAI_AGAIN|lookup|host ?name|host|server at|connect(?:ing|ion)? to|valid for|DNS)` +
			`[\s:=("']+([a-z\d-]+(?:\.[a-z\d-]+)+)\b`),
		// Names such as socket.io and java.net are no hosts.
		host:       regexp.MustCompile(`^([a-z\d-]+\.)+(com|[a-z\d-]+\.(net|org|io|cloud|local|co\.[a-z]{2}))$`),
		sourceFile: regexp.MustCompile(`\.(go|py|pyi|rs|[cm]?[jt]sx?|vue|svelte|c|cc|cpp|h|hpp|java|kt|rb|php|cs|swift|sh|css|html)$`),
		leftovers:  regexp.MustCompile("\"\"|''|``|\\B\\( *\\)|\\B\\[ *\\](?: |$)|^(?:E )?[\\s:,-]*|[\\s:,=-]+$"),
	}
})

const tracebackStart = "Traceback (most recent call"

func isPythonTraceback(text string) bool { return strings.Contains(text, tracebackStart) }

// gist picks from a tool's output the line that says what went wrong. A text
// with no such line, such as code, is kept whole but for stack frames.
func gist(text string) string {
	patterns := queryWording()
	if len(text) > maxText { // errors stand near the start or the end
		text = text[:maxText/2] + "\n" + text[len(text)-maxText/2:]
	}
	lines := slices.DeleteFunc(strings.Split(text, "\n"), patterns.frame.MatchString)
	order := slices.All(lines)
	if isPythonTraceback(text) {
		last := text[strings.LastIndex(text, tracebackStart):]
		if at := patterns.raised.FindStringIndex(last); at != nil {
			return withDetails(strings.Split(last[at[0]:], "\n"))
		}
		order = slices.Backward(lines)
	}
	for _, sign := range []*regexp.Regexp{patterns.verdict, patterns.placed} {
		for i, line := range order {
			if sign.MatchString(line) {
				return withDetails(lines[i:])
			}
		}
	}
	if len(lines) == 0 {
		return text
	}
	return strings.Join(lines, "\n")
}

// withDetails returns the first of some lines and, if that is only a heading, the paragraph below it.
func withDetails(lines []string) string {
	const maxDetails = 10
	if !queryWording().heading.MatchString(lines[0]) {
		return lines[0]
	}
	details := strings.TrimSpace(strings.Join(lines[1:min(len(lines), 1+maxDetails)], "\n"))
	for _, end := range []string{"\n\n", "\n\r\n", "\nstack backtrace:"} {
		details, _, _ = strings.Cut(details, end)
	}
	return lines[0] + "\n" + details
}

// Scrub removes from a text what is peculiar to this machine, this run or this
// company: paths, addresses, ids, keys and the names of private packages.
func (p *Project) Scrub(text string) string {
	patterns := queryWording()
	text = p.Conceal(patterns.spacedPath.ReplaceAllString(text, ""))
	text = patterns.noise.ReplaceAllString(text, "")
	hosts := captures(patterns.namedHost, text)
	text = patterns.word.ReplaceAllStringFunc(text, func(word string) string {
		word = strings.TrimRight(word, ".") // the end of a sentence
		if p.isLocalPath(word) || isID(word) || patterns.host.MatchString(word) || slices.Contains(hosts, word) {
			return ""
		}
		return word
	})
	text = patterns.leftovers.ReplaceAllString(prose.Line(text, maxText), "")
	text = strings.NewReplacer(" :", ":", " ,", ",").Replace(text)
	return strings.TrimSuffix(prose.Line(text, maxQuery), "…")
}

// Conceal removes only what no query should hold, whoever wrote it: keys, paths
// in the workspace or the home folder, and the names of private packages.
func (p *Project) Conceal(text string) string {
	home, _ := os.UserHomeDir()
	for _, dir := range []string{p.root, home} {
		if len(dir) > 1 {
			text = regexp.MustCompile(regexp.QuoteMeta(dir)+`\b[^\s"')]*`).ReplaceAllString(text, "")
		}
	}
	text = strings.ReplaceAll(secret.Scrub(text), secret.Redacted, "")
	private := p.privateNames()
	var out strings.Builder
	end := 0
	for _, at := range queryWording().word.FindAllStringIndex(text, -1) {
		word, after := text[at[0]:at[1]], text[at[1]:]
		marked := strings.HasPrefix(after, "::") || at[0] > 0 && strings.ContainsAny(text[at[0]-1:at[0]], "\"'`")
		if p.namesPrivatePackage(word, marked, private) {
			out.WriteString(text[end:at[0]])
			end = len(text) - len(strings.TrimPrefix(after, "::"))
		}
	}
	return out.String() + text[end:]
}

// privateNames holds, in lower case, each way in which code writes the name of a private package.
func (p *Project) privateNames() map[string]bool {
	private := map[string]bool{}
	for _, pkg := range p.Packages {
		if pkg.Public {
			continue
		}
		private[strings.ToLower(pkg.Name)] = true
		switch pkg.Ecosystem {
		case Go:
			private[goPackageName(pkg.Name)] = true
		case NPM:
			if scope, _, scoped := strings.Cut(pkg.Name, "/"); scoped {
				private[scope] = true
			}
		default:
			for _, name := range p.moduleNames(pkg) {
				private[name] = true
			}
		}
	}
	// A patched copy of a public package, as Yarn makes of TypeScript, has no name to hide.
	for _, pkg := range p.Packages {
		if pkg.Public {
			delete(private, strings.ToLower(pkg.Name))
		}
	}
	return private
}

// namesPrivatePackage reports whether a word is a private package or something
// in one. A short, plain name such as "core" is an ordinary word too, and counts
// only where it is marked as a name: by quotes, or by what follows it.
func (p *Project) namesPrivatePackage(word string, marked bool, private map[string]bool) bool {
	const shortName = 8
	word = strings.TrimRight(word, ".")
	if _, inModules, ok := strings.Cut(word, "node_modules/"); ok {
		word = inModules
	}
	if strings.Contains(word, "/") && p.isPrivatePath(word) {
		return true
	}
	word = strings.ToLower(word)
	for i, c := range word {
		if i > 0 && strings.ContainsRune("./@", c) && private[word[:i]] {
			return true
		}
	}
	return private[word] && (marked || len(word) >= shortName || strings.ContainsAny(word, "-_@/"))
}

// isLocalPath tells a file's path or place from an import path, a media type or a name such as Node.js.
func (p *Project) isLocalPath(word string) bool {
	if strings.Trim(word, `./\~`) == "" {
		return false
	}
	path := word
	if at := strings.IndexAny(word[min(2, len(word)):], ":("); at >= 0 { // past a drive's colon
		path = word[:at+2]
	}
	isSource := queryWording().sourceFile.MatchString(path)
	if !strings.ContainsAny(path, `/\`) {
		hasPlace := path != word && strings.Contains(path, ".")
		return hasPlace || isSource && !strings.HasSuffix(path, ".js") && !strings.Contains(path, ".config.")
	}
	rooted := strings.ContainsAny(path[:1], `/\~.`) || strings.Contains(path, `\`) || strings.HasPrefix(path, "@/")
	if rooted || isSource || path != word {
		return true
	}
	first, _, _ := strings.Cut(path, "/")
	if pkg, ok := p.provider(path, ""); ok {
		return !pkg.Public
	}
	_, err := os.Lstat(p.root + "/" + first)
	namesFile := strings.Contains(path[strings.LastIndex(path, "/"):], ".") && !strings.Contains(first, ".")
	return err == nil || namesFile
}

// isID reports whether a word is an address in memory, a hash or a generated
// id. Error codes such as E0382, TS2345 and 0x80070005 are not.
func isID(word string) bool {
	patterns := queryWording()
	// An id such as cus_NffrFeUfNV2Hib may have few digits, but changes case more often than a name does.
	if match := patterns.prefixedID.FindStringSubmatch(word); match != nil {
		size, lower := len(match[1]), countRunes(match[1], unicode.IsLower)
		if lower > 0 && lower*3 < size*2 {
			return true
		}
	}
	return countRunes(word, unicode.IsDigit) >= 3 && patterns.id.MatchString(word)
}

func countRunes(text string, matches func(rune) bool) (n int) {
	for _, c := range text {
		if matches(c) {
			n++
		}
	}
	return n
}
