package langserver

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"

	"go.lsp.dev/protocol"

	"pillion/engines/prose"
	"pillion/engines/secret"
)

// oneOrMany decodes a value that the protocol allows to be single or a list.
func oneOrMany[T any](data []byte) ([]T, error) {
	if !bytes.HasPrefix(data, []byte("[")) && string(data) != "null" {
		data = []byte("[" + string(data) + "]")
	}
	var list []T
	err := json.Unmarshal(data, &list)
	return list, err
}

type location struct {
	URI   string
	Range protocol.Range
}

type locations []location

func (l *locations) UnmarshalJSON(data []byte) (err error) {
	*l, err = oneOrMany[location](data)
	return err
}

// markup is a piece of a hover, as Markdown.
type markup string

func (m *markup) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, (*string)(m))
	}
	var content struct{ Language, Value string }
	err := json.Unmarshal(data, &content)
	*m = markup(content.Value)
	if content.Language != "" {
		*m = markup(prose.Fence(content.Language, content.Value))
	}
	return err
}

// hover returns the signature and documentation at a position, or "".
func (s *server) hover(ctx context.Context, at object) (string, error) {
	var result struct{ Contents json.RawMessage }
	if err := s.call(ctx, protocol.MethodTextDocumentHover, at, &result); err != nil || result.Contents == nil {
		return "", err
	}
	pieces, err := oneOrMany[markup](result.Contents)
	var b strings.Builder
	for _, piece := range pieces {
		b.WriteString(string(piece) + "\n")
	}
	return secret.Scrub(strings.TrimSpace(b.String())), err
}
