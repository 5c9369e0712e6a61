package session

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	idLength    = 40
	minPrefix   = 4
	shortLength = 7
	extension   = ".jsonl"
)

// Store is a folder of sessions, shared between processes.
type Store struct{ dir string }

// OpenStore returns the store in dir, which is made on the first write.
func OpenStore(dir string) *Store { return &Store{dir} }

// Short abbreviates an id for display.
func Short(id string) string { return id[:min(len(id), shortLength)] }

// New returns a session with a new id. It touches no file.
func (st *Store) New() *Session {
	var id [idLength / 2]byte
	rand.Read(id[:])
	return &Session{ID: hex.EncodeToString(id[:]), store: st}
}

// Read returns the session that ref names; see Find.
func (st *Store) Read(ref string) (*Session, error) {
	id, err := st.Find(ref)
	if err != nil {
		return nil, err
	}
	s := &Session{ID: id, store: st}
	return s, s.load()
}

// Delete removes a session and its title. It refuses a title that several have.
func (st *Store) Delete(ref string) (id string, err error) {
	ids, _, err := st.matches(ref)
	if err == nil {
		id, err = only(ids, ref)
	}
	if err != nil {
		return "", err
	}
	lock, err := st.lock(id)
	if err != nil {
		return "", err
	}
	if err := errors.Join(lock.Close(), os.Remove(st.path(id)), os.Remove(lock.Path()), st.dropDraft(id)); err != nil {
		return "", err
	}
	return id, st.forget(id)
}

// Find returns the id of the session that ref names: an id, a prefix of four
// or more characters, or an exact title. Of equal titles the newest wins.
func (st *Store) Find(ref string) (string, error) {
	ids, byTitle, err := st.matches(ref)
	if err != nil {
		return "", err
	}
	if byTitle {
		return ids[0], nil
	}
	return only(ids, ref)
}

// matches returns the sessions that ref may mean. A short word such as "face"
// or "2026" is a title before it is a prefix.
func (st *Store) matches(ref string) (ids []string, byTitle bool, err error) {
	if isID(ref) {
		if _, err := os.Stat(st.path(ref)); err == nil {
			return []string{ref}, false, nil
		}
	}
	ids, err = st.ids()
	if err != nil {
		return nil, false, err
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return len(ref) < minPrefix || !strings.HasPrefix(id, ref) })
	if len(ids) > 0 && len(ref) >= shortLength {
		return ids, false, nil
	}
	list, err := st.List()
	var titled []string
	want := title(ref)
	for _, info := range list {
		if want != "" && info.Title == want {
			titled = append(titled, info.ID)
		}
	}
	if titled != nil {
		return titled, true, nil
	}
	return ids, false, err
}

func only(ids []string, ref string) (string, error) {
	switch len(ids) {
	case 0:
		return "", fmt.Errorf("no session has the id or title %q; `pillion session list` shows them", ref)
	case 1:
		return ids[0], nil
	}
	return "", fmt.Errorf("%q fits %d sessions; name one by its id, such as %.12s or %.12s", ref, len(ids), ids[0], ids[1])
}

func (st *Store) path(id string) string { return filepath.Join(st.dir, id+extension) }

func (st *Store) ids() ([]string, error) {
	dir, err := os.Open(st.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	var ids []string
	for _, name := range names {
		if id, ok := strings.CutSuffix(name, extension); ok && isID(id) {
			ids = append(ids, id)
		}
	}
	return ids, err
}

func isID(s string) bool {
	return len(s) == idLength && strings.Trim(s, "0123456789abcdef") == ""
}
