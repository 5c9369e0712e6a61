package shadow

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"pillion/workspace"
)

// buried returns the secrets in the searched folders that a survey passes over,
// since builds need them or finding them takes reading: secret files among
// dependencies and caches, version control's settings, and private keys in
// files of any name. Only installed packages are not read, being public.
func (s *View) buried(ctx context.Context, c Command) (found []string, _ error) {
	var mu sync.Mutex
	for _, top := range c.Searched {
		err := descend(func(dir string) (folders []string, _ error) {
			names := strings.Split(path.Join(top, dir), "/")
			history, installed := slices.ContainsFunc(names, workspace.IsVersionControl), slices.ContainsFunc(names, dependencies)
			for _, e := range readDir(filepath.Join(s.ws.Root(), top, dir)) {
				name, rel := e.Name(), path.Join(top, dir, e.Name())
				var secret bool
				switch {
				case history && (c.Git || name == "objects"):
				case e.IsDir():
					folders = append(folders, join(dir, name))
				case history:
					secret = name == "config" || name == "config.worktree" || name == "hgrc"
				default:
					secret = s.ws.SecretName(rel) || !installed && s.holdsKey(rel, e)
				}
				if secret {
					mu.Lock()
					found = append(found, rel)
					mu.Unlock()
				}
			}
			return folders, ctx.Err()
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// holdsKey reads no more than the start of a binary file.
func (s *View) holdsKey(rel string, e fs.DirEntry) bool {
	if laid, ok := s.layer[rel]; ok {
		return strings.Contains(laid.Text, keyMark) && withheld(s.ws, rel)
	}
	if !e.Type().IsRegular() {
		return false
	}
	f, err := os.Open(filepath.Join(s.ws.Root(), rel))
	if err != nil {
		return false
	}
	defer f.Close()
	buffer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	buffer.Reset()
	if _, err := io.CopyN(buffer, f, 8<<10); err == nil && bytes.IndexByte(buffer.Bytes(), 0) < 0 {
		_, _ = io.CopyN(buffer, f, workspace.MaxFileSize)
	}
	return bytes.Contains(buffer.Bytes(), []byte(keyMark)) && withheld(s.ws, rel)
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

const keyMark = "PRIVATE KEY"

// withheld reports whether file tools refuse rel, for its name or its content.
func withheld(ws *workspace.Workspace, rel string) bool {
	if strings.HasPrefix(rel, "../") { // elsewhere in the repository
		above, err := workspace.Open(filepath.Join(ws.Root(), path.Dir(rel)), workspace.Options{})
		return err == nil && withheld(above, path.Base(rel))
	}
	_, err := ws.NewDraft().Read(rel)
	return errors.Is(err, workspace.ErrSecret)
}
