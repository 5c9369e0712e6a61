package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"

	"pillion/engines/agent/policy"
	"pillion/engines/llm"
	"pillion/workspace"
)

// Looker turns an image file into what the model can take in: the picture, or
// a description of it that heeds the question.
type Looker func(ctx context.Context, path string, file io.Reader, question string) (Result, error)

// Image returns see_image. It reaches what fs_read_file reaches, pictures that
// exist only in the draft included, and no URL.
func Image(d *workspace.Draft, gate *policy.Gate, look Looker) Tool {
	return Tool{
		Tool: llm.Tool{
			Name: "see_image", Description: "Look at an image file.",
			Schema: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"},"question":{"type":"string"}},"required":["path"]}`),
		},
		ReadOnly: true,
		Subject:  subjectOf("path"),
		Run: func(ctx context.Context, raw json.RawMessage) (Result, error) {
			args := readArguments(raw)
			path, question := args.required("path"), args.optional("question")
			if args.err != nil {
				return Result{}, args.err
			}
			if strings.Contains(path, "://") {
				return Result{}, errors.New("this takes a file's path, not a URL; the user can attach a URL to their request")
			}
			d, path, err := fileTools{draft: d, gate: gate}.reach(ctx, path)
			if err != nil {
				return Result{}, err
			}
			f, err := d.Read(path)
			if err == nil {
				return look(ctx, f.Path, bytes.NewReader(f.Bytes()), question)
			}
			if !errors.Is(err, workspace.ErrTooLarge) {
				return Result{}, err
			}
			// A photo may be larger than any file that can be edited.
			rel, err := d.Workspace().Rel(path)
			if err != nil {
				return Result{}, err
			}
			file, err := os.OpenInRoot(d.Workspace().Root(), rel)
			if err != nil {
				return Result{}, err
			}
			defer file.Close()
			return look(ctx, rel, file, question)
		},
	}
}
