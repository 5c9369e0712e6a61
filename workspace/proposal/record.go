package proposal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"

	"pillion/workspace"
	"pillion/workspace/proposal/txn"
	"pillion/workspace/text"
)

// formatVersion is that of records and of lists of dirty paths.
//
// A record is a line "pillion-proposal VERSION CRC32", a line of JSON, and then
// each file's texts as they are: before, after and snapshot. JSON would damage
// bytes that are not UTF-8, and be slow for large files.
const formatVersion = 1

const (
	recordHeading = "pillion-proposal %d %08x\n"
	headingSize   = int64(len("pillion-proposal 1 01234567\n"))
)

var errDamaged = errors.New("is damaged")

// record is the line of JSON.
type record struct {
	*Proposal
	Details         []detail   `json:"details"` // one for each file
	CheckTree       *treeStamp `json:"checkTree,omitempty"`
	DiagnosticsTree *treeStamp `json:"diagnosticsTree,omitempty"`
	ErrorHunks      []int      `json:"errorHunks,omitempty"` // one for each error of the diagnostics
}

// detail holds the fields of a File that are not public.
type detail struct {
	Before blob `json:"before"`
	After  blob `json:"after"`
	// A record may leave out the bytes with which After starts and ends as Before does.
	Head     int    `json:"head,omitempty"`
	Tail     int    `json:"tail,omitempty"`
	Snapshot int    `json:"snapshot,omitempty"` // its size
	Ending   string `json:"ending,omitempty"`   // of the snapshot
	// Sites holds A, AEnd, B, BEnd, Hunk, Seen, and 1 if Applied.
	Sites     [][7]int       `json:"sites,omitempty"`
	Endings   map[int]string `json:"endings,omitempty"` // by index in Sites
	Made      string         `json:"made,omitempty"`
	Checked   string         `json:"checked,omitempty"`
	Diagnosed string         `json:"diagnosed,omitempty"`
}

// blob describes a workspace.Content whose text follows the JSON.
type blob struct {
	Exists   bool          `json:"exists,omitempty"`
	Size     int           `json:"size,omitempty"`
	Encoding text.Encoding `json:"encoding,omitempty"`
	Mode     fs.FileMode   `json:"mode,omitempty"`
}

func blobOf(c workspace.Content) blob { return blob{c.Exists, len(c.Text), c.Encoding, c.Mode} }

func (b blob) with(s string) workspace.Content {
	return workspace.Content{Exists: b.Exists, Text: s, Encoding: b.Encoding, Mode: b.Mode}
}

func encode(p *Proposal) []byte {
	p = p.relativeTo(p.home())
	r := record{Proposal: p, CheckTree: p.checkTree, DiagnosticsTree: p.diagnosticsTree}
	size := 0
	for i := range p.Files {
		d := detailOf(&p.Files[i])
		r.Details = append(r.Details, d)
		size += d.Before.Size + d.After.Size + d.Snapshot
	}
	if p.Diagnostics != nil {
		for _, problem := range p.Diagnostics.Errors {
			r.ErrorHunks = append(r.ErrorHunks, problem.Hunk)
		}
	}
	header, _ := json.Marshal(r) // strings, numbers and times of today

	data := make([]byte, headingSize, int(headingSize)+len(header)+1+size)
	data = append(append(data, header...), '\n')
	for _, f := range p.Files {
		data = append(data, f.Before.Text...)
		data = append(data, f.After.Text...)
		data = append(data, f.snapshot.text...)
	}
	copy(data, fmt.Sprintf(recordHeading, formatVersion, crc32.ChecksumIEEE(data[headingSize:])))
	return data
}

func detailOf(f *File) detail {
	d := detail{
		Before: blobOf(f.Before), After: blobOf(f.After),
		Snapshot: len(f.snapshot.text), Ending: f.snapshot.ending,
		Endings: map[int]string{},
		Made:    f.made, Checked: f.checked, Diagnosed: f.diagnosed,
	}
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
	return d
}

func decode(data []byte) (*Proposal, error) {
	heading, body, _ := bytes.Cut(data, []byte("\n"))
	var version int
	var sum uint32
	_, err := fmt.Sscanf(string(heading)+"\n", recordHeading, &version, &sum)
	if version > formatVersion {
		return nil, txn.ErrNewer
	}
	if err != nil || sum != crc32.ChecksumIEEE(body) {
		return nil, errDamaged
	}
	return decodeBody(body)
}

