package project

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"pillion/engines/httpx"
	"pillion/engines/vision"
	"pillion/workspace"
)

// Vision returns the engine that reads images.
func (e *Env) Vision() *vision.Engine {
	return &vision.Engine{
		Settings: e.Config.Vision, Models: e.Config.Settings,
		Cooldowns: e.Cooldowns, CacheDir: e.Dirs.Cache, Progress: e.Progress,
	}
}

// LoadImage reads an image that the user named.
func (e *Env) LoadImage(ctx context.Context, source string) (*vision.Image, error) {
	root := e.Workspace.Abs(".")
	if path := vision.LocalPath(source, root); path != "" && e.Workspace.Secret(path) {
		return nil, fmt.Errorf("%s %w", path, workspace.ErrSecret)
	}
	return vision.Load(ctx, source, root, e.imageGuard())
}

// imageGuard checks the addresses of images and pages.
func (e *Env) imageGuard() httpx.Guard {
	return httpx.Guard{AllowPrivate: e.Config.Search.AllowPrivateNetwork, Proxy: e.Config.HTTPProxy}
}

// WarnOfReading passes on what the user should know of a reading that they do
// not get to see. ifLocal says what it means here that no model looked.
func (e *Env) WarnOfReading(r *vision.Result, ifLocal string) {
	warnings := r.Meta.Warnings
	if r.Provider == vision.Local {
		warnings = []string{ifLocal + "; set vision.provider to have a model look at it"}
		for _, a := range r.Meta.Attempts[:len(r.Meta.Attempts)-1] {
			warnings[0] = ifLocal
			warnings = append(warnings, a.Provider+" failed: "+a.Error)
		}
	}
	for _, warning := range warnings {
		e.Warn(warning)
	}
}

// ImageNear resolves an image's address as written in a file. A path is looked
// for beside the file, in the workspace's root, and where sites keep their
// assets. Anything else, or a path that is not found, comes back as it is.
func (e *Env) ImageNear(file, source string) string {
	if strings.HasPrefix(source, "//") {
		return "https:" + source
	}
	root := e.Workspace.Abs(".")
	if vision.LocalPath(source, root) == "" {
		return source
	}
	spellings := []string{source}
	if u, err := url.Parse(source); err == nil && u.Scheme == "" {
		spellings = append(spellings, u.Path)
	}
	dir := filepath.Dir(vision.LocalPath(file, root))
	for _, name := range spellings {
		for _, place := range []string{
			vision.LocalPath(name, dir), filepath.Join(root, name), filepath.Join(root, "public", name), filepath.Join(root, "static", name),
		} {
			if info, err := os.Stat(place); err == nil && info.Mode().IsRegular() {
				return place
			}
		}
	}
	return source
}
