package chat

import (
	"slices"
	"testing"
)

func TestImagesInAPrompt(t *testing.T) {
	for prompt, want := range map[string][]string{
		"match ./ui/Shot.PNG, then b.jpg.":              {"./ui/Shot.PNG", "b.jpg"},
		`like "my shot.png" and (~/x.webp)`:             {"my shot.png", "~/x.webp"},
		"see https://example.com/a.png?raw=1.":          {"https://example.com/a.png?raw=1"},
		"see https://example.com/page and main.go":      nil,
		"build the screenshot in my clipboard":          {"clipboard:"},
		"use the clipboard image":                       {"clipboard:"},
		"build clipboard:":                              {"clipboard:"},
		"copy the id to the clipboard":                  nil,
		"call Clipboard::new and clipboard.writeText()": nil,
	} {
		if got := ImagesIn(prompt); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", prompt, got, want)
		}
	}
}