func decodeBody(body []byte) (*Proposal, error) {
	header, texts, _ := bytes.Cut(body, []byte("\n"))
	p := &Proposal{}
	r := record{Proposal: p}
	if json.Unmarshal(header, &r) != nil || len(r.Details) != len(p.Files) {
		return nil, errDamaged
	}
	rest := bytes.NewBuffer(texts)
	number := 0
	for i, d := range r.Details {
		f := &p.Files[i]
		if !d.restore(f, rest) || !f.consistent() {
			return nil, errDamaged
		}
		for _, h := range f.Hunks {
			number++
			if h.Number != number {
				return nil, errDamaged
			}
		}
	}
	if rest.Len() > 0 {
		return nil, errDamaged
	}
	p.checkTree, p.diagnosticsTree = r.CheckTree, r.DiagnosticsTree
	if p.Diagnostics != nil && len(r.ErrorHunks) == len(p.Diagnostics.Errors) {
		for i, hunk := range r.ErrorHunks {
			p.Diagnostics.Errors[i].Hunk = hunk
		}
	}
	return p, nil
}

// restore fills in f from d and the next of the texts, and reports whether their sizes fit.
func (d detail) restore(f *File, texts *bytes.Buffer) bool {
	if min(d.Head, d.Tail, d.Before.Size, d.After.Size) < 0 || d.Head > d.Before.Size-d.Tail {
		return false
	}
	var parts [3]string
	for i, size := range []int{d.Before.Size, d.After.Size - d.Head - d.Tail, d.Snapshot} {
		if size < 0 || size > texts.Len() {
			return false
		}
		parts[i] = string(texts.Next(size))
	}
	before := parts[0]
	f.Before = d.Before.with(before)
	f.After = d.After.with(before[:d.Head] + parts[1] + before[len(before)-d.Tail:])
	f.snapshot = snapshot{parts[2], d.Ending}
	f.made, f.checked, f.diagnosed = d.Made, d.Checked, d.Diagnosed
	for i, row := range d.Sites {
		f.sites = append(f.sites, site{
			LineRange: text.LineRange{A: row[0], AEnd: row[1], B: row[2], BEnd: row[3]},
			Hunk:      row[4], Seen: row[5], Applied: row[6] == 1, Endings: d.Endings[i],
		})
	}
	return true
}

// consistent checks what the rest of the package takes for granted.
func (f *File) consistent() bool {
	if !fs.ValidPath(f.Path) || !fs.ValidPath(f.origin()) || f.Kind == Move && len(f.Hunks) == 0 {
		return false
	}
	return len(f.sites) == 0 || f.sitesFitTexts() && f.sitesFitHunks() && f.sitesFitSnapshot()
}

// sitesFitTexts reports whether the sites are in order, with equally many lines between them on both sides.
func (f *File) sitesFitTexts() bool {
	inBefore, inAfter := text.Endings(f.Before.Text)+1, text.Endings(f.After.Text)+1
	a, b := 0, 0
	for _, s := range f.sites {
		fitsBefore := a <= s.A && s.A <= s.AEnd && s.AEnd <= inBefore
		fitsAfter := b <= s.B && s.B <= s.BEnd && s.BEnd <= inAfter
		if !fitsBefore || !fitsAfter || s.A-a != s.B-b {
			return false
		}
		a, b = s.AEnd, s.BEnd
	}
	return inBefore-a == inAfter-b
}

func (f *File) sitesFitHunks() bool {
	hunk := 0
	for _, s := range f.sites {
		if s.Hunk == commentSite {
			continue
		}
		if s.Hunk < hunk || s.Hunk >= len(f.Hunks) {
			return false
		}
		hunk = s.Hunk
	}
	return true
}

func (f *File) sitesFitSnapshot() bool {
	if !f.snapshot.exists() {
		return true
	}
	lines := text.Endings(f.snapshot.text) + 1
	if f.snapshot.ending == noLines {
		lines = 0
	}
	end := 0
	for _, s := range f.sites {
		if s.Seen < 0 {
			continue
		}
		size := s.AEnd - s.A
		if s.Applied {
			size = s.BEnd - s.B
		}
		if s.Seen < end || s.Seen > lines-size {
			return false
		}
		end = s.Seen + size
	}
	return true
}
