package lsp

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"pillion/commands/config"
	"pillion/commands/project"
	"pillion/engines/lspwire"
	"pillion/lsp/command"
	"pillion/lsp/document"
	"pillion/lsp/review"
	"pillion/lsp/task"
	"pillion/workspace/proposal"
)

// The commands that open something in the editor.

func (s *server) openDiff(r *request, ref project.HunkRef) error {
	v, err := s.chosen(r, &ref)
	if err != nil {
		return err
	}
	s.showDiff(v, append(ref.Hunks, 0)[0])
	return nil
}

// showDiff opens a review's diff at a hunk or, for 0, at its top.
func (s *server) showDiff(v *review.Review, hunk int) {
	s.showLater(func() (at document.Place, err error) {
		at.Path, at.Line, err = v.WriteDiff(s.shelf, hunk)
		return at, err
	})
}

func (s *server) openSource(r *request, ref project.HunkRef) error {
	v, err := s.chosen(r, &ref)
	if err != nil {
		return err
	}
	h := v.Located[append(ref.Hunks, 1)[0]-1]
	if !v.OnDisk(h.AbsPath) && v.VersionOf(h.AbsPath) == nil {
		return fmt.Errorf("there is no %s now", h.Path)
	}
	s.showLater(func() (document.Place, error) { return document.Place{Path: h.AbsPath, Line: h.Line}, nil })
	return nil
}

// openDocument opens the only unread document, or else the latest.
func (s *server) openDocument(_ *request, a command.JobArgs) error {
	has := func(t *task.Task) bool { return t.Concluded && t.DocumentPath != "" }
	unread := func(t *task.Task) bool { return has(t) && (a.Job != "" || !t.Dismissed) }
	if a.Job == "" && !slices.ContainsFunc(s.tasks.All(), unread) {
		for _, t := range s.tasks.All() {
			if has(t) {
				a.Job = t.ID
			}
		}
	}
	t, err := s.onlyTask(a.Job, "job with a document", unread)
	if err != nil {
		return err
	}
	s.showResult(t)
	return nil
}

// showResult opens a task's document, in place of its marker.
func (s *server) showResult(t *task.Task) {
	s.tasks.Dismiss(t.ID)
	s.publisher.wake()
	s.showLater(func() (document.Place, error) { return document.Place{Path: t.DocumentPath}, nil })
}

// showLater opens the place that find returns, without holding up the caller.
func (s *server) showLater(find func() (document.Place, error)) {
	s.helpers.Go(func() {
		at, err := find()
		if err == nil {
			err = s.client.ShowDocument(s.ctx, s.documents.URI(at.Path), new(lspwire.WholeLines(at.Line, at.Line)))
		}
		if err != nil && s.ctx.Err() == nil {
			s.client.ShowMessage(protocol.MessageTypeError, err.Error())
		}
	})
}

// openSettings opens the user's settings, which start as a commented example if there are none.
func (s *server) openSettings(*request, struct{}) error {
	path := s.service.Dirs.Config
	s.showLater(func() (document.Place, error) {
		if err := config.Init(path); err != nil && !errors.Is(err, os.ErrExist) {
			return document.Place{}, err
		}
		return document.Place{Path: path}, nil
	})
	return nil
}

// openPicture has the editor open a page's picture in the system's viewer.
func (s *server) openPicture(r *request, a command.PictureArgs) error {
	v, err := s.chosen(r, &a.HunkRef)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(v.Pictures, func(p proposal.Picture) bool { return a.Page == "" || p.Page == a.Page })
	if i < 0 || a.Before && v.Pictures[i].Before == "" {
		return fmt.Errorf("proposal %s has no such picture", v.ID)
	}
	path := v.Pictures[i].After
	if a.Before {
		path = v.Pictures[i].Before
	}
	s.helpers.Go(func() {
		if err := s.client.ShowExternally(s.ctx, uri.File(path)); err != nil {
			s.client.ShowMessage(protocol.MessageTypeError, err.Error())
		}
	})
	return nil
}
