package langserver

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"pillion/engines/proc"
)

// tsc returns a TypeScript before version 7. It is asked through the tsserver beside it, since tsc
// itself compiles one project, against what was last built of the projects that this one uses.
func tsc() *program {
	return &program{name: "tsc", command: "tsc", compile: runTSServer, unresolved: hasCode(missingScriptModule...)}
}

type tsserverRequest struct {
	Seq       int    `json:"seq"`
	Command   string `json:"command"`
	Arguments object `json:"arguments"`
}

type tsserverResponse struct {
	Type, Message string
	Success       bool
	Body          json.RawMessage
}

func runTSServer(ctx context.Context, c compiler, files []string) (report, error) {
	var r report
	if len(files) == 0 {
		return r, nil
	}
	root := c.place.Root()
	commands := append([]string{"projectInfo"}, tsserverChecks...)
	var opened []object
	var questions []tsserverRequest
	for _, file := range files {
		about := object{"file": filepath.Join(root, file), "projectRootPath": root}
		opened = append(opened, about)
		for _, command := range commands {
			questions = append(questions, tsserverRequest{Command: command, Arguments: about})
		}
	}
	open := tsserverRequest{Command: "updateOpen", Arguments: object{"openFiles": opened}}
	responses, err := c.askOnce(ctx, append([]tsserverRequest{open}, questions...))
	if err != nil {
		return r, err
	}
	for i, answers := range slices.Collect(slices.Chunk(responses[1:], len(commands))) {
		for _, answer := range answers[1:] {
			var diagnostics []tsserverDiagnostic
			if err := json.Unmarshal(answer.Body, &diagnostics); err != nil {
				return r, err
			}
			r.findings = append(r.findings, tsserverErrors(root, files[i], diagnostics)...)
		}
		var project tsserverProject
		if err := json.Unmarshal(answers[0].Body, &project); err != nil {
			return r, err
		}
		r.noteTSConfig(c.tree, files[i], project.ConfigFileName)
	}
	return r, nil
}

// askOnce starts tsserver, returns its responses to some requests in their order, and ends it.
func (c compiler) askOnce(ctx context.Context, requests []tsserverRequest) ([]tsserverResponse, error) {
	var input bytes.Buffer
	for i, request := range requests {
		request.Seq = i + 1
		if err := json.NewEncoder(&input).Encode(request); err != nil {
			return nil, err
		}
	}
	// Its input stays open until all is answered: at the end of that it exits, and drops what it has yet to write.
	rest, endInput := io.Pipe()
	output, stdout := io.Pipe()
	answered := make(chan []tsserverResponse, 1)
	go func() {
		answered <- readResponses(output, len(requests))
		_ = endInput.Close()
		_, _ = io.Copy(io.Discard, output)
	}()
	stderr := proc.NewCapture(4096)
	argv := []string{tsserverBeside(c.path), "--disableAutomaticTypingAcquisition", "--suppressDiagnosticEvents"}
	code, err := c.place.Run(ctx, Command{Argv: argv, Stdin: io.MultiReader(&input, rest), Stdout: stdout, Stderr: stderr})
	_ = stdout.Close()
	responses := <-answered
	if err != nil {
		return nil, err
	}
	if len(responses) < len(requests) {
		return nil, exitError(code, stderr.Bytes())
	}
	for _, response := range responses {
		if !response.Success {
			return nil, errors.New(response.Message)
		}
	}
	return responses, nil
}

// readResponses returns the first n responses, or fewer if the output ends. Each is one line, among headers and events.
func readResponses(output io.Reader, n int) (responses []tsserverResponse) {
	lines := bufio.NewReader(output)
	for len(responses) < n {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			break
		}
		var response tsserverResponse
		if json.Unmarshal(line, &response) == nil && response.Type == "response" {
			responses = append(responses, response)
		}
	}
	return responses
}

// tsserverBeside returns the path of the tsserver that was installed with a tsc.
func tsserverBeside(tsc string) string {
	if target, err := filepath.EvalSymlinks(tsc); err == nil {
		tsc = target
	}
	dir, name := filepath.Split(tsc)
	return dir + strings.Replace(name, "tsc", "tsserver", 1)
}
