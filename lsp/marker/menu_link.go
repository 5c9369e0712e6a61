package marker

import (
	"path"
	"slices"
	"strings"

	"pillion/commands"
	"pillion/commands/chat"
	"pillion/engines/lspwire"
	"pillion/engines/vision"
	"pillion/engines/vision/markup"
	"pillion/lsp/command"
	"pillion/lsp/label"
)

// addLink offers what can be done with the image or URL at the cursor.
func (m *menu) addLink() {
	line, column := m.doc.Line(m.first), m.start-m.doc.LineStart(m.first)
	if len(line) > chat.MaxLinkLine || m.first != m.last {
		return
	}
	links := chat.LinksIn(line)
	i := slices.IndexFunc(links, func(l chat.Link) bool { return l.Start <= column && column <= l.End })
	if strings.Contains(line, "![") || strings.Contains(line, "<img") || i >= 0 && links[i].Image {
		image, ok := markup.ImageAt(m.doc.Text, m.start)
		if ok && image.Source != "" && (i < 0 || links[i].Target == image.Source) {
			m.addImage(image.Source, m.here, true)
			return
		}
	}
	switch {
	case i < 0:
	case links[i].Image:
		m.addImage(links[i].Target, m.here, false)
	default:
		m.addPage(links[i].Target)
	}
}

func (m *menu) addPage(url string) {
	m.offer("Read "+label.Title(url), "fetch", commands.FetchArgs{URL: url}, m.here)
}

func (m *menu) addImage(image string, where command.Where, embedded bool) {
	name := label.Title(path.Base(image))
	if image == vision.Clipboard {
		name = "the clipboard's image"
	}
	m.offer("Describe "+name, "see", commands.SeeArgs{Image: image}, where)
	if m.doc.Meta != nil {
		return
	}
	m.offer("Insert the text of "+name+" here", "insertImageText", commands.ImageTextArgs{Image: image}, where)
	if embedded {
		m.offer("Write alt text for "+name, "writeAltText", where)
	}
	build := chat.AskArgs{Images: []string{image}}
	where.Title = "Build " + name
	if !where.Comment {
		build.Action, where.Range = chat.Build, new(lspwire.WholeLines(m.first, m.first))
	}
	m.offer("Build this: "+name, "ask", build, where)
}
