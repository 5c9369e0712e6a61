package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pillion/engines/llm"
	"pillion/engines/secret"
)

// Tool is one tool of a server. Its Name is the one that the model uses.
type Tool struct {
	llm.Tool
	Server   string
	Own      string // its name at the server
	ReadOnly bool   // by the server's own word

	client *client
}

// Output is what a tool returned. The images are as the server sent them.
type Output struct {
	Text   string
	Images []llm.Image
}

// Call runs the tool. What the tool reports as a failure is an error too.
func (t Tool) Call(ctx context.Context, arguments json.RawMessage) (Output, error) {
	result, err := t.client.call(ctx, t.Own, arguments)
	if err != nil {
		return Output{}, err
	}
	var out Output
	var texts []string
	for _, content := range result.Content {
		switch c := content.(type) {
		case *sdk.TextContent:
			texts = append(texts, c.Text)
		case *sdk.ImageContent:
			out.Images = append(out.Images, llm.Image{MediaType: c.MIMEType, Data: c.Data})
		case *sdk.ResourceLink:
			texts = append(texts, strings.TrimSpace(fmt.Sprintf("Resource %s: %s %s", c.URI, c.Name, c.Description)))
		case *sdk.EmbeddedResource:
			if r := c.Resource; r != nil && r.Blob == nil {
				texts = append(texts, fmt.Sprintf("Resource %s:\n%s", r.URI, r.Text))
			} else if r != nil {
				texts = append(texts, fmt.Sprintf("[Resource %s: %d bytes of %s, not shown]", r.URI, len(r.Blob), r.MIMEType))
			}
		case *sdk.AudioContent:
			texts = append(texts, fmt.Sprintf("[%d bytes of %s, not shown]", len(c.Data), c.MIMEType))
		}
	}
	if result.StructuredContent != nil && !repeats(texts, result.StructuredContent) {
		texts = append(texts, structuredText(result.StructuredContent))
	}
	out.Text = secret.Hide(strings.Join(texts, "\n"), t.client.server.credentials()...)
	if result.IsError {
		return Output{}, errors.New(strings.TrimSpace(t.Own + " failed: " + out.Text))
	}
	return out, nil
}

// structuredText writes a result's structured content as JSON.
func structuredText(content any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(markRounded(content)) // it was decoded from JSON
	return strings.TrimSpace(text.String())
}

// markRounded replaces the integers whose last digits the SDK has lost, by decoding them as float64.
// The model would take a rounded id for the real one, and act on something else.
func markRounded(value any) any {
	const firstInexact = 1 << 53
	switch v := value.(type) {
	case float64:
		if math.Abs(v) >= firstInexact {
			return fmt.Sprintf("about %.6g; its exact digits were lost", v)
		}
	case []any:
		for i, item := range v {
			v[i] = markRounded(item)
		}
	case object:
		for key, item := range v {
			v[key] = markRounded(item)
		}
	}
	return value
}

// repeats reports whether the texts of a result already hold its structured content, as most servers' do.
// Some wrap a plain value in an object of one field, and give each item of a list a text of its own.
func repeats(texts []string, structured any) bool {
	holds := func(value any) bool {
		return slices.ContainsFunc(texts, func(text string) bool {
			var parsed any
			return value == text || json.Unmarshal([]byte(text), &parsed) == nil && sameJSON(parsed, value)
		})
	}
	if holds(structured) {
		return true
	}
	fields, _ := structured.(object)
	if len(fields) != 1 {
		return false
	}
	for _, name := range []string{"result", "content"} {
		items, _ := fields[name].([]any)
		holdsEach := len(items) > 0 && !slices.ContainsFunc(items, func(item any) bool { return !holds(item) })
		if fields[name] != nil && (holdsEach || holds(fields[name])) {
			return true
		}
	}
	return false
}
