package proposal

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const picturesDir = "pictures"

// Picture shows a page without and with a proposal.
type Picture struct {
	// Page is a file's path in the workspace, or a URL.
	Page string `json:"page"`
	// Before and After are the absolute paths of PNG files. Before is empty for a
	// new page, and for one that could not be seen without the proposal.
	Before string `json:"before,omitempty"`
	After  string `json:"after"`
}

// SavePicture stores a PNG for a Picture, and returns its path. It is kept for
// as long as a proposal names it.
func (s *Store) SavePicture(png []byte) (string, error) {
	dir, err := filepath.Abs(filepath.Join(s.dir, picturesDir))
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	digest := sha256.Sum256(png)
	path := filepath.Join(dir, fmt.Sprintf("%x.png", digest[:10]))
	return path, os.WriteFile(path, png, 0o600)
}

// prunePictures removes the pictures that no proposal names. One of the last day
// may be for a proposal that is still being made.
func (s *Store) prunePictures(now time.Time) error {
	pictures, _ := os.ReadDir(filepath.Join(s.dir, picturesDir)) // most stores have none
	if len(pictures) == 0 {
		return nil
	}
	records, err := os.ReadDir(s.dir)
	if err != nil {
		return err
	}
	named := map[string]bool{}
	for _, record := range records {
		if !strings.HasSuffix(record.Name(), recordExt) {
			continue
		}
		p, _ := load(filepath.Join(s.dir, record.Name()))
		if p == nil {
			continue
		}
		for _, picture := range p.Pictures {
			named[filepath.Base(picture.Before)] = true
			named[filepath.Base(picture.After)] = true
		}
	}
	var errs []error
	for _, picture := range pictures {
		info, err := picture.Info()
		if err == nil && !named[picture.Name()] && now.Sub(info.ModTime()) > day {
			errs = append(errs, os.Remove(filepath.Join(s.dir, picturesDir, picture.Name())))
		}
	}
	return errors.Join(errs...)
}
