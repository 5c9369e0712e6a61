package cli

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"strings"
	"time"

	"pillion/cmd/internal/exit"
	"pillion/cmd/internal/terminal"
	"pillion/commands/chat"
	"pillion/engines/vision/picture"
	"pillion/workspace"
)

const (
	maxStdinText  = 8 << 20
	maxStdinImage = picture.MaxFileSize
	stdinPatience = 2 * time.Second
)

// gather collects what the user asks from the arguments, stdin and $EDITOR.
func (a *app) gather(ctx context.Context, o *askOptions, words []string, args *chat.AskArgs) (err error) {
	args.Prompt, args.Images = strings.Join(words, " "), o.images
	if o.clipboard {
		args.Images = append(args.Images, "clipboard:")
	}
	if !o.noStdin && !terminal.IsTerminal(a.stdin) {
		data, err := a.readStdin(ctx, o.stdinImage)
		if err != nil {
			return err
		}
		if o.stdinImage || isImage(data) {
			args.Images = append(args.Images, "data:;base64,"+base64.StdEncoding.EncodeToString(data))
		} else if content := workspace.NewContent(data, 0); content.Binary() {
			return exit.Usagef("stdin is neither text nor an image; pass --no-stdin to leave it out")
		} else {
			args.Input = content.Text
		}
	} else if o.stdinImage {
		return exit.Usagef("--stdin-image needs an image piped in")
	}
	if o.editor {
		args.Prompt, err = a.editText("prompt.md", args.Prompt)
		args.Prompt = strings.TrimSpace(args.Prompt)
		o.written = args.Prompt
	}
	return err
}

// isImage trusts only signatures that no text starts with.
func isImage(data []byte) bool {
	format := picture.Sniff(data)
	return format != "" && format != picture.SVG
}

// readStdin reads to the end. A slow writer and a pipe that was only inherited
// look alike, so it waits for both, and says so.
func (a *app) readStdin(ctx context.Context, image bool) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = readLimited(a.stdin, image)
		done <- err
	}()
	slow := time.NewTimer(stdinPatience)
	defer slow.Stop()
	for {
		select {
		case err := <-done:
			return data, err
		case <-slow.C:
			a.say("Waiting for stdin to end; pass --no-stdin if nothing is piped in.")
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func readLimited(r io.Reader, image bool) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxStdinText+1))
	if err != nil {
		return nil, fmt.Errorf("reading stdin: %w; pass --no-stdin to leave it out", err)
	}
	if len(data) <= maxStdinText {
		return data, nil
	}
	if !image && !isImage(data) {
		const advice = "send the part that matters (head, tail, grep), or let the agent search the file"
		return nil, fmt.Errorf("stdin is larger than the limit of %d MiB; %s", maxStdinText>>20, advice)
	}
	rest, err := io.ReadAll(io.LimitReader(r, maxStdinImage-maxStdinText))
	data = append(data, rest...)
	if len(data) > maxStdinImage {
		return nil, fmt.Errorf("the image on stdin is larger than the limit of %d MiB", maxStdinImage>>20)
	}
	return data, err
}
