package lsp

import (
	"context"
	"errors"
	"strings"

	"pillion/commands"
	"pillion/commands/project"
)

// The commands on images. Each is called with s.mu held.

var errNoImage = errors.New(`say which image: a path, a URL, or "clipboard:"`)

func (s *server) see(a *request) (any, error) {
	if strings.TrimSpace(a.Image) == "" {
		return nil, errNoImage
	}
	return s.start(a.task("see", a.Image), func(ctx context.Context, e *project.Env, t *task) (outcome, error) {
		image, _ := findImage(e, a.at.path, a.Image)
		return reading("description ready", commands.See, commands.SeeArgs{Image: image, Prompt: a.Prompt})(ctx, e, t)
	}), nil
}

func (s *server) insertImageText(a *request) (any, error) {
	if strings.TrimSpace(a.Image) == "" {
		return nil, errNoImage
	}
	c, err := s.commentOf(a)
	if err != nil {
		return nil, err
	}
	if s.documents[a.at.path] == nil {
		return nil, errors.New("open the file that the text is for")
	}
	args := commands.ImageTextArgs{Path: a.at.path, Line: a.at.line + 1}
	if c != nil {
		args.Line, args.Comment = c.last+1, c.forProposal(a.doc)
	}
	return s.start(a.task("see", "The text of "+a.Image), func(ctx context.Context, e *project.Env, _ *task) (outcome, error) {
		args.Image, _ = findImage(e, args.Path, a.Image)
		return imageEdit(commands.InsertImageText(ctx, e, args))
	}), nil
}

func (s *server) writeAltText(a *request) (any, error) {
	if a.doc == nil || a.Range == nil {
		return nil, errors.New("pick this action on an image in a Markdown or HTML file")
	}
	start, _ := a.doc.Span(*a.Range)
	line := a.doc.LineAt(start)
	args := commands.AltTextArgs{Path: a.path, Line: line + 1, Column: start - a.doc.LineStart(line)}
	return s.start(a.task("see", "Write alt text"), func(ctx context.Context, e *project.Env, _ *task) (outcome, error) {
		return imageEdit(commands.WriteAltText(ctx, e, args))
	}), nil
}

func imageEdit(result *commands.ImageEditResult, err error) (outcome, error) {
	if result == nil || result.Proposal == nil {
		return outcome{message: "the file already says that"}, err
	}
	return outcome{proposal: result.Proposal.ID}, err
}
