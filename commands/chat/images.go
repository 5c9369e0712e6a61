package chat

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"pillion/commands/job"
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
func (t *turn) attach(ctx context.Context) (images []llm.Image, text string, err error) {
	size := 0
	add := func(source string) error {
		img, err := t.LoadImage(ctx, source)
		if err != nil {
			return err
		}
		shown, err := t.present(ctx, t.model.Model(), img, t.args.Prompt)
		if err != nil {
			return err
		}
		total := size
		for _, image := range shown.Images {
			total += len(image.Data)
		}
		if total > maxAttachedBytes || len(images)+len(shown.Images) > maxAttachedParts {
			return fmt.Errorf("the images are too much for one request, which holds %d images or slices and %d MB after scaling; send fewer",
				maxAttachedParts, maxAttachedBytes/1_000_000)
		}
		size, images, text = total, append(images, shown.Images...), text+"\n\n"+shown.Text
		return nil
	}
	for _, source := range t.args.Images {
		if err := add(source); err != nil {
			return nil, "", err
		}
	}
	for _, source := range t.args.Mentioned {
		if err := add(source); err != nil && ctx.Err() == nil {
			text += "\n\n" + t.leftOut(err)
		}
	}
	return images, text, ctx.Err()
}

// leftOut warns of an image that the model does not get, and returns what it is told.
func (e *turn) leftOut(why error) string {
	e.Warn("an image was left out: " + why.Error())
	return fmt.Sprintf("[An image was left out: %v]", why)
}

func (t *turn) imageTool(gate *policy.Gate) tools.Tool {
	return tools.Image(t.draft, gate, t.web, func(ctx context.Context, name string, file io.Reader, question string) (_ tools.Result, err error) {
		var img *vision.Image
		if file == nil {
			img, err = t.LoadImage(ctx, name)
		} else {
			img, err = vision.Read(ctx, name, file)
		}
		if err != nil {
			return tools.Result{}, err
		}
		return t.present(ctx, t.model.Model(), img, question)
	})
}

// describer returns what reports on the images that are already in the
// conversation when it reaches a model that cannot see: a fallback, one chosen
// for a later turn, or one that has refused them. Each is read once in a turn.
func (t *turn) describer() func(context.Context, string, []llm.Image) string {
	var reports sync.Map // by the image's digest
	return func(ctx context.Context, model string, images []llm.Image) string {
		// The slices of a long picture would each give the same warnings.
		env := *t.Env
		env.Host = &warnOnce{Host: t.Host}
		quiet := &turn{Env: &env}
		texts := make([]string, len(images))
		var group errgroup.Group
		group.SetLimit(4)
		for i, image := range images {
			group.Go(func() error {
				read, _ := reports.LoadOrStore(sha256.Sum256(image.Data), sync.OnceValue(func() string {
					img, err := vision.Read(ctx, "the image", bytes.NewReader(image.Data))
					var shown tools.Result
					if err == nil {
						img.Untraced = true
						shown, err = quiet.present(ctx, llm.Info{Name: model}, img, t.args.Prompt)
					}
					if err != nil && ctx.Err() == nil {
						return quiet.leftOut(err)
					}
					return shown.Text
				}))
				texts[i] = read.(func() string)()
				return nil
			})
		}
		_ = group.Wait() // a failure is told in the text
		return strings.Join(texts, "\n\n")
	}
}

// warnOnce is a Host that drops repeated warnings.
type warnOnce struct {
	job.Host
	said sync.Map
}

func (h *warnOnce) Warn(message string) {
	if _, again := h.said.LoadOrStore(message, true); !again {
		h.Host.Warn(message)
	}
}

// present gives a model that sees the picture itself, and any other a report
// on it. A conversation may move to another vendor, so the picture has to meet
// the limits of all; HEIC, which cannot be converted, goes as a report.
func (e *turn) present(ctx context.Context, model llm.Info, img *vision.Image, question string) (tools.Result, error) {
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
		if loss := img.Loss(picture.Portable()); loss != "" {
			facts = append(facts, loss)
			e.Warn(name + ": " + loss)
		}
		if len(parts) > 1 {
			facts = append(facts, fmt.Sprintf("in %d overlapping slices", len(parts)))
		}
		return tools.Result{Images: vision.Attachments(parts), Text: "[Image: " + strings.Join(facts, "; ") + "]", Note: size}, nil
	}

	if question != "" {
		question = fmt.Sprintf("Do not carry this out, but note whatever is needed for it: %.2000s", question)
	}
	r, err := e.Vision().Analyze(ctx, img, vision.Options{Prompt: question, NamedOnly: true})
	if err != nil {
		return tools.Result{}, fmt.Errorf("%s could not be read:\n%w", name, err)
	}
	if img.Format == picture.HEIC && r.Provider == vision.Local {
		return tools.Result{}, fmt.Errorf("%s: %w", name, picture.ErrHEIC)
	}
	e.WarnOfReading(r, model.Name+" cannot be shown "+name+", so it gets only the size, colours and OCR text")
	// A tag that the picture's own text could close would let it speak as the user.
	report := strings.ReplaceAll(r.Report.Markdown(), "</image", `<\/image`)
	return tools.Result{
		Text: fmt.Sprintf("<image name=%q size=%q read-by=%q>\n%s</image>", name, size, r.Provider, report),
		Note: size + ", read by " + r.Provider,
	}, nil
}
