// Package sight carries out the agent's see_image. It shows the model pictures, and
// pages as they are with its edits, and gives a proposal pictures of those pages.
package sight

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"pillion/commands/project"
	"pillion/engines/agent/tools"
	"pillion/engines/browser"
	"pillion/engines/httpx"
	"pillion/engines/llm"
	"pillion/engines/secret"
	"pillion/engines/shell"
	"pillion/engines/vision"
	"pillion/engines/vision/picture"
	"pillion/workspace"
)

// Eyes are those of one turn's model. They implement tools.Eyes, and are safe for concurrent use.
type Eyes struct {
	Env   *project.Env
	Draft *workspace.Draft
	Shell *shell.Shell // the conversation's; may be nil
	// Attached holds, by name, the *vision.Image of each picture that the user attached
	// from outside the workspace. It lasts for the conversation.
	Attached *sync.Map
	// Present gives a model that sees the picture, and any other a report on it.
	Present func(ctx context.Context, img *vision.Image, question string) (tools.Result, error)

	mu sync.Mutex
	// inRequest holds the digests of the pictures that came with the user's message.
	inRequest map[[sha256.Size]byte]bool
	pages     []pageLook // oldest first
}

// Name returns what a model calls an image: its path in the workspace, if it has one.
func Name(ws *workspace.Workspace, img *vision.Image) string {
	if rel, err := ws.Rel(img.Name); err == nil && filepath.IsAbs(img.Name) {
		return rel
	}
	return secret.Scrub(img.Name)
}

func digestOf(images []llm.Image) (digest [sha256.Size]byte) {
	hash := sha256.New()
	for _, image := range images {
		hash.Write(image.Data)
	}
	return [sha256.Size]byte(hash.Sum(nil))
}

// NoteAttached records a picture of the user's message, and the images that were sent for it.
func (e *Eyes) NoteAttached(img *vision.Image, sent []llm.Image) {
	name := Name(e.Env.Workspace, img)
	if isInWorkspace := name != secret.Scrub(img.Name); !isInWorkspace {
		e.Attached.Store(name, img)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.inRequest == nil {
		e.inRequest = map[[sha256.Size]byte]bool{}
	}
	e.inRequest[digestOf(sent)] = true
}

// Advice returns what follows the pictures of a request that may edit, so that a
// page built from one is checked against it. It is empty if there is no browser.
func (e *Eyes) Advice() string {
	if _, err := browser.Find(e.Env.Config.Browser); err != nil {
		return ""
	}
	return "\n\nIf you build a page from an image, check it before you finish: see_image the page with that image's name " +
		"as reference, and correct the layout and colours that differ, in two rounds at most."
}

// isRepeat reports whether the user's message held these images. It says so only
// once: a model that asks again may have lost them when its history was trimmed.
func (e *Eyes) isRepeat(images []llm.Image) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	digest := digestOf(images)
	isRepeat := len(images) > 0 && e.inRequest[digest]
	delete(e.inRequest, digest)
	return isRepeat
}

// IsAttached implements tools.Eyes.
func (e *Eyes) IsAttached(name string) bool {
	_, ok := e.Attached.Load(name)
	return ok
}

// Look implements tools.Eyes.
func (e *Eyes) Look(ctx context.Context, look tools.Look) (_ tools.Result, err error) {
	var reference *vision.Image
	if look.Reference != nil {
		// A page can be the reference too, at the same width.
		reference, err = e.open(ctx, *look.Reference, window{width: look.Width})
		if err != nil {
			return tools.Result{}, fmt.Errorf("the reference: %w", err)
		}
	}
	w := window{network: look.Network}
	w.width, w.height = vision.Window(look.Width, reference)
	img, err := e.open(ctx, look.Target, w)
	if err != nil {
		return tools.Result{}, err
	}
	result, err := e.Present(ctx, img, look.Question)
	if err != nil {
		return tools.Result{}, err
	}
	if e.isRepeat(result.Images) {
		result.Images = nil
		result.Text += "\nIt looks exactly like the picture in the user's message, so it is not sent again."
	}
	if img.Page != nil {
		result.Text += describePage(img.Page, look)
		if look.Target.Kind == tools.ShadowTarget || look.Target.Draft == e.Draft {
			look.Target.Name = img.Name
			w.width = img.Width
			e.notePage(pageLook{target: look.Target, window: w, after: img.Page.Screenshot, changes: e.Draft.Changes()})
		}
	}
	if reference != nil {
		comparison, err := img.Compare(reference)
		if err != nil {
			return tools.Result{}, err
		}
		comparison.Reference = Name(e.Env.Workspace, reference)
		result.Text += "\n" + comparison.Text()
		result.Note += fmt.Sprintf(", %.1f%% like %s", comparison.Score*100, comparison.Reference)
	}
	return result, nil
}

// describePage returns what the model is told of a page beside its picture.
func describePage(page *vision.Page, look tools.Look) string {
	text := "\nNo console errors."
	if len(page.ConsoleErrors) > 0 {
		text = "\nConsole errors:\n- " + strings.Join(page.ConsoleErrors, "\n- ")
	}
	isOnTheWeb := look.Target.Kind == tools.WebTarget
	if len(page.Refused) > 0 && !isOnTheWeb && !look.Network {
		text += "\nThe page has no network. If it needs " + strings.Join(page.Refused, ", ") + ", pass network: true, which asks the user."
	}
	if isOnTheWeb && httpx.Loopback(look.Target.Name) {
		text += "\nThis is the user's own server, which does not show your edits."
	}
	return text
}

// open reads a picture, or renders a page.
func (e *Eyes) open(ctx context.Context, target tools.Target, w window) (*vision.Image, error) {
	switch {
	case target.Kind == tools.AttachedTarget:
		img, _ := e.Attached.Load(target.Name)
		return img.(*vision.Image), nil
	case target.Kind == tools.WebTarget:
		return e.openURL(ctx, target.Name, w)
	case target.Kind == tools.ShadowTarget || vision.IsPagePath(target.Name):
		return e.renderOwn(ctx, target, w)
	}
	return readPicture(ctx, target.Draft, target.Name)
}

// openURL downloads a picture. What is none, and is not named like one, is rendered as a page.
func (e *Eyes) openURL(ctx context.Context, address string, w window) (*vision.Image, error) {
	img, err := e.Env.LoadImage(ctx, address)
	if errors.Is(err, picture.ErrNotImage) && !vision.IsImagePath(address) {
		return e.Env.RenderPage(ctx, address, browser.Request{URL: address, Width: w.width, Height: w.height})
	}
	return img, err
}

func readPicture(ctx context.Context, d *workspace.Draft, path string) (*vision.Image, error) {
	f, err := d.Read(path)
	if err == nil {
		return vision.Read(ctx, f.Path, bytes.NewReader(f.Bytes()))
	}
	if !errors.Is(err, workspace.ErrTooLarge) {
		return nil, err
	}
	// A photo may be larger than any file that can be edited.
	rel, err := d.Workspace().Rel(path)
	if err != nil {
		return nil, err
	}
	file, err := os.OpenInRoot(d.Workspace().Root(), rel)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return vision.Read(ctx, rel, file)
}
