package session

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"pillion/engines/prose"
	"pillion/workspace"

	"pillion/workspace/atomicfile"

	"github.com/gofrs/flock"
)

// Info describes a session without its messages.
type Info struct {
	ID      string    `json:"id"`
	Title   string    `json:"title"`
	Root    string    `json:"root"`
	Updated time.Time `json:"updated"`
}

// The index has a line for each turn, so that a listing opens one file. It is
// only a cache: a session that it lacks is read from its own file. Its lines are
// not JSON, whose decoding would be most of a listing's time.
const indexName = "index-2"

func (info Info) line() []byte {
	return fmt.Appendf(nil, "%s\t%d\t%q\t%q\n", info.ID, info.Updated.UnixNano(), info.Root, info.Title)
}

// parseLine reports false for a line that is torn or damaged.
func parseLine(line string) (Info, bool) {
	fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
	if len(fields) != 4 {
		return Info{}, false
	}
	nanos, badTime := strconv.ParseInt(fields[1], 10, 64)
	root, badRoot := strconv.Unquote(fields[2])
	title, badTitle := strconv.Unquote(fields[3])
	return Info{fields[0], title, root, time.Unix(0, nanos).UTC()}, cmp.Or(badTime, badRoot, badTitle) == nil
}

// List returns every session, newest first.
func (st *Store) List() ([]Info, error) {
	ids, err := st.ids()
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(filepath.Join(st.dir, indexName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	latest := make(map[string]string, len(ids))
	for line := range strings.Lines(string(data)) {
		latest[line[:min(len(line), idLength)]] = line
	}
	list := make([]Info, len(ids))
	for i, id := range ids {
		var ok bool
		list[i], ok = parseLine(latest[id])
		if !ok {
			list[i] = st.reindex(id)
		}
	}
	slices.SortFunc(list, func(a, b Info) int {
		if order := b.Updated.Compare(a.Updated); order != 0 {
			return order
		}
		return strings.Compare(a.ID, b.ID)
	})
	return list, nil
}

// reindex describes a session from its own file, and notes it for next time. It
// reads under the index's lock, so that it cannot undo a later turn or a deletion.
func (st *Store) reindex(id string) Info {
	if unlock, err := st.lockIndex(); err == nil { // a store may be read-only
		defer unlock()
		info, ok := st.describe(id)
		if ok {
			_ = st.appendToIndex(info) // or else it is read again
		}
		return info
	}
	info, _ := st.describe(id)
	return info
}

func (st *Store) describe(id string) (info Info, ok bool) {
	s := &Session{ID: id, store: st}
	if err := s.load(); err != nil {
		return Info{ID: id, Title: "(" + err.Error() + ")"}, false
	}
	return s.Info(), len(s.Turns) > 0
}

func (st *Store) note(info Info) error {
	unlock, err := st.lockIndex()
	if err != nil {
		return err
	}
	defer unlock()
	return st.appendToIndex(info)
}

func (st *Store) appendToIndex(info Info) error {
	f, err := os.OpenFile(filepath.Join(st.dir, indexName), os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(appendLine(f, info.line()), f.Close())
}

func (st *Store) forget(id string) error {
	unlock, err := st.lockIndex()
	if err != nil {
		return err
	}
	defer unlock()
	path := filepath.Join(st.dir, indexName)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	var kept []byte
	for line := range strings.Lines(string(data)) {
		if !strings.HasPrefix(line, id) {
			kept = append(kept, line...)
		}
	}
	return atomicfile.Write(path, kept)
}

func (st *Store) lockIndex() (unlock func(), err error) {
	lock := flock.New(filepath.Join(st.dir, "locks", indexName))
	return func() { lock.Close() }, lock.Lock()
}

// ListIn returns the sessions of the project at root, newest first: those whose last
// turn was in root or elsewhere in its repository.
func (st *Store) ListIn(root string) ([]Info, error) {
	list, err := st.List()
	repository := workspace.FindRoot(root)
	related := map[string]bool{root: true}
	return slices.DeleteFunc(list, func(info Info) bool {
		if _, known := related[info.Root]; !known {
			inside := repository != "" && workspace.Within(repository, info.Root)
			related[info.Root] = inside && workspace.FindRoot(info.Root) == repository
		}
		return !related[info.Root]
	}), err
}

// ErrNone reports that a project has no session.
var ErrNone = errors.New("there is no saved session to continue")

// Last returns the id of the session with the latest turn in root or, failing that,
// elsewhere in its repository. Another project's conversation is never taken.
func (st *Store) Last(root string) (string, error) {
	list, err := st.ListIn(root)
	if err != nil {
		return "", err
	}
	if len(list) == 0 {
		return "", fmt.Errorf("%w in %s; name another project's with --continue", ErrNone, root)
	}
	here := slices.IndexFunc(list, func(info Info) bool { return info.Root == root })
	return list[max(here, 0)].ID, nil
}

// title is the first line of a prompt, fit for one column of a listing.
func title(prompt string) string {
	const most = 100
	line, _, _ := strings.Cut(strings.TrimSpace(prompt), "\n")
	return prose.Line(line[:min(len(line), 8*most)], most)
}
