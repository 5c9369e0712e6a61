package shadow

import (
	"io/fs"
	"time"
)

// stamp tells one state of a file from another without reading it.
type stamp struct {
	Size, Modified int64
	// Changed is the time of the last change of any kind, which no program can
	// set, where the system keeps one.
	Changed int64
	Inode   uint64
	Mode    fs.FileMode
}

func stampOf(info fs.FileInfo) stamp {
	s := stamp{Size: info.Size(), Modified: info.ModTime().UnixNano(), Mode: info.Mode()}
	s.Changed, s.Inode = identity(info)
	return s
}

// clockTick is the most by which a file's time lags behind the clock.
const clockTick = 20 * time.Millisecond

// settled reports whether any change after now will give another stamp. File
// times advance in ticks, which on some file systems are whole seconds.
func (s stamp) settled(now time.Time) bool {
	tick := clockTick
	if s.Changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return now.Sub(time.Unix(0, s.Changed)).Abs() > tick
}
