package policy

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// readers lists the programs that can be proved to read. Options that write,
// run a program, take a list of files or follow links down a tree are left out,
// and so are programs that load the workspace's own configuration as code or
// reach the network for it (go list, cargo metadata, npm ls).
var readers = sync.OnceValue(func() map[string]reader {
	ends := files("#qvn:c:", "quiet verbose lines= bytes=")
	sum := files("bt", "binary text tag")
	version := exactly("--version")
	return map[string]reader{
		"echo": text, "true": text, "false": text, ":": text, "basename": text, "dirname": text, "tr": text,
		"seq": text, "sleep": text, "uname": text, "whoami": text, "nproc": text,
		"pwd":     exactly("", "-P", "-L"),
		"id":      exactly("", "-u", "-g", "-un"),
		"printf":  printf,
		"date":    date,
		"which":   files("a", ""),
		"type":    files("at", ""),
		"command": func(args []string) ([]string, bool) { return args, len(args) > 1 && args[0] == "-v" },
		"test":    test, "[": test,

		"cat":    files("AbeEnstTuv", "number number-nonblank show-all show-ends show-tabs squeeze-blank"),
		"tac":    files("", ""),
		"rev":    files("", ""),
		"head":   ends,
		"tail":   ends,
		"nl":     files("b:n:s:v:w:", ""),
		"wc":     files("clmwL", "bytes chars lines words max-line-length"),
		"cut":    files("sb:c:d:f:", "complement only-delimited bytes= characters= delimiter= fields= output-delimiter="),
		"paste":  files("sd:", ""),
		"fold":   files("bsw:", ""),
		"expand": files("it:", ""),
		"column": files("txs:c:", ""),
		"comm":   files("123i", ""),
		"cmp":    files("bls", "silent quiet"),
		"sort": files("bdfghiMnrRsuVzck:t:",
			"numeric-sort human-numeric-sort version-sort reverse unique ignore-case stable key= field-separator="),
		"uniq":      uniq,
		"diff":      files("abBiqsuwyU:", "brief unified side-by-side ignore-case ignore-all-space ignore-space-change color"),
		"od":        files("abcdovxA:j:N:t:", ""),
		"hexdump":   files("bcCdovxn:s:", ""),
		"xxd":       xxd,
		"strings":   printable,
		"base64":    files("dw:", "decode"),
		"file":      files("bi", "brief mime mime-type mime-encoding"),
		"md5sum":    sum,
		"sha1sum":   sum,
		"sha256sum": sum,
		"sha512sum": sum,
		"shasum":    files("bta:", ""),
		"cksum":     files("", ""),

		"ls": files("1aAcCdfFgGhiklmnopqrRsStuUvxX",
			"all almost-all classify color directory human-readable recursive reverse group-directories-first full-time sort= time-style="),
		"tree":     files("adfFhiCnpsL:I:P:", "dirsfirst gitignore noreport prune"),
		"du":       files("abchkmsxd:", "all apparent-size human-readable summarize total max-depth= exclude="),
		"stat":     files("tc:", "format= printf="),
		"realpath": files("emqs", ""),
		"readlink": files("efmn", ""),
		"find":     find,

		"grep": grep.reads, "egrep": grep.reads, "fgrep": grep.reads, "rg": ripgrep.reads,
		"sed": scripted("nErsuz", "quiet silent regexp-extended", sedOnlyPrints),
		"awk": scripted("F:v:", "", awkOnlyPrints),
		"jq":  scripted("acCejMnrRsS", "compact-output raw-output raw-input null-input slurp sort-keys exit-status tab", jqOnlyPrints),

		"gofmt": gofmt,
		"go":    exactly("version", "env GOOS", "env GOARCH", "env GOVERSION", "env GOMOD", "env GOROOT", "env GOPATH"),
		"node":  exactly("--version", "-v"), "python": exactly("--version", "-V"), "python3": exactly("--version", "-V"),
		"make": version, "gcc": version, "clang": version, "bash": version,
	}
})

// printable is strings, which takes arguments from any @file among them.
func printable(args []string) ([]string, bool) {
	paths, ok := files("an:", "")(args)
	return paths, ok && !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "@") })
}

