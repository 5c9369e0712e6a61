package langserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"golang.org/x/sync/errgroup"
)

// A barrier asks a server for the errors in some files, in a way that cannot be
// answered from an older text or before the work is done.
type barrier func(ctx context.Context, s *server, files []string) (report, error)

// inFlight is how many files a server is asked about at once.
const inFlight = 16

// check returns the errors in some files of the tree in the place.
func (s *server) check(ctx context.Context, files []string) (report, error) {
	r, err := s.server.barrier(ctx, s, files)
	if err != nil {
		return report{}, s.noteTimeout(err)
	}
	s.timeouts = 0
	return r, nil
}

// diagnostic is the protocol's, in the parts that we use.
type diagnostic struct {
	Range    protocol.Range
	Severity protocol.DiagnosticSeverity
	Code     json.RawMessage // a number or a string
	Source   string
	Message  string
}

// errorsOf returns the diagnostics of a file that are errors.
func (s *server) errorsOf(file string, diagnostics []diagnostic) []finding {
	var findings []finding
	for _, d := range diagnostics {
		if d.Severity > protocol.DiagnosticSeverityError {
			continue
		}
		f := finding{path: file, line: int(d.Range.Start.Line) + 1, column: int(d.Range.Start.Character) + 1}
		f.code = strings.Trim(string(d.Code), `"`)
		if f.code == "" {
			f.code = d.Source
		}
		message, _, _ := strings.Cut(d.Message, "\ninfo: ") // ty's advice
		f.message = strings.TrimSuffix(withoutRoot(s.root, strings.TrimSpace(message)), " (fix available)")
		findings = append(findings, f)
	}
	return findings
}

// withoutRoot makes the paths in a message relative.
func withoutRoot(root, message string) string { return strings.ReplaceAll(message, root+"/", "") }

// askEach gathers the errors of several files.
func askEach(ctx context.Context, files []string, ask func(ctx context.Context, file string) ([]finding, error)) (report, error) {
	found := make([][]finding, len(files))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(inFlight)
	for i, file := range files {
		group.Go(func() (err error) {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			found[i], err = ask(ctx, file)
			return err
		})
	}
	err := group.Wait()
	return report{findings: slices.Concat(found...)}, err
}

func (s *server) pull(ctx context.Context, file string) ([]finding, error) {
	var result struct{ Items []diagnostic }
	err := s.call(ctx, protocol.MethodTextDocumentDiagnostic, s.about(file), &result)
	return s.errorsOf(file, result.Items), err
}

// pullOpened opens files before it pulls, since servers may call any other file clean.
func pullOpened(ctx context.Context, s *server, files []string) (report, error) {
	for _, file := range files {
		s.open(file)
	}
	return askEach(ctx, files, s.pull)
}

// askTypeScript pulls from TypeScript 7, which needs no file to be open.
func askTypeScript(ctx context.Context, s *server, files []string) (report, error) {
	if len(files) > 0 {
		s.open(files[0]) // keeps its project loaded
	}
	r, err := askEach(ctx, files, s.pull)
	for _, file := range r.filesWithErrors() {
		var project struct{ ConfigFilePath string }
		if err == nil && s.call(ctx, "custom/projectInfo", s.about(file), &project) == nil {
			r.noteTSConfig(s.tree, file, project.ConfigFilePath)
		}
	}
	return r, cmp.Or(err, context.Cause(ctx))
}

// awaitPushes opens each file anew, and waits for the errors of that very version.
// Changing an open file would not do: clangd first answers from the old headers.
// A server that turns out to offer pulls is pulled from.
func awaitPushes(ctx context.Context, s *server, files []string) (report, error) {
	var r report
	for batch := range slices.Chunk(files, inFlight) {
		s.closeAll() // each open file holds memory
		if err := s.openAndAwait(ctx, batch, &r); err != nil {
			return r, err
		}
	}
	return r, nil
}

// openAndAwait opens files that are closed, and adds their errors to r.
func (s *server) openAndAwait(ctx context.Context, files []string, r *report) error {
	// Closing a file is often answered by an empty push. This request's answer follows those.
	err := s.call(ctx, "$/pillion/barrier", object{}, nil)
	if _, refused := errors.AsType[*jsonrpc2.Error](err); err != nil && !refused {
		return err
	}
	s.update(func() { clear(s.pushed) })
	versions := map[string]int{}
	for _, file := range files {
		s.open(file)
		versions[file] = s.version
	}
	outstanding := func(file string) bool {
		p, ok := s.pushed[file]
		return !ok || p.Version != nil && *p.Version != versions[file]
	}
	pulls := offers(s.capabilities.DiagnosticProvider)
	err = s.await(ctx, func() bool {
		pulls = pulls || s.pulls
		return pulls || !slices.ContainsFunc(files, outstanding)
	})
	if err != nil {
		return err
	}
	if pulls {
		pulled, err := askEach(ctx, files, s.pull)
		r.findings = append(r.findings, pulled.findings...)
		return err
	}
	pushed := s.pushes()
	for _, file := range files {
		r.findings = append(r.findings, s.errorsOf(file, pushed[file].Diagnostics)...)
		if pushed[file].Version == nil {
			r.skip(file, s.name+" does not say when it has finished with a file")
		}
	}
	return nil
}

// offers reports whether a capability is there.
func offers(capability json.RawMessage) bool {
	return len(capability) > 0 && string(capability) != "null" && string(capability) != "false"
}
