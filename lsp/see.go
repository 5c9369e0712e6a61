package lsp

import (
	"context"
	"errors"
	"strings"

	"pillion/commands"
)

// see describes an image or, with an action, proposes an edit from it. The
// caller holds s.mu.
func (s *server) see(a *request) (any, error) {
	if strings.TrimSpace(a.Image) == "" && a.Action != "alt" {
		return nil, errors.New(`say which image: pillion.see "path", a URL, or "clipboard:"`)
	}
	if a.Action == "" {
		return s.start(a.task("see", a.Image), func(ctx context.Context, e *commands.Env, t *task) (outcome, error) {
			image, _ := findImage(e, a.at.path, a.Image)
			return reading("description ready", commands.See, commands.SeeArgs{Image: image, Prompt: a.Prompt})(ctx, e, t)
		}), nil
	}
	if a.doc == nil || a.Range == nil || a.Action != "text" && a.Action != "alt" {
		return nil, errors.New("an action is text or alt, and needs the uri of an open file and a range")
	}
	if a.Action == "alt" {
		args := commands.AltTextArgs{Path: a.path, Line: a.at.line + 1, Column: a.doc.offset(a.Range.Start) - a.doc.lineStart(a.at.line)}
		return s.start(a.task("see", "Alt text for "+a.Image), func(ctx context.Context, e *commands.Env, _ *task) (outcome, error) {
			return imageEdit(commands.WriteAltText(ctx, e, args))
		}), nil
	}
	c, err := s.commentOf(a)
	if err != nil {
		return nil, err
	}
	args := commands.ImageTextArgs{Path: a.path, Line: a.at.line + 1}
	if c != nil {
		args.Line, args.Comment = c.last+1, c.forProposal(a.doc)
	}
	return s.start(a.task("see", "The text of "+a.Image), func(ctx context.Context, e *commands.Env, _ *task) (outcome, error) {
		args.Image, _ = findImage(e, a.path, a.Image)
		return imageEdit(commands.InsertImageText(ctx, e, args))
	}), nil
}

func imageEdit(result *commands.ImageEditResult, err error) (outcome, error) {
	if result == nil || result.Proposal == nil {
		return outcome{message: "the file already says that"}, err
	}
	return outcome{proposal: result.Proposal.ID}, err
}
