package chat

import "pillion/engines/prose"

// fenced returns a Markdown code block, with its final newline.
func fenced(language, code string) string { return prose.Fence(language, code) + "\n" }
