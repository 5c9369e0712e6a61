package chat

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"pillion/commands/sight"
	"pillion/engines/agent/event"
	"pillion/engines/agent/policy"
	"pillion/engines/agent/tools"
	"pillion/engines/llm"
	"pillion/engines/prose"
	"pillion/engines/secret"
	"pillion/engines/vision"
	"pillion/engines/vision/picture"
)

// What one message may carry, which is within every vendor's request limit.
const (
	maxAttachedBytes = 14_000_000
	maxAttachedParts = 40
)

// addImages adds the pictures of a request. One that was attached and cannot be sent is an
// error here, before it is part of a conversation. One that the prompt only names may be
// about the file and not the picture, or may be yet to be made, so it is left out.
func (t *turn) addImages(ctx context.Context, b *brief, a AskArgs) error {
	var sources []string
	named := t.namesOf(ctx, a)
	for _, name := range slices.Concat(a.Images, slices.DeleteFunc(named.Attach, isNoPicture)) {
		source, _ := t.FindImage(a.Place.Path, name)
		sources = append(sources, source)
		if err := t.addImage(ctx, b, source, a.Prompt); err != nil {
			return err
		}
	}
	for _, name := range ImagesIn(named.Prompt) {
		source, found := t.findNamedImage(ctx, a, name)
		if !found || slices.Contains(sources, source) {
			continue
		}
		sources = append(sources, source)
		err := t.addImage(ctx, b, source, a.Prompt)
		if err != nil && source == vision.Clipboard {
			return err
		}
		if err != nil && ctx.Err() == nil {
			b.imageNotes += "\n\n" + t.leftOut(err)
		}
	}
	canBuild := !a.readOnly() && t.agent.Model().Tools && bool(t.Config.BuiltinTools.Filesystem)
	if len(sources) > 0 && canBuild && !t.isOutside() {
		b.imageNotes += t.eyes.Advice()
	}
	return ctx.Err()
}

// findNamedImage finds a picture that the prompt names. After an @ it is looked for in every folder,
// and the user is told if it is in none.
func (t *turn) findNamedImage(ctx context.Context, a AskArgs, name string) (source string, found bool) {
	name, asked := strings.CutPrefix(name, "@")
	source, found = t.FindImage(a.Place.Path, name)
	if found || !asked {
		return source, found
	}
	path, err := t.onlyPathEndingIn(ctx, name)
	if err == nil {
		return t.FindImage("", path)
	}
	if (mention{name: name}).isPicture() { // of another, addAttachments tells
		t.Warn(fmt.Sprintf("@%s was not attached: %v", name, err))
	}
	return "", false
}

func isNoPicture(name string) bool { return !vision.IsImagePath(name) && name != vision.Clipboard }

func (t *turn) addImage(ctx context.Context, b *brief, source, question string) error {
	img, err := t.LoadImage(ctx, source)
	if err != nil {
		return err
	}
	shown, err := t.present(ctx, t.agent.Model(), img, question)
	if err != nil {
		return err
	}
	images, size := slices.Concat(b.images, shown.Images), 0
	for _, image := range images {
		size += len(image.Data)
	}
	if size > maxAttachedBytes || len(images) > maxAttachedParts {
		return fmt.Errorf("the images are too much for one request, which holds %d images or slices and %d MB after scaling; send fewer",
			maxAttachedParts, maxAttachedBytes/1_000_000)
	}
	t.eyes.NoteAttached(img, shown.Images)
	b.images = images
	b.imageNotes += "\n\n" + shown.Text
	b.attach(event.Image, prose.Line(filepath.Base(secret.Scrub(img.Name)), 60))
	return nil
}

// leftOut warns of an image that the model does not get, and returns what it is told.
func (t *turn) leftOut(why error) string {
	t.Warn("an image was left out: " + why.Error())
	return fmt.Sprintf("[An image was left out: %v]", why)
}

func (t *turn) imageTool(gate *policy.Gate) tools.Tool {
	return tools.Image(t.viewer, gate, t.web, t.eyes)
}

// newEyes returns what carries out see_image on the turn's draft.
func (t *turn) newEyes() *sight.Eyes {
	return &sight.Eyes{
		Env: t.Env, Draft: t.draft, Shell: t.Shell, Attached: &t.conversation.attached,
		Present: func(ctx context.Context, img *vision.Image, question string) (tools.Result, error) {
			return t.present(ctx, t.agent.Model(), img, question)
		},
	}
}

// describer returns what reports on the images that are already in the
// conversation when it reaches a model that cannot see: a fallback, one chosen
// for a later turn, or one that has refused them. Each is read once in a turn.
func (t *turn) describer() func(context.Context, string, []llm.Image) string {
	var reports sync.Map // by the image's digest
	return func(ctx context.Context, model string, images []llm.Image) string {
		// The slices of a long picture would each give the same warnings.
		quiet := &turn{Env: t.WithSink(warningOnce(t.Emit))}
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

// warningOnce returns a sink that drops repeated warnings.
func warningOnce(emit event.Sink) event.Sink {
	var said sync.Map
	return func(data event.Data) {
		if warning, ok := data.(event.Warning); ok {
			if _, again := said.LoadOrStore(warning, true); again {
				return
			}
		}
		emit(data)
	}
}

// present gives a model that sees the picture itself, and any other a report
// on it. A conversation may move to another vendor, so the picture has to meet
// the limits of all; HEIC, which cannot be converted, goes as a report.
func (t *turn) present(ctx context.Context, model llm.Info, img *vision.Image, question string) (tools.Result, error) {
	name := sight.Name(t.Workspace, img)
	size := fmt.Sprintf("%dx%d", img.Width, img.Height)
	if model.Images && img.Format != picture.HEIC {
		parts, err := img.Fit(picture.Portable())
		if err != nil {
			return tools.Result{}, fmt.Errorf("%s: %w", name, err)
		}
		facts := append([]string{name + ", " + size}, img.Notes...)
		if loss := img.Loss(picture.Portable()); loss != "" {
			facts = append(facts, loss)
			t.Warn(name + ": " + loss)
		}
		if len(parts) > 1 {
			facts = append(facts, fmt.Sprintf("in %d overlapping slices", len(parts)))
		}
		return tools.Result{Images: vision.Attachments(parts), Text: "[Image: " + strings.Join(facts, "; ") + "]", Note: size}, nil
	}

	if question != "" {
		question = fmt.Sprintf("Do not carry this out, but note whatever is needed for it: %.2000s", question)
	}
	r, err := t.Vision().Analyze(ctx, img, vision.Options{Prompt: question, NamedOnly: true})
	if err != nil {
		return tools.Result{}, fmt.Errorf("%s could not be read:\n%w", name, err)
	}
	if img.Format == picture.HEIC && r.Provider == vision.Local {
		return tools.Result{}, fmt.Errorf("%s: %w", name, picture.ErrHEIC)
	}
	t.WarnOfReading(r, model.Name+" cannot be shown "+name+", so it gets only the size, colours and OCR text")
	// A tag that the picture's own text could close would let it speak as the user.
	report := strings.ReplaceAll(r.Report.Markdown(), "</image", `<\/image`)
	return tools.Result{
		Text: fmt.Sprintf("<image name=%q size=%q read-by=%q>\n%s</image>", name, size, r.Provider, report),
		Note: size + ", read by " + r.Provider,
	}, nil
}
