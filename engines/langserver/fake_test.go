package langserver

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"pillion/engines/lspwire"
)

const fakeFlag = "-fake-language-server"

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == fakeFlag {
		serveFake(os.Args[2])
		return
	}
	os.Exit(m.Run())
}

// fake returns settings under which this test binary serves .x files, in one of the ways of serveFake.
func fake(t testing.TB, manner string) map[string]Server {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return map[string]Server{"x": {Command: self, Args: []string{fakeFlag, manner}}}
}

// serveFake is a language server for the ways of failing that no real one shows on demand. A line with
// BAD is an error and one with ODD a warning. A file with CRASH ends it, and one with HANG is never answered.
// The manner is "pull", "push", "unversioned" or "silent".
func serveFake(manner string) {
	conn := jsonrpc2.NewConn(lspwire.NewTransport(os.Stdin, os.Stdout), jsonrpc2.WithCodec(plainJSON{}))
	texts := map[string]string{}
	conn.Go(context.Background(), func(ctx context.Context, req *jsonrpc2.Request) (any, error) {
		var params struct {
			TextDocument struct {
				URI, Text string
				Version   int
			}
		}
		_ = json.Unmarshal(req.Params(), &params)
		document := params.TextDocument
		switch req.Method() {
		case protocol.MethodInitialize:
			if manner == "silent" {
				hang()
			}
			return object{"capabilities": object{"diagnosticProvider": manner == "pull"}}, nil
		case protocol.MethodTextDocumentDiagnostic:
			return object{"items": fakeDiagnostics(texts[document.URI])}, nil
		case protocol.MethodTextDocumentDidClose:
			return nil, conn.Notify(ctx, protocol.MethodTextDocumentPublishDiagnostics, object{"uri": document.URI})
		case protocol.MethodTextDocumentDidOpen:
			texts[document.URI] = document.Text
			push := object{"uri": document.URI, "diagnostics": fakeDiagnostics(document.Text)}
			if manner == "push" {
				_ = conn.Notify(ctx, protocol.MethodTextDocumentPublishDiagnostics, object{"uri": document.URI, "version": document.Version - 1})
				push["version"] = document.Version
			}
			return nil, conn.Notify(ctx, protocol.MethodTextDocumentPublishDiagnostics, push)
		}
		return nil, nil
	})
	<-conn.Done()
}

// hang reads on, and never answers.
func hang() {
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(0)
}

func fakeDiagnostics(text string) []object {
	if strings.Contains(text, "CRASH") {
		fmt.Fprintln(os.Stderr, "out of memory")
		os.Exit(3)
	}
	if strings.Contains(text, "HANG") {
		hang()
	}
	var found []object
	for i, line := range strings.Split(text, "\n") {
		for word, severity := range map[string]int{"BAD": 1, "ODD": 2} {
			if strings.Contains(line, word) {
				found = append(found, object{"range": lspwire.WholeLines(i, i), "severity": severity, "message": "this is " + word})
			}
		}
	}
	return found
}
