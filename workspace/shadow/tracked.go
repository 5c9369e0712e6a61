package shadow

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"pillion/workspace/git"
)

// index remembers what git last said of some files.
type index struct {
	mu    sync.Mutex
	asked string // the paths, and the stamp of git's index
	texts map[string]string
}

// shareable returns those of the secret files that git tracks, and that hold no
// secret but the ones which anybody with the repository has.
func (s *Shadow) shareable(ctx context.Context, paths []string) []string {
	committed := s.committed(ctx, paths)
	return slices.DeleteFunc(slices.Clone(paths), func(rel string) bool {
		text, tracked := committed[rel]
		isNew := func(value string) bool { return !strings.Contains(text, value) }
		return !tracked || slices.ContainsFunc(readSecrets(s.ws, secretFiles{hidden: []string{rel}}).values, isNew)
	})
}

// committed returns the text that git's index has for each of the paths that it tracks.
func (s *Shadow) committed(ctx context.Context, paths []string) map[string]string {
	if len(paths) == 0 || enclosing(s.top, ".git") == "" {
		return nil
	}
	paths = slices.DeleteFunc(slices.Clone(paths), func(rel string) bool { return strings.Contains(rel, "\n") })
	question := ":./" + strings.Join(paths, "\n:./") + "\n"
	asked := ""
	if info, err := os.Stat(filepath.Join(s.top, ".git", "index")); err == nil {
		asked = fmt.Sprint(question, stampOf(info))
	}
	s.index.mu.Lock()
	defer s.index.mu.Unlock()
	if asked != "" && asked == s.index.asked {
		return s.index.texts
	}
	cmd := git.Command(ctx, s.ws.Root(), git.UserSettings(), "cat-file", "--batch")
	cmd.Stdin = strings.NewReader(question)
	out, err := cmd.Output()
	if err != nil {
		return nil // without git, all count as untracked
	}
	s.index.asked, s.index.texts = asked, readBlobs(bytes.NewBuffer(out), paths)
	return s.index.texts
}

// readBlobs parses the answer of git cat-file --batch.
func readBlobs(answer *bytes.Buffer, paths []string) map[string]string {
	texts := map[string]string{}
	for _, rel := range paths {
		header, err := answer.ReadString('\n')
		if err != nil {
			break
		}
		var name string
		var size int
		if _, err := fmt.Sscanf(header, "%s blob %d", &name, &size); err == nil && size >= 0 && size <= answer.Len() {
			texts[rel] = string(answer.Next(size + len("\n")))
		}
	}
	return texts
}
