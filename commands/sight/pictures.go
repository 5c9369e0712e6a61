package sight

import (
	"bytes"
	"context"
	"fmt"
	"image/png"
	"os"
	"slices"

	"pillion/engines/agent/tools"
	"pillion/engines/browser"
	"pillion/engines/vision"
	"pillion/workspace"
	"pillion/workspace/proposal"
)

// maxPages is how many pages a proposal has pictures of.
const maxPages = 4

// pageLook is a look at one of the project's own pages.
type pageLook struct {
	target tools.Target
	window window
	// after is the screenshot with changes, which is what the draft then held.
	after   []byte
	changes []workspace.Change
	// before is the screenshot with an empty draft, if there was such a look.
	before []byte
}

// notePage keeps a look in place of an earlier one at the same page and width.
func (e *Eyes) notePage(look pageLook) {
	e.mu.Lock()
	defer e.mu.Unlock()
	i := slices.IndexFunc(e.pages, func(other pageLook) bool {
		isSamePage := other.target.Name == look.target.Name && other.target.Route == look.target.Route
		return isSamePage && other.window.width == look.window.width
	})
	if i >= 0 {
		if e.pages[i].window == look.window {
			look.before = e.pages[i].before
		}
		e.pages = slices.Delete(e.pages, i, i+1)
	}
	if len(look.changes) == 0 {
		look.before = look.after
	}
	e.pages = append(e.pages, look)
}

// Pictures returns the pages that were looked at, without and with the draft as it is
// now. If none was, it takes the pages of base, the proposal that the draft revises,
// which may be nil. A page that can no longer be shown is left out.
func (e *Eyes) Pictures(ctx context.Context, base *proposal.Proposal) (pictures []proposal.Picture) {
	e.mu.Lock()
	looks := e.pages[max(0, len(e.pages)-maxPages):]
	e.pages = nil // a draft that goes on after this proposal has other files before it
	e.mu.Unlock()
	if len(looks) == 0 && base != nil {
		looks = e.looksOf(base)
	}
	for _, look := range looks {
		after := look.after
		if after == nil || !slices.Equal(look.changes, e.Draft.Changes()) {
			after = e.screenshotWithDraft(ctx, look)
		}
		if after == nil {
			continue
		}
		if look.before == nil {
			look.before = e.screenshotWithoutDraft(ctx, look, after)
		}
		picture, err := e.save(look.target.Name+look.target.Route, look.before, after)
		if err != nil {
			e.Env.Warn(fmt.Sprintf("the pictures of %s could not be kept: %v", look.target.Name, err))
			continue
		}
		pictures = append(pictures, picture)
	}
	return pictures
}

// looksOf returns the pages that a proposal has pictures of, to be rendered anew.
func (e *Eyes) looksOf(p *proposal.Proposal) (looks []pageLook) {
	for _, picture := range p.Pictures {
		data, _ := os.ReadFile(picture.After) // without it, the page gets the default width
		size, _ := png.DecodeConfig(bytes.NewReader(data))
		file, route := browser.CutRoute(picture.Page)
		target := tools.Target{Kind: tools.FileTarget, Name: file, Route: route, Draft: e.Draft}
		if vision.IsURL(picture.Page) {
			target = tools.Target{Kind: tools.ShadowTarget, Name: picture.Page}
		}
		looks = append(looks, pageLook{target: target, window: window{width: size.Width}})
	}
	return looks
}

// screenshotWithDraft returns nil if the page cannot be rendered.
func (e *Eyes) screenshotWithDraft(ctx context.Context, look pageLook) []byte {
	img, err := e.renderOwn(ctx, look.target, look.window)
	if err != nil {
		return nil
	}
	return img.Page.Screenshot
}

// screenshotWithoutDraft returns nil for a page that the draft adds. A server is shown
// the user's own files for as long as that takes.
func (e *Eyes) screenshotWithoutDraft(ctx context.Context, look pageLook, after []byte) []byte {
	empty := e.Draft.Workspace().NewDraft()
	if look.target.Kind == tools.FileTarget {
		look.target.Draft = empty
		img, err := e.render(ctx, look.target, look.window, nil)
		if err != nil {
			return nil
		}
		return img.Page.Screenshot
	}

	session, err := e.openShadow(ctx)
	if session == nil || err != nil {
		return nil
	}
	defer func() {
		session.Discard()                                        // what the server made of the old files
		_, _ = session.Sync(context.WithoutCancel(ctx), e.Draft) // the next command syncs again
	}()
	if _, err := session.Sync(ctx, empty); err != nil {
		return nil
	}
	img, err := e.render(ctx, look.target, look.window, session)
	// A server that does not reload its files still shows the draft.
	if err != nil || img.Page.Status >= 400 || bytes.Equal(img.Page.Screenshot, after) {
		return nil
	}
	return img.Page.Screenshot
}

func (e *Eyes) save(page string, before, after []byte) (picture proposal.Picture, err error) {
	picture.Page = page
	picture.After, err = e.Env.Proposals.SavePicture(after)
	if err == nil && before != nil {
		picture.Before, err = e.Env.Proposals.SavePicture(before)
	}
	return picture, err
}
