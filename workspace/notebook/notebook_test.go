package notebook

import (
	"encoding/json"
	"testing"
)

// A notebook's own text changes nothing, and no other text leaves it unreadable.
func FuzzWithText(f *testing.F) {
	const two = `{"cells": [
 {"cell_type": "markdown", "metadata": {}, "source": ["# Title\n", "words"]},
 {"cell_type": "code", "execution_count": 1, "metadata": {}, "outputs": [{"text": "1"}], "source": "x = 1"}
], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}`
	f.Add(two, "\ny = 2\n")
	f.Add(two, "\n# %% [markdown]\nmore\n")
	f.Add(`{"cells":[],"nbformat":4}`, "# %%\nx\n")
	f.Fuzz(func(t *testing.T, content, added string) {
		n, ok := Open("n.ipynb", content)
		if !ok {
			return
		}
		same, err := n.WithText(n.Text())
		if err != nil || same != content {
			t.Fatalf("its own text gave %q, %v", same, err)
		}
		edited, err := n.WithText(n.Text() + added)
		if err == nil && !json.Valid([]byte(edited)) {
			t.Fatalf("the edit gave %q", edited)
		}
	})
}
