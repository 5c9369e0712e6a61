package lsptest

import (
	"embed"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"pillion/editors/testenv"
)

//go:embed clients/*.json
var clients embed.FS

// A Profile is what one real editor announces, and how it misbehaves.
type Profile struct {
	Name         string // also the name of its capabilities file
	ClientName   string
	Capabilities json.RawMessage

	atomic     bool // one stale or overlapping text edit refuses the whole request
	lies       bool // it skips what it cannot do, and still answers applied: true
	lags       bool // didChange follows the reply to an edit
	normalises bool // inserted text takes the buffer's line endings
	careless   bool // a create truncates, unless told to ignore what exists
}

// Helix stops at the first failure, overwrites on rename and mixes line endings.
func Helix() Profile { return load(Profile{Name: "helix", ClientName: "helix", careless: true}) }

// Neovim checks only the first entry's version and reports success regardless.
func Neovim() Profile {
	return load(Profile{Name: "neovim", ClientName: "Neovim", lies: true, lags: true, normalises: true, careless: true})
}

// VSCode applies all text edits or none, and tells of them late.
func VSCode() Profile {
	return load(Profile{Name: "vscode", ClientName: "Visual Studio Code", atomic: true, lags: true, normalises: true})
}

// Profiles returns the three editors.
func Profiles() []Profile { return []Profile{Helix(), Neovim(), VSCode()} }

func load(p Profile) Profile {
	p.Capabilities, _ = clients.ReadFile("clients/" + p.Name + ".json") // embedded
	return p
}

// Recorded returns p with the capabilities that the real editor sent, which
// lie beside the corpus. It skips the test without them.
func (p Profile) Recorded(t testing.TB) Profile {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testenv.Corpus(t, "."), "..", "reference", "clients", p.Name+".json"))
	if err != nil {
		t.Skipf("no recorded capabilities: %v", err)
	}
	p.Capabilities = data
	return p
}

// Offering returns p offering one position encoding only.
func (p Profile) Offering(encoding string) Profile {
	var capabilities map[string]any
	_ = json.Unmarshal(p.Capabilities, &capabilities) // the files are valid
	capabilities["general"] = map[string]any{"positionEncodings": []string{encoding}}
	p.Capabilities, _ = json.Marshal(capabilities)
	return p
}
