package shadow

import (
	"encoding/binary"
	"io/fs"
	"os"
	"strings"
	"time"

	"pillion/workspace/atomicfile"
)

// ledger records, for each file and link in a mirror, what it was made from and
// how it was left. A file is copied again when either has changed, so a ledger
// that is lost or out of date costs only time.
//
// On disk an entry is its path, a zero byte and its two stamps. The file's name
// holds the version of that format.
type ledger map[string]entry

type entry struct{ Source, Copy stamp }

const stampSize = 5 * 8

// under reports whether the ledger has an entry inside the folder dir.
func (l ledger) under(dir string) bool {
	for rel := range l {
		if strings.HasPrefix(rel, dir+"/") {
			return true
		}
	}
	return false
}

func loadLedger(file string) ledger {
	data, _ := os.ReadFile(file)
	l := make(ledger, len(data)/(3*stampSize))
	for text := string(data); ; {
		rel, rest, _ := strings.Cut(text, "\x00")
		if len(rest) < 2*stampSize {
			return l
		}
		stamps := data[len(data)-len(rest):]
		l[rel], text = entry{decodeStamp(stamps), decodeStamp(stamps[stampSize:])}, rest[2*stampSize:]
	}
}

// save blanks the files that were read so soon after a change that another
// might have left the same stamp.
func (l ledger) save(file string, read time.Time) error {
	data := make([]byte, 0, len(l)*3*stampSize)
	for rel, e := range l {
		if !e.Source.settled(read) {
			e = entry{}
		}
		data = append(append(data, rel...), 0)
		data = appendStamp(appendStamp(data, e.Source), e.Copy)
	}
	// Half a ledger would pass for a whole one that lists less.
	return atomicfile.WriteUnflushed(file, data)
}

func appendStamp(data []byte, s stamp) []byte {
	for _, n := range [...]uint64{uint64(s.Size), uint64(s.Modified), uint64(s.Changed), s.Inode, uint64(s.Mode)} {
		data = binary.LittleEndian.AppendUint64(data, n)
	}
	return data
}

func decodeStamp(data []byte) stamp {
	n := func(i int) uint64 { return binary.LittleEndian.Uint64(data[8*i:]) }
	return stamp{int64(n(0)), int64(n(1)), int64(n(2)), n(3), fs.FileMode(n(4))}
}
