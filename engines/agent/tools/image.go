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
	"pillion/engines/httpx"
	"pillion/engines/llm"
	"pillion/workspace"
)

// Looker turns an image file into what the model can take in: the picture, or
// a description of it that heeds the question. With a nil file, path is a URL to
// download.
type Looker func(ctx context.Context, path string, file io.Reader, question string) (Result, error)

// Image returns see_image. It reaches what fs_read_file reaches, pictures that
// exist only in the draft included, and, unless web is nil, what web_fetch does.
func Image(d *workspace.Draft, gate *policy.Gate, web *Web, look Looker) Tool {
	description := "Look at an image file."
	if web != nil {
		description = "Look at an image file or URL."
	}
	return Tool{
		Tool: llm.Tool{
			Name: "see_image", Description: description,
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
				if web == nil {
					return Result{}, errors.New("this takes a file's path, not a URL; the user can attach a URL to their request")
				}
				target, err := httpx.ParseURL(path)
				if err == nil {
					path, err = web.approve(ctx, target)
				}
				if err != nil {
					return Result{}, err
				}
				return look(ctx, path, nil, question)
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
