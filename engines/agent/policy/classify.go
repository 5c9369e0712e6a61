package policy

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pillion/workspace"
)

// Verdict is what a command's syntax tree proves. Exactly one of ReadOnly,
// Opaque and a non-empty Prefixes holds.
type Verdict struct {
	// ReadOnly means that the command only reads, and only in the workspace.
	ReadOnly bool
	// Opaque means that its first words do not say what it does: it expands a
	// variable, redirects into a file, names a path outside the workspace or
	// hands code to an interpreter, for example.
	Opaque bool
	// Prefixes name its parts that are not proved to be reads, such as
	// "go test", and Reads those that are.
	Prefixes, Reads []string
	// Searched lists the folders, relative to the root, whose files it reads
	// without naming them. It is a read only where no secret is left in them.
	Searched []string
	// Git means that it runs git, which needs the repository's settings.
	Git bool
}

// Classify judges a shell command that starts in the workspace's root. It works
// from lists of what is known to be harmless, so unknown syntax, programs and
// options never pass. What passes means the same to bash and to a POSIX shell.
func Classify(text string, scope Scope) Verdict {
	// The parser drops these two where a shell keeps or stops at them. It also
	// joins continued lines otherwise, in comments and after a dollar sign.
	if strings.ContainsAny(text, "\r\x00") || strings.Contains(text, "\\\n") {
		return Verdict{Opaque: true}
	}
	file, err := syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(text), "")
	if err != nil {
		return Verdict{Opaque: true}
	}
	c := classifier{Scope: scope}
	c.list(file.Stmts, []string{scope.Root})
	// Git's settings may hold a token, and cannot be both hidden and used.
	if c.verdict.Opaque || c.verdict.Git && c.searchesRepository {
		return Verdict{Opaque: true}
	}
	c.verdict.ReadOnly = len(c.verdict.Prefixes) == 0
	return c.verdict
}

// A classifier walks a tree with the folders that the shell may be in: a cd can
// fail or be skipped, so there may be several.
type classifier struct {
	Scope
	verdict Verdict
	// piped is the most that later programs do to the output of the command in hand.
	piped filter
	// searchesRepository says that a search could come upon git's settings.
	searchesRepository bool
}

// maxFolders bounds that set, which every cd can double.
const maxFolders = 16

func (c *classifier) require(proved bool) {
	if !proved {
		c.verdict.Opaque = true
	}
}

// list returns the folders that the shell may be in after the statements.
func (c *classifier) list(stmts []*syntax.Stmt, dirs []string) []string {
	for _, s := range stmts {
		_, dirs = c.stmt(s, dirs)
	}
	return dirs
}

// stmt returns the folders that the shell may be in if s succeeds, and whatever
// comes of it.
func (c *classifier) stmt(s *syntax.Stmt, dirs []string) (succeeded, after []string) {
	c.require(!s.Background && !s.Coprocess && len(dirs) <= maxFolders)
	if c.verdict.Opaque {
		return nil, nil
	}
	for _, r := range s.Redirs {
		c.redirect(r, dirs)
	}
	succeeded, after = c.command(s.Cmd, dirs)
	if s.Negated {
		return after, after
	}
	return succeeded, after
}

func (c *classifier) command(cmd syntax.Command, dirs []string) (succeeded, after []string) {
	switch cmd := cmd.(type) {
	case *syntax.CallExpr:
		for _, dir := range dirs {
			succeeded = union(succeeded, c.call(cmd, dir))
		}
		return succeeded, union(dirs, succeeded...)
	case *syntax.BinaryCmd:
		outer := c.piped
		if cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll {
			c.piped = max(outer, c.filterOf(cmd.Y))
		}
		left, afterLeft := c.stmt(cmd.X, dirs)
		c.piped = outer
		if cmd.Op == syntax.AndStmt {
			succeeded, after = c.stmt(cmd.Y, left)
			return succeeded, union(afterLeft, after...)
		}
		_, dirs = c.stmt(cmd.Y, afterLeft)
	case *syntax.Subshell:
		c.list(cmd.Stmts, dirs)
	case *syntax.Block:
		dirs = c.list(cmd.Stmts, dirs)
	case *syntax.IfClause:
		for ; cmd != nil; cmd = cmd.Else {
			dirs = c.list(cmd.Then, c.list(cmd.Cond, dirs))
		}
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			_, dirs = c.stmt(cmd.Stmt, dirs)
		}
	default:
		c.require(false)
	}
	return dirs, dirs
}