// printf refuses -v and %n, with which bash assigns a variable.
func printf(args []string) ([]string, bool) {
	return nil, len(args) > 0 && !strings.HasPrefix(args[0], "-") && !assigningFormat().MatchString(args[0])
}

var assigningFormat = lazyRegexp(`%[^a-zA-Z%]*[hjlLtz]*n`)

// date sets the clock when given an operand that is not a format.
func date(args []string) ([]string, bool) {
	return nil, !slices.ContainsFunc(args, func(arg string) bool {
		return !strings.HasPrefix(arg, "+") && arg != "-u" && arg != "-R" && arg != "-I"
	})
}

// test refuses -v and -R, whose operand bash evaluates.
func test(args []string) ([]string, bool) {
	return args, !slices.Contains(args, "-v") && !slices.Contains(args, "-R")
}

// uniq writes to whatever follows its first operand.
func uniq(args []string) ([]string, bool) {
	p, ok := options{"cdiuf:s:", "count repeated unique ignore-case"}.parse(args)
	return p.operands, ok && (len(p.operands) == 0 || len(p.operands) == 1 && p.operands[0] == args[len(args)-1])
}

// xxd writes to a second operand, and has long options with one dash.
func xxd(args []string) ([]string, bool) {
	for len(args) > 2 && slices.Contains([]string{"-l", "-s", "-c", "-g"}, args[0]) {
		args = args[2:]
	}
	return args, len(args) == 0 || len(args) == 1 && !strings.HasPrefix(args[0], "-")
}

func gofmt(args []string) ([]string, bool) {
	return args, !slices.ContainsFunc(args, func(arg string) bool {
		return strings.HasPrefix(arg, "-") && !slices.Contains([]string{"-l", "-d", "-s", "-e"}, arg)
	})
}

func find(args []string) (paths []string, ok bool) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; arg {
		case "(", ")", "!", "-a", "-and", "-o", "-or", "-not", "-print", "-print0", "-ls", "-prune", "-quit", "-empty",
			"-depth", "-xdev", "-readable", "-writable", "-executable", "-true", "-false", "-newer":
		case "-name", "-iname", "-path", "-ipath", "-wholename", "-regex", "-iregex", "-regextype", "-type", "-maxdepth",
			"-mindepth", "-size", "-mtime", "-mmin", "-perm", "-user", "-group", "-printf":
			i++
		default:
			if strings.HasPrefix(arg, "-") {
				return nil, false
			}
			paths = append(paths, arg)
		}
	}
	return paths, true
}

func sedOnlyPrints(script string) bool { return printingSed().MatchString(script) }

// printingSed matches addresses with p, d, q, = and s///, which leaves out the
// commands and flags that read, write or run. A bracket may not hold the
// delimiter, because seds differ on whether it ends the pattern there.
var printingSed = sync.OnceValue(func() *regexp.Regexp {
	pattern := func(delimiter string) string {
		return `(?:[^\\\[\n` + delimiter + `]|\\.|\[\^?(?:[^^\\\[\]\n` + delimiter + `]|\[:[a-z]+:\])+\])*`
	}
	action := `[pdq=]`
	for _, d := range []string{`/`, `\|`, `#`} {
		action += `|s` + d + pattern(d) + d + `(?:[^\\\n` + d + `]|\\.)*` + d + `[gpiI0-9]*`
	}
	address := `(?:\d+|\$|/` + pattern("/") + `/)`
	command := ` *(?:` + address + `(?:,(?:` + address + `|\+\d+))?)? *!?(?:` + action + `) *`
	return regexp.MustCompile(`^` + command + `(?:;` + command + `)*;?$`)
})

// awkOnlyPrints refuses every word and sign by which awk reaches a file, a
// program or the environment. Before the first brace ">" can only compare.
func awkOnlyPrints(script string) bool {
	_, actions, _ := strings.Cut(script, "{")
	return !strings.Contains(strings.ReplaceAll(actions, ">=", ""), ">") &&
		!reachingAwk().MatchString(strings.ReplaceAll(script, "||", " "))
}

var reachingAwk = lazyRegexp(`[|@]|\\\n|system|getline|extension|ENVIRON|ARG[CV]|SYMTAB`)

func jqOnlyPrints(script string) bool { return !reachingJq().MatchString(script) }

var reachingJq = lazyRegexp(`(^|[^.\w])(env|ENV|import|include|modulemeta)\b`)

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
