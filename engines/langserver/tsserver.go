package langserver

import (
	"context"
	"fmt"

	"go.lsp.dev/protocol"
)

// askTSServer uses the requests of tsserver itself, since typescript-language-server has no pull.
func askTSServer(ctx context.Context, s *server, files []string) (report, error) {
	for _, file := range files {
		s.open(file) // a closed file that no tsconfig.json includes is in no project
	}
	if err := s.reloadTSServer(ctx); err != nil {
		return report{}, err
	}
	r, err := askEach(ctx, files, func(ctx context.Context, file string) ([]finding, error) {
		var findings []finding
		for _, command := range tsserverChecks {
			var result struct{ Body []tsserverDiagnostic }
			if err := s.callTSServer(ctx, command, object{"file": s.abs(file)}, &result); err != nil {
				return nil, err
			}
			findings = append(findings, tsserverErrors(s.root, file, result.Body)...)
		}
		return findings, nil
	})
	if err != nil {
		return r, err
	}
	for _, file := range r.filesWithErrors() {
		var project struct{ Body tsserverProject }
		if err := s.callTSServer(ctx, "projectInfo", object{"file": s.abs(file)}, &project); err != nil {
			return r, err
		}
		r.noteTSConfig(s.tree, file, project.Body.ConfigFileName)
	}
	return r, nil
}

// tsserverProject is the answer to projectInfo.
type tsserverProject struct{ ConfigFileName string }

// tsserverChecks are the requests that together give the errors of a file.
var tsserverChecks = []string{"syntacticDiagnosticsSync", "semanticDiagnosticsSync"}

type tsserverDiagnostic struct {
	Start          struct{ Line, Offset int }
	Text, Category string
	Code           int
}

// tsserverErrors returns the diagnostics of a file that are errors.
func tsserverErrors(root, file string, diagnostics []tsserverDiagnostic) (findings []finding) {
	for _, d := range diagnostics {
		if d.Category == "error" {
			findings = append(findings, finding{file, d.Start.Line, d.Start.Offset, fmt.Sprint(d.Code), withoutRoot(root, d.Text)})
		}
	}
	return findings
}

// reloadTSServer has tsserver see files that came or went, which its own watcher would report only later.
func (s *server) reloadTSServer(ctx context.Context) error {
	if !s.reload || !s.server.needsReload {
		return nil
	}
	err := s.callTSServer(ctx, "reloadProjects", object{}, nil)
	s.reload = err != nil
	return err
}

func (s *server) callTSServer(ctx context.Context, command string, args object, result any) error {
	params := object{"command": "typescript.tsserverRequest", "arguments": []any{command, args, object{"executionTarget": 0}}}
	return s.call(ctx, protocol.MethodWorkspaceExecuteCommand, params, result)
}