func (c *classifier) redirect(r *syntax.Redirect, dirs []string) {
	c.require(r.N == nil || slices.Contains([]string{"0", "1", "2"}, r.N.Value))
	switch r.Op {
	case syntax.DplOut:
		c.require(r.Word.Lit() == "1" || r.Word.Lit() == "2")
	case syntax.RdrOut, syntax.AppOut:
		c.require(r.Word.Lit() == "/dev/null")
	case syntax.RdrIn:
		for _, dir := range dirs {
			paths, ok := c.expand(dir, r.Word)
			c.require(ok && c.readable(dir, paths...))
		}
	default:
		c.require(false)
	}
}

// call judges one simple command, and returns the folder it leaves the shell in.
func (c *classifier) call(call *syntax.CallExpr, dir string) string {
	for _, a := range call.Assigns {
		c.require(harmless(a))
	}
	args, ok := c.expand(dir, call.Args...)
	if !ok || len(args) == 0 {
		c.require(false)
		return dir
	}
	if args[0] == "cd" {
		to, ok := c.enter(dir, args[1:])
		c.require(ok)
		return to
	}
	if len(args) > 2 && args[0] == "timeout" && strings.Trim(args[1], "0123456789.sm") == "" {
		args = args[2:]
	}
	prefix, hasPrefix := prefixOf(args)
	if paths, ok := c.reads(args); ok {
		c.require(c.readable(dir, paths...))
		if c.staysInside(args, dir, paths) {
			c.verdict.Reads = union(c.verdict.Reads, prefix)
			c.noteSearch(args, dir)
			return dir
		}
	}
	c.require(hasPrefix && c.readable(dir, mayBePaths(args[1:])...))
	c.verdict.Prefixes = union(c.verdict.Prefixes, prefix)
	return dir
}

// staysInside reports whether a command that reads paths reads nothing else
// that the model may not see.
func (c *classifier) staysInside(args []string, dir string, paths []string) bool {
	if args[0] == "git" {
		own, plain := c.repository(dir)
		c.require(plain)
		return own
	}
	// Given a folder, these two follow the links in it.
	follows := args[0] == "diff" || args[0] == "gofmt"
	return !slices.ContainsFunc(paths, func(p string) bool {
		// In a mirror, a way up from a linked folder or in through another name for
		// the root ends in the real tree, where the secret files are.
		roundabout := strings.Contains(p, "..") || !workspace.Within(c.Root, absolute(dir, p))
		return (follows || roundabout) && isDir(absolute(dir, p))
	})
}

// reads reports whether args only read, and which paths.
func (c *classifier) reads(args []string) (paths []string, ok bool) {
	// PATH may lead into the workspace, where the model can write a program.
	if slices.ContainsFunc(c.Staged, func(staged string) bool { return programName(path.Base(staged)) == args[0] }) {
		return nil, false
	}
	for _, listed := range c.ReadOnly {
		if words := strings.Fields(listed); len(words) > 0 && len(words) <= len(args) && slices.Equal(words, args[:len(words)]) {
			return mayBePaths(args[len(words):]), true
		}
	}
	if args[0] == "git" {
		return git(args[1:], c.piped)
	}
	if read := readers()[args[0]]; read != nil {
		return read(args[1:])
	}
	return nil, false
}

// programName is the name by which a shell finds the file.
func programName(file string) string {
	switch ext := filepath.Ext(file); strings.ToLower(ext) {
	case ".exe", ".bat", ".cmd", ".com":
		return strings.TrimSuffix(file, ext)
	}
	return file
}

// mayBePaths returns what could be a path among an unknown program's arguments.
func mayBePaths(args []string) []string {
	var paths []string
	for _, arg := range args {
		paths = append(paths, arg)
		if _, value, ok := strings.Cut(arg, "="); ok {
			paths = append(paths, value)
		} else if len(arg) > 2 && arg[0] == '-' {
			paths = append(paths, arg[2:])
		}
	}
	return paths
}

// harmless reports whether an assignment only changes how output looks or what
// is built: no value of it can name a program to run or a file to load.
func harmless(a *syntax.Assign) bool {
	if a.Name == nil || a.Index != nil || a.Array != nil {
		return false
	}
	value := ""
	if a.Value != nil {
		value = a.Value.Lit()
		if value == "" || strings.ContainsAny(value, `/\~`) {
			return false
		}
	}
	switch a.Name.Value {
	case "NO_COLOR", "FORCE_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "CARGO_TERM_COLOR", "TERM", "COLUMNS", "LINES",
		"LANG", "LANGUAGE", "LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_MESSAGES", "TZ", "CI",
		"CGO_ENABLED", "GOOS", "GOARCH", "GOMAXPROCS", "RUST_BACKTRACE", "RUST_LOG", "NODE_ENV",
		"PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE":
		return true
	case "PAGER", "GIT_PAGER":
		return value == "cat" || value == ""
	}
	return false
}

func union(set []string, more ...string) []string {
	set = slices.Clip(set)
	for _, s := range more {
		if !slices.Contains(set, s) {
			set = append(set, s)
		}
	}
	return set
}
