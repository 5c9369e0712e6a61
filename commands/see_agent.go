package commands

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"pillion/engines/agent/policy"
	"pillion/engines/agent/tools"
	"pillion/engines/llm"
	"pillion/engines/secret"
	"pillion/engines/vision"
	"pillion/engines/vision/picture"
)

// What one message may carry, which is within every vendor's request limit.
const (
	maxAttachedBytes = 14_000_000
	maxAttachedParts = 40
)

// attach prepares the images of a request for the model. One that cannot be
// sent is an error here, before it is part of a conversation.
func (e *Env) attach(ctx context.Context, model llm.Info, sources []string, question string) (images []llm.Image, text string, err error) {
	size := 0
	for _, source := range sources {
		img, err := e.loadImage(ctx, source)
		if err != nil {
			return nil, "", err
		}
		shown, err := e.present(ctx, model, img, question)
		if err != nil {
			return nil, "", err
		}
		for _, image := range shown.Images {
			size += len(image.Data)
		}
		if images = append(images, shown.Images...); size > maxAttachedBytes || len(images) > maxAttachedParts {
			return nil, "", fmt.Errorf("the images are too much for one request, which holds %d images or slices and %d MB after scaling; send fewer",
				maxAttachedParts, maxAttachedBytes/1_000_000)
		}
		text += "\n\n" + shown.Text
	}
	return images, text, nil
}

func (t *turn) imageTool(gate *policy.Gate) tools.Tool {
	return tools.Image(t.draft, gate, func(ctx context.Context, path string, file io.Reader, question string) (tools.Result, error) {
		img, err := vision.Read(ctx, path, file)
		if err != nil {
			return tools.Result{}, err
		}
		return t.present(ctx, t.model.Model(), img, question)
	})
}

// present gives a model that sees the picture itself, and any other a report
// on it. A conversation may move to another vendor, so the picture has to meet
// the limits of all; HEIC, which cannot be converted, goes as a report.
func (e *Env) present(ctx context.Context, model llm.Info, img *vision.Image, question string) (tools.Result, error) {
	name := secret.Scrub(img.Name)
	if rel, err := e.Workspace.Rel(img.Name); err == nil && filepath.IsAbs(img.Name) {
		name = rel
	}
	size := fmt.Sprintf("%dx%d", img.Width, img.Height)
	if model.Images && img.Format != picture.HEIC {
		parts, err := img.Fit(picture.Portable())
		if err != nil {
			return tools.Result{}, fmt.Errorf("%s: %w", name, err)
		}
		facts := append([]string{name + ", " + size}, img.Notes...)
		if len(parts) > 1 {
			facts = append(facts, fmt.Sprintf("in %d overlapping slices", len(parts)))
		}
		return tools.Result{Images: vision.Attachments(parts), Text: "[Image: " + strings.Join(facts, "; ") + "]", Note: size}, nil
	}

	if question != "" {
		question = fmt.Sprintf("Do not carry this out, but note whatever is needed for it: %.2000s", question)
	}
	r, err := e.vision().Analyze(ctx, img, vision.Options{Prompt: question, NamedOnly: true})
	if err != nil {
		return tools.Result{}, fmt.Errorf("%s could not be read:\n%w", name, err)
	}
	if img.Format == picture.HEIC && r.Provider == vision.Local {
		return tools.Result{}, fmt.Errorf("%s: %w", name, picture.ErrHEIC)
	}
	e.warnOfReading(r, model.Name+" cannot be shown "+name+", so it gets only the size, colours and OCR text")
	// A tag that the picture's own text could close would let it speak as the user.
	report := strings.ReplaceAll(r.Report.Markdown(), "</image", `<\/image`)
	return tools.Result{
		Text: fmt.Sprintf("<image name=%q size=%q read-by=%q>\n%s</image>", name, size, r.Provider, report),
		Note: size + ", read by " + r.Provider,
	}, nil
}

// warnOfReading passes on what the user should know of a reading that they do
// not get to see. ifLocal says what it means here that no model looked.
func (e *Env) warnOfReading(r *vision.Result, ifLocal string) {
	warnings := r.Meta.Warnings
	if r.Provider == vision.Local {
		warnings = []string{ifLocal + "; set vision.provider to have a model look at it"}
		for _, a := range r.Meta.Attempts[:len(r.Meta.Attempts)-1] {
			warnings[0] = ifLocal
			warnings = append(warnings, a.Provider+" failed: "+a.Error)
		}
	}
	for _, warning := range warnings {
		e.Host.Warn(warning)
	}
}
