package proposal

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"strings"

	"pillion/workspace"
	"pillion/workspace/text"
)

// formatVersion is that of records, journals and lists of dirty paths.
//
// A record is a line "pillion-proposal VERSION CRC32", a line of JSON, and then
// each file's texts as they are: before, what after does not share with it, and
// snapshot. JSON would damage bytes that are not UTF-8, and be slow for large files.
const formatVersion = 1

const recordHeading = "pillion-proposal %d %08x\n"

var (
	errDamaged = errors.New("is damaged")
	errNewer   = errors.New("was written by a newer pillion; upgrade to open it")
)

type record struct {
	*Proposal
	Details []detail `json:"details"` // one for each file
}

type detail struct {
	Before   blob   `json:"before"`
	After    blob   `json:"after"`
	Head     int    `json:"head,omitempty"`     // bytes that After starts with as Before does
	Tail     int    `json:"tail,omitempty"`     // likewise at the end
	Snapshot int    `json:"snapshot,omitempty"` // its size
	Ending   string `json:"ending,omitempty"`
	// Sites holds A, AEnd, B, BEnd, Hunk, Seen, and 1 if Applied.
	Sites     [][7]int       `json:"sites,omitempty"`
	Endings   map[int]string `json:"endings,omitempty"` // by index in Sites
	Made      string         `json:"made,omitempty"`
	Checked   string         `json:"checked,omitempty"`
	Diagnosed string         `json:"diagnosed,omitempty"`
}

type blob struct {
	Exists   bool          `json:"exists,omitempty"`
	Size     int           `json:"size,omitempty"`
	Encoding text.Encoding `json:"encoding,omitempty"`
	Mode     fs.FileMode   `json:"mode,omitempty"`
}

// encode returns a record in parts, so that no text is copied.
func encode(p *Proposal) []string {
	describe := func(c workspace.Content) blob { return blob{c.Exists, len(c.Text), c.Encoding, c.Mode} }
	r, parts := record{Proposal: p}, []string{"heading", "header"}
	for _, f := range p.Files {
		head, tail := text.Shared(f.Before.Text, f.After.Text)
		parts = append(parts, f.Before.Text, f.After.Text[head:len(f.After.Text)-tail], f.snapshot.text)
		d := detail{describe(f.Before), describe(f.After), head, tail, len(f.snapshot.text), f.snapshot.ending, nil, map[int]string{}, f.made, f.checked, f.diagnosed}
		for i, s := range f.sites {
			if s.Endings != "" {
				d.Endings[i] = s.Endings
			}
			row := [7]int{s.A, s.AEnd, s.B, s.BEnd, s.Hunk, s.Seen}
			if s.Applied {
				row[6] = 1
			}
			d.Sites = append(d.Sites, row)
		}
		r.Details = append(r.Details, d)
	}
	header, _ := json.Marshal(r) // strings, numbers and times of today
	parts[1] = string(header) + "\n"
	var sum uint32
	for _, part := range parts[1:] {
		sum = crc32.Update(sum, crc32.IEEETable, text.View(part))
	}
	parts[0] = fmt.Sprintf(recordHeading, formatVersion, sum)
	return parts
}

func decode(data string) (*Proposal, error) {
	heading, body, _ := strings.Cut(data, "\n")
	var version int
	var sum uint32
	_, err := fmt.Sscanf(heading+"\n", recordHeading, &version, &sum)
	if version > formatVersion {
		return nil, errNewer
	}
	if err != nil || sum != crc32.ChecksumIEEE(text.View(body)) {
		return nil, errDamaged
	}
	return decodeBody(body)
}

func decodeBody(body string) (*Proposal, error) {
	header, rest, _ := strings.Cut(body, "\n")
	r := record{Proposal: &Proposal{}}
	if json.Unmarshal([]byte(header), &r) != nil || len(r.Details) != len(r.Files) {
		return nil, errDamaged
	}
	intact := true
	take := func(size int) (s string) {
		if intact = intact && size >= 0 && size <= len(rest); intact {
			s, rest = rest[:size], rest[size:]
		}
		return s
	}
	content := func(b blob, s string) workspace.Content {
		return workspace.Content{Exists: b.Exists, Text: s, Encoding: b.Encoding, Mode: b.Mode}
	}
	number := 0
	for i, d := range r.Details {
		f := &r.Files[i]
		before := take(d.Before.Size)
		if min(d.Head, d.Tail) < 0 || d.Head > len(before)-d.Tail {
			return nil, errDamaged
		}
		after := before[:d.Head] + take(d.After.Size-d.Head-d.Tail) + before[len(before)-d.Tail:]
		f.Before, f.After = content(d.Before, before), content(d.After, after)
		f.snapshot, f.made, f.checked = snapshot{take(d.Snapshot), d.Ending}, d.Made, d.Checked
		f.diagnosed = d.Diagnosed
		for k, s := range d.Sites {
			f.sites = append(f.sites, site{text.LineRange{A: s[0], AEnd: s[1], B: s[2], BEnd: s[3]}, s[4], s[6] == 1, s[5], d.Endings[k]})
		}
		for _, h := range f.Hunks {
			number++
			intact = intact && h.Number == number
		}
		intact = intact && f.consistent()
	}
	if !intact || rest != "" {
		return nil, errDamaged
	}
	return r.Proposal, nil
}

// consistent checks what the rest of the package takes for granted.
func (f *File) consistent() bool {
	if !fs.ValidPath(f.Path) || !fs.ValidPath(f.origin()) || f.Kind == Move && len(f.Hunks) == 0 {
		return false
	}
	lines := func(s string) int { return strings.Count(text.LF(s), "\n") + 1 }
	inBefore, inAfter, inSnapshot := lines(f.Before.Text), lines(f.After.Text), lines(f.snapshot.text)
	if f.snapshot.ending == noLines {
		inSnapshot = 0
	}
	a, b, seen, hunk := 0, 0, 0, 0
	for _, s := range f.sites {
		if s.A < a || s.AEnd < s.A || s.AEnd > inBefore || s.B < b || s.BEnd < s.B || s.BEnd > inAfter || s.A-a != s.B-b {
			return false
		}
		a, b = s.AEnd, s.BEnd
		if s.Hunk != commentSite {
			if s.Hunk < hunk || s.Hunk >= len(f.Hunks) {
				return false
			}
			hunk = s.Hunk
		}
		if f.snapshot.ending != "" && s.Seen >= 0 {
			size := s.AEnd - s.A
			if s.Applied {
				size = s.BEnd - s.B
			}
			if s.Seen < seen || s.Seen > inSnapshot-size {
				return false
			}
			seen = s.Seen + size
		}
	}
	return len(f.sites) == 0 || inBefore-a == inAfter-b
}
