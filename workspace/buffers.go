package workspace

import (
	"path/filepath"
	"slices"
	"sync"
)

// Buffer is a document that is open in an editor.
type Buffer struct {
	Path    string // absolute, as the editor spells it
	Text    string // as the editor sent it, with its line endings
	Version int32
	Dirty   bool // changed since it was opened or saved
}

// Buffers holds the open documents of one editor. A buffer is found by the
// editor's path and by that path with its links resolved. It is safe for
// concurrent use, and a nil *Buffers reads as empty.
type Buffers struct {
	mu      sync.RWMutex
	open    map[string]openBuffer // by Buffer.Path
	spelled map[string]string     // resolved path to Buffer.Path
	dirtied chan struct{}
}

type openBuffer struct {
	Buffer
	resolved string
	read     func() Buffer // if set, it gives the buffer's text and version
}

// NewBuffers returns an empty set.
func NewBuffers() *Buffers {
	return &Buffers{open: map[string]openBuffer{}, spelled: map[string]string{}, dirtied: make(chan struct{}, 1)}
}

// Set opens or updates a buffer. Only opening looks at the disk, to resolve links.
func (b *Buffers) Set(buf Buffer) { b.set(buf, nil) }

// SetLazily is Set for a buffer whose text is costly to put together at each
// keystroke. Get calls read for it, with no lock held.
func (b *Buffers) SetLazily(path string, dirty bool, read func() Buffer) {
	b.set(Buffer{Path: path, Dirty: dirty}, read)
}

func (b *Buffers) set(buf Buffer, read func() Buffer) {
	b.mu.Lock()
	defer b.mu.Unlock()
	was, ok := b.open[buf.Path]
	if !ok {
		var err error
		was.resolved, err = resolve(filepath.Clean(buf.Path))
		if err != nil {
			was.resolved = buf.Path
		}
	}
	b.open[buf.Path] = openBuffer{buf, was.resolved, read}
	b.spelled[was.resolved] = buf.Path
	if was.Dirty != buf.Dirty {
		b.signal()
	}
}

// Get returns the buffer of an absolute path, from memory.
func (b *Buffers) Get(path string) (Buffer, bool) {
	if b == nil {
		return Buffer{}, false
	}
	buf, ok := b.find(path)
	if buf.read != nil {
		return buf.read(), true
	}
	return buf.Buffer, ok
}

func (b *Buffers) find(path string) (openBuffer, bool) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	if spelled, ok := b.spelled[path]; ok {
		if _, exact := b.open[path]; !exact {
			path = spelled
		}
	}
	buf, ok := b.open[path]
	return buf, ok
}

// Close forgets the buffer that was Set under path.
func (b *Buffers) Close(path string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	was := b.open[path]
	delete(b.open, path)
	delete(b.spelled, was.resolved)
	for other, buf := range b.open {
		if buf.resolved == was.resolved {
			b.spelled[was.resolved] = other
		}
	}
	if was.Dirty {
		b.signal()
	}
}

// Paths returns the resolved paths of all buffers, sorted.
func (b *Buffers) Paths() []string { return b.paths(false) }

// Dirty returns the resolved paths of the dirty buffers, sorted.
func (b *Buffers) Dirty() []string { return b.paths(true) }

// DirtyChanged receives after the result of Dirty has changed. It serves one receiver.
func (b *Buffers) DirtyChanged() <-chan struct{} { return b.dirtied }

func (b *Buffers) paths(onlyDirty bool) []string {
	if b == nil {
		return nil
	}
	b.mu.RLock()
	defer b.mu.RUnlock()
	var paths []string
	for _, buf := range b.open {
		if buf.Dirty || !onlyDirty {
			paths = append(paths, buf.resolved)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (b *Buffers) signal() {
	select {
	case b.dirtied <- struct{}{}:
	default:
	}
}
